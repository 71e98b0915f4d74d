// CALL: transposed
// INPUT: 2x3xi32=1 2 3 4 5 6
// OUTPUT: 3x2xi32=1 4 2 5 3 6
func.func @transposed(%x: memref<?x?xi32>) -> memref<?x?xi32, strided<[1, ?]>> {
  %0 = memref.transpose %x (i, j) -> (j, i) : memref<?x?xi32> to memref<?x?xi32, strided<[1, ?]>>
  return %0 : memref<?x?xi32, strided<[1, ?]>>
}

// CALL: shift_in_place
// INPUT: 5xi32=1 2 3 4 5
// OUTPUT: 5xi32=1 1 2 3 4
// CALL: shift_in_place
// INPUT: 4xi32=1 2 3 4
// ERROR: leaves a dimension of size 4
func.func @shift_in_place(%x: memref<?xi32>) {
  %from = memref.subview %x[0] [4] [1] : memref<?xi32> to memref<4xi32, strided<[1]>>
  %to = memref.subview %x[1] [4] [1] : memref<?xi32> to memref<4xi32, strided<[1], offset: 1>>
  memref.copy %from, %to : memref<4xi32, strided<[1]>> to memref<4xi32, strided<[1], offset: 1>>
  return
}

// CALL: merge_rows
// INPUT: 2x2xi8=1 2 3 4
// INPUT: i64=2
// OUTPUT: 4xi8=1 2 3 4
// CALL: merge_rows
// INPUT: 2x3xi8=1 2 3 4 5 6
// INPUT: i64=1
// OUTPUT: 2xi8=1 4
// CALL: merge_rows
// INPUT: 2x3xi8=1 2 3 4 5 6
// INPUT: i64=2
// ERROR: not contiguous
func.func @merge_rows(%x: memref<2x?xi8>, %columns: index) -> memref<?xi8, strided<[?]>> {
  %0 = memref.subview %x[0, 0] [2, %columns] [1, 1] : memref<2x?xi8> to memref<2x?xi8, strided<[?, 1]>>
  %1 = memref.collapse_shape %0 [[0, 1]] : memref<2x?xi8, strided<[?, 1]>> into memref<?xi8, strided<[?]>>
  return %1 : memref<?xi8, strided<[?]>>
}

// CALL: reinterpret
// INPUT: 2x2xi32=1 2 3 4
// INPUT: i64=3
// INPUT: i64=-1
// OUTPUT: 3xi32=4 3 2
// CALL: reinterpret
// INPUT: 2x2xi32=1 2 3 4
// INPUT: i64=0
// INPUT: i64=2
// ERROR: a view of elements 0 to 4 leaves its buffer of 4 elements
// CALL: reinterpret
// INPUT: 2x2xi32=1 2 3 4
// INPUT: i64=0
// INPUT: i64=-9223372036854775808
// ERROR: leaves its buffer
func.func @reinterpret(%x: memref<*xi32>, %offset: index, %stride: index) -> memref<3xi32, strided<[?], offset: ?>> {
  %0 = memref.reinterpret_cast %x to offset: [%offset], sizes: [3], strides: [%stride]
      : memref<*xi32> to memref<3xi32, strided<[?], offset: ?>>
  return %0 : memref<3xi32, strided<[?], offset: ?>>
}

// CALL: base
// INPUT: 2x3xi32=9 2 3 4 5 6
// OUTPUT: i32=9
// OUTPUT: i64=3
// CALL: base
// INPUT: 0x3xi32=
// ERROR: leaves its buffer
func.func @base(%x: memref<?x?xi32>) -> (i32, index) {
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %x
      : memref<?x?xi32> -> memref<i32>, index, index, index, index, index
  %first = memref.load %base[] : memref<i32>
  return %first, %strides#0 : i32, index
}

// CALL: grow
// INPUT: 2xf32=1 2
// OUTPUT: 2x2xf32=1 2 0 0
func.func @grow(%x: tensor<2xf32>) -> tensor<2x2xf32> {
  %c4 = arith.constant 4 : index
  %shape = arith.constant dense<2> : tensor<2xindex>
  %sizes = bufferization.to_buffer %shape read_only : tensor<2xindex> to memref<2xindex>
  %small = memref.alloc() : memref<2xf32>
  bufferization.materialize_in_destination %x in writable %small : (tensor<2xf32>, memref<2xf32>) -> ()
  %large = memref.realloc %small(%c4) : memref<2xf32> to memref<?xf32>
  %square = memref.reshape %large(%sizes) : (memref<?xf32>, memref<2xindex>) -> memref<2x2xf32>
  %0 = bufferization.to_tensor %square restrict : memref<2x2xf32> to tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CALL: bytes
// INPUT: 6xi8=9 0 0 -128 63 9
// INPUT: i64=1
// OUTPUT: f32=1
// OUTPUT: 6xi8=9 0 0 0 64 9
// CALL: bytes
// INPUT: 6xi8=0 0 0 0 0 0
// INPUT: i64=3
// ERROR: a view of 4 bytes from 3 leaves its buffer of 6 bytes
func.func @bytes(%raw: memref<?xi8>, %shift: index) -> f32 {
  %view = memref.view %raw[%shift][] : memref<?xi8> to memref<f32>
  %old = memref.generic_atomic_rmw %view[] : memref<f32> {
  ^bb0(%current: f32):
    %twice = arith.addf %current, %current : f32
    memref.atomic_yield %twice : f32
  }
  return %old : f32
}

// Two buffers change places in each trip, and a freed one can still be read.
// CALL: swap
// INPUT: i64=3
// OUTPUT: i64=3
func.func @swap(%trips: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : memref<index>
  %b = memref.alloca() : memref<index>
  %r:2 = scf.for %i = %c0 to %trips step %c1 iter_args(%from = %a, %to = %b) -> (memref<index>, memref<index>) {
    %0 = memref.load %from[] : memref<index>
    %1 = arith.addi %0, %c1 : index
    memref.store %1, %to[] : memref<index>
    scf.yield %to, %from : memref<index>, memref<index>
  }
  memref.dealloc %r#0 : memref<index>
  %count = memref.load %r#0[] : memref<index>
  return %count : index
}

// CALL: copy_unranked
// INPUT: 1x2xi16=1 2
// INPUT: 1x2xi16=0 0
// OUTPUT: 1x2xi16=1 2
// OUTPUT: 1x2xi16=1 2
// CALL: copy_unranked
// INPUT: 1x2xi16=1 2
// INPUT: 2xi16=0 0
// ERROR: ranks of the source and the target differ
func.func @copy_unranked(%from: memref<*xi16>, %to: memref<*xi16>) {
  memref.copy %from, %to : memref<*xi16> to memref<*xi16>
  return
}

// CALL: dma
// INPUT: 2x3xi32=1 2 3 4 5 6
// OUTPUT: 4xi32=0 3 4 5
func.func @dma(%x: memref<2x3xi32>) -> memref<4xi32, 1> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %near = memref.alloc() : memref<4xi32, 1>
  %tag = memref.alloc() : memref<1xi32>
  memref.prefetch %x[%c0, %c0], read, locality<3>, data : memref<2x3xi32>
  memref.dma_start %x[%c0, %c2], %near[%c1], %c3, %tag[%c0] : memref<2x3xi32>, memref<4xi32, 1>, memref<1xi32>
  memref.dma_wait %tag[%c0], %c3 : memref<1xi32>
  return %near : memref<4xi32, 1>
}

// A tensor keeps what its memref held when it was made.
// CALL: snapshot
// INPUT: 40xi32=5
// OUTPUT: 40xi32=10
// OUTPUT: 40xi32=0
func.func @snapshot(%x: memref<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xi32>
  %before = bufferization.to_tensor %x : memref<?xi32> to tensor<?xi32>
  %zeros = tensor.empty(%n) : tensor<?xi32>
  bufferization.materialize_in_destination %zeros in writable %x : (tensor<?xi32>, memref<?xi32>) -> ()
  %0 = arith.addi %before, %before : tensor<?xi32>
  return %0 : tensor<?xi32>
}

// The tensor is read from the memref that it is written to, back to front.
// CALL: reverse_through_tensor
// INPUT: 4xi32=1 2 3 4
// OUTPUT: 4xi32=4 3 2 1
func.func @reverse_through_tensor(%x: memref<?xi32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?xi32>
  %reversed = tensor.generate %n {
  ^bb0(%i: index):
    %mirror = affine.apply affine_map<(i)[n] -> (n - i - 1)>(%i)[%n]
    %0 = memref.load %x[%mirror] : memref<?xi32>
    tensor.yield %0 : i32
  } : tensor<?xi32>
  bufferization.materialize_in_destination %reversed in writable %x : (tensor<?xi32>, memref<?xi32>) -> ()
  return
}
