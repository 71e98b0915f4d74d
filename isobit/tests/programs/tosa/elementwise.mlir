// The elementwise ops. Unless a comment says otherwise, the expected values come from running the lowering of MLIR 22.

// Rounding to f16 hides the last bits, in which libraries differ.
// CALL: cos
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=0.96875 0.54052734 -0.41625977 -0.9111328
func.func @cos(%a: tensor<4xf32>) -> tensor<4xf16> {
  %r = tosa.cos %a : (tensor<4xf32>) -> tensor<4xf32>
  %h = tosa.cast %r : (tensor<4xf32>) -> tensor<4xf16>
  return %h : tensor<4xf16>
}

// CALL: erf
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=0.2763672 0.84277344 0.9951172 1
func.func @erf(%a: tensor<4xf32>) -> tensor<4xf16> {
  %r = tosa.erf %a : (tensor<4xf32>) -> tensor<4xf32>
  %h = tosa.cast %r : (tensor<4xf32>) -> tensor<4xf16>
  return %h : tensor<4xf16>
}

// CALL: exp
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=1.2841797 2.71875 7.390625 8104
func.func @exp(%a: tensor<4xf32>) -> tensor<4xf16> {
  %r = tosa.exp %a : (tensor<4xf32>) -> tensor<4xf32>
  %h = tosa.cast %r : (tensor<4xf32>) -> tensor<4xf16>
  return %h : tensor<4xf16>
}

// CALL: log
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=-1.3867188 0 0.6933594 2.1972656
func.func @log(%a: tensor<4xf32>) -> tensor<4xf16> {
  %r = tosa.log %a : (tensor<4xf32>) -> tensor<4xf32>
  %h = tosa.cast %r : (tensor<4xf32>) -> tensor<4xf16>
  return %h : tensor<4xf16>
}

// CALL: reciprocal
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=4 1 0.5 0.111083984
func.func @reciprocal(%a: tensor<4xf32>) -> tensor<4xf16> {
  %r = tosa.reciprocal %a : (tensor<4xf32>) -> tensor<4xf32>
  %h = tosa.cast %r : (tensor<4xf32>) -> tensor<4xf16>
  return %h : tensor<4xf16>
}

// CALL: rsqrt
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=2 1 0.70703125 0.33325195
func.func @rsqrt(%a: tensor<4xf32>) -> tensor<4xf16> {
  %r = tosa.rsqrt %a : (tensor<4xf32>) -> tensor<4xf32>
  %h = tosa.cast %r : (tensor<4xf32>) -> tensor<4xf16>
  return %h : tensor<4xf16>
}

// CALL: sigmoid
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=0.5620117 0.73095703 0.8808594 1
func.func @sigmoid(%a: tensor<4xf32>) -> tensor<4xf16> {
  %r = tosa.sigmoid %a : (tensor<4xf32>) -> tensor<4xf32>
  %h = tosa.cast %r : (tensor<4xf32>) -> tensor<4xf16>
  return %h : tensor<4xf16>
}

// CALL: sin
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=0.24743652 0.8413086 0.9091797 0.41210938
func.func @sin(%a: tensor<4xf32>) -> tensor<4xf16> {
  %r = tosa.sin %a : (tensor<4xf32>) -> tensor<4xf32>
  %h = tosa.cast %r : (tensor<4xf32>) -> tensor<4xf16>
  return %h : tensor<4xf16>
}

// CALL: tanh
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=0.24487305 0.76171875 0.9638672 1
func.func @tanh(%a: tensor<4xf32>) -> tensor<4xf16> {
  %r = tosa.tanh %a : (tensor<4xf32>) -> tensor<4xf32>
  %h = tosa.cast %r : (tensor<4xf32>) -> tensor<4xf16>
  return %h : tensor<4xf16>
}

// CALL: pow
// INPUT: 4xf32=0.25 1 2 9
// INPUT: 1xf32=1.5
// OUTPUT: 4xf16=0.125 1 2.828125 27
func.func @pow(%a: tensor<4xf32>, %b: tensor<1xf32>) -> tensor<4xf16> {
  %r = tosa.pow %a, %b : (tensor<4xf32>, tensor<1xf32>) -> tensor<4xf32>
  %h = tosa.cast %r : (tensor<4xf32>) -> tensor<4xf16>
  return %h : tensor<4xf16>
}

// CALL: abs
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// OUTPUT: 6xf32=2.5 0.5 0.5 1.5 nan 300
func.func @abs(%a: tensor<6xf32>) -> tensor<6xf32> {
  %r = tosa.abs %a : (tensor<6xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CALL: ceil
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// OUTPUT: 6xf32=-2 -0 1 2 nan 300
func.func @ceil(%a: tensor<6xf32>) -> tensor<6xf32> {
  %r = tosa.ceil %a : (tensor<6xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CALL: floor
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// OUTPUT: 6xf32=-3 -1 0 1 nan 300
func.func @floor(%a: tensor<6xf32>) -> tensor<6xf32> {
  %r = tosa.floor %a : (tensor<6xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CALL: add
// INPUT: 2x1xi32=4 1
// INPUT: 1x3xi32=2 4 1
// OUTPUT: 2x3xi32=6 8 5 3 5 2
// CALL: add
// INPUT: 2x3xi32=2 3 -2 -4 -2 -2
// INPUT: 1x1xi32=3
// OUTPUT: 2x3xi32=5 6 1 -1 1 1
// CALL: add
// INPUT: 2x3xi32=0
// INPUT: 2x2xi32=0
// ERROR: sizes 3 and 2 do not broadcast
func.func @add(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = tosa.add %a, %b : (tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: sub
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=1 0 3 31
// OUTPUT: 4xi32=-8 0 18 2147483616
func.func @sub(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.sub %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: bitwise_and
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=1 0 3 31
// OUTPUT: 4xi32=1 0 1 31
func.func @bitwise_and(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.bitwise_and %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: bitwise_or
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=1 0 3 31
// OUTPUT: 4xi32=-7 0 23 2147483647
func.func @bitwise_or(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.bitwise_or %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: bitwise_xor
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=1 0 3 31
// OUTPUT: 4xi32=-8 0 22 2147483616
func.func @bitwise_xor(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.bitwise_xor %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: logical_left_shift
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=1 0 3 31
// OUTPUT: 4xi32=-14 0 168 -2147483648
func.func @logical_left_shift(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.logical_left_shift %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: logical_right_shift
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=1 0 3 31
// OUTPUT: 4xi32=2147483644 0 2 0
func.func @logical_right_shift(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.logical_right_shift %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: arithmetic_right_shift
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=1 0 3 31
// OUTPUT: 4xi32=-3 0 3 1
func.func @arithmetic_right_shift(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.arithmetic_right_shift %a, %b {round = true} : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: arithmetic_right_shift_iree
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=1 0 3 31
// OUTPUT: 4xi32=-3 0 3 1
func.func @arithmetic_right_shift_iree(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.arithmetic_right_shift %a, %b round(true) : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: intdiv
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=2 5 -4 1
// OUTPUT: 4xi32=-3 0 -5 2147483647
// CALL: intdiv
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=1 0 3 31
// ERROR: division by zero
func.func @intdiv(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.intdiv %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: bitwise_not
// INPUT: 4xi32=-7 0 21 2147483647
// OUTPUT: 4xi32=6 -1 -22 -2147483648
func.func @bitwise_not(%a: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.bitwise_not %a : (tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: clz
// INPUT: 4xi32=-7 0 21 2147483647
// OUTPUT: 4xi32=0 32 27 1
func.func @clz(%a: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.clz %a : (tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: logical_and
// INPUT: 4xi1=0 0 1 1
// INPUT: 4xi1=0 1 0 1
// OUTPUT: 4xi1=0 0 0 1
func.func @logical_and(%a: tensor<4xi1>, %b: tensor<4xi1>) -> tensor<4xi1> {
  %r = tosa.logical_and %a, %b : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// CALL: logical_or
// INPUT: 4xi1=0 0 1 1
// INPUT: 4xi1=0 1 0 1
// OUTPUT: 4xi1=0 1 1 1
func.func @logical_or(%a: tensor<4xi1>, %b: tensor<4xi1>) -> tensor<4xi1> {
  %r = tosa.logical_or %a, %b : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// CALL: logical_xor
// INPUT: 4xi1=0 0 1 1
// INPUT: 4xi1=0 1 0 1
// OUTPUT: 4xi1=0 1 1 0
func.func @logical_xor(%a: tensor<4xi1>, %b: tensor<4xi1>) -> tensor<4xi1> {
  %r = tosa.logical_xor %a, %b : (tensor<4xi1>, tensor<4xi1>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// CALL: logical_not
// INPUT: 4xi1=0 0 1 1
// OUTPUT: 4xi1=1 1 0 0
func.func @logical_not(%a: tensor<4xi1>) -> tensor<4xi1> {
  %r = tosa.logical_not %a : (tensor<4xi1>) -> tensor<4xi1>
  return %r : tensor<4xi1>
}

// CALL: select
// INPUT: 4xi1=0 0 1 1
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 1xi32=5
// OUTPUT: 4xi32=5 5 21 2147483647
func.func @select(%a: tensor<4xi1>, %b: tensor<4xi32>, %c: tensor<1xi32>) -> tensor<4xi32> {
  %r = tosa.select %a, %b, %c : (tensor<4xi1>, tensor<4xi32>, tensor<1xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: equal
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// INPUT: 1xf32=0.5
// OUTPUT: 6xi1=0 0 1 0 0 0
func.func @equal(%a: tensor<6xf32>, %b: tensor<1xf32>) -> tensor<6xi1> {
  %r = tosa.equal %a, %b : (tensor<6xf32>, tensor<1xf32>) -> tensor<6xi1>
  return %r : tensor<6xi1>
}

// CALL: greater
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// INPUT: 1xf32=0.5
// OUTPUT: 6xi1=0 0 0 1 0 1
func.func @greater(%a: tensor<6xf32>, %b: tensor<1xf32>) -> tensor<6xi1> {
  %r = tosa.greater %a, %b : (tensor<6xf32>, tensor<1xf32>) -> tensor<6xi1>
  return %r : tensor<6xi1>
}

// CALL: greater_equal
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// INPUT: 1xf32=0.5
// OUTPUT: 6xi1=0 0 1 1 0 1
func.func @greater_equal(%a: tensor<6xf32>, %b: tensor<1xf32>) -> tensor<6xi1> {
  %r = tosa.greater_equal %a, %b : (tensor<6xf32>, tensor<1xf32>) -> tensor<6xi1>
  return %r : tensor<6xi1>
}

// CALL: maximum
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// INPUT: 1xf32=1
// OUTPUT: 6xf32=1 1 1 1.5 nan 300
func.func @maximum(%a: tensor<6xf32>, %b: tensor<1xf32>) -> tensor<6xf32> {
  %r = tosa.maximum %a, %b : (tensor<6xf32>, tensor<1xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CALL: minimum
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// INPUT: 1xf32=1
// OUTPUT: 6xf32=-2.5 -0.5 0.5 1 1 1
func.func @minimum(%a: tensor<6xf32>, %b: tensor<1xf32>) -> tensor<6xf32> {
  %r = tosa.minimum %a, %b {nan_mode = IGNORE} : (tensor<6xf32>, tensor<1xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CALL: minimum_iree
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// INPUT: 1xf32=1
// OUTPUT: 6xf32=-2.5 -0.5 0.5 1 1 1
func.func @minimum_iree(%a: tensor<6xf32>, %b: tensor<1xf32>) -> tensor<6xf32> {
  %r = tosa.minimum %a, %b nan_mode<IGNORE> : (tensor<6xf32>, tensor<1xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CALL: minimum_string
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// INPUT: 1xf32=1
// OUTPUT: 6xf32=-2.5 -0.5 0.5 1 1 1
func.func @minimum_string(%a: tensor<6xf32>, %b: tensor<1xf32>) -> tensor<6xf32> {
  %r = tosa.minimum %a, %b {nan_mode = "IGNORE"} : (tensor<6xf32>, tensor<1xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CALL: clamp
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// OUTPUT: 6xf32=-1 -0.5 0.5 1 nan 1
func.func @clamp(%a: tensor<6xf32>) -> tensor<6xf32> {
  %r = tosa.clamp %a {min_val = -1.0 : f32, max_val = 1.0 : f32} : (tensor<6xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CALL: clamp_early
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// OUTPUT: 6xf32=-1 -0.5 0.5 1 nan 1
func.func @clamp_early(%a: tensor<6xf32>) -> tensor<6xf32> {
  %r = tosa.clamp %a {min_int = 0 : i64, max_int = 0 : i64, min_fp = -1.0 : f32, max_fp = 1.0 : f32}
      : (tensor<6xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CALL: clamp_ignoring_nan
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// OUTPUT: 6xf32=-1 -0.5 0.5 1 -1 1
func.func @clamp_ignoring_nan(%a: tensor<6xf32>) -> tensor<6xf32> {
  %r = tosa.clamp %a {min_val = -1.0 : f32, max_val = 1.0 : f32, nan_mode = IGNORE} : (tensor<6xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CALL: reluN
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// OUTPUT: 6xf32=0 0 0.5 1 nan 1
func.func @reluN(%a: tensor<6xf32>) -> tensor<6xf32> {
  %r = "tosa.reluN"(%a) {max_int = 0 : i64, max_fp = 1.0 : f32} : (tensor<6xf32>) -> tensor<6xf32>
  return %r : tensor<6xf32>
}

// CALL: clamp_bytes
// INPUT: 4xi8=-128 -3 5 127
// OUTPUT: 4xi8=-2 -2 5 127
func.func @clamp_bytes(%a: tensor<4xi8>) -> tensor<4xi8> {
  %r = tosa.clamp %a {min_val = -2 : i8, max_val = 127 : i8} : (tensor<4xi8>) -> tensor<4xi8>
  return %r : tensor<4xi8>
}

// CALL: clamp_bytes_early
// INPUT: 4xi8=-128 -3 5 127
// OUTPUT: 4xi8=-2 -2 5 127
func.func @clamp_bytes_early(%a: tensor<4xi8>) -> tensor<4xi8> {
  %r = tosa.clamp %a {min_int = -2 : i64, max_int = 1000 : i64, min_fp = 0.0 : f32, max_fp = 0.0 : f32}
      : (tensor<4xi8>) -> tensor<4xi8>
  return %r : tensor<4xi8>
}

// CALL: mul
// INPUT: 4xi8=-128 -3 5 127
// INPUT: 4xi8=-128 -3 5 127
// OUTPUT: 4xi32=16384 9 25 16129
func.func @mul(%a: tensor<4xi8>, %b: tensor<4xi8>) -> tensor<4xi32> {
  %c = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.mul %a, %b, %c : (tensor<4xi8>, tensor<4xi8>, tensor<1xi8>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: mul_shifted
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=1 0 3 31
// OUTPUT: 4xi32=0 0 2 2080374783
func.func @mul_shifted(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %c = "tosa.const"() <{values = dense<5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.mul %a, %b, %c : (tensor<4xi32>, tensor<4xi32>, tensor<1xi8>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: mul_shifted_early
// INPUT: 4xi32=-7 0 21 2147483647
// INPUT: 4xi32=1 0 3 31
// OUTPUT: 4xi32=0 0 2 2080374783
func.func @mul_shifted_early(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %r = tosa.mul %a, %b {shift = 5 : i32} : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: negate
// INPUT: 4xi8=-128 -3 5 127
// OUTPUT: 4xi8=127 6 -2 -124
func.func @negate(%a: tensor<4xi8>) -> tensor<4xi8> {
  %b = "tosa.const"() <{values = dense<4> : tensor<1xi8>}> : () -> tensor<1xi8>
  %c = "tosa.const"() <{values = dense<-1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.negate %a, %b, %c : (tensor<4xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
  return %r : tensor<4xi8>
}

// CALL: negate_early
// INPUT: 4xi8=-128 -3 5 127
// OUTPUT: 4xi8=127 6 -2 -124
func.func @negate_early(%a: tensor<4xi8>) -> tensor<4xi8> {
  %r = tosa.negate %a {quantization_info = #tosa.unary_quant<input_zp = 4, output_zp = -1>}
      : (tensor<4xi8>) -> tensor<4xi8>
  return %r : tensor<4xi8>
}

// CALL: cast
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 -1e+09 300
// OUTPUT: 6xi8=-2 0 0 2 -128 127
func.func @cast(%a: tensor<6xf32>) -> tensor<6xi8> {
  %r = tosa.cast %a : (tensor<6xf32>) -> tensor<6xi8>
  return %r : tensor<6xi8>
}

// CALL: cast_to_bool
// INPUT: 6xf32=-2.5 -0.5 0.5 1.5 nan 300
// OUTPUT: 6xi1=1
func.func @cast_to_bool(%a: tensor<6xf32>) -> tensor<6xi1> {
  %r = tosa.cast %a : (tensor<6xf32>) -> tensor<6xi1>
  return %r : tensor<6xi1>
}

// CALL: cast_from_bool
// INPUT: 4xi1=0 0 1 1
// OUTPUT: 4xf32=0 0 1 1
func.func @cast_from_bool(%a: tensor<4xi1>) -> tensor<4xf32> {
  %r = tosa.cast %a : (tensor<4xi1>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CALL: cast_narrower
// INPUT: 4xi32=-7 0 21 2147483647
// OUTPUT: 4xi8=-7 0 21 -1
func.func @cast_narrower(%a: tensor<4xi32>) -> tensor<4xi8> {
  %r = tosa.cast %a : (tensor<4xi32>) -> tensor<4xi8>
  return %r : tensor<4xi8>
}

// From NumPy.
// CALL: cast_unsigned
// INPUT: 4xi8=-128 -3 5 127
// OUTPUT: 4xi32=128 253 5 127
func.func @cast_unsigned(%a: tensor<4xi8>) -> tensor<4xi32> {
  %r = tosa.cast %a input_unsigned(true) : (tensor<4xi8>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}
