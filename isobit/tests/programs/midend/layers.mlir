// Layers with constant weights. The values written out are PyTorch's or NumPy's.
// REWRITES: move-axis pad-in-place group-bytes widen-weights

// A convolution, a depthwise one, and a shortcut around that.
// CALL: block
// INPUT: 1x2x3xf32=-2 -1 0 2 -1 2
// OUTPUT: 1x8x3xf32=2 6 -4 0 0 0 4 -4 6 2 -9 -4 -4 0 0 0 0 0 6 8 12 0 0 0
// CALL: block
// INPUT: 3x2x0xf32=random(-1, 1)
// OUTPUT: 3x8x0xf32=any
// CALL: block
// INPUT: 2x2x31xf32=random(-1, 1)
// OUTPUT: 2x8x31xf32=any
// CALL: block
// INPUT: 4x2x5003xf32=random(-1, 1)
// OUTPUT: 4x8x5003xf32=any
func.func @block(%x: !torch.vtensor<[?,2,?],f32>) -> !torch.vtensor<[?,8,?],f32> {
  %wide = torch.vtensor.literal(dense<[[[2.0, -2.0, -2.0], [-1.0, -2.0, 2.0]], [[2.0, 0.0, -2.0], [-2.0, -1.0, 0.0]], [[1.0, 0.0, -1.0], [-2.0, 1.0,
      1.0]], [[-2.0, -2.0, 0.0], [-1.0, 2.0, 0.0]], [[0.0, 0.0, 1.0], [0.0, -2.0, 1.0]], [[1.0, 2.0, 1.0], [-1.0,
      -1.0, 1.0]], [[1.0, 1.0, 2.0], [-1.0, 2.0, -2.0]], [[-2.0, 2.0, 2.0], [-1.0, -2.0, -1.0]]]>
      : tensor<8x2x3xf32>) : !torch.vtensor<[8,2,3],f32>
  %deep = torch.vtensor.literal(dense<[[[-2.0, 2.0, 1.0]], [[0.0, -1.0, 0.0]], [[-2.0, 1.0, 0.0]], [[-2.0, -1.0, 1.0]], [[0.0, -1.0, -1.0]], [[-2.0,
      1.0, 1.0]], [[0.0, 2.0, 2.0]], [[-1.0, 1.0, 1.0]]]>
      : tensor<8x1x3xf32>) : !torch.vtensor<[8,1,3],f32>
  %sums = torch.operator "onnx.Conv"(%x, %wide) {torch.onnx.pads = [1 : si64, 1 : si64]}
      : (!torch.vtensor<[?,2,?],f32>, !torch.vtensor<[8,2,3],f32>) -> !torch.vtensor<[?,8,?],f32>
  %positive = torch.operator "onnx.Relu"(%sums)
      : (!torch.vtensor<[?,8,?],f32>) -> !torch.vtensor<[?,8,?],f32>
  %mixed = torch.operator "onnx.Conv"(%positive, %deep) {torch.onnx.pads = [1 : si64, 1 : si64], torch.onnx.group = 8 : si64}
      : (!torch.vtensor<[?,8,?],f32>, !torch.vtensor<[8,1,3],f32>) -> !torch.vtensor<[?,8,?],f32>
  %result = torch.operator "onnx.Add"(%mixed, %positive)
      : (!torch.vtensor<[?,8,?],f32>, !torch.vtensor<[?,8,?],f32>) -> !torch.vtensor<[?,8,?],f32>
  return %result : !torch.vtensor<[?,8,?],f32>
}

// Pairs of these products overflow 16 bits.
// CALL: quantized
// INPUT: 2x5xui8=255 255 255 255 255 0 255 1 254 128
// INPUT: ui8=3
// OUTPUT: 2x8xi32=31500 756 -19908 -17136 -37800 65016 -84168 -37800 48011 -15118 -3652 17398 -1787 49142 -15586 -55000
// CALL: quantized
// INPUT: 53x5xui8=random(0, 256)
// INPUT: ui8=200
// OUTPUT: 53x8xi32=any
func.func @quantized(%x: !torch.vtensor<[?,5],ui8>, %zero: !torch.vtensor<[],ui8>) -> !torch.vtensor<[?,8],si32> {
  %weights = torch.vtensor.literal(dense<[[-128, 127, 127, 5, -77, -128, -128, 5], [127, 5, -77, 127, -77, 5, 127, -77], [127, -128, -128, -77, -128,
      127, -77, 127], [127, -128, 127, 5, 5, 127, -128, -77], [-128, 127, -128, -128, 127, 127, -128, -128]]>
      : tensor<5x8xsi8>) : !torch.vtensor<[5,8],si8>
  %result = torch.operator "onnx.MatMulInteger"(%x, %weights, %zero)
      : (!torch.vtensor<[?,5],ui8>, !torch.vtensor<[5,8],si8>, !torch.vtensor<[],ui8>) -> !torch.vtensor<[?,8],si32>
  return %result : !torch.vtensor<[?,8],si32>
}

// A zero point for each row and for each column, and the signs the other way round.
// CALL: bytes
// INPUT: 2x5xi8=110 -78 76 -82 -117 63 -82 64 -44 17
// INPUT: 5x2xui8=240 235 121 52 64 217 150 43 226 246
// INPUT: 2xi8=-128 7
// INPUT: 2xui8=255 0
// OUTPUT: 2x2xi32=-54383 107482 5264 21168
// CALL: bytes
// INPUT: 3x0xi8=random(-128, 128)
// INPUT: 0x2xui8=random(0, 256)
// INPUT: 3xi8=random(-128, 128)
// INPUT: 2xui8=random(0, 256)
// OUTPUT: 3x2xi32=0
// CALL: bytes
// INPUT: 13x67xi8=random(-128, 128)
// INPUT: 67x65xui8=random(0, 256)
// INPUT: 13xi8=random(-128, 128)
// INPUT: 65xui8=random(0, 256)
// OUTPUT: 13x65xi32=any
func.func @bytes(%a: !torch.vtensor<[?,?],si8>, %b: !torch.vtensor<[?,?],ui8>, %a_zeros: !torch.vtensor<[?],si8>,
    %b_zeros: !torch.vtensor<[?],ui8>) -> !torch.vtensor<[?,?],si32> {
  %result = torch.operator "onnx.MatMulInteger"(%a, %b, %a_zeros, %b_zeros)
      : (!torch.vtensor<[?,?],si8>, !torch.vtensor<[?,?],ui8>, !torch.vtensor<[?],si8>, !torch.vtensor<[?],ui8>) -> !torch.vtensor<[?,?],si32>
  return %result : !torch.vtensor<[?,?],si32>
}

// CALL: narrow_weights
// INPUT: 1x5xf32=2 -3 -1 1 1
// OUTPUT: 1x8xf32=7.25 -1.25 -5.25 7 -1 5.75 9.25 12.25
// OUTPUT: 1x8xf32=7.25 -1.25 -5.25 7 -1 5.75 9.25 12.25
// CALL: narrow_weights
// INPUT: 14x5xf32=random(-1, 1)
// OUTPUT: 14x8xf32=any
// OUTPUT: 14x8xf32=any
func.func @narrow_weights(%x: !torch.vtensor<[?,5],f32>) -> (!torch.vtensor<[?,8],f32>, !torch.vtensor<[?,8],f32>) {
  %f16 = torch.vtensor.literal(dense<[[2.0, 0.5, 2.0, 0.5, 0.0, 2.0, 0.5, 1.25], [-0.75, 1.25, 2.0, -2.0, 0.25, -0.5, -2.0, -1.75], [-1.0, -1.25,
      1.0, -1.25, 0.5, 1.5, 0.0, -1.5], [-1.75, -0.75, -0.25, 0.0, -0.75, 1.5, 0.25, 2.0], [1.75, 1.0, -2.0, -1.25,
      1.0, 0.25, 2.0, 1.0]]>
      : tensor<5x8xf16>) : !torch.vtensor<[5,8],f16>
  %wide_f16 = torch.operator "onnx.Cast"(%f16) {torch.onnx.to = 1 : si64}
      : (!torch.vtensor<[5,8],f16>) -> !torch.vtensor<[5,8],f32>
  %by_f16 = torch.operator "onnx.MatMul"(%x, %wide_f16)
      : (!torch.vtensor<[?,5],f32>, !torch.vtensor<[5,8],f32>) -> !torch.vtensor<[?,8],f32>
  %bf16 = torch.vtensor.literal(dense<[[2.0, 0.5, 2.0, 0.5, 0.0, 2.0, 0.5, 1.25], [-0.75, 1.25, 2.0, -2.0, 0.25, -0.5, -2.0, -1.75], [-1.0, -1.25,
      1.0, -1.25, 0.5, 1.5, 0.0, -1.5], [-1.75, -0.75, -0.25, 0.0, -0.75, 1.5, 0.25, 2.0], [1.75, 1.0, -2.0, -1.25,
      1.0, 0.25, 2.0, 1.0]]>
      : tensor<5x8xbf16>) : !torch.vtensor<[5,8],bf16>
  %wide_bf16 = torch.operator "onnx.Cast"(%bf16) {torch.onnx.to = 1 : si64}
      : (!torch.vtensor<[5,8],bf16>) -> !torch.vtensor<[5,8],f32>
  %by_bf16 = torch.operator "onnx.MatMul"(%x, %wide_bf16)
      : (!torch.vtensor<[?,5],f32>, !torch.vtensor<[5,8],f32>) -> !torch.vtensor<[?,8],f32>
  return %by_f16, %by_bf16 : !torch.vtensor<[?,8],f32>, !torch.vtensor<[?,8],f32>
}
