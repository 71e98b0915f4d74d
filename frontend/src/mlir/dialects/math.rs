//! `math`.

use isobit_ir::{Builder, DType, MathFn, Unary};

use super::arith::{BINARY, UNARY};
use super::elementwise::Class::{Float, Signed, Unsigned};
use super::elementwise::{elementwise, predicate, uniform, width, with_sign};
use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::Result;
use crate::mlir::table::{OpDef, op};
use crate::tensor::{Arith, Expr, Num, computed_as, known, power, select};

const CLASSIFY: &str = "%t : !t => t.bool";

pub const OPS: &[OpDef] = &[
    op("math.exp", UNARY, function),
    op("math.exp2", UNARY, function),
    op("math.expm1", UNARY, function),
    op("math.log", UNARY, function),
    op("math.log2", UNARY, function),
    op("math.log10", UNARY, function),
    op("math.log1p", UNARY, function),
    op("math.sin", UNARY, function),
    op("math.cos", UNARY, function),
    op("math.tan", UNARY, function),
    op("math.asin", UNARY, function),
    op("math.acos", UNARY, function),
    op("math.atan", UNARY, function),
    op("math.sinh", UNARY, function),
    op("math.cosh", UNARY, function),
    op("math.tanh", UNARY, function),
    op("math.asinh", UNARY, function),
    op("math.acosh", UNARY, function),
    op("math.atanh", UNARY, function),
    op("math.erf", UNARY, function),
    op("math.erfc", UNARY, function),
    op("math.cbrt", UNARY, function),
    op("math.sincos", "%t : !t => t t", sine_and_cosine),
    op("math.atan2", BINARY, |b, node| uniform(b, node, Float, |_, [y, x]| y.math_with(MathFn::Atan2, x))),
    op("math.powf", BINARY, |b, node| uniform(b, node, Float, |b, [x, y]| power(b, x, y))),
    op("math.fpowi", "%t , %n : !t , !n => t", float_to_integer_power),
    op("math.ipowi", BINARY, |b, node| uniform(b, node, Signed, |b, [x, y]| integer_power(b, x, y))),
    op("math.sqrt", UNARY, |b, node| uniform(b, node, Float, |_, [x]| x.square_root())),
    op("math.rsqrt", UNARY, |b, node| uniform(b, node, Float, |_, [x]| 1.0.expr() / x.square_root())),
    op("math.absf", UNARY, |b, node| uniform(b, node, Float, |_, [x]| x.magnitude())),
    op("math.absi", UNARY, |b, node| uniform(b, node, Signed, |_, [x]| x.magnitude())),
    op("math.floor", UNARY, |b, node| uniform(b, node, Float, |_, [x]| x.round_down())),
    op("math.ceil", UNARY, |b, node| uniform(b, node, Float, |_, [x]| x.round_up())),
    op("math.trunc", UNARY, |b, node| uniform(b, node, Float, |_, [x]| x.round_to_zero())),
    op("math.roundeven", UNARY, |b, node| uniform(b, node, Float, |_, [x]| x.round_even())),
    op("math.round", UNARY, |b, node| uniform(b, node, Float, |_, [x]| round_away(x))),
    op("math.fma", "%t , %t , %t : !t => t", |b, node| uniform(b, node, Float, fused)),
    op("math.copysign", BINARY, |b, node| uniform(b, node, Float, |_, [x, y]| copy_sign(x, y))),
    op("math.clampf", "%t to [ %t , %t ] : !t => t", |b, node| {
        uniform(b, node, Float, |_, [x, low, high]| x.lesser(high).larger(low))
    }),
    op("math.isnan", CLASSIFY, |b, node| predicate(b, node, Float, |_, [x]| x.not_a_number())),
    op("math.isinf", CLASSIFY, |b, node| predicate(b, node, Float, |_, [x]| x.magnitude().equals(f64::INFINITY))),
    op("math.isfinite", CLASSIFY, |b, node| predicate(b, node, Float, |_, [x]| x.magnitude().less(f64::INFINITY))),
    op("math.isnormal", CLASSIFY, |b, node| predicate(b, node, Float, |_, [x]| is_normal(x))),
    op("math.ctpop", UNARY, |b, node| count_bits(b, node, Unary::Popcount)),
    op("math.ctlz", UNARY, |b, node| count_bits(b, node, Unary::LeadingZeros)),
    op("math.cttz", UNARY, |b, node| count_bits(b, node, Unary::TrailingZeros)),
];

fn function(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let function = MathFn::from_name(&node.op.name).expect("the IR names its functions as MLIR does");
    uniform(b, node, Float, |_, [x]| x.math(function))
}

fn sine_and_cosine(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let sine = uniform(b, node, Float, |_, [x]| x.math(MathFn::Sin))?;
    Ok([sine, uniform(b, node, Float, |_, [x]| x.math(MathFn::Cos))?].concat())
}

fn float_to_integer_power(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let result = elementwise(b, node, [Float, Signed], 0, |b, [x, n]| {
        // A float can't hold every exponent, but one that it rounds matters only for its parity.
        let exponent = n.cast(computed_as(x.dtype)).emit(b);
        if known(b, n.value).is_some_and(|n| n.unsigned_abs() < 1 << 24) {
            return power(b, x, exponent);
        }
        let magnitude = x.magnitude().math_with(MathFn::Pow, exponent).emit(b);
        select((n & 1).differs(0), copy_sign(magnitude, x), magnitude)
    });
    Ok(vec![result?])
}

fn integer_power(b: &mut Builder, x: Num, n: Num) -> Expr {
    (x.differs(0) | n.at_least(0)).check(b, "integer division by zero", &[]);
    power(b, x, n)
}

/// Halves go away from zero.
fn round_away(x: Num) -> Expr {
    let whole = x.round_to_zero();
    select((x - &whole).magnitude().at_least(0.5), &whole + select(x.less(0), -1, 1).cast(x.dtype), whole)
}

fn fused(b: &mut Builder, [x, y, z]: [Num; 3]) -> Expr {
    if x.dtype.storage().is_float() {
        return x.fused(y, z);
    }
    // The product of two narrow floats is exact in f64. An inexact sum is rounded to odd, so that narrowing it is
    // the only rounding that shows.
    let (product, z) = ((x.cast(DType::F64) * y).emit(b), z.cast(DType::F64).emit(b));
    let sum = (product + z).emit(b);
    let error = ((product - (sum - (sum - product))) + (z - (sum - product))).emit(b);
    let toward_zero = sum.reinterpret(DType::I64) - error.less(0).differs(sum.less(0));
    select(error.magnitude().greater(0), (toward_zero | 1).reinterpret(DType::F64), sum)
}

fn copy_sign(x: Num, y: Num) -> Expr {
    let is_negative = y.widened().reinterpret(with_sign(computed_as(y.dtype), true)).less(0);
    select(is_negative, -x.magnitude(), x.magnitude())
}

fn is_normal(x: Num) -> Expr {
    let smallest = match x.dtype {
        DType::F16 => half::f16::MIN_POSITIVE.into(),
        DType::F64 => f64::MIN_POSITIVE,
        _ => f32::MIN_POSITIVE.into(),
    };
    x.magnitude().at_least(smallest) & x.magnitude().less(f64::INFINITY)
}

fn count_bits(b: &mut Builder, node: Node, op: Unary) -> Result<Vec<Item>> {
    let bits = i64::from(width(node.result_ty(0)?));
    uniform(b, node, Unsigned, |b, [x]| {
        let x = x.cast(with_sign(x.dtype, false)).emit(b);
        let count = Num { value: b.unary(op, x.value), dtype: x.dtype };
        match (op, i64::from(x.dtype.storage().bits()) - bits) {
            (Unary::LeadingZeros, unused) => count - unused,
            (Unary::TrailingZeros, 1..) => count.lesser(bits),
            _ => count.expr(),
        }
    })
}
