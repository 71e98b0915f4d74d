// Reductions and arg-reductions. Unless a comment says otherwise, the expected values come from running the lowering of
// MLIR 22.

// CALL: reduce_sum
// INPUT: 2x3xi32=2 -2 3 2 2 4
// OUTPUT: 1x3xi32=4 0 7
func.func @reduce_sum(%a: tensor<?x?xi32>) -> tensor<1x?xi32> {
  %r = tosa.reduce_sum %a {axis = 0 : i32} : (tensor<?x?xi32>) -> tensor<1x?xi32>
  return %r : tensor<1x?xi32>
}

// CALL: reduce_product
// INPUT: 2x3xi32=2 -1 -2 -2 -3 -4
// OUTPUT: 1x3xi32=-4 3 8
func.func @reduce_product(%a: tensor<?x?xi32>) -> tensor<1x?xi32> {
  %r = tosa.reduce_product %a {axis = 0 : i32} : (tensor<?x?xi32>) -> tensor<1x?xi32>
  return %r : tensor<1x?xi32>
}

// CALL: reduce_prod
// INPUT: 3xf32=2 3 4
// OUTPUT: 1xf32=24
func.func @reduce_prod(%a: tensor<3xf32>) -> tensor<1xf32> {
  %r = "tosa.reduce_prod"(%a) {axis = 0 : i64} : (tensor<3xf32>) -> tensor<1xf32>
  return %r : tensor<1xf32>
}

// CALL: reduce_all
// INPUT: 3x2xi1=0 0 0 1 1 1
// OUTPUT: 3x1xi1=0 0 1
func.func @reduce_all(%a: tensor<3x2xi1>) -> tensor<3x1xi1> {
  %r = tosa.reduce_all %a {axis = 1 : i32} : (tensor<3x2xi1>) -> tensor<3x1xi1>
  return %r : tensor<3x1xi1>
}

// CALL: reduce_any
// INPUT: 3x2xi1=0 0 0 1 1 1
// OUTPUT: 3x1xi1=0 1 1
func.func @reduce_any(%a: tensor<3x2xi1>) -> tensor<3x1xi1> {
  %r = tosa.reduce_any %a {axis = 1 : i32} : (tensor<3x2xi1>) -> tensor<3x1xi1>
  return %r : tensor<3x1xi1>
}

// CALL: reduce_max
// INPUT: 3x3xf32=1 nan 3 nan nan nan 2 7 7
// OUTPUT: 3x1xf32=nan nan 7
func.func @reduce_max(%a: tensor<3x3xf32>) -> tensor<3x1xf32> {
  %r = tosa.reduce_max %a {axis = 1 : i32} : (tensor<3x3xf32>) -> tensor<3x1xf32>
  return %r : tensor<3x1xf32>
}

// CALL: reduce_max_iree
// INPUT: 3x3xf32=1 nan 3 nan nan nan 2 7 7
// OUTPUT: 3x1xf32=nan nan 7
func.func @reduce_max_iree(%a: tensor<3x3xf32>) -> tensor<3x1xf32> {
  %r = tosa.reduce_max %a axis(1) : (tensor<3x3xf32>) -> tensor<3x1xf32>
  return %r : tensor<3x1xf32>
}

// CALL: reduce_min
// INPUT: 3x3xf32=1 nan 3 nan nan nan 2 7 7
// OUTPUT: 3x1xf32=1 nan 2
func.func @reduce_min(%a: tensor<3x3xf32>) -> tensor<3x1xf32> {
  %r = tosa.reduce_min %a {axis = 1 : i32, nan_mode = IGNORE} : (tensor<3x3xf32>) -> tensor<3x1xf32>
  return %r : tensor<3x1xf32>
}

// CALL: argmax
// INPUT: 3x3xf32=1 nan 3 nan nan nan 2 7 7
// OUTPUT: 3xi32=1 0 1
func.func @argmax(%a: tensor<3x3xf32>) -> tensor<3xi32> {
  %r = tosa.argmax %a {axis = 1 : i32} : (tensor<3x3xf32>) -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// CALL: argmax_ignoring_nan
// INPUT: 3x3xf32=1 nan 3 nan nan nan 2 7 7
// OUTPUT: 3xi32=2
func.func @argmax_ignoring_nan(%a: tensor<3x3xf32>) -> tensor<3xi32> {
  %r = tosa.argmax %a {axis = 0 : i32, nan_mode = IGNORE} : (tensor<3x3xf32>) -> tensor<3xi32>
  return %r : tensor<3xi32>
}

// From the definition.
// CALL: argmin
// INPUT: 2x3xi8=3 -1 -1 0 5 2
// OUTPUT: 2xi32=1 0
func.func @argmin(%a: tensor<2x3xi8>) -> tensor<2xi32> {
  %r = tosa.argmin %a axis(1) : (tensor<2x3xi8>) -> tensor<2xi32>
  return %r : tensor<2xi32>
}
