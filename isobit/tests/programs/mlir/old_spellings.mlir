// As MLIR wrote programs from 2020 to 2023.
#rows = affine_map<(d0)[s0] -> (d0 + s0)>
!row = type memref<2xf32, #rows>

// CALL: standard
// INPUT: 2x2xf32=1 2 3 4
// OUTPUT: f32=7
func @standard(%x: memref<2x2xf32, offset: 0, strides: [2, 1]>) -> f32 {
  %c0 = constant 0 : index
  %c1 = constant 1 : index
  %c2 = std.constant 2 : index
  %zero = constant 0.0 : f32
  %row = memref.subview %x[%c1, 0] [1, 2] [1, 1] : memref<2x2xf32, offset: 0, strides: [2, 1]> to !row
  %sum = scf.parallel (%i) = (%c0) to (%c2) step (%c1) init (%zero) -> f32 {
    %v = load %row[%i] : !row
    scf.reduce(%v) : f32 {
    ^bb0(%a: f32, %b: f32):  // no predecessors
      %0 = addf %a, %b : f32
      scf.reduce.return %0 : f32
    }
    scf.yield
  }
  %is_positive = cmpf "ogt", %sum, %zero : f32
  cond_br %is_positive, ^bb1(%sum : f32), ^bb1(%zero : f32)
^bb1(%r: f32):
  return %r : f32
}

// CALL: tensors
// INPUT: 4xf32=-1 2 -3 4
// OUTPUT: 2x2xf32=0 2 0 4
// OUTPUT: 2xf32=2 -3
builtin.func @tensors(%x: tensor<?xf32>) -> (tensor<?x2xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %zeros = linalg.init_tensor [%n] : tensor<?xf32>
  %positive = arith.maxf %x, %zeros : tensor<?xf32>
  %buffer = bufferization.to_memref %positive : memref<?xf32>
  %again = bufferization.to_tensor %buffer : memref<?xf32>
  %0 = tensor.expand_shape %again [[0, 1]] : tensor<?xf32> into tensor<?x2xf32>
  %1 = "tensor.extract_slice"(%x, %c2) {operand_segment_sizes = dense<[1, 0, 1, 0]> : vector<4xi32>,
      static_offsets = [1], static_sizes = [-1], static_strides = [1]} : (tensor<?xf32>, index) -> tensor<?xf32>
  return %0, %1 : tensor<?x2xf32>, tensor<?xf32>
}
