// Rescaling and tables. Unless a comment says otherwise, the expected values come from running the lowering of MLIR 22.

// CALL: rescale
// INPUT: 2x3xi32=-100000 -1537 -3 511 1536 70000
// OUTPUT: 2x3xi8=-103 -73 -8 -4 63 127
func.func @rescale(%a: tensor<2x3xi32>) -> tensor<2x3xi8> {
  %b = "tosa.const"() <{values = dense<[1073741824, 1518500250, 2000000000]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %c = "tosa.const"() <{values = dense<[40, 35, 31]> : tensor<3xi8>}> : () -> tensor<3xi8>
  %d = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %e = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.rescale %a, %b, %c, %d, %e {input_unsigned = false, output_unsigned = false, per_channel = true, rounding_mode = DOUBLE_ROUND, scale32 = true}
      : (tensor<2x3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
  return %r : tensor<2x3xi8>
}

// CALL: rescale_iree
// INPUT: 2x3xi32=-100000 -1537 -3 511 1536 70000
// OUTPUT: 2x3xi8=-103 -73 -8 -4 63 127
func.func @rescale_iree(%a: tensor<2x3xi32>) -> tensor<2x3xi8> {
  %b = "tosa.const"() <{values = dense<[1073741824, 1518500250, 2000000000]> : tensor<3xi32>}> : () -> tensor<3xi32>
  %c = "tosa.const"() <{values = dense<[40, 35, 31]> : tensor<3xi8>}> : () -> tensor<3xi8>
  %d = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %e = "tosa.const"() <{values = dense<-5> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.rescale %a, %b, %c, %d, %e scale32(true) rounding_mode<DOUBLE_ROUND> per_channel(true) input_unsigned(false) output_unsigned(false)
      : (tensor<2x3xi32>, tensor<3xi32>, tensor<3xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<2x3xi8>
  return %r : tensor<2x3xi8>
}

// CALL: rescale_early
// INPUT: 2x3xi32=-100000 -1537 -3 511 1536 70000
// OUTPUT: 2x3xi8=-103 -73 -8 -4 63 127
func.func @rescale_early(%a: tensor<2x3xi32>) -> tensor<2x3xi8> {
  %r = "tosa.rescale"(%a) {double_round = true, input_zp = 0 : i32, multiplier = [1073741824, 1518500250, 2000000000], output_zp = -5 : i32, per_channel = true, scale32 = true, shift = [40, 35, 31]}
      : (tensor<2x3xi32>) -> tensor<2x3xi8>
  return %r : tensor<2x3xi8>
}

// CALL: single_round
// INPUT: 4xi32=-3 -2 1 5
// OUTPUT: 4xi32=-1 0 0 1
func.func @single_round(%a: tensor<4xi32>) -> tensor<4xi32> {
  %b = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %c = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %d = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %e = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = tosa.rescale %a, %b, %c, %d, %e {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: double_round
// INPUT: 4xi32=-3 -2 1 5
// OUTPUT: 4xi32=-1 -1 1 2
func.func @double_round(%a: tensor<4xi32>) -> tensor<4xi32> {
  %b = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %c = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  %d = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %e = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %r = tosa.rescale %a, %b, %c, %d, %e {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = DOUBLE_ROUND, scale32 = true}
      : (tensor<4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: short_multiplier
// INPUT: 4xi8=-128 -3 5 127
// OUTPUT: 4xi16=-640 -29 10 605
func.func @short_multiplier(%a: tensor<4xi8>) -> tensor<4xi16> {
  %b = "tosa.const"() <{values = dense<20000> : tensor<1xi16>}> : () -> tensor<1xi16>
  %c = "tosa.const"() <{values = dense<12> : tensor<1xi8>}> : () -> tensor<1xi8>
  %d = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %e = "tosa.const"() <{values = dense<0> : tensor<1xi16>}> : () -> tensor<1xi16>
  %r = tosa.rescale %a, %b, %c, %d, %e {input_unsigned = false, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = false}
      : (tensor<4xi8>, tensor<1xi16>, tensor<1xi8>, tensor<1xi8>, tensor<1xi16>) -> tensor<4xi16>
  return %r : tensor<4xi16>
}

// CALL: from_unsigned
// INPUT: 4xi8=-128 -3 5 127
// OUTPUT: 4xi8=0 125 -123 -1
func.func @from_unsigned(%a: tensor<4xi8>) -> tensor<4xi8> {
  %b = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %c = "tosa.const"() <{values = dense<30> : tensor<1xi8>}> : () -> tensor<1xi8>
  %d = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %e = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.rescale %a, %b, %c, %d, %e {input_unsigned = true, output_unsigned = false, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
  return %r : tensor<4xi8>
}

// CALL: to_unsigned
// INPUT: 4xi8=-128 -3 5 127
// OUTPUT: 4xi8=0 122 -118 -1
func.func @to_unsigned(%a: tensor<4xi8>) -> tensor<4xi8> {
  %b = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %c = "tosa.const"() <{values = dense<29> : tensor<1xi8>}> : () -> tensor<1xi8>
  %d = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %e = "tosa.const"() <{values = dense<-128> : tensor<1xi8>}> : () -> tensor<1xi8>
  %r = tosa.rescale %a, %b, %c, %d, %e {input_unsigned = false, output_unsigned = true, per_channel = false, rounding_mode = SINGLE_ROUND, scale32 = true}
      : (tensor<4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<4xi8>
  return %r : tensor<4xi8>
}

// This subtracts 128.
// CALL: quantized_types
// INPUT: 3xui8=1 128 255
// OUTPUT: 3xi8=-127 0 127
func.func @quantized_types(%x: tensor<3x!quant.uniform<u8:f32, 0.5:128>>) -> tensor<3x!quant.uniform<i8<-127:127>:f32, 0.5>> {
  %r = "tosa.rescale"(%x) {double_round = false, input_zp = 128 : i32, multiplier = array<i32: 1073741824>,
      output_zp = 0 : i32, per_channel = false, scale32 = true, shift = array<i8: 30>}
      : (tensor<3x!quant.uniform<u8:f32, 0.5:128>>) -> tensor<3x!quant.uniform<i8<-127:127>:f32, 0.5>>
  return %r : tensor<3x!quant.uniform<i8<-127:127>:f32, 0.5>>
}

// CALL: apply_scale
// INPUT: 4xi32=-3 99999 -77777 5
// INPUT: 4xi32=1073741824 1518500250 2000000000 1073741824
// INPUT: 4xi8=32 35 20 32
// OUTPUT: 4xi32=-1 4419 -148347855 2
func.func @apply_scale(%x: tensor<4xi32>, %m: tensor<4xi32>, %s: tensor<4xi8>) -> tensor<4xi32> {
  %r = tosa.apply_scale %x, %m, %s {rounding_mode = DOUBLE_ROUND} : (tensor<4xi32>, tensor<4xi32>, tensor<4xi8>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}

// CALL: table
// INPUT: 4xi8=-128 -3 5 127
// INPUT: 256xi8=7 -9 -1 5 -7 5 -7 -1 5 -4 -3 -4 3 -5 8 -1 -1 0 1 0 0 8 5 5 3 2 -3 8 -1 -6 6 -7 6 2 -7 -9 -1 -9 -7 0 8 -1 5 7 5 2 -2 0 -5 -1 -3 -5 8 -9 -8 -6 8 3 6 -6 3 -3 -1 -9 2 5 2 -7 0 -5 8 6 -6 0 7 6 3 2 -9 4 -1 -8 -5 0 4 0 2 6 3 -3 2 1 -8 -8 2 -3 1 -4 -5 -7 -3 5 -2 -3 1 8 -2 1 -2 1 -1 2 0 3 8 -7 1 -2 -3 -5 -9 -2 5 -8 -2 8 8 -6 -9 3 -9 -4 -1 6 -8 2 0 -7 6 6 -1 8 1 7 8 1 -4 -7 1 -6 4 7 -5 0 -9 -6 -3 6 8 2 1 1 -8 -3 8 -2 -6 -5 3 -9 8 6 1 -1 4 0 -1 -4 -1 4 -9 -9 3 -3 5 -9 7 -7 -2 8 -8 2 4 -2 -8 0 -2 6 3 -3 -8 1 -4 3 6 -3 7 0 0 4 5 7 8 -7 -2 7 -4 -9 1 4 4 5 2 -7 6 -2 6 5 8 -9 6 2 -1 5 8 0 -8 4 -5 -5 -6 -6 7 -3 -8 -6 -2 -3 -4 8 6 1 8 -3 -7 -5
// OUTPUT: 4xi8=7 8 6 -5
// CALL: table
// INPUT: 4xi8=-128 -3 5 127
// INPUT: 255xi8=0
// ERROR: the table's size
func.func @table(%a: tensor<?xi8>, %b: tensor<?xi8>) -> tensor<?xi8> {
  %r = tosa.table %a, %b : (tensor<?xi8>, tensor<?xi8>) -> tensor<?xi8>
  return %r : tensor<?xi8>
}

// CALL: interpolated_table
// INPUT: 5xi16=-32768 -1 0 1000 32767
// INPUT: 513xi16=-8 8 -6 -1 -6 8 -7 0 8 0 7 7 4 4 1 1 5 -2 8 6 -3 -2 3 7 -8 -8 -5 -2 -7 0 0 8 4 -5 5 5 3 3 -4 3 -7 2 7 8 -4 -4 2 -2 4 -6 -6 -9 -1 -6 -4 7 5 6 1 -7 4 1 7 -1 -6 1 -1 2 -3 -4 -7 8 4 -1 -5 2 -2 2 -8 -6 4 -8 3 -2 -9 4 3 5 7 4 6 -7 7 7 3 5 4 6 7 0 5 7 -4 -9 -6 -9 -2 -9 -5 -5 3 -5 8 -6 8 1 -5 -9 -4 1 -8 -7 -7 3 -8 -9 -1 -4 1 7 6 0 2 5 -2 2 -6 1 -5 -6 4 1 -3 -9 -5 5 -1 8 7 6 -9 -9 1 -3 6 -4 -7 -7 -4 2 -7 5 -4 -4 2 6 -2 5 -4 -7 5 4 4 6 -1 -6 1 1 -3 2 -5 1 5 -8 -1 2 -9 2 7 5 3 5 -3 -4 -8 3 -4 6 -1 7 -7 -7 -3 -9 -1 2 2 -6 -7 1 2 8 7 -3 -7 -5 6 -1 8 2 1 -8 1 -3 6 -7 -6 2 3 5 0 -3 -4 -3 2 0 -4 -6 3 -5 -6 -4 6 -1 1 -8 -3 4 4 1 6 -4 -7 -8 -6 4 7 -7 0 -7 6 -7 2 -8 4 7 4 -5 6 -4 4 5 -1 2 6 -6 -9 -2 -6 6 6 -3 -4 3 -1 -8 2 4 -8 4 0 5 6 3 -3 -3 4 -8 -5 0 7 4 5 -6 -4 -5 4 0 -6 4 2 7 1 -7 6 -6 -9 5 -1 2 -7 3 -2 8 2 7 5 6 -8 4 1 -2 -4 2 -6 -6 6 4 1 4 -4 3 -6 -1 -7 -3 -3 -2 -1 -9 -3 6 -2 0 -8 -3 8 0 -9 3 4 -3 -9 5 -5 7 -3 -3 5 -7 -9 4 7 8 -7 -7 -3 3 7 5 -3 7 -5 -7 -2 -8 3 8 -8 -7 -6 -6 0 1 8 -1 7 4 6 -6 -1 7 4 -6 6 4 -7 -8 -5 -1 -7 -9 -8 -4 -2 -4 -1 3 -5 -1 4 -8 7 8 -4 6 -5 7 2 -5 -8 -2 4 -5 0 -7 -2 -9 8 0 6 -7 -6 -6 1 6 1 -1 7 -6 -7 3 6 -5 -5 0 5 -4 5 0 3 2 -1 0 8 -2 8 5 -6 6 -3 -6 -5 -7 -3 -7 0 8 8 7 -5 -5 3 8 5 -6 4 0 -2 -1 0 7 5 -9 4 -4 -3 1 8 -8 0 -5 7 -1 6 6 -8 4 5 5 8 4 6
// OUTPUT: 5xi32=-1024 893 896 224 766
func.func @interpolated_table(%a: tensor<5xi16>, %b: tensor<513xi16>) -> tensor<5xi32> {
  %r = tosa.table %a, %b : (tensor<5xi16>, tensor<513xi16>) -> tensor<5xi32>
  return %r : tensor<5xi32>
}
