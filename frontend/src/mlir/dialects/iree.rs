//! The ops of IREE's `util`, `flow` and `check` that its input files carry.

use isobit_ir::{Builder, DType};

use super::arith::import_constant;
use super::func::{CALL, call, forward, function};
use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::{Attr, Draft, Parser, Result};
use crate::mlir::table::{OpDef, custom, op, yielding};
use crate::tensor::{Arith, Combiner, Expr, Num, Tensor, check_equal, map};

const CONSTANT: &str = "$value ?( -> !r )? => r|value.type";
const EXPECT: &str = "( %t ) : !t";
const EXPECT_PAIR: &str = "( %t , %t ?( , atol $atol )? ?( , rtol $rtol )? ) : !t";
const EXPECT_CONSTANT: &str = "( %t , $value ?( , atol $atol )? ?( , rtol $rtol )? ) : !t";

/// What `check.expect_almost_eq` allows unless it says otherwise.
const DEFAULT_TOLERANCE: f64 = 1e-4;

pub const OPS: &[OpDef] = &[
    function("util.func"),
    yielding("util.return"),
    op("util.call", CALL, call),
    op("util.unfoldable_constant", CONSTANT, import_constant),
    op("util.optimization_barrier", "%t* ?( : !t* )? => t", forward),
    custom("util.assume.int", parse_assume, |b, node| node.optional("assumptions", Some).and(forward(b, node))),
    op("flow.tensor.constant", CONSTANT, import_constant),
    op("flow.tensor.dynamic_constant", CONSTANT, import_constant),
    op("check.expect_true", EXPECT, |b, node| expect_each(b, node, true)),
    op("check.expect_all_true", EXPECT, |b, node| expect_each(b, node, true)),
    op("check.expect_false", EXPECT, |b, node| expect_each(b, node, false)),
    op("check.expect_eq", EXPECT_PAIR, expect_equal),
    op("check.expect_eq_const", EXPECT_CONSTANT, expect_equal),
    op("check.expect_almost_eq", EXPECT_PAIR, expect_close),
    op("check.expect_almost_eq_const", EXPECT_CONSTANT, expect_close),
];

/// `%a<umin = 0>, %b[<umax = 4>, <udiv = 2>] : index, index`. The promises are not needed.
fn parse_assume(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    let operands = p.separated(|p| p.operand().and_then(|operand| p.attr().and(Ok(operand))))?;
    draft.push_group(operands);
    p.format(draft, ": !t* => t")
}

fn as_tensor(b: &mut Builder, node: Node, item: Item) -> Result<Tensor> {
    let tensor = item.as_num().map(|num| Tensor::from_scalar(b, num)).or(item.as_tensor());
    tensor.ok_or_else(|| node.error("needs a scalar or a ranked tensor"))
}

fn expect_each(b: &mut Builder, node: Node, truth: bool) -> Result<Vec<Item>> {
    let tensor = as_tensor(b, node, node.item(0)?)?;
    let holds = map(b, DType::Bool, [tensor], |_, [x]| x.differs(0).equals(truth));
    expect_all(b, node, holds)
}

fn expect_equal(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    expect_pairs(b, node, |x, y| x.equals(y))
}

fn expect_close(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let absolute = node.optional("atol", Attr::as_float)?.unwrap_or(DEFAULT_TOLERANCE);
    let relative = node.optional("rtol", Attr::as_float)?.unwrap_or(0.0);
    expect_pairs(b, node, |x, y| {
        let (x, y) = (x.cast(DType::F64), y.cast(DType::F64));
        let is_close = (&x - &y).magnitude().at_most((&y).magnitude() * relative + absolute);
        is_close & (&y).magnitude().less(f64::INFINITY) | (&x).equals(&y) | x.not_a_number() & y.not_a_number()
    })
}

fn expect_pairs(b: &mut Builder, node: Node, agree: impl Fn(Num, Num) -> Expr) -> Result<Vec<Item>> {
    let expected = node.op.attrs.get("value").map_or_else(|| node.item(1), |value| Item::constant(b, value))?;
    let (actual, expected) = (as_tensor(b, node, node.item(0)?)?, as_tensor(b, node, expected)?);
    let (sizes, expected_sizes) = (actual.sizes(b), expected.sizes(b));
    node.require(sizes.len() == expected_sizes.len() && actual.dtype == expected.dtype, "needs operands of one type")?;
    check_equal(b, "the actual and the expected sizes", &sizes, &expected_sizes);
    let holds = map(b, DType::Bool, [actual, expected], |_, [x, y]| agree(x, y));
    expect_all(b, node, holds)
}

fn expect_all(b: &mut Builder, node: Node, holds: Tensor) -> Result<Vec<Item>> {
    let all = holds.flatten(b).reduce(b, Combiner::Min, &[0]);
    all.at(&[]).check(b, format!("`{}` failed", node.op.name), &[]);
    Ok(Vec::new())
}
