// The step after the last index would overflow.
// CALL: count
// INPUT: i64=9223372036854775800
// INPUT: i64=9223372036854775807
// INPUT: i64=5
// OUTPUT: i32=2
// OUTPUT: i64=9223372036854775805
// CALL: count
// INPUT: i64=3
// INPUT: i64=3
// INPUT: i64=0
// OUTPUT: i32=0
// OUTPUT: i64=3
// CALL: count
// INPUT: i64=0
// INPUT: i64=3
// INPUT: i64=0
// ERROR: step is 0
func.func @count(%lower: index, %upper: index, %step: index) -> (i32, index) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %lower to %upper step %step iter_args(%n = %zero, %last = %lower) -> (i32, index) {
    %next = arith.addi %n, %one : i32
    scf.yield %next, %i : i32, index
  }
  return %r#0, %r#1 : i32, index
}

// CALL: narrow_index
// INPUT: i8=-6
// OUTPUT: i32=300
func.func @narrow_index(%upper: i8) -> i32 {
  %zero = arith.constant 0 : i32
  %lower = arith.constant 0 : i8
  %step = arith.constant 100 : i8
  %sum = scf.for unsigned %i = %lower to %upper step %step iter_args(%partial = %zero) -> (i32) : i8 {
    %wide = arith.extui %i : i8 to i32
    %next = arith.addi %partial, %wide : i32
    scf.yield %next : i32
  }
  return %sum : i32
}

// CALL: collatz
// INPUT: i32=27
// OUTPUT: i32=111
func.func @collatz(%start: i32) -> i32 {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %r:2 = scf.while (%x = %start, %steps = %c0) : (i32, i32) -> (i32, i32) {
    %go_on = arith.cmpi ne, %x, %c1 : i32
    scf.condition(%go_on) %x, %steps : i32, i32
  } do {
  ^bb0(%x: i32, %steps: i32):
    %is_odd = arith.trunci %x : i32 to i1
    %next = scf.if %is_odd -> (i32) {
      %triple = arith.muli %x, %c3 : i32
      %0 = arith.addi %triple, %c1 : i32
      scf.yield %0 : i32
    } else {
      %0 = arith.shrui %x, %c1 : i32
      scf.yield %0 : i32
    }
    %more = arith.addi %steps, %c1 : i32
    scf.yield %next, %more : i32, i32
  }
  return %r#1 : i32
}

// CALL: switch
// INPUT: i64=5
// OUTPUT: 2xi32=5 5
// CALL: switch
// INPUT: i64=-2
// OUTPUT: 1xi32=2
// CALL: switch
// INPUT: i64=0
// OUTPUT: 3xi32=0 0 0
func.func @switch(%key: index) -> tensor<?xi32> {
  %r = scf.index_switch %key -> tensor<?xi32>
  case -2 {
    %0 = arith.constant dense<2> : tensor<1xi32>
    %1 = tensor.cast %0 : tensor<1xi32> to tensor<?xi32>
    scf.yield %1 : tensor<?xi32>
  }
  case 5 {
    %0 = arith.constant dense<5> : tensor<2xi32>
    %1 = tensor.cast %0 : tensor<2xi32> to tensor<?xi32>
    scf.yield %1 : tensor<?xi32>
  }
  default {
    %0 = arith.constant dense<0> : tensor<3xi32>
    %1 = tensor.cast %0 : tensor<3xi32> to tensor<?xi32>
    scf.yield %1 : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

// CALL: reduce
// INPUT: 2x3xi32=1 5 2 -4 3 0
// OUTPUT: i32=7
// OUTPUT: i32=5
func.func @reduce(%x: memref<?x?xi32>) -> (i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %rows = memref.dim %x, %c0 : memref<?x?xi32>
  %columns = memref.dim %x, %c1 : memref<?x?xi32>
  %r:2 = scf.parallel (%i, %j) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) init (%zero, %zero) -> (i32, i32) {
    %v = memref.load %x[%i, %j] : memref<?x?xi32>
    scf.reduce(%v, %v : i32, i32) {
    ^bb0(%a: i32, %b: i32):
      %0 = arith.addi %a, %b : i32
      scf.reduce.return %0 : i32
    }, {
    ^bb0(%a: i32, %b: i32):
      %0 = arith.maxsi %a, %b : i32
      scf.reduce.return %0 : i32
    }
  }
  return %r#0, %r#1 : i32, i32
}

// The iterations are not independent, whatever the op says, so they run in order.
// CALL: racing
// INPUT: i64=300000
// OUTPUT: i64=300000
func.func @racing(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %size = arith.addi %n, %c1 : index
  %chain = memref.alloc(%size) : memref<?xindex>
  memref.store %c0, %chain[%c0] : memref<?xindex>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %next = arith.addi %i, %c1 : index
    %0 = memref.load %chain[%i] : memref<?xindex>
    %1 = arith.addi %0, %c1 : index
    memref.store %1, %chain[%next] : memref<?xindex>
  }
  %last = memref.load %chain[%n] : memref<?xindex>
  return %last : index
}

// CALL: tiles
// INPUT: 5xi32=1 2 3 4 5
// OUTPUT: 5xi32=1 4 9 16 25
// CALL: tiles
// INPUT: 0xi32=
// OUTPUT: 0xi32=
func.func @tiles(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %empty = tensor.empty(%n) : tensor<?xi32>
  %r = scf.forall (%i) = (0) to (%n) step (2) shared_outs(%out = %empty) -> (tensor<?xi32>) {
    %size = affine.min affine_map<(i)[n] -> (2, n - i)>(%i)[%n]
    %tile = tensor.extract_slice %x[%i] [%size] [1] : tensor<?xi32> to tensor<?xi32>
    %squares = arith.muli %tile, %tile : tensor<?xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %squares into %out[%i] [%size] [1] : tensor<?xi32> into tensor<?xi32>
    }
  }
  return %r : tensor<?xi32>
}

// CALL: table
// INPUT: i64=2
// OUTPUT: 2x3xi64=0 1 2 1 2 3
// CALL: table
// INPUT: i64=100000
// OUTPUT: 100000x3xi64=any
func.func @table(%n: index) -> memref<?x3xindex> {
  %r = memref.alloc(%n) : memref<?x3xindex>
  scf.forall (%i, %j) in (%n, 3) {
    %0 = arith.addi %i, %j : index
    memref.store %0, %r[%i, %j] : memref<?x3xindex>
  }
  return %r : memref<?x3xindex>
}
