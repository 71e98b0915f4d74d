// The positions of a mask's true entries, the long way round: a running count, a scatter to the counted places, and a
// slice whose length depends on the data.

#each = affine_map<(i) -> (i)>
#column = affine_map<(i) -> (i, 0)>

func.func @nonzero(%mask: tensor<?xi1>) -> tensor<1x?xi64> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %n = tensor.dim %mask, %c0 : tensor<?xi1>
  %line = tensor.empty(%n) : tensor<?xi64>
  %zeros = linalg.fill ins(%zero : i64) outs(%line : tensor<?xi64>) -> tensor<?xi64>
  %start = arith.constant dense<0> : tensor<i64>

  %flags = linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]}
      ins(%mask : tensor<?xi1>) outs(%line : tensor<?xi64>) {
  ^bb0(%is_set: i1, %unused: i64):
    %flag = arith.extui %is_set : i1 to i64
    linalg.yield %flag : i64
  } -> tensor<?xi64>

  %counts:2 = tm_tensor.scan dimension(0) inclusive(true)
      ins(%flags : tensor<?xi64>) outs(%zeros, %start : tensor<?xi64>, tensor<i64>) {
  ^bb0(%so_far: i64, %flag: i64):
    %count = arith.addi %so_far, %flag : i64
    tm_tensor.yield %count : i64
  } -> tensor<?xi64>, tensor<i64>

  // A false entry adds 0 to the place of the last true one.
  %no_places = tensor.empty(%n) : tensor<?x1xi32>
  %places, %positions = linalg.generic {indexing_maps = [#each, #each, #column, #each], iterator_types = ["parallel"]}
      ins(%counts#0, %flags : tensor<?xi64>, tensor<?xi64>) outs(%no_places, %line : tensor<?x1xi32>, tensor<?xi64>) {
  ^bb0(%count: i64, %flag: i64, %no_place: i32, %unused: i64):
    %last = arith.subi %count, %one : i64
    %clamped = arith.maxsi %last, %zero : i64
    %place = arith.trunci %clamped : i64 to i32
    %index = linalg.index 0 : index
    %wide = arith.index_cast %index : index to i64
    %position = arith.muli %wide, %flag : i64
    linalg.yield %place, %position : i32, i64
  } -> (tensor<?x1xi32>, tensor<?xi64>)

  %front = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
      ins(%positions, %places : tensor<?xi64>, tensor<?x1xi32>) outs(%zeros : tensor<?xi64>) {
  ^bb0(%position: i64, %current: i64):
    %sum = arith.addi %current, %position : i64
    tm_tensor.yield %sum : i64
  } -> tensor<?xi64>

  %total = linalg.reduce { arith.addi } ins(%flags : tensor<?xi64>) outs(%start : tensor<i64>) dimensions = [0]
  %found = tensor.extract %total[] : tensor<i64>
  %length = arith.index_cast %found : i64 to index
  %kept = tensor.extract_slice %front[0] [%length] [1] : tensor<?xi64> to tensor<?xi64>
  %row = tensor.expand_shape %kept [[0, 1]] output_shape [1, %length] : tensor<?xi64> into tensor<1x?xi64>
  return %row : tensor<1x?xi64>
}
