// Resizing and Fourier transforms. Unless a comment says otherwise, the expected values come from running the lowering
// of MLIR 22.

// CALL: nearest
// INPUT: 1x3x3x1xi8=3 -4 9 14 18 10 -17 -7 1
// OUTPUT: 1x6x4x1xi8=3 -4 9 9 3 -4 9 9 14 18 10 10 14 18 10 10 -17 -7 1 1 -17 -7 1 1
func.func @nearest(%a: tensor<1x3x3x1xi8>) -> tensor<1x6x4x1xi8> {
  %b = tosa.const_shape {values = dense<[4, 2, 4, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %c = tosa.const_shape {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %d = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.resize %a, %b, %c, %d {mode = NEAREST_NEIGHBOR}
      : (tensor<1x3x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x6x4x1xi8>
  return %r : tensor<1x6x4x1xi8>
}

// CALL: nearest_with_attributes
// INPUT: 1x3x3x1xi8=3 -4 9 14 18 10 -17 -7 1
// OUTPUT: 1x6x4x1xi8=3 -4 9 9 3 -4 9 9 14 18 10 10 14 18 10 10 -17 -7 1 1 -17 -7 1 1
func.func @nearest_with_attributes(%a: tensor<1x3x3x1xi8>) -> tensor<1x6x4x1xi8> {
  %r = "tosa.resize"(%a) {scale = array<i64: 4, 2, 4, 3>, offset = array<i64: -1, 0>, border = array<i64: 1, 1>, mode = "NEAREST_NEIGHBOR"}
      : (tensor<1x3x3x1xi8>) -> tensor<1x6x4x1xi8>
  return %r : tensor<1x6x4x1xi8>
}

// CALL: nearest_with_steps
// INPUT: 1x3x3x1xi8=3 -4 9 14 18 10 -17 -7 1
// OUTPUT: 1x6x4x1xi8=3 -4 9 9 3 -4 9 9 14 18 10 10 14 18 10 10 -17 -7 1 1 -17 -7 1 1
func.func @nearest_with_steps(%a: tensor<1x3x3x1xi8>) -> tensor<1x6x4x1xi8> {
  %r = "tosa.resize"(%a) {mode = "NEAREST_NEIGHBOR", output_size = [6, 4], shift = 2 : i32, stride = [2, 3], offset = [-1, 0], stride_fp = [0.0 : f32, 0.0 : f32], offset_fp = [0.0 : f32, 0.0 : f32]}
      : (tensor<1x3x3x1xi8>) -> tensor<1x6x4x1xi8>
  return %r : tensor<1x6x4x1xi8>
}

// CALL: bilinear
// INPUT: 1x3x3x1xf32=-17 -4 -15 2 -13 -10 -8 18 -3
// OUTPUT: 1x6x4x1xf32=-17 -7.25 -9.5 -15 -12.25 -7.75 -10 -13.75 -2.75 -8.75 -11 -11.25 -0.5 -4.0625 -6.75 -8.25 -5.5 6.3125 2.75 -4.75 -8 11.5 7.5 -3
func.func @bilinear(%a: tensor<1x3x3x1xf32>) -> tensor<1x6x4x1xf32> {
  %b = tosa.const_shape {values = dense<[4, 2, 4, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %c = tosa.const_shape {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %d = tosa.const_shape {values = dense<[1, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.resize %a, %b, %c, %d {mode = BILINEAR}
      : (tensor<1x3x3x1xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x6x4x1xf32>
  return %r : tensor<1x6x4x1xf32>
}

// CALL: bilinear_with_attributes
// INPUT: 1x3x3x1xf32=-17 -4 -15 2 -13 -10 -8 18 -3
// OUTPUT: 1x6x4x1xf32=-17 -7.25 -9.5 -15 -12.25 -7.75 -10 -13.75 -2.75 -8.75 -11 -11.25 -0.5 -4.0625 -6.75 -8.25 -5.5 6.3125 2.75 -4.75 -8 11.5 7.5 -3
func.func @bilinear_with_attributes(%a: tensor<1x3x3x1xf32>) -> tensor<1x6x4x1xf32> {
  %r = "tosa.resize"(%a) {scale = array<i64: 4, 2, 4, 3>, offset = array<i64: -1, 0>, border = array<i64: 1, 1>, mode = "BILINEAR"}
      : (tensor<1x3x3x1xf32>) -> tensor<1x6x4x1xf32>
  return %r : tensor<1x6x4x1xf32>
}

// CALL: bilinear_with_steps
// INPUT: 1x3x3x1xf32=-17 -4 -15 2 -13 -10 -8 18 -3
// OUTPUT: 1x6x4x1xf32=-17 -7.25 -9.5 -15 -12.25 -7.75 -10 -13.75 -2.75 -8.75 -11 -11.25 -0.5 -4.0625 -6.75 -8.25 -5.5 6.3125 2.75 -4.75 -8 11.5 7.5 -3
func.func @bilinear_with_steps(%a: tensor<1x3x3x1xf32>) -> tensor<1x6x4x1xf32> {
  %r = "tosa.resize"(%a) {mode = "BILINEAR", output_size = [6, 4], shift = 0 : i32, stride = [0, 0], offset = [0, 0], stride_fp = [0.5 : f32, 0.75 : f32], offset_fp = [-0.25 : f32, 0.0 : f32]}
      : (tensor<1x3x3x1xf32>) -> tensor<1x6x4x1xf32>
  return %r : tensor<1x6x4x1xf32>
}

// CALL: bilinear_integers
// INPUT: 1x3x3x1xi8=2 17 -20 -9 -4 15 8 7 -5
// OUTPUT: 1x6x4x1xi32=-12 138 4 -180 -100 -10 60 100 -76 -34 70 160 60 66 34 0 128 116 16 -80 128 116 16 -80
func.func @bilinear_integers(%a: tensor<1x3x3x1xi8>) -> tensor<1x6x4x1xi32> {
  %b = tosa.const_shape {values = dense<[4, 2, 4, 3]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %c = tosa.const_shape {values = dense<[1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %d = tosa.const_shape {values = dense<[3, 1]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %r = tosa.resize %a, %b, %c, %d {mode = BILINEAR}
      : (tensor<1x3x3x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x6x4x1xi32>
  return %r : tensor<1x6x4x1xi32>
}

// CALL: bilinear_integers_with_attributes
// INPUT: 1x3x3x1xi8=2 17 -20 -9 -4 15 8 7 -5
// OUTPUT: 1x6x4x1xi32=-12 138 4 -180 -100 -10 60 100 -76 -34 70 160 60 66 34 0 128 116 16 -80 128 116 16 -80
func.func @bilinear_integers_with_attributes(%a: tensor<1x3x3x1xi8>) -> tensor<1x6x4x1xi32> {
  %r = "tosa.resize"(%a) {scale = array<i64: 4, 2, 4, 3>, offset = array<i64: 1, 0>, border = array<i64: 3, 1>, mode = "BILINEAR"}
      : (tensor<1x3x3x1xi8>) -> tensor<1x6x4x1xi32>
  return %r : tensor<1x6x4x1xi32>
}

// CALL: bilinear_integers_with_steps
// INPUT: 1x3x3x1xi8=2 17 -20 -9 -4 15 8 7 -5
// OUTPUT: 1x6x4x1xi32=-12 138 4 -180 -100 -10 60 100 -76 -34 70 160 60 66 34 0 128 116 16 -80 128 116 16 -80
func.func @bilinear_integers_with_steps(%a: tensor<1x3x3x1xi8>) -> tensor<1x6x4x1xi32> {
  %r = "tosa.resize"(%a) {mode = "BILINEAR", output_size = [6, 4], shift = 2 : i32, stride = [2, 3], offset = [1, 0], stride_fp = [0.0 : f32, 0.0 : f32], offset_fp = [0.0 : f32, 0.0 : f32]}
      : (tensor<1x3x3x1xi8>) -> tensor<1x6x4x1xi32>
  return %r : tensor<1x6x4x1xi32>
}

// The transforms come from NumPy.
// CALL: fft2d
// INPUT: 1x2x4xf32=3 -3 -1 -1 -4 -4 3 4
// INPUT: 1x2x4xf32=-2 -4 -3 -4 3 -4 2 3
// OUTPUT: 1x2x4xf32=-3 -10 5 4 -1 18 7 4
// OUTPUT: 1x2x4xf32=-9 12 9 -8 -17 -6 -3 6
func.func @fft2d(%a: tensor<1x2x4xf32>, %b: tensor<1x2x4xf32>) -> (tensor<1x2x4xf32>, tensor<1x2x4xf32>) {
  %r:2 = tosa.fft2d %a, %b {inverse = false}
      : (tensor<1x2x4xf32>, tensor<1x2x4xf32>) -> (tensor<1x2x4xf32>, tensor<1x2x4xf32>)
  return %r#0, %r#1 : tensor<1x2x4xf32>, tensor<1x2x4xf32>
}

// CALL: inverse_fft2d
// INPUT: 1x2x4xf32=3 -3 -1 -1 -4 -4 3 4
// INPUT: 1x2x4xf32=-2 -4 -3 -4 3 -4 2 3
// OUTPUT: 1x2x4xf32=-3 4 5 -10 -1 4 7 18
// OUTPUT: 1x2x4xf32=-9 -8 9 12 -17 6 -3 -6
func.func @inverse_fft2d(%a: tensor<1x2x4xf32>, %b: tensor<1x2x4xf32>) -> (tensor<1x2x4xf32>, tensor<1x2x4xf32>) {
  %r:2 = tosa.fft2d %a, %b inverse(true)
      : (tensor<1x2x4xf32>, tensor<1x2x4xf32>) -> (tensor<1x2x4xf32>, tensor<1x2x4xf32>)
  return %r#0, %r#1 : tensor<1x2x4xf32>, tensor<1x2x4xf32>
}

// CALL: rfft2d
// INPUT: 2x4x4xf32=-3 -2 -2 2 4 2 -2 2 2 -1 -3 -2 3 0 -3 4 0 -1 -4 1 0 -3 3 0 -4 -3 -2 2 2 3 1 4
// OUTPUT: 2x4x3xf32=1 16 -9 -1 -10 -7 -19 -8 3 -1 -2 -7 -1 0 -7 3 8 1 -21 4 -11 3 4 1
// OUTPUT: 2x4x3xf32=0 7 0 -2 5 -2 0 -1 0 2 5 2 0 11 0 10 1 -10 0 3 0 -10 -7 10
func.func @rfft2d(%a: tensor<?x?x?xf32>) -> (tensor<?x?x?xf32>, tensor<?x?x?xf32>) {
  %r:2 = tosa.rfft2d %a : (tensor<?x?x?xf32>) -> (tensor<?x?x?xf32>, tensor<?x?x?xf32>)
  return %r#0, %r#1 : tensor<?x?x?xf32>, tensor<?x?x?xf32>
}
