// Projects a cloud of points: each pixel keeps the least depth that falls on it.

func.func @depth_buffer(%far: tensor<?x?xf32>, %xs: tensor<?xi64>, %ys: tensor<?xi64>, %depths: tensor<?xf32>)
    -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %depths, %c0 : tensor<?xf32>
  %near = scf.for %i = %c0 to %n step %c1 iter_args(%image = %far) -> tensor<?x?xf32> {
    %stored_x = tensor.extract %xs[%i] : tensor<?xi64>
    %stored_y = tensor.extract %ys[%i] : tensor<?xi64>
    %x = arith.index_cast %stored_x : i64 to index
    %y = arith.index_cast %stored_y : i64 to index
    %depth = tensor.extract %depths[%i] : tensor<?xf32>
    %current = tensor.extract %image[%y, %x] : tensor<?x?xf32>
    %least = arith.minimumf %current, %depth : f32
    %updated = tensor.insert %least into %image[%y, %x] : tensor<?x?xf32>
    scf.yield %updated : tensor<?x?xf32>
  }
  return %near : tensor<?x?xf32>
}
