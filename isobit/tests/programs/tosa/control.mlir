// Control flow and variables, in the forms of several releases.

// CALL: if_with_arguments
// INPUT: i1=1
// INPUT: 2xi32=1 2
// OUTPUT: 2xi32=2 4
// CALL: if_with_arguments
// INPUT: i1=0
// INPUT: 2xi32=1 2
// OUTPUT: 2xi32=1 2
func.func @if_with_arguments(%c: tensor<i1>, %x: tensor<2xi32>) -> tensor<2xi32> {
  %r = tosa.cond_if %c (%a = %x) : tensor<i1> (tensor<2xi32>) -> tensor<2xi32> {
  ^bb0(%a: tensor<2xi32>):
    %0 = tosa.add %a, %a : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    tosa.yield %0 : tensor<2xi32>
  } else {
  ^bb0(%a: tensor<2xi32>):
    tosa.yield %a : tensor<2xi32>
  }
  return %r : tensor<2xi32>
}

// CALL: if_with_captures
// INPUT: i1=1
// INPUT: 2xi32=1 2
// OUTPUT: 2xi32=2 4
// CALL: if_with_captures
// INPUT: i1=0
// INPUT: 2xi32=1 2
// OUTPUT: 2xi32=1 2
func.func @if_with_captures(%c: tensor<i1>, %x: tensor<2xi32>) -> tensor<2xi32> {
  %r = tosa.cond_if %c : tensor<i1> -> tensor<2xi32> {
    %0 = tosa.add %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    tosa.yield %0 : tensor<2xi32>
  } else {
    tosa.yield %x : tensor<2xi32>
  }
  return %r : tensor<2xi32>
}

// CALL: if_without_type
// INPUT: i1=1
// INPUT: 2xi32=1 2
// OUTPUT: 2xi32=2 4
// CALL: if_without_type
// INPUT: i1=0
// INPUT: 2xi32=1 2
// OUTPUT: 2xi32=1 2
func.func @if_without_type(%c: tensor<i1>, %x: tensor<2xi32>) -> tensor<2xi32> {
  %r = tosa.cond_if %c -> (tensor<2xi32>) {
    %0 = tosa.add %x, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
    tosa.yield %0 : tensor<2xi32>
  } else {
    tosa.yield %x : tensor<2xi32>
  }
  return %r : tensor<2xi32>
}

// CALL: doubling
// INPUT: 2xi32=1 2
// INPUT: 1xi32=7
// OUTPUT: 8xi32=1 2 1 2 1 2 1 2
// CALL: doubling
// INPUT: 2xi32=1 2
// INPUT: 1xi32=0
// OUTPUT: 2xi32=1 2
func.func @doubling(%x: tensor<?xi32>, %limit: tensor<1xi32>) -> tensor<?xi32> {
  %r = tosa.while_loop (%a = %x) : (tensor<?xi32>) -> tensor<?xi32> {
    %sum = tosa.reduce_sum %a {axis = 0 : i32} : (tensor<?xi32>) -> tensor<1xi32>
    %more = tosa.greater %limit, %sum : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi1>
    tosa.yield %more : tensor<1xi1>
  } do {
  ^bb0(%a: tensor<?xi32>):
    %0 = tosa.concat %a, %a {axis = 0 : i32} : (tensor<?xi32>, tensor<?xi32>) -> tensor<?xi32>
    tosa.yield %0 : tensor<?xi32>
  }
  return %r : tensor<?xi32>
}

// CALL: variables
// INPUT: 2xi32=1 2
// OUTPUT: 2xi32=11 22
func.func @variables(%x: tensor<2xi32>) -> tensor<2xi32> {
  %0 = tosa.variable_read @first : tensor<2xi32>
  %1 = tosa.add %0, %x : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  "tosa.variable_write"(%1) <{name = "second"}> : (tensor<2xi32>) -> ()
  tosa.variable_write @first, %x : tensor<2xi32>
  %2 = tosa.variable.read @second : tensor<2xi32>
  return %2 : tensor<2xi32>
}
tosa.variable @first = dense<[10, 20]> : tensor<2xi32>
"tosa.variable"() <{sym_name = "second", type = i32, var_shape = dense<2> : tensor<1xindex>}> : () -> ()
