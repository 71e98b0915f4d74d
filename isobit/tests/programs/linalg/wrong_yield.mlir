// REFUSED: needs a body that yields each output's type
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<4xf32>) {
  ^bb0(%p: f32):
    %0 = linalg.index 0 : index
    linalg.yield %0 : index
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}
