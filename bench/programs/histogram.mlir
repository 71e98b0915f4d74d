// Counts in 128 bins from -4 to 4. The outermost bins take what lies beyond.

func.func @histogram(%samples: tensor<?xf32>) -> tensor<128xi64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i64
  %shift = arith.constant 4.0 : f32
  %scale = arith.constant 16.0 : f32
  %first = arith.constant 0.0 : f32
  %last = arith.constant 127.0 : f32
  %zeros = arith.constant dense<0> : tensor<128xi64>
  %n = tensor.dim %samples, %c0 : tensor<?xf32>
  %result = scf.for %i = %c0 to %n step %c1 iter_args(%counts = %zeros) -> tensor<128xi64> {
    %sample = tensor.extract %samples[%i] : tensor<?xf32>
    %shifted = arith.addf %sample, %shift : f32
    %scaled = arith.mulf %shifted, %scale : f32
    %raised = arith.maxnumf %scaled, %first : f32
    %clipped = arith.minnumf %raised, %last : f32
    %whole = arith.fptosi %clipped : f32 to i32
    %bin = arith.index_cast %whole : i32 to index
    %count = tensor.extract %counts[%bin] : tensor<128xi64>
    %more = arith.addi %count, %one : i64
    %updated = tensor.insert %more into %counts[%bin] : tensor<128xi64>
    scf.yield %updated : tensor<128xi64>
  }
  return %result : tensor<128xi64>
}
