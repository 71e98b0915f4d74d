//! Programs that are wrong, or that we can't run, get an error that says why and where.

use isobit_ir::Report;

use crate::{import, refusal};

/// A function with `body` from its second line on.
fn function(body: &str) -> String {
    format!("func.func @f(%i: index, %p: i1, %x: f32, %t: tensor<?x4xf32>, %m: memref<?xf32>) {{\n{body}\n}}")
}

/// The line and the first word of each place that an error points at.
fn places(report: &Report) -> Vec<(usize, &str)> {
    let first_words = report.excerpts.iter().map(|excerpt| excerpt.text[excerpt.span.clone()].split(' ').next());
    report.excerpts.iter().map(|excerpt| excerpt.line).zip(first_words.flatten()).collect()
}

#[test]
fn each_mistake_is_named_on_its_line() {
    for (op, message) in [
        ("%0 = arith.addf %x, %y : f32", "`%y` is not defined"),
        ("%x = arith.negf %x : f32", "`%x` is defined twice"),
        ("%0 = arith.addf %x, %x : f64", "has type `f32`, but is used as `f64`"),
        ("%0 = arith.addi %x, %x : f32", "needs an integer"),
        ("%0 = \"arith.addi\"(%i, %p) : (index, i1) -> index", "needs operands of its result's type"),
        ("%0 = \"arith.addi\"(%i) : (index) -> index", "wrong number of operands"),
        ("%0:2 = arith.negf %x : f32", "has 1 results here, but 2 are named"),
        ("%0 = arith.addf %x %x : f32", "expected `,`, found `%x`"),
        ("%0 = arith.addf %x, %x {saturate} : f32", "the attribute `saturate` of `arith.addf` is not supported"),
        ("%0 = arith.cmpi between, %i, %i : index", "the attribute `predicate` of `arith.cmpi` is not valid"),
        ("%0 = arith.constant 256 : i8", "out of range for `i8`"),
        ("%0 = arith.constant 1.5 : i8", "`1.5` is not a value of type `i8`"),
        ("%0 = arith.constant dense<[1, 2]> : tensor<3xi8>", "has 2 elements, but its type says 3"),
        ("%0 = arith.constant dense<\"0x010203\"> : tensor<2xi16>", "takes 4 bytes, but the constant has 3"),
        ("%0 = arith.constant dense_resource<__elided__> : tensor<2xi8>", "no data for the resource `__elided__`"),
        ("%0 = arith.constant 1 : i128", "the type `i128` is not supported"),
        ("%0 = tensor.empty() : tensor<2xcomplex<f32>>", "the type `complex<f32>` is not supported"),
        ("%0 = tensor.empty() : tensor<?xf32>", "needs 1 operands for its dynamic sizes"),
        ("%0 = tensor.extract %t[%i] : tensor<?x4xf32>", "one index for each dimension"),
        ("%0 = tensor.cast %t : tensor<?x4xf32> to tensor<?xf32>", "declared for a tensor of `f32` with rank 2"),
        ("%0 = tensor.collapse_shape %t [[1, 0]] : tensor<?x4xf32> into tensor<?xf32>", "`reassociation`"),
        (
            "%0 = tensor.extract_slice %t[0, 0] [2, 2] [1, 1] : tensor<?x4xf32> to tensor<2xf32>",
            "only dimensions of size 1",
        ),
        ("%0 = \"memref.load\"(%t, %i) : (tensor<?x4xf32>, index) -> f32", "needs a ranked memref here"),
        ("%0 = memref.alloc() : memref<4xf32, affine_map<(i) -> (i mod 2)>>", "layout"),
        (
            "%0 = scf.if %p -> f32 { scf.yield %i : index } else { scf.yield %x : f32 }",
            "the type `f32` is declared for",
        ),
        (
            "%0 = tensor.generate { ^bb0: memref.store %x, %m[%i] : memref<?xf32> tensor.yield %x : f32 } : tensor<f32>",
            "can't write to a memref",
        ),
        ("%0 = affine.apply #missing(%i)", "the alias `#missing` is not defined"),
        ("call @missing() : () -> ()", "`@missing` is not defined"),
        ("cf.br ^missing", "the block is not defined"),
        ("cf.assert %p, \"no end", "a string that does not end"),
        ("scf.yield", "can't stand here"),
    ] {
        let report = refusal(&function(&format!("{op}\nreturn")), message);
        assert_eq!(places(&report)[0].0, 2, "{report}");
    }
}

#[test]
fn a_use_that_is_not_dominated_has_both_locations() {
    for (body, lines) in [
        ("%0 = arith.negf %late : f32\n%late = arith.negf %x : f32\nreturn", [2, 3]),
        ("%late = arith.negf\n%late : f32\nreturn", [3, 2]),
        ("scf.if %p {\n%late = arith.negf %x : f32\n}\n%0 = arith.negf %late : f32\nreturn", [5, 3]),
        (
            "cf.cond_br %p, ^a, ^b\n^a:\n%late = arith.negf %x : f32\ncf.br ^b\n^b:\n%0 = arith.negf %late : f32\nreturn",
            [7, 4],
        ),
    ] {
        assert_eq!(places(&refusal(&function(body), "does not dominate")), lines.map(|line| (line, "%late")));
    }
}

#[test]
fn all_unsupported_ops_are_named() {
    let body = "%0 = vector.broadcast %x\n  : f32 to vector<4xf32>
gpu.launch blocks(%a) in (%b = %i) {\n  gpu.terminator\n}
%1 = \"custom.thing\"(%0) : (vector<4xf32>) -> f32
%2 = vector.broadcast %1 : f32 to vector<2xf32>
return";
    let report = refusal(&function(body), "not supported: `vector.broadcast`, `gpu.launch`, `custom.thing`");
    assert_eq!(places(&report).iter().map(|&(line, _)| line).collect::<Vec<_>>(), [2, 4, 7]);
}

#[test]
fn symbols_have_to_be_usable() {
    refusal(
        &format!("func.func private @g()\n{}", function("call @g() : () -> ()\nreturn")),
        "not a function with a body",
    );
    let write = "%g = memref.get_global @g : memref<f32>\nmemref.store %x, %g[] : memref<f32>\nreturn";
    refusal(&format!("memref.global constant @g : memref<f32> = dense<1.0>\n{}", function(write)), "constant global");
    refusal("%0 = arith.constant 1 : i32", "has to be inside a function");
    refusal("func.func @f() -> i32 {\nreturn\n}", "has 1 results, but this returns 0");
}

#[test]
fn notes_that_tools_leave_on_ops_are_ignored() {
    let op = "%0 = arith.negf %x {__marker__, tool.note = 1, config = #iree_cpu.lowering_config<tile = [4]>} : f32";
    assert!(import(&function(&format!("{op}\nreturn"))).is_ok());
}
