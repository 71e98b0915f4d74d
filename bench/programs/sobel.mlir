// The strength of the edge at each inner pixel.

func.func @sobel(%image: memref<?x?xf32>) -> memref<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %height = memref.dim %image, %c0 : memref<?x?xf32>
  %width = memref.dim %image, %c1 : memref<?x?xf32>
  %rows = arith.subi %height, %c2 : index
  %columns = arith.subi %width, %c2 : index
  %edges = memref.alloc(%rows, %columns) : memref<?x?xf32>
  scf.parallel (%y0, %x0) = (%c0, %c0) to (%rows, %columns) step (%c1, %c1) {
    %y1 = arith.addi %y0, %c1 : index
    %y2 = arith.addi %y0, %c2 : index
    %x1 = arith.addi %x0, %c1 : index
    %x2 = arith.addi %x0, %c2 : index
    %nw = memref.load %image[%y0, %x0] : memref<?x?xf32>
    %n = memref.load %image[%y0, %x1] : memref<?x?xf32>
    %ne = memref.load %image[%y0, %x2] : memref<?x?xf32>
    %w = memref.load %image[%y1, %x0] : memref<?x?xf32>
    %e = memref.load %image[%y1, %x2] : memref<?x?xf32>
    %sw = memref.load %image[%y2, %x0] : memref<?x?xf32>
    %s = memref.load %image[%y2, %x1] : memref<?x?xf32>
    %se = memref.load %image[%y2, %x2] : memref<?x?xf32>
    %east = func.call @smooth(%ne, %e, %se) : (f32, f32, f32) -> f32
    %west = func.call @smooth(%nw, %w, %sw) : (f32, f32, f32) -> f32
    %south = func.call @smooth(%sw, %s, %se) : (f32, f32, f32) -> f32
    %north = func.call @smooth(%nw, %n, %ne) : (f32, f32, f32) -> f32
    %dx = arith.subf %east, %west : f32
    %dy = arith.subf %south, %north : f32
    %dx2 = arith.mulf %dx, %dx : f32
    %dy2 = arith.mulf %dy, %dy : f32
    %square = arith.addf %dx2, %dy2 : f32
    %strength = math.sqrt %square : f32
    memref.store %strength, %edges[%y0, %x0] : memref<?x?xf32>
    scf.reduce
  }
  return %edges : memref<?x?xf32>
}

func.func private @smooth(%before: f32, %middle: f32, %after: f32) -> f32 {
  %twice = arith.addf %middle, %middle : f32
  %most = arith.addf %before, %twice : f32
  %sum = arith.addf %most, %after : f32
  return %sum : f32
}
