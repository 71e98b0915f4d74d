// Scales each column to the range from 0 to 1.

func.func @min_max_scale_columns(%table: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %no_shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %low = tosa.reduce_min %table {axis = 0 : i32} : (tensor<?x?xf32>) -> tensor<1x?xf32>
  %high = tosa.reduce_max %table {axis = 0 : i32} : (tensor<?x?xf32>) -> tensor<1x?xf32>
  %span = tosa.sub %high, %low : (tensor<1x?xf32>, tensor<1x?xf32>) -> tensor<1x?xf32>
  %scale = tosa.reciprocal %span : (tensor<1x?xf32>) -> tensor<1x?xf32>
  %shifted = tosa.sub %table, %low : (tensor<?x?xf32>, tensor<1x?xf32>) -> tensor<?x?xf32>
  %scaled = tosa.mul %shifted, %scale, %no_shift : (tensor<?x?xf32>, tensor<1x?xf32>, tensor<1xi8>) -> tensor<?x?xf32>
  return %scaled : tensor<?x?xf32>
}
