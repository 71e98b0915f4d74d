// The likeliest class of each pixel, from one plane of scores per class.

func.func @segmentation_labels(%scores: tensor<1x?x?x?xf32>) -> tensor<1x?x?xi32> {
  %labels = tosa.argmax %scores {axis = 1 : i32} : (tensor<1x?x?x?xf32>) -> tensor<1x?x?xi32>
  return %labels : tensor<1x?x?xi32>
}
