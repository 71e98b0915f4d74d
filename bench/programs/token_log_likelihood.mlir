// The log-softmax of each row, read at that row's token.

#each = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>

func.func @token_log_likelihood(%logits: tensor<?x?xf32>, %tokens: tensor<?x1xi64>) -> tensor<?x1xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %n = tensor.dim %logits, %c0 : tensor<?x?xf32>
  %vocabulary = tensor.dim %logits, %c1 : tensor<?x?xf32>
  %line = tensor.empty(%n) : tensor<?xf32>
  %grid = tensor.empty(%n, %vocabulary) : tensor<?x?xf32>
  %column = tensor.empty(%n) : tensor<?x1xf32>

  %lows = linalg.fill ins(%lowest : f32) outs(%line : tensor<?xf32>) -> tensor<?xf32>
  %peaks = linalg.reduce { arith.maximumf } ins(%logits : tensor<?x?xf32>) outs(%lows : tensor<?xf32>) dimensions = [1]
  %spread = linalg.broadcast ins(%peaks : tensor<?xf32>) outs(%grid : tensor<?x?xf32>) dimensions = [1]
  %shifted = linalg.sub ins(%logits, %spread : tensor<?x?xf32>, tensor<?x?xf32>) outs(%grid : tensor<?x?xf32>) -> tensor<?x?xf32>
  %weights = linalg.exp ins(%shifted : tensor<?x?xf32>) outs(%grid : tensor<?x?xf32>) -> tensor<?x?xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%line : tensor<?xf32>) -> tensor<?xf32>
  %totals = linalg.reduce { arith.addf } ins(%weights : tensor<?x?xf32>) outs(%zeros : tensor<?xf32>) dimensions = [1]
  %offsets = linalg.log ins(%totals : tensor<?xf32>) outs(%line : tensor<?xf32>) -> tensor<?xf32>
  %all = linalg.generic {indexing_maps = [#each, #row, #each], iterator_types = ["parallel", "parallel"]}
      ins(%shifted, %offsets : tensor<?x?xf32>, tensor<?xf32>) outs(%grid : tensor<?x?xf32>) {
  ^bb0(%logit: f32, %offset: f32, %unused: f32):
    %difference = arith.subf %logit, %offset : f32
    linalg.yield %difference : f32
  } -> tensor<?x?xf32>

  %picked = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel", "parallel"]}
      ins(%tokens : tensor<?x1xi64>) outs(%column : tensor<?x1xf32>) {
  ^bb0(%token: i64, %unused: f32):
    %i = linalg.index 0 : index
    %j = arith.index_cast %token : i64 to index
    %likelihood = tensor.extract %all[%i, %j] : tensor<?x?xf32>
    linalg.yield %likelihood : f32
  } -> tensor<?x1xf32>
  return %picked : tensor<?x1xf32>
}
