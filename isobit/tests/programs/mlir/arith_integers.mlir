// CALL: divide
// INPUT: 6xi32=7 -7 7 -7 -2147483648 0
// INPUT: 6xi32=2 2 -2 -2 -1 5
// OUTPUT: 6xi32=3 -3 -3 3 -2147483648 0
// OUTPUT: 6xi32=1 -1 1 -1 0 0
// OUTPUT: 6xi32=3 -4 -4 3 -2147483648 0
// OUTPUT: 6xi32=4 -3 -3 4 -2147483648 0
// OUTPUT: 6xi32=4 2147483645 1 1 1 0
// CALL: divide
// INPUT: 1xi32=1
// INPUT: 1xi32=0
// ERROR: division by zero
// CALL: divide
// INPUT: 1xi32=1
// INPUT: 2xi32=1 1
// ERROR: sizes differ: 1 and 2
func.func @divide(%a: tensor<?xi32>, %b: tensor<?xi32>)
    -> (tensor<?xi32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>) {
  %0 = arith.divsi %a, %b : tensor<?xi32>
  %1 = arith.remsi %a, %b : tensor<?xi32>
  %2 = arith.floordivsi %a, %b : tensor<?xi32>
  %3 = arith.ceildivsi %a, %b : tensor<?xi32>
  %4 = arith.ceildivui %a, %b : tensor<?xi32>
  return %0, %1, %2, %3, %4 : tensor<?xi32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>, tensor<?xi32>
}

// CALL: extended
// INPUT: i64=-3
// INPUT: i64=9223372036854775807
// OUTPUT: i64=-9223372036854775805
// OUTPUT: i64=-2
// OUTPUT: i64=9223372036854775805
// OUTPUT: i1=1
func.func @extended(%a: i64, %b: i64) -> (i64, i64, i64, i1) {
  %low, %high = arith.mulsi_extended %a, %b : i64
  %unsigned:2 = arith.mului_extended %a, %b : i64
  %sum, %carry = arith.addui_extended %a, %b : i64, i1
  return %low, %high, %unsigned#1, %carry : i64, i64, i64, i1
}

// A true `i1` is -1 to a signed op, and narrowing to one keeps the lowest bit.
// CALL: booleans
// INPUT: i8=2
// INPUT: i1=1
// OUTPUT: i1=0
// OUTPUT: i1=1
// OUTPUT: i32=-1
// OUTPUT: f32=-1
// OUTPUT: i1=0
func.func @booleans(%x: i8, %p: i1) -> (i1, i1, i32, f32, i1) {
  %bit = arith.trunci %x : i8 to i1
  %less = arith.cmpi slt, %p, %bit : i1
  %wide = arith.extsi %p : i1 to i32
  %float = arith.sitofp %p : i1 to f32
  %twice = arith.addi %p, %p overflow<nsw> : i1
  return %bit, %less, %wide, %float, %twice : i1, i1, i32, f32, i1
}

// CALL: nibbles
// INPUT: 3xi8=7 -1 24
// OUTPUT: 3xi32=-6 2 -5
// OUTPUT: 3xi32=2 5 2
// OUTPUT: 3xi32=1 0 0
func.func @nibbles(%x: tensor<3xi8>) -> (tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) {
  %three = arith.constant dense<3> : tensor<3xi4>
  %narrow = arith.trunci %x : tensor<3xi8> to tensor<3xi4>
  %sum = arith.addi %narrow, %three : tensor<3xi4>
  %third = arith.divui %narrow, %three : tensor<3xi4>
  %zeros = math.ctlz %narrow : tensor<3xi4>
  %0 = arith.extsi %sum : tensor<3xi4> to tensor<3xi32>
  %1 = arith.extui %third : tensor<3xi4> to tensor<3xi32>
  %2 = arith.extui %zeros : tensor<3xi4> to tensor<3xi32>
  return %0, %1, %2 : tensor<3xi32>, tensor<3xi32>, tensor<3xi32>
}

// CALL: indices
// INPUT: i32=-7
// OUTPUT: i64=-4
// OUTPUT: i64=4294967289
// OUTPUT: i1=1
// OUTPUT: i64=64
func.func @indices(%x: i32) -> (index, index, i1, index) {
  %two = index.constant 2
  %signed = index.casts %x : i32 to index
  %unsigned = index.castu %x : i32 to index
  %half = index.floordivs %signed, %two
  %above = index.cmp ugt(%signed, %unsigned)
  %width = index.sizeof
  return %half, %unsigned, %above, %width : index, index, i1, index
}

// An argument of an odd width is passed in the next wider type, and only its own bits count.
// CALL: odd_argument
// INPUT: i32=16777215
// OUTPUT: i1=1
func.func @odd_argument(%x: i24) -> i1 {
  %minus_one = arith.constant -1 : i24
  %0 = arith.cmpi eq, %x, %minus_one : i24
  return %0 : i1
}
