// SELECT sum(price * discount) WHERE day >= 365 AND day < 730 AND quantity < 24 AND discount > 0.05

#each = affine_map<(i) -> (i)>
#total = affine_map<(i) -> ()>

func.func @filtered_revenue(%days: tensor<?xi32>, %quantities: tensor<?xi32>, %discounts: tensor<?xf64>,
                            %prices: tensor<?xf64>) -> tensor<f64> {
  %from = arith.constant 365 : i32
  %until = arith.constant 730 : i32
  %few = arith.constant 24 : i32
  %least = arith.constant 0.05 : f64
  %zero = arith.constant 0.0 : f64
  %start = arith.constant dense<0.0> : tensor<f64>
  %revenue = linalg.generic {indexing_maps = [#each, #each, #each, #each, #total], iterator_types = ["reduction"]}
      ins(%days, %quantities, %discounts, %prices : tensor<?xi32>, tensor<?xi32>, tensor<?xf64>, tensor<?xf64>)
      outs(%start : tensor<f64>) {
  ^bb0(%day: i32, %quantity: i32, %discount: f64, %price: f64, %so_far: f64):
    %has_begun = arith.cmpi sge, %day, %from : i32
    %has_not_ended = arith.cmpi slt, %day, %until : i32
    %is_small = arith.cmpi slt, %quantity, %few : i32
    %is_discounted = arith.cmpf ogt, %discount, %least : f64
    %is_in_year = arith.andi %has_begun, %has_not_ended : i1
    %is_candidate = arith.andi %is_in_year, %is_small : i1
    %is_kept = arith.andi %is_candidate, %is_discounted : i1
    %amount = arith.mulf %price, %discount : f64
    %term = arith.select %is_kept, %amount, %zero : f64
    %sum = arith.addf %so_far, %term : f64
    linalg.yield %sum : f64
  } -> tensor<f64>
  return %revenue : tensor<f64>
}
