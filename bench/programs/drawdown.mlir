// How far each asset's price is below its highest so far. A row is a day.

func.func @drawdown(%prices: memref<?x?xf64>) -> memref<?x?xf64> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %lowest = arith.constant 0xFFF0000000000000 : f64
  %days = memref.dim %prices, %c0 : memref<?x?xf64>
  %assets = memref.dim %prices, %c1 : memref<?x?xf64>
  %result = memref.alloc(%days, %assets) : memref<?x?xf64>
  %peaks = memref.alloc(%assets) : memref<?xf64>
  linalg.fill ins(%lowest : f64) outs(%peaks : memref<?xf64>)
  scf.for %day = %c0 to %days step %c1 {
    scf.for %asset = %c0 to %assets step %c1 {
      %price = memref.load %prices[%day, %asset] : memref<?x?xf64>
      %before = memref.load %peaks[%asset] : memref<?xf64>
      %peak = arith.maximumf %before, %price : f64
      memref.store %peak, %peaks[%asset] : memref<?xf64>
      %share = arith.divf %price, %peak : f64
      %loss = arith.subf %share, %one : f64
      memref.store %loss, %result[%day, %asset] : memref<?x?xf64>
    }
  }
  memref.dealloc %peaks : memref<?xf64>
  return %result : memref<?x?xf64>
}
