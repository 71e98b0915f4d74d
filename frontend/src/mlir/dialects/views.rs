//! The ops of `memref` that make another view of the same memory.

use std::rc::Rc;

use isobit_ir::{Builder, DType, Value, Values};

use super::arith::CAST;
use super::func::forward;
use super::shapes::{self, COLLAPSE, EXPAND, RESHAPE, SLICE, Slice, declared_sizes, offsets_sizes_strides};
use crate::mlir::import::{Item, MemRef, Node};
use crate::mlir::syntax::{Attr, Draft, Parser, Result};
use crate::mlir::table::{OpDef, custom, op};
use crate::tensor::{Arith, ix, known, select};

pub const OPS: &[OpDef] = &[
    op("memref.cast", CAST, forward),
    op("memref.memory_space_cast", CAST, forward),
    op("memref.distinct_objects", "%t* : !t* => t", forward),
    // It has had a result since 2025.
    op("memref.assume_alignment", "%t , $alignment : !t => t", |_, node| {
        Ok(node.items(&node.op.operands).into_iter().take(node.op.results.len()).collect())
    }),
    op("memref.subview", SLICE, subview),
    op(
        "memref.reinterpret_cast",
        "%t to offset : %[static_offsets] , sizes : %[static_sizes] , strides : %[static_strides] : !t to !r => r",
        reinterpret_cast,
    ),
    op("memref.collapse_shape", COLLAPSE, collapse_shape),
    op("memref.expand_shape", EXPAND, expand_shape),
    op("memref.reshape", RESHAPE, reshape),
    custom("memref.transpose", parse_transpose, transpose),
    op("memref.view", "%t [ %index ] [ %index* ] : !t to !r => r", view_of_bytes),
    op("memref.extract_strided_metadata", "%t : !t -> !r* => r", metadata),
    op("memref.extract_aligned_pointer_as_index", "%t : !t -> !r => r", |_, node| {
        Ok(vec![Item::index(address(node, 0)?)])
    }),
];

fn subview(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let memref = node.memref(0)?;
    let slice = Slice::read(b, node, 1, &memref.sizes, node.result_shape()?)?;
    let offset = memref.position(b, &slice.spans.iter().map(|span| span.start).collect::<Values>());
    let strides = slice.kept.iter().map(|&axis| b.mul(memref.strides[axis], slice.spans[axis].step)).collect();
    let is_distinct =
        memref.is_distinct && slice.spans.iter().all(|span| known(b, span.step).is_some_and(|step| step != 0));
    Ok(vec![MemRef { offset, sizes: slice.sizes(), strides, is_distinct, ..memref }.into()])
}

fn reinterpret_cast(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let [offsets, sizes, strides] = offsets_sizes_strides(b, node, 1)?;
    let rank = node.result_shape()?.len();
    let is_complete = offsets.len() == 1 && sizes.len() == rank && strides.len() == rank;
    node.require(is_complete, "needs one offset, and a size and a stride for each dimension")?;
    b.check_sizes(&sizes);
    let view =
        MemRef { offset: offsets[0], sizes, strides, open_rank: None, is_distinct: false, ..node.any_memref(0)? };
    view.check_inside_buffer(b);
    Ok(vec![view.into()])
}

fn collapse_shape(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let memref = node.memref(0)?;
    let groups = shapes::groups(node, memref.sizes.len())?;
    let sizes = shapes::collapsed_sizes(b, &groups, &memref.sizes);
    let strides = groups.into_iter().map(|group| merged_stride(b, &memref, group)).collect();
    Ok(vec![MemRef { sizes, strides, ..memref }.into()])
}

/// The one stride that walks these axes in row-major order. Checks that there is one.
fn merged_stride(b: &mut Builder, memref: &MemRef, axes: std::ops::Range<usize>) -> Value {
    let (sizes, strides) = (&memref.sizes[axes.clone()], &memref.strides[axes]);
    let Some(&innermost) = strides.last() else { return b.index(1) };
    let dense = MemRef::dense_strides(b, sizes);
    if strides.iter().zip(&dense).all(|(&stride, &count)| b.mul(innermost, count) == b.resolve(stride)) {
        return innermost;
    }
    // The stride of an axis of size 1 means nothing.
    let merged = sizes
        .iter()
        .zip(strides)
        .fold(innermost, |outer, (size, &stride)| select(size.equals(1), outer, stride).value(b));
    for ((&size, &stride), count) in sizes.iter().zip(strides).zip(dense) {
        let is_contiguous = stride.equals(ix(merged) * count) | size.equals(1) | memref.is_empty();
        is_contiguous.check(
            b,
            "can't merge dimensions that are not contiguous: one has size {} and stride {}",
            &[size, stride],
        );
    }
    merged
}

fn expand_shape(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let memref = node.memref(0)?;
    let (groups, sizes) = shapes::expansion(b, node, &memref.sizes)?;
    let mut strides = MemRef::dense_strides(b, &sizes);
    for (group, &stride) in groups.into_iter().zip(&memref.strides) {
        let dense = MemRef::dense_strides(b, &sizes[group.clone()]);
        group.zip(dense).for_each(|(axis, count)| strides[axis] = b.mul(stride, count));
    }
    Ok(vec![MemRef { sizes, strides, ..memref }.into()])
}

fn reshape(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (memref, shape) = (node.any_memref(0)?, node.memref(1)?);
    let (count, stride) = (b.product(&memref.sizes), merged_stride(b, &memref, 0..memref.sizes.len()));
    let (open_rank, sizes) = shapes::reshaped_sizes(b, node, count, &shape.sizes, |axis| shape.at(&[axis]))?;
    let strides = MemRef::dense_strides(b, &sizes).into_iter().map(|count| b.mul(count, stride)).collect();
    Ok(vec![MemRef { sizes, strides, open_rank, ..memref }.into()])
}

/// `%view (i, j) -> (j, i) : type to type`.
fn parse_transpose(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    p.format(draft, "%t")?;
    draft.op.attrs.set("permutation", Attr::Map(Rc::new(p.affine_map()?)));
    p.format(draft, ": !t to !r => r")
}

fn transpose(_: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (memref, axes) = (node.memref(0)?, node.required("permutation", |attr| attr.as_map()?.picked_dims())?);
    let rank = memref.sizes.len();
    node.require(axes.len() == rank && (0..rank).all(|axis| axes.contains(&axis)), "needs a permutation")?;
    let [sizes, strides] = [&memref.sizes, &memref.strides].map(|list| axes.iter().map(|&axis| list[axis]).collect());
    Ok(vec![MemRef { sizes, strides, ..memref }.into()])
}

fn view_of_bytes(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (bytes, shift, dtype) = (node.memref(0)?, node.index(1)?, node.result_dtype(0)?);
    let is_plain = node.operand_ty(0)?.shaped().is_some_and(|shaped| shaped.layout.is_none());
    node.require(is_plain && bytes.dtype == DType::I8 && bytes.sizes.len() == 1, "needs a plain list of `i8`")?;
    let (sizes, available) = (declared_sizes(b, node, node.operands_from(2))?, bytes.sizes[0]);
    let view = MemRef::dense(b, dtype, bytes.buffer, &sizes);
    let length = b.mul_const(view.capacity, dtype.bytes() as i64);
    let fits = shift.at_least(0) & shift.at_most(ix(available) - length);
    fits.check(b, "a view of {} bytes from {} leaves its buffer of {} bytes", &[length, shift, available]);
    let first_byte = Some(bytes.first_byte.map_or(shift, |outer| b.add(outer, shift)));
    Ok(vec![MemRef { first_byte, is_constant: bytes.is_constant, address: bytes.address, ..view }.into()])
}

pub fn address(node: Node, position: usize) -> Result<Value> {
    node.any_memref(position)?.address.ok_or_else(|| node.error("can't be used in the body of an op on tensors"))
}

fn metadata(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let memref = node.memref(0)?;
    let (sizes, strides) = Default::default();
    let base = MemRef { offset: b.index(0), sizes, strides, ..memref.clone() };
    // The base has rank 0, and so one element, even if its buffer has none.
    let takes_only_buffer = |user: &str| {
        matches!(
            user,
            "memref.reinterpret_cast"
                | "memref.extract_aligned_pointer_as_index"
                | "memref.dealloc"
                | "bufferization.dealloc"
        )
    };
    let mut users = node.op.results.first().into_iter().flat_map(|base| &node.cx.document.values[base.0].users);
    if !users.all(|user| takes_only_buffer(user)) {
        base.check_inside_buffer(b);
    }
    let numbers = [memref.offset].into_iter().chain(memref.sizes).chain(memref.strides);
    Ok([base.into()].into_iter().chain(numbers.map(Item::index)).collect())
}
