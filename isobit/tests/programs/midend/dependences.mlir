// A loop that updates a tensor runs in vectors only if no iteration sees what another writes.
// REWRITES: vector-loop

// CALL: double_row
// INPUT: 2x3xi32=1 2 3 4 5 6
// INPUT: i64=1
// OUTPUT: 2x3xi32=1 2 3 8 10 12
// CALL: double_row
// INPUT: 3x67xi32=random(0, 100)
// INPUT: i64=1
// OUTPUT: 3x67xi32=any
func.func @double_row(%x: tensor<?x?xi32>, %row: index) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<?x?xi32>
  %result = scf.for %i = %c0 to %n step %c1 iter_args(%t = %x) -> (tensor<?x?xi32>) {
    %a = tensor.extract %t[%row, %i] : tensor<?x?xi32>
    %b = arith.addi %a, %a : i32
    %next = tensor.insert %b into %t[%row, %i] : tensor<?x?xi32>
    scf.yield %next : tensor<?x?xi32>
  }
  return %result : tensor<?x?xi32>
}

// CALL: smear
// INPUT: 20xi32=7 7 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0
// OUTPUT: 20xi32=7
func.func @smear(%x: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xi32>
  %result = scf.for %i = %c2 to %n step %c1 iter_args(%t = %x) -> (tensor<?xi32>) {
    %before = arith.subi %i, %c1 : index
    %a = tensor.extract %t[%before] : tensor<?xi32>
    %next = tensor.insert %a into %t[%i] : tensor<?xi32>
    scf.yield %next : tensor<?xi32>
  }
  return %result : tensor<?xi32>
}
