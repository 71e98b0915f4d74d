// CALL: compare
// INPUT: 4xf32=1 2 3 nan
// OUTPUT: 4xi1=1 0 1 0
// OUTPUT: 4xi1=0 1 0 1
// OUTPUT: 4xi1=0 1 1 1
// OUTPUT: 4xi1=1 1 1 0
// OUTPUT: 4xf32=2 2 3 2
func.func @compare(%x: tensor<4xf32>) -> (tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xf32>) {
  %two = arith.constant dense<2.0> : tensor<4xf32>
  %0 = arith.cmpf one, %x, %two : tensor<4xf32>
  %1 = arith.cmpf ueq, %x, %two : tensor<4xf32>
  %2 = arith.cmpf uge, %x, %two fastmath<nsz> : tensor<4xf32>
  %3 = arith.cmpf ord, %x, %two : tensor<4xf32>
  %4 = arith.maxnumf %x, %two : tensor<4xf32>
  return %0, %1, %2, %3, %4 : tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xi1>, tensor<4xf32>
}

// Above 2048, f16 has only even integers.
// CALL: rounding_modes
// INPUT: 4xf32=2049 -2049 2050 100000
// OUTPUT: 4xf16=2048 -2048 2050 inf
// OUTPUT: 4xf16=2048 -2050 2050 65504
// OUTPUT: 4xf16=2050 -2048 2050 inf
// OUTPUT: 4xf16=2048 -2048 2050 65504
// OUTPUT: 4xf16=2050 -2050 2050 inf
func.func @rounding_modes(%x: tensor<4xf32>)
    -> (tensor<4xf16>, tensor<4xf16>, tensor<4xf16>, tensor<4xf16>, tensor<4xf16>) {
  %0 = arith.truncf %x : tensor<4xf32> to tensor<4xf16>
  %1 = arith.truncf %x downward : tensor<4xf32> to tensor<4xf16>
  %2 = arith.truncf %x upward : tensor<4xf32> to tensor<4xf16>
  %3 = arith.truncf %x toward_zero : tensor<4xf32> to tensor<4xf16>
  %4 = arith.truncf %x to_nearest_away : tensor<4xf32> to tensor<4xf16>
  return %0, %1, %2, %3, %4 : tensor<4xf16>, tensor<4xf16>, tensor<4xf16>, tensor<4xf16>, tensor<4xf16>
}

// CALL: conversions
// INPUT: 4xf32=-1.5 300 nan 1
// OUTPUT: 4xi8=-1 127 0 1
// OUTPUT: 4xi8=0 -1 0 1
// OUTPUT: 4xi32=-1077936128 1133903872 2143289344 1065353216
func.func @conversions(%x: tensor<4xf32>) -> (tensor<4xi8>, tensor<4xi8>, tensor<4xi32>) {
  %0 = arith.fptosi %x : tensor<4xf32> to tensor<4xi8>
  %1 = arith.fptoui %x : tensor<4xf32> to tensor<4xi8>
  %2 = arith.bitcast %x : tensor<4xf32> to tensor<4xi32>
  return %0, %1, %2 : tensor<4xi8>, tensor<4xi8>, tensor<4xi32>
}

// CALL: choose_whole
// INPUT: i1=0
// INPUT: 1xf64=1
// INPUT: 2xf64=2 3
// OUTPUT: 2xf64=2 3
func.func @choose_whole(%which: i1, %a: tensor<?xf64>, %b: tensor<?xf64>) -> tensor<?xf64> {
  %0 = arith.select %which, %a, %b : tensor<?xf64>
  return %0 : tensor<?xf64>
}
