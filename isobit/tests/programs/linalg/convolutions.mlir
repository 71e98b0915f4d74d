// Every named convolution. The expected values come from running the lowering of MLIR 22.

// CALL: conv_1d
// INPUT: 3xf32=-6 5 -1
// INPUT: 2xf32=6 5
// INPUT: 2xf32=8 4
// OUTPUT: 2xf32=-3 29
func.func @conv_1d(%a: tensor<?xf32>, %b: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.conv_1d ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: conv_2d
// INPUT: 3x3xf32=-7 1 -1 6 -7 -1 6 2 -9
// INPUT: 2x2xf32=6 -3 3 3
// INPUT: 2x2xf32=3 -2 -2 -8
// OUTPUT: 2x2xf32=-45 -17 79 -68
func.func @conv_2d(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.conv_2d ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CALL: conv_3d
// INPUT: 2x2x3xf32=1 -4 -2 -6 5 8 -2 -1 -1 -8 5 7
// INPUT: 2x2x2xf32=0 -8 -3 -7 6 6 -2 -2
// INPUT: 1x1x2xf32=7 -8
// OUTPUT: 1x1x2xf32=10 -99
func.func @conv_3d(%a: tensor<?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.conv_3d ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// CALL: conv_1d_nwc_wcf
// INPUT: 1x6x2xf32=5 9 -1 5 4 8 -9 4 -2 7 7 -4
// INPUT: 2x2x3xf32=2 0 1 6 3 5 3 -5 2 -2 -2 -7
// INPUT: 1x2x3xf32=-6 -3 -4 3 -4 -5
// OUTPUT: 1x2x3xf32=23 61 0 88 -7 81
func.func @conv_1d_nwc_wcf(%a: tensor<?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.conv_1d_nwc_wcf {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// CALL: conv_1d_ncw_fcw
// INPUT: 1x2x6xf32=-1 1 9 0 -3 -3 -1 8 -2 -5 2 5
// INPUT: 3x2x2xf32=9 -4 7 7 -2 -3 -4 -3 7 -4 0 8
// INPUT: 1x3x2xf32=4 -7 -8 -5 7 -5
// OUTPUT: 1x3x2xf32=-47 107 13 -21 -40 110
func.func @conv_1d_ncw_fcw(%a: tensor<?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.conv_1d_ncw_fcw {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// CALL: conv_2d_nhwc_hwcf
// INPUT: 1x4x4x2xf32=-4 1 0 -8 -6 9 -2 -4 6 -1 6 -6 -1 6 5 3 -1 6 -2 3 1 -4 -6 1 -3 0 4 6 5 0 -8 -6
// INPUT: 2x2x2x3xf32=4 2 6 0 -1 -5 -8 -7 3 2 -5 -3 3 -2 -2 -4 3 7 -5 -4 0 -6 0 7
// INPUT: 1x2x2x3xf32=2 -6 -6 -8 9 -3 -4 7 -4 -5 -5 -2
// OUTPUT: 1x2x2x3xf32=-65 53 54 19 32 -101 -105 -2 121 48 -41 -84
func.func @conv_2d_nhwc_hwcf(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?x?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.conv_2d_nhwc_hwcf {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: conv_2d_nhwc_fhwc
// INPUT: 1x4x4x2xf32=-8 3 -1 9 5 -2 4 6 -6 -6 -7 -9 -3 6 5 -2 0 5 8 -4 3 2 2 6 5 -2 5 -8 -3 -5 -5 8
// INPUT: 3x2x2x2xf32=-1 -8 0 -8 -7 -2 -1 -5 3 0 -7 6 -7 -3 -6 8 -4 7 9 -5 -9 -9 -6 -2
// INPUT: 1x2x2x3xf32=-6 9 0 7 -9 -7 -1 -6 -6 -9 -4 5
// OUTPUT: 1x2x2x3xf32=-92 -49 -86 -87 23 -104 129 -152 -83 -42 70 200
func.func @conv_2d_nhwc_fhwc(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?x?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.conv_2d_nhwc_fhwc {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: conv_2d_nhwc_hwcf_q
// INPUT: 1x4x4x2xi8=6 0 -6 -1 2 -7 -2 6 -2 -1 6 3 -6 2 8 -5 7 2 3 -3 -9 -9 3 9 2 -3 5 8 -5 -8 9 -9
// INPUT: 2x2x2x3xi8=7 -7 -7 -4 -4 -3 -9 7 6 3 8 8 9 -2 2 5 3 6 3 -2 1 -6 9 8
// INPUT: i32=5
// INPUT: i32=-2
// INPUT: 1x2x2x3xi32=2 5 -3 -2 0 -4 -9 -2 4 -5 4 2
// OUTPUT: 1x2x2x3xi32=91 -252 -253 -229 -40 -157 -178 27 -13 -294 -227 -288
func.func @conv_2d_nhwc_hwcf_q(%a: tensor<?x?x?x?xi8>, %b: tensor<?x?x?x?xi8>, %c: i32, %d: i32, %out: tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32> {
  %r = linalg.conv_2d_nhwc_hwcf_q {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<?x?x?x?xi8>, tensor<?x?x?x?xi8>, i32, i32) outs(%out : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  return %r : tensor<?x?x?x?xi32>
}

// CALL: conv_2d_nhwc_fhwc_q
// INPUT: 1x4x4x2xi8=-2 4 7 9 5 -8 -3 1 -8 -2 -7 1 -6 -4 -4 9 -1 1 8 -9 -4 -1 8 4 3 -2 7 -6 -2 -3 -9 -8
// INPUT: 3x2x2x2xi8=5 8 -5 -8 -7 -8 6 -9 4 6 -5 -5 -4 5 8 5 -4 4 4 -1 -7 -4 6 0
// INPUT: i32=5
// INPUT: i32=-2
// INPUT: 1x2x2x3xi32=-7 8 0 -3 -9 1 1 -7 7 0 -8 -6
// OUTPUT: 1x2x2x3xi32=80 -144 58 27 -78 -50 45 -195 -67 -102 -404 -175
func.func @conv_2d_nhwc_fhwc_q(%a: tensor<?x?x?x?xi8>, %b: tensor<?x?x?x?xi8>, %c: i32, %d: i32, %out: tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32> {
  %r = linalg.conv_2d_nhwc_fhwc_q {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<?x?x?x?xi8>, tensor<?x?x?x?xi8>, i32, i32) outs(%out : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  return %r : tensor<?x?x?x?xi32>
}

// CALL: conv_2d_nchw_fchw_q
// INPUT: 1x2x4x4xi8=-4 5 5 6 2 8 -4 2 2 -3 -1 4 7 8 -4 4 5 8 3 -6 5 -6 -2 0 4 -6 4 -7 -2 -7 -9 -3
// INPUT: 3x2x2x2xi8=9 1 4 -5 -6 8 4 0 -4 7 -1 -8 7 -2 -1 -2 -4 2 -4 0 -8 6 -5 2
// INPUT: i32=5
// INPUT: i32=-2
// INPUT: 1x3x2x2xi32=-4 -6 -6 4 -8 6 -1 -1 -5 -3 5 7
// OUTPUT: 1x3x2x2xi32=-95 -168 -203 -277 54 -4 9 -90 -14 -110 -90 41
func.func @conv_2d_nchw_fchw_q(%a: tensor<?x?x?x?xi8>, %b: tensor<?x?x?x?xi8>, %c: i32, %d: i32, %out: tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32> {
  %r = linalg.conv_2d_nchw_fchw_q {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<?x?x?x?xi8>, tensor<?x?x?x?xi8>, i32, i32) outs(%out : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  return %r : tensor<?x?x?x?xi32>
}

// CALL: conv_2d_nchw_fchw
// INPUT: 1x2x4x4xf32=8 2 -4 -8 1 1 0 0 -8 -2 -7 7 7 6 0 6 6 -3 -8 7 2 -1 7 9 7 -9 -9 0 0 -5 -2 1
// INPUT: 3x2x2x2xf32=5 5 -8 -2 -4 -4 6 -1 -1 9 -1 5 9 9 -3 -2 -9 5 -2 -9 -7 -6 -8 -8
// INPUT: 1x3x2x2xf32=1 -5 9 1 2 0 3 5 -3 2 1 4
// OUTPUT: 1x3x2x2xf32=158 -73 -48 -88 34 -8 53 183 -39 35 -39 -145
func.func @conv_2d_nchw_fchw(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?x?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.conv_2d_nchw_fchw {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: conv_2d_ngchw_fgchw
// INPUT: 1x2x2x4x4xf32=5 5 2 -8 6 9 1 -1 -6 -1 2 5 0 -6 -6 1 2 7 6 2 -7 6 1 7 4 -3 -2 -2 -4 5 -2 4 1 -2 4 -6 1 -7 -7 6 6 3 8 2 -8 -2 -5 4 -6 2 7 -6 8 4 -9 1 -3 4 -6 0 -1 0 8 8
// INPUT: 3x2x2x2x2xf32=-8 5 -6 -7 0 9 0 2 5 0 -1 4 -7 7 -3 2 9 5 5 6 -7 -1 6 -5 -4 7 5 -5 -9 0 7 1 -6 0 -1 2 3 -5 0 0 -6 0 -7 -6 -4 9 -9 7
// INPUT: 1x2x3x2x2xf32=-5 9 -7 2 -1 -5 -3 -2 2 4 -4 -2 -9 -5 -3 6 5 5 -5 -5 -2 -1 5 7
// OUTPUT: 1x2x3x2x2xf32=80 -80 96 89 51 -33 54 -68 -53 8 -103 -32 75 -58 -23 54 39 -128 -167 165 29 -121 80 89
func.func @conv_2d_ngchw_fgchw(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.conv_2d_ngchw_fgchw {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}

// CALL: conv_2d_ngchw_gfchw
// INPUT: 1x2x2x4x4xf32=-2 -5 7 1 8 -2 -4 -8 4 0 -5 -1 -7 9 -1 -4 2 6 8 3 -7 -2 4 6 0 7 -7 -3 9 -6 4 -5 -7 -6 8 9 -8 4 -8 6 -3 -9 8 8 -9 -2 8 -3 2 7 -8 0 1 8 -1 6 1 -1 5 7 3 2 9 2
// INPUT: 2x3x2x2x2xf32=-7 8 6 -2 -2 3 5 4 7 -8 9 0 -4 -5 -1 -4 8 0 8 3 -2 -2 8 3 -2 5 -2 -5 5 -8 -1 -2 -1 -5 -2 -7 -1 4 -7 -7 -8 6 5 -9 1 -1 3 -2
// INPUT: 1x2x3x2x2xf32=6 0 -5 0 -5 0 -4 -1 -4 0 5 4 -2 0 -3 -4 3 5 -6 -5 -7 9 4 -6
// OUTPUT: 1x2x3x2x2xf32=46 -123 -108 -24 -9 -32 58 -4 17 -74 112 -51 -12 -86 -5 -25 135 -196 10 -74 79 -40 63 177
func.func @conv_2d_ngchw_gfchw(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.conv_2d_ngchw_gfchw {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}

// CALL: conv_2d_nhwgc_gfhwc
// INPUT: 1x4x4x2x2xf32=5 -4 -4 0 3 3 -9 5 -2 8 1 8 -5 3 -3 7 2 5 2 5 -7 -5 4 -6 -8 1 9 -4 -6 4 -5 5 -6 -6 9 2 -4 -1 2 -9 9 0 9 6 -9 6 0 7 2 -4 4 -4 -3 2 -3 8 -9 -2 -9 4 1 -7 -8 5
// INPUT: 2x3x2x2x2xf32=-6 6 -3 1 -8 0 -9 -5 8 9 -1 8 -6 2 4 7 -9 2 -5 -2 9 3 8 -6 3 8 -8 7 -3 -1 -9 6 -5 9 -9 -7 -7 3 3 -6 -8 -5 -7 4 8 -1 -3 0
// INPUT: 1x2x2x2x3xf32=-3 -6 -8 3 6 0 3 -7 1 3 2 -9 -8 9 -5 -5 2 4 9 5 6 8 3 2
// OUTPUT: 1x2x2x2x3xf32=26 20 -180 -3 75 179 60 30 27 152 -40 58 27 19 2 34 -54 -44 183 -7 65 203 -47 -47
func.func @conv_2d_nhwgc_gfhwc(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.conv_2d_nhwgc_gfhwc {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}

// CALL: conv_2d_nhwgc_gfhwc_q
// INPUT: 1x4x4x2x2xi8=0 -6 -9 -7 7 -4 -8 -7 -7 -2 4 6 6 9 5 -4 -1 3 -6 4 -9 -5 7 -3 9 6 -5 8 7 9 -2 8 -4 -3 0 -3 -9 4 -1 6 -6 -5 4 4 0 2 7 7 8 9 -3 6 -4 7 8 -1 0 -7 -8 -6 -9 -2 9 4
// INPUT: 2x3x2x2x2xi8=2 4 -8 3 0 -7 0 3 -1 8 9 -3 9 -5 -7 3 -7 -3 -2 4 6 7 2 9 4 7 1 -7 -6 -2 6 -2 -9 -1 4 9 -6 -4 -1 0 9 -2 1 -5 -8 -2 -1 -6
// INPUT: i32=5
// INPUT: i32=-2
// INPUT: 1x2x2x2x3xi32=3 -3 -8 1 -5 4 -9 5 1 4 -2 7 0 9 -4 7 3 8 -6 0 8 -5 9 9
// OUTPUT: 1x2x2x2x3xi32=-151 -97 -237 -198 -97 -133 -82 -151 -139 72 -81 23 -24 -85 14 34 24 -8 11 48 -270 10 149 -45
func.func @conv_2d_nhwgc_gfhwc_q(%a: tensor<?x?x?x?x?xi8>, %b: tensor<?x?x?x?x?xi8>, %c: i32, %d: i32, %out: tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32> {
  %r = linalg.conv_2d_nhwgc_gfhwc_q {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<?x?x?x?x?xi8>, tensor<?x?x?x?x?xi8>, i32, i32) outs(%out : tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32>
  return %r : tensor<?x?x?x?x?xi32>
}

// CALL: conv_2d_ngchw_gfchw_q
// INPUT: 1x2x2x4x4xi8=0 4 -1 3 7 5 -4 2 6 2 -4 5 4 3 -3 1 2 -5 8 2 -8 -4 6 4 1 0 -2 8 -3 6 -8 1 -5 -1 2 -8 -8 2 3 -8 9 -1 9 -7 7 3 6 6 -6 -6 9 -1 -6 2 7 -4 7 -8 2 -2 0 2 -6 -9
// INPUT: 2x3x2x2x2xi8=0 9 -4 1 -7 -3 -7 -7 6 8 8 4 -7 8 -9 -4 -4 5 -7 9 -6 7 2 -5 -1 -7 -1 4 -6 9 3 -3 -4 5 -2 8 -1 4 8 9 -5 -1 4 -2 -4 2 7 -1
// INPUT: i32=5
// INPUT: i32=-2
// INPUT: 1x2x3x2x2xi32=-2 5 0 -4 7 2 3 6 -8 7 -7 -9 9 -4 -9 4 -4 -2 9 1 -9 3 -6 -3
// OUTPUT: 1x2x3x2x2xi32=36 -3 109 30 -98 -158 26 -116 -122 -26 -92 -69 -57 -100 -28 -74 -286 -346 -118 -392 22 -43 4 -157
func.func @conv_2d_ngchw_gfchw_q(%a: tensor<?x?x?x?x?xi8>, %b: tensor<?x?x?x?x?xi8>, %c: i32, %d: i32, %out: tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32> {
  %r = linalg.conv_2d_ngchw_gfchw_q {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<?x?x?x?x?xi8>, tensor<?x?x?x?x?xi8>, i32, i32) outs(%out : tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32>
  return %r : tensor<?x?x?x?x?xi32>
}

// CALL: conv_3d_ndhwc_dhwcf
// INPUT: 1x2x3x4x2xf32=-5 8 -8 1 -1 1 2 -8 -3 1 -7 6 6 1 6 -1 1 -1 -7 -6 1 -8 2 -3 -1 8 7 -1 -2 6 0 5 -7 4 1 -5 5 1 4 6 -5 6 9 0 4 5 -1 6
// INPUT: 2x2x2x2x3xf32=-2 7 5 1 -6 6 3 1 4 9 0 -2 7 3 -1 -6 -1 8 -4 9 8 7 -3 6 4 8 -2 2 8 8 9 -8 -9 -8 9 -2 2 -2 -8 8 0 -4 -9 -7 1 5 -6 1
// INPUT: 1x1x1x2x3xf32=-3 3 -4 7 2 -6
// OUTPUT: 1x1x1x2x3xf32=39 -191 -86 21 69 -53
func.func @conv_3d_ndhwc_dhwcf(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.conv_3d_ndhwc_dhwcf {dilations = dense<[1, 2, 1]> : tensor<3xi64>, strides = dense<[1, 1, 2]> : tensor<3xi64>} ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}

// CALL: conv_3d_ndhwc_dhwcf_q
// INPUT: 1x2x3x4x2xi8=6 3 8 8 -3 4 1 -1 -9 6 -2 -8 9 -2 -7 -1 7 5 3 -4 -4 -5 5 6 -4 -4 8 9 -8 -5 -7 -3 5 2 -1 -6 -7 5 0 -9 -4 3 1 4 5 -7 7 2
// INPUT: 2x2x2x2x3xi8=-8 9 2 -5 9 -9 -1 -9 5 5 -8 -4 7 -5 2 1 7 5 5 -8 7 -1 -8 -8 4 7 -6 -4 -4 7 -3 3 2 -2 2 -6 8 8 -9 0 -6 -1 -3 7 6 -4 1 -2
// INPUT: i32=5
// INPUT: i32=-2
// INPUT: 1x1x1x2x3xi32=0 8 5 -9 3 5
// OUTPUT: 1x1x1x2x3xi32=-108 -135 62 -180 -233 -198
func.func @conv_3d_ndhwc_dhwcf_q(%a: tensor<?x?x?x?x?xi8>, %b: tensor<?x?x?x?x?xi8>, %c: i32, %d: i32, %out: tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32> {
  %r = linalg.conv_3d_ndhwc_dhwcf_q {dilations = dense<[1, 2, 1]> : tensor<3xi64>, strides = dense<[1, 1, 2]> : tensor<3xi64>} ins(%a, %b, %c, %d : tensor<?x?x?x?x?xi8>, tensor<?x?x?x?x?xi8>, i32, i32) outs(%out : tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32>
  return %r : tensor<?x?x?x?x?xi32>
}

// CALL: conv_3d_ncdhw_fcdhw
// INPUT: 1x2x2x3x4xf32=-4 5 -8 -8 -1 -2 7 6 2 1 -8 -6 -1 -1 -2 0 2 -2 2 -7 9 0 -3 -1 -2 -4 2 7 7 -6 4 5 -1 4 6 -8 0 -9 9 1 -4 -8 -7 -4 6 9 -4 -3
// INPUT: 3x2x2x2x2xf32=7 -8 2 2 0 6 -8 -4 5 -4 -8 -1 9 6 7 -4 -4 -7 -7 -4 7 3 0 -1 -7 0 0 5 -5 7 -2 -8 3 2 8 1 6 -5 -6 3 0 6 0 6 9 9 -8 9
// INPUT: 1x3x1x1x2xf32=0 -2 8 -6 -2 6
// OUTPUT: 1x3x1x1x2xf32=-178 19 -152 89 -90 -12
func.func @conv_3d_ncdhw_fcdhw(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.conv_3d_ncdhw_fcdhw {dilations = dense<[1, 2, 1]> : tensor<3xi64>, strides = dense<[1, 1, 2]> : tensor<3xi64>} ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}

// CALL: depthwise_conv_1d_nwc_wc
// INPUT: 1x6x2xf32=-5 8 1 0 -3 -7 8 -9 -8 -8 -6 4
// INPUT: 2x2xf32=-8 -7 4 -9
// INPUT: 1x2x2xf32=-4 6 8 0
// OUTPUT: 1x2x2xf32=68 31 8 13
func.func @depthwise_conv_1d_nwc_wc(%a: tensor<?x?x?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.depthwise_conv_1d_nwc_wc {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// CALL: depthwise_conv_1d_ncw_cw
// INPUT: 1x2x6xf32=7 7 8 -5 -5 3 -9 -4 -2 7 9 -3
// INPUT: 2x2xf32=5 1 -8 -2
// INPUT: 1x2x2xf32=4 4 8 2
// OUTPUT: 1x2x2xf32=34 47 66 24
func.func @depthwise_conv_1d_ncw_cw(%a: tensor<?x?x?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.depthwise_conv_1d_ncw_cw {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// CALL: depthwise_conv_1d_nwc_wcm
// INPUT: 1x6x2xf32=9 -1 4 2 7 8 6 9 -3 9 -8 -3
// INPUT: 2x2x3xf32=4 2 -7 3 -2 6 9 -6 1 -9 0 6
// INPUT: 1x2x2x3xf32=9 6 -4 -2 9 6 8 -5 -3 6 -3 5
// OUTPUT: 1x2x2x3xf32=99 -12 -61 -86 11 54 -36 57 -60 57 -19 35
func.func @depthwise_conv_1d_nwc_wcm(%a: tensor<?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.depthwise_conv_1d_nwc_wcm {dilations = dense<[3]> : tensor<1xi64>, strides = dense<[2]> : tensor<1xi64>} ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: depthwise_conv_2d_nhwc_hwc
// INPUT: 1x4x4x2xf32=-7 -8 8 -4 -6 -5 -9 5 7 -9 2 -3 3 4 4 -9 -9 8 -8 0 0 -2 -9 -6 0 -7 4 7 3 6 2 4
// INPUT: 2x2x2xf32=-9 1 -5 -6 8 6 -7 9
// INPUT: 1x2x2x2xf32=1 2 -9 7 8 5 -6 0
// OUTPUT: 1x2x2x2xf32=8 66 153 -94 -93 35 -43 130
func.func @depthwise_conv_2d_nhwc_hwc(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: depthwise_conv_2d_nchw_chw
// INPUT: 1x2x4x4xf32=-2 -2 1 4 4 -5 8 -1 4 7 -3 7 -8 -4 4 5 9 -1 -9 -1 5 -7 -6 -2 -1 -1 0 2 2 -2 9 0
// INPUT: 2x2x2xf32=4 3 -2 3 4 0 -1 2
// INPUT: 1x2x2x2xf32=-2 5 -3 -8 0 8 -4 -4
// OUTPUT: 1x2x2x2xf32=-3 48 2 28 35 -24 10 -37
func.func @depthwise_conv_2d_nchw_chw(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.depthwise_conv_2d_nchw_chw {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: depthwise_conv_2d_nhwc_hwc_q
// INPUT: 1x4x4x2xi8=-5 8 -7 -1 -1 1 -4 5 6 -1 7 -7 -3 7 2 -6 8 7 -3 -6 1 2 -1 4 3 5 9 5 -7 -9 9 6
// INPUT: 2x2x2xi8=3 -5 6 -7 3 -2 7 3
// INPUT: i32=5
// INPUT: i32=-2
// INPUT: 1x2x2x2xi32=-3 6 4 -5 -4 -2 0 -4
// OUTPUT: 1x2x2x2xi32=-206 -28 -172 2 43 76 -88 50
func.func @depthwise_conv_2d_nhwc_hwc_q(%a: tensor<?x?x?x?xi8>, %b: tensor<?x?x?xi8>, %c: i32, %d: i32, %out: tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32> {
  %r = linalg.depthwise_conv_2d_nhwc_hwc_q {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<?x?x?x?xi8>, tensor<?x?x?xi8>, i32, i32) outs(%out : tensor<?x?x?x?xi32>) -> tensor<?x?x?x?xi32>
  return %r : tensor<?x?x?x?xi32>
}

// CALL: depthwise_conv_2d_nhwc_hwcm
// INPUT: 1x4x4x2xf32=3 0 -6 4 -8 8 6 -8 6 -3 3 -5 -3 -9 3 2 -8 -4 3 6 1 -6 2 -5 -1 0 -5 6 4 -7 -1 -7
// INPUT: 2x2x2x3xf32=5 -2 -3 -5 -8 -7 1 4 2 -5 8 3 7 -9 -8 -8 5 -3 -5 2 4 -1 -2 -2
// INPUT: 1x2x2x2x3xf32=-3 -2 0 -3 1 3 4 -9 3 -3 3 9 -2 -7 3 -3 -3 2 2 -9 -1 -2 1 2
// OUTPUT: 1x2x2x2x3xf32=-65 46 55 3 1 15 -33 26 39 50 -145 -43 49 -8 -21 31 -31 -4 23 -29 -22 96 68 106
func.func @depthwise_conv_2d_nhwc_hwcm(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.depthwise_conv_2d_nhwc_hwcm {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}

// CALL: depthwise_conv_2d_nhwc_hwcm_q
// INPUT: 1x4x4x2xi8=-9 -8 0 6 -5 -7 -2 -4 -8 8 3 6 7 3 -3 -9 -8 -4 2 3 -7 -5 7 -4 -7 -5 -3 0 0 -7 -7 -6
// INPUT: 2x2x2x3xi8=-3 9 -4 -3 4 -3 9 0 -3 5 6 3 -7 -4 2 -2 -1 -4 -4 0 6 -3 5 9
// INPUT: i32=5
// INPUT: i32=-2
// INPUT: 1x2x2x2x3xi32=-7 8 -4 -8 6 -9 9 -6 2 -5 7 4 9 6 5 8 3 -5 -5 3 -2 5 2 -9
// OUTPUT: 1x2x2x2x3xi32=23 -136 -47 14 -87 5 -2 -102 -3 -47 -210 -108 76 -133 -79 17 -16 -38 -46 -5 -114 -80 -211 -174
func.func @depthwise_conv_2d_nhwc_hwcm_q(%a: tensor<?x?x?x?xi8>, %b: tensor<?x?x?x?xi8>, %c: i32, %d: i32, %out: tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32> {
  %r = linalg.depthwise_conv_2d_nhwc_hwcm_q {dilations = dense<[2, 1]> : tensor<2xi64>, strides = dense<[1, 2]> : tensor<2xi64>} ins(%a, %b, %c, %d : tensor<?x?x?x?xi8>, tensor<?x?x?x?xi8>, i32, i32) outs(%out : tensor<?x?x?x?x?xi32>) -> tensor<?x?x?x?x?xi32>
  return %r : tensor<?x?x?x?x?xi32>
}

// CALL: depthwise_conv_3d_ndhwc_dhwc
// INPUT: 1x2x3x4x2xf32=8 9 -4 -4 -2 6 -9 -6 4 -2 -1 8 6 -7 -5 -5 3 -1 3 -5 -1 -3 -6 -6 -2 3 5 5 -6 1 -8 -7 -1 4 -5 -6 6 2 6 -8 8 6 6 -8 3 1 -6 8
// INPUT: 2x2x2x2xf32=6 6 4 -6 5 -1 4 2 6 0 -4 3 3 -4 0 3
// INPUT: 1x1x1x2x2xf32=-3 -6 -3 6
// OUTPUT: 1x1x1x2x2xf32=48 30 -75 68
func.func @depthwise_conv_3d_ndhwc_dhwc(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.depthwise_conv_3d_ndhwc_dhwc {dilations = dense<[1, 2, 1]> : tensor<3xi64>, strides = dense<[1, 1, 2]> : tensor<3xi64>} ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}

// CALL: depthwise_conv_3d_ncdhw_cdhw
// INPUT: 1x2x2x3x4xf32=-7 -2 0 6 -2 9 -1 -1 7 -1 3 -3 3 2 9 -2 -5 -7 0 0 -8 -9 -2 -9 9 6 -8 5 5 4 7 4 0 4 6 2 -1 1 -3 -2 0 5 -6 -1 -4 -7 -4 -4
// INPUT: 2x2x2x2xf32=9 -2 -3 -2 -5 8 8 -2 -7 -9 9 6 7 2 3 5
// INPUT: 1x2x1x1x2xf32=-1 6 -6 -1
// OUTPUT: 1x2x1x1x2xf32=-124 -68 -151 19
func.func @depthwise_conv_3d_ncdhw_cdhw(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.depthwise_conv_3d_ncdhw_cdhw {dilations = dense<[1, 2, 1]> : tensor<3xi64>, strides = dense<[1, 1, 2]> : tensor<3xi64>} ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}

// CALL: depthwise_conv_3d_ndhwc_dhwcm
// INPUT: 1x2x3x4x2xf32=-7 5 -8 0 -3 9 -2 -7 8 1 1 3 9 -9 4 -1 -7 8 1 8 -6 3 -9 9 8 7 -3 4 -6 6 -8 4 3 -4 -1 0 -9 -9 4 4 -5 -1 5 3 0 7 1 -9
// INPUT: 2x2x2x2x3xf32=-1 -5 3 -8 9 2 6 -1 -8 -1 0 -2 -5 -6 -8 0 -6 2 -5 -1 9 0 5 3 7 -8 4 -5 -4 8 -2 0 -1 -7 -4 -7 -1 -9 5 1 -8 9 -4 -3 0 1 3 1
// INPUT: 1x1x1x2x2x3xf32=3 -4 4 7 -8 -7 -6 -3 -4 5 -4 7
// OUTPUT: 1x1x1x2x2x3xf32=39 46 122 -94 2 65 30 104 -46 -120 -19 146
func.func @depthwise_conv_3d_ndhwc_dhwcm(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?x?x?xf32>, %out: tensor<?x?x?x?x?x?xf32>) -> tensor<?x?x?x?x?x?xf32> {
  %r = linalg.depthwise_conv_3d_ndhwc_dhwcm {dilations = dense<[1, 2, 1]> : tensor<3xi64>, strides = dense<[1, 1, 2]> : tensor<3xi64>} ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%out : tensor<?x?x?x?x?x?xf32>) -> tensor<?x?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?x?xf32>
}

// By the numerics contract, the large terms cancel before the small ones are added. Channel by channel gives 1.
// CALL: window_before_channel
// INPUT: 1x2x2xf32=1.6777216e+07 1 -1.6777216e+07 1
// INPUT: 1x2x2xf32=1
// INPUT: 1x1x1xf32=0
// OUTPUT: 1x1x1xf32=2
// CALL: window_before_channel
// INPUT: 1x1x3xf32=1
// INPUT: 1x1x2xf32=1
// INPUT: 1x1x3xf32=0
// ERROR: indices 0 to 3 are out of range for dimension 2 of operand 0, of size 3
func.func @window_before_channel(%a: tensor<?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.conv_1d_ncw_fcw ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}
