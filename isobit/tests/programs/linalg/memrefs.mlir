// Structured ops on memrefs. The expected values come from running the lowering of MLIR 22.

// CALL: elementwise
// INPUT: 3x2xi32=4 -3 0 -2 4 -3
// INPUT: 2x3xi32=-3 2 -3 4 2 3
// OUTPUT: 3x2xi32=4 -3 0 -2 4 -3
// OUTPUT: 2x3xi32=1 2 1 1 0 0
func.func @elementwise(%in0: memref<?x?xi32>, %out0: memref<?x?xi32>) {
  linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]}
      ins(%in0 : memref<?x?xi32>) outs(%out0 : memref<?x?xi32>) {
  ^bb0(%x: i32, %p: i32):
    %0 = arith.addi %x, %p : i32
    linalg.yield %0 : i32
  }
  return
}

// Each iteration sees what the one before it wrote.
// CALL: overlapping_copy
// INPUT: 5xi32=1 2 3 4 5
// OUTPUT: 5xi32=1 3 6 10 15
func.func @overlapping_copy(%x: memref<5xi32>) {
  %front = memref.subview %x[0] [4] [1] : memref<5xi32> to memref<4xi32, strided<[1]>>
  %back = memref.subview %x[1] [4] [1] : memref<5xi32> to memref<4xi32, strided<[1], offset: 1>>
  linalg.add ins(%front, %back : memref<4xi32, strided<[1]>>, memref<4xi32, strided<[1], offset: 1>>)
      outs(%back : memref<4xi32, strided<[1], offset: 1>>)
  return
}

// CALL: product_in_place
// INPUT: 2x2xf32=1 2 3 4
// OUTPUT: 2x2xf32=8 90 135 1.4773187e+08
func.func @product_in_place(%x: memref<2x2xf32>) {
  linalg.matmul ins(%x, %x : memref<2x2xf32>, memref<2x2xf32>) outs(%x : memref<2x2xf32>)
  return
}

// CALL: sum_in_place
// INPUT: 3xf32=1 2 4
// OUTPUT: 3xf32=1 2 14
func.func @sum_in_place(%x: memref<3xf32>) {
  %last = memref.subview %x[2] [1] [1] : memref<3xf32> to memref<f32, strided<[], offset: 2>>
  linalg.reduce { arith.addf } ins(%x : memref<3xf32>) outs(%last : memref<f32, strided<[], offset: 2>>) dimensions = [0]
  return
}

// Values from the definition.
// CALL: body_that_stores
// INPUT: 3xi32=1 2 4
// INPUT: i32=10
// OUTPUT: 3xi32=10 11 13
// OUTPUT: i32=17
func.func @body_that_stores(%x: tensor<?xi32>, %total: memref<i32>) -> tensor<?xi32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<?xi32>) {
  ^bb0(%p: i32):
    %0 = memref.load %total[] : memref<i32>
    %1 = arith.addi %0, %p : i32
    memref.store %1, %total[] : memref<i32>
    linalg.yield %0 : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

// Memrefs that do not overlap give the bits of tensors.
// CALL: same_bits
// INPUT: 1x40x15xf32=random(-1, 1)
// INPUT: 2x40x7xf32=random(-1, 1)
// INPUT: 1x2x9xf32=0
// INPUT: 1xf32=0
// OUTPUT: i1=1
// OUTPUT: i1=1
// OUTPUT: 1x40x15xf32=any
// OUTPUT: 2x40x7xf32=any
// OUTPUT: 1x2x9xf32=any
// OUTPUT: 1xf32=any
func.func @same_bits(%x: memref<?x?x?xf32>, %w: memref<?x?x?xf32>, %conv: memref<1x2x9xf32>, %sum: memref<1xf32>) -> (i1, i1) {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %xt = bufferization.to_tensor %x : memref<?x?x?xf32> to tensor<?x?x?xf32>
  %wt = bufferization.to_tensor %w : memref<?x?x?xf32> to tensor<?x?x?xf32>
  %conv_zero = arith.constant dense<0.0> : tensor<1x2x9xf32>
  %sum_zero = arith.constant dense<0.0> : tensor<1xf32>
  %convt = linalg.conv_1d_ncw_fcw ins(%xt, %wt : tensor<?x?x?xf32>, tensor<?x?x?xf32>)
      outs(%conv_zero : tensor<1x2x9xf32>) -> tensor<1x2x9xf32>
  %sumt = linalg.reduce { arith.addf } ins(%xt : tensor<?x?x?xf32>) outs(%sum_zero : tensor<1xf32>) dimensions = [1, 2]
  linalg.conv_1d_ncw_fcw ins(%x, %w : memref<?x?x?xf32>, memref<?x?x?xf32>) outs(%conv : memref<1x2x9xf32>)
  linalg.reduce { arith.addf } ins(%x : memref<?x?x?xf32>) outs(%sum : memref<1xf32>) dimensions = [1, 2]
  %0 = tensor.extract %convt[%c0, %c0, %c8] : tensor<1x2x9xf32>
  %1 = memref.load %conv[%c0, %c0, %c8] : memref<1x2x9xf32>
  %2 = tensor.extract %sumt[%c0] : tensor<1xf32>
  %3 = memref.load %sum[%c0] : memref<1xf32>
  %same_conv = arith.cmpf oeq, %0, %1 : f32
  %same_sum = arith.cmpf oeq, %2, %3 : f32
  return %same_conv, %same_sum : i1, i1
}
