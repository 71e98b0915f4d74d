//! Input that is made to be deep or large is refused, or costs little.

use crate::{import, refusal};

fn nested(open: &str, inner: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), inner, &close.repeat(depth)].concat()
}

fn function(body: &str) -> String {
    format!("func.func @f(%p: i1, %i: index) {{\n{body}\nreturn\n}}")
}

#[test]
fn nesting_is_bounded() {
    const DEPTH: usize = 100_000;
    for text in [
        function(&nested("scf.if %p {", "", "}", DEPTH)),
        nested("module {", "", "}", DEPTH),
        format!("#a = {}", nested("[", "", "]", DEPTH)),
        format!("!a = {}", nested("(", "i1", ") -> i1", DEPTH)),
        format!("#a = affine_map<(d) -> ({})>", nested("(", "d", ")", DEPTH)),
        format!("#a = affine_map<(d) -> ({})>", nested("-", "d", "", DEPTH)),
        format!("#a = affine_map<(d) -> ({})>", nested("", "d", " + d", DEPTH)),
        format!("#a = 1\n{}", "#a = [#a]\n".repeat(DEPTH)),
    ] {
        refusal(&text, "levels deep");
    }
    assert!(import(&function(&nested("scf.if %p {", "", "}", 90))).is_ok());
}

#[test]
fn aliases_cannot_explode() {
    refusal(&format!("!a = i1\n{}", "!a = (!a, !a) -> ()\n".repeat(60)), "the alias expands to more than");
}

#[test]
fn no_text_is_read_over_and_over() {
    refusal(&format!("#a = {}", nested("[1 : tensor<f32, ", "0", ">]", 40)), "defines no function");
    refusal(&format!("#a = #some.attr<{}>", "\\\"".repeat(500_000)), "never closed");
}

#[test]
fn calls_in_a_tensor_body_cannot_explode() {
    let doubling = |level: usize| {
        let call = format!("func.call @g{}() : () -> ()", level + 1);
        format!("func.func private @g{level}() {{\n{call}\n{call}\nreturn\n}}\n")
    };
    let callees: String = (0..28).map(doubling).collect();
    let body = "%0 = tensor.generate {\nfunc.call @g0() : () -> ()\ntensor.yield %i : index\n} : tensor<index>";
    refusal(&format!("{callees}func.func private @g28() {{\nreturn\n}}\n{}", function(body)), "very deep call");
}

#[test]
fn types_are_bounded() {
    refusal(&format!("!a = tensor<{}f32>", "1x".repeat(13)), "more than 12 dimensions");
    refusal("!a = tensor<99999999999999999999xf32>", "more than 2^48 elements");
    refusal("!a = tensor<0x4294967296x4294967296xf32>", "more than 2^48 elements");
}

#[test]
fn sparse_constants_share_one_limit() {
    let constant = |name| format!("#{name} = sparse<[[0]], [1]> : tensor<40000000xi8>\n");
    assert!(import(&(constant("a") + &function(""))).is_ok());
    refusal(&(constant("a") + &constant("b")), "67108864 elements in all");
}

#[test]
fn a_splat_takes_no_memory() {
    let ty = "tensor<1000000x1000000xf32>";
    let module =
        import(&format!("func.func @f() -> {ty} {{\n%0 = arith.constant dense<1.0> : {ty}\nreturn %0 : {ty}\n}}"));
    assert!(module.unwrap().to_string().len() < 2000);
}

#[test]
fn long_chains_of_blocks_and_cases_do_not_nest() {
    let blocks: String = (0..2000).map(|block| format!("cf.cond_br %p, ^b{block}, ^end\n^b{block}:\n")).collect();
    assert!(import(&function(&format!("{blocks}cf.br ^end\n^end:"))).is_ok());
    let cases: String = (0..2000).map(|case| format!("case {case} {{\ncf.assert %p, \"{case}\"\n}}\n")).collect();
    assert!(import(&function(&format!("scf.index_switch %i\n{cases}default {{\n}}"))).is_ok());
}
