// Bodies that find an extreme and its position, with ties, zeros, NaNs and initial values that win. The expected values
// come from running the lowering of MLIR 22.

// CALL: torch_maximum
// INPUT: 7x4xf32=1 3 3 2 1 nan 5 0 nan 1 2 nan -0 0 -0 -1 -inf -inf -inf -inf 4 1 1 9 1 2 0 1
// INPUT: 7xf32=-inf -inf -inf -1 -inf 9 nan
// INPUT: 7xi32=-1
// OUTPUT: 7xf32=3 nan nan 0 -inf 9 nan
// OUTPUT: 7xi32=1 0 -1 0 -1 -1 -1
// CALL: torch_maximum
// INPUT: 1x0xf32
// INPUT: 1xf32=3
// INPUT: 1xi32=5
// OUTPUT: 1xf32=3
// OUTPUT: 1xi32=5
func.func @torch_maximum(%in0: tensor<?x?xf32>, %out0: tensor<?xf32>, %out1: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xi32>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%in0 : tensor<?x?xf32>) outs(%out0, %out1 : tensor<?xf32>, tensor<?xi32>) {
  ^bb0(%x: f32, %p: f32, %q: i32):
    %j = linalg.index 1 : index
    %at = arith.index_cast %j : index to i32
    %wins = arith.cmpf ogt, %x, %p : f32
    %0 = arith.maximumf %x, %p : f32
    %1 = arith.select %wins, %at, %q : i32
    linalg.yield %0, %1 : f32, i32
  } -> (tensor<?xf32>, tensor<?xi32>)
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xi32>
}

// CALL: torch_minimum
// INPUT: 7x4xf32=-1 -3 -3 -2 -1 nan -5 -0 nan -1 -2 nan 0 -0 0 1 inf inf inf inf -4 -1 -1 -9 -1 -2 -0 -1
// INPUT: 7xf32=inf inf inf 1 inf -9 nan
// INPUT: 7xi32=-1
// OUTPUT: 7xf32=-3 nan nan -0 inf -9 nan
// OUTPUT: 7xi32=1 0 -1 0 -1 -1 -1
func.func @torch_minimum(%in0: tensor<?x?xf32>, %out0: tensor<?xf32>, %out1: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xi32>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%in0 : tensor<?x?xf32>) outs(%out0, %out1 : tensor<?xf32>, tensor<?xi32>) {
  ^bb0(%x: f32, %p: f32, %q: i32):
    %j = linalg.index 1 : index
    %at = arith.index_cast %j : index to i32
    %wins = arith.cmpf olt, %x, %p : f32
    %0 = arith.minimumf %x, %p : f32
    %1 = arith.select %wins, %at, %q : i32
    linalg.yield %0, %1 : f32, i32
  } -> (tensor<?xf32>, tensor<?xi32>)
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xi32>
}

// CALL: last_maximum
// INPUT: 7x4xf32=1 3 3 2 1 nan 5 0 nan 1 2 nan -0 0 -0 -1 -inf -inf -inf -inf 4 1 1 9 1 2 0 1
// INPUT: 7xf32=-inf -inf -inf -1 -inf 9 nan
// INPUT: 7xi32=-1
// OUTPUT: 7xf32=3 5 2 -0 -inf 9 nan
// OUTPUT: 7xi32=2 2 2 2 3 3 -1
func.func @last_maximum(%in0: tensor<?x?xf32>, %out0: tensor<?xf32>, %out1: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xi32>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%in0 : tensor<?x?xf32>) outs(%out0, %out1 : tensor<?xf32>, tensor<?xi32>) {
  ^bb0(%x: f32, %p: f32, %q: i32):
    %j = linalg.index 1 : index
    %at = arith.index_cast %j : index to i32
    %wins = arith.cmpf oge, %x, %p : f32
    %0 = arith.select %wins, %x, %p : f32
    %1 = arith.select %wins, %at, %q : i32
    linalg.yield %0, %1 : f32, i32
  } -> (tensor<?xf32>, tensor<?xi32>)
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xi32>
}

// CALL: first_unordered
// INPUT: 7x4xf32=1 3 3 2 1 nan 5 0 nan 1 2 nan -0 0 -0 -1 -inf -inf -inf -inf 4 1 1 9 1 2 0 1
// INPUT: 7xf32=-inf -inf -inf -1 -inf 9 nan
// INPUT: 7xi32=-1
// OUTPUT: 7xf32=3 5 nan -0 -inf 9 2
// OUTPUT: 7xi32=1 2 3 0 -1 -1 1
func.func @first_unordered(%in0: tensor<?x?xf32>, %out0: tensor<?xf32>, %out1: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xi32>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%in0 : tensor<?x?xf32>) outs(%out0, %out1 : tensor<?xf32>, tensor<?xi32>) {
  ^bb0(%x: f32, %p: f32, %q: i32):
    %j = linalg.index 1 : index
    %at = arith.index_cast %j : index to i32
    %wins = arith.cmpf ult, %p, %x : f32
    %0 = arith.select %wins, %x, %p : f32
    %1 = arith.select %wins, %at, %q : i32
    linalg.yield %0, %1 : f32, i32
  } -> (tensor<?xf32>, tensor<?xi32>)
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xi32>
}

// CALL: maximum_number
// INPUT: 7x4xf32=1 3 3 2 1 nan 5 0 nan 1 2 nan 0 0 0 -1 -inf -inf -inf -inf 4 1 1 9 1 2 0 1
// INPUT: 7xf32=-inf -inf -inf -1 -inf 9 nan
// INPUT: 7xi32=-1
// OUTPUT: 7xf32=3 5 2 0 -inf 9 2
// OUTPUT: 7xi32=1 2 2 0 -1 -1 1
func.func @maximum_number(%in0: tensor<?x?xf32>, %out0: tensor<?xf32>, %out1: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xi32>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%in0 : tensor<?x?xf32>) outs(%out0, %out1 : tensor<?xf32>, tensor<?xi32>) {
  ^bb0(%x: f32, %p: f32, %q: i32):
    %j = linalg.index 1 : index
    %at = arith.index_cast %j : index to i32
    %wins = arith.cmpf ogt, %x, %p : f32
    %0 = arith.maxnumf %p, %x : f32
    %1 = arith.select %wins, %at, %q : i32
    linalg.yield %0, %1 : f32, i32
  } -> (tensor<?xf32>, tensor<?xi32>)
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xi32>
}

// CALL: opposite_directions
// INPUT: 7x4xf32=1 3 3 2 1 nan 5 0 nan 1 2 nan -0 0 -0 -1 -inf -inf -inf -inf 4 1 1 9 1 2 0 1
// INPUT: 7xf32=-inf -inf -inf -1 -inf 9 nan
// INPUT: 7xi32=-1
// OUTPUT: 7xf32=3 nan nan 0 -inf 9 nan
// OUTPUT: 7xi32=3 -1 -1 3 -1 2 -1
func.func @opposite_directions(%in0: tensor<?x?xf32>, %out0: tensor<?xf32>, %out1: tensor<?xi32>) -> (tensor<?xf32>, tensor<?xi32>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%in0 : tensor<?x?xf32>) outs(%out0, %out1 : tensor<?xf32>, tensor<?xi32>) {
  ^bb0(%x: f32, %p: f32, %q: i32):
    %j = linalg.index 1 : index
    %at = arith.index_cast %j : index to i32
    %wins = arith.cmpf olt, %x, %p : f32
    %0 = arith.maximumf %x, %p : f32
    %1 = arith.select %wins, %at, %q : i32
    linalg.yield %0, %1 : f32, i32
  } -> (tensor<?xf32>, tensor<?xi32>)
  return %r#0, %r#1 : tensor<?xf32>, tensor<?xi32>
}

// CALL: unsigned_index_first
// INPUT: 2x4xi8=5 -2 -2 7 1 2 3 0
// INPUT: 2xi32=-1
// INPUT: 2xi8=0 4
// OUTPUT: 2xi32=2 -1
// OUTPUT: 2xi8=-2 4
func.func @unsigned_index_first(%in0: tensor<?x?xi8>, %out0: tensor<?xi32>, %out1: tensor<?xi8>) -> (tensor<?xi32>, tensor<?xi8>) {
  %r:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%in0 : tensor<?x?xi8>) outs(%out0, %out1 : tensor<?xi32>, tensor<?xi8>) {
  ^bb0(%x: i8, %p: i32, %q: i8):
    %j = linalg.index 1 : index
    %at = arith.index_cast %j : index to i32
    %stays = arith.cmpi ugt, %q, %x : i8
    %0 = arith.select %stays, %p, %at : i32
    %1 = arith.maxui %x, %q : i8
    linalg.yield %0, %1 : i32, i8
  } -> (tensor<?xi32>, tensor<?xi8>)
  return %r#0, %r#1 : tensor<?xi32>, tensor<?xi8>
}
