// Softmax along the rows of a matrix of any size. The four ops become one kernel that keeps a row in the cache.
//
//   isobit run examples/softmax.mlir --input=2x3xf32=1,2,3,0,0,0

// CALL:
// INPUT: 2x4xf32=[7 7 7 7][0 -inf 0 -inf]
// OUTPUT: 2x4xf32=[0.25 0.25 0.25 0.25][0.5 0 0.5 0]

// CALL:
// INPUT: 130x517xf32=random(-9, 9)
// OUTPUT: 130x517xf32=any

#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func @softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>

  %lowests = tensor.splat %lowest[%rows] : tensor<?xf32>
  %max = linalg.generic {indexing_maps = [#each, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<?x?xf32>) outs(%lowests : tensor<?xf32>) {
  ^bb0(%element: f32, %so_far: f32):
    %larger = arith.maximumf %element, %so_far : f32
    linalg.yield %larger : f32
  } -> tensor<?xf32>

  %exp = linalg.generic {indexing_maps = [#row, #each], iterator_types = ["parallel", "parallel"]}
      ins(%max : tensor<?xf32>) outs(%x : tensor<?x?xf32>) {
  ^bb0(%row_max: f32, %element: f32):
    %shifted = arith.subf %element, %row_max : f32
    %power = math.exp %shifted : f32
    linalg.yield %power : f32
  } -> tensor<?x?xf32>

  %zeros = tensor.splat %zero[%rows] : tensor<?xf32>
  %sum = linalg.generic {indexing_maps = [#each, #row], iterator_types = ["parallel", "reduction"]}
      ins(%exp : tensor<?x?xf32>) outs(%zeros : tensor<?xf32>) {
  ^bb0(%element: f32, %so_far: f32):
    %total = arith.addf %element, %so_far : f32
    linalg.yield %total : f32
  } -> tensor<?xf32>

  %result = linalg.generic {indexing_maps = [#row, #each], iterator_types = ["parallel", "parallel"]}
      ins(%sum : tensor<?xf32>) outs(%exp : tensor<?x?xf32>) {
  ^bb0(%row_sum: f32, %element: f32):
    %share = arith.divf %element, %row_sum : f32
    linalg.yield %share : f32
  } -> tensor<?x?xf32>
  return %result : tensor<?x?xf32>
}
