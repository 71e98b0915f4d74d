//! Recognises how a reduction's body updates an output, which decides the order of its arithmetic.

use std::collections::BTreeSet;

use isobit_ir::Binary;

use super::body::Comparison;
use super::structured::Structured;
use crate::mlir::dialects::elementwise::Class;
use crate::mlir::syntax::Ssa;

/// An update of an output by values that depend on no output.
#[derive(Clone, Copy)]
pub enum Update {
    /// `output (op) term`.
    Fold(Binary, Ssa),
    /// `output + a * b`, where one factor varies along an axis of the output and the other does not.
    Contraction([Ssa; 2]),
}

/// Two outputs: the extreme of a term, and something that is replaced whenever a new extreme is found.
#[derive(Clone, Copy)]
pub struct Search {
    pub extreme: usize,
    pub term: Ssa,
    /// When the term replaces the extreme so far.
    pub test: Comparison,
}

impl Structured<'_> {
    pub fn update(&self, output: usize) -> Option<Update> {
        let current = self.current(output)?;
        let Some((op, operands)) = self.body.binary(self.body.yields[output]) else {
            let (term, test) = self.replacement(output)?;
            let is_extreme =
                [test.smaller, test.larger] == [current, term] || [test.larger, test.smaller] == [current, term];
            let is_plain = test.class != Class::Float && self.body.ty(term).odd_width().is_none();
            return (is_extreme && is_plain).then(|| Update::Fold(extreme_ops(test, term)[0], term));
        };
        let term = match operands {
            [first, term] | [term, first] if first == current && op.is_combiner() && self.is_term(term) => term,
            _ => return None,
        };
        Some(match (op, self.body.binary(term)) {
            (Binary::AddF, Some((Binary::MulF, factors))) | (Binary::Add, Some((Binary::Mul, factors)))
                if self.is_contraction(output, factors) =>
            {
                Update::Contraction(factors)
            }
            _ => Update::Fold(op, term),
        })
    }

    /// Recognises an arg-max or an arg-min in two outputs.
    pub fn search(&self, extreme: usize, companion: usize) -> Option<Search> {
        let ((_, test), current) = (self.replacement(companion)?, self.current(extreme)?);
        let term = match [test.smaller, test.larger] {
            [first, term] | [term, first] if first == current && self.is_term(term) => term,
            _ => return None,
        };
        let keeps_extreme = match self.update(extreme) {
            Some(Update::Fold(op, folded)) => folded == term && extreme_ops(test, term).contains(&op),
            _ => self.replacement(extreme) == Some((term, test)),
        };
        keeps_extreme.then_some(Search { extreme, term, test })
    }

    /// For an output that either stays or is replaced by a term: that term, and the test that chooses it.
    fn replacement(&self, output: usize) -> Option<(Ssa, Comparison)> {
        let ("arith.select", operands) = self.body.definition(self.body.yields[output])? else { return None };
        let (&[condition, if_true, if_false], current) = (&operands[..], self.current(output)?) else { return None };
        let test = self.body.comparison(condition)?;
        let (term, test, other) =
            if if_false == current { (if_true, test, if_false) } else { (if_false, test.negated(), if_true) };
        (other == current && self.is_term(term)).then_some((term, test))
    }

    /// The argument that holds an output's value so far.
    fn current(&self, output: usize) -> Option<Ssa> {
        self.body.arguments.get(self.inputs + output).copied()
    }

    fn is_term(&self, value: Ssa) -> bool {
        self.body.sources(value).arguments.iter().all(|&argument| argument < self.inputs)
    }

    fn is_contraction(&self, output: usize, factors: [Ssa; 2]) -> bool {
        let is_kept = |dim: &usize| self.output(output).uses(*dim);
        let [left, right] = factors.map(|factor| self.loops_of(factor));
        [&left, &right].iter().all(|loops| !loops.iter().all(is_kept)) && left.symmetric_difference(&right).any(is_kept)
    }

    /// The loops along which a value varies.
    fn loops_of(&self, value: Ssa) -> BTreeSet<usize> {
        let sources = self.body.sources(value);
        let is_used = |dim: &usize| sources.arguments.iter().any(|&argument| self.operands[argument].uses(*dim));
        (0..self.extents.len()).filter(|dim| is_used(dim) || sources.loops.contains(dim)).collect()
    }
}

/// The ops that keep what `test` prefers, when it holds for a `term` that is preferred.
fn extreme_ops(test: Comparison, term: Ssa) -> &'static [Binary] {
    use Binary::*;
    match (test.class, test.larger == term) {
        (Class::Float, true) => &[MaximumF, MaxNumF],
        (Class::Float, false) => &[MinimumF, MinNumF],
        (Class::Signed, true) => &[MaxS],
        (Class::Signed, false) => &[MinS],
        (_, true) => &[MaxU],
        (_, false) => &[MinU],
    }
}
