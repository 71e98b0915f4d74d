// A last window that overhangs the input: the overhang counts as padding only if the window is dilated.

// CALL:
// INPUT: 1x1x4xf32=6
// OUTPUT: 1x1x2xf32=6 6
// OUTPUT: 1x1x2xf32=6 3
func.func @means(%x: !torch.vtensor<[1,1,?],f32>) -> (!torch.vtensor<[1,1,?],f32>, !torch.vtensor<[1,1,?],f32>) {
  %0 = torch.operator "onnx.AveragePool"(%x) {torch.onnx.ceil_mode = 1 : si64, torch.onnx.count_include_pad = 1 : si64, torch.onnx.kernel_shape = [3 : si64], torch.onnx.strides = [2 : si64]} : (!torch.vtensor<[1,1,?],f32>) -> !torch.vtensor<[1,1,?],f32>
  %1 = torch.operator "onnx.AveragePool"(%x) {torch.onnx.ceil_mode = 1 : si64, torch.onnx.count_include_pad = 1 : si64, torch.onnx.dilations = [2 : si64], torch.onnx.kernel_shape = [2 : si64], torch.onnx.strides = [2 : si64]} : (!torch.vtensor<[1,1,?],f32>) -> !torch.vtensor<[1,1,?],f32>
  return %0, %1 : !torch.vtensor<[1,1,?],f32>, !torch.vtensor<[1,1,?],f32>
}
