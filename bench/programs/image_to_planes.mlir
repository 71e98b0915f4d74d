// Interleaved bytes to normalized planes, one op at a time as an exporter writes it.

#each = affine_map<(c, y, x) -> (c, y, x)>
#channel = affine_map<(c, y, x) -> (c, 0, 0)>

func.func @image_to_planes(%image: tensor<?x?x3xi8>, %means: tensor<3x1x1xf32>, %scales: tensor<3x1x1xf32>)
    -> tensor<3x?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %height = tensor.dim %image, %c0 : tensor<?x?x3xi8>
  %width = tensor.dim %image, %c1 : tensor<?x?x3xi8>
  %byte_planes = tensor.empty(%height, %width) : tensor<3x?x?xi8>
  %planes = tensor.empty(%height, %width) : tensor<3x?x?xf32>
  %bytes = linalg.transpose ins(%image : tensor<?x?x3xi8>) outs(%byte_planes : tensor<3x?x?xi8>) permutation = [2, 0, 1]
  %floats = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%bytes : tensor<3x?x?xi8>) outs(%planes : tensor<3x?x?xf32>) {
  ^bb0(%byte: i8, %unused: f32):
    %float = arith.uitofp %byte : i8 to f32
    linalg.yield %float : f32
  } -> tensor<3x?x?xf32>
  %centred = linalg.generic {indexing_maps = [#each, #channel, #each], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%floats, %means : tensor<3x?x?xf32>, tensor<3x1x1xf32>) outs(%planes : tensor<3x?x?xf32>) {
  ^bb0(%value: f32, %mean: f32, %unused: f32):
    %difference = arith.subf %value, %mean : f32
    linalg.yield %difference : f32
  } -> tensor<3x?x?xf32>
  %scaled = linalg.generic {indexing_maps = [#each, #channel, #each], iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%centred, %scales : tensor<3x?x?xf32>, tensor<3x1x1xf32>) outs(%planes : tensor<3x?x?xf32>) {
  ^bb0(%value: f32, %scale: f32, %unused: f32):
    %product = arith.mulf %value, %scale : f32
    linalg.yield %product : f32
  } -> tensor<3x?x?xf32>
  return %scaled : tensor<3x?x?xf32>
}
