// Scans. The expected values come from NumPy.

// CALL: sums
// INPUT: 2x3xf32=-0 1 2 0.1 0.2 0.3
// INPUT: 2x3xf32=0
// INPUT: 2xf32=9
// OUTPUT: 2x3xf32=-0 1 3 0.1 0.3 0.6
// OUTPUT: 2xf32=3 0.6
// CALL: sums
// INPUT: 2x0xf32
// INPUT: 2x0xf32
// INPUT: 2xf32=9
// OUTPUT: 2x0xf32
// OUTPUT: 2xf32=9
// CALL: sums
// INPUT: 2x3xf32=-0 1 2 0.1 0.2 0.3
// INPUT: 2x2xf32=0
// INPUT: 2xf32=9
// ERROR: sizes of the result and of its `outs` operand differ
func.func @sums(%in0: tensor<?x?xf32>, %out0: tensor<?x?xf32>, %out1: tensor<?xf32>) -> (tensor<?x?xf32>, tensor<?xf32>) {
  %r:2 = tm_tensor.scan dimension(1) inclusive(true)
      ins(%in0 : tensor<?x?xf32>) outs(%out0, %out1 : tensor<?x?xf32>, tensor<?xf32>) {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.addf %a, %b : f32
    tm_tensor.yield %0 : f32
  } -> tensor<?x?xf32>, tensor<?xf32>
  return %r#0, %r#1 : tensor<?x?xf32>, tensor<?xf32>
}

// The first element of a line is never a divisor.
// CALL: quotients
// INPUT: 3x2xi32=0 100 2 5 -3 4
// INPUT: 3x2xi32=0
// INPUT: 2xi32=9
// OUTPUT: 3x2xi32=0 100 0 20 0 5
// OUTPUT: 2xi32=0 5
func.func @quotients(%in0: tensor<?x?xi32>, %out0: tensor<?x?xi32>, %out1: tensor<?xi32>) -> (tensor<?x?xi32>, tensor<?xi32>) {
  %r:2 = iree_linalg_ext.scan dimension(0) inclusive(true)
      ins(%in0 : tensor<?x?xi32>) outs(%out0, %out1 : tensor<?x?xi32>, tensor<?xi32>) {
  ^bb0(%a: i32, %b: i32):
    %0 = arith.divsi %a, %b : i32
    iree_linalg_ext.yield %0 : i32
  } -> tensor<?x?xi32>, tensor<?xi32>
  return %r#0, %r#1 : tensor<?x?xi32>, tensor<?xi32>
}

// CALL: exclusive
// INPUT: 3x2xi32=0 100 2 5 -3 4
// INPUT: 3x2xi32=0
// INPUT: 2xi32=7 8
// OUTPUT: 3x2xi32=0 100 2 5 -3 4
// OUTPUT: 3x2xi32=7 8 7 108 9 113
// OUTPUT: 2xi32=9 113
func.func @exclusive(%in0: memref<?x?xi32>, %out0: memref<?x?xi32>, %out1: memref<?xi32>) {
  iree_linalg_ext.scan dimension(0) inclusive(false)
      ins(%in0 : memref<?x?xi32>) outs(%out0, %out1 : memref<?x?xi32>, memref<?xi32>) {
  ^bb0(%a: i32, %b: i32):
    %0 = arith.addi %b, %a : i32
    iree_linalg_ext.yield %0 : i32
  }
  return
}
