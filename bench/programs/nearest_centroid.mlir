// The assignment step of k-means, for points in space.

func.func @nearest_centroid(%points: tensor<?x3xf32>, %centroids: tensor<?x3xf32>) -> tensor<?xi64> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %infinity = arith.constant 0x7F800000 : f32
  %first = arith.constant 0 : i64
  %n = tensor.dim %points, %c0 : tensor<?x3xf32>
  %k = tensor.dim %centroids, %c0 : tensor<?x3xf32>

  %pairs = tensor.empty(%n, %k) : tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%pairs : tensor<?x?xf32>) -> tensor<?x?xf32>
  %distances = linalg.generic {
      indexing_maps = [affine_map<(i, j, d) -> (i, d)>, affine_map<(i, j, d) -> (j, d)>, affine_map<(i, j, d) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%points, %centroids : tensor<?x3xf32>, tensor<?x3xf32>) outs(%zeros : tensor<?x?xf32>) {
  ^bb0(%point: f32, %centroid: f32, %so_far: f32):
    %difference = arith.subf %point, %centroid : f32
    %square = arith.mulf %difference, %difference : f32
    %sum = arith.addf %so_far, %square : f32
    linalg.yield %sum : f32
  } -> tensor<?x?xf32>

  %values = tensor.empty(%n) : tensor<?xf32>
  %labels = tensor.empty(%n) : tensor<?xi64>
  %far = linalg.fill ins(%infinity : f32) outs(%values : tensor<?xf32>) -> tensor<?xf32>
  %firsts = linalg.fill ins(%first : i64) outs(%labels : tensor<?xi64>) -> tensor<?xi64>
  %nearest:2 = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
      iterator_types = ["parallel", "reduction"]}
      ins(%distances : tensor<?x?xf32>) outs(%far, %firsts : tensor<?xf32>, tensor<?xi64>) {
  ^bb0(%distance: f32, %least: f32, %label: i64):
    %j = linalg.index 1 : index
    %candidate = arith.index_cast %j : index to i64
    %smaller = arith.minimumf %distance, %least : f32
    %is_nearer = arith.cmpf olt, %distance, %least : f32
    %chosen = arith.select %is_nearer, %candidate, %label : i64
    linalg.yield %smaller, %chosen : f32, i64
  } -> (tensor<?xf32>, tensor<?xi64>)
  return %nearest#1 : tensor<?xi64>
}
