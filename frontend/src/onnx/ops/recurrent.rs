//! RNN, GRU and LSTM.
//!
//! The inputs of all steps are projected by one matrix product before the loop.

use std::rc::Rc;

use isobit_ir::MathFn::Tanh;
use isobit_ir::{Builder, DType, Diagnostic, Value};

use super::Import::Many;
use super::control::item;
use super::elementwise::{elu, hard_sigmoid, leaky_relu, limited, relu, sigmoid, softplus, softsign};
use super::iterate::{Step, iterate};
use super::slicing::checked_length;
use super::{Datum, Node, Result, Table};
use crate::tensor::{Arith, Expr, Num, Tensor, computed_as, concat, contract, generate_rolled, ix, select};

pub const OPS: Table = &[
    ("GRU", Many(|b, node| run(b, node, &Kind { gates: 3, states: 1, activations: &["Sigmoid", "Tanh"], step: gru }))),
    (
        "LSTM",
        Many(|b, node| {
            run(b, node, &Kind { gates: 4, states: 2, activations: &["Sigmoid", "Tanh", "Tanh"], step: lstm })
        }),
    ),
    ("RNN", Many(|b, node| run(b, node, &Kind { gates: 1, states: 1, activations: &["Tanh"], step: rnn }))),
];

type Activation = Rc<dyn Fn(Num) -> Expr>;

struct Kind {
    gates: i64,
    states: usize,
    activations: &'static [&'static str],
    /// The next states, from the projected input of one step and the states before it.
    step: fn(&mut Builder, &Cell, Tensor, &[Tensor]) -> Vec<Tensor>,
}

/// The parameters of one direction.
struct Cell<'a> {
    dtype: DType,
    /// The batch and the hidden size.
    sizes: [Value; 2],
    recurrence: Tensor,
    /// The input's biases, then the recurrence's.
    bias: Option<Tensor>,
    peepholes: Option<Tensor>,
    activations: &'a [Activation],
    gates: i64,
    clip: Option<f32>,
    /// `linear_before_reset` of a GRU, `input_forget` of an LSTM.
    is_variant: bool,
}

fn run(b: &mut Builder, node: &Node, kind: &Kind) -> Result<Vec<Tensor>> {
    let is_batch_first = node.attr_or("layout", false)?;
    let swap: &[usize] = if is_batch_first { &[1, 0, 2] } else { &[0, 1, 2] };
    let x = node.ranked::<3>(b, 0)?.0.transpose(b, swap)?;
    let (own, dtype) = (x.sizes(b), computed_as(x.dtype));
    let (length, batch, depth, hidden) = (own[0], own[1], own[2], node.ranked::<3>(b, 2)?.1[2]);
    if let Some(declared) = node.attr::<i64>("hidden_size")? {
        hidden.equals(declared).check(b, format!("the hidden size is {{}}, and was declared as {declared}"), &[hidden]);
    }
    let choices: [(&str, &[bool]); 3] =
        [("forward", &[false]), ("reverse", &[true]), ("bidirectional", &[false, true])];
    let directions = node.choice("direction", &choices)?;
    let (one, count, width) = (b.index(1), b.index(directions.len() as i64), b.mul_const(hidden, kind.gates));
    let (bias_width, peephole_width) = (b.mul_const(width, 2), b.mul_const(hidden, 3));
    let (weights, recurrence) = (node.sized(b, 1, &[count, width, depth])?, node.sized(b, 2, &[count, width, hidden])?);
    let (bias, lengths) = (node.optional_sized(b, 3, &[count, bias_width])?, node.optional_sized(b, 4, &[batch])?);
    let peepholes = node.optional_sized(b, 7, &[count, peephole_width])?;
    let activations = activations(node, kind, directions.len())?;
    let is_variant = node.attr_or(if kind.states == 2 { "input_forget" } else { "linear_before_reset" }, false)?;
    let mut outputs = vec![Vec::new(); 1 + kind.states];
    for (position, &is_backward) in directions.iter().enumerate() {
        let direction = b.index(position as i64);
        let [weights, recurrence] = [weights, recurrence].map(|all| item(b, all, 0, direction));
        let [bias, peepholes] = [bias, peepholes].map(|all| all.map(|all| item(b, all, 0, direction)));
        let activations = &activations[position * kind.activations.len()..];
        let (sizes, gates, clip) = ([batch, hidden], kind.gates, node.attr("clip")?);
        let cell = Cell { dtype, sizes, recurrence, bias, peepholes, activations, gates, clip, is_variant };
        let mut states = Vec::new();
        for state in 0..kind.states {
            let given_sizes = if is_batch_first { [batch, count, hidden] } else { [count, batch, hidden] };
            states.push(Datum::Tensor(match node.optional_sized(b, 5 + state, &given_sizes)? {
                Some(given) => item(b, given, is_batch_first.into(), direction).cast(b, dtype),
                None => Tensor::splat(b, dtype, &sizes, 0),
            }));
        }
        b.check_sizes(&[length, batch, width]);
        let projected = generate_rolled(b, dtype, &[length, batch, width], |b, at| {
            let factors = |_: &mut Builder, k: &[Value]| (x.at(&[at[0], at[1], k[0]]), weights.at(&[at[2], k[0]]));
            contract(b, 0.cast(dtype), &[depth], factors) + bias.map_or(0.expr(), |bias| bias.at(&at[2..]))
        });
        let (states, all) = cell.walk(b, kind, projected, &states, lengths, is_backward)?;
        outputs[0].push(all.reshape(b, &[length, one, batch, hidden]));
        for (output, state) in outputs[1..].iter_mut().zip(states) {
            output.push(state.expect_tensor()?.reshape(b, &[one, batch, hidden]));
        }
    }
    let outputs = outputs.iter().enumerate().map(|(output, parts)| {
        let permutation: &[usize] = match (output, is_batch_first) {
            (0, true) => &[2, 0, 1, 3],
            (0, false) => &[0, 1, 2, 3],
            _ => swap,
        };
        Ok(concat(b, parts, (output == 0).into())?.transpose(b, permutation)?.cast(b, x.dtype))
    });
    outputs.collect()
}

/// The activations of every direction. Each takes the next `alpha` and `beta` if it has a use for them.
fn activations(node: &Node, kind: &Kind, directions: usize) -> Result<Vec<Activation>> {
    let names: Vec<&str> = match node.attr::<&[String]>("activations")? {
        Some(names) => names.iter().map(String::as_str).collect(),
        None => kind.activations.repeat(directions),
    };
    let wanted = kind.activations.len() * directions;
    ensure!(names.len() >= wanted, "{wanted} activations are needed");
    let mut alphas = node.attr_or::<&[f32]>("activation_alpha", &[])?.iter().copied();
    let mut betas = node.attr_or::<&[f32]>("activation_beta", &[])?.iter().copied();
    let activations = names.into_iter().map(|name| -> Result<Activation> {
        type Function = fn(Num, f32, f32) -> Expr;
        let (function, alpha, beta): (Function, Option<f32>, Option<f32>) = match name.to_ascii_lowercase().as_str() {
            "affine" => (|x, alpha, beta| x * alpha + beta, Some(1.0), Some(0.0)),
            "elu" => (|x, alpha, _| elu(x, alpha), Some(1.0), None),
            "hardsigmoid" => (hard_sigmoid, Some(0.2), Some(0.5)),
            "leakyrelu" => (|x, alpha, _| leaky_relu(x, alpha), Some(0.01), None),
            "relu" => (|x, _, _| relu(x), None, None),
            "scaledtanh" => (|x, alpha, beta| (x * beta).math(Tanh) * alpha, Some(1.0), Some(1.0)),
            "sigmoid" => (|x, _, _| sigmoid(x), None, None),
            "softplus" => (|x, _, _| softplus(x), None, None),
            "softsign" => (|x, _, _| softsign(x), None, None),
            "tanh" => (|x, _, _| x.math(Tanh), None, None),
            "thresholdedrelu" => (|x, alpha, _| select(x.greater(alpha), x, 0), Some(1.0), None),
            _ => return Err(Diagnostic::error(format!("{name:?} is not an activation"))),
        };
        let alpha = alpha.map_or(0.0, |default| alphas.next().unwrap_or(default));
        let beta = beta.map_or(0.0, |default| betas.next().unwrap_or(default));
        Ok(Rc::new(move |x| function(x, alpha, beta)))
    });
    activations.collect()
}

impl Cell<'_> {
    /// The last states, and the hidden state of every step. Past a sequence's length, states stay and outputs are 0.
    /// The standard is silent on an empty sequence, whose states are 0 as in ONNX Runtime.
    fn walk(
        &self,
        b: &mut Builder,
        kind: &Kind,
        projected: Tensor,
        states: &[Datum],
        lengths: Option<Tensor>,
        is_backward: bool,
    ) -> Result<(Vec<Datum>, Tensor)> {
        let length = projected.size(b, 0);
        let (states, collected) = iterate(b, length, states, &|b, step, states| {
            let time = if is_backward { (ix(length) - 1 - step).value(b) } else { step };
            let old = states.iter().map(Datum::expect_tensor).collect::<Result<Vec<_>>>()?;
            let input = item(b, projected, 0, time);
            let new = (kind.step)(b, self, input, &old);
            let mut while_running = |new: Tensor, after: Option<Tensor>| {
                let Some(lengths) = lengths else { return new };
                self.each_unit(b, |b, at| {
                    let own = checked_length(b, lengths, at[0], length);
                    let kept = after.map_or(0.expr(), |after| select(own.equals(0), 0, after.at(at)));
                    select(time.less(own), new.at(at), kept)
                })
            };
            let collected = vec![while_running(new[0], None)];
            let states = new.iter().zip(old).map(|(&new, old)| Datum::Tensor(while_running(new, Some(old)))).collect();
            Ok(Step { goes_on: b.bool(true), states, collected })
        })?;
        Ok((states, if is_backward { collected[0].reverse(b, 0) } else { collected[0] }))
    }

    fn each_unit(&self, b: &mut Builder, element: impl FnOnce(&mut Builder, &[Value]) -> Expr) -> Tensor {
        generate_rolled(b, self.dtype, &self.sizes, element)
    }

    /// The place of a unit in the parameters of gate number `gate`.
    fn place(&self, b: &mut Builder, gate: i64, unit: Value) -> Value {
        (ix(self.sizes[1]) * gate + unit).value(b)
    }

    /// `state` times the recurrence of `count` gates from `first` on, plus its bias.
    fn recur(&self, b: &mut Builder, state: Tensor, first: i64, count: i64) -> Tensor {
        let sizes = [self.sizes[0], b.mul_const(self.sizes[1], count)];
        generate_rolled(b, self.dtype, &sizes, |b, at| {
            let (row, bias_place) = (self.place(b, first, at[1]), self.place(b, self.gates + first, at[1]));
            let factors = |_: &mut Builder, k: &[Value]| (state.at(&[at[0], k[0]]), self.recurrence.at(&[row, k[0]]));
            contract(b, 0.cast(self.dtype), &self.sizes[1..], factors)
                + self.bias.map_or(0.expr(), |bias| bias.at(&[bias_place]))
        })
    }

    /// The sum of what each of `parts` has for one unit of a gate.
    fn gate(&self, b: &mut Builder, parts: [Tensor; 2], gate: i64, at: &[Value]) -> Expr {
        let at = [at[0], self.place(b, gate, at[1])];
        parts[0].at(&at) + parts[1].at(&at)
    }

    fn activate(&self, b: &mut Builder, activation: usize, x: Expr) -> Num {
        let clipped = self.clip.map_or(x.clone(), |clip| limited(x, -clip, clip)).emit(b);
        self.activations[activation](clipped).emit(b)
    }

    fn open(&self, b: &mut Builder, parts: [Tensor; 2], gate: i64, at: &[Value]) -> Num {
        let sum = self.gate(b, parts, gate, at);
        self.activate(b, 0, sum)
    }
}

fn rnn(b: &mut Builder, cell: &Cell, input: Tensor, states: &[Tensor]) -> Vec<Tensor> {
    let parts = [input, cell.recur(b, states[0], 0, 1)];
    vec![cell.each_unit(b, |b, at| cell.open(b, parts, 0, at).expr())]
}

fn gru(b: &mut Builder, cell: &Cell, input: Tensor, states: &[Tensor]) -> Vec<Tensor> {
    const UPDATE: i64 = 0;
    const RESET: i64 = 1;
    const CANDIDATE: i64 = 2;
    let (hidden, parts) = (states[0], [input, cell.recur(b, states[0], 0, 2)]);
    let reset = |b: &mut Builder, x: Tensor| cell.each_unit(b, |b, at| cell.open(b, parts, RESET, at) * x.at(at));
    let remembered = if cell.is_variant {
        let linear = cell.recur(b, hidden, CANDIDATE, 1);
        reset(b, linear)
    } else {
        let kept = reset(b, hidden);
        cell.recur(b, kept, CANDIDATE, 1)
    };
    vec![cell.each_unit(b, |b, at| {
        let (update, place) = (cell.open(b, parts, UPDATE, at), cell.place(b, CANDIDATE, at[1]));
        let candidate = cell.activate(b, 1, input.at(&[at[0], place]) + remembered.at(at));
        (1.expr() - update) * candidate + update * hidden.at(at)
    })]
}

fn lstm(b: &mut Builder, cell: &Cell, input: Tensor, states: &[Tensor]) -> Vec<Tensor> {
    const INPUT: i64 = 0;
    const OUTPUT: i64 = 1;
    const FORGET: i64 = 2;
    const CANDIDATE: i64 = 3;
    let parts = [input, cell.recur(b, states[0], 0, 4)];
    let peeping = |b: &mut Builder, gate: i64, memory: Tensor, at: &[Value]| {
        let (sum, place) = (cell.gate(b, parts, gate, at), cell.place(b, gate, at[1]));
        cell.activate(b, 0, cell.peepholes.map_or(sum.clone(), |weights| sum + weights.at(&[place]) * memory.at(at)))
    };
    let memory = cell.each_unit(b, |b, at| {
        let (admitted, candidate) = (peeping(b, INPUT, states[1], at), cell.gate(b, parts, CANDIDATE, at));
        let kept = if cell.is_variant { 1.expr() - admitted } else { peeping(b, FORGET, states[1], at).expr() };
        kept * states[1].at(at) + admitted * cell.activate(b, 1, candidate)
    });
    let hidden = cell.each_unit(b, |b, at| peeping(b, OUTPUT, memory, at) * cell.activations[2](memory.at(at).emit(b)));
    vec![hidden, memory]
}
