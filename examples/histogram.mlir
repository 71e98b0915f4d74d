// Counts values into bins that the caller owns. A memref argument is updated in place, and `run` prints it afterwards.
//
//   isobit run examples/histogram.mlir --input=6xi32=0,2,2,1,2,0 --input=3xi64=0

// CALL:
// INPUT: 6xi32=0 2 2 1 2 0
// INPUT: 3xi64=10 0 0
// OUTPUT: 3xi64=12 1 3

// CALL:
// INPUT: 2xi32=0 -1
// INPUT: 3xi64=0
// ERROR: index -1

func.func @histogram(%values: tensor<?xi32>, %bins: memref<?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i64
  %n = tensor.dim %values, %c0 : tensor<?xi32>
  scf.for %i = %c0 to %n step %c1 {
    %value = tensor.extract %values[%i] : tensor<?xi32>
    %bin = arith.index_cast %value : i32 to index
    %count = memref.load %bins[%bin] : memref<?xi64>
    %more = arith.addi %count, %one : i64
    memref.store %more, %bins[%bin] : memref<?xi64>
  }
  return
}
