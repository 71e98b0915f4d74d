//! Writes at indices that are data.

use isobit_ir::{Builder, DType, Value, Values};

use super::Import::One;
use super::gather::{ElementIndices, IndexTuples};
use super::{Node, Result, Table, same_type};
use crate::tensor::{
    Arith, Combiner, Expr, Tensor, Update, checked_index, generate_rolled, ix, map, replaced, scatter,
};

pub const OPS: Table = &[
    ("Scatter", One(scatter_elements)),
    ("ScatterElements", One(scatter_elements)),
    ("ScatterND", One(scatter_nd)),
    ("TensorScatter", One(tensor_scatter)),
];

const MEAN: &str = "mean";
const REDUCTIONS: &[(&str, Option<Combiner>)] = &[
    ("none", None),
    ("add", Some(Combiner::Sum)),
    ("mul", Some(Combiner::Product)),
    ("max", Some(Combiner::Max)),
    ("min", Some(Combiner::Min)),
    (MEAN, Some(Combiner::Sum)),
];

fn scatter_elements(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let elements = ElementIndices::new(b, node)?;
    apply_updates(b, node, &elements.sizes, |b, at| elements.target(b, at))
}

fn scatter_nd(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let tuples = IndexTuples::new(b, node, 0, Some(node.input(2)?.rank(b)))?;
    apply_updates(b, node, &tuples.sizes, |b, at| tuples.target(b, at))
}

fn apply_updates(
    b: &mut Builder,
    node: &Node,
    sizes: &[Value],
    target: impl Fn(&mut Builder, &[Value]) -> Values,
) -> Result<Tensor> {
    let (data, updates) = (node.input(0)?, node.sized(b, 2, sizes)?);
    same_type(&[data, updates])?;
    let combiner = node.choice("reduction", REDUCTIONS)?;
    if node.attr("reduction")? == Some(MEAN) {
        return Ok(means(b, data, updates, target));
    }
    let update = |b: &mut Builder, at: &[Value]| Update::new(updates.at(at), target(b, at));
    Ok(scatter(b, data, sizes, false, update, |_, current, update| {
        combiner.map_or(update.expr(), |combiner| combiner.apply(current, update))
    }))
}

/// The mean of each element and its updates, rounded down for integers.
fn means(b: &mut Builder, data: Tensor, updates: Tensor, target: impl Fn(&mut Builder, &[Value]) -> Values) -> Tensor {
    let (sizes, extents) = (data.sizes(b), updates.sizes(b));
    // The sum of `term` of each group's members, which also gets the group's place.
    let sums = |b: &mut Builder, dtype: DType, term: &dyn Fn(Expr, &[Value]) -> Expr| {
        let own = generate_rolled(b, dtype, &sizes, |_, at| term(data.at(at).cast(dtype), at));
        let update = |b: &mut Builder, at: &[Value]| {
            let target = target(b, at);
            Update::new(term(updates.at(at).cast(dtype), &target), target)
        };
        scatter(b, own, &extents, false, update, |_, sum, term| sum + term)
    };
    let counts = sums(b, DType::I64, &|_, _| 1.expr());
    if data.dtype.is_float() {
        let totals = sums(b, DType::F64, &|x, _| x);
        return map(b, data.dtype, [totals, counts], |_, [total, count]| total / count);
    }
    // The sum of the integers may overflow, and those of their quotients and remainders do not.
    let dtype = if data.dtype == DType::U64 { DType::U64 } else { DType::I64 };
    let quotients = sums(b, dtype, &|x, at| x.floor_div(counts.at(at)));
    let remainders = sums(b, dtype, &|x, at| x.modulo(counts.at(at)));
    map(b, data.dtype, [quotients, remainders, counts], |_, [quotient, rest, count]| quotient + rest / count)
}

fn tensor_scatter(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let (cache, own) = node.of_rank_from(b, 0, 2)?;
    let axis = node.axis(-2, own.len())?;
    ensure!(axis > 0, "the axis can't be the batch axis");
    let length = node.of_rank_from(b, 1, own.len())?.1[axis];
    let sizes = replaced(&own, axis, length);
    let (updates, starts) = (node.sized(b, 1, &sizes)?, node.optional_sized(b, 2, &own[..1])?);
    let is_circular = node.choice("mode", &[("linear", false), ("circular", true)])?;
    length.at_most(own[axis]).check(b, "{} updates don't fit in a cache of {}", &[length, own[axis]]);
    let update = |b: &mut Builder, at: &[Value]| {
        let start = starts.map_or(0.expr(), |starts| starts.at(&at[..1]));
        let wrap = |place: Expr| if is_circular { place.modulo(own[axis]) } else { place };
        let place = wrap(ix(at[axis]) + wrap(start));
        Update::new(updates.at(at), replaced(at, axis, checked_index(b, place, own[axis])))
    };
    Ok(scatter(b, cache, &sizes, true, update, |_, _, update| update))
}
