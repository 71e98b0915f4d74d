// Results that the call does not own alone are copied out: arguments, constants, and one buffer returned twice.

// CALL:
// INPUT: 3xf32=1 2 3
// INPUT: i8=-7
// OUTPUT: 3xf32=1 2 3
// OUTPUT: 2xi32=4 5
// OUTPUT: 3xf32=2 4 6
// OUTPUT: 3xf32=2 4 6
// OUTPUT: i8=-7

// CALL:
// INPUT: 0xf32=
// INPUT: i8=0
// OUTPUT: 0xf32=
// OUTPUT: 2xi32=4 5
// OUTPUT: 0xf32=
// OUTPUT: 0xf32=
// OUTPUT: i8=0

// CALL:
// INPUT: 3xf64=1
// INPUT: i8=0
// ERROR: input 0 has to be ?xf32, but is 3xf64
func.func @results(%x: tensor<?xf32>, %s: i8) -> (tensor<?xf32>, tensor<2xi32>, tensor<?xf32>, tensor<?xf32>, i8) {
  %constant = arith.constant dense<[4, 5]> : tensor<2xi32>
  %twice = arith.addf %x, %x : tensor<?xf32>
  return %x, %constant, %twice, %twice, %s : tensor<?xf32>, tensor<2xi32>, tensor<?xf32>, tensor<?xf32>, i8
}
