//! Losses, and the optimizers of the training domain.

use isobit_ir::MathFn::Pow;
use isobit_ir::{Builder, DType};

use super::Import::{Many, One};
use super::{Node, Result, Table};
use crate::tensor::{
    Arith, Combiner, Expr, Num, Tensor, checked_index, computed_as, generate_rolled, map, map_all, select, spliced,
};

pub const OPS: Table = &[
    ("NegativeLogLikelihoodLoss", One(|b, node| negative_log_likelihood(b, node, node.input(0)?))),
    ("SoftmaxCrossEntropyLoss", Many(cross_entropy)),
    ("ai.onnx.preview.training.Adagrad", Many(adagrad)),
    ("ai.onnx.preview.training.Adam", Many(adam)),
    ("ai.onnx.preview.training.Momentum", Many(momentum)),
];

#[derive(Clone, Copy)]
enum Reduction {
    Mean,
    Sum,
    None,
}

fn cross_entropy(b: &mut Builder, node: &Node) -> Result<Vec<Tensor>> {
    let (scores, _) = node.of_rank_from(b, 0, 2)?;
    let logs = scores.cast(b, computed_as(scores.dtype)).log_softmax(b, 1);
    Ok(vec![negative_log_likelihood(b, node, logs)?, logs.cast(b, scores.dtype)])
}

fn negative_log_likelihood(b: &mut Builder, node: &Node, logs: Tensor) -> Result<Tensor> {
    let (x, own) = node.of_rank_from(b, 0, 2)?;
    let sizes = spliced(&own, 1..2, &[]);
    let (labels, class_weights) = (node.sized(b, 1, &sizes)?, node.optional_sized(b, 2, &own[1..2])?);
    let (ignored, dtype) = (node.attr::<i64>("ignore_index")?, computed_as(x.dtype));
    let [losses, weights] = [true, false].map(|is_loss| {
        generate_rolled(b, dtype, &sizes, |b, at| {
            let label = labels.at(at).cast(DType::I64);
            let counts = ignored.map_or(true.expr(), |ignored| (&label).differs(ignored)).emit(b);
            let class = checked_index(b, select(counts, label, 0), own[1]);
            let weight = class_weights.map_or(1.cast(dtype), |weights| weights.at(&[class]).cast(dtype));
            select(counts, if is_loss { -logs.at(&spliced(at, 1..1, &[class])) * weight } else { weight }, 0)
        })
    });
    let total = |b: &mut Builder, x: Tensor| x.flatten(b).reduce(b, Combiner::Sum, &[0]);
    let choices = [("mean", Reduction::Mean), ("sum", Reduction::Sum), ("none", Reduction::None)];
    Ok(match node.choice("reduction", &choices)? {
        Reduction::None => losses.cast(b, x.dtype),
        Reduction::Sum => total(b, losses).cast(b, x.dtype),
        Reduction::Mean => {
            let totals = [total(b, losses), total(b, weights)];
            map(b, x.dtype, totals, |_, [loss, weight]| loss / weight)
        }
    })
}

/// One step of an optimizer with `STATES` tensors for each parameter, counting the parameter itself.
///
/// `step` gets the rate, the number of earlier steps, the regularized gradient and the states.
fn optimize<const STATES: usize>(
    b: &mut Builder,
    node: &Node,
    step: impl Fn(Num, Num, Expr, [Num; STATES]) -> [Expr; STATES],
) -> Result<Vec<Tensor>> {
    let (rate, time) = (node.scalar(b, 0)?, node.scalar(b, 1)?);
    let (decay, count) = (node.attr_or("norm_coefficient", 0.0_f32)?, (node.data.len() - 2) / (STATES + 1));
    ensure!(node.data.len() == 2 + count * (STATES + 1), "each parameter needs {} inputs", STATES + 1);
    let outputs = (0..STATES * count).map(|output| {
        let operands = (0..=STATES).map(|kind| node.input(2 + kind * count + output % count));
        let operands = operands.collect::<Result<Vec<_>>>()?;
        Ok(map_all(b, operands[0].dtype, &operands, |_, elements| {
            let states = std::array::from_fn(|state| elements[state + usize::from(state > 0)]);
            step(rate, time, elements[0] * decay + elements[1], states)[output / count].clone()
        }))
    });
    outputs.collect()
}

fn adagrad(b: &mut Builder, node: &Node) -> Result<Vec<Tensor>> {
    let (decay, epsilon) = (node.attr_or("decay_factor", 0.0_f32)?, node.attr_or("epsilon", 1e-6_f32)?);
    optimize(b, node, |rate, time, gradient, [x, squares]| {
        let squares = squares + &gradient * &gradient;
        [x - rate / (time * decay + 1) * gradient / ((&squares).square_root() + epsilon), squares]
    })
}

fn adam(b: &mut Builder, node: &Node) -> Result<Vec<Tensor>> {
    let (alpha, beta) = (node.attr_or("alpha", 0.9_f32)?, node.attr_or("beta", 0.999_f32)?);
    let (epsilon, decay) = (node.attr_or("epsilon", 1e-6_f32)?, node.attr_or("norm_coefficient_post", 0.0_f32)?);
    optimize(b, node, |rate, time, gradient, [x, velocity, squares]| {
        let velocity = velocity * alpha + &gradient * (1.0 - alpha);
        let squares = squares * beta + &gradient * &gradient * (1.0 - beta);
        let warmth = |factor: f32| 1.expr() - factor.math_with(Pow, time);
        let rate = select(time.greater(0), rate * warmth(beta).square_root() / warmth(alpha), rate);
        [(x - rate * &velocity / ((&squares).square_root() + epsilon)) * (1.0 - decay), velocity, squares]
    })
}

fn momentum(b: &mut Builder, node: &Node) -> Result<Vec<Tensor>> {
    let (alpha, beta) = (node.required::<f32>("alpha")?, node.required::<f32>("beta")?);
    let is_nesterov = node.choice("mode", &[("standard", false), ("nesterov", true)])?;
    optimize(b, node, |rate, time, gradient, [x, velocity]| {
        let velocity = velocity * alpha + select(time.greater(0), &gradient * beta, &gradient);
        [x - rate * if is_nesterov { gradient + &velocity * alpha } else { velocity.clone() }, velocity]
    })
}
