// Packing into tiles and back. The expected values come from NumPy.

// CALL: pack
// INPUT: 3x5xi32=0 1 2 3 4 5 6 7 8 9 10 11 12 13 14
// INPUT: i64=3
// INPUT: 2x2x3x2xi32=0
// OUTPUT: 2x2x3x2xi32=0 5 1 6 2 7 10 -1 11 -1 12 -1 3 8 4 9 -1 -1 13 -1 14 -1 -1 -1
// CALL: pack
// INPUT: 3x5xi32=0 1 2 3 4 5 6 7 8 9 10 11 12 13 14
// INPUT: i64=3
// INPUT: 1x2x3x2xi32=0
// ERROR: a dimension of size 5 does not fit its 3 packed elements
func.func @pack(%x: tensor<?x?xi32>, %tile: index, %out: tensor<?x?x?x2xi32>) -> tensor<?x?x?x2xi32> {
  %fill = arith.constant -1 : i32
  %r = linalg.pack %x padding_value(%fill : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0]
      inner_tiles = [%tile, 2] into %out : tensor<?x?xi32> -> tensor<?x?x?x2xi32>
  return %r : tensor<?x?x?x2xi32>
}

// CALL: unpack
// INPUT: 2x2x3x2xi32=0 5 1 6 2 7 10 -1 11 -1 12 -1 3 8 4 9 -1 -1 13 -1 14 -1 -1 -1
// INPUT: 3x5xi32=0
// OUTPUT: 3x5xi32=0 1 2 3 4 5 6 7 8 9 10 11 12 13 14
func.func @unpack(%x: tensor<?x?x3x2xi32>, %out: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = tensor.unpack %x outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [3, 2] into %out
      : tensor<?x?x3x2xi32> -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: whole_tiles
// INPUT: 2x4x3xi32=0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23
// INPUT: 3x2x2x2xi32=0
// OUTPUT: 3x2x2x2xi32=0 3 6 9 12 15 18 21 1 4 7 10 13 16 19 22 2 5 8 11 14 17 20 23
// CALL: whole_tiles
// INPUT: 2x3x3xi32=0
// INPUT: 3x2x2x2xi32=0
// ERROR: without a padding value
func.func @whole_tiles(%x: tensor<2x?x3xi32>, %out: tensor<3x2x2x2xi32>) -> tensor<3x2x2x2xi32> {
  %r = "linalg.pack"(%x, %out) <{inner_dims_pos = array<i64: 1>, operandSegmentSizes = array<i32: 1, 1, 0, 0>,
      outer_dims_perm = array<i64: 2, 0, 1>, static_inner_tiles = array<i64: 2>}>
      : (tensor<2x?x3xi32>, tensor<3x2x2x2xi32>) -> tensor<3x2x2x2xi32>
  return %r : tensor<3x2x2x2xi32>
}
