//! Ops that read a shape or rearrange whole axes.

use isobit_ir::{Builder, DType, Value, Values};

use super::Import::One;
use super::axes::{Axes, kept_sizes};
use super::{Node, Result, Table};
use crate::tensor::{
    Arith, Tensor, broadcast_sizes, check_rank, concat, exact_quotient, ix, known, normalize_axis, select,
};

pub const OPS: Table = &[
    ("Concat", One(concatenate)),
    ("DepthToSpace", One(depth_to_space)),
    ("Expand", One(expand)),
    ("Flatten", One(flatten)),
    ("Reshape", One(reshape)),
    ("Shape", One(shape)),
    ("Size", One(size)),
    ("SpaceToDepth", One(space_to_depth)),
    ("Squeeze", One(squeeze)),
    ("Tile", One(tile)),
    ("Transpose", One(transpose)),
    ("Unsqueeze", One(unsqueeze)),
];

fn shape(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let sizes = node.input(0)?.sizes(b);
    let rank = sizes.len() as i64;
    let clamped = |axis: i64| (if axis < 0 { axis + rank } else { axis }).clamp(0, rank) as usize;
    let (start, end) = (clamped(node.attr_or("start", 0)?), clamped(node.attr_or("end", rank)?));
    Ok(Tensor::from_elements(b, DType::I64, &sizes[start..end.max(start)]))
}

fn size(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let count = node.input(0)?.count(b);
    Ok(Tensor::from_scalar(b, count))
}

fn reshape(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let x = node.input(0)?;
    let (own, given) = (x.sizes(b), node.list(b, 1, node.declared_rank(0))?);
    let mut sizes = given.clone();
    if !node.attr_or("allowzero", false)? {
        for (axis, size) in sizes.iter_mut().enumerate().take(own.len()) {
            *size = with_zero_copied(b, *size, &own, axis);
        }
    }
    let is_open: Values = given.iter().map(|size| size.equals(-1).value(b)).collect();
    let open_count = is_open.iter().fold(0.expr(), |count, &is_open| count + is_open.cast(DType::I64)).value(b);
    open_count.at_most(1).check(b, "{} sizes of the shape are -1, and only one may be", &[open_count]);
    let others: Values =
        sizes.iter().zip(&is_open).map(|(&size, &is_open)| select(is_open, 1, size).value(b)).collect();
    let (count, others) = (x.count(b), b.product(&others));
    let inferred = b.exact_quotient(count, others).unwrap_or_else(|| (ix(count) / others.larger(1)).value(b));
    for (size, &is_open) in sizes.iter_mut().zip(&is_open) {
        *size = select(is_open, inferred, *size).value(b);
    }
    Ok(x.reshape_checked(b, &sizes))
}

/// A 0 in a shape stands for the input's size on that axis.
///
/// An entry that is computed from the input's own sizes is 0 only by accident of an empty input, and copying another
/// size then scrambles the axes. That is refused, so that the entry can stay the simple expression that it is.
fn with_zero_copied(b: &mut Builder, entry: Value, own: &[Value], axis: usize) -> Value {
    let atoms: Values = own.iter().flat_map(|&size| b.poly(size).atoms().collect::<Values>()).collect();
    if known(b, entry).is_some() || !b.poly(entry).atoms().all(|atom| atoms.contains(&atom)) {
        return select(entry.equals(0), own[axis], entry).value(b);
    }
    if b.resolve(entry) != b.resolve(own[axis]) {
        let message = "a computed size of 0 would stand for the input's size {}; the node needs `allowzero`";
        (entry.differs(0) | own[axis].equals(0)).check(b, message, &[own[axis]]);
    }
    entry
}

fn flatten(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let x = node.input(0)?;
    let (sizes, axis) = (x.sizes(b), node.attr_or("axis", 1)?);
    let axis = if axis == sizes.len() as i64 { sizes.len() } else { normalize_axis(axis, sizes.len())? };
    let sizes = [b.product(&sizes[..axis]), b.product(&sizes[axis..])];
    Ok(x.reshape(b, &sizes))
}

fn squeeze(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let x = node.input(0)?;
    let own = x.sizes(b);
    let dropped_count = node.declared_rank(0).and_then(|rank| own.len().checked_sub(rank));
    let sizes = match node.moved_list(b, "axes", 1, dropped_count)?.filter(|axes| !axes.is_empty()) {
        Some(axes) => {
            let axes = Axes::new(b, &axes, own.len())?;
            for (axis, &size) in own.iter().enumerate() {
                (!axes.contains(axis) | size.equals(1)).check(b, "can't squeeze an axis of size {}", &[size]);
            }
            axes.removed_from(b, &own)
        }
        None => without_ones(b, &own, node.declared_rank(0)),
    };
    Ok(x.reshape(b, &sizes))
}

/// The rank has to be fixed now: it is the declared one, or else only sizes that are known to be 1 may be.
fn without_ones(b: &mut Builder, sizes: &[Value], declared_rank: Option<usize>) -> Values {
    let mut kept: Values = sizes.iter().copied().filter(|&size| known(b, size) != Some(1)).collect();
    let is_one: Values = kept.iter().map(|size| size.equals(1).value(b)).collect();
    let open_count = is_one.iter().filter(|&&is_one| known(b, is_one).is_none()).count();
    let rank = declared_rank.filter(|rank| (kept.len() - open_count..kept.len()).contains(rank)).unwrap_or(kept.len());
    let found = is_one.iter().fold(0.expr(), |count, &is_one| count + (!ix(is_one)).cast(DType::I64)).value(b);
    found.equals(rank as i64).check(
        b,
        format!("squeezing gives rank {{}}, and was compiled for rank {rank}"),
        &[found],
    );
    if rank < kept.len() {
        kept = kept_sizes(b, &kept, &is_one, rank);
    }
    kept
}

fn unsqueeze(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let x = node.input(0)?;
    let own = x.sizes(b);
    let added_count = node.declared_rank(0).and_then(|rank| rank.checked_sub(own.len()));
    let axes = node.moved_list(b, "axes", 1, added_count)?.unwrap_or_default();
    check_rank(own.len() + axes.len())?;
    let sizes = Axes::new(b, &axes, own.len() + axes.len())?.inserted_into(b, &own);
    Ok(x.reshape(b, &sizes))
}

fn transpose(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let x = node.input(0)?;
    let rank = x.rank(b);
    let permutation: Vec<usize> = match node.attr::<&[i64]>("perm")? {
        Some(given) => given.iter().map(|&axis| normalize_axis(axis, rank)).collect::<Result<_>>()?,
        None => (0..rank).rev().collect(),
    };
    x.transpose(b, &permutation)
}

fn concatenate(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let inputs = node.variadic()?;
    concat(b, &inputs, normalize_axis(node.required("axis")?, inputs[0].rank(b))?)
}

fn expand(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let x = node.input(0)?;
    let (own, given) = (x.sizes(b), node.list(b, 1, node.declared_rank(0))?);
    b.check_sizes(&given);
    let sizes = broadcast_sizes(b, &own, &given);
    b.check_sizes(&sizes);
    Ok(x.stretched(b, &sizes))
}

fn tile(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let x = node.input(0)?;
    let repeats = node.list(b, 1, Some(x.rank(b)))?;
    ensure!(repeats.len() == x.rank(b), "there are {} repeats for {} axes", repeats.len(), x.rank(b));
    Ok(x.tile(b, &repeats))
}

/// The block size, and whether the depth is the slowest of the three indices in a channel's number.
fn block_layout(b: &mut Builder, node: &Node) -> Result<(Value, bool)> {
    Ok((b.index(node.positive("blocksize", None)?), node.choice("mode", &[("DCR", false), ("CRD", true)])?))
}

fn depth_to_space(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let (x, [batch, channels, height, width]) = node.ranked(b, 0)?;
    let (block, is_depth_first) = block_layout(b, node)?;
    let area = b.mul(block, block);
    let depth = exact_quotient(b, "the channels", channels, area);
    let (split, permutation) = match is_depth_first {
        true => ([batch, depth, block, block, height, width], [0, 1, 4, 2, 5, 3]),
        false => ([batch, block, block, depth, height, width], [0, 3, 4, 1, 5, 2]),
    };
    let sizes = [batch, depth, b.mul(height, block), b.mul(width, block)];
    Ok(x.reshape(b, &split).transpose(b, &permutation)?.reshape(b, &sizes))
}

fn space_to_depth(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let (x, [batch, depth, height, width]) = node.ranked(b, 0)?;
    let (block, is_depth_first) = block_layout(b, node)?;
    let (rows, columns) =
        (exact_quotient(b, "the rows", height, block), exact_quotient(b, "the columns", width, block));
    let permutation = if is_depth_first { [0, 1, 3, 5, 2, 4] } else { [0, 3, 5, 1, 2, 4] };
    let sizes = [batch, b.product(&[depth, block, block]), rows, columns];
    Ok(x.reshape(b, &[batch, depth, rows, block, columns, block]).transpose(b, &permutation)?.reshape(b, &sizes))
}
