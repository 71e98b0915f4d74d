//! A choice at run time between two lists of values.
//!
//! Ranks are fixed at compile time, and a model's branches need not respect that. Exporters often guard an op that is
//! valid for only one rank, or squeeze an axis in one branch and not in the other.

use isobit_ir::{Builder, Diagnostic, Op, Value, Values};

use super::Result;
use super::datum::{Datum, common_rank};
use crate::tensor::{Arith, Tensor, known, select};

/// Builds the values for a condition that is true, or false.
pub type Arm<'a> = &'a dyn Fn(&mut Builder, bool) -> Result<Vec<Datum>>;

/// One value of one arm: its parts with their sizes, and the rank of a sequence's items.
type Outcome = (Vec<(Tensor, Values)>, Option<usize>);

/// The values of the arm that `condition` picks, or `None` if the arms' ranks differ and nothing says which is meant.
///
/// An arm that can't be imported, or that alone goes against `declared_ranks`, is an error once it is taken.
pub fn choose(
    b: &mut Builder,
    condition: Value,
    declared_ranks: &[Option<usize>],
    arm: Arm,
) -> Result<Option<Vec<Datum>>> {
    if let Some(truth) = known(b, condition) {
        return arm(b, truth != 0).map(Some);
    }
    let only = |b: &mut Builder, taken: bool, why: &str| {
        condition.equals(taken).check(b, format!("a branch is taken that can't run: {why}"), &[]);
        arm(b, taken).map(Some)
    };
    let mut pending = b.begin(Op::If, &[condition]);
    let (first, yields) = match outcomes(b, arm, true) {
        Ok(built) => built,
        Err(error) => {
            b.abandon(pending);
            return only(b, false, &error.message);
        }
    };
    b.next_region(&mut pending, &yields);
    match outcomes(b, arm, false) {
        Ok((second, others)) if first.len() == second.len() && b.types(&yields) == b.types(&others) => {
            let results = b.finish(pending, &others);
            merge(b, condition, [first, second], &results).map(Some)
        }
        Ok((second, _)) => {
            b.abandon(pending);
            let fits = [first, second].map(|outcomes| has_ranks(&outcomes, declared_ranks));
            if fits[0] == fits[1] { Ok(None) } else { only(b, fits[0], "its output does not have the declared rank") }
        }
        Err(error) => {
            b.abandon(pending);
            only(b, true, &error.message)
        }
    }
}

pub fn ranks_differ() -> Diagnostic {
    Diagnostic::error("the branches give different types or ranks")
        .help("ranks are fixed at compile time: declare the rank of each output")
}

fn outcomes(b: &mut Builder, arm: Arm, truth: bool) -> Result<(Vec<Outcome>, Values)> {
    let (mut outcomes, mut yields) = (Vec::new(), Values::new());
    for output in arm(b, truth)? {
        let (parts, rank) = output.parts(b)?;
        yields.extend(parts.iter().map(|part| part.value));
        outcomes.push((parts.into_iter().map(|part| (part, part.sizes(b))).collect(), rank));
    }
    Ok((outcomes, yields))
}

fn has_ranks(outcomes: &[Outcome], ranks: &[Option<usize>]) -> bool {
    outcomes.iter().zip(ranks).all(|((parts, _), rank)| match (&parts[..], rank) {
        ([(_, sizes)], Some(rank)) => sizes.len() == *rank,
        _ => true,
    })
}

/// The results of the `If`, with sizes that stay symbolic where both arms' are known outside it.
fn merge(
    b: &mut Builder,
    condition: Value,
    [first, second]: [Vec<Outcome>; 2],
    results: &[Value],
) -> Result<Vec<Datum>> {
    let mut results = results.iter();
    let merged = first.into_iter().zip(second).map(|((first, first_rank), (second, second_rank))| {
        let mut parts = Vec::new();
        for (((part, sizes), (other_part, others)), &value) in first.into_iter().zip(second).zip(&mut results) {
            ensure!(part.dtype == other_part.dtype, "the branches give different types");
            let sizes = sizes.into_iter().zip(others).enumerate().map(|(axis, (size, other))| {
                let is_shared = b.is_visible(size) && b.is_visible(other);
                if is_shared { select(condition, size, other).value(b) } else { b.dim(value, axis) }
            });
            let sizes: Values = sizes.collect();
            parts.push(part.with_value(value).reshape(b, &sizes));
        }
        Ok(Datum::from_parts(&parts, common_rank(first_rank, second_rank)?))
    });
    merged.collect()
}
