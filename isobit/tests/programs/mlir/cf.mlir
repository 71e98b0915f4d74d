// The loop's exit uses the value from before the last back edge's operands.
// CALL: last_below
// INPUT: i32=100
// OUTPUT: i32=64
func.func @last_below(%limit: i32) -> i32 {
  %one = arith.constant 1 : i32
  cf.br ^loop(%one : i32)
^exit:
  return %power : i32
^loop(%power: i32):
  %next = arith.addi %power, %power : i32
  %fits = arith.cmpi slt, %next, %limit : i32
  cf.cond_br %fits, ^loop(%next : i32), ^exit
}

// A cycle with two entries.
// CALL: irreducible
// INPUT: i1=1
// OUTPUT: i32=22
// CALL: irreducible
// INPUT: i1=0
// OUTPUT: i32=30
func.func @irreducible(%starts_adding: i1) -> i32 {
  %one = arith.constant 1 : i32
  %limit = arith.constant 20 : i32
  cf.cond_br %starts_adding, ^add(%one : i32), ^double(%one : i32)
^add(%x: i32):
  %sum = arith.addi %x, %one : i32
  cf.br ^double(%sum : i32)
^double(%y: i32):
  %twice = arith.addi %y, %y : i32
  %is_small = arith.cmpi slt, %twice, %limit : i32
  cf.cond_br %is_small, ^add(%twice : i32), ^exit
^exit:
  return %twice : i32
}

// CALL: switch
// INPUT: i8=-1
// INPUT: 2xf32=1 2
// OUTPUT: 2xf32=-1 -2
// CALL: switch
// INPUT: i8=3
// INPUT: 2xf32=1 2
// OUTPUT: 2xf32=1 4
// CALL: switch
// INPUT: i8=0
// INPUT: 2xf32=1 2
// OUTPUT: 2xf32=1 2
// CALL: switch
// INPUT: i8=4
// INPUT: 2xf32=1 2
// ERROR: reached `ub.unreachable`
func.func @switch(%key: i8, %x: tensor<?xf32>) -> tensor<?xf32> {
  cf.switch %key : i8, [
    default: ^exit(%x : tensor<?xf32>),
    -1: ^negate,
    3: ^square(%x : tensor<?xf32>),
    4: ^never
  ]
^negate:
  %negated = arith.negf %x : tensor<?xf32>
  cf.br ^exit(%negated : tensor<?xf32>)
^square(%y: tensor<?xf32>):
  %squared = arith.mulf %y, %y : tensor<?xf32>
  return %squared : tensor<?xf32>
^never:
  ub.unreachable
^exit(%result: tensor<?xf32>):
  return %result : tensor<?xf32>
}

// CALL: checked_abs
// INPUT: i32=-4
// OUTPUT: i32=4
// CALL: checked_abs
// INPUT: i32=0
// ERROR: "x" is zero { }
func.func @checked_abs(%x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %is_nonzero = arith.cmpi ne, %x, %zero : i32
  cf.assert %is_nonzero, "\22x\" is zero {}"
  %r = scf.execute_region -> i32 {
    %is_negative = arith.cmpi slt, %x, %zero : i32
    cf.cond_br %is_negative, ^flip, ^keep
  ^flip:
    %flipped = arith.subi %zero, %x : i32
    scf.yield %flipped : i32
  ^keep:
    scf.yield %x : i32
  }
  return %r : i32
}
