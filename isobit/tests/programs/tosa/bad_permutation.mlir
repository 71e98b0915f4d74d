// REFUSED: is not a permutation
func.func @main(%a: tensor<2x3xi32>) -> tensor<2x2xi32> {
  %r = tosa.transpose %a {perms = array<i32: 0, 0>} : (tensor<2x3xi32>) -> tensor<2x2xi32>
  return %r : tensor<2x2xi32>
}
