// Attention and Fourier stages. The expected values come from NumPy in f64; f16 results hide the last bits.

// CALL: plain
// INPUT: 2x2x4xf16=-2 -1 0 1 0 1 2 1 -1 1 0 -2 -2 1 -1 0
// INPUT: 2x3x4xf16=-1 -1 -2 -1 2 0 -1 0 2 -1 0 0 1 0 1 0 1 2 -2 0 0 -1 -1 -2
// INPUT: 2x3x2xf16=4 7 1 4 8 8 2 1 6 1 3 4
// INPUT: 2x2x2xf16=0
// OUTPUT: 2x2x2xf16=4.15625 6.9414062 5.2929688 6.515625 3.6445312 2.9960938 5.0117188 1.7607422
// CALL: plain
// INPUT: 2x2x4xf16=-2 -1 0 1 0 1 2 1 -1 1 0 -2 -2 1 -1 0
// INPUT: 2x3x4xf16=-1 -1 -2 -1 2 0 -1 0 2 -1 0 0 1 0 1 0 1 2 -2 0 0 -1 -1 -2
// INPUT: 2x4x2xf16=0
// INPUT: 2x2x2xf16=0
// ERROR: sizes of attention's operands differ: 3 and 4
func.func @plain(%in0: tensor<?x?x?xf16>, %in1: tensor<?x?x?xf16>, %in2: tensor<?x?x?xf16>, %out0: tensor<?x?x?xf16>) -> tensor<?x?x?xf16> {
  %r = tm_tensor.attention
      ins(%in0, %in1, %in2 : tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<?x?x?xf16>) outs(%out0 : tensor<?x?x?xf16>) -> tensor<?x?x?xf16>
  return %r : tensor<?x?x?xf16>
}

// The second row is wholly masked.
// CALL: masked
// INPUT: 2x2x4xf16=-2 -1 0 1 0 1 2 1 -1 1 0 -2 -2 1 -1 0
// INPUT: 2x3x4xf16=-1 -1 -2 -1 2 0 -1 0 2 -1 0 0 1 0 1 0 1 2 -2 0 0 -1 -1 -2
// INPUT: 2x3x2xf16=4 7 1 4 8 8 2 1 6 1 3 4
// INPUT: 1x2x3xi1=1 0 1 0 0 0
// INPUT: 2x2x2xf16=0
// OUTPUT: 2x2x2xf16=4.890625 7.2226562 0 0 2.7304688 3.1933594 0 0
func.func @masked(%in0: tensor<?x?x?xf16>, %in1: tensor<?x?x?xf16>, %in2: tensor<?x?x?xf16>, %in3: tensor<?x?x?xi1>, %out0: tensor<?x?x?xf16>) -> tensor<?x?x?xf16> {
  %r = tm_tensor.attention <scale = 0.25>
      ins(%in0, %in1, %in2, %in3 : tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<?x?x?xi1>) outs(%out0 : tensor<?x?x?xf16>) -> tensor<?x?x?xf16>
  return %r : tensor<?x?x?xf16>
}

// CALL: with_maps
// INPUT: 2x2x4xf16=-2 -1 0 1 0 1 2 1 -1 1 0 -2 -2 1 -1 0
// INPUT: 2x3x4xf16=-1 -1 -2 -1 2 0 -1 0 2 -1 0 0 1 0 1 0 1 2 -2 0 0 -1 -1 -2
// INPUT: 2x2x3xf16=4 1 8 7 4 8 2 6 3 1 1 4
// INPUT: f32=0.5
// INPUT: 2x3xf16=3 -4 1 0 -3 3
// INPUT: 2x2x2xf16=0
// OUTPUT: 2x2x2xf16=4.0976562 7.0234375 2.3515625 2.0390625 7.875 7.9648438 2.9960938 3.9257812
func.func @with_maps(%in0: tensor<?x?x?xf16>, %in1: tensor<?x?x?xf16>, %in2: tensor<?x?x?xf16>, %in3: f32, %in4: tensor<?x?xf16>, %out0: tensor<?x?x?xf16>) -> tensor<?x?x?xf16> {
  %r = iree_linalg_ext.attention {indexing_maps = [affine_map<(b, m, k, j, n) -> (b, m, k)>,
      affine_map<(b, m, k, j, n) -> (b, j, k)>,
      affine_map<(b, m, k, j, n) -> (b, n, j)>,
      affine_map<(b, m, k, j, n) -> ()>,
      affine_map<(b, m, k, j, n) -> (m, j)>,
      affine_map<(b, m, k, j, n) -> (m, b, n)>]}
      ins(%in0, %in1, %in2, %in3, %in4 : tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<?x?x?xf16>, f32, tensor<?x?xf16>) outs(%out0 : tensor<?x?x?xf16>) {
  ^bb0(%score: f32):
    %0 = math.tanh %score : f32
    iree_linalg_ext.yield %0 : f32
  } -> tensor<?x?x?xf16>
  return %r : tensor<?x?x?xf16>
}

// CALL: with_indices
// INPUT: 2x2x4xf16=-2 -1 0 1 0 1 2 1 -1 1 0 -2 -2 1 -1 0
// INPUT: 2x3x4xf16=-1 -1 -2 -1 2 0 -1 0 2 -1 0 0 1 0 1 0 1 2 -2 0 0 -1 -1 -2
// INPUT: 2x3x2xf16=4 7 1 4 8 8 2 1 6 1 3 4
// INPUT: f32=1
// INPUT: 2x2x2xf16=0
// OUTPUT: 2x2x2xf16=4 7 1.0537109 4.0546875 2 1 5.9726562 1
func.func @with_indices(%in0: tensor<?x?x?xf16>, %in1: tensor<?x?x?xf16>, %in2: tensor<?x?x?xf16>, %in3: f32, %out0: tensor<?x?x?xf16>) -> tensor<?x?x?xf16> {
  %r = iree_linalg_ext.attention <indexing_maps = [affine_map<(b, m, k, j, n) -> (b, m, k)>,
      affine_map<(b, m, k, j, n) -> (b, j, k)>,
      affine_map<(b, m, k, j, n) -> (b, j, n)>,
      affine_map<(b, m, k, j, n) -> ()>,
      affine_map<(b, m, k, j, n) -> (b, m, n)>]>
      ins(%in0, %in1, %in2, %in3 : tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<?x?x?xf16>, f32) outs(%out0 : tensor<?x?x?xf16>) {
  ^bb0(%score: f32):
    %m = iree_linalg_ext.index 1 : index
    %j = iree_linalg_ext.index 3 : index
    %0 = arith.cmpi sle, %j, %m : index
    %none = arith.constant 0xFF800000 : f32
    %1 = arith.select %0, %score, %none : f32
    iree_linalg_ext.yield %1 : f32
  } -> tensor<?x?x?xf16>
  return %r : tensor<?x?x?xf16>
}

// CALL: without_maps
// INPUT: 2x2x4xf16=-2 -1 0 1 0 1 2 1 -1 1 0 -2 -2 1 -1 0
// INPUT: 2x3x4xf16=-1 -1 -2 -1 2 0 -1 0 2 -1 0 0 1 0 1 0 1 2 -2 0 0 -1 -1 -2
// INPUT: 2x3x2xf16=4 7 1 4 8 8 2 1 6 1 3 4
// INPUT: f32=1
// INPUT: 2x2x2xf16=0
// OUTPUT: 2x2x2xf16=4.0195312 7 6.1054688 6.9257812 3.3359375 3.5996094 5.6210938 1.3554688
func.func @without_maps(%in0: tensor<?x?x?xf16>, %in1: tensor<?x?x?xf16>, %in2: tensor<?x?x?xf16>, %in3: f32, %out0: tensor<?x?x?xf16>) -> tensor<?x?x?xf16> {
  %r = iree_linalg_ext.attention
      ins(%in0, %in1, %in2, %in3 : tensor<?x?x?xf16>, tensor<?x?x?xf16>, tensor<?x?x?xf16>, f32) outs(%out0 : tensor<?x?x?xf16>) -> tensor<?x?x?xf16>
  return %r : tensor<?x?x?xf16>
}

// CALL: first_stage
// INPUT: i64=1
// INPUT: 2x4xf32=3 4 0 1 4 1 4 -2
// INPUT: 2x4xf32=-3 -3 1 2 4 0 -2 -4
// OUTPUT: 2x4xf32=7 -1 1 -1 5 3 2 6
// OUTPUT: 2x4xf32=-6 0 3 -1 4 4 -6 2
// CALL: first_stage
// INPUT: i64=3
// INPUT: 2x4xf32=3 4 0 1 4 1 4 -2
// INPUT: 2x4xf32=-3 -3 1 2 4 0 -2 -4
// ERROR: stage 3 does not divide a transform of length 4
func.func @first_stage(%in0: index, %out0: tensor<?x?xf32>, %out1: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %r:2 = iree_linalg_ext.fft
      ins(%in0 : index) outs(%out0, %out1 : tensor<?x?xf32>, tensor<?x?xf32>) : tensor<?x?xf32>, tensor<?x?xf32>
  return %r#0, %r#1 : tensor<?x?xf32>, tensor<?x?xf32>
}

// CALL: second_stage
// INPUT: i64=2
// INPUT: 2xf32=1 0
// INPUT: 2xf32=0 -1
// INPUT: 2x4xf32=7 -1 1 -1 5 3 2 6
// INPUT: 2x4xf32=-6 0 3 -1 4 4 -6 2
// OUTPUT: 2x4xf32=8 -2 6 0 7 5 3 1
// OUTPUT: 2x4xf32=-3 1 -9 -1 -2 -2 10 10
func.func @second_stage(%in0: index, %in1: tensor<?xf32>, %in2: tensor<?xf32>, %out0: tensor<?x?xf32>, %out1: tensor<?x?xf32>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %r:2 = iree_linalg_ext.fft
      ins(%in0, %in1, %in2 : index, tensor<?xf32>, tensor<?xf32>) outs(%out0, %out1 : tensor<?x?xf32>, tensor<?x?xf32>) : tensor<?x?xf32>, tensor<?x?xf32>
  return %r#0, %r#1 : tensor<?x?xf32>, tensor<?x?xf32>
}
