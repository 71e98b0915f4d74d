// REFUSED: these ops are not supported: `onnx.StringSplit`, `torch.aten.relu`
func.func @words(%x: !torch.vtensor<[?],f32>) -> !torch.vtensor<[?],f32> {
  %0 = torch.operator "onnx.StringSplit"(%x) : (!torch.vtensor<[?],f32>) -> !torch.vtensor<[?],f32>
  %1 = torch.operator "torch.aten.relu"(%0) : (!torch.vtensor<[?],f32>) -> !torch.vtensor<[?],f32>
  return %1 : !torch.vtensor<[?],f32>
}
