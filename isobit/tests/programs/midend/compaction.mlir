// A count of flags and a scatter become a compaction only where that changes nothing.
// REWRITES: scatter-to-compact count-of-compact vector-compress parallel-scan vector-scan

#each = affine_map<(i) -> (i)>
#column = affine_map<(i) -> (i, 0)>

func.func private @ranks(%keep: tensor<?xi1>) -> (tensor<?xi64>, tensor<?x1xi32>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %n = tensor.dim %keep, %c0 : tensor<?xi1>
  %flags = arith.extui %keep : tensor<?xi1> to tensor<?xi64>
  %start = arith.constant dense<0> : tensor<i64>
  %counts:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%flags : tensor<?xi64>) outs(%flags, %start : tensor<?xi64>, tensor<i64>) {
  ^bb0(%a: i64, %b: i64):
    %sum = arith.addi %a, %b : i64
    tm_tensor.yield %sum : i64
  } -> tensor<?xi64>, tensor<i64>
  %empty = tensor.empty(%n) : tensor<?x1xi32>
  %ranks = linalg.generic {indexing_maps = [#each, #column], iterator_types = ["parallel"]} ins(%counts#0 : tensor<?xi64>) outs(%empty : tensor<?x1xi32>) {
  ^bb0(%count: i64, %unused: i32):
    %positive = arith.maxsi %count, %one : i64
    %rank = arith.subi %positive, %one : i64
    %narrow = arith.trunci %rank : i64 to i32
    linalg.yield %narrow : i32
  } -> tensor<?x1xi32>
  return %flags, %ranks : tensor<?xi64>, tensor<?x1xi32>
}

// CALL: kept
// INPUT: 5xi1=0 1 1 0 1
// INPUT: 5xi64=10 20 30 40 50
// OUTPUT: 3xi64=20 30 50
// CALL: kept
// INPUT: 0xi1=
// INPUT: 0xi64=
// OUTPUT: 0xi64=
// CALL: kept
// INPUT: 70001xi1=1
// INPUT: 70001xi64=random(-1000, 1000)
// OUTPUT: 70001xi64=any
func.func @kept(%keep: tensor<?xi1>, %x: tensor<?xi64>) -> tensor<?xi64> {
  %c0 = arith.constant 0 : index
  %flags, %ranks = call @ranks(%keep) : (tensor<?xi1>) -> (tensor<?xi64>, tensor<?x1xi32>)
  %masked = arith.muli %x, %flags : tensor<?xi64>
  %n = tensor.dim %keep, %c0 : tensor<?xi1>
  %zeros = tensor.empty(%n) : tensor<?xi64>
  %packed = tm_tensor.scatter unique_indices(false) ins(%masked, %ranks : tensor<?xi64>, tensor<?x1xi32>) outs(%zeros : tensor<?xi64>) {
  ^bb0(%update: i64, %current: i64):
    %sum = arith.addi %current, %update : i64
    tm_tensor.yield %sum : i64
  } -> tensor<?xi64>
  %start = arith.constant dense<0> : tensor<i64>
  %total = linalg.reduce { arith.addi } ins(%flags : tensor<?xi64>) outs(%start : tensor<i64>) dimensions = [0]
  %wide = tensor.extract %total[] : tensor<i64>
  %count = arith.index_cast %wide : i64 to index
  %result = tensor.extract_slice %packed[0] [%count] [1] : tensor<?xi64> to tensor<?xi64>
  return %result : tensor<?xi64>
}

// Here the elements with a clear flag are added too, so this is a sum over segments.
// CALL: segments
// INPUT: 5xi1=0 1 1 0 1
// INPUT: 5xi64=10 20 30 40 50
// OUTPUT: 5xi64=30 70 50 0 0
// CALL: segments
// INPUT: 70001xi1=random(0, 2)
// INPUT: 70001xi64=random(-1000, 1000)
// OUTPUT: 70001xi64=any
func.func @segments(%keep: tensor<?xi1>, %x: tensor<?xi64>) -> tensor<?xi64> {
  %c0 = arith.constant 0 : index
  %flags, %ranks = call @ranks(%keep) : (tensor<?xi1>) -> (tensor<?xi64>, tensor<?x1xi32>)
  %n = tensor.dim %keep, %c0 : tensor<?xi1>
  %zeros = tensor.empty(%n) : tensor<?xi64>
  %sums = tm_tensor.scatter unique_indices(false) ins(%x, %ranks : tensor<?xi64>, tensor<?x1xi32>) outs(%zeros : tensor<?xi64>) {
  ^bb0(%update: i64, %current: i64):
    %sum = arith.addi %current, %update : i64
    tm_tensor.yield %sum : i64
  } -> tensor<?xi64>
  return %sums : tensor<?xi64>
}
