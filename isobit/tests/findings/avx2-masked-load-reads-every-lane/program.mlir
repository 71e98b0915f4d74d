func.func @program(%v62: tensor<17x9x3x2xi64>, %v63: tensor<17x9x3x2xi32>) -> (tensor<17x9x7x6xi32>) {
  %v67 = linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>, affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>], iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%v62 : tensor<17x9x3x2xi64>) outs(%v63 : tensor<17x9x3x2xi32>) {
  ^bb0(%v64: i64, %v65: i32):
    %v66 = arith.trunci %v64 : i64 to i32
    linalg.yield %v66 : i32
  } -> (tensor<17x9x3x2xi32>)
  %v68 = arith.constant -2 : i32
  %v73 = tensor.pad %v67 low[0, 0, 2, 2] high[0, 0, 2, 2] {
  ^bb0(%v69: index, %v70: index, %v71: index, %v72: index):
    tensor.yield %v68 : i32
  } : tensor<17x9x3x2xi32> to tensor<17x9x7x6xi32>
  return %v73 : tensor<17x9x7x6xi32>
}
