func.func @program(%v3: !torch.vtensor<[?],f32>) -> (!torch.vtensor<[?],ui8>) attributes {torch.onnx_meta.opset_version = 21 : si64} {
  %v4 = torch.operator "onnx.Relu"(%v3) : (!torch.vtensor<[?],f32>) -> (!torch.vtensor<[?],f32>)
  %v5 = torch.operator "onnx.Cast"(%v4) {torch.onnx.to = 2 : si64} : (!torch.vtensor<[?],f32>) -> (!torch.vtensor<[?],ui8>)
  return %v5 : !torch.vtensor<[?],ui8>
}
