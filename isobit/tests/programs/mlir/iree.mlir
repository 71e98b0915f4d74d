#device = #hal.device.target<"local", [#hal.executable.target<"llvm-cpu", "embedded-elf-x86_64">]> : !hal.device

util.global private @__device_0 = #device
util.global private @scale {inlining_policy = #util.inline.never} = dense<[2.0, 3.0]> : tensor<2xf32>
util.global private mutable @calls : i32

util.func private @scaled(%x: tensor<2xf32>) -> tensor<2xf32> {
  %scale = util.global.load immutable @scale : tensor<2xf32>
  %one = util.unfoldable_constant 1 : i32
  util.global.store %one, @calls : i32
  %0 = arith.mulf %x, %scale : tensor<2xf32>
  util.return %0 : tensor<2xf32>
}

// CALL: checked
// INPUT: 2xf32=1 2.00001
// INPUT: i64=4
// OUTPUT: i64=4
// CALL: checked
// INPUT: 2xf32=1 2.5
// INPUT: i64=4
// ERROR: `check.expect_almost_eq_const` failed
util.func public @checked(%x: tensor<2xf32> {iree.abi.name = "x"}, %n: index) -> index attributes {iree.abi.stub} {
  %0 = util.optimization_barrier %x : tensor<2xf32>
  %1 = util.call @scaled(%0) : (tensor<2xf32>) -> tensor<2xf32>
  check.expect_almost_eq_const(%1, dense<[2.0, 6.0]> : tensor<2xf32>) : tensor<2xf32>
  %calls = util.global.load @calls : i32
  check.expect_true(%calls) : i32
  %ones = flow.tensor.dynamic_constant dense<1> : tensor<2xi8> -> tensor<?xi8>
  check.expect_eq(%ones, %ones) : tensor<?xi8>
  %2 = util.assume.int %n<umin = 0, umax = 4096> : index
  util.return %2 : index
}
