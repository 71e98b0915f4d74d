// Every named pooling op. The expected values come from running the lowering of MLIR 22.

// CALL: pooling_nhwc_sum
// INPUT: 1x4x4x2xf32=5 8 9 -8 3 7 -9 -6 -4 -6 6 -7 8 -3 2 -2 -3 7 -3 9 3 -3 7 -4 -3 7 -6 7 -9 -9 -7 2
// INPUT: 2x2xf32=0
// INPUT: 1x2x2x2xf32=9 9 -8 1 -3 -7 6 1
// OUTPUT: 1x2x2x2xf32=17 25 -4 -5 -10 -6 0 -11
func.func @pooling_nhwc_sum(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.pooling_nhwc_sum {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: pooling_nchw_sum
// INPUT: 1x2x4x4xf32=3 0 -8 7 -2 -5 3 -4 4 0 -1 -8 -6 7 9 1 -1 -6 4 3 1 -4 -8 9 -5 3 -8 3 -6 4 -6 0
// INPUT: 2x2xf32=-0 0 -0 -0
// INPUT: 1x2x2x2xf32=-3 3 6 -3 -9 -6 -8 2
// OUTPUT: 1x2x2x2xf32=4 -7 0 6 -18 -4 -13 -3
func.func @pooling_nchw_sum(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.pooling_nchw_sum {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: pooling_nhwc_max
// INPUT: 1x4x4x2xf32=6 -5 1 0 -1 7 -4 2 1 7 -5 8 7 -1 6 3 -3 7 -9 -7 7 6 -4 9 3 -5 7 9 6 2 7 6
// INPUT: 2x2xf32=0 0 0 -0
// INPUT: 1x2x2x2xf32=-1 8 -4 2 0 2 -3 3
// OUTPUT: 1x2x2x2xf32=6 8 7 9 7 9 7 6
func.func @pooling_nhwc_max(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.pooling_nhwc_max {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: pooling_nhwc_max_unsigned
// INPUT: 1x4x4x2xi8=5 5 6 -5 -7 1 -6 2 -2 4 -1 1 9 2 8 -5 9 -5 4 -9 3 7 -4 -7 -2 -8 -9 -1 6 -2 -4 -5
// INPUT: 2x2xi8=0
// INPUT: 1x2x2x2xi32=3 2 4 9 9 4 5 8
// OUTPUT: 1x2x2x2xi32=9 251 252 249 255 255 252 254
func.func @pooling_nhwc_max_unsigned(%a: tensor<?x?x?x?xi8>, %b: tensor<?x?xi8>, %out: tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32> {
  %r = linalg.pooling_nhwc_max_unsigned {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xi8>, tensor<?x?xi8>) outs(%out : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  return %r : tensor<?x?x?x?xi32>
}

// CALL: pooling_nchw_max
// INPUT: 1x2x4x4xf32=8 -8 7 -8 2 -2 1 0 -5 -8 7 4 5 2 0 7 -6 2 -5 3 -2 -1 -3 2 -8 5 -2 9 -1 -7 -4 -1
// INPUT: 2x2xf32=-0 -0 -0 0
// INPUT: 1x2x2x2xf32=-2 -7 2 5 0 4 -6 -7
// OUTPUT: 1x2x2x2xf32=8 7 5 7 5 9 -1 2
func.func @pooling_nchw_max(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.pooling_nchw_max {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: pooling_nhwc_min
// INPUT: 1x4x4x2xf32=6 5 0 0 -1 -5 4 -2 5 -1 7 7 6 -4 3 5 4 7 -7 3 4 -3 -5 1 -5 2 -7 -2 -2 4 -9 -3
// INPUT: 2x2xf32=0
// INPUT: 1x2x2x2xf32=5 -3 -7 -8 3 -7 6 2
// OUTPUT: 1x2x2x2xf32=-7 -3 -7 -8 -7 -7 -9 -4
func.func @pooling_nhwc_min(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.pooling_nhwc_min {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: pooling_nhwc_min_unsigned
// INPUT: 1x4x4x2xi8=-9 6 -6 9 -4 1 -1 -3 -6 -8 1 9 -3 -4 3 9 1 9 4 6 -5 1 4 -3 4 -2 4 -1 -8 -8 8 3
// INPUT: 2x2xi8=0
// INPUT: 1x2x2x2xi32=-1 3 0 -4 0 -2 -5 -6
// OUTPUT: 1x2x2x2xi32=1 3 0 1 0 9 3 3
func.func @pooling_nhwc_min_unsigned(%a: tensor<?x?x?x?xi8>, %b: tensor<?x?xi8>, %out: tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32> {
  %r = linalg.pooling_nhwc_min_unsigned {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xi8>, tensor<?x?xi8>) outs(%out : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  return %r : tensor<?x?x?x?xi32>
}

// CALL: pooling_nwc_sum
// INPUT: 1x6x2xf32=-4 1 -3 -1 5 4 -1 1 -9 -2 -1 -4
// INPUT: 2xf32=-0 0
// INPUT: 1x2x2xf32=-9 9 9 2
// OUTPUT: 1x2x2xf32=-14 11 13 2
func.func @pooling_nwc_sum(%a: tensor<?x?x?xf32>, %b: tensor<?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.pooling_nwc_sum {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xf32>, tensor<?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// CALL: pooling_ncw_sum
// INPUT: 1x2x6xf32=-4 -4 1 3 -3 -1 -8 7 8 -5 8 7
// INPUT: 2xf32=-0
// INPUT: 1x2x2xf32=-2 4 -2 4
// OUTPUT: 1x2x2xf32=-3 4 -15 19
func.func @pooling_ncw_sum(%a: tensor<?x?x?xf32>, %b: tensor<?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.pooling_ncw_sum {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xf32>, tensor<?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// CALL: pooling_nwc_max
// INPUT: 1x6x2xf32=-6 8 3 -5 5 -2 5 4 3 -7 -9 4
// INPUT: 2xf32=-0
// INPUT: 1x2x2xf32=0 8 4 -4
// OUTPUT: 1x2x2xf32=5 8 5 4
func.func @pooling_nwc_max(%a: tensor<?x?x?xf32>, %b: tensor<?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.pooling_nwc_max {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xf32>, tensor<?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// CALL: pooling_nwc_max_unsigned
// INPUT: 1x6x2xi8=-2 4 -1 1 6 -8 -9 7 -4 6 -4 7
// INPUT: 2xi8=0
// INPUT: 1x2x2xi32=5 0 9 4
// OUTPUT: 1x2x2xi32=254 7 252 248
func.func @pooling_nwc_max_unsigned(%a: tensor<?x?x?xi8>, %b: tensor<?xi8>, %out: tensor<?x?x?xi32>) -> tensor<?x?x?xi32> {
  %r = linalg.pooling_nwc_max_unsigned {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xi8>, tensor<?xi8>) outs(%out : tensor<?x?x?xi32>) -> tensor<?x?x?xi32>
  return %r : tensor<?x?x?xi32>
}

// CALL: pooling_ncw_max
// INPUT: 1x2x6xf32=-2 -9 3 -6 -7 3 6 9 -6 5 4 6
// INPUT: 2xf32=-0 0
// INPUT: 1x2x2xf32=7 1 -6 -9
// OUTPUT: 1x2x2xf32=7 3 6 6
func.func @pooling_ncw_max(%a: tensor<?x?x?xf32>, %b: tensor<?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.pooling_ncw_max {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xf32>, tensor<?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// CALL: pooling_nwc_min
// INPUT: 1x6x2xf32=4 -8 6 3 -5 -5 -8 -3 2 -4 0 2
// INPUT: 2xf32=0 -0
// INPUT: 1x2x2xf32=5 4 -1 -6
// OUTPUT: 1x2x2xf32=-8 -8 -5 -6
func.func @pooling_nwc_min(%a: tensor<?x?x?xf32>, %b: tensor<?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.pooling_nwc_min {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xf32>, tensor<?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// CALL: pooling_nwc_min_unsigned
// INPUT: 1x6x2xi8=0 -3 0 -7 -1 -9 -2 4 -6 -7 -4 8
// INPUT: 2xi8=0
// INPUT: 1x2x2xi32=-5 -8 5 -7
// OUTPUT: 1x2x2xi32=0 4 5 8
func.func @pooling_nwc_min_unsigned(%a: tensor<?x?x?xi8>, %b: tensor<?xi8>, %out: tensor<?x?x?xi32>) -> tensor<?x?x?xi32> {
  %r = linalg.pooling_nwc_min_unsigned {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xi8>, tensor<?xi8>) outs(%out : tensor<?x?x?xi32>) -> tensor<?x?x?xi32>
  return %r : tensor<?x?x?xi32>
}

// CALL: pooling_ndhwc_sum
// INPUT: 1x2x3x4x2xf32=-7 1 -6 2 1 4 -4 -4 -5 5 -2 7 0 6 3 4 9 -1 7 6 -1 4 -1 3 -2 0 -5 3 9 -3 -8 4 -6 4 3 9 2 -7 -4 -4 8 7 -2 7 2 -4 -8 8
// INPUT: 2x2x2xf32=0 0 -0 0 -0 0 0 0
// INPUT: 1x1x1x2x2xf32=8 -6 8 7
// OUTPUT: 1x1x1x2x2xf32=10 19 -2 19
func.func @pooling_ndhwc_sum(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.pooling_ndhwc_sum {dilations = dense<[1, 2, 1]> : tensor<3xi64>, strides = dense<[1, 1, 2]> : tensor<3xi64>} ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}

// CALL: pooling_ndhwc_max
// INPUT: 1x2x3x4x2xf32=6 9 -5 -6 -9 5 -1 -4 -8 -4 9 -8 -9 -5 -3 -6 -6 1 -9 9 0 -3 -8 -6 8 -3 4 -6 -2 -3 6 -2 6 8 -3 -5 7 8 8 -7 2 -7 -3 -2 8 4 8 6
// INPUT: 2x2x2xf32=-0 0 -0 -0 0 -0 0 0
// INPUT: 1x1x1x2x2xf32=-5 4 1 4
// OUTPUT: 1x1x1x2x2xf32=8 9 8 6
func.func @pooling_ndhwc_max(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.pooling_ndhwc_max {dilations = dense<[1, 2, 1]> : tensor<3xi64>, strides = dense<[1, 1, 2]> : tensor<3xi64>} ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}

// CALL: pooling_ndhwc_min
// INPUT: 1x2x3x4x2xf32=-4 -7 8 -8 -3 -9 -6 3 -9 -5 -3 -3 9 -6 -5 5 -1 0 9 -6 -9 7 -4 -3 6 2 -8 7 8 -9 6 -6 -7 5 2 -1 1 -6 4 -3 -4 1 -2 -8 -5 9 -4 -2
// INPUT: 2x2x2xf32=-0 -0 0 0 0 0 -0 0
// INPUT: 1x1x1x2x2xf32=4 5 0 -9
// OUTPUT: 1x1x1x2x2xf32=-8 -8 -9 -9
func.func @pooling_ndhwc_min(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.pooling_ndhwc_min {dilations = dense<[1, 2, 1]> : tensor<3xi64>, strides = dense<[1, 1, 2]> : tensor<3xi64>} ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}
