// A square sparse matrix, as a list of entries, times a vector.

func.func @sparse_matvec(%rows: memref<?xi64>, %columns: memref<?xi64>, %values: memref<?xf64>,
                         %vector: memref<?xf64>) -> memref<?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %entries = memref.dim %values, %c0 : memref<?xf64>
  %n = memref.dim %vector, %c0 : memref<?xf64>
  %result = memref.alloc(%n) : memref<?xf64>
  linalg.fill ins(%zero : f64) outs(%result : memref<?xf64>)
  scf.for %entry = %c0 to %entries step %c1 {
    %stored_row = memref.load %rows[%entry] : memref<?xi64>
    %stored_column = memref.load %columns[%entry] : memref<?xi64>
    %row = arith.index_cast %stored_row : i64 to index
    %column = arith.index_cast %stored_column : i64 to index
    %value = memref.load %values[%entry] : memref<?xf64>
    %factor = memref.load %vector[%column] : memref<?xf64>
    %so_far = memref.load %result[%row] : memref<?xf64>
    %product = arith.mulf %value, %factor : f64
    %sum = arith.addf %so_far, %product : f64
    memref.store %sum, %result[%row] : memref<?xf64>
  }
  return %result : memref<?xf64>
}
