// Matrices whose run-time sizes make them narrow or flat.
// REWRITES: short-rows few-lanes transposed-copy prefetch-picks

// Ten rows make a block. The second has equal maxima, and the third sums to 2 only in the order of the tree.
// CALL: rows
// INPUT: 10x3xf32=1 2 3 5 5 -1 100000000 2 -100000000 0 1 -1 0 2 -2 0 3 -3 0 4 -4 0 5 -5 0 6 -6 0 7 -7
// OUTPUT: 10x1xf32=6 9 2 0 0 0 0 0 0 0
// OUTPUT: 10x1xi64=2 0 0 1 1 1 1 1 1 1
// OUTPUT: 10x3xf32=any
// CALL: rows
// INPUT: 7x2xf32=random(-9, 9)
// OUTPUT: 7x1xf32=any
// OUTPUT: 7x1xi64=any
// OUTPUT: 7x2xf32=any
// CALL: rows
// INPUT: 16x1xf32=random(-9, 9)
// OUTPUT: 16x1xf32=any
// OUTPUT: 16x1xi64=any
// OUTPUT: 16x1xf32=any
// CALL: rows
// INPUT: 35x15xf32=random(-9, 9)
// OUTPUT: 35x1xf32=any
// OUTPUT: 35x1xi64=any
// OUTPUT: 35x15xf32=any
// CALL: rows
// INPUT: 33x16xf32=random(-9, 9)
// OUTPUT: 33x1xf32=any
// OUTPUT: 33x1xi64=any
// OUTPUT: 33x16xf32=any
// CALL: rows
// INPUT: 20x17xf32=random(-9, 9)
// OUTPUT: 20x1xf32=any
// OUTPUT: 20x1xi64=any
// OUTPUT: 20x17xf32=any
// CALL: rows
// INPUT: 9001x7xf32=random(-9, 9)
// OUTPUT: 9001x1xf32=any
// OUTPUT: 9001x1xi64=any
// OUTPUT: 9001x7xf32=any
func.func @rows(%x: !torch.vtensor<[?,?],f32>)
    -> (!torch.vtensor<[?,1],f32>, !torch.vtensor<[?,1],si64>, !torch.vtensor<[?,?],f32>) {
  %axis = torch.vtensor.literal(dense<1> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %sums = torch.operator "onnx.ReduceSum"(%x, %axis)
      : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[?,1],f32>
  %best = torch.operator "onnx.ArgMax"(%x) {torch.onnx.axis = 1 : si64}
      : (!torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,1],si64>
  %shares = torch.operator "onnx.Softmax"(%x)
      : (!torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32>
  return %sums, %best, %shares : !torch.vtensor<[?,1],f32>, !torch.vtensor<[?,1],si64>, !torch.vtensor<[?,?],f32>
}

// CALL: turn
// INPUT: 16x2xf32=0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
// OUTPUT: 2x16xf32=0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30 1 3 5 7 9 11 13 15 17 19 21 23 25 27 29 31
// OUTPUT: 16x2xf32=0 1 2 5 4 9 6 13 8 17 10 21 12 25 14 29 16 33 18 37 20 41 22 45 24 49 26 53 28 57 30 61
// CALL: turn
// INPUT: 37x1xf32=random(-9, 9)
// OUTPUT: 1x37xf32=any
// OUTPUT: 37x1xf32=any
// CALL: turn
// INPUT: 37x3xf32=random(-9, 9)
// OUTPUT: 3x37xf32=any
// OUTPUT: 37x3xf32=any
// CALL: turn
// INPUT: 48x4xf32=random(-9, 9)
// OUTPUT: 4x48xf32=any
// OUTPUT: 48x4xf32=any
// CALL: turn
// INPUT: 37x5xf32=random(-9, 9)
// OUTPUT: 5x37xf32=any
// OUTPUT: 37x5xf32=any
// CALL: turn
// INPUT: 1x37xf32=random(-9, 9)
// OUTPUT: 37x1xf32=any
// OUTPUT: 1x37xf32=any
// CALL: turn
// INPUT: 2x37xf32=random(-9, 9)
// OUTPUT: 37x2xf32=any
// OUTPUT: 2x37xf32=any
// CALL: turn
// INPUT: 3x37xf32=random(-9, 9)
// OUTPUT: 37x3xf32=any
// OUTPUT: 3x37xf32=any
// CALL: turn
// INPUT: 4x48xf32=random(-9, 9)
// OUTPUT: 48x4xf32=any
// OUTPUT: 4x48xf32=any
func.func @turn(%x: !torch.vtensor<[?,?],f32>) -> (!torch.vtensor<[?,?],f32>, !torch.vtensor<[?,?],f32>) {
  %axis = torch.vtensor.literal(dense<1> : tensor<si64>) : !torch.vtensor<[],si64>
  %turned = torch.operator "onnx.Transpose"(%x)
      : (!torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32>
  %totals = torch.operator "onnx.CumSum"(%x, %axis)
      : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[],si64>) -> !torch.vtensor<[?,?],f32>
  return %turned, %totals : !torch.vtensor<[?,?],f32>, !torch.vtensor<[?,?],f32>
}

// The look ahead stays inside the indices, and passes over one that is out of range.
// CALL: bags
// INPUT: 3x2xf32=1 2 10 20 100 200
// INPUT: 1x3xi64=2 0 -1
// OUTPUT: 1x1x2xf32=201 402
// CALL: bags
// INPUT: 50x70xf32=random(-9, 9)
// INPUT: 5x29xi64=random(-50, 50)
// OUTPUT: 5x1x70xf32=any
// CALL: bags
// INPUT: 3x2xf32=1
// INPUT: 1x3xi64=0 1 99999999999
// ERROR: 99999999999
func.func @bags(%table: !torch.vtensor<[?,?],f32>, %picks: !torch.vtensor<[?,?],si64>) -> !torch.vtensor<[?,1,?],f32> {
  %axis = torch.vtensor.literal(dense<1> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %rows = torch.operator "onnx.Gather"(%table, %picks)
      : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[?,?],si64>) -> !torch.vtensor<[?,?,?],f32>
  %sums = torch.operator "onnx.ReduceSum"(%rows, %axis)
      : (!torch.vtensor<[?,?,?],f32>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[?,1,?],f32>
  return %sums : !torch.vtensor<[?,1,?],f32>
}
