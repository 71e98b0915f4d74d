// Layers whose channels stay last through windows, concatenations and means, and a product of one row.
// REWRITES: tiled-depthwise moved-reshape lanes-in-memory

// With one pixel, the window meets only its middle weight, and halves it.
// CALL: block
// INPUT: 1x2x1x1xf32=3 0
// INPUT: 21x1x5x5xf32=0.5
// OUTPUT: 1x105x1x1xf32=-1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5 -3 0 3 6 9 -3 0 3 6 9 -3 0 3 6 9 -3 0 3 6 9 -3 -1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5 -1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5 -1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5 0 1.5 3 4.5 -1.5
// CALL: block
// INPUT: 2x2x3x7xf32=random(-9, 9)
// INPUT: 21x1x5x5xf32=random(-9, 9)
// OUTPUT: 2x105x1x1xf32=any
// CALL: block
// INPUT: 1x2x13x11xf32=random(-9, 9)
// INPUT: 21x1x5x5xf32=random(-9, 9)
// OUTPUT: 1x105x1x1xf32=any
func.func @block(%x: !torch.vtensor<[?,2,?,?],f32>, %deep: !torch.vtensor<[21,1,5,5],f32>)
    -> !torch.vtensor<[?,105,1,1],f32> {
  %wide = torch.vtensor.literal(dense<[[[[-1.0]], [[1.0]]], [[[0.0]], [[1.0]]], [[[1.0]], [[1.0]]], [[[2.0]], [[1.0]]],
      [[[3.0]], [[1.0]]], [[[-1.0]], [[1.0]]], [[[0.0]], [[1.0]]], [[[1.0]], [[1.0]]],
      [[[2.0]], [[1.0]]], [[[3.0]], [[1.0]]], [[[-1.0]], [[1.0]]], [[[0.0]], [[1.0]]],
      [[[1.0]], [[1.0]]], [[[2.0]], [[1.0]]], [[[3.0]], [[1.0]]], [[[-1.0]], [[1.0]]],
      [[[0.0]], [[1.0]]], [[[1.0]], [[1.0]]], [[[2.0]], [[1.0]]], [[[3.0]], [[1.0]]],
      [[[-1.0]], [[1.0]]]]>
      : tensor<21x2x1x1xf32>) : !torch.vtensor<[21,2,1,1],f32>
  %spread = torch.operator "onnx.Conv"(%x, %wide)
      : (!torch.vtensor<[?,2,?,?],f32>, !torch.vtensor<[21,2,1,1],f32>) -> !torch.vtensor<[?,21,?,?],f32>
  %mixed = torch.operator "onnx.Conv"(%spread, %deep) {torch.onnx.pads = [2 : si64, 2 : si64, 2 : si64, 2 : si64], torch.onnx.group = 21 : si64}
      : (!torch.vtensor<[?,21,?,?],f32>, !torch.vtensor<[21,1,5,5],f32>) -> !torch.vtensor<[?,21,?,?],f32>
  %joined = torch.operator "onnx.Concat"(%mixed, %spread, %mixed, %mixed, %mixed) {torch.onnx.axis = 1 : si64}
      : (!torch.vtensor<[?,21,?,?],f32>, !torch.vtensor<[?,21,?,?],f32>, !torch.vtensor<[?,21,?,?],f32>,
         !torch.vtensor<[?,21,?,?],f32>, !torch.vtensor<[?,21,?,?],f32>) -> !torch.vtensor<[?,105,?,?],f32>
  %means = torch.operator "onnx.GlobalAveragePool"(%joined)
      : (!torch.vtensor<[?,105,?,?],f32>) -> !torch.vtensor<[?,105,1,1],f32>
  return %means : !torch.vtensor<[?,105,1,1],f32>
}

// One row by a matrix that is too large for the cache.
// CALL: sweep
// INPUT: 1x1000xf32=0.5
// INPUT: 1000x135xf32=3
// OUTPUT: 1x135xf32=1500
// CALL: sweep
// INPUT: 1x61xf32=random(-9, 9)
// INPUT: 61x2200xf32=random(-9, 9)
// OUTPUT: 1x2200xf32=any
func.func @sweep(%x: !torch.vtensor<[?,?],f32>, %w: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32> {
  %y = torch.operator "onnx.MatMul"(%x, %w)
      : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32>
  return %y : !torch.vtensor<[?,?],f32>
}
