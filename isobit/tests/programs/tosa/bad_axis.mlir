// REFUSED: axis 2 is out of range
func.func @main(%a: tensor<2x3xi32>) -> tensor<2x1xi32> {
  %r = tosa.reduce_sum %a {axis = 2 : i32} : (tensor<2x3xi32>) -> tensor<2x1xi32>
  return %r : tensor<2x1xi32>
}
