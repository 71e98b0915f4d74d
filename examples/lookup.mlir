// Rows of a table, chosen by index. An index out of range is an error that points at the line below, never a crash.
//
//   isobit run examples/lookup.mlir --input=3x2xf32=1,2,3,4,5,6 --input=2xi64=2,0
//   isobit run examples/lookup.mlir --input=3x2xf32=1,2,3,4,5,6 --input=2xi64=2,7

// CALL:
// INPUT: 3x2xf32=[1 2][3 4][5 6]
// INPUT: 2xi64=2 0
// OUTPUT: 2x2xf32=[5 6][1 2]

// CALL:
// INPUT: 3x2xf32=[1 2][3 4][5 6]
// INPUT: 2xi64=2 7
// ERROR: index 7
// ERROR: tensor.extract %table

// CALL:
// INPUT: 100x64xf32=random(-1, 1)
// INPUT: 3000xi64=random(0, 100)
// OUTPUT: 3000x64xf32=any

// CALL:
// INPUT: 100x64xf32=random(-1, 1)
// INPUT: 3000xi64=random(0, 101)
// ERROR: index 100

func.func @lookup(%table: tensor<?x?xf32>, %ids: tensor<?xi64>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = tensor.dim %ids, %c0 : tensor<?xi64>
  %width = tensor.dim %table, %c1 : tensor<?x?xf32>
  %rows = tensor.generate %count, %width {
  ^bb0(%i: index, %j: index):
    %id = tensor.extract %ids[%i] : tensor<?xi64>
    %row = arith.index_cast %id : i64 to index
    %element = tensor.extract %table[%row, %j] : tensor<?x?xf32>
    tensor.yield %element : f32
  } : tensor<?x?xf32>
  return %rows : tensor<?x?xf32>
}
