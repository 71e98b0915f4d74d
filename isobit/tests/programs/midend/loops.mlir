// Loops that fill or update a tensor.
// REWRITES: hoist-check loop-to-generate loop-to-scan peel-scan update-in-place

// CALL: products
// INPUT: 3xf32=1 2 3
// INPUT: 4xf32=10 20 30 40
// OUTPUT: 3xf32=20 60 120
// CALL: products
// INPUT: 3xf32=1 2 3
// INPUT: 3xf32=10 20 30
// ERROR: index 3 is out of range
// A hoisted check keeps its guard: this loop never runs.
// CALL: products
// INPUT: 0xf32=
// INPUT: 0xf32=
// OUTPUT: 0xf32=
func.func @products(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %result = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> (tensor<?xf32>) {
    %after = arith.addi %i, %c1 : index
    %a = tensor.extract %t[%i] : tensor<?xf32>
    %b = tensor.extract %y[%after] : tensor<?xf32>
    %product = arith.mulf %a, %b : f32
    %next = tensor.insert %product into %t[%i] : tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %result : tensor<?xf32>
}

// The first iteration reads the tensor's own first element, and the others what the one before wrote.
// CALL: decay
// INPUT: 4xf64=8 1 1 1
// OUTPUT: 4xf64=16 9 5.5 3.75
// OUTPUT: f64=34.25
// CALL: decay
// INPUT: 0xf64=
// OUTPUT: 0xf64=
// OUTPUT: f64=0
func.func @decay(%x: tensor<?xf64>) -> (tensor<?xf64>, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %half = arith.constant 0.5 : f64
  %n = tensor.dim %x, %c0 : tensor<?xf64>
  %result:2 = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x, %total = %zero) -> (tensor<?xf64>, f64) {
    %before = arith.subi %i, %c1 : index
    %clamped = arith.maxsi %before, %c0 : index
    %previous = tensor.extract %t[%clamped] : tensor<?xf64>
    %halved = arith.mulf %previous, %half : f64
    %is_first = arith.cmpi eq, %i, %c0 : index
    %carried = arith.select %is_first, %previous, %halved : f64
    %own = tensor.extract %t[%i] : tensor<?xf64>
    %sum = arith.addf %carried, %own : f64
    %next = tensor.insert %sum into %t[%i] : tensor<?xf64>
    %new_total = arith.addf %total, %sum : f64
    scf.yield %next, %new_total : tensor<?xf64>, f64
  }
  return %result#0, %result#1 : tensor<?xf64>, f64
}

// The argument itself stays as it is.
// CALL: mirror
// INPUT: 3xi32=1 2 3
// OUTPUT: 3xi32=5 4 4
// CALL: mirror
// INPUT: 100000xi32=random(0, 100)
// OUTPUT: 100000xi32=any
func.func @mirror(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %last = arith.subi %n, %c1 : index
  %result = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> (tensor<?xi32>) {
    %j = arith.subi %last, %i : index
    %a = tensor.extract %t[%i] : tensor<?xi32>
    %b = tensor.extract %t[%j] : tensor<?xi32>
    %sum = arith.addi %a, %b : i32
    %next = tensor.insert %sum into %t[%j] : tensor<?xi32>
    scf.yield %next : tensor<?xi32>
  }
  return %result : tensor<?xi32>
}
