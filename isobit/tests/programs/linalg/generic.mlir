// Indexing maps and bodies of every kind. The expected values come from running the lowering of MLIR 22.

// CALL: permuted_outputs
// INPUT: 2x3xi32=0 -3 -3 3 3 -4
// INPUT: 3x2xi32=-1 0 2 -4 3 0
// INPUT: 2x3xi32=0 -1 -4 4 3 3
// OUTPUT: 3x2xi32=0 -1 -2 0 1 -7
// OUTPUT: 2x3xi32=-1 2 3 0 -4 0
// CALL: permuted_outputs
// INPUT: 0x3xi32
// INPUT: 3x0xi32
// INPUT: 0x3xi32
// OUTPUT: 3x0xi32
// OUTPUT: 0x3xi32
// CALL: permuted_outputs
// INPUT: 2x3xi32=0
// INPUT: 3x3xi32=0
// INPUT: 2x3xi32=0
// ERROR: dimension 1 of operand 1 has size 3, but its loop has 2 steps
func.func @permuted_outputs(%in0: tensor<?x?xi32>, %out0: tensor<?x?xi32>, %out1: tensor<?x?xi32>) -> (tensor<?x?xi32>, tensor<?x?xi32>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%in0 : tensor<?x?xi32>) outs(%out0, %out1 : tensor<?x?xi32>, tensor<?x?xi32>) {
  ^bb0(%x: i32, %p: i32, %q: i32):
    %0 = arith.subi %x, %q : i32
    linalg.yield %0, %p : i32, i32
  } -> (tensor<?x?xi32>, tensor<?x?xi32>)
  return %r#0, %r#1 : tensor<?x?xi32>, tensor<?x?xi32>
}

// CALL: constant_column
// INPUT: 2xi32=2 0
// INPUT: 2x3xi32=4 -4 -2 0 3 -1
// OUTPUT: 2x3xi32=4 -2 -2 0 3 -1
// CALL: constant_column
// INPUT: 2xi32=0
// INPUT: 2x1xi32=0
// ERROR: indices 1 to 1 are out of range
func.func @constant_column(%in0: tensor<?xi32>, %out0: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, 1)>],
      iterator_types = ["parallel"]}
      ins(%in0 : tensor<?xi32>) outs(%out0 : tensor<?x?xi32>) {
  ^bb0(%x: i32, %p: i32):
    %0 = arith.addi %x, %p : i32
    linalg.yield %0 : i32
  } -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: sum_into_a_column
// INPUT: 2x3xi32=3 -2 -1 -2 -1 3
// INPUT: 2x2xi32=-1 0 -4 0
// OUTPUT: 2x2xi32=-1 0 -4 0
// CALL: sum_into_a_column
// INPUT: 2x0xi32
// INPUT: 2x1xi32=-2 0
// OUTPUT: 2x1xi32=-2 0
func.func @sum_into_a_column(%in0: tensor<?x?xi32>, %out0: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, 1)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%in0 : tensor<?x?xi32>) outs(%out0 : tensor<?x?xi32>) {
  ^bb0(%x: i32, %p: i32):
    %0 = arith.addi %x, %p : i32
    linalg.yield %0 : i32
  } -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: diagonal
// INPUT: 3x3xi32=-2 -1 -4 0 2 1 -1 3 1
// INPUT: 3x3xi32=1 -2 2 -1 -3 2 1 0 2
// OUTPUT: 3x3xi32=-1 -2 2 -1 -1 2 1 0 3
func.func @diagonal(%in0: tensor<?x?xi32>, %out0: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i, i)>],
      iterator_types = ["parallel"]}
      ins(%in0 : tensor<?x?xi32>) outs(%out0 : tensor<?x?xi32>) {
  ^bb0(%x: i32, %p: i32):
    %0 = arith.addi %x, %p : i32
    linalg.yield %0 : i32
  } -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: overlapping_writes
// INPUT: 3x2xi32=1 2 -1 4 1 0
// INPUT: 5xi32=4 4 -2 -2 0
// OUTPUT: 5xi32=9 19 1 -4 0
// CALL: overlapping_writes
// INPUT: 3x2xi32=0
// INPUT: 3xi32=0
// ERROR: indices 0 to 3 are out of range
func.func @overlapping_writes(%in0: tensor<?x?xi32>, %out0: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%in0 : tensor<?x?xi32>) outs(%out0 : tensor<?xi32>) {
  ^bb0(%x: i32, %p: i32):
    %0 = arith.addi %p, %p : i32
    %1 = arith.addi %0, %x : i32
    linalg.yield %1 : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CALL: backwards
// INPUT: 5xi32=-4 2 2 -4 -2
// INPUT: 3xi32=4 -3 0
// OUTPUT: 3xi32=2 -1 -4
// CALL: backwards
// INPUT: 5xi32=0
// INPUT: 4xi32=0
// ERROR: indices -2 to 4 are out of range
func.func @backwards(%in0: tensor<?xi32>, %out0: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i) -> (4 - i * 2)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%in0 : tensor<?xi32>) outs(%out0 : tensor<?xi32>) {
  ^bb0(%x: i32, %p: i32):
    %0 = arith.addi %x, %p : i32
    linalg.yield %0 : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CALL: division
// INPUT: 2x3xi32=2 -2 -1 2 -1 3
// INPUT: 6xi32=-4 1 -1 4 -1 -4
// OUTPUT: 6xi32=-5 3 -3 7 1 -5
// CALL: division
// INPUT: 2x3xi32=0
// INPUT: 7xi32=0
// ERROR: index 2 is out of range
func.func @division(%in0: tensor<?x?xi32>, %out0: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i floordiv 3, (i - 1) mod 3)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]}
      ins(%in0 : tensor<?x?xi32>) outs(%out0 : tensor<?xi32>) {
  ^bb0(%x: i32, %p: i32):
    %0 = arith.addi %x, %p : i32
    linalg.yield %0 : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CALL: rows_and_columns
// INPUT: 2x3xi32=3 0 -4 2 1 4
// INPUT: 2xi32=2 1
// INPUT: 3xi32=-3 1 -3
// INPUT: 2x3xi32=-1 -1 1 -3 0 -2
// OUTPUT: 2xi32=1 8
// OUTPUT: 3xi32=3 1 4
// OUTPUT: 2x3xi32=9 0 16 4 1 16
func.func @rows_and_columns(%in0: tensor<?x?xi32>, %out0: tensor<?xi32>, %out1: tensor<?xi32>, %out2: tensor<?x?xi32>) -> (tensor<?xi32>, tensor<?xi32>, tensor<?x?xi32>) {
  %r:3 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["reduction", "reduction"]}
      ins(%in0 : tensor<?x?xi32>) outs(%out0, %out1, %out2 : tensor<?xi32>, tensor<?xi32>, tensor<?x?xi32>) {
  ^bb0(%x: i32, %p: i32, %q: i32, %s: i32):
    %0 = arith.addi %x, %p : i32
    %1 = arith.maxsi %q, %x : i32
    %2 = arith.muli %x, %x : i32
    linalg.yield %0, %1, %2 : i32, i32, i32
  } -> (tensor<?xi32>, tensor<?xi32>, tensor<?x?xi32>)
  return %r#0, %r#1, %r#2 : tensor<?xi32>, tensor<?xi32>, tensor<?x?xi32>
}

// CALL: running_sum
// INPUT: 2x3xi32=4 4 3 -2 2 4
// INPUT: 2xi32=4 3
// INPUT: 2x3xi32=-4 -3 2 -2 0 0
// OUTPUT: 2xi32=15 7
// OUTPUT: 2x3xi32=8 12 15 1 3 7
func.func @running_sum(%in0: tensor<?x?xi32>, %out0: tensor<?xi32>, %out1: tensor<?x?xi32>) -> (tensor<?xi32>, tensor<?x?xi32>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%in0 : tensor<?x?xi32>) outs(%out0, %out1 : tensor<?xi32>, tensor<?x?xi32>) {
  ^bb0(%x: i32, %p: i32, %q: i32):
    %0 = arith.addi %x, %p : i32
    linalg.yield %0, %0 : i32, i32
  } -> (tensor<?xi32>, tensor<?x?xi32>)
  return %r#0, %r#1 : tensor<?xi32>, tensor<?x?xi32>
}

// CALL: last_of_each_row
// INPUT: 2x3xi32=2 2 -2 3 0 1
// INPUT: 2xi32=3 -2
// OUTPUT: 2xi32=-2 1
// CALL: last_of_each_row
// INPUT: 2x0xi32
// INPUT: 2xi32=-4 1
// OUTPUT: 2xi32=-4 1
func.func @last_of_each_row(%in0: tensor<?x?xi32>, %out0: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%in0 : tensor<?x?xi32>) outs(%out0 : tensor<?xi32>) {
  ^bb0(%x: i32, %p: i32):
    linalg.yield %x : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CALL: merged_axes
// INPUT: 2x2x3x2xf32=-2 -2 0 3 3 2 -2 4 3 -4 -2 -3 -2 2 0 -3 1 1 3 -2 3 1 -2 -2
// INPUT: 3x2xf32=2 2 1 -1 -1 1
// INPUT: 2xf32=2 -2
// OUTPUT: 2xf32=-3 -13
// CALL: merged_axes
// INPUT: 2x2x0x2xf32
// INPUT: 0x2xf32
// INPUT: 2xf32=-0 0
// OUTPUT: 2xf32=-0 0
func.func @merged_axes(%in0: tensor<?x?x?x?xf32>, %in1: tensor<?x?xf32>, %out0: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i, j, k, l) -> (i, j, k, l)>, affine_map<(i, j, k, l) -> (k, l)>, affine_map<(i, j, k, l) -> (j)>],
      iterator_types = ["reduction", "parallel", "reduction", "reduction"]}
      ins(%in0, %in1 : tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%out0 : tensor<?xf32>) {
  ^bb0(%x: f32, %y: f32, %p: f32):
    %0 = arith.subf %x, %y : f32
    %1 = arith.addf %p, %0 : f32
    linalg.yield %1 : f32
  } -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: selected_minimum
// INPUT: 3xi8=-3 9 -100
// INPUT: i8=-1
// OUTPUT: i8=9
func.func @selected_minimum(%in0: tensor<?xi8>, %out0: tensor<i8>) -> tensor<i8> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      ins(%in0 : tensor<?xi8>) outs(%out0 : tensor<i8>) {
  ^bb0(%x: i8, %p: i8):
    %0 = arith.cmpi ugt, %x, %p : i8
    %1 = arith.select %0, %p, %x : i8
    linalg.yield %1 : i8
  } -> tensor<i8>
  return %r : tensor<i8>
}

// CALL: selected_float
// INPUT: 4xf32=9 nan 1 2
// INPUT: f32=0
// OUTPUT: f32=2
func.func @selected_float(%in0: tensor<?xf32>, %out0: tensor<f32>) -> tensor<f32> {
  %r = linalg.generic {
      indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
      iterator_types = ["reduction"]}
      ins(%in0 : tensor<?xf32>) outs(%out0 : tensor<f32>) {
  ^bb0(%x: f32, %p: f32):
    %0 = arith.cmpf ogt, %p, %x : f32
    %1 = arith.select %0, %p, %x : f32
    linalg.yield %1 : f32
  } -> tensor<f32>
  return %r : tensor<f32>
}

// CALL: alias_and_scalar
// INPUT: i32=12
// INPUT: 2xi32=5 -4
// OUTPUT: 2xi32=2 -3
// CALL: alias_and_scalar
// INPUT: i32=1
// INPUT: 2xi32=1 0
// ERROR: division by zero
#trait = {indexing_maps = [affine_map<(i) -> ()>, affine_map<(i) -> (i)>], iterator_types = ["parallel"], doc = "a scalar"}
func.func @alias_and_scalar(%x: i32, %out: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.generic #trait ins(%x : i32) outs(%out : tensor<?xi32>) {
  ^bb0(%a: i32, %p: i32):
    %0 = arith.divsi %a, %p : i32
    linalg.yield %0 : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}
