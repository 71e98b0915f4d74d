//! Random ops. An element's bits depend only on the seed, on how many random ops ran before, and on its position.

use std::f64::consts::TAU;

use isobit_ir::MathFn::{Cos, Exp, Log};
use isobit_ir::math::philox;
use isobit_ir::{Builder, DType, Op, Order, Type, Value, Values};

use super::Import::{Many, One};
use super::{Node, Result, Table};
use crate::tensor::{
    Arith, Combiner, Expr, Num, Tensor, check_rank, computed_as, generate_rolled, indices, ix, known, map,
    partition_point, reduce, select,
};

pub const OPS: Table = &[
    ("Bernoulli", One(bernoulli)),
    ("Dropout", Many(dropout)),
    ("Multinomial", One(multinomial)),
    ("RandomNormal", One(|b, node| described(b, node).and_then(|form| normal(b, node, form)))),
    ("RandomNormalLike", One(|b, node| like_input(b, node).and_then(|form| normal(b, node, form)))),
    ("RandomUniform", One(|b, node| described(b, node).and_then(|form| uniform(b, node, form)))),
    ("RandomUniformLike", One(|b, node| like_input(b, node).and_then(|form| uniform(b, node, form)))),
];

/// Up to this many draws from a row, each compares with every class. That vectorizes, and a search does not.
const MAX_COUNTED_DRAWS: i64 = 8;

/// The random bits of one execution of an op.
struct Stream {
    seed: Value,
    tick: Value,
}

impl Stream {
    /// A node's own seed takes the place of the call's.
    fn new(b: &mut Builder, own_seed: Option<i64>) -> Stream {
        let seed = match own_seed {
            Some(seed) => b.index(seed),
            None => b.op(Op::Seed, &[], Type::INDEX),
        };
        Stream { seed, tick: b.op(Op::Tick, &[], Type::INDEX) }
    }

    fn of(b: &mut Builder, node: &Node) -> Result<Stream> {
        Ok(Stream::new(b, node.attr::<f32>("seed")?.map(|seed| seed.to_bits().into())))
    }

    /// Two independent numbers in [0, 1) for the element at `at`, with every bit of an f64, or else of an f32.
    fn fractions(&self, b: &mut Builder, dtype: DType, at: &[Value], sizes: &[Value]) -> [Expr; 2] {
        let position = b.linearize(at, sizes);
        let [position, tick, key] = [position, self.tick, self.seed]
            .map(|whole| [0, 32].map(|shift| (ix(whole) >> shift).cast(DType::I32).value(b)));
        let words =
            philox(b, [position[0], position[1], tick[0], tick[1]], key).map(|value| Num { value, dtype: DType::U32 });
        [0, 2].map(|first| match dtype {
            DType::F64 => {
                let bits = words[first].cast(DType::I64) << 21 | words[first + 1] >> 11;
                bits.cast(DType::F64) * 2_f64.powi(-53)
            }
            _ => (words[first] >> 8).cast(DType::I32).cast(DType::F32) * 2_f64.powi(-24),
        })
    }
}

fn described(b: &mut Builder, node: &Node) -> Result<(DType, Values)> {
    let sizes = indices(b, node.required("shape")?);
    check_rank(sizes.len())?;
    b.check_sizes(&sizes);
    Ok((node.dtype("dtype")?.unwrap_or(DType::F32), sizes))
}

fn like_input(b: &mut Builder, node: &Node) -> Result<(DType, Values)> {
    let x = node.input(0)?;
    Ok((node.dtype("dtype")?.unwrap_or(x.dtype), x.sizes(b)))
}

fn uniform(b: &mut Builder, node: &Node, (dtype, sizes): (DType, Values)) -> Result<Tensor> {
    let (low, high) = (node.attr_or("low", 0.0_f32)?, node.attr_or("high", 1.0_f32)?);
    let stream = Stream::of(b, node)?;
    Ok(generate_rolled(b, dtype, &sizes, |b, at| {
        let [fraction, _] = stream.fractions(b, dtype, at, &sizes);
        let drawn = fraction.fused(f64::from(high) - f64::from(low), low).cast(dtype).emit(b);
        // Rounding can reach the upper bound, which is not part of the range.
        select(drawn.equals(high), low, drawn)
    }))
}

/// By the Box-Muller transform.
fn normal(b: &mut Builder, node: &Node, (dtype, sizes): (DType, Values)) -> Result<Tensor> {
    let (mean, scale) = (node.attr_or("mean", 0.0_f32)?, node.attr_or("scale", 1.0_f32)?);
    let stream = Stream::of(b, node)?;
    Ok(generate_rolled(b, dtype, &sizes, |b, at| {
        let [radial, angular] = stream.fractions(b, dtype, at, &sizes);
        let radius = ((1.expr() - radial).math(Log) * -2).square_root();
        (radius * (angular * TAU).math(Cos)).fused(scale, mean)
    }))
}

fn bernoulli(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let (chances, (dtype, sizes), stream) = (node.input(0)?, like_input(b, node)?, Stream::of(b, node)?);
    Ok(generate_rolled(b, dtype, &sizes, |b, at| {
        let [fraction, _] = stream.fractions(b, chances.dtype, at, &sizes);
        fraction.less(chances.at(at))
    }))
}

fn dropout(b: &mut Builder, node: &Node) -> Result<Vec<Tensor>> {
    let x = node.input(0)?;
    let (sizes, seed) = (x.sizes(b), node.attr("seed")?);
    node.ignore(&["ratio"]);
    let is_training = node.optional_scalar(b, 2).map_or(false.expr(), |mode| mode.cast(DType::Bool)).value(b);
    if known(b, is_training) == Some(0) {
        return Ok(vec![x, Tensor::splat(b, if node.opset < 10 { x.dtype } else { DType::Bool }, &sizes, true)]);
    }
    let ratio = node.optional_scalar(b, 1).map_or(0.5.expr(), Arith::expr);
    let ratio = select(is_training, ratio, 0).cast(computed_as(x.dtype)).emit(b);
    (ratio.at_least(0) & ratio.less(1)).check(b, "the ratio of a dropout has to be at least 0 and below 1", &[]);
    let stream = Stream::new(b, seed);
    let mask = generate_rolled(b, DType::Bool, &sizes, |b, at| {
        let [fraction, _] = stream.fractions(b, x.dtype, at, &sizes);
        fraction.at_least(ratio)
    });
    let scale = (1.expr() / (1.expr() - ratio)).emit(b);
    Ok(vec![map(b, x.dtype, [x, mask], |_, [x, is_kept]| select(is_kept, x * scale, 0)), mask])
}

/// Each draw is the number of classes whose running weight is at most a uniform share of the total.
fn multinomial(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let (logits, [rows, classes]) = node.ranked(b, 0)?;
    let (dtype, draws) = (node.dtype("dtype")?.unwrap_or(DType::I32), node.positive("sample_size", Some(1))?);
    (classes.greater(0) | rows.equals(0)).check(b, "there is no class to draw", &[]);
    let shifted = logits.below_maximum(b, 1);
    let running = map(b, shifted.dtype, [shifted], |_, [x]| x.math(Exp)).scan(b, Combiner::Sum, 1, false, false);
    let (stream, sizes, last) = (Stream::of(b, node)?, [rows, b.index(draws)], classes.larger(1) - 1);
    let last = last.value(b);
    b.check_sizes(&sizes);
    Ok(generate_rolled(b, dtype, &sizes, |b, at| {
        let [fraction, _] = stream.fractions(b, running.dtype, at, &sizes);
        let share = (fraction * running.at(&[at[0], last])).emit(b);
        let is_passed = |_: &mut Builder, class: Value| running.at(&[at[0], class]).at_most(share);
        if draws > MAX_COUNTED_DRAWS {
            return ix(partition_point(b, last, is_passed));
        }
        reduce(b, DType::I64, Combiner::Sum, Order::Lanes, last, is_passed).expr()
    }))
}
