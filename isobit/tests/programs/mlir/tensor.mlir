// CALL: column
// INPUT: 3x2xi32=1 2 3 4 5 6
// INPUT: i64=1
// OUTPUT: 2xi32=2 6
// OUTPUT: 3x2xi32=2 2 6 4 5 6
// CALL: column
// INPUT: 3x2xi32=1 2 3 4 5 6
// INPUT: i64=2
// ERROR: leaves a dimension of size 2
func.func @column(%x: tensor<?x?xi32>, %j: index) -> (tensor<2xi32>, tensor<?x?xi32>) {
  %0 = tensor.extract_slice %x[0, %j] [2, 1] [2, 1] : tensor<?x?xi32> to tensor<2xi32>
  %1 = tensor.insert_slice %0 into %x[0, 0] [2, 1] [1, 1] : tensor<2xi32> into tensor<?x?xi32>
  return %0, %1 : tensor<2xi32>, tensor<?x?xi32>
}

// CALL: made
// INPUT: i64=2
// OUTPUT: 2x3xi64=0 1 2 2 3 4
// OUTPUT: 2xf32=0 0
// OUTPUT: 2xi64=2 2
// CALL: made
// INPUT: i64=-1
// ERROR: -1 is not a valid size
func.func @made(%n: index) -> (tensor<?x3xindex>, tensor<?xf32>, tensor<?xindex>) {
  %0 = tensor.generate %n {
  ^bb0(%i: index, %j: index):
    %scaled = arith.muli %i, %n : index
    %sum = arith.addi %scaled, %j : index
    tensor.yield %sum : index
  } : tensor<?x3xindex>
  %1 = tensor.empty(%n) : tensor<?xf32>
  %2 = tensor.splat %n[%n] : tensor<?xindex>
  return %0, %1, %2 : tensor<?x3xindex>, tensor<?xf32>, tensor<?xindex>
}

// CALL: pad_with_positions
// INPUT: 2xi64=70 80
// OUTPUT: 5xi64=0 70 80 3 4
func.func @pad_with_positions(%x: tensor<?xindex>) -> tensor<?xindex> {
  %0 = tensor.pad %x nofold low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<?xindex> to tensor<?xindex>
  return %0 : tensor<?xindex>
}

// CALL: regroup
// INPUT: 4xi8=1 2 3 4
// INPUT: i64=2
// OUTPUT: 2x2xi8=1 2 3 4
// OUTPUT: 8xi8=1 2 1 2 3 4 3 4
// CALL: regroup
// INPUT: 4xi8=1 2 3 4
// INPUT: i64=3
// ERROR: can't expand a dimension of size 4 into 6 elements
func.func @regroup(%x: tensor<?xi8>, %rows: index) -> (tensor<?x2xi8>, tensor<?xi8>) {
  %0 = tensor.expand_shape %x [[0, 1]] output_shape [%rows, 2] : tensor<?xi8> into tensor<?x2xi8>
  %1 = tensor.concat dim(1) %0, %0 : (tensor<?x2xi8>, tensor<?x2xi8>) -> tensor<?x4xi8>
  %2 = tensor.collapse_shape %1 [[0, 1]] : tensor<?x4xi8> into tensor<?xi8>
  return %0, %2 : tensor<?x2xi8>, tensor<?xi8>
}

// CALL: unranked
// INPUT: 1x2x3xf32=1 2 3 4 5 6
// INPUT: 2xi32=3 2
// OUTPUT: i64=3
// OUTPUT: i64=2
// OUTPUT: 3x2xf32=1 2 3 4 5 6
// CALL: unranked
// INPUT: 6xf32=1 2 3 4 5 6
// INPUT: 1xi32=6
// ERROR: no dimension 1 in a value of rank 1
func.func @unranked(%x: tensor<*xf32>, %shape: tensor<?xi32>) -> (index, index, tensor<*xf32>) {
  %c1 = arith.constant 1 : index
  %0 = tensor.rank %x : tensor<*xf32>
  %1 = tensor.dim %x, %c1 : tensor<*xf32>
  %2 = tensor.reshape %x(%shape) : (tensor<*xf32>, tensor<?xi32>) -> tensor<*xf32>
  return %0, %1, %2 : index, index, tensor<*xf32>
}

// CALL: narrowed
// INPUT: 2xf32=1 2
// OUTPUT: 2xf32=1 2
// CALL: narrowed
// INPUT: 3xf32=1 2 3
// ERROR: dimension 0 has size 3, but the type says 2
// CALL: narrowed
// INPUT: 1x2xf32=1 2
// ERROR: the rank is 2, but the type says 1
func.func @narrowed(%x: tensor<*xf32>) -> tensor<2xf32> {
  %0 = tensor.cast %x : tensor<*xf32> to tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CALL: columns
// INPUT: 2x3xi32=1 2 3 4 5 6
// INPUT: 2x1xi32=2 0
// OUTPUT: 2x2xi32=3 6 1 4
// OUTPUT: 2x3xi32=1 0 3 4 0 6
// CALL: columns
// INPUT: 2x3xi32=1 2 3 4 5 6
// INPUT: 2x1xi32=3 0
// ERROR: index 3 is out of range
func.func @columns(%x: tensor<2x3xi32>, %at: tensor<2x1xi32>) -> (tensor<2x2xi32>, tensor<2x3xi32>) {
  %zeros = arith.constant dense<0> : tensor<2x3xi32>
  %0 = tensor.gather %x[%at] gather_dims([1]) : (tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x2xi32>
  %1 = tensor.scatter %0 into %zeros[%at] scatter_dims([1]) unique
      : (tensor<2x2xi32>, tensor<2x3xi32>, tensor<2x1xi32>) -> tensor<2x3xi32>
  return %0, %1 : tensor<2x2xi32>, tensor<2x3xi32>
}
