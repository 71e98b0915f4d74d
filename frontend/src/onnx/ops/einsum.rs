//! Einsum, as one contraction for each operand after the first.

use std::collections::BTreeMap;

use isobit_ir::{Builder, Value, Values};

use super::Import::One;
use super::{Node, Result, Table};
use crate::tensor::{
    Arith, Combiner, Expr, Tensor, broadcast_indices, broadcast_sizes, check_equal, check_rank, computed_as, contract,
    generate_rolled, known,
};

pub const OPS: Table = &[("Einsum", One(einsum))];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    /// An axis of the ellipsis, counted from its end, as a negative number.
    Batch(isize),
    Letter(char),
}

type Extents = BTreeMap<Label, Value>;

struct Term {
    tensor: Tensor,
    labels: Vec<Label>,
}

fn einsum(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let inputs = node.variadic()?;
    let equation: String = node.required::<&str>("equation")?.split_whitespace().collect();
    let (left, right) = equation.split_once("->").map_or((&equation[..], None), |(left, right)| (left, Some(right)));
    ensure!(left.split(',').count() == inputs.len(), "the equation {equation:?} is not for {} inputs", inputs.len());
    let mut terms = Vec::new();
    for (text, &tensor) in left.split(',').zip(&inputs) {
        let letter_count = text.replace("...", "").len();
        let labels = parse(text, tensor.rank(b).saturating_sub(letter_count))?;
        ensure!(labels.len() == tensor.rank(b), "{text:?} does not describe a tensor of rank {}", tensor.rank(b));
        terms.push(Term { tensor, labels });
    }
    let extents = extents(b, &terms);
    let output = output_labels(right, &terms, &extents)?;
    let mut total = terms.remove(0);
    while !terms.is_empty() {
        let next = terms.remove(0);
        let is_needed = |label: &Label| output.contains(label) || terms.iter().any(|term| term.labels.contains(label));
        let present = extents.keys().filter(|label| total.labels.contains(label) || next.labels.contains(label));
        let kept = if terms.is_empty() { output.clone() } else { present.copied().filter(is_needed).collect() };
        check_rank(kept.len())?;
        total = multiply(b, &total, &next, kept, &extents);
    }
    let result = if inputs.len() == 1 { sum(b, &total, &output, &extents) } else { total.tensor };
    Ok(result.cast(b, inputs[0].dtype))
}

fn parse(text: &str, batch_rank: usize) -> Result<Vec<Label>> {
    let (front, back, batch_rank) =
        text.split_once("...").map_or((text, "", 0), |(front, back)| (front, back, batch_rank));
    ensure!(front.chars().chain(back.chars()).all(|c| c.is_ascii_alphabetic()), "{text:?} is not a valid term");
    let batch = (-(batch_rank as isize)..0).map(Label::Batch);
    Ok(front.chars().map(Label::Letter).chain(batch).chain(back.chars().map(Label::Letter)).collect())
}

/// The axes of the ellipsis broadcast. A letter's does only if it is known to be 1, so that contractions stay dense.
fn extents(b: &mut Builder, terms: &[Term]) -> Extents {
    let mut extents = Extents::new();
    for term in terms {
        for (&label, size) in term.labels.iter().zip(term.tensor.sizes(b)) {
            let extent = extents.entry(label).or_insert(size);
            if matches!(label, Label::Batch(_)) || known(b, size) == Some(1) || known(b, *extent) == Some(1) {
                *extent = broadcast_sizes(b, &[*extent], &[size])[0];
            } else {
                check_equal(b, "the sizes of axes with one letter", &[*extent], &[size]);
            }
        }
    }
    extents
}

fn output_labels(text: Option<&str>, terms: &[Term], extents: &Extents) -> Result<Vec<Label>> {
    let is_batch = |label: &Label| matches!(label, Label::Batch(_));
    let uses = |label: &Label| terms.iter().flat_map(|term| &term.labels).filter(|&other| other == label).count();
    let labels = match text {
        Some(text) => parse(text, extents.keys().filter(|label| is_batch(label)).count())?,
        None => extents.keys().copied().filter(|label| is_batch(label) || uses(label) == 1).collect(),
    };
    let is_valid = |(at, label): (usize, &Label)| extents.contains_key(label) && !labels[..at].contains(label);
    ensure!(labels.iter().enumerate().all(is_valid), "a letter of the output is repeated, or is in no input");
    check_rank(labels.len())?;
    Ok(labels)
}

fn sizes_of(labels: &[Label], extents: &Extents) -> Values {
    labels.iter().map(|label| extents[label]).collect()
}

/// The labels of `terms` that are not `kept`, in order of appearance.
fn summed_labels(terms: &[&Term], kept: &[Label]) -> Vec<Label> {
    let mut summed = Vec::new();
    for label in terms.iter().flat_map(|term| &term.labels) {
        if !kept.contains(label) && !summed.contains(label) {
            summed.push(*label);
        }
    }
    summed
}

impl Term {
    /// The element at the indices `at` of `labels`.
    fn at(&self, b: &mut Builder, labels: &[Label], at: &[Value], extents: &Extents) -> Expr {
        let places: Extents = labels.iter().copied().zip(at.iter().copied()).collect();
        let own = self.tensor.sizes(b);
        self.tensor.at(&broadcast_indices(b, &own, &sizes_of(&self.labels, extents), &sizes_of(&self.labels, &places)))
    }
}

fn multiply(b: &mut Builder, left: &Term, right: &Term, kept: Vec<Label>, extents: &Extents) -> Term {
    let (summed, sizes) = (summed_labels(&[left, right], &kept), sizes_of(&kept, extents));
    let (labels, dtype) = ([&kept[..], &summed].concat(), computed_as(left.tensor.dtype));
    b.check_sizes(&sizes);
    let tensor = generate_rolled(b, dtype, &sizes, |b, outer| {
        contract(b, 0.cast(dtype), &sizes_of(&summed, extents), |b, inner| {
            let at = [outer, inner].concat();
            (left.at(b, &labels, &at, extents), right.at(b, &labels, &at, extents))
        })
    });
    Term { tensor, labels: kept }
}

fn sum(b: &mut Builder, term: &Term, kept: &[Label], extents: &Extents) -> Tensor {
    let labels = [kept, &summed_labels(&[term], kept)].concat();
    let arranged =
        generate_rolled(b, term.tensor.dtype, &sizes_of(&labels, extents), |b, at| term.at(b, &labels, at, extents));
    arranged.reduce(b, Combiner::Sum, &(kept.len()..labels.len()).collect::<Vec<_>>())
}
