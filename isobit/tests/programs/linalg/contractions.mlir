// The named matrix products. The expected values come from running the lowering of MLIR 22.

// CALL: batch_matmul
// INPUT: 2x2x4xf32=4 1 2 4 1 2 3 -2 -4 -2 -2 3 4 -4 0 3
// INPUT: 2x4x3xf32=-3 3 -3 0 3 -2 -1 -2 2 -2 4 0 0 0 1 0 0 4 3 3 2 1 -1 4
// INPUT: 2x2x3xf32=0 -3 3 -3 3 1 -3 -4 0 -4 -3 0
// OUTPUT: 2x2x3xf32=-22 24 -7 -5 -2 0 -6 -13 -4 -1 -6 0
func.func @batch_matmul(%a: tensor<?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?x?xf32>) -> tensor<?x?x?xf32> {
  %r = linalg.batch_matmul ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?x?xf32>) -> tensor<?x?x?xf32>
  return %r : tensor<?x?x?xf32>
}

// CALL: batch_matvec
// INPUT: 2x2x4xf32=4 0 3 4 3 1 -1 0 -2 0 -1 -2 4 -4 -4 -3
// INPUT: 2x4xf32=4 2 3 -3 2 -1 0 -4
// INPUT: 2x2xf32=1 3 1 -3
// OUTPUT: 2x2xf32=14 14 5 21
func.func @batch_matvec(%a: tensor<?x?x?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.batch_matvec ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CALL: batch_mmt4d
// INPUT: 2x2x4x2x3xf32=0 -2 4 3 -3 0 4 3 2 1 -4 2 0 -4 -2 0 2 0 1 3 2 -1 1 1 -4 -4 1 -1 1 -2 -2 -3 -1 3 -1 -1 1 4 -1 1 -1 1 0 1 0 2 4 -3 1 -1 -1 -2 -4 -1 3 -4 -1 4 4 -3 -4 2 -4 -2 0 3 -4 1 0 -3 3 3 0 4 1 4 4 1 -2 -3 1 -3 2 4 -2 0 -4 -3 -1 3 4 1 1 1 -4 -1
// INPUT: 2x3x4x1x3xf32=4 -1 -3 -2 2 -4 4 3 1 0 2 0 0 -2 0 2 -4 -4 2 -1 3 -4 4 -3 -1 4 -4 1 2 -1 -4 0 -1 3 2 -1 -4 1 -2 2 3 -1 4 0 0 2 3 4 4 -3 -1 4 -2 -4 1 2 2 3 1 -3 3 -1 3 3 4 -4 3 1 0 3 4 0
// INPUT: 2x2x3x2x1xf32=-4 2 -2 -2 -3 -3 4 -1 -4 -3 -1 -1 -2 4 3 1 4 -1 -3 -2 -4 4 -3 0
// OUTPUT: 2x2x3x2x1xf32=-32 7 -10 17 -10 -29 8 6 15 32 -25 26 -31 40 16 15 -16 31 -8 -46 -23 -22 -16 -29
func.func @batch_mmt4d(%a: tensor<?x?x?x?x?xf32>, %b: tensor<?x?x?x?x?xf32>, %out: tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32> {
  %r = linalg.batch_mmt4d ins(%a, %b : tensor<?x?x?x?x?xf32>, tensor<?x?x?x?x?xf32>) outs(%out : tensor<?x?x?x?x?xf32>) -> tensor<?x?x?x?x?xf32>
  return %r : tensor<?x?x?x?x?xf32>
}

// CALL: batch_reduce_matmul
// INPUT: 2x2x4xf32=-3 4 -3 0 4 0 4 4 2 2 1 1 3 -1 4 3
// INPUT: 2x4x3xf32=-1 -1 2 4 -4 -4 -2 -1 -3 0 0 4 2 -2 3 3 2 2 -2 2 -3 1 4 4
// INPUT: 2x3xf32=-2 -2 1 -1 2 -3
// OUTPUT: 2x3xf32=32 -6 -1 -15 6 16
func.func @batch_reduce_matmul(%a: tensor<?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.batch_reduce_matmul ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CALL: batch_vecmat
// INPUT: 2x4xf32=-3 -4 0 -3 -2 4 3 3
// INPUT: 2x4x3xf32=1 -3 2 1 4 0 -3 1 0 1 -1 -2 -3 4 2 0 -2 1 -1 1 -4 -3 2 -4
// INPUT: 2x3xf32=2 -1 -4 2 2 3
// OUTPUT: 2x3xf32=-8 -5 -4 -4 -5 -21
func.func @batch_vecmat(%a: tensor<?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.batch_vecmat ins(%a, %b : tensor<?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CALL: dot
// INPUT: 4xf32=4 2 3 -3
// INPUT: 4xf32=4 4 2 3
// INPUT: f32=2
// OUTPUT: f32=23
func.func @dot(%a: tensor<?xf32>, %b: tensor<?xf32>, %out: tensor<f32>) -> tensor<f32> {
  %r = linalg.dot ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%out : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}

// CALL: matmul
// INPUT: 2x4xf32=3 4 0 3 4 -2 -4 -3
// INPUT: 4x3xf32=-4 -1 -4 -2 -2 2 -2 4 -3 4 1 -2
// INPUT: 2x3xf32=-4 -2 1 -4 -3 -3
// OUTPUT: 2x3xf32=-12 -10 -9 -20 -22 -5
func.func @matmul(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CALL: matvec
// INPUT: 2x4xf32=2 -4 -4 0 -2 1 4 3
// INPUT: 4xf32=0 1 3 -1
// INPUT: 2xf32=1 -3
// OUTPUT: 2xf32=-15 7
func.func @matvec(%a: tensor<?x?xf32>, %b: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.matvec ins(%a, %b : tensor<?x?xf32>, tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: mmt4d
// INPUT: 2x4x2x3xf32=1 -2 -3 2 1 -1 -4 -2 3 0 4 4 3 -4 -4 1 -1 3 -2 -3 -3 -2 1 -3 3 -2 -2 1 3 -1 3 -2 -3 3 2 2 3 0 -3 1 1 -1 1 -2 1 3 -4 0
// INPUT: 3x4x1x3xf32=1 -4 1 4 3 2 3 -1 -2 -4 2 -2 3 0 4 -3 -3 -1 -4 0 1 1 -3 -3 1 1 4 4 -1 -3 -2 3 0 4 1 1
// INPUT: 2x3x2x1xf32=-4 1 -1 3 -3 -3 1 2 3 0 -1 -2
// OUTPUT: 2x3x2x1xf32=15 32 5 -8 -71 -35 15 -4 -7 -8 12 11
func.func @mmt4d(%a: tensor<?x?x?x?xf32>, %b: tensor<?x?x?x?xf32>, %out: tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32> {
  %r = linalg.mmt4d ins(%a, %b : tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) outs(%out : tensor<?x?x?x?xf32>) -> tensor<?x?x?x?xf32>
  return %r : tensor<?x?x?x?xf32>
}

// CALL: vecmat
// INPUT: 4xf32=-1 1 0 -2
// INPUT: 4x3xf32=-3 2 -2 -3 -2 3 0 1 -4 -1 2 2
// INPUT: 3xf32=1 3 -2
// OUTPUT: 3xf32=3 -5 -1
func.func @vecmat(%a: tensor<?xf32>, %b: tensor<?x?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.vecmat ins(%a, %b : tensor<?xf32>, tensor<?x?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: matmul_transpose_a
// INPUT: 4x2xi32=-3 -4 -3 2 4 -3 0 -3
// INPUT: 4x3xi32=3 -3 1 -4 2 4 2 -2 3 -2 2 3
// INPUT: 2x3xi32=0 1 3 -3 -4 -1
// OUTPUT: 2x3xi32=11 -4 0 -23 12 -15
func.func @matmul_transpose_a(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %out: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = linalg.matmul_transpose_a ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) outs(%out : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: matmul_transpose_b
// INPUT: 2x4xi32=-3 3 3 -1 -2 2 0 -4
// INPUT: 3x4xi32=1 2 -4 2 0 3 3 2 -1 -1 2 -4
// INPUT: 2x3xi32=-2 0 4 2 3 -3
// OUTPUT: 2x3xi32=-13 16 14 -4 1 13
func.func @matmul_transpose_b(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %out: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = linalg.matmul_transpose_b ins(%a, %b : tensor<?x?xi32>, tensor<?x?xi32>) outs(%out : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: batch_matmul_transpose_a
// INPUT: 2x4x2xi32=-2 -2 2 0 -3 2 1 4 1 -3 3 -3 -4 3 0 1
// INPUT: 2x4x3xi32=-3 2 -1 4 1 4 3 3 -4 2 1 -1 -2 1 -3 -3 3 2 1 2 -2 2 -3 0
// INPUT: 2x2x3xi32=-3 -1 -1 -1 0 -4 -1 3 -1 0 -4 -1
// OUTPUT: 2x2x3xi32=4 -11 20 19 6 -14 -16 5 10 20 -13 -4
func.func @batch_matmul_transpose_a(%a: tensor<?x?x?xi32>, %b: tensor<?x?x?xi32>, %out: tensor<?x?x?xi32>) -> tensor<?x?x?xi32> {
  %r = linalg.batch_matmul_transpose_a ins(%a, %b : tensor<?x?x?xi32>, tensor<?x?x?xi32>) outs(%out : tensor<?x?x?xi32>) -> tensor<?x?x?xi32>
  return %r : tensor<?x?x?xi32>
}

// CALL: batch_matmul_transpose_b
// INPUT: 2x2x4xi32=4 0 -4 2 2 -1 -4 3 -2 4 -1 -1 3 -3 -4 2
// INPUT: 2x3x4xi32=4 4 -3 -3 -1 2 4 3 -1 4 -2 -3 -1 -4 2 4 -4 -3 -3 -3 0 1 4 0
// INPUT: 2x2x3xi32=4 2 3 -3 0 4 2 -3 3 2 -3 -4
// OUTPUT: 2x2x3xi32=26 -12 1 4 -11 -3 -18 -1 3 11 0 -23
func.func @batch_matmul_transpose_b(%a: tensor<?x?x?xi32>, %b: tensor<?x?x?xi32>, %out: tensor<?x?x?xi32>) -> tensor<?x?x?xi32> {
  %r = linalg.batch_matmul_transpose_b ins(%a, %b : tensor<?x?x?xi32>, tensor<?x?x?xi32>) outs(%out : tensor<?x?x?xi32>) -> tensor<?x?x?xi32>
  return %r : tensor<?x?x?xi32>
}

// CALL: quantized_matmul
// INPUT: 2x4xi8=-60 0 -90 -120 -120 -60 -30 -60
// INPUT: 4x3xi8=0 60 -60 0 60 -120 120 120 -60 90 -60 120
// INPUT: i32=-128
// INPUT: i32=3
// INPUT: 2x3xi32=1 -2 -4 -1 2 -2
// OUTPUT: 2x3xi32=4555 15112 -21490 17153 11516 -7088
func.func @quantized_matmul(%a: tensor<?x?xi8>, %b: tensor<?x?xi8>, %c: i32, %d: i32, %out: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = linalg.quantized_matmul ins(%a, %b, %c, %d : tensor<?x?xi8>, tensor<?x?xi8>, i32, i32) outs(%out : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: quantized_batch_matmul
// INPUT: 2x2x4xi8=0 -90 -30 -120 120 0 90 -90 -90 -90 30 90 30 0 120 -90
// INPUT: 2x4x3xi8=-90 60 90 -60 -60 0 90 -60 90 0 60 30 0 0 120 -30 120 90 -90 90 -30 -90 -60 -90
// INPUT: i32=-128
// INPUT: i32=3
// INPUT: 2x2x3xi32=-1 -3 0 4 4 4 -2 -2 2 4 3 -3
// OUTPUT: 2x2x3xi32=-5797 -819 19764 -12272 -5492 41188 -36338 4342 -17734 -31292 33687 17901
func.func @quantized_batch_matmul(%a: tensor<?x?x?xi8>, %b: tensor<?x?x?xi8>, %c: i32, %d: i32, %out: tensor<?x?x?xi32>) -> tensor<?x?x?xi32> {
  %r = linalg.quantized_batch_matmul ins(%a, %b, %c, %d : tensor<?x?x?xi8>, tensor<?x?x?xi8>, i32, i32) outs(%out : tensor<?x?x?xi32>) -> tensor<?x?x?xi32>
  return %r : tensor<?x?x?xi32>
}

// CALL: matmul_unsigned
// INPUT: 2x4xi8=2 0 -1 0 0 4 3 -4
// INPUT: 4x3xi8=2 -2 -1 1 4 -4 0 -2 4 0 3 3
// INPUT: 2x3xi32=-4 2 3 3 4 2
// OUTPUT: 2x3xi32=0 65280 1533 7 1538 1778
func.func @matmul_unsigned(%a: tensor<?x?xi8>, %b: tensor<?x?xi8>, %out: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = linalg.matmul_unsigned ins(%a, %b : tensor<?x?xi8>, tensor<?x?xi8>) outs(%out : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: unsigned_to_float
// INPUT: 2x4xi8=3 2 -2 3 2 2 4 2
// INPUT: 4x3xi8=-1 -2 -2 -3 -4 2 3 -3 -1 4 3 1
// INPUT: 2x3xf32=4 -2 3 4 1 -3
// OUTPUT: 2x3xf32=2049 65535 65542 1040 2031 1531
func.func @unsigned_to_float(%a: tensor<?x?xi8>, %b: tensor<?x?xi8>, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %b : tensor<?x?xi8>, tensor<?x?xi8>) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CALL: booleans
// INPUT: 2x3xi1=0 1 0 0 0 1
// INPUT: 3x3xi1=0 1 0 1 0 0 1 1 0
// INPUT: 2x3xi1=0
// OUTPUT: 2x3xi1=1 0 0 1 1 0
func.func @booleans(%a: tensor<?x?xi1>, %b: tensor<?x?xi1>, %out: tensor<?x?xi1>) -> tensor<?x?xi1> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xi1>, tensor<?x?xi1>) outs(%out : tensor<?x?xi1>) -> tensor<?x?xi1>
  return %r : tensor<?x?xi1>
}

// CALL: broadcast_and_transposed
// INPUT: 4xf32=2 3 1 3
// INPUT: 3x4xf32=4 -3 -1 -2 -1 -4 2 -2 3 2 -1 0
// INPUT: 2x3xf64=2 -1 -3 -4 0 0
// OUTPUT: 2x3xf64=-6 -19 8 -12 -18 11
func.func @broadcast_and_transposed(%a: tensor<?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?xf64>) -> tensor<?x?xf64> {
  %r = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>] ins(%a, %b : tensor<?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?xf64>) -> tensor<?x?xf64>
  return %r : tensor<?x?xf64>
}

// CALL: contract
// INPUT: 4x2x2xf32=2 -3 -4 2 2 3 -4 1 4 2 0 0 -1 -4 2 0
// INPUT: 3x2x4xf32=0 4 2 4 -4 4 1 -1 1 -4 4 1 -4 4 0 -3 1 -4 0 2 -4 3 1 -2
// INPUT: 3x2xf32=-3 -4 -3 -2 3 0
// OUTPUT: 3x2xf32=7 -8 0 -17 -5 -28
func.func @contract(%a: tensor<?x?x?xf32>, %b: tensor<?x?x?xf32>, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.contract indexing_maps = [affine_map<(b, m, n, k) -> (k, b, m)>, affine_map<(b, m, n, k) -> (n, b, k)>, affine_map<(b, m, n, k) -> (n, m)>] ins(%a, %b : tensor<?x?x?xf32>, tensor<?x?x?xf32>) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// 4097 squared is 2^24 + 8193, which only a fused multiply-add keeps whole. These values follow from that.
// CALL: rounding
// INPUT: 1x1xf32=4097
// INPUT: 1x1xf32=4097
// INPUT: 1x1xf32=-1.6777216e+07
// OUTPUT: 1x1xf32=8193
// CALL: rounding
// INPUT: 1x0xf32
// INPUT: 0x1xf32
// INPUT: 1x1xf32=7
// OUTPUT: 1x1xf32=7
// CALL: rounding
// INPUT: 2x3xf32=1
// INPUT: 4x2xf32=1
// INPUT: 2x2xf32=0
// ERROR: dimension 0 of operand 1 has size 4, but its loop has 3 steps
func.func @rounding(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// The sum is rounded to f16 once. Rounding each step would leave 2048.
// CALL: halves
// INPUT: 1x3xf16=2048 1 1
// INPUT: 3x1xf16=1
// INPUT: 1x1xf16=0
// OUTPUT: 1x1xf16=2050
func.func @halves(%a: tensor<1x3xf16>, %b: tensor<3x1xf16>, %out: tensor<1x1xf16>) -> tensor<1x1xf16> {
  %r = linalg.matmul ins(%a, %b : tensor<1x3xf16>, tensor<3x1xf16>) outs(%out : tensor<1x1xf16>) -> tensor<1x1xf16>
  return %r : tensor<1x1xf16>
}
