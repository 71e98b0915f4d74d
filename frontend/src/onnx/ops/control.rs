//! Control flow, and optionals.

use isobit_ir::{Builder, DType, Diagnostic, Op, Value, Values};

use super::Import::General;
use super::iterate::{Step, iterate};
use super::slicing::checked_length;
use super::{Datum, Node, Result, Table};
use crate::onnx::datum::common_rank;
use crate::onnx::node::Subgraph;
use crate::tensor::{Arith, PadMode, Span, Tensor, check_equal, ix, known, normalize_axis, replaced, select};

pub const OPS: Table = &[
    ("Identity", General(|_, node| present(node))),
    ("If", General(branch)),
    ("Loop", General(repeat)),
    ("Optional", General(optional)),
    ("OptionalGetElement", General(|_, node| present(node))),
    ("OptionalHasElement", General(has_element)),
    ("Scan", General(|b, node| if node.opset < 9 { batched_scan(b, node) } else { scan(b, node) })),
];

fn present(node: &Node) -> Result<Vec<Datum>> {
    ensure!(node.data.len() == 1, "one input is needed");
    Ok(node.data.clone())
}

fn optional(_: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    node.ignore(&["type"]);
    Ok(vec![node.data.first().cloned().unwrap_or(Datum::Absent)])
}

fn has_element(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    Ok(vec![Datum::Tensor(Tensor::from_scalar(b, !matches!(node.data[..], [] | [Datum::Absent])))])
}

fn truth(b: &mut Builder, condition: Tensor) -> Value {
    condition.only(b).cast(DType::Bool).value(b)
}

/// What one branch gives for one output: the parts with their sizes, and the rank of a sequence's items.
type Outcome = (Vec<(Tensor, Values)>, Option<usize>);

fn branch(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    let condition = truth(b, node.input(0)?);
    let arms = [node.subgraph("then_branch")?, node.subgraph("else_branch")?];
    if let Some(truth) = known(b, condition) {
        return arms[usize::from(truth == 0)].call(b, Vec::new());
    }
    let mut pending = b.begin(Op::If, &[condition]);
    let (first, yields) = arm(b, &arms[0])?;
    b.next_region(&mut pending, &yields);
    let (second, other_yields) = arm(b, &arms[1])?;
    if first.len() != second.len() || b.types(&yields) != b.types(&other_yields) {
        b.abandon(pending);
        let taken = arm_of_declared_rank(node, [&first, &second])?;
        let message = "the other branch is taken, and its output does not have the declared rank";
        condition.equals(taken == 0).check(b, message, &[]);
        return arms[taken].call(b, Vec::new());
    }
    let mut results = b.finish(pending, &other_yields).into_iter();
    let outputs = first.into_iter().zip(second).map(|((first, first_rank), (second, second_rank))| {
        let parts = first.into_iter().zip(second).zip(&mut results).map(|(((part, sizes), (_, others)), value)| {
            let sizes = sizes.into_iter().zip(others).enumerate().map(|(axis, (size, other))| {
                let is_shared = b.is_visible(size) && b.is_visible(other);
                if is_shared { select(condition, size, other).value(b) } else { b.dim(value, axis) }
            });
            let sizes: Values = sizes.collect();
            part.with_value(value).reshape(b, &sizes)
        });
        Ok(Datum::from_parts(&parts.collect::<Vec<_>>(), common_rank(first_rank, second_rank)?))
    });
    outputs.collect()
}

/// Ranks are fixed at compile time, so of branches that differ in rank, only one can be compiled.
fn arm_of_declared_rank(node: &Node, arms: [&[Outcome]; 2]) -> Result<usize> {
    let fits = arms.map(|outcomes| {
        outcomes.iter().enumerate().all(|(output, (parts, _))| match (&parts[..], node.declared_rank(output)) {
            ([(_, sizes)], Some(rank)) => sizes.len() == rank,
            _ => true,
        })
    });
    match fits {
        [true, false] => Ok(0),
        [false, true] => Ok(1),
        _ => Err(Diagnostic::error("the branches give different types or ranks")
            .help("ranks are fixed at compile time: declare the rank of each output")),
    }
}

fn arm(b: &mut Builder, graph: &Subgraph) -> Result<(Vec<Outcome>, Values)> {
    let (mut outcomes, mut yields) = (Vec::new(), Values::new());
    for output in graph.call(b, Vec::new())? {
        let (parts, rank) = output.parts(b)?;
        yields.extend(parts.iter().map(|part| part.value));
        outcomes.push((parts.into_iter().map(|part| (part, part.sizes(b))).collect(), rank));
    }
    Ok((outcomes, yields))
}

/// Splits what a body gives, after any condition, into `state_count` states and the tensors to collect.
fn step_from(goes_on: Value, mut outputs: Vec<Datum>, state_count: usize) -> Result<Step> {
    ensure!(outputs.len() >= state_count, "the body gives {} of {state_count} states", outputs.len());
    let collected = outputs.split_off(state_count).iter().map(Datum::expect_tensor).collect::<Result<_>>()?;
    Ok(Step { goes_on, states: outputs, collected })
}

fn joined((states, collected): (Vec<Datum>, Vec<Tensor>)) -> Vec<Datum> {
    states.into_iter().chain(collected.into_iter().map(Datum::Tensor)).collect()
}

fn repeat(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    let (body, states) = (node.subgraph("body")?, node.data.get(2..).unwrap_or_default());
    let limit = node.optional_scalar(b, 0).map_or(i64::MAX.expr(), |limit| limit.cast(DType::I64));
    let starts = node.optional(1).map(|condition| truth(b, condition));
    let trips = starts.map_or(limit.clone(), |starts| select(starts, limit, 0)).value(b);
    let results = iterate(b, trips, states, &|b, index, states| {
        let (state_count, always) = (states.len(), b.bool(true));
        let leading = [index, always].map(|scalar| Datum::Tensor(Tensor::from_scalar(b, scalar)));
        let mut outputs = body.call(b, leading.into_iter().chain(states).collect())?;
        ensure!(!outputs.is_empty(), "the body has to give a condition");
        let goes_on = truth(b, outputs.remove(0).expect_tensor()?);
        // A loop with a count and no first condition runs to its count.
        step_from(if starts.is_none() && node.optional(0).is_some() { always } else { goes_on }, outputs, state_count)
    });
    Ok(joined(results?))
}

/// The element of `x` at `index` along `axis`, which goes away.
pub fn item(b: &mut Builder, x: Tensor, axis: usize, index: Value) -> Tensor {
    let (mut sizes, one) = (x.sizes(b), b.index(1));
    sizes.remove(axis);
    let span = Span::new(b, index, one);
    x.slice_axis(b, axis, span).reshape(b, &sizes)
}

/// The states and the scanned inputs, of all inputs from `first` on.
fn scan_operands(node: &Node, first: usize) -> Result<(Vec<Tensor>, Vec<Tensor>)> {
    let mut states = (first..node.data.len()).map(|position| node.input(position)).collect::<Result<Vec<_>>>()?;
    let count = node.positive("num_scan_inputs", None)? as usize;
    ensure!(count <= states.len(), "there are fewer than {count} inputs to scan");
    let scanned = states.split_off(states.len() - count);
    Ok((states, scanned))
}

/// Entry `position` of a list attribute whose entries are 0 by default.
fn listed(node: &Node, name: &str, position: usize) -> Result<i64> {
    Ok(node.attr_or::<&[i64]>(name, &[])?.get(position).copied().unwrap_or(0))
}

/// Runs the body over the first `length` items of inputs that each have an axis and may go backward.
fn scan_over(
    b: &mut Builder,
    node: &Node,
    states: &[Tensor],
    inputs: &[(Tensor, usize, bool)],
    length: Value,
) -> Result<(Vec<Datum>, Vec<Tensor>)> {
    let (body, states) = (node.subgraph("body")?, states.iter().copied().map(Datum::Tensor).collect::<Vec<_>>());
    iterate(b, length, &states, &|b, index, mut arguments| {
        let (state_count, always) = (arguments.len(), b.bool(true));
        for &(input, axis, is_backward) in inputs {
            let index = if is_backward { (ix(length) - 1 - index).value(b) } else { index };
            arguments.push(Datum::Tensor(item(b, input, axis, index)));
        }
        step_from(always, body.call(b, arguments)?, state_count)
    })
}

fn scan(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    let (states, scanned) = scan_operands(node, 0)?;
    let (mut inputs, mut lengths) = (Vec::new(), Values::new());
    for (position, &input) in scanned.iter().enumerate() {
        let axis = normalize_axis(listed(node, "scan_input_axes", position)?, input.rank(b))?;
        inputs.push((input, axis, listed(node, "scan_input_directions", position)? != 0));
        lengths.push(input.size(b, axis));
    }
    check_equal(b, "the lengths of the scanned inputs", &lengths, &lengths[1..]);
    let (states, mut collected) = scan_over(b, node, &states, &inputs, lengths[0])?;
    node.ignore(&["scan_output_axes", "scan_output_directions"]);
    for (position, output) in collected.iter_mut().enumerate() {
        if listed(node, "scan_output_directions", position)? != 0 {
            *output = output.reverse(b, 0);
        }
        let axis = normalize_axis(listed(node, "scan_output_axes", position)?, output.rank(b))?;
        let mut permutation: Vec<usize> = (0..output.rank(b)).collect();
        permutation[..=axis].rotate_left(1);
        *output = output.transpose(b, &permutation)?;
    }
    Ok(joined((states, collected)))
}

/// Opset 8 scans each item of a batch by itself, to its own length.
fn batched_scan(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    let (states, scanned) = scan_operands(node, 1)?;
    let (_, sizes) = node.of_rank_from(b, 1 + states.len(), 2)?;
    for position in 1..node.data.len() {
        let shared = if position <= states.len() { 1 } else { 2 };
        let (_, own) = node.of_rank_from(b, position, shared)?;
        check_equal(b, "the batch sizes or the lengths", &own[..shared], &sizes);
    }
    let lengths = node.optional_sized(b, 0, &sizes[..1])?;
    let results = iterate(b, sizes[0], &[], &|b, row, _| {
        let length = lengths.map_or(sizes[1], |lengths| checked_length(b, lengths, row, sizes[1]));
        let states: Vec<Tensor> = states.iter().map(|&state| item(b, state, 0, row)).collect();
        let inputs = scanned
            .iter()
            .enumerate()
            .map(|(at, &x)| Ok((item(b, x, 0, row), 0, listed(node, "directions", at)? != 0)));
        let inputs = inputs.collect::<Result<Vec<_>>>()?;
        let (mut outputs, collected) = scan_over(b, node, &states, &inputs, length)?;
        for output in collected {
            let none = Values::from_elem(b.index(0), output.rank(b));
            let missing = replaced(&none, 0, b.sub(sizes[1], length));
            outputs.push(Datum::Tensor(output.pad(b, &none, &missing, &PadMode::Constant(0.expr()))));
        }
        step_from(b.bool(true), outputs, 0)
    });
    Ok(joined(results?))
}
