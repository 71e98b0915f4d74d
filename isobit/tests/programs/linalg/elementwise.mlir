// The named elementwise ops and the rearrangements. The expected values come from running the lowering of MLIR 22.

// CALL: abs
// INPUT: 5xf32=-2.5 -0.5 0.25 1.5 3
// INPUT: 5xf32=0
// OUTPUT: 5xf32=2.5 0.5 0.25 1.5 3
func.func @abs(%a: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.abs ins(%a : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: ceil
// INPUT: 5xf32=-2.5 -0.5 0.25 1.5 3
// INPUT: 5xf32=0
// OUTPUT: 5xf32=-2 -0 1 2 3
func.func @ceil(%a: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.ceil ins(%a : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: floor
// INPUT: 5xf32=-2.5 -0.5 0.25 1.5 3
// INPUT: 5xf32=0
// OUTPUT: 5xf32=-3 -1 0 1 3
func.func @floor(%a: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.floor ins(%a : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: negf
// INPUT: 5xf32=-2.5 -0.5 0.25 1.5 3
// INPUT: 5xf32=0
// OUTPUT: 5xf32=2.5 0.5 -0.25 -1.5 -3
func.func @negf(%a: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.negf ins(%a : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: reciprocal
// INPUT: 5xf32=-2.5 -0.5 0.25 1.5 3
// INPUT: 5xf32=0
// OUTPUT: 5xf32=-0.4 -2 4 0.6666667 0.33333334
func.func @reciprocal(%a: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.reciprocal ins(%a : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: round
// INPUT: 5xf32=-2.5 -0.5 0.25 1.5 3
// INPUT: 5xf32=0
// OUTPUT: 5xf32=-3 -1 0 2 3
func.func @round(%a: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.round ins(%a : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: square
// INPUT: 5xf32=-2.5 -0.5 0.25 1.5 3
// INPUT: 5xf32=0
// OUTPUT: 5xf32=6.25 0.25 0.0625 2.25 9
func.func @square(%a: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.square ins(%a : tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// Rounding to f16 hides the last bits, in which libraries differ.
// CALL: roots
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=0.5 1 1.4140625 3
// OUTPUT: 4xf16=2 1 0.70703125 0.33325195
// OUTPUT: 4xf16=0.70703125 1 4 inf
func.func @roots(%x: tensor<4xf32>) -> (tensor<4xf16>, tensor<4xf16>, tensor<4xf16>) {
  %f0 = linalg.sqrt ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %h0 = arith.truncf %f0 : tensor<4xf32> to tensor<4xf16>
  %f1 = linalg.rsqrt ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %h1 = arith.truncf %f1 : tensor<4xf32> to tensor<4xf16>
  %f2 = linalg.powf ins(%x, %x : tensor<4xf32>, tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %h2 = arith.truncf %f2 : tensor<4xf32> to tensor<4xf16>
  return %h0, %h1, %h2 : tensor<4xf16>, tensor<4xf16>, tensor<4xf16>
}

// CALL: transcendental
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=1.2841797 2.71875 7.390625 8104
// OUTPUT: 4xf16=-1.3867188 0 0.6933594 2.1972656
// OUTPUT: 4xf16=0.24487305 0.76171875 0.9638672 1
// OUTPUT: 4xf16=0.2763672 0.84277344 0.9951172 1
func.func @transcendental(%x: tensor<4xf32>) -> (tensor<4xf16>, tensor<4xf16>, tensor<4xf16>, tensor<4xf16>) {
  %f0 = linalg.exp ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %h0 = arith.truncf %f0 : tensor<4xf32> to tensor<4xf16>
  %f1 = linalg.log ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %h1 = arith.truncf %f1 : tensor<4xf32> to tensor<4xf16>
  %f2 = linalg.tanh ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %h2 = arith.truncf %f2 : tensor<4xf32> to tensor<4xf16>
  %f3 = linalg.erf ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %h3 = arith.truncf %f3 : tensor<4xf32> to tensor<4xf16>
  return %h0, %h1, %h2, %h3 : tensor<4xf16>, tensor<4xf16>, tensor<4xf16>, tensor<4xf16>
}

// The spellings of IREE 3.14 and of MLIR 20, with values from NumPy.
// CALL: kinds
// INPUT: 4xf32=0.25 1 2 9
// OUTPUT: 4xf16=0.24743652 0.8413086 0.9091797 0.41210938
// OUTPUT: 4xf16=0.22314453 0.6933594 1.0986328 2.3027344
// OUTPUT: 4xf16=-1.3867188 0 0.6933594 2.1972656
func.func @kinds(%x: tensor<4xf32>) -> (tensor<4xf16>, tensor<4xf16>, tensor<4xf16>) {
  %f0 = linalg.elementwise <sin> ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %h0 = arith.truncf %f0 : tensor<4xf32> to tensor<4xf16>
  %f1 = linalg.elementwise <log1p> ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %h1 = arith.truncf %f1 : tensor<4xf32> to tensor<4xf16>
  %f2 = linalg.elemwise_unary {fun = #linalg.unary_fn<log>} ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  %h2 = arith.truncf %f2 : tensor<4xf32> to tensor<4xf16>
  return %h0, %h1, %h2 : tensor<4xf16>, tensor<4xf16>, tensor<4xf16>
}

// CALL: add
// INPUT: 4xf32=1 -6 nan -0
// INPUT: 4xf32=4 3 2 0
// INPUT: 4xf32=0
// OUTPUT: 4xf32=5 -3 nan 0
func.func @add(%a: tensor<?xf32>, %b: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.add ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: sub
// INPUT: 4xf32=1 -6 nan -0
// INPUT: 4xf32=4 3 2 0
// INPUT: 4xf32=0
// OUTPUT: 4xf32=-3 -9 nan -0
func.func @sub(%a: tensor<?xf32>, %b: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.sub ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: mul
// INPUT: 4xf32=1 -6 nan -0
// INPUT: 4xf32=4 3 2 0
// INPUT: 4xf32=0
// OUTPUT: 4xf32=4 -18 nan -0
func.func @mul(%a: tensor<?xf32>, %b: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.mul ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: div
// INPUT: 4xf32=1 -6 nan -0
// INPUT: 4xf32=4 3 2 0
// INPUT: 4xf32=0
// OUTPUT: 4xf32=0.25 -2 nan nan
func.func @div(%a: tensor<?xf32>, %b: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.div ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: max
// INPUT: 4xf32=1 -6 nan -0
// INPUT: 4xf32=4 3 2 0
// INPUT: 4xf32=0
// OUTPUT: 4xf32=4 3 nan 0
func.func @max(%a: tensor<?xf32>, %b: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.max ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: min
// INPUT: 4xf32=1 -6 nan -0
// INPUT: 4xf32=4 3 2 0
// INPUT: 4xf32=0
// OUTPUT: 4xf32=1 -6 nan -0
func.func @min(%a: tensor<?xf32>, %b: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.min ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: div_of_integers
// INPUT: 3xi8=7 -7 100
// INPUT: 3xi8=2 2 -3
// INPUT: 3xi8=0
// OUTPUT: 3xi8=3 -3 -33
func.func @div_of_integers(%a: tensor<?xi8>, %b: tensor<?xi8>, %out: tensor<?xi8>) -> tensor<?xi8> {
  %r = linalg.div ins(%a, %b : tensor<?xi8>, tensor<?xi8>) outs(%out : tensor<?xi8>) -> tensor<?xi8>
  return %r : tensor<?xi8>
}

// CALL: div_unsigned_of_integers
// INPUT: 3xi8=7 -7 100
// INPUT: 3xi8=2 2 -3
// INPUT: 3xi8=0
// OUTPUT: 3xi8=3 124 0
func.func @div_unsigned_of_integers(%a: tensor<?xi8>, %b: tensor<?xi8>, %out: tensor<?xi8>) -> tensor<?xi8> {
  %r = linalg.div_unsigned ins(%a, %b : tensor<?xi8>, tensor<?xi8>) outs(%out : tensor<?xi8>) -> tensor<?xi8>
  return %r : tensor<?xi8>
}

// CALL: max_of_integers
// INPUT: 3xi8=7 -7 100
// INPUT: 3xi8=2 2 -3
// INPUT: 3xi8=0
// OUTPUT: 3xi8=7 2 100
func.func @max_of_integers(%a: tensor<?xi8>, %b: tensor<?xi8>, %out: tensor<?xi8>) -> tensor<?xi8> {
  %r = linalg.max ins(%a, %b : tensor<?xi8>, tensor<?xi8>) outs(%out : tensor<?xi8>) -> tensor<?xi8>
  return %r : tensor<?xi8>
}

// CALL: select
// INPUT: 3xi1=1 0 1
// INPUT: 3xi32=-2 -2 -1
// INPUT: 3xi32=1 4 -3
// INPUT: 3xi32=0
// OUTPUT: 3xi32=-2 4 -1
func.func @select(%a: tensor<?xi1>, %b: tensor<?xi32>, %c: tensor<?xi32>, %out: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.select ins(%a, %b, %c : tensor<?xi1>, tensor<?xi32>, tensor<?xi32>) outs(%out : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CALL: copy
// INPUT: 5xf32=-2.5 -0.5 0.25 1.5 3
// INPUT: 5xi16=0
// OUTPUT: 5xi16=-2 0 0 1 3
func.func @copy(%a: tensor<?xf32>, %out: tensor<?xi16>) -> tensor<?xi16> {
  %r = linalg.copy ins(%a : tensor<?xf32>) outs(%out : tensor<?xi16>) -> tensor<?xi16>
  return %r : tensor<?xi16>
}

// CALL: copy_unsigned
// INPUT: 2xi8=-1 5
// INPUT: 2xi32=0
// OUTPUT: 2xi32=255 5
func.func @copy_unsigned(%a: tensor<?xi8>, %out: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%a : tensor<?xi8>) outs(%out : tensor<?xi32>) -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// CALL: fill
// INPUT: f32=2.5
// INPUT: 2x2xf32=0
// OUTPUT: 2x2xf32=2.5
func.func @fill(%a: f32, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.fill ins(%a : f32) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CALL: fill_rng_2d
// INPUT: f64=-1
// INPUT: f64=3
// INPUT: i32=42
// INPUT: 2x3xf32=0
// OUTPUT: 2x3xf32=0.03963748 1.0673661 2.0950947 -0.919188 0.10854065 1.1362693
func.func @fill_rng_2d(%a: f64, %b: f64, %c: i32, %out: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.fill_rng_2d ins(%a, %b, %c : f64, f64, i32) outs(%out : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CALL: elementwise
// INPUT: 3x2xi32=-1 -2 1 3 4 0
// INPUT: 3xi32=-2 -3 3
// INPUT: 2x3xi32=0
// OUTPUT: 2x3xi32=-2 1 3 -2 3 0
func.func @elementwise(%a: tensor<?x?xi32>, %b: tensor<?xi32>, %out: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %r = linalg.elementwise kind=#linalg.elementwise_kind<min_unsigned> indexing_maps = [affine_map<(m, n) -> (n, m)>, affine_map<(m, n) -> (n)>, affine_map<(m, n) -> (m, n)>] ins(%a, %b : tensor<?x?xi32>, tensor<?xi32>) outs(%out : tensor<?x?xi32>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CALL: elemwise_binary
// INPUT: 3xf32=-2 3 -4
// INPUT: 3xf32=4 1 2
// INPUT: 3xf32=0
// OUTPUT: 3xf32=-6 2 -6
func.func @elemwise_binary(%a: tensor<?xf32>, %b: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.elemwise_binary {fun = #linalg.binary_fn<sub>} ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%out : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CALL: map
// INPUT: 3xf32=-4 4 -1
// INPUT: 3xf32=-2 3 0
// INPUT: 3xf32=0
// OUTPUT: 3xf32=-2 1 -1
func.func @map(%a: tensor<?xf32>, %b: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.map { arith.subf } ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%out : tensor<?xf32>)
  return %r : tensor<?xf32>
}

// CALL: map_with_attribute
// INPUT: 3xi32=-3 -3 -1
// INPUT: 3xi32=-4 0 -1
// INPUT: 3xi1=0
// OUTPUT: 3xi1=0 1 0
func.func @map_with_attribute(%a: tensor<?xi32>, %b: tensor<?xi32>, %out: tensor<?xi1>) -> tensor<?xi1> {
  %r = linalg.map { arith.cmpi {predicate = 2 : i64} } ins(%a, %b : tensor<?xi32>, tensor<?xi32>) outs(%out : tensor<?xi1>)
  return %r : tensor<?xi1>
}

// CALL: map_with_body
// INPUT: 3xf32=1 2 -3
// INPUT: 3xf32=0
// OUTPUT: 3xf32=1 4 9
func.func @map_with_body(%a: tensor<?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.map ins(%a : tensor<?xf32>) outs(%out : tensor<?xf32>) (%x: f32) {
    %y = arith.mulf %x, %x : f32
    linalg.yield %y : f32
  }
  return %r : tensor<?xf32>
}

// CALL: reduce
// INPUT: 2x3x2xf32=3 3 -4 2 4 -1 -2 0 -2 -3 3 1
// INPUT: 3xf32=4 2 2
// OUTPUT: 3xf32=0 9 -5
func.func @reduce(%a: tensor<?x?x?xf32>, %out: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.reduce { arith.subf } ins(%a : tensor<?x?x?xf32>) outs(%out : tensor<?xf32>) dimensions = [0, 2]
  return %r : tensor<?xf32>
}

// CALL: reduce_with_body
// INPUT: 2x3x2xi32=3 -2 -3 0 4 3 2 -1 -3 3 -1 3
// INPUT: 2xi32=-3 0
// OUTPUT: 2xi32=2 3
func.func @reduce_with_body(%a: tensor<?x?x?xi32>, %out: tensor<?xi32>) -> tensor<?xi32> {
  %r = linalg.reduce ins(%a : tensor<?x?x?xi32>) outs(%out : tensor<?xi32>) dimensions = [1, 2] (%x: i32, %sum: i32) {
    %y = arith.addi %x, %sum : i32
    linalg.yield %y : i32
  }
  return %r : tensor<?xi32>
}

// CALL: transpose
// INPUT: 2x3x4xi8=3 4 -4 -1 -2 2 3 1 2 -2 -4 0 -4 1 1 0 3 -4 -1 4 -2 4 -4 -4
// INPUT: 3x4x2xi8=0
// OUTPUT: 3x4x2xi8=3 -4 4 1 -4 1 -1 0 -2 3 2 -4 3 -1 1 4 2 -2 -2 4 -4 -4 0 -4
func.func @transpose(%a: tensor<?x?x?xi8>, %out: tensor<?x?x?xi8>) -> tensor<?x?x?xi8> {
  %r = linalg.transpose ins(%a : tensor<?x?x?xi8>) outs(%out : tensor<?x?x?xi8>) permutation = [1, 2, 0]
  return %r : tensor<?x?x?xi8>
}

// CALL: broadcast
// INPUT: 3xi8=-3 4 1
// INPUT: 2x3x2xi8=0
// OUTPUT: 2x3x2xi8=-3 -3 4 4 1 1 -3 -3 4 4 1 1
func.func @broadcast(%a: tensor<?xi8>, %out: tensor<?x?x?xi8>) -> tensor<?x?x?xi8> {
  %r = linalg.broadcast ins(%a : tensor<?xi8>) outs(%out : tensor<?x?x?xi8>) dimensions = [0, 2]
  return %r : tensor<?x?x?xi8>
}

// Values from the definitions.
// CALL: early_forms
// INPUT: i32=7
// INPUT: 2xi32=0
// INPUT: 2xi32=0
// OUTPUT: 2xi32=7
// OUTPUT: 2xi32=7
func.func @early_forms(%x: i32, %to: memref<2xi32>, %out: tensor<2xi32>) -> tensor<2xi32> {
  %from = memref.alloc() : memref<2xi32>
  linalg.fill(%x, %from) : i32, memref<2xi32>
  linalg.copy(%from, %to) : memref<2xi32>, memref<2xi32>
  %r = linalg.fill(%x, %out) : i32, tensor<2xi32> -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// Values from the definition.
// CALL: softmax
// INPUT: 2x2xf32=500 -inf 500 3
// OUTPUT: 2x2xf32=0.5 0 0.5 1
func.func @softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.softmax dimension(0) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}
