// CALL: expressions
// INPUT: i64=-7
// OUTPUT: i64=-3
// OUTPUT: i64=-2
// OUTPUT: i64=2
// OUTPUT: i64=15
func.func @expressions(%x: index) -> (index, index, index, index) {
  %0 = affine.apply affine_map<(i) -> (i floordiv 3)>(%x)
  %1 = affine.apply affine_map<()[n] -> (n ceildiv 3)>()[%x]
  %2 = affine.apply affine_map<(i) -> (i mod 3)>(%x)
  %3 = affine.max affine_map<(i)[n] -> (-i, 1 - 2 * n, 4)>(%x)[%x]
  return %0, %1, %2, %3 : index, index, index, index
}

#on_or_below_diagonal = affine_set<(i, j) : (i - j >= 0)>

// CALL: lower_triangle_sum
// INPUT: 3x3xi32=1 2 3 4 5 6 7 8 9
// OUTPUT: i32=34
func.func @lower_triangle_sum(%x: memref<?x?xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %x, %c0 : memref<?x?xi32>
  %total = affine.for %tile = 0 to %n step 2 iter_args(%sum = %zero) -> (i32) {
    %part = affine.parallel (%i, %j) = (%tile, 0) to (min(%tile + 2, symbol(%n)), symbol(%n)) reduce ("addi") -> (i32) {
      %term = affine.if #on_or_below_diagonal(%i, %j) -> i32 {
        %0 = affine.load %x[%i, %j] : memref<?x?xi32>
        affine.yield %0 : i32
      } else {
        affine.yield %zero : i32
      }
      affine.yield %term : i32
    }
    %next = arith.addi %sum, %part : i32
    affine.yield %next : i32
  }
  return %total : i32
}

// CALL: reverse
// INPUT: 3xf32=1 2 3
// INPUT: i64=3
// OUTPUT: 3xf32=3 2 1
// CALL: reverse
// INPUT: 3xf32=1 2 3
// INPUT: i64=4
// ERROR: index 3 is out of range
func.func @reverse(%x: memref<?xf32>, %n: index) -> memref<?xf32> {
  %r = memref.alloc(%n) : memref<?xf32>
  affine.for %i = max affine_map<() -> (0, -1)>() to min affine_map<()[n] -> (n, 100)>()[%n] {
    affine.prefetch %x[%i + 8], read, locality<1>, data : memref<?xf32>
    %0 = affine.load %x[symbol(%n) - %i - 1] : memref<?xf32>
    affine.store %0, %r[%i] : memref<?xf32>
  }
  return %r : memref<?xf32>
}

// CALL: digits
// INPUT: i64=1234
// INPUT: i64=10
// OUTPUT: i64=12
// OUTPUT: i64=3
// OUTPUT: i64=4
// OUTPUT: i64=403
func.func @digits(%x: index, %base: index) -> (index, index, index, index) {
  %d:3 = affine.delinearize_index %x into (%base, 10) : index, index, index
  %0 = affine.linearize_index disjoint [%d#2, %d#1] by (10, 100) : index
  return %d#0, %d#1, %d#2, %0 : index, index, index, index
}

// CALL: dma
// INPUT: 4xi32=1 2 3 4
// OUTPUT: 2xi32=2 3
func.func @dma(%x: memref<4xi32>) -> memref<2xi32, 1> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %near = memref.alloc() : memref<2xi32, 1>
  %tag = memref.alloc() : memref<1xi32>
  affine.dma_start %x[%c0 + 1], %near[0], %tag[%c0], %c2 : memref<4xi32>, memref<2xi32, 1>, memref<1xi32>
  affine.dma_wait %tag[%c0], %c2 : memref<1xi32>
  return %near : memref<2xi32, 1>
}

// CALL: strided_dma
// INPUT: 3x3xi32=1 2 3 4 5 6 7 8 9
// OUTPUT: 2x2xi32=5 6 8 9
func.func @strided_dma(%x: memref<3x3xi32>) -> memref<2x2xi32, 1> {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %near = memref.alloc() : memref<2x2xi32, 1>
  %tag = memref.alloc() : memref<1xi32>
  affine.dma_start %x[1, 1], %near[0, 0], %tag[0], %c4, %c3, %c2 : memref<3x3xi32>, memref<2x2xi32, 1>, memref<1xi32>
  return %near : memref<2x2xi32, 1>
}

// CALL: vectors
// INPUT: 2x3xf32=1 2 3 4 5 6
// OUTPUT: 2x3xf32=1 2 3 4 9 6
// CALL: vectors
// INPUT: 2x2xf32=1 2 3 4
// ERROR: leaves a dimension of size 2
func.func @vectors(%x: memref<2x?xf32>) {
  %0 = affine.vector_load %x[0, 1] : memref<2x?xf32>, vector<2xf32>
  %1 = arith.mulf %0, %0 : vector<2xf32>
  affine.vector_store %1, %x[1, 0] : memref<2x?xf32>, vector<2xf32>
  return
}
