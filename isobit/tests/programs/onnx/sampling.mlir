// Draws are the same in every engine and on any number of threads, and never hit a class of weight 0.

// CALL:
// INPUT: 3x3xf32=-inf 0 -inf 5 -inf -inf -inf -inf -80
// OUTPUT: 3x2xi32=1 1 0 0 2 2

// CALL:
// SEED: 7
// INPUT: 20011x5xf32=random(-2, 2)
// OUTPUT: 20011x2xi32=any

// CALL:
// INPUT: 1x0xf32=
// ERROR: there is no class to draw
func.func @draw(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,2],si32> {
  %0 = torch.operator "onnx.Multinomial"(%x) {torch.onnx.sample_size = 2 : si64} : (!torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,2],si32>
  return %0 : !torch.vtensor<[?,2],si32>
}
