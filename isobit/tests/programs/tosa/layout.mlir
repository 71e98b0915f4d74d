// The ops that move elements. Unless a comment says otherwise, the expected values come from running the lowering of
// MLIR 22.

// CALL: concat
// INPUT: 2x3xi32=0 1 2 3 4 5
// INPUT: 2x1xi32=-2 1
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 2x7xi32=0 1 2 -2 0 1 2 3 4 5 1 3 4 5
// CALL: concat
// INPUT: 2x3xi32=0 1 2 3 4 5
// INPUT: 3x1xi32=0
// INPUT: 2x3xi32=0 1 2 3 4 5
// ERROR: sizes of concatenated tensors differ
func.func @concat(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %c: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = tosa.concat %a, %b, %c {axis = 1 : i32}
      : (tensor<?x?xi32>, tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: pad
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 3x5xi32=-1 -1 -1 -1 -1 0 1 2 -1 -1 3 4 5 -1 -1
func.func @pad(%a: tensor<2x3xi32>) -> tensor<3x5xi32> {
  %b = tosa.const_shape {values = dense<[1, 0, 0, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %c = "tosa.const"() <{values = dense<-1> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = tosa.pad %a, %b, %c : (tensor<2x3xi32>, !tosa.shape<4>, tensor<1xi32>) -> tensor<3x5xi32>
  return %r : tensor<3x5xi32>
}

// CALL: pad_by_tensor
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 3x5xi32=-1 -1 -1 -1 -1 0 1 2 -1 -1 3 4 5 -1 -1
func.func @pad_by_tensor(%a: tensor<2x3xi32>) -> tensor<3x5xi32> {
  %b = "tosa.const"() <{values = dense<[[1, 0], [0, 2]]> : tensor<2x2xi64>}> : () -> tensor<2x2xi64>
  %c = "tosa.const"() <{values = dense<-1> : tensor<i32>}> : () -> tensor<i32>
  %r = tosa.pad %a, %b, %c : (tensor<2x3xi32>, tensor<2x2xi64>, tensor<i32>) -> tensor<3x5xi32>
  return %r : tensor<3x5xi32>
}

// CALL: pad_with_zero_point
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 3x5xi32=-1 -1 -1 -1 -1 0 1 2 -1 -1 3 4 5 -1 -1
func.func @pad_with_zero_point(%a: tensor<2x3xi32>) -> tensor<3x5xi32> {
  %b = "tosa.const"() <{values = dense<[[1, 0], [0, 2]]> : tensor<2x2xi32>}> : () -> tensor<2x2xi32>
  %r = tosa.pad %a, %b {quantization_info = #tosa.pad_quant<input_zp = -1>}
      : (tensor<2x3xi32>, tensor<2x2xi32>) -> tensor<3x5xi32>
  return %r : tensor<3x5xi32>
}

// CALL: reshape
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 3x2xi32=0 1 2 3 4 5
// CALL: reshape
// INPUT: 1x3xi32=0
// ERROR: can't reshape 3 elements into 2
func.func @reshape(%a: tensor<?x?xi32>) -> tensor<?x2xi32> {
  %b = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.reshape %a, %b : (tensor<?x?xi32>, !tosa.shape<2>) -> tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}

// CALL: reshape_early
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 3x2xi32=0 1 2 3 4 5
func.func @reshape_early(%a: tensor<?x?xi32>) -> tensor<?x2xi32> {
  %r = tosa.reshape %a {new_shape = array<i64: -1, 2>} : (tensor<?x?xi32>) -> tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}

// CALL: reverse
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 2x3xi32=2 1 0 5 4 3
func.func @reverse(%a: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %r = tosa.reverse %a {axis = 1 : i32} : (tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CALL: identity
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 2x3xi32=0 1 2 3 4 5
func.func @identity(%a: tensor<2x3xi32>) -> tensor<2x3xi32> {
  %r = tosa.identity %a : (tensor<2x3xi32>) -> tensor<2x3xi32>
  return %r : tensor<2x3xi32>
}

// CALL: slice
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 1x2xi32=4 5
// CALL: slice
// INPUT: 2x2xi32=0
// ERROR: leaves a dimension of size 2
func.func @slice(%a: tensor<?x?xi32>) -> tensor<?x2xi32> {
  %b = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %c = tosa.const_shape {values = dense<[-1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.slice %a, %b, %c : (tensor<?x?xi32>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}

// CALL: slice_early
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 1x2xi32=4 5
func.func @slice_early(%a: tensor<?x?xi32>) -> tensor<?x2xi32> {
  %r = "tosa.slice"(%a) {start = [1, 1], size = [-1, 2]} : (tensor<?x?xi32>) -> tensor<?x2xi32>
  return %r : tensor<?x2xi32>
}

// CALL: tile
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 4x6xi32=0 1 2 0 1 2 3 4 5 3 4 5 0 1 2 0 1 2 3 4 5 3 4 5
func.func @tile(%a: tensor<2x3xi32>) -> tensor<4x6xi32> {
  %b = tosa.const_shape {values = dense<[2, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.tile %a, %b : (tensor<2x3xi32>, !tosa.shape<2>) -> tensor<4x6xi32>
  return %r : tensor<4x6xi32>
}

// CALL: tile_early
// INPUT: 2x3xi32=0 1 2 3 4 5
// OUTPUT: 4x6xi32=0 1 2 0 1 2 3 4 5 3 4 5 0 1 2 0 1 2 3 4 5 3 4 5
func.func @tile_early(%a: tensor<2x3xi32>) -> tensor<4x6xi32> {
  %r = tosa.tile %a {multiples = array<i64: 2, 2>} : (tensor<2x3xi32>) -> tensor<4x6xi32>
  return %r : tensor<4x6xi32>
}

// CALL: transpose
// INPUT: 2x3x2xi32=1 -1 0 2 3 4 -2 2 2 4 1 -3
// OUTPUT: 3x2x2xi32=1 -2 -1 2 0 2 2 4 3 1 4 -3
func.func @transpose(%a: tensor<2x3x2xi32>) -> tensor<3x2x2xi32> {
  %r = tosa.transpose %a {perms = array<i32: 1, 2, 0>} : (tensor<2x3x2xi32>) -> tensor<3x2x2xi32>
  return %r : tensor<3x2x2xi32>
}

// CALL: transpose_early
// INPUT: 2x3x2xi32=1 -1 0 2 3 4 -2 2 2 4 1 -3
// OUTPUT: 3x2x2xi32=1 -2 -1 2 0 2 2 4 3 1 4 -3
func.func @transpose_early(%a: tensor<2x3x2xi32>) -> tensor<3x2x2xi32> {
  %b = "tosa.const"() <{values = dense<[1, 2, 0]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %r = "tosa.transpose"(%a, %b) : (tensor<2x3x2xi32>, tensor<3xi32>) -> tensor<3x2x2xi32>
  return %r : tensor<3x2x2xi32>
}

// CALL: gather
// INPUT: 2x3x2xi32=1 -1 0 2 3 4 -2 2 2 4 1 -3
// INPUT: 2x2xi32=2 0 1 2
// OUTPUT: 2x2x2xi32=3 4 1 -1 2 4 1 -3
// CALL: gather
// INPUT: 2x3x2xi32=1 -1 0 2 3 4 -2 2 2 4 1 -3
// INPUT: 2x2xi32=0 0 0 -1
// ERROR: index -1 is out of range
func.func @gather(%a: tensor<2x3x2xi32>, %b: tensor<2x2xi32>) -> tensor<2x2x2xi32> {
  %r = tosa.gather %a, %b : (tensor<2x3x2xi32>, tensor<2x2xi32>) -> tensor<2x2x2xi32>
  return %r : tensor<2x2x2xi32>
}

// CALL: scatter
// INPUT: 2x3x2xi32=1 -1 0 2 3 4 -2 2 2 4 1 -3
// INPUT: 2x2xi32=2 0 1 2
// INPUT: 2x2x2xi32=17 11 13 14 17 11 16 11
// OUTPUT: 2x3x2xi32=13 14 0 2 17 11 -2 2 17 11 16 11
// CALL: scatter
// INPUT: 2x3x2xi32=1 -1 0 2 3 4 -2 2 2 4 1 -3
// INPUT: 2x2xi32=0 3 0 1
// INPUT: 2x2x2xi32=0
// ERROR: index 3 is out of range
func.func @scatter(%a: tensor<2x3x2xi32>, %b: tensor<2x2xi32>, %c: tensor<2x2x2xi32>) -> tensor<2x3x2xi32> {
  %r = tosa.scatter %a, %b, %c : (tensor<2x3x2xi32>, tensor<2x2xi32>, tensor<2x2x2xi32>) -> tensor<2x3x2xi32>
  return %r : tensor<2x3x2xi32>
}

// From NumPy.
// CALL: row_gather
// INPUT: 2x3x2xi32=1 -1 0 2 3 4 -2 2 2 4 1 -3
// INPUT: 2x1xi32=1 0
// OUTPUT: 2x2x2xi32=0 2 3 4 -2 2 2 4
func.func @row_gather(%a: tensor<2x3x2xi32>, %b: tensor<2x1xi32>) -> tensor<2x2x2xi32> {
  %c = "tosa.const"() <{values = dense<2> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = tosa.row_gather %a, %b, %c : (tensor<2x3x2xi32>, tensor<2x1xi32>, tensor<1xi32>) -> tensor<2x2x2xi32>
  return %r : tensor<2x2x2xi32>
}

// Each size of the result is one op on 7 and 3.
// CALL: shapes
// INPUT: 7x3xi8=0
// OUTPUT: 0x10x4x21x3x2x1x7x3x3x2x8xi8
// CALL: shapes
// INPUT: 2x3xi8=0
// ERROR: the shapes differ: 3 and 2
func.func @shapes(%x: tensor<?x?xi8>) -> tensor<*xi8> {
  %rows = tosa.dim %x {axis = 0 : i32} : (tensor<?x?xi8>) -> !tosa.shape<1>
  %columns = tosa.dim %x axis(1) : (tensor<?x?xi8>) -> !tosa.shape<1>
  %sum = tosa.add_shape %rows, %columns : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %difference = tosa.sub_shape %rows, %columns : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %product = tosa.mul_shape %rows, %columns : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %up = tosa.div_ceil_shape %rows, %columns : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %down = tosa.div_floor_shape %rows, %columns : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %rest = tosa.mod_shape %rows, %columns : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %larger = tosa.max_shape %rows, %columns : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %lesser = tosa.min_shape %rows, %columns : (!tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<1>
  %log_up = tosa.log2_ceil_shape %rows : (!tosa.shape<1>) -> !tosa.shape<1>
  %log_down = tosa.log2_floor_shape %rows : (!tosa.shape<1>) -> !tosa.shape<1>
  %power = tosa.exp2_shape %columns : (!tosa.shape<1>) -> !tosa.shape<1>
  %all = tosa.concat_shape %rows, %sum, %difference, %product, %up, %down, %rest, %larger, %lesser, %log_up, %log_down, %power
      : (!tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>,
         !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>, !tosa.shape<1>) -> !tosa.shape<12>
  %start = tosa.const values(dense<1> : tensor<1xi32>) : () -> tensor<1xi32>
  %size = tosa.const values(dense<11> : tensor<1xi32>) : () -> tensor<1xi32>
  %part = tosa.slice_shape %all, %start, %size : (!tosa.shape<12>, tensor<1xi32>, tensor<1xi32>) -> !tosa.shape<11>
  %none = tosa.const_shape values(dense<0> : tensor<1xindex>) : () -> !tosa.shape<1>
  %shape = tosa.concat_shape %none, %part : (!tosa.shape<1>, !tosa.shape<11>) -> !tosa.shape<12>
  tosa.assert_equal_shape %larger, %rows allow_broadcast(false) : (!tosa.shape<1>, !tosa.shape<1>) -> ()
  %nothing = tosa.const values(dense<0> : tensor<0xi8>) : () -> tensor<0xi8>
  %r = tosa.reshape %nothing, %shape : (tensor<0xi8>, !tosa.shape<12>) -> tensor<*xi8>
  return %r : tensor<*xi8>
}
