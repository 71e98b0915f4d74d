// A running sum written as a loop over a tensor. It updates in place, so it takes linear time, and it stays in f64.
//
//   isobit run examples/running_sum.mlir --input=4xf64=1,2,3,4

// REWRITES: loop-to-scan

// CALL:
// INPUT: 4xf64=1 2 3 1e-15
// OUTPUT: 4xf64=1 3 6 6.000000000000001

// CALL:
// INPUT: 0xf64=
// OUTPUT: 0xf64=

// CALL:
// INPUT: 5000xf64=random(-1, 1)
// OUTPUT: 5000xf64=any

func.func @running_sum(%x: tensor<?xf64>) -> tensor<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xf64>
  %sums = scf.for %i = %c1 to %n step %c1 iter_args(%so_far = %x) -> tensor<?xf64> {
    %before = arith.subi %i, %c1 : index
    %previous = tensor.extract %so_far[%before] : tensor<?xf64>
    %element = tensor.extract %x[%i] : tensor<?xf64>
    %sum = arith.addf %previous, %element : f64
    %next = tensor.insert %sum into %so_far[%i] : tensor<?xf64>
    scf.yield %next : tensor<?xf64>
  }
  return %sums : tensor<?xf64>
}
