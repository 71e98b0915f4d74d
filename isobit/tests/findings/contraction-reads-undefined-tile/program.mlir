func.func @program(%v5: tensor<?x?xf32>, %v6: tensor<?x?xf32>, %v4: tensor<?x?xf32>) -> (tensor<?x?xf32>) {
  %v12 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d0, d1)>, affine_map<(d0, d1, d2) -> (d2, d1)>, affine_map<(d0, d1, d2) -> (d0, d2)>], iterator_types = ["parallel", "reduction", "parallel"]}
      ins(%v4, %v5 : tensor<?x?xf32>, tensor<?x?xf32>) outs(%v6 : tensor<?x?xf32>) {
  ^bb0(%v7: f32, %v8: f32, %v9: f32):
    %v10 = arith.mulf %v7, %v8 : f32
    %v11 = arith.addf %v9, %v10 : f32
    linalg.yield %v11 : f32
  } -> (tensor<?x?xf32>)
  return %v12 : tensor<?x?xf32>
}
