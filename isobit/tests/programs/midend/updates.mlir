// Loops that update at places which the data decide.
// REWRITES: private-copies stage-updates loop-to-compact

// CALL: histogram
// INPUT: 6xf32=-1 0.1 0.6 0.7 0.99 0.5
// INPUT: 4xi32=10 0 0 0
// OUTPUT: 4xi32=11 0 1 4
// CALL: histogram
// INPUT: 100003xf32=0.3
// INPUT: 4xi32=1
// OUTPUT: 4xi32=1 1 100004 1
// CALL: histogram
// INPUT: 100003xf32=random(-1, 1)
// INPUT: 4xi32=0
// OUTPUT: 4xi32=any
// CALL: histogram
// INPUT: 100003xf32=0.6
// INPUT: 3xi32=0
// ERROR: index 3 is out of range for a dimension of size 3
func.func @histogram(%samples: tensor<?xf32>, %start: tensor<?xi32>) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %two = arith.constant 2.0 : f32
  %length = tensor.dim %samples, %c0 : tensor<?xf32>
  %result = scf.for %i = %c0 to %length step %c1 iter_args(%counts = %start) -> tensor<?xi32> {
    %sample = tensor.extract %samples[%i] : tensor<?xf32>
    %scaled = arith.mulf %sample, %two : f32
    %shifted = arith.addf %scaled, %two : f32
    %lower = math.floor %shifted : f32
    %whole = arith.fptosi %lower : f32 to i32
    %bin = arith.index_cast %whole : i32 to index
    %count = tensor.extract %counts[%bin] : tensor<?xi32>
    %more = arith.addi %count, %one : i32
    %updated = tensor.insert %more into %counts[%bin] : tensor<?xi32>
    scf.yield %updated : tensor<?xi32>
  }
  return %result : tensor<?xi32>
}

// What is not written keeps its value, and a tensor that is too short is refused.
// CALL: append
// INPUT: 5xi32=3 -1 4 -1 5
// INPUT: 4xi32=9
// OUTPUT: 4xi32=3 4 5 9
// OUTPUT: i64=3
// CALL: append
// INPUT: 5xi32=3 -1 4 -1 5
// INPUT: 3xi32=9
// OUTPUT: 3xi32=3 4 5
// OUTPUT: i64=3
// CALL: append
// INPUT: 5xi32=3 -1 4 -1 5
// INPUT: 2xi32=9
// ERROR: index 2 is out of range for a dimension of size 2
// CALL: append
// INPUT: 100003xi32=random(-5, 5)
// INPUT: 100003xi32=7
// OUTPUT: 100003xi32=any
// OUTPUT: i64=any
func.func @append(%values: tensor<?xi32>, %start: tensor<?xi32>) -> (tensor<?xi32>, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %length = tensor.dim %values, %c0 : tensor<?xi32>
  %result:2 = scf.for %i = %c0 to %length step %c1 iter_args(%kept = %start, %count = %c0) -> (tensor<?xi32>, index) {
    %value = tensor.extract %values[%i] : tensor<?xi32>
    %keep = arith.cmpi sgt, %value, %zero : i32
    %next:2 = scf.if %keep -> (tensor<?xi32>, index) {
      %longer = tensor.insert %value into %kept[%count] : tensor<?xi32>
      %more = arith.addi %count, %c1 : index
      scf.yield %longer, %more : tensor<?xi32>, index
    } else {
      scf.yield %kept, %count : tensor<?xi32>, index
    }
    scf.yield %next#0, %next#1 : tensor<?xi32>, index
  }
  return %result#0, %result#1 : tensor<?xi32>, index
}
