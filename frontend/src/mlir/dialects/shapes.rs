//! What the `tensor` and `memref` forms of an op say about sizes and indices.

use std::ops::Range;

use isobit_ir::{Builder, MAX_RANK, Value, Values};

use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::{Attr, Result, Use};
use crate::tensor::{Arith, Expr, Span, check_equal, guarded, ix, known, select};

pub const DIM: &str = "%t , %index : !t => index";
pub const RANK: &str = "%t : !t => index";
pub const COLLAPSE: &str = "%t $reassociation : !t into !r => r";
pub const EXPAND: &str = "%t $reassociation ?( output_shape %[static_output_shape] )? : !t into !r => r";
pub const RESHAPE: &str = "%_ ( %_ ) : !fn";
pub const SLICE: &str = "%t %[static_offsets] %[static_sizes] %[static_strides] : !t to !r => r";

/// A strided box in a tensor or a memref.
pub struct Slice {
    pub spans: Vec<Span>,
    /// The axes that the box's own type has. The others have size 1.
    pub kept: Vec<usize>,
}

impl Slice {
    /// Reads the three lists whose operands are the groups from `first_group` on, and checks them against `limits`.
    pub fn read(
        b: &mut Builder,
        node: Node,
        first_group: usize,
        limits: &[Value],
        shape: &[Option<i64>],
    ) -> Result<Slice> {
        let [starts, sizes, steps] = offsets_sizes_strides(b, node, first_group)?;
        let is_complete = [&starts, &sizes, &steps].iter().all(|list| list.len() == limits.len());
        node.require(is_complete, "needs an offset, a size and a stride for each dimension")?;
        let mut kept = Vec::new();
        for (axis, size) in node.required("static_sizes", Attr::as_ints)?.into_iter().enumerate() {
            let may_drop = limits.len() - axis + kept.len() > shape.len();
            if !(may_drop && size == 1 && shape.get(kept.len()) != Some(&Some(1))) {
                kept.push(axis);
            }
        }
        node.require(kept.len() == shape.len(), "can drop only dimensions of size 1")?;
        let spans = (0..limits.len()).map(|axis| Span { start: starts[axis], size: sizes[axis], step: steps[axis] });
        let spans: Vec<Span> = spans.collect();
        spans.iter().zip(limits).for_each(|(span, &limit)| span.check(b, limit));
        if spans.iter().any(|span| known(b, span.step).is_none_or(|step| step == 0)) {
            // With a stride of 0, the box can be larger than what it is in.
            b.check_sizes(&sizes);
        }
        Ok(Slice { spans, kept })
    }

    pub fn sizes(&self) -> Values {
        self.kept.iter().map(|&axis| self.spans[axis].size).collect()
    }
}

pub fn offsets_sizes_strides(b: &mut Builder, node: Node, first_group: usize) -> Result<[Values; 3]> {
    let mut list = |name, group| node.mixed(b, name, node.op.segment(first_group + group)?);
    Ok([list("static_offsets", 0)?, list("static_sizes", 1)?, list("static_strides", 2)?])
}

/// The operands that index something with these sizes, checked.
pub fn checked_indices(b: &mut Builder, node: Node, operands: &[Use], sizes: &[Value]) -> Result<Values> {
    let indices = node.indices(operands)?;
    check_indices(b, node, &indices, sizes).map(|()| indices)
}

pub fn check_indices(b: &mut Builder, node: Node, indices: &[Value], sizes: &[Value]) -> Result<()> {
    node.require(indices.len() == sizes.len(), "needs one index for each dimension")?;
    indices.iter().zip(sizes).for_each(|(&index, &size)| b.check_index(index, size));
    Ok(())
}

/// The sizes of the result's type, with `operands` for the dynamic ones, checked.
pub fn declared_sizes(b: &mut Builder, node: Node, operands: &[Use]) -> Result<Values> {
    let sizes = node.fill_dynamic(b, node.result_shape()?, operands)?;
    b.check_sizes(&sizes);
    Ok(sizes)
}

pub fn dim(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let ((rank, sizes), axis) = (rank_and_sizes(b, node)?, node.index(1)?);
    axis.inside(rank).check(b, "there is no dimension {} in a value of rank {}", &[axis, rank]);
    let choices = sizes.into_iter().enumerate();
    let size =
        choices.fold(b.index(0), |other, (position, size)| select(axis.equals(position as i64), size, other).value(b));
    Ok(vec![Item::index(size)])
}

pub fn rank(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    Ok(vec![Item::index(rank_and_sizes(b, node)?.0)])
}

pub fn rank_and_sizes(b: &mut Builder, node: Node) -> Result<(Value, Values)> {
    let (rank, sizes) = node.read(node.operand(0)?, "a tensor or a memref", |item| match item {
        Item::Tensor(tensor) => Some((None, tensor.sizes(b))),
        Item::Unranked(tensor) => Some((Some(tensor.rank), tensor.sizes.clone())),
        Item::MemRef(memref) => Some((memref.open_rank, memref.sizes.clone())),
        _ => None,
    })?;
    Ok((rank.unwrap_or_else(|| b.index(sizes.len() as i64)), sizes))
}

/// For each axis of the collapsed shape, its axes among the `expanded` sizes. If there are none, those are all 1.
pub fn groups(node: Node, expanded_rank: usize) -> Result<Vec<Range<usize>>> {
    let mut next = 0;
    let group = |attr: &Attr| {
        let picked = attr.as_map().and_then(|map| Some(map.picked_dims()?.into_iter().map(|dim| dim as i64).collect()));
        let axes: Vec<i64> = picked.or_else(|| attr.as_ints())?;
        let range = next..next + axes.len();
        next = range.end;
        (!axes.is_empty() && axes.into_iter().eq(range.clone().map(|axis| axis as i64))).then_some(range)
    };
    let groups: Vec<_> = node.required("reassociation", |attr| attr.as_array()?.iter().map(group).collect())?;
    node.require(groups.is_empty() || next == expanded_rank, "needs each dimension in one group")?;
    Ok(groups)
}

pub fn collapsed_sizes(b: &mut Builder, groups: &[Range<usize>], expanded: &[Value]) -> Values {
    if groups.is_empty() {
        let ones = vec![b.index(1); expanded.len()];
        check_equal(b, "the sizes of a shape and of its form of rank 0", expanded, &ones);
    }
    groups.iter().map(|group| b.product(&expanded[group.clone()])).collect()
}

/// The groups and the sizes of an `expand_shape`, checked against the `collapsed` sizes.
pub fn expansion(b: &mut Builder, node: Node, collapsed: &[Value]) -> Result<(Vec<Range<usize>>, Values)> {
    let shape = node.result_shape()?;
    let groups = groups(node, shape.len())?;
    node.require(groups.len() == collapsed.len(), "needs one group for each dimension of its operand")?;
    let sizes = match node.op.attrs.get("static_output_shape") {
        Some(_) => node.mixed(b, "static_output_shape", node.operands_from(1))?,
        None => inferred_expansion(b, node, &groups, collapsed)?,
    };
    node.require(sizes.len() == shape.len(), "needs a size for each dimension of its result")?;
    b.check_sizes(&sizes);
    for (product, &size) in collapsed_sizes(b, &groups, &sizes).into_iter().zip(collapsed) {
        size.equals(product).check(b, "can't expand a dimension of size {} into {} elements", &[size, product]);
    }
    Ok((groups, sizes))
}

/// Before there was an `output_shape`, a group had at most one dynamic size.
fn inferred_expansion(b: &mut Builder, node: Node, groups: &[Range<usize>], collapsed: &[Value]) -> Result<Values> {
    let shape = node.result_shape()?;
    let mut sizes: Values = shape.iter().map(|size| b.index(size.unwrap_or(1))).collect();
    for (group, &size) in groups.iter().zip(collapsed) {
        match group.clone().filter(|&axis| shape[axis].is_none()).collect::<Vec<_>>()[..] {
            [] => {}
            [axis] => sizes[axis] = (ix(size) / b.product(&sizes[group.clone()]).larger(1)).value(b),
            _ => return Err(node.error("needs an `output_shape` for two dynamic sizes in one group")),
        }
    }
    Ok(sizes)
}

/// The sizes in a `reshape`'s shape operand of `length` entries, and their number unless that is known. They are checked
/// against the `count` of elements.
pub fn reshaped_sizes(
    b: &mut Builder,
    node: Node,
    count: Value,
    length: &[Value],
    entry: impl Fn(Value) -> Expr,
) -> Result<(Option<Value>, Values)> {
    let is_list = length.len() == 1 && node.operand_ty(1)?.dtype().is_some_and(|dtype| !dtype.is_float());
    node.require(is_list, "needs a list of integers as its shape")?;
    let (length, declared) = (length[0], node.result_ty(0)?.shape().map(<[_]>::len));
    match declared {
        Some(rank) => length.equals(rank as i64).check(b, format!("the shape has {{}} sizes, not {rank}"), &[length]),
        None => {
            length.at_most(MAX_RANK as i64).check(b, format!("rank {{}} is over the limit of {MAX_RANK}"), &[length])
        }
    }
    let size = |axis: usize| {
        let axis = b.index(axis as i64);
        guarded(axis.less(length), entry(axis), 1).index(b)
    };
    let sizes: Values = (0..declared.unwrap_or(MAX_RANK)).map(size).collect();
    b.check_sizes(&sizes);
    let wanted = b.product(&sizes);
    count.equals(wanted).check(b, "can't reshape {} elements into {}", &[count, wanted]);
    Ok((declared.is_none().then_some(length), sizes))
}
