// Shape arithmetic, broadcasting of a size that is 1 only at run time, and a result whose size depends on the data.

// CALL: rows_plus
// INPUT: 2x1x2xi64=1 2 3 4
// INPUT: 1xi64=9007199254740993
// OUTPUT: 2x2xi64=9007199254740994 9007199254740995 9007199254740996 9007199254740997

// CALL: rows_plus
// INPUT: 2x1x1xi64=10 20
// INPUT: 3xi64=1 2 3
// OUTPUT: 2x3xi64=11 12 13 21 22 23

// CALL: rows_plus
// INPUT: 2x1x1xi64=10 20
// INPUT: 0xi64=
// OUTPUT: 2x0xi64=

// CALL: rows_plus
// INPUT: 1x1x2xi64=1
// INPUT: 3xi64=1
// ERROR: sizes 2 and 3 do not broadcast
func.func @rows_plus(%x: !torch.vtensor<[?,?,?],si64>, %y: !torch.vtensor<[?],si64>) -> !torch.vtensor<[?,?],si64> attributes {torch.onnx_meta.opset_version = 21 : si64} {
  %rows = torch.operator "onnx.Shape"(%x) {torch.onnx.end = 1 : si64} : (!torch.vtensor<[?,?,?],si64>) -> !torch.vtensor<[1],si64>
  %open = torch.vtensor.literal(dense<-1> : tensor<1xsi64>) : !torch.vtensor<[1],si64>
  %shape = torch.operator "onnx.Concat"(%rows, %open) {torch.onnx.axis = 0 : si64} : (!torch.vtensor<[1],si64>, !torch.vtensor<[1],si64>) -> !torch.vtensor<[2],si64>
  %flat = torch.operator "onnx.Reshape"(%x, %shape) : (!torch.vtensor<[?,?,?],si64>, !torch.vtensor<[2],si64>) -> !torch.vtensor<[?,?],si64>
  %sum = torch.operator "onnx.Add"(%flat, %y) : (!torch.vtensor<[?,?],si64>, !torch.vtensor<[?],si64>) -> !torch.vtensor<[?,?],si64>
  return %sum : !torch.vtensor<[?,?],si64>
}

// CALL: places
// INPUT: 2x3xf32=0 nan 0 -0 0 2
// OUTPUT: 2x2xi64=0 1 1 2

// CALL: places
// INPUT: 0x3xf32=
// OUTPUT: 2x0xi64=
func.func @places(%x: !torch.vtensor<[?,?],f32>) -> !torch.vtensor<[2,?],si64> {
  %0 = torch.operator "onnx.NonZero"(%x) : (!torch.vtensor<[?,?],f32>) -> !torch.vtensor<[2,?],si64>
  return %0 : !torch.vtensor<[2,?],si64>
}

// CALL: pick
// INPUT: 3xf16=1 2 3
// INPUT: 2xi32=-1 0
// OUTPUT: 2xf16=2.5 1

// CALL: pick
// INPUT: 3xf16=1 2 3
// INPUT: 1xi32=-4
// ERROR: index -4 is out of range for a dimension of size 3
func.func @pick(%x: !torch.vtensor<[?],f16>, %at: !torch.vtensor<[?],si32>) -> !torch.vtensor<[?],f16> {
  %none = torch.constant.none
  %high = torch.operator "onnx.Constant"() {torch.onnx.value = dense<2.5> : tensor<f16>} : () -> !torch.vtensor<[],f16>
  %0 = torch.operator "onnx.Gather"(%x, %at) : (!torch.vtensor<[?],f16>, !torch.vtensor<[?],si32>) -> !torch.vtensor<[?],f16>
  %1 = torch.operator "onnx.Clip"(%0, %none, %high) : (!torch.vtensor<[?],f16>, !torch.none, !torch.vtensor<[],f16>) -> !torch.vtensor<[?],f16>
  return %1 : !torch.vtensor<[?],f16>
}
