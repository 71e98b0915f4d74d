!weights = tensor<2xf32>
#site = loc("model.py":3:4)

module @model attributes {torch.debug_module_name = "größe", producer.options = {levels = [1, 2], fast}} {
  // CALL: literals
  // OUTPUT: 2xf32=1 -2
  // OUTPUT: 2xf32=0.5 4
  // OUTPUT: 3xf32=-inf 1e-45 0.1
  // OUTPUT: 2x2xi8=-1 -1 127 -128
  // OUTPUT: 9xi1=1 0 1 0 0 0 0 0 1
  // OUTPUT: 2xi16=258 258
  // OUTPUT: 2x2xi32=0 5 6 0
  // OUTPUT: 0x2xf16=
  // OUTPUT: i64=-1
  func.func @literals() -> (!weights {some.name = "hex"}, !weights, tensor<3xf32>, tensor<2x2xi8>, tensor<9xi1>,
                            tensor<2xi16>, tensor<2x2xi32>, tensor<0x2xf16>, i64) {
    %0 = arith.constant dense<"0x0000803F000000C0"> : !weights loc(#site)
    %1 = arith.constant dense_resource<blob_1.weight> : !weights loc(fused[#site, "x"])
    %2 = arith.constant dense<[0xFF800000, 0x00000001, 1.0e-01]> : tensor<3xf32>
    %3 = arith.constant dense<[[-1, 255], [0x7F, -128]]> : tensor<2x2xi8>
    %4 = arith.constant dense<"0x0501"> : tensor<9xi1>
    %5 = arith.constant dense<"0x0201"> : tensor<2xi16>
    %6 = arith.constant sparse<[[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi32>
    %7 = arith.constant dense<> : tensor<0x2xf16>
    %8 = arith.constant {some.note} 0xFFFFFFFFFFFFFFFF : i64
    return %0, %1, %2, %3, %4, %5, %6, %7, %8
        : !weights, !weights, tensor<3xf32>, tensor<2x2xi8>, tensor<9xi1>, tensor<2xi16>, tensor<2x2xi32>,
          tensor<0x2xf16>, i64
  } loc(#later)

}
#later = loc(callsite(#site at #site))

{-#
  dialect_resources: {
    builtin: {
      blob_1.weight: "0x040000000000003F00008040"
    }
  }
#-}
