// CALL: signs
// INPUT: 5xf32=0.5 -2.5 -0.25 0.49999997 -inf
// OUTPUT: 5xf32=1 -3 -0 0 -inf
// OUTPUT: 5xf32=1 -1 -1 1 -1
// OUTPUT: 5xf32=0.5 -1 -0.25 0.49999997 -1
// OUTPUT: 5xi1=1 1 1 1 0
func.func @signs(%x: tensor<5xf32>) -> (tensor<5xf32>, tensor<5xf32>, tensor<5xf32>, tensor<5xi1>) {
  %one = arith.constant dense<1.0> : tensor<5xf32>
  %minus_one = arith.negf %one : tensor<5xf32>
  %0 = math.round %x : tensor<5xf32>
  %1 = math.copysign %one, %x : tensor<5xf32>
  %2 = math.clampf %x to [%minus_one, %one] : tensor<5xf32>
  %3 = math.isnormal %x : tensor<5xf32>
  return %0, %1, %2, %3 : tensor<5xf32>, tensor<5xf32>, tensor<5xf32>, tensor<5xi1>
}

// CALL: integer_powers
// INPUT: 6xi32=3 -2 2 -1 5 0
// INPUT: 6xi32=4 3 32 -3 -1 0
// OUTPUT: 6xi32=81 -8 0 -1 0 1
// CALL: integer_powers
// INPUT: 1xi32=0
// INPUT: 1xi32=-1
// ERROR: division by zero
func.func @integer_powers(%x: tensor<?xi32>, %n: tensor<?xi32>) -> tensor<?xi32> {
  %0 = math.ipowi %x, %n : tensor<?xi32>
  return %0 : tensor<?xi32>
}

// The exponent is odd, though the nearest f32 is not.
// CALL: float_powers
// INPUT: f32=-1
// INPUT: i64=16777217
// OUTPUT: f32=-1
// OUTPUT: f32=1
func.func @float_powers(%x: f32, %n: i64) -> (f32, f32) {
  %two = arith.constant 2 : i32
  %0 = math.fpowi %x, %n : f32, i64
  %1 = math.fpowi %x, %two : f32, i32
  return %0, %1 : f32, f32
}

// 7 * 37 is halfway between two bf16s, and the tiny addend decides which is nearer.
// CALL: narrow_fma
// INPUT: bf16=7
// INPUT: bf16=37
// INPUT: bf16=-1e-30
// OUTPUT: bf16=258
func.func @narrow_fma(%a: bf16, %b: bf16, %c: bf16) -> bf16 {
  %0 = math.fma %a, %b, %c : bf16
  return %0 : bf16
}

// CALL: exact_points
// INPUT: f64=0
// OUTPUT: f64=0
// OUTPUT: f64=1
// OUTPUT: f64=1
// OUTPUT: f64=inf
func.func @exact_points(%x: f64) -> (f64, f64, f64, f64) {
  %sine, %cosine = math.sincos %x : f64
  %0 = math.exp2 %x : f64
  %1 = math.rsqrt %x : f64
  return %sine, %cosine, %0, %1 : f64, f64, f64, f64
}
