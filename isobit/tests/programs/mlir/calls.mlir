// CALL: factorial
// INPUT: i64=10
// OUTPUT: i64=3628800
// CALL: factorial
// INPUT: i64=-1
// ERROR: deep
func.func @factorial(%n: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %is_done = arith.cmpi eq, %n, %zero : i64
  %r = scf.if %is_done -> i64 {
    scf.yield %one : i64
  } else {
    %less = arith.subi %n, %one : i64
    %rest = func.call @factorial(%less) : (i64) -> i64
    %product = arith.muli %n, %rest : i64
    scf.yield %product : i64
  }
  return %r : i64
}

func.func private @square(%x: index) -> index {
  %0 = arith.muli %x, %x : index
  return %0 : index
}

// CALL: squares
// INPUT: i64=4
// OUTPUT: 4xi64=0 1 4 9
// OUTPUT: i64=16
func.func @squares(%n: index) -> (tensor<?xindex>, index) {
  %r = tensor.generate %n {
  ^bb0(%i: index):
    %0 = func.call @square(%i) : (index) -> index
    tensor.yield %0 : index
  } : tensor<?xindex>
  %f = func.constant @square : (index) -> index
  %next = func.call_indirect %f(%n) : (index) -> index
  return %r, %next : tensor<?xindex>, index
}

memref.global "private" constant @primes : memref<4xi32> = dense<[2, 3, 5, 7]> {alignment = 64 : i64}
memref.global "private" @total : memref<i32> = dense<100>

func.func private @add_prime(%i: index) {
  %primes = memref.get_global @primes : memref<4xi32>
  %total = memref.get_global @total : memref<i32>
  %prime = memref.load %primes[%i] : memref<4xi32>
  %old = memref.atomic_rmw addi %prime, %total[] : (i32, memref<i32>) -> i32
  return
}

// Each call starts from the global's initial value.
// CALL: globals
// INPUT: i64=3
// OUTPUT: i32=114
// OUTPUT: 4xi32=2 3 5 7
func.func @globals(%i: index) -> (i32, memref<4xi32>) {
  call @add_prime(%i) : (index) -> ()
  call @add_prime(%i) : (index) -> ()
  %total = memref.get_global @total : memref<i32>
  %primes = memref.get_global @primes : memref<4xi32>
  %0 = memref.load %total[] : memref<i32>
  return %0, %primes : i32, memref<4xi32>
}

ml_program.global private mutable @state(dense<[1, 2]> : tensor<2xi64>) : tensor<2xi64>

// CALL: stateful
// OUTPUT: 2xi64=1 2
// OUTPUT: 2xi64=2 4
func.func @stateful() -> (tensor<2xi64>, tensor<2xi64>) {
  %before = ml_program.global_load @state : tensor<2xi64>
  %twice = arith.addi %before, %before : tensor<2xi64>
  ml_program.global_store @state = %twice : tensor<2xi64>
  %after = ml_program.global_load @state : tensor<2xi64>
  return %before, %after : tensor<2xi64>, tensor<2xi64>
}

// The calls that the compiler makes for a matrix product do not count toward the limit.
// CALL: deep_product
// INPUT: i64=256
// INPUT: 40x40xf32=1
// OUTPUT: 40x40xf32=41

// CALL: deep_product
// INPUT: i64=257
// INPUT: 40x40xf32=1
// ERROR: calls are nested more than 256 deep
func.func @deep_product(%depth: index, %x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %is_deepest = arith.cmpi eq, %depth, %zero : index
  %result = scf.if %is_deepest -> tensor<?x?xf32> {
    %product = linalg.matmul ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %product : tensor<?x?xf32>
  } else {
    %less = arith.subi %depth, %one : index
    %inner = func.call @deep_product(%less, %x) : (index, tensor<?x?xf32>) -> tensor<?x?xf32>
    scf.yield %inner : tensor<?x?xf32>
  }
  return %result : tensor<?x?xf32>
}
