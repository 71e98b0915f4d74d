// Row-wise chains, and the order of sums.
// REWRITES: form-kernel scratch write-in-place unroll shuffled-access extreme-by-key split-reduction
// REWRITES: vector-reduction scatter-by-destination

// CALL: softmax
// INPUT: 3x17xf32=random(-1, 1)
// OUTPUT: 3x17xf32=any
// CALL: softmax
// INPUT: 0x5xf32=random(-1, 1)
// OUTPUT: 0x5xf32=any
// CALL: softmax
// INPUT: 5x0xf32=random(-1, 1)
// OUTPUT: 5x0xf32=any
// CALL: softmax
// INPUT: 2x4097xf32=random(-1, 1)
// OUTPUT: 2x4097xf32=any
// CALL: softmax
// INPUT: 300x67xf32=random(-1, 1)
// OUTPUT: 300x67xf32=any
func.func @softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CALL: narrow_softmax
// INPUT: 1x3xf32=random(-1, 1)
// OUTPUT: 1x3xf32=any
// CALL: narrow_softmax
// INPUT: 16x3xf32=random(-1, 1)
// OUTPUT: 16x3xf32=any
// CALL: narrow_softmax
// INPUT: 35x3xf32=random(-1, 1)
// OUTPUT: 35x3xf32=any
func.func @narrow_softmax(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<?x3xf32>) outs(%x : tensor<?x3xf32>) -> tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// In sequence, each 1 would be lost beside 2^24. The tree adds elements 0 and 2, and 1 and 3, first.
// CALL: sum
// INPUT: 4xf32=16777216 1 0 1
// OUTPUT: f32=16777218
// CALL: sum
// INPUT: 70001xf32=random(-1, 1)
// OUTPUT: f32=any
func.func @sum(%x: tensor<?xf32>) -> tensor<f32> {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce { arith.addf } ins(%x : tensor<?xf32>) outs(%zero : tensor<f32>) dimensions = [0]
  return %sum : tensor<f32>
}

// Float sums show whether the updates of one row keep their order on several threads.
// CALL: add_rows
// INPUT: 7x33xf32=random(-1, 1)
// INPUT: 2000x1xi32=random(0, 7)
// INPUT: 2000x33xf32=random(-1, 1)
// OUTPUT: 7x33xf32=any
// CALL: add_rows
// INPUT: 7x33xf32=0
// INPUT: 2000x1xi32=random(-1, 7)
// INPUT: 2000x33xf32=1
// ERROR: index -1 is out of range
func.func @add_rows(%table: tensor<?x?xf32>, %at: tensor<?x1xi32>, %rows: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %result = tm_tensor.scatter unique_indices(false) ins(%rows, %at : tensor<?x?xf32>, tensor<?x1xi32>) outs(%table : tensor<?x?xf32>) {
  ^bb0(%update: f32, %current: f32):
    %sum = arith.addf %current, %update : f32
    tm_tensor.yield %sum : f32
  } -> tensor<?x?xf32>
  return %result : tensor<?x?xf32>
}
