// The backend cuts a long body of a loop or a branch into routines. Values, constants and failures cross their borders.

// CALL:
// INPUT: 2xf32=0 0
// INPUT: i64=2
// INPUT: i64=1
// OUTPUT: 2xf32=0.5 0.5
// OUTPUT: i64=2

// CALL:
// INPUT: 2xf32=1 3
// INPUT: i64=0
// INPUT: i64=7
// OUTPUT: 2xf32=1 3
// OUTPUT: i64=7

// CALL:
// INPUT: 301xf32=random(-9, 9)
// INPUT: i64=3
// INPUT: i64=0
// OUTPUT: 301xf32=any
// OUTPUT: i64=1

// CALL:
// INPUT: 2xf32=0 0
// INPUT: i64=2
// INPUT: i64=3
// ERROR: index 3 is out of range

!line = tensor<?xf32>

func.func @main(%start: !line, %trips: index, %first: index) -> (!line, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %x, %at = scf.for %i = %c0 to %trips step %c1 iter_args(%x0 = %start, %at0 = %first) -> (!line, index) {
    %a1 = linalg.softmax dimension(0) ins(%x0 : !line) outs(%start : !line) -> !line
    %a2 = linalg.softmax dimension(0) ins(%a1 : !line) outs(%start : !line) -> !line
    %a3 = linalg.softmax dimension(0) ins(%a2 : !line) outs(%start : !line) -> !line
    %a4 = linalg.softmax dimension(0) ins(%a3 : !line) outs(%start : !line) -> !line
    %a5 = linalg.softmax dimension(0) ins(%a4 : !line) outs(%start : !line) -> !line
    %a6 = linalg.softmax dimension(0) ins(%a5 : !line) outs(%start : !line) -> !line
    %a7 = linalg.softmax dimension(0) ins(%a6 : !line) outs(%start : !line) -> !line
    %a8 = linalg.softmax dimension(0) ins(%a7 : !line) outs(%start : !line) -> !line
    %a9 = linalg.softmax dimension(0) ins(%a8 : !line) outs(%start : !line) -> !line
    %a10 = linalg.softmax dimension(0) ins(%a9 : !line) outs(%start : !line) -> !line
    %a11 = linalg.softmax dimension(0) ins(%a10 : !line) outs(%start : !line) -> !line
    %a12 = linalg.softmax dimension(0) ins(%a11 : !line) outs(%start : !line) -> !line
    %a13 = linalg.softmax dimension(0) ins(%a12 : !line) outs(%start : !line) -> !line
    %a14 = linalg.softmax dimension(0) ins(%a13 : !line) outs(%start : !line) -> !line
    %a15 = linalg.softmax dimension(0) ins(%a14 : !line) outs(%start : !line) -> !line
    %a16 = linalg.softmax dimension(0) ins(%a15 : !line) outs(%start : !line) -> !line
    %a17 = linalg.softmax dimension(0) ins(%a16 : !line) outs(%start : !line) -> !line
    %x1 = linalg.softmax dimension(0) ins(%a17 : !line) outs(%start : !line) -> !line
    %is_second = arith.cmpi eq, %i, %c1 : index
    %x2, %at1 = scf.if %is_second -> (!line, index) {
      %b1 = linalg.softmax dimension(0) ins(%x1 : !line) outs(%start : !line) -> !line
      %b2 = linalg.softmax dimension(0) ins(%b1 : !line) outs(%start : !line) -> !line
      %b3 = linalg.softmax dimension(0) ins(%b2 : !line) outs(%start : !line) -> !line
      %b4 = linalg.softmax dimension(0) ins(%b3 : !line) outs(%start : !line) -> !line
      %b5 = linalg.softmax dimension(0) ins(%b4 : !line) outs(%start : !line) -> !line
      %b6 = linalg.softmax dimension(0) ins(%b5 : !line) outs(%start : !line) -> !line
      %b7 = linalg.softmax dimension(0) ins(%b6 : !line) outs(%start : !line) -> !line
      %b8 = linalg.softmax dimension(0) ins(%b7 : !line) outs(%start : !line) -> !line
      %b9 = linalg.softmax dimension(0) ins(%b8 : !line) outs(%start : !line) -> !line
      %b10 = linalg.softmax dimension(0) ins(%b9 : !line) outs(%start : !line) -> !line
      %b11 = linalg.softmax dimension(0) ins(%b10 : !line) outs(%start : !line) -> !line
      %b12 = linalg.softmax dimension(0) ins(%b11 : !line) outs(%start : !line) -> !line
      %b13 = linalg.softmax dimension(0) ins(%b12 : !line) outs(%start : !line) -> !line
      %b14 = linalg.softmax dimension(0) ins(%b13 : !line) outs(%start : !line) -> !line
      %b15 = linalg.softmax dimension(0) ins(%b14 : !line) outs(%start : !line) -> !line
      %b16 = linalg.softmax dimension(0) ins(%b15 : !line) outs(%start : !line) -> !line
      %b17 = linalg.softmax dimension(0) ins(%b16 : !line) outs(%start : !line) -> !line
      %y = linalg.softmax dimension(0) ins(%b17 : !line) outs(%start : !line) -> !line
      %table = arith.constant dense<[1, 2, 0]> : tensor<3xindex>
      %next = tensor.extract %table[%at0] : tensor<3xindex>
      scf.yield %y, %next : !line, index
    } else {
      scf.yield %x1, %at0 : !line, index
    }
    scf.yield %x2, %at1 : !line, index
  }
  return %x, %at : !line, index
}
