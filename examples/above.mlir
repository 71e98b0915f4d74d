// The elements above a threshold. The size of the result depends on the data.
//
//   isobit run examples/above.mlir --input=5xf32=3,-1,4,1,-5 --input=2

// CALL:
// INPUT: 5xf32=3 -1 4 nan -5
// INPUT: f32=2
// OUTPUT: 2xf32=3 4

// CALL:
// INPUT: 5000xf32=random(0, 1)
// INPUT: f32=1
// OUTPUT: 0xf32=

func.func @above(%x: tensor<?xf32>, %threshold: f32) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %room = tensor.empty(%n) : tensor<?xf32>
  %kept, %count = scf.for %i = %c0 to %n step %c1 iter_args(%out = %room, %next = %c0) -> (tensor<?xf32>, index) {
    %element = tensor.extract %x[%i] : tensor<?xf32>
    %keep = arith.cmpf ogt, %element, %threshold : f32
    %new_out, %new_next = scf.if %keep -> (tensor<?xf32>, index) {
      %with = tensor.insert %element into %out[%next] : tensor<?xf32>
      %after = arith.addi %next, %c1 : index
      scf.yield %with, %after : tensor<?xf32>, index
    } else {
      scf.yield %out, %next : tensor<?xf32>, index
    }
    scf.yield %new_out, %new_next : tensor<?xf32>, index
  }
  %result = tensor.extract_slice %kept[0] [%count] [1] : tensor<?xf32> to tensor<?xf32>
  return %result : tensor<?xf32>
}
