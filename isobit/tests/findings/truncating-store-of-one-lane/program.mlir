func.func @program(%v81: tensor<?x257xbf16>, %v82: index) -> (tensor<?x257xbf16>) {
  %v93 = affine.for %v83 = 0 to %v82 step 1 iter_args(%v84 = %v81) -> (tensor<?x257xbf16>) {
    %v85 = tensor.extract_slice %v81[%v83, 0] [1, 257] [1, 1] : tensor<?x257xbf16> to tensor<1x257xbf16>
    %v91 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]}
        ins(%v85 : tensor<1x257xbf16>) outs(%v85 : tensor<1x257xbf16>) {
    ^bb0(%v87: bf16, %v88: bf16):
      %v90 = arith.addf %v88, %v87 : bf16
      linalg.yield %v90 : bf16
    } -> (tensor<1x257xbf16>)
    %v92 = tensor.insert_slice %v91 into %v84[%v83, 0] [1, 257] [1, 1] : tensor<1x257xbf16> into tensor<?x257xbf16>
    affine.yield %v92 : tensor<?x257xbf16>
  }
  return %v93 : tensor<?x257xbf16>
}
