//! Arithmetic, logic, activations and casts.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use isobit_ir::MathFn::*;

use isobit_ir::{Builder, DType, Diagnostic};

use super::Import::{Binary, Comparison, One, Tuned, Unary};
use super::{Node, Result, Table, binary, same_type, unary};
use crate::tensor::{Arith, Expr, Num, Tensor, map, map_all, map_onto, power, select};

pub const OPS: Table = &[
    ("Abs", Unary(|x| x.magnitude())),
    ("Acos", Unary(|x| x.math(Acos))),
    ("Acosh", Unary(|x| x.math(Acosh))),
    ("Add", Binary(|x, y| x + y)),
    ("And", Binary(|x, y| x & y)),
    ("Asin", Unary(|x| x.math(Asin))),
    ("Asinh", Unary(|x| x.math(Asinh))),
    ("Atan", Unary(|x| x.math(Atan))),
    ("Atanh", Unary(|x| x.math(Atanh))),
    ("BitShift", One(bit_shift)),
    ("BitwiseAnd", Binary(|x, y| x & y)),
    ("BitwiseNot", Unary(|x| !x)),
    ("BitwiseOr", Binary(|x, y| x | y)),
    ("BitwiseXor", Binary(|x, y| x ^ y)),
    ("Ceil", Unary(|x| x.round_up())),
    ("Celu", Tuned(&[("alpha", 1.0)], |x, p| select(x.greater(0), x, (x / p[0]).math(ExpM1) * p[0]))),
    ("Clip", One(clip)),
    ("Cos", Unary(|x| x.math(Cos))),
    ("Cosh", Unary(|x| x.math(Cosh))),
    ("Div", Binary(|x, y| x / y)),
    ("Elu", Tuned(&[("alpha", 1.0)], |x, p| elu(x, p[0]))),
    ("Equal", Comparison(|x, y| x.equals(y))),
    ("Erf", Unary(|x| x.math(Erf))),
    ("Exp", Unary(|x| x.math(Exp))),
    ("Expm1", Unary(|x| x.math(ExpM1))),
    ("Floor", Unary(|x| x.round_down())),
    ("GeGLU", One(|b, node| gated(b, node, gelu_form(node)?))),
    ("Gelu", One(|b, node| unary(b, node, gelu_form(node)?))),
    ("Greater", Comparison(|x, y| x.greater(y))),
    ("GreaterOrEqual", Comparison(|x, y| x.at_least(y))),
    ("HardSigmoid", Tuned(&[("alpha", 0.2), ("beta", 0.5)], |x, p| hard_sigmoid(x, p[0], p[1]))),
    ("HardSwish", Unary(|x| x * hard_sigmoid(x, 1.0 / 6.0, 0.5))),
    ("IsInf", One(is_inf)),
    ("IsNaN", One(|b, node| Ok(map(b, DType::Bool, node.inputs()?, |_, [x]| x.not_a_number())))),
    ("LeakyRelu", Tuned(&[("alpha", 0.01)], |x, p| leaky_relu(x, p[0]))),
    ("Less", Comparison(|x, y| x.less(y))),
    ("LessOrEqual", Comparison(|x, y| x.at_most(y))),
    ("Log", Unary(|x| x.math(Log))),
    ("Log1p", Unary(|x| x.math(Log1p))),
    ("Max", One(|b, node| fold_inputs(b, node, |x, y| x.larger(y), |x, _| x.expr()))),
    ("Mean", One(|b, node| fold_inputs(b, node, |x, y| x + y, |sum, count| sum / count))),
    ("Min", One(|b, node| fold_inputs(b, node, |x, y| x.lesser(y), |x, _| x.expr()))),
    ("Mish", Unary(|x| x * softplus(x).math(Tanh))),
    ("Mod", One(modulo)),
    ("Mul", Binary(|x, y| x * y)),
    ("Neg", Unary(|x| -x)),
    ("Not", Unary(|x| !x)),
    ("Or", Binary(|x, y| x | y)),
    ("PRelu", One(prelu)),
    ("Pow", One(pow)),
    ("Reciprocal", Unary(|x| 1.expr() / x)),
    ("Relu", Unary(relu)),
    ("Round", Unary(|x| x.round_even())),
    ("Selu", Tuned(&[("alpha", 1.673_263_2), ("gamma", 1.050_701)], |x, p| elu(x, p[0]) * p[1])),
    ("Shrink", Tuned(&[("lambd", 0.5), ("bias", 0.0)], |x, p| shrink(x, p[0], p[1]))),
    ("Sigmoid", Unary(sigmoid)),
    ("Sign", Unary(|x| select(x.greater(0), 1, select(x.less(0), -1, x + 0)))),
    ("Sin", Unary(|x| x.math(Sin))),
    ("Sinh", Unary(|x| x.math(Sinh))),
    ("Softplus", Unary(softplus)),
    ("Softsign", Unary(softsign)),
    ("Sqrt", Unary(|x| x.square_root())),
    ("Sub", Binary(|x, y| x - y)),
    ("Sum", One(|b, node| fold_inputs(b, node, |x, y| x + y, |x, _| x.expr()))),
    ("SwiGLU", One(|b, node| node.attr_or("alpha", 1.0).and_then(|alpha| gated(b, node, |x| swish(x, alpha))))),
    ("Swish", Tuned(&[("alpha", 1.0)], |x, p| swish(x, p[0]))),
    ("Tan", Unary(|x| x.math(Tan))),
    ("Tanh", Unary(|x| x.math(Tanh))),
    ("ThresholdedRelu", Tuned(&[("alpha", 1.0)], |x, p| select(x.greater(p[0]), x, 0))),
    ("Where", One(choose)),
    ("Xor", Binary(|x, y| x ^ y)),
];

pub fn relu(x: Num) -> Expr {
    select(x.less(0), 0, x)
}

pub fn leaky_relu(x: Num, slope: impl Arith) -> Expr {
    select(x.less(0), x * slope, x)
}

pub fn elu(x: Num, alpha: f32) -> Expr {
    select(x.less(0), x.math(ExpM1) * alpha, x)
}

pub fn sigmoid(x: Num) -> Expr {
    1.expr() / ((-x).math(Exp) + 1)
}

pub fn hard_sigmoid(x: Num, alpha: f32, beta: f32) -> Expr {
    limited(x * alpha + beta, 0, 1)
}

pub fn softplus(x: Num) -> Expr {
    relu(x) + (-x.magnitude()).math(Exp).math(Log1p)
}

pub fn softsign(x: Num) -> Expr {
    x / (x.magnitude() + 1)
}

pub fn swish(x: Num, alpha: f32) -> Expr {
    x / ((-(x * alpha)).math(Exp) + 1)
}

/// `high` if the bounds cross. A NaN stays, and a NaN bound is none.
pub fn limited(x: impl Arith, low: impl Arith, high: impl Arith) -> Expr {
    let (x, low, high) = (x.expr(), low.expr(), high.expr());
    let raised = select((&x).less(&low), low, x);
    select((&raised).greater(&high), high, raised)
}

fn shrink(x: Num, threshold: f32, bias: f32) -> Expr {
    select(x.less(-threshold), x + bias, select(x.greater(threshold), x - bias, 0))
}

fn gelu_form(node: &Node) -> Result<fn(Num) -> Expr> {
    let exact: fn(Num) -> Expr = |x| x * 0.5 * ((x * FRAC_1_SQRT_2).math(Erf) + 1);
    // 0.5 * (1 + tanh(u)) is the sigmoid of 2u, which is cheaper and does not cancel.
    let with_tanh: fn(Num) -> Expr =
        |x| x / ((x * (x * x).fused(0.044715, 1) * (-2.0 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2)).math(Exp) + 1);
    node.choice("approximate", &[("none", exact), ("tanh", with_tanh)])
}

fn gated(b: &mut Builder, node: &Node, activation: impl Fn(Num) -> Expr) -> Result<Tensor> {
    let sizes = node.input(0)?.sizes(b);
    node.sized(b, 1, &sizes)?;
    binary(b, node, None, |gate, value| activation(gate) * value)
}

fn fold_inputs(
    b: &mut Builder,
    node: &Node,
    combine: fn(Num, Num) -> Expr,
    finish: fn(Num, i64) -> Expr,
) -> Result<Tensor> {
    let inputs = node.variadic()?;
    Ok(map_all(b, inputs[0].dtype, &inputs, |b, elements| {
        let total = elements[1..].iter().fold(elements[0], |total, &element| combine(total, element).emit(b));
        finish(total, elements.len() as i64)
    }))
}

fn bit_shift(b: &mut Builder, node: &Node) -> Result<Tensor> {
    node.required::<&str>("direction")?;
    let is_left = node.choice("direction", &[("LEFT", true), ("RIGHT", false)])?;
    binary(b, node, None, |x, y| if is_left { x << y } else { x >> y })
}

fn clip(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let dtype = node.input(0)?.dtype;
    let mut bound = |name: &str, position: usize| -> Result<Option<Expr>> {
        let given = node.attr::<f32>(name)?.map(Arith::expr).or(node.optional_scalar(b, position).map(Arith::expr));
        Ok(given.map(|bound| bound.cast(dtype)))
    };
    let (low, high) = (bound("min", 1)?, bound("max", 2)?);
    unary(b, node, |x| {
        let raised = low.as_ref().map_or(x.expr(), |low| select(x.less(low), low, x));
        high.as_ref().map_or(raised.clone(), |high| select((&raised).greater(high), high, &raised))
    })
}

fn is_inf(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let (negative, positive) = (node.attr_or("detect_negative", true)?, node.attr_or("detect_positive", true)?);
    Ok(map(b, DType::Bool, node.inputs()?, |_, [x]| {
        x.equals(f64::NEG_INFINITY) & negative | x.equals(f64::INFINITY) & positive
    }))
}

fn modulo(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let follows_dividend = node.attr_or("fmod", false)?;
    binary(b, node, None, |x, y| match follows_dividend {
        true => x % y,
        // A zero has the divisor's sign too.
        false if x.dtype.is_float() => {
            select(x.modulo(y).equals(0), select(y.less(0), -0.0, 0.0).cast(x.dtype), x.modulo(y))
        }
        false => x.modulo(y),
    })
}

fn prelu(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let inputs = node.inputs()?;
    map_onto(b, same_type(&inputs)?, inputs, |_, [x, slope]| leaky_relu(x, slope))
}

fn choose(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let inputs = node.inputs()?;
    if inputs[0].dtype != DType::Bool {
        return Err(Diagnostic::error("the condition has to be boolean"));
    }
    Ok(map(b, same_type(&inputs[1..])?, inputs, |_, [condition, x, y]| select(condition, x, y)))
}

fn pow(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let inputs = node.inputs()?;
    Ok(map(b, inputs[0].dtype, inputs, |b, [base, exponent]| power(b, base, exponent)))
}
