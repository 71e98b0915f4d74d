// CALL: same_buffer
// INPUT: i64=0
// OUTPUT: i1=1
// OUTPUT: i1=1
// CALL: same_buffer
// INPUT: i64=2
// OUTPUT: i1=0
// OUTPUT: i1=0
func.func @same_buffer(%trips: index) -> (i1, i1) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  %first = memref.alloc() : memref<2xf32>
  %r:2 = scf.for %i = %c0 to %trips step %c1 iter_args(%old = %first, %new = %first) -> (memref<2xf32>, memref<2xf32>) {
    %fresh = bufferization.clone %new : memref<2xf32> to memref<2xf32>
    scf.yield %new, %fresh : memref<2xf32>, memref<2xf32>
  }
  %view = memref.subview %r#1[1] [1] [1] : memref<2xf32> to memref<1xf32, strided<[1], offset: 1>>
  %a = memref.extract_aligned_pointer_as_index %r#0 : memref<2xf32> -> index
  %b = memref.extract_aligned_pointer_as_index %view : memref<1xf32, strided<[1], offset: 1>> -> index
  %is_same = arith.cmpi eq, %a, %b : index
  %is_owner = bufferization.dealloc (%r#0 : memref<2xf32>) if (%true) retain (%r#1 : memref<2xf32>)
  return %is_same, %is_owner : i1, i1
}
