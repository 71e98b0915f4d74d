// Convolutions, pooling and matrix products. Unless a comment says otherwise, the expected values come from running the
// lowering of MLIR 22.

// CALL: conv2d
// INPUT: 1x4x4x2xi8=50 75 -75 -25 100 75 25 100 -50 75 100 25 -75 -50 0 -50 -100 -75 100 -25 25 -25 75 -100 -50 25 75 0 50 75 25 75
// INPUT: 3x2x3x2xi8=100 -75 -25 -50 -25 -100 50 -50 75 50 -25 0 50 -25 -75 -100 0 0 50 -75 -100 50 50 75 -100 25 100 50 0 0 -25 -100 50 0 0 100
// INPUT: 3xi32=2 4 -4
// OUTPUT: 1x3x3x3xi32=999 3926 8118 4943 -24155 -6213 -2579 -2727 6640 -7254 -9702 -6760 -4016 -3564 953 1740 -20358 4334 -6104 198 3140 -7966 -19389 28253 3440 -1158 -3966
func.func @conv2d(%a: tensor<1x4x4x2xi8>, %b: tensor<3x2x3x2xi8>, %c: tensor<3xi32>) -> tensor<1x3x3x3xi32> {
  %d = "tosa.const"() <{values = dense<-7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %e = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.conv2d %a, %b, %c, %d, %e {acc_type = i32, pad = array<i64: 1, 0, 2, 1>, stride = array<i64: 1, 2>, dilation = array<i64: 2, 1>}
      : (tensor<1x4x4x2xi8>, tensor<3x2x3x2xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x3xi32>
  return %r : tensor<1x3x3x3xi32>
}

// CALL: conv2d_iree
// INPUT: 1x4x4x2xi8=50 75 -75 -25 100 75 25 100 -50 75 100 25 -75 -50 0 -50 -100 -75 100 -25 25 -25 75 -100 -50 25 75 0 50 75 25 75
// INPUT: 3x2x3x2xi8=100 -75 -25 -50 -25 -100 50 -50 75 50 -25 0 50 -25 -75 -100 0 0 50 -75 -100 50 50 75 -100 25 100 50 0 0 -25 -100 50 0 0 100
// INPUT: 3xi32=2 4 -4
// OUTPUT: 1x3x3x3xi32=999 3926 8118 4943 -24155 -6213 -2579 -2727 6640 -7254 -9702 -6760 -4016 -3564 953 1740 -20358 4334 -6104 198 3140 -7966 -19389 28253 3440 -1158 -3966
func.func @conv2d_iree(%a: tensor<1x4x4x2xi8>, %b: tensor<3x2x3x2xi8>, %c: tensor<3xi32>) -> tensor<1x3x3x3xi32> {
  %d = "tosa.const"() <{values = dense<-7> : tensor<1xi8>}> : () -> tensor<1xi8>
  %e = "tosa.const"() <{values = dense<2> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.conv2d %a, %b, %c, %d, %e pad([1, 0, 2, 1]) stride([1, 2]) dilation([2, 1]) acc_type(i32)
      : (tensor<1x4x4x2xi8>, tensor<3x2x3x2xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x3xi32>
  return %r : tensor<1x3x3x3xi32>
}

// CALL: conv2d_early
// INPUT: 1x4x4x2xi8=50 75 -75 -25 100 75 25 100 -50 75 100 25 -75 -50 0 -50 -100 -75 100 -25 25 -25 75 -100 -50 25 75 0 50 75 25 75
// INPUT: 3x2x3x2xi8=100 -75 -25 -50 -25 -100 50 -50 75 50 -25 0 50 -25 -75 -100 0 0 50 -75 -100 50 50 75 -100 25 100 50 0 0 -25 -100 50 0 0 100
// INPUT: 3xi32=2 4 -4
// OUTPUT: 1x3x3x3xi32=999 3926 8118 4943 -24155 -6213 -2579 -2727 6640 -7254 -9702 -6760 -4016 -3564 953 1740 -20358 4334 -6104 198 3140 -7966 -19389 28253 3440 -1158 -3966
func.func @conv2d_early(%a: tensor<1x4x4x2xi8>, %b: tensor<3x2x3x2xi8>, %c: tensor<3xi32>) -> tensor<1x3x3x3xi32> {
  %r = "tosa.conv2d"(%a, %b, %c) {pad = [1, 0, 2, 1], stride = [1, 2], dilation = [2, 1], quantization_info = {input_zp = -7 : i32, weight_zp = 2 : i32}}
      : (tensor<1x4x4x2xi8>, tensor<3x2x3x2xi8>, tensor<3xi32>) -> tensor<1x3x3x3xi32>
  return %r : tensor<1x3x3x3xi32>
}

// CALL: conv2d_of_any_size
// INPUT: 2x2x3x2xf32=4 1 -1 1 -4 4 1 -4 4 0 -3 1 -4 0 2 -4 3 1 -2 -3 -4 -3 -2 3
// INPUT: 2x2x2x2xf32=0 -3 2 0 3 2 4 2 -4 0 -1 3 -3 0 3 1
// INPUT: 1xf32=-4
// OUTPUT: 2x1x2x2xf32=2 -7 -13 -4 -34 -11 -6 -3
// CALL: conv2d_of_any_size
// INPUT: 1x3x3x2xf32=0
// INPUT: 1x2x2x3xf32=0
// INPUT: 1xf32=0
// ERROR: channels of an input group and of the filter differ: 2 and 3
// CALL: conv2d_of_any_size
// INPUT: 1x1x3x2xf32=0
// INPUT: 1x3x2x2xf32=0
// INPUT: 1xf32=0
// ERROR: a window that spans 3 does not fit a padded size of 1
func.func @conv2d_of_any_size(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?x?x?xf32>, %c: tensor<?xf32>) -> tensor<?x?x?x?xf32> {
  %d = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %e = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %r = tosa.conv2d %a, %b, %c, %d, %e {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
      : (tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>, tensor<?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: conv3d
// INPUT: 1x2x3x2x2xf32=-2 1 0 1 3 1 2 2 -2 1 -1 -1 -3 -3 -1 -2 1 -2 -2 -1 1 4 0 -1
// INPUT: 2x2x2x1x2xf32=-2 0 4 -1 -2 1 2 4 -2 4 3 -1 -1 -2 -2 3
// INPUT: 2xf32=-2 0
// OUTPUT: 1x2x2x2x2xf32=13 -3 -2 0 -7 2 -2 0 10 17 -2 0 -3 4 -2 0
func.func @conv3d(%a: tensor<1x2x3x2x2xf32>, %b: tensor<2x2x2x1x2xf32>, %c: tensor<2xf32>) -> tensor<1x2x2x2x2xf32> {
  %d = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %e = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %r = tosa.conv3d %a, %b, %c, %d, %e {acc_type = f32, pad = array<i64: 1, 0, 0, 0, 0, 1>, stride = array<i64: 1, 1, 2>, dilation = array<i64: 1, 1, 1>}
      : (tensor<1x2x3x2x2xf32>, tensor<2x2x2x1x2xf32>, tensor<2xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2x2xf32>
  return %r : tensor<1x2x2x2x2xf32>
}

// CALL: depthwise_conv2d
// INPUT: 1x4x4x2xi8=50 75 -75 -25 100 75 25 100 -50 75 100 25 -75 -50 0 -50 -100 -75 100 -25 25 -25 75 -100 -50 25 75 0 50 75 25 75
// INPUT: 2x3x2x3xi8=100 50 -75 -100 -50 75 -50 -50 0 0 -100 -75 100 -25 -50 75 0 75 -75 0 75 50 50 0 75 -25 25 0 -50 -75 0 -50 0 50 75 50
// INPUT: 6xi32=0 -4 -3 2 1 3
// OUTPUT: 1x3x3x6xi32=-118 2828 -121 3434 5083 3435 11146 1817 -2257 398 -1878 -4101 5439 35 -6714 -3184 -235 4192 3964 4285 -2189 716 -6335 717 32492 988 -13436 -7656 -5057 13195 12428 2474 -3600 -8270 -8621 6331 -6136 4185 2711 5916 1365 5917 -9483 -9112 5839 -6731 1493 3495 -9897 -4226 9700 9230 8879 -4919
func.func @depthwise_conv2d(%a: tensor<1x4x4x2xi8>, %b: tensor<2x3x2x3xi8>, %c: tensor<6xi32>) -> tensor<1x3x3x6xi32> {
  %d = "tosa.const"() <{values = dense<9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %e = "tosa.const"() <{values = dense<-2> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.depthwise_conv2d %a, %b, %c, %d, %e {acc_type = i32, pad = array<i64: 1, 0, 2, 1>, stride = array<i64: 1, 2>, dilation = array<i64: 2, 1>}
      : (tensor<1x4x4x2xi8>, tensor<2x3x2x3xi8>, tensor<6xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x6xi32>
  return %r : tensor<1x3x3x6xi32>
}

// From the specification's loops, in NumPy.
// CALL: transpose_conv2d
// INPUT: 1x2x2x2xi8=0 0 -2 -4 -3 2 1 -2
// INPUT: 2x3x2x2xi8=-1 1 -1 -1 -2 1 4 -2 -2 0 -3 0 3 1 -3 -3 -4 4 -1 -2 3 -2 -2 -2
// INPUT: 2xi32=-1 -4
// OUTPUT: 1x5x6x2xi32=-1 -4 2 -4 -7 5 -1 -4 2 -12 -7 15 -1 -4 10 -26 15 29 -1 -4 6 -16 21 41 -1 -4 10 16 -23 4 -1 -4 -2 -16 1 8 -1 -4 11 -20 17 10 -1 -4 3 0 5 10 -1 -4 -1 -4 -1 -4 -1 -4 -1 -4 -1 -4
func.func @transpose_conv2d(%a: tensor<1x2x2x2xi8>, %b: tensor<2x3x2x2xi8>, %c: tensor<2xi32>) -> tensor<?x?x?x?xi32> {
  %d = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %e = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.transpose_conv2d %a, %b, %c, %d, %e {acc_type = i32, out_pad = array<i64: -1, 1, 1, 0>, stride = array<i64: 2, 3>}
      : (tensor<1x2x2x2xi8>, tensor<2x3x2x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x?x?x?xi32>
  return %r : tensor<?x?x?x?xi32>
}

// From the specification's loops, in NumPy.
// CALL: transposed_by_phase
// INPUT: 1x2x2x2xi8=1 -1 4 2 -1 2 3 -3
// INPUT: 2x4x2x2xi8=-3 -3 -4 -2 3 2 -1 0 2 4 -2 1 1 1 3 2 -1 2 -4 -1 -3 -2 4 -1 -4 0 -4 -3 -1 -1 -2 1
// INPUT: 2xi32=0 -3
// OUTPUT: 1x4x7x2xi32=0 -3 -14 11 2 -7 1 -4 -1 2 0 -3 0 -3 0 -3 -5 7 18 34 16 -19 9 2 0 -3 0 -3 0 -3 -20 17 -10 -18 -12 9 1 0 0 -3 0 -3 0 -3 -12 13 7 16 -24 -3 -6 15 0 -3 0 -3
func.func @transposed_by_phase(%a: tensor<1x2x2x2xi8>, %b: tensor<2x4x2x2xi8>, %c: tensor<2xi32>) -> tensor<?x?x?x?xi32> {
  %d = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %e = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.transpose_conv2d %a, %b, %c, %d, %e {acc_type = i32, out_pad = array<i64: -1, -1, 1, 2>, stride = array<i64: 2, 2>}
      : (tensor<1x2x2x2xi8>, tensor<2x4x2x2xi8>, tensor<2xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<?x?x?x?xi32>
  return %r : tensor<?x?x?x?xi32>
}

// The same.
// CALL: transposed_to_a_shape
// INPUT: 1x2x2x1xf32=3 -3 -1 -3
// INPUT: 1x3x3x1xf32=4 -2 3 4 -3 -4 -4 -3 -1
// INPUT: 1xf32=-3
// OUTPUT: 1x4x4x1xf32=9 -9 -6 3 9 -12 -27 6 -19 -10 -9 12 -7 0 -11 6
func.func @transposed_to_a_shape(%a: tensor<1x2x2x1xf32>, %b: tensor<1x3x3x1xf32>, %c: tensor<1xf32>) -> tensor<1x4x4x1xf32> {
  %r = "tosa.transpose_conv2d"(%a, %b, %c) {out_pad = [0, 0, 0, 0], out_shape = [1, 4, 4, 1], stride = [2, 2]}
      : (tensor<1x2x2x1xf32>, tensor<1x3x3x1xf32>, tensor<1xf32>) -> tensor<1x4x4x1xf32>
  return %r : tensor<1x4x4x1xf32>
}

// From NumPy.
// CALL: fully_connected
// INPUT: 2x3xi8=4 0 3 -4 -3 0
// INPUT: 2x3xi8=-3 -3 -4 -2 2 3
// INPUT: 2xi32=0 -3
// OUTPUT: 2x2xi32=-6 3 11 -24
func.func @fully_connected(%a: tensor<2x3xi8>, %b: tensor<2x3xi8>, %c: tensor<2xi32>) -> tensor<2x2xi32> {
  %r = "tosa.fully_connected"(%a, %b, %c) {quantization_info = #tosa.conv_quant<input_zp = 1, weight_zp = -2>}
      : (tensor<2x3xi8>, tensor<2x3xi8>, tensor<2xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}

// CALL: matmul
// INPUT: 2x2x3xi8=0 30 -90 -30 90 -30 0 90 60 -90 30 120
// INPUT: 2x3x2xi8=-90 120 30 60 -60 -120 -120 30 120 30 -30 60
// OUTPUT: 2x2x2xi32=-1644 4476 10776 8796 27846 24996 18126 12576
func.func @matmul(%a: tensor<2x2x3xi8>, %b: tensor<2x3x2xi8>) -> tensor<2x2x2xi32> {
  %c = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %d = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.matmul %a, %b, %c, %d
      : (tensor<2x2x3xi8>, tensor<2x3x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x2x2xi32>
  return %r : tensor<2x2x2xi32>
}

// CALL: matmul_early
// INPUT: 2x2x3xi8=0 30 -90 -30 90 -30 0 90 60 -90 30 120
// INPUT: 2x3x2xi8=-90 120 30 60 -60 -120 -120 30 120 30 -30 60
// OUTPUT: 2x2x2xi32=-1644 4476 10776 8796 27846 24996 18126 12576
func.func @matmul_early(%a: tensor<2x2x3xi8>, %b: tensor<2x3x2xi8>) -> tensor<2x2x2xi32> {
  %r = tosa.matmul %a, %b {quantization_info = #tosa.matmul_quant<a_zp = 1, b_zp = -128>}
      : (tensor<2x2x3xi8>, tensor<2x3x2xi8>) -> tensor<2x2x2xi32>
  return %r : tensor<2x2x2xi32>
}

// From NumPy.
// CALL: matmul_t
// INPUT: 2x2x3xf32=4 -3 -4 4 -4 3 -3 -3 -2 -2 -2 -4
// INPUT: 4x3xf32=3 3 2 4 4 4 -1 1 2 1 3 2
// OUTPUT: 2x2x4xf32=-5 -12 -15 -13 6 12 -2 -2 -22 -32 -4 -16 -20 -32 -8 -16
func.func @matmul_t(%a: tensor<2x2x3xf32>, %b: tensor<4x3xf32>) -> tensor<2x2x4xf32> {
  %c = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %d = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %r = tosa.matmul_t %a, %b, %c, %d
      : (tensor<2x2x3xf32>, tensor<4x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x2x4xf32>
  return %r : tensor<2x2x4xf32>
}

// CALL: avg_pool2d
// INPUT: 1x4x4x2xi8=50 75 -75 -25 100 75 25 100 -50 75 100 25 -75 -50 0 -50 -100 -75 100 -25 25 -25 75 -100 -50 25 75 0 50 75 25 75
// OUTPUT: 1x4x3x2xi8=63 88 38 55 76 101 13 88 21 42 26 32 -62 13 13 0 19 -43 -62 -12 30 9 57 19
func.func @avg_pool2d(%a: tensor<1x4x4x2xi8>) -> tensor<1x4x3x2xi8> {
  %b = "tosa.const"() <{values = dense<-9> : tensor<1xi8>}> : () -> tensor<1xi8>
  %c = "tosa.const"() <{values = dense<4> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.avg_pool2d %a, %b, %c {acc_type = i32, kernel = array<i64: 2, 3>, stride = array<i64: 1, 2>, pad = array<i64: 1, 0, 2, 1>}
      : (tensor<1x4x4x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x4x3x2xi8>
  return %r : tensor<1x4x3x2xi8>
}

// CALL: average_of_floats
// INPUT: 1x4x4x1xf32=-1 1 -3 4 4 1 2 -1 -1 0 -2 -4 -1 2 -2 2
// OUTPUT: 1x4x3x1xf32=-1 -1 0.5 1.5 0.6666667 0.5 1.5 0.6666667 -1.25 -1 -0.6666667 -1.5
func.func @average_of_floats(%a: tensor<1x4x4x1xf32>) -> tensor<1x4x3x1xf32> {
  %b = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %c = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %r = tosa.avg_pool2d %a, %b, %c {acc_type = f32, kernel = array<i64: 2, 3>, stride = array<i64: 1, 2>, pad = array<i64: 1, 0, 2, 1>}
      : (tensor<1x4x4x1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x4x3x1xf32>
  return %r : tensor<1x4x3x1xf32>
}

// CALL: avg_pool2d_adaptive
// INPUT: 1x4x4x1xf32=-1 1 -3 4 4 1 2 -1 -1 0 -2 -4 -1 2 -2 2
// OUTPUT: 1x4x3x1xf32=-1 -1 0.5 1.5 0.6666667 0.5 1.5 0.6666667 -1.25 -1 -0.6666667 -1.5
func.func @avg_pool2d_adaptive(%a: tensor<1x4x4x1xf32>) -> tensor<1x4x3x1xf32> {
  %b = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %c = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %d = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %e = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %f = tosa.const_shape {values = dense<[1, 0, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %r = tosa.avg_pool2d_adaptive %a, %b, %c, %d, %e, %f acc_type(f32)
      : (tensor<1x4x4x1xf32>, tensor<1xf32>, tensor<1xf32>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<1x4x3x1xf32>
  return %r : tensor<1x4x3x1xf32>
}

// CALL: max_pool2d
// INPUT: 1x4x4x2xi8=50 75 -75 -25 100 75 25 100 -50 75 100 25 -75 -50 0 -50 -100 -75 100 -25 25 -25 75 -100 -50 25 75 0 50 75 25 75
// OUTPUT: 1x4x3x2xi8=50 75 100 75 100 100 50 75 100 75 100 100 -50 75 100 75 75 -25 -50 25 100 75 75 75
func.func @max_pool2d(%a: tensor<1x4x4x2xi8>) -> tensor<1x4x3x2xi8> {
  %r = tosa.max_pool2d %a {kernel = array<i64: 2, 3>, stride = array<i64: 1, 2>, pad = array<i64: 1, 0, 2, 1>}
      : (tensor<1x4x4x2xi8>) -> tensor<1x4x3x2xi8>
  return %r : tensor<1x4x3x2xi8>
}

// CALL: max_pool_ignoring_nan
// INPUT: 1x4x4x1xf32=-1 1 -3 4 4 nan 2 -1 -1 0 -2 -4 -1 2 -2 2
// OUTPUT: 1x4x3x1xf32=-1 1 4 4 4 4 4 4 2 -1 2 2
func.func @max_pool_ignoring_nan(%a: tensor<1x4x4x1xf32>) -> tensor<1x4x3x1xf32> {
  %r = tosa.max_pool2d %a {kernel = array<i64: 2, 3>, stride = array<i64: 1, 2>, pad = array<i64: 1, 0, 2, 1>, nan_mode = IGNORE}
      : (tensor<1x4x4x1xf32>) -> tensor<1x4x3x1xf32>
  return %r : tensor<1x4x3x1xf32>
}

// CALL: max_pool2d_adaptive
// INPUT: 1x4x4x1xf32=-1 1 -3 4 4 nan 2 -1 -1 0 -2 -4 -1 2 -2 2
// OUTPUT: 1x4x3x1xf32=-1 1 4 4 nan 4 4 nan 2 -1 2 2
func.func @max_pool2d_adaptive(%a: tensor<1x4x4x1xf32>) -> tensor<1x4x3x1xf32> {
  %b = tosa.const_shape {values = dense<[2, 3]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %c = tosa.const_shape {values = dense<[1, 2]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %d = tosa.const_shape {values = dense<[1, 0, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %r = tosa.max_pool2d_adaptive %a, %b, %c, %d
      : (tensor<1x4x4x1xf32>, !tosa.shape<2>, !tosa.shape<2>, !tosa.shape<4>) -> tensor<1x4x3x1xf32>
  return %r : tensor<1x4x3x1xf32>
}
