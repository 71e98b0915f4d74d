// Scatter, gather and reverse. The expected values come from NumPy.

// The update is the first argument of the region.
// CALL: in_order
// INPUT: 3xi32=10 20 50
// INPUT: 3x1xi32=1 0 1
// INPUT: 2xi32=1 2
// OUTPUT: 2xi32=19 42
// CALL: in_order
// INPUT: 1xi32=0
// INPUT: 1x1xi32=2
// INPUT: 2xi32=0
// ERROR: index 2 is out of range for a dimension of size 2
// CALL: in_order
// INPUT: 2xi32=0
// INPUT: 1x1xi32=0
// INPUT: 2xi32=0
// ERROR: sizes of indices
func.func @in_order(%in0: tensor<?xi32>, %in1: tensor<?x1xi32>, %out0: tensor<?xi32>) -> tensor<?xi32> {
  %r = tm_tensor.scatter unique_indices(true)
      ins(%in0, %in1 : tensor<?xi32>, tensor<?x1xi32>) outs(%out0 : tensor<?xi32>) {
  ^bb0(%a: i32, %b: i32):
    %0 = arith.subi %a, %b : i32
    tm_tensor.yield %0 : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CALL: blocks
// INPUT: 2x2x2xi32=29 26 26 28 25 27 28 22
// INPUT: 2x2xi64=1 2 0 1
// INPUT: 4x3xi32=0 1 2 3 4 5 6 7 8 9 10 11
// OUTPUT: 4x3xi32=0 1 2 25 27 5 28 22 26 9 26 28
// CALL: blocks
// INPUT: 2x2x2xi32=29 26 26 28 25 27 28 22
// INPUT: 2x2xi64=2 2 0 1
// INPUT: 4x3xi32=0 1 2 3 4 5 6 7 8 9 10 11
// ERROR: index 3 is out of range
func.func @blocks(%in0: tensor<?x2x2xi32>, %in1: tensor<?x2xi64>, %out0: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = tm_tensor.scatter <dimension_map = [1, 0]> unique_indices(false)
      ins(%in0, %in1 : tensor<?x2x2xi32>, tensor<?x2xi64>) outs(%out0 : tensor<?x?xi32>) {
  ^bb0(%a: i32, %b: i32):
    tm_tensor.yield %a : i32
  } -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: masked_batch
// INPUT: 2x2x3xi32=20 23 22 28 29 20 24 28 21 27 21 24
// INPUT: 2x2xi32=3 99 -1 0
// INPUT: 2x2xi1=1 0 0 1
// INPUT: 4x3xi32=0 1 2 3 4 5 6 7 8 9 10 11
// OUTPUT: 4x3xi32=27 21 24 3 4 5 6 7 8 20 23 22
// CALL: masked_batch
// INPUT: 1x1x4xi32=0
// INPUT: 1x1xi32=0
// INPUT: 1x1xi1=1
// INPUT: 4x3xi32=0 1 2 3 4 5 6 7 8 9 10 11
// ERROR: a slice of size 4 leaves a dimension of size 3
func.func @masked_batch(%in0: tensor<?x?x?xi32>, %in1: tensor<?x?xi32>, %in2: tensor<?x?xi1>, %out0: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = iree_linalg_ext.scatter dimension_map = [0] unique_indices(true)
      ins(%in0, %in1, %in2 : tensor<?x?x?xi32>, tensor<?x?xi32>, tensor<?x?xi1>) outs(%out0 : tensor<?x?xi32>) {
  ^bb0(%a: i32, %b: i32):
    iree_linalg_ext.yield %a : i32
  } -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: gather
// INPUT: 4x3xi32=0 1 2 3 4 5 6 7 8 9 10 11
// INPUT: 3xi32=3 0 3
// INPUT: 3x3xi32=0
// OUTPUT: 3x3xi32=9 10 11 0 1 2 9 10 11
// CALL: gather
// INPUT: 4x3xi32=0 1 2 3 4 5 6 7 8 9 10 11
// INPUT: 1xi32=4
// INPUT: 1x3xi32=0
// ERROR: index 4 is out of range
func.func @gather(%in0: tensor<?x?xi32>, %in1: tensor<?xi32>, %out0: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = iree_linalg_ext.gather dimension_map = [0]
      ins(%in0, %in1 : tensor<?x?xi32>, tensor<?xi32>) outs(%out0 : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: masked_gather
// INPUT: 4x3xi32=0 1 2 3 4 5 6 7 8 9 10 11
// INPUT: 3x2xi32=2 3 9 9 1 0
// INPUT: 3xi1=1 0 1
// INPUT: 3xi32=-1
// OUTPUT: 3xi32=11 -1 1
func.func @masked_gather(%in0: tensor<?x?xi32>, %in1: tensor<?x2xi32>, %in2: tensor<?xi1>, %out0: tensor<?xi32>) -> tensor<?xi32> {
  %r = iree_linalg_ext.gather dimension_map = [1, 0]
      ins(%in0, %in1, %in2 : tensor<?x?xi32>, tensor<?x2xi32>, tensor<?xi1>) outs(%out0 : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CALL: reverse
// INPUT: 4x3xi32=0 1 2 3 4 5 6 7 8 9 10 11
// INPUT: 4x3xi32=0
// OUTPUT: 4x3xi32=11 10 9 8 7 6 5 4 3 2 1 0
func.func @reverse(%in0: tensor<?x?xi32>, %out0: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = iree_linalg_ext.reverse dimensions(dense<[0, 1]> : tensor<2xi64>)
      ins(%in0 : tensor<?x?xi32>) outs(%out0 : tensor<?x?xi32>) : tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}
