// Sort, top-k and arg-compare. The expected values come from NumPy's stable sort.

// CALL: ascending
// INPUT: 2x5xf32=3 0 -0 nan 3 1 -inf 1 0 7
// INPUT: 2x5xi32=0 1 2 3 4 0 1 2 3 4
// OUTPUT: 2x5xf32=0 -0 3 3 nan -inf 0 1 1 7
// OUTPUT: 2x5xi32=1 2 0 4 3 1 3 0 2 4
// CALL: ascending
// INPUT: 2x0xf32
// INPUT: 2x0xi32
// OUTPUT: 2x0xf32
// OUTPUT: 2x0xi32
// CALL: ascending
// INPUT: 2x2xf32=0
// INPUT: 2x3xi32=0
// ERROR: sizes of an operand
func.func @ascending(%out0: tensor<?x?xf32>, %out1: tensor<?x?xi32>) -> (tensor<?x?xf32>, tensor<?x?xi32>) {
  %r:2 = tm_tensor.sort dimension(1)
      outs(%out0, %out1 : tensor<?x?xf32>, tensor<?x?xi32>) {
  ^bb0(%a: f32, %b: f32, %c: i32, %d: i32):
    %0 = arith.cmpf ole, %a, %b : f32
    tm_tensor.yield %0 : i1
  } -> tensor<?x?xf32>, tensor<?x?xi32>
  return %r#0, %r#1 : tensor<?x?xf32>, tensor<?x?xi32>
}

// CALL: by_second_unsigned
// INPUT: 5x2xi32=0 1 2 3 4 5 6 7 8 9
// INPUT: 5x2xi32=3 -2 -1 -2 2 -2 4 0 0 0
// OUTPUT: 5x2xi32=2 1 6 3 0 5 4 7 8 9
// OUTPUT: 5x2xi32=-1 -2 4 -2 3 -2 2 0 0 0
func.func @by_second_unsigned(%out0: memref<?x?xi32>, %out1: memref<?x?xi32>) {
  iree_linalg_ext.sort dimension(0)
      outs(%out0, %out1 : memref<?x?xi32>, memref<?x?xi32>) {
  ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
    %0 = arith.cmpi ult, %d, %c : i32
    iree_linalg_ext.yield %0 : i1
  }
  return
}

// CALL: by_magnitude
// INPUT: 5x2xi32=3 -2 -1 -2 2 -2 4 0 0 0
// INPUT: 5x2xi32=0
// OUTPUT: 5x2xi32=0 0 -1 0 2 -2 3 -2 4 -2
func.func @by_magnitude(%in0: tensor<?x?xi32>, %out0: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = iree_linalg_ext.sort dimension(0) is_stable(true)
      ins(%in0 : tensor<?x?xi32>) outs(%out0 : tensor<?x?xi32>) {
  ^bb0(%a: i32, %b: i32):
    %0 = math.absi %a : i32
    %1 = math.absi %b : i32
    %2 = arith.cmpi slt, %0, %1 : i32
    iree_linalg_ext.yield %2 : i1
  } -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: two_keys
// INPUT: 0xi32
// INPUT: 0xi32
// OUTPUT: 0xi32
// OUTPUT: 0xi32
// CALL: two_keys
// INPUT: 1xi32=2
// INPUT: 1xi32=0
// OUTPUT: 1xi32=2
// OUTPUT: 1xi32=0
// CALL: two_keys
// INPUT: 2xi32=2
// INPUT: 2xi32=0 1
// OUTPUT: 2xi32=2
// OUTPUT: 2xi32=0 1
// CALL: two_keys
// INPUT: 7xi32=3 3 3 2 2 1 3
// INPUT: 7xi32=0 1 2 3 4 5 6
// OUTPUT: 7xi32=1 2 2 3 3 3 3
// OUTPUT: 7xi32=5 4 3 0 2 6 1
// CALL: two_keys
// INPUT: 16xi32=1 0 3 0 3 2 0 0 1 0 0 2 3 1 3 3
// INPUT: 16xi32=0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15
// OUTPUT: 16xi32=0 0 0 0 0 0 1 1 1 2 2 3 3 3 3 3
// OUTPUT: 16xi32=6 10 1 3 7 9 0 8 13 5 11 2 4 12 14 15
// CALL: two_keys
// INPUT: 37xi32=3 2 1 2 1 1 1 0 3 0 0 0 3 2 3 0 2 1 1 0 2 3 2 0 2 1 3 3 0 2 3 3 2 2 0 2 1
// INPUT: 37xi32=0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36
// OUTPUT: 37xi32=0 0 0 0 0 0 0 0 0 1 1 1 1 1 1 1 1 2 2 2 2 2 2 2 2 2 2 2 3 3 3 3 3 3 3 3 3
// OUTPUT: 37xi32=10 28 34 7 9 11 15 19 23 2 4 6 18 36 5 17 25 16 20 22 24 32 1 3 13 29 33 35 0 8 12 14 26 30 21 27 31
func.func @two_keys(%out0: tensor<?xi32>, %out1: tensor<?xi32>) -> (tensor<?xi32>, tensor<?xi32>) {
  %r:2 = iree_linalg_ext.sort dimension(0)
      outs(%out0, %out1 : tensor<?xi32>, tensor<?xi32>) {
  ^bb0(%a: i32, %b: i32, %c: i32, %d: i32):
    %one = arith.constant 1 : i32
    %0 = arith.andi %c, %one : i32
    %1 = arith.andi %d, %one : i32
    %2 = arith.cmpi sle, %0, %1 : i32
    %3 = arith.cmpi eq, %a, %b : i32
    %4 = arith.cmpi slt, %a, %b : i32
    %5 = arith.select %3, %2, %4 : i1
    iree_linalg_ext.yield %5 : i1
  } -> tensor<?xi32>, tensor<?xi32>
  return %r#0, %r#1 : tensor<?xi32>, tensor<?xi32>
}

// CALL: by_difference
// INPUT: 5x2xi32=3 -2 -1 -2 2 -2 4 0 0 0
// OUTPUT: 5x2xi32=4 0 3 0 2 -2 0 -2 -1 -2
func.func @by_difference(%out0: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = iree_linalg_ext.sort dimension(0)
      outs(%out0 : tensor<?x?xi32>) {
  ^bb0(%a: i32, %b: i32):
    %zero = arith.constant 0 : i32
    %0 = arith.subi %a, %b : i32
    %1 = arith.cmpi sgt, %0, %zero : i32
    iree_linalg_ext.yield %1 : i1
  } -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: top_k
// INPUT: 2x4xf32=1 5 5 2 -3 -1 -2 -1
// INPUT: 2x2xf32=-inf
// INPUT: 2x2xi32=0
// OUTPUT: 2x2xf32=5 5 -1 -1
// OUTPUT: 2x2xi32=1 2 1 3
// CALL: top_k
// INPUT: 2x4xf32=1 5 5 2 -3 -1 -2 -1
// INPUT: 2x2xf32=9 0 9 0
// INPUT: 2x2xi32=-1
// OUTPUT: 2x2xf32=9 5 9 0
// OUTPUT: 2x2xi32=-1 1 -1 -1
func.func @top_k(%in0: tensor<?x?xf32>, %out0: tensor<?x?xf32>, %out1: tensor<?x?xi32>) -> (tensor<?x?xf32>, tensor<?x?xi32>) {
  %r:2 = iree_linalg_ext.topk dimension(1)
      ins(%in0 : tensor<?x?xf32>) outs(%out0, %out1 : tensor<?x?xf32>, tensor<?x?xi32>) {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %0 : i1
  } -> tensor<?x?xf32>, tensor<?x?xi32>
  return %r#0, %r#1 : tensor<?x?xf32>, tensor<?x?xi32>
}

// CALL: top_k_with_indices
// INPUT: 2x4xf32=1 5 5 2 -3 -1 -2 -1
// INPUT: 2x4xi32=9 8 7 6 9 8 7 6
// INPUT: 2x2xf32=-inf
// INPUT: 2x2xi32=0
// OUTPUT: 2x2xf32=5 5 -1 -1
// OUTPUT: 2x2xi32=7 8 6 8
func.func @top_k_with_indices(%in0: tensor<?x?xf32>, %in1: tensor<?x?xi32>, %out0: tensor<?x?xf32>, %out1: tensor<?x?xi32>) -> (tensor<?x?xf32>, tensor<?x?xi32>) {
  %r:2 = tm_tensor.topk dimension(1)
      ins(%in0, %in1 : tensor<?x?xf32>, tensor<?x?xi32>) outs(%out0, %out1 : tensor<?x?xf32>, tensor<?x?xi32>) {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.cmpf ogt, %a, %b : f32
    tm_tensor.yield %0 : i1
  } -> tensor<?x?xf32>, tensor<?x?xi32>
  return %r#0, %r#1 : tensor<?x?xf32>, tensor<?x?xi32>
}

// CALL: top_values
// INPUT: 2x4xf32=1 5 5 2 -3 -1 -2 -1
// INPUT: 2x3xf32=0
// OUTPUT: 2x3xf32=5 5 2 -1 -1 -2
// CALL: top_values
// INPUT: 2x4xf32=1 5 5 2 -3 -1 -2 -1
// INPUT: 2x5xf32=0
// ERROR: can't take the first 5 of 4 elements
func.func @top_values(%in0: tensor<?x?xf32>, %out0: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = iree_linalg_ext.topk_v2 dimension(1) is_sorted
      ins(%in0 : tensor<?x?xf32>) outs(%out0 : tensor<?x?xf32>) {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %0 : i1
  } -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CALL: arg_compare
// INPUT: 2x4xf32=1 5 5 2 -3 -1 -2 -1
// INPUT: 2xf32=0
// INPUT: 2xi32=-1
// OUTPUT: 2xf32=5 0
// OUTPUT: 2xi32=1 -1
func.func @arg_compare(%in0: tensor<?x?xf32>, %out0: tensor<?xf32>, %out1: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xi32>) {
  %r:2 = iree_linalg_ext.arg_compare dimension(1)
      ins(%in0 : tensor<?x?xf32>) outs(%out0, %out1 : tensor<?xf32>, tensor<?xi32>) {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %0 : i1
  } -> tensor<?xf32>, tensor<?xi32>
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xi32>
}

// CALL: arg_compare_from
// INPUT: 3xf32=1 4 2
// INPUT: f32=0
// INPUT: i64=0
// OUTPUT: f32=4
// OUTPUT: i64=11
func.func @arg_compare_from(%in0: tensor<?xf32>, %out0: tensor<f32>, %out1: tensor<i64>) -> (tensor<f32>, tensor<i64>) {
  %base = arith.constant 10 : index
  %r:2 = iree_linalg_ext.arg_compare dimension(0)
      ins(%in0 : tensor<?xf32>) outs(%out0, %out1 : tensor<f32>, tensor<i64>) index_base(%base : index) {
  ^bb0(%a: f32, %b: f32):
    %0 = arith.cmpf ogt, %a, %b : f32
    iree_linalg_ext.yield %0 : i1
  } -> tensor<f32>, tensor<i64>
  return %r#0, %r#1 : tensor<f32>, tensor<i64>
}
