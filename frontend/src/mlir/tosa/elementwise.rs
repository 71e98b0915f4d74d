//! The elementwise ops. A size of 1 broadcasts, even if it is 1 only at run time.

use isobit_ir::{Builder, DType, MathFn, Unary};

use super::operands::{extreme, zero_point};
use super::quantized::saturated;
use super::tensor_ops;
use crate::mlir::dialects::elementwise::with_sign;

use crate::mlir::import::Node;
use crate::mlir::syntax::{Attr, Result};
use crate::mlir::table::OpDef;
use crate::tensor::{Arith, Expr, Num, Tensor, map, power, select};

pub const OPS: &[OpDef] = tensor_ops! {
    "abs" => |b, node| each(b, node, |[x]| x.magnitude()),
    "add" => |b, node| each(b, node, |[x, y]| x + y),
    "arithmetic_right_shift" => arithmetic_right_shift,
    "bitwise_and" => |b, node| on_bits(b, node, |[x, y]| x & y),
    "bitwise_not" => |b, node| on_bits(b, node, |[x]| !x),
    "bitwise_or" => |b, node| on_bits(b, node, |[x, y]| x | y),
    "bitwise_xor" => |b, node| on_bits(b, node, |[x, y]| x ^ y),
    "cast" => cast,
    "ceil" => |b, node| each(b, node, |[x]| x.round_up()),
    "clamp" => clamp,
    "clz" => |b, node| on_bits(b, node, |[x]| Expr::new(move |b| Num { value: b.unary(Unary::LeadingZeros, x.value), ..x })),
    "cos" => |b, node| each(b, node, |[x]| x.math(MathFn::Cos)),
    "equal" => |b, node| each(b, node, |[x, y]| x.equals(y)),
    "erf" => |b, node| each(b, node, |[x]| x.math(MathFn::Erf)),
    "exp" => |b, node| each(b, node, |[x]| x.math(MathFn::Exp)),
    "floor" => |b, node| each(b, node, |[x]| x.round_down()),
    "greater" => |b, node| each(b, node, |[x, y]| x.greater(y)),
    "greater_equal" => |b, node| each(b, node, |[x, y]| x.at_least(y)),
    "intdiv" => |b, node| each(b, node, |[x, y]| x / y),
    "log" => |b, node| each(b, node, |[x]| x.math(MathFn::Log)),
    "logical_and" => |b, node| on_bits(b, node, |[x, y]| x & y),
    "logical_left_shift" => |b, node| on_bits(b, node, |[x, y]| x << y),
    "logical_not" => |b, node| on_bits(b, node, |[x]| !x),
    "logical_or" => |b, node| on_bits(b, node, |[x, y]| x | y),
    "logical_right_shift" => |b, node| on_bits(b, node, |[x, y]| x.cast(with_sign(x.dtype, false)) >> y),
    "logical_xor" => |b, node| on_bits(b, node, |[x, y]| x ^ y),
    "maximum" => |b, node| extreme(node, true).and_then(|larger| each(b, node, |[x, y]| larger.apply(x, y))),
    "minimum" => |b, node| extreme(node, false).and_then(|lesser| each(b, node, |[x, y]| lesser.apply(x, y))),
    "mul" => mul,
    "negate" => negate,
    "pow" => |b, node| each(b, node, |[x, y]| Expr::new(move |b| power(b, x, y).emit(b))),
    "reciprocal" => |b, node| each(b, node, |[x]| 1.expr() / x),
    "reluN" => clamp,
    "rsqrt" => |b, node| each(b, node, |[x]| 1.expr() / x.square_root()),
    "select" => |b, node| each(b, node, |[condition, x, y]| select(condition, x, y)),
    "sigmoid" => |b, node| each(b, node, |[x]| 1.expr() / ((-x).math(MathFn::Exp) + 1)),
    "sin" => |b, node| each(b, node, |[x]| x.math(MathFn::Sin)),
    "sub" => |b, node| each(b, node, |[x, y]| x - y),
    "tanh" => |b, node| each(b, node, |[x]| x.math(MathFn::Tanh)),
};

/// An op on all `N` of its operands.
fn each<const N: usize>(b: &mut Builder, node: Node, element: impl Fn([Num; N]) -> Expr) -> Result<Tensor> {
    node.require(node.op.operands.len() == N, "has the wrong number of operands")?;
    on_first(b, node, element)
}

fn on_bits<const N: usize>(b: &mut Builder, node: Node, element: impl Fn([Num; N]) -> Expr) -> Result<Tensor> {
    node.require(node.tensors(&node.op.operands)?.iter().all(|operand| !operand.dtype.is_float()), "needs integers")?;
    each(b, node, element)
}

/// An op on its first `N` operands.
fn on_first<const N: usize>(b: &mut Builder, node: Node, element: impl Fn([Num; N]) -> Expr) -> Result<Tensor> {
    let tensors: Vec<Tensor> = (0..N).map(|position| node.tensor(position)).collect::<Result<_>>()?;
    Ok(map(b, node.result_dtype(0)?, std::array::from_fn(|position| tensors[position]), |_, elements| {
        element(elements)
    }))
}

fn arithmetic_right_shift(b: &mut Builder, node: Node) -> Result<Tensor> {
    let rounds = node.flag("round")?;
    on_bits(b, node, |[x, amount]| {
        let x = x.cast(with_sign(x.dtype, true));
        let last_bit_out = (&x >> (amount - 1)) & 1;
        (x >> amount) + select(amount.greater(0) & rounds, last_bit_out, 0)
    })
}

/// A float rounds to the nearest integer, ties to even, and saturates.
fn cast(b: &mut Builder, node: Node) -> Result<Tensor> {
    let (dtype, is_unsigned) = (node.result_dtype(0)?, node.flag("input_unsigned")?);
    each(b, node, |[x]| match x.dtype {
        DType::Bool => x.expr(),
        from if from.is_float() && !dtype.is_float() && dtype != DType::Bool => x.round_even(),
        from if is_unsigned && !from.is_float() => x.cast(with_sign(from, false)),
        _ => x.expr(),
    })
}

fn clamp(b: &mut Builder, node: Node) -> Result<Tensor> {
    let dtype = node.tensor(0)?.dtype;
    let bound = |side: &str| {
        // Before 1.0 there were bounds for integers and bounds for floats, both always given.
        let [for_floats, for_integers] = ["fp", "int"].map(|kind| node.op.attrs.get(&format!("{side}_{kind}")));
        let attr =
            node.op.attrs.get(&format!("{side}_val")).or(if dtype.is_float() { for_floats } else { for_integers });
        let bound = match attr {
            None if side == "min" && &*node.op.name == "tosa.reluN" => Some(0.expr()),
            Some(attr) if dtype.is_float() => attr.as_float().map(Arith::expr),
            Some(attr)
                if attr.ty().and_then(|ty| ty.dtype()).map(DType::storage) == Some(dtype.storage())
                    && for_integers.is_none() =>
            {
                attr.as_int().map(|bound| bound.cast(dtype))
            }
            _ => attr.and_then(Attr::as_int).map(|bound| saturated(bound.expr(), dtype)),
        };
        bound.ok_or_else(|| node.error(format!("needs a number as `{side}_val`")))
    };
    let (low, high, larger, lesser) = (bound("min")?, bound("max")?, extreme(node, true)?, extreme(node, false)?);
    each(b, node, |[x]| lesser.apply(larger.apply(x, &low), &high))
}

/// Integers are first widened to the result's type. A shift rounds to nearest, ties up.
fn mul(b: &mut Builder, node: Node) -> Result<Tensor> {
    let (dtype, shift) = (node.result_dtype(0)?, zero_point(b, node, "shift", 2)?);
    on_first(b, node, |[x, y]| match shift {
        _ if dtype.is_float() => x * y,
        None => x.cast(dtype) * y.cast(dtype),
        Some(shift) => (x.cast(DType::I64) * y + ((1.cast(DType::I64) << shift) >> 1)) >> shift,
    })
}

fn negate(b: &mut Builder, node: Node) -> Result<Tensor> {
    let input_zero = zero_point(b, node, "input_zp", 1)?.or(zero_point(b, node, "input1_zp", 1)?);
    let zeros = [input_zero, zero_point(b, node, "output_zp", 2)?];
    on_first(b, node, |[x]| match x.dtype {
        dtype if dtype.is_float() => -x,
        dtype => saturated(zeros.into_iter().flatten().fold(-x.cast(DType::I64), |sum, zero| sum + zero), dtype),
    })
}
