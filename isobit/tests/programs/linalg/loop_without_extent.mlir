// REFUSED: has a loop whose extent is no operand's size
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i * 2)>], iterator_types = ["parallel"]} outs(%x : tensor<4xf32>) {
  ^bb0(%p: f32):
    linalg.yield %p : f32
  } -> tensor<4xf32>
  return %r : tensor<4xf32>
}
