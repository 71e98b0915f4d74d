// Products at the edges of tiles, panels, blocks of rows and passes over the chain.
// REWRITES: tiled-contraction pack-weights fuse-row-blocks transposed-access

// CALL: matmul
// INPUT: 2x3xf32=2 1 0 -2 -1 -3
// INPUT: 3x2xf32=-3 -3 -2 2 1 3
// INPUT: 2x2xf32=0 1 3 2
// OUTPUT: 2x2xf32=-8 -3 8 -3
// CALL: matmul
// INPUT: 1x5xf32=random(-1, 1)
// INPUT: 5x64xf32=random(-1, 1)
// INPUT: 1x64xf32=random(-1, 1)
// OUTPUT: 1x64xf32=any
// CALL: matmul
// INPUT: 7x3xf32=random(-1, 1)
// INPUT: 3x65xf32=random(-1, 1)
// INPUT: 7x65xf32=random(-1, 1)
// OUTPUT: 7x65xf32=any
// CALL: matmul
// INPUT: 8x0xf32=random(-1, 1)
// INPUT: 0x17xf32=random(-1, 1)
// INPUT: 8x17xf32=random(-1, 1)
// OUTPUT: 8x17xf32=any
// CALL: matmul
// INPUT: 9x19xf32=random(-1, 1)
// INPUT: 19x49xf32=random(-1, 1)
// INPUT: 9x49xf32=random(-1, 1)
// OUTPUT: 9x49xf32=any
// CALL: matmul
// INPUT: 6x1025xf32=random(-1, 1)
// INPUT: 1025x3xf32=random(-1, 1)
// INPUT: 6x3xf32=random(-1, 1)
// OUTPUT: 6x3xf32=any
// CALL: matmul
// INPUT: 259x2xf32=random(-1, 1)
// INPUT: 2x5xf32=random(-1, 1)
// INPUT: 259x5xf32=random(-1, 1)
// OUTPUT: 259x5xf32=any
// CALL: matmul
// INPUT: 0x3xf32=random(-1, 1)
// INPUT: 3x4xf32=random(-1, 1)
// INPUT: 0x4xf32=random(-1, 1)
// OUTPUT: 0x4xf32=any
func.func @matmul(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %result = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %result : tensor<?x?xf32>
}

// CALL: layer
// INPUT: 1x9xf32=-1 -3 2 0 3 0 -1 -3 0
// OUTPUT: 1x8xf32=9 3 14 20 28 6 8 5
// CALL: layer
// INPUT: 13x9xf32=random(-1, 1)
// OUTPUT: 13x8xf32=any
func.func @layer(%x: tensor<?x9xf32>) -> tensor<?x8xf32> {
  %c0 = arith.constant 0 : index
  %weights = arith.constant dense<[[0.0, 0.0, 2.0, 3.0, -3.0, -2.0, 2.0, 3.0],
      [-2.0, -1.0, 3.0, -1.0, -2.0, 2.0, -2.0, -1.0],
      [1.0, 0.0, -3.0, -3.0, 3.0, 2.0, 2.0, 0.0],
      [2.0, -1.0, 0.0, 2.0, -3.0, -1.0, -3.0, 0.0],
      [3.0, -3.0, -1.0, -1.0, 3.0, -2.0, 0.0, -2.0],
      [-3.0, 2.0, -3.0, -2.0, 0.0, 0.0, -3.0, 3.0],
      [2.0, 3.0, -3.0, 2.0, -1.0, 0.0, 3.0, -2.0],
      [2.0, -2.0, -1.0, 3.0, -1.0, 0.0, -1.0, -3.0],
      [-1.0, 1.0, 0.0, 2.0, -1.0, 1.0, 2.0, 3.0]]> : tensor<9x8xf32>
  %rows = tensor.dim %x, %c0 : tensor<?x9xf32>
  %zeros = tensor.empty(%rows) : tensor<?x8xf32>
  %product = linalg.matmul ins(%x, %weights : tensor<?x9xf32>, tensor<9x8xf32>) outs(%zeros : tensor<?x8xf32>) -> tensor<?x8xf32>
  %result = math.absf %product : tensor<?x8xf32>
  return %result : tensor<?x8xf32>
}

// Equal scores give the mean of the values. The last call takes two blocks, the second one short.
// CALL: attention
// INPUT: 1x1x2xf32=0 0
// INPUT: 1x2x2xf32=1 2 -1 0
// INPUT: 1x2x2xf32=2 4 6 10
// OUTPUT: 1x1x2xf32=4 7
// CALL: attention
// INPUT: 3x7x9xf32=random(-1, 1)
// INPUT: 3x9x19xf32=random(-1, 1)
// INPUT: 3x19x9xf32=random(-1, 1)
// OUTPUT: 3x7x9xf32=any
// CALL: attention
// INPUT: 2x0x3xf32=random(-1, 1)
// INPUT: 2x3x4xf32=random(-1, 1)
// INPUT: 2x4x3xf32=random(-1, 1)
// OUTPUT: 2x0x3xf32=any
// CALL: attention
// INPUT: 2x3x3xf32=random(-1, 1)
// INPUT: 2x3x0xf32=random(-1, 1)
// INPUT: 2x0x3xf32=random(-1, 1)
// OUTPUT: 2x3x3xf32=any
// CALL: attention
// INPUT: 1x97x1xf32=random(-1, 1)
// INPUT: 1x1x1025xf32=random(-1, 1)
// INPUT: 1x1025x1xf32=random(-1, 1)
// OUTPUT: 1x97x1xf32=any
func.func @attention(%q: tensor<?x?x?xf32>, %k: tensor<?x?x?xf32>, %v: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %heads = tensor.dim %q, %c0 : tensor<?x?x?xf32>
  %queries = tensor.dim %q, %c1 : tensor<?x?x?xf32>
  %keys = tensor.dim %k, %c2 : tensor<?x?x?xf32>
  %width = tensor.dim %v, %c2 : tensor<?x?x?xf32>
  %no_scores = tensor.empty(%heads, %queries, %keys) : tensor<?x?x?xf32>
  %scores = linalg.batch_matmul ins(%q, %k : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%no_scores : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %weights = linalg.softmax dimension(2) ins(%scores : tensor<?x?x?xf32>) outs(%no_scores : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  %zeros = tensor.empty(%heads, %queries, %width) : tensor<?x?x?xf32>
  %result = linalg.batch_matmul ins(%weights, %v : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%zeros : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %result : tensor<?x?x?xf32>
}

// CALL: matvec
// INPUT: 17x33xf32=random(-1, 1)
// INPUT: 33xf32=random(-1, 1)
// INPUT: 17xf32=random(-1, 1)
// OUTPUT: 17xf32=any
// CALL: matvec
// INPUT: 16x16xf32=random(-1, 1)
// INPUT: 16xf32=random(-1, 1)
// INPUT: 16xf32=random(-1, 1)
// OUTPUT: 16xf32=any
// CALL: matvec
// INPUT: 1x1xf32=random(-1, 1)
// INPUT: 1xf32=random(-1, 1)
// INPUT: 1xf32=random(-1, 1)
// OUTPUT: 1xf32=any
func.func @matvec(%a: tensor<?x?xf32>, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %result = linalg.matvec ins(%a, %x : tensor<?x?xf32>, tensor<?xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
  return %result : tensor<?xf32>
}

// CALL: narrow
// INPUT: 2x5xi8=-128 1 1 1 1 127 0 0 0 0
// INPUT: 5x1xi8=-128 1 2 3 4
// INPUT: 2x1xi32=1 2
// OUTPUT: 2x1xi32=16395 -16254
// CALL: narrow
// INPUT: 13x37xi8=random(-128, 128)
// INPUT: 37x67xi8=random(-128, 128)
// INPUT: 13x67xi32=random(-9, 9)
// OUTPUT: 13x67xi32=any
func.func @narrow(%a: tensor<?x?xi8>, %b: tensor<?x?xi8>, %c: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %result = linalg.matmul ins(%a, %b : tensor<?x?xi8>, tensor<?x?xi8>) outs(%c : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %result : tensor<?x?xi32>
}
