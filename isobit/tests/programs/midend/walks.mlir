// Walks down columns, backwards and in a mirror. The values written out are NumPy's.
// REWRITES: split-columns store-flags shorter-sort consecutive-gather divide-once transposed-copy overshoot

// CALL: column_sums
// INPUT: 8193x3xf32=2
// OUTPUT: 1x3xf32=16386
// CALL: column_sums
// INPUT: 4096x19xf32=random(-1, 1)
// OUTPUT: 1x19xf32=any
// CALL: column_sums
// INPUT: 4097x19xf32=random(-1, 1)
// OUTPUT: 1x19xf32=any
// CALL: column_sums
// INPUT: 12289x19xf32=random(-1, 1)
// OUTPUT: 1x19xf32=any
func.func @column_sums(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[1,?],f32> {
  %axes = torch.vtensor.literal(dense<[0]>
      : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %result = torch.operator "onnx.ReduceSum"(%x, %axes)
      : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[1,?],f32>
  return %result : !torch.vtensor<[1,?],f32>
}

// CALL: sums_from_the_end
// INPUT: 2x5xf32=-1 -2 1 -3 1 2 1 -3 0 -1
// OUTPUT: 2x5xf32=-4 -3 -1 -2 1 -1 -3 -4 -1 -1
// CALL: sums_from_the_end
// INPUT: 35x49xf32=random(-1, 1)
// OUTPUT: 35x49xf32=any
func.func @sums_from_the_end(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32> {
  %axis = torch.vtensor.literal(dense<[1]>
      : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %result = torch.operator "onnx.CumSum"(%x, %axis) {torch.onnx.reverse = 1 : si64}
      : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[?,?],f32>
  return %result : !torch.vtensor<[?,?],f32>
}

// CALL: mirror
// INPUT: 1x3xf32=4 6 1
// OUTPUT: 1x10xf32=6 4 6 1 6 4 6 1 6 4
// CALL: mirror
// INPUT: 3x70xf32=random(-1, 1)
// OUTPUT: 3x77xf32=any
func.func @mirror(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32> {
  %pads = torch.vtensor.literal(dense<[0, 5, 0, 2]>
      : tensor<4xsi64>) : !torch.vtensor<[4],si64>
  %result = torch.operator "onnx.Pad"(%x, %pads) {torch.onnx.mode = "reflect"}
      : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[4],si64>) -> !torch.vtensor<[?,?],f32>
  return %result : !torch.vtensor<[?,?],f32>
}

// CALL: transpose
// INPUT: 2x3xf32=0 4 5 1 8 4
// OUTPUT: 3x2xf32=0 1 4 8 5 4
// CALL: transpose
// INPUT: 33x49xf32=random(-1, 1)
// OUTPUT: 49x33xf32=any
func.func @transpose(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32> {
  %result = torch.operator "onnx.Transpose"(%x)
      : (!torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32>
  return %result : !torch.vtensor<[?,?],f32>
}

// CALL: softmax
// INPUT: 2x4xf32=5
// OUTPUT: 2x4xf32=0.25
// CALL: softmax
// INPUT: 9x17xf32=random(-1, 1)
// OUTPUT: 9x17xf32=any
func.func @softmax(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32> {
  %result = torch.operator "onnx.Softmax"(%x)
      : (!torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32>
  return %result : !torch.vtensor<[?,?],f32>
}

// CALL: rows_that_start_positive
// INPUT: 3x2xf32=1 2 -3 4 5 6
// OUTPUT: 2x2xf32=1 2 5 6
// CALL: rows_that_start_positive
// INPUT: 50021x3xf32=1
// OUTPUT: 50021x3xf32=1
func.func @rows_that_start_positive(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],f32> {
  %first = torch.vtensor.literal(dense<0> : tensor<si64>) : !torch.vtensor<[],si64>
  %zero = torch.vtensor.literal(dense<0.0> : tensor<f32>) : !torch.vtensor<[],f32>
  %column = torch.operator "onnx.Gather"(%x, %first) {torch.onnx.axis = 1 : si64}
      : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[],si64>) -> !torch.vtensor<[?],f32>
  %keep = torch.operator "onnx.Greater"(%column, %zero)
      : (!torch.vtensor<[?],f32>, !torch.vtensor<[],f32>) -> !torch.vtensor<[?],i1>
  %result = torch.operator "onnx.Compress"(%x, %keep) {torch.onnx.axis = 0 : si64}
      : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[?],i1>) -> !torch.vtensor<[?,?],f32>
  return %result : !torch.vtensor<[?,?],f32>
}

// The first of equal elements wins.
// CALL: best
// INPUT: 2x4xf32=1 7 7 2 3 2 1 3
// OUTPUT: 2x1xi64=1 0
func.func @best(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,1],si64> {
  %count = torch.vtensor.literal(dense<[1]>
      : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %values, %result = torch.operator "onnx.TopK"(%x, %count)
      : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[1],si64>) -> (!torch.vtensor<[?,1],f32>, !torch.vtensor<[?,1],si64>)
  return %result : !torch.vtensor<[?,1],si64>
}

// CALL: start_of_sort
// INPUT: 2x5xf32=1 7 7 2 9 3 2 1 3 0
// OUTPUT: 2x3xi64=4 1 2 0 3 1
// CALL: start_of_sort
// INPUT: 3x500xf32=random(-1, 1)
// OUTPUT: 3x3xi64=any
func.func @start_of_sort(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[?,?],si64> {
  %from = torch.vtensor.literal(dense<[0]>
      : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %until = torch.vtensor.literal(dense<[3]>
      : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %axes = torch.vtensor.literal(dense<[1]>
      : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %length = torch.operator "onnx.Shape"(%x) {torch.onnx.start = 1 : si64}
      : (!torch.vtensor<[?,?],f32>) -> !torch.vtensor<[1],si64>
  %values, %order = torch.operator "onnx.TopK"(%x, %length)
      : (!torch.vtensor<[?,?],f32>, !torch.vtensor<[1],si64>) -> (!torch.vtensor<[?,?],f32>, !torch.vtensor<[?,?],si64>)
  %result = torch.operator "onnx.Slice"(%order, %from, %until, %axes)
      : (!torch.vtensor<[?,?],si64>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[?,?],si64>
  return %result : !torch.vtensor<[?,?],si64>
}
