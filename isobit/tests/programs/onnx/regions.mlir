// The regions of an If come in the order else, then. A region sees the values around it.

// CALL: choose
// INPUT: i1=1
// INPUT: 2xf32=1 2
// OUTPUT: 4xf32=1 2 1 2

// CALL: choose
// INPUT: i1=0
// INPUT: 2xf32=1 2
// OUTPUT: 2xf32=-1 -2
func.func @choose(%c: !torch.vtensor<[],i1>, %x: !torch.vtensor<[?],f32>) -> !torch.vtensor<[?],f32> {
  %0 = torch.operator "onnx.If"(%c) : (!torch.vtensor<[],i1>) -> !torch.vtensor<[?],f32> {
    %1 = torch.operator "onnx.Neg"(%x) : (!torch.vtensor<[?],f32>) -> !torch.vtensor<[?],f32>
    torch.operator_terminator %1 : !torch.vtensor<[?],f32>
  }, {
    %1 = torch.operator "onnx.Concat"(%x, %x) {torch.onnx.axis = 0 : si64} : (!torch.vtensor<[?],f32>, !torch.vtensor<[?],f32>) -> !torch.vtensor<[?],f32>
    torch.operator_terminator %1 : !torch.vtensor<[?],f32>
  }
  return %0 : !torch.vtensor<[?],f32>
}

// CALL: powers
// INPUT: i64=20
// OUTPUT: i64=32
// OUTPUT: 5xi64=1 2 4 8 16
func.func @powers(%limit: !torch.vtensor<[],si64>) -> (!torch.vtensor<[],si64>, !torch.vtensor<[?],si64>) {
  %none = torch.constant.none
  %true = torch.operator "onnx.Constant"() {torch.onnx.value = dense<true> : tensor<i1>} : () -> !torch.vtensor<[],i1>
  %one = torch.operator "onnx.Constant"() {torch.onnx.value_int = 1 : si64} : () -> !torch.vtensor<[],si64>
  %0:2 = torch.operator "onnx.Loop"(%none, %true, %one) : (!torch.none, !torch.vtensor<[],i1>, !torch.vtensor<[],si64>) -> (!torch.vtensor<[],si64>, !torch.vtensor<[?],si64>) {
  ^bb0(%index: !torch.vtensor<[],si64>, %going: !torch.vtensor<[],i1>, %power: !torch.vtensor<[],si64>):
    %next = torch.operator "onnx.Add"(%power, %power) : (!torch.vtensor<[],si64>, !torch.vtensor<[],si64>) -> !torch.vtensor<[],si64>
    %again = torch.operator "onnx.Less"(%next, %limit) : (!torch.vtensor<[],si64>, !torch.vtensor<[],si64>) -> !torch.vtensor<[],i1>
    torch.operator_terminator %again, %next, %power : !torch.vtensor<[],i1>, !torch.vtensor<[],si64>, !torch.vtensor<[],si64>
  }
  return %0#0, %0#1 : !torch.vtensor<[],si64>, !torch.vtensor<[?],si64>
}

// CALL: stack
// INPUT: 2xf32=1 2
// OUTPUT: 2x2xf32=1 1 2 2
func.func @stack(%x: !torch.vtensor<[?],f32>) -> !torch.vtensor<[?,2],f32> {
  %0 = torch.operator "onnx.SequenceConstruct"(%x, %x) : (!torch.vtensor<[?],f32>, !torch.vtensor<[?],f32>) -> !torch.list<vtensor<[?],f32>>
  %1 = torch.operator "onnx.ConcatFromSequence"(%0) {torch.onnx.axis = 1 : si64, torch.onnx.new_axis = 1 : si64} : (!torch.list<vtensor<[?],f32>>) -> !torch.vtensor<[?,2],f32>
  return %1 : !torch.vtensor<[?,2],f32>
}
