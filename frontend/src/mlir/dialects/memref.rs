//! The ops of `memref` and `bufferization` that make, read and write memory.
//!
//! Buffers are freed when nothing refers to them, so the source's own deallocations do nothing.

use isobit_ir::{Binary, Builder, DType, Value};

use super::arith::{CAST, apply, case_of, integer_class};
use super::elementwise::{Class, wrapped};
use super::scf::execute_region;
use super::shapes::{self, DIM, RANK, checked_indices, declared_sizes};
use super::views::address;
use crate::mlir::import::{Item, MemRef, Node, Unranked};
use crate::mlir::syntax::{Attr, Result, Ty};
use crate::mlir::table::{OpDef, op, yielding};
use crate::tensor::{Arith, Num, Tensor, check_equal, guarded, ix};

const ALLOC: &str = "( %index* ) ?( [ %index* ] )? : !r => r";

/// The kinds of `atomic_rmw` and of `affine.parallel`'s reductions, numbered as the generic form numbers them.
const COMBINERS: [(&str, Option<Binary>); 16] = [
    ("addf", Some(Binary::AddF)),
    ("addi", Some(Binary::Add)),
    ("andi", Some(Binary::And)),
    ("assign", None),
    ("maximumf", Some(Binary::MaximumF)),
    ("maxnumf", Some(Binary::MaxNumF)),
    ("maxs", Some(Binary::MaxS)),
    ("maxu", Some(Binary::MaxU)),
    ("minimumf", Some(Binary::MinimumF)),
    ("minnumf", Some(Binary::MinNumF)),
    ("mins", Some(Binary::MinS)),
    ("minu", Some(Binary::MinU)),
    ("mulf", Some(Binary::MulF)),
    ("muli", Some(Binary::Mul)),
    ("ori", Some(Binary::Or)),
    ("xori", Some(Binary::Xor)),
];

pub const OPS: &[OpDef] = &[
    op("memref.alloc", ALLOC, alloc),
    op("memref.alloca", ALLOC, alloc),
    op("memref.alloca_scope", "?( -> !r* )? region => r", execute_region),
    yielding("memref.alloca_scope.return"),
    op("memref.realloc", "%t ?( ( %index ) )? : !t to !r => r", realloc),
    op("memref.dealloc", "%t : !t", nothing),
    op("memref.dim", DIM, shapes::dim),
    op("memref.rank", RANK, shapes::rank),
    op("memref.load", "%t [ %index* ] : !t => t.element", load),
    op("memref.store", "%t.element , %t [ %index* ] : !t", store),
    op("memref.copy", "%s , %t : !s to !t", |b, node| copy(b, node, &node.any_memref(0)?, &node.any_memref(1)?)),
    op("memref.atomic_rmw", "$kind %_ , %_ [ %index* ] : ( !v , !t ) -> !r => r", read_modify_write),
    op("memref.generic_atomic_rmw", "%t [ %index* ] : !t region => t.element", generic_read_modify_write),
    yielding("memref.atomic_yield"),
    op("memref.prefetch", "%t [ %index* ] , $isWrite , $localityHint , $isDataCache : !t", nothing),
    op("memref.tensor_store", "%_ , %t : !t", materialize),
    op("bufferization.alloc_tensor", "( %index* ) ?( copy ( %r ) )? ?( size_hint = %index )? : !r => r", alloc_tensor),
    op("bufferization.to_tensor", "%t : !t ?( to !r )? => r|t.tensor", |b, node| {
        Ok(vec![to_tensor(b, &node.any_memref(0)?)])
    }),
    op("bufferization.to_buffer", "%_ : !r ?( to !r )? => r", to_buffer),
    op("bufferization.materialize_in_destination", "%_ in %_ : !fn", materialize),
    op("bufferization.clone", CAST, clone),
    op("bufferization.dealloc_tensor", "%t : !t", nothing),
    op("bufferization.dealloc", "?( ( %m* : !m* ) if ( %i1* ) )? ?( retain ( %r* : !r* ) )? => r.flag", ownership),
];

/// An op that is only a hint, with all its attributes.
pub fn nothing(_: &mut Builder, node: Node) -> Result<Vec<Item>> {
    node.op.attrs.ignore_all();
    Ok(Vec::new())
}

fn alloc(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let dynamic = node.result_shape()?.iter().filter(|size| size.is_none()).count();
    let (operands, symbols) = node.op.operands.split_at(dynamic.min(node.op.operands.len()));
    let (dtype, sizes) = (node.result_dtype(0)?, declared_sizes(b, node, operands)?);
    let Some(layout) = node.result_ty(0)?.shaped().and_then(|shaped| shaped.layout.as_ref()) else {
        return Ok(vec![MemRef::allocate(b, dtype, &sizes, |_, _| 0).into()]);
    };
    let (offset, strides) = MemRef::strided_layout(layout, sizes.len())?;
    let is_static = offset.is_some() && !strides.contains(&None);
    node.require(is_static || matches!(layout, Attr::Strided { .. }), "can't take symbols for an affine layout")?;
    let layout = node.fill_dynamic(b, &[&[offset], &strides[..]].concat(), symbols)?;
    let reach = sizes
        .iter()
        .zip(&layout[1..])
        .fold(ix(layout[0]), |sum, (&size, &stride)| sum + (ix(size) - 1).larger(0) * stride);
    let capacity = (reach + 1).value(b);
    b.check_sizes(&[capacity]);
    let whole = MemRef::allocate(b, dtype, &[capacity], |_, _| 0);
    let view = MemRef { offset: layout[0], sizes, strides: layout[1..].into(), is_distinct: false, ..whole };
    view.check_inside_buffer(b);
    Ok(vec![view.into()])
}

fn realloc(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (old, sizes) = (node.memref(0)?, declared_sizes(b, node, node.operands_from(1))?);
    node.require(old.sizes.len() == 1 && sizes.len() == 1, "needs memrefs of rank 1")?;
    let kept = |_: &mut Builder, at: &[Value]| guarded(at[0].less(old.sizes[0]), old.at(at), 0);
    Ok(vec![MemRef::allocate(b, old.dtype, &sizes, kept).into()])
}

fn load(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let memref = node.memref(0)?;
    let at = checked_indices(b, node, node.operands_from(1), &memref.sizes)?;
    Ok(vec![memref.load(b, &at).into()])
}

fn store(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let memref = node.memref(1)?;
    let at = checked_indices(b, node, node.operands_from(2), &memref.sizes)?;
    memref.store(b, &at, node.element(0, memref.dtype)?).map(|()| Vec::new())
}

/// Where the two overlap, the target gets what the source held before.
pub fn copy(b: &mut Builder, node: Node, source: &MemRef, target: &MemRef) -> Result<Vec<Item>> {
    let (source, target) = match (source.open_rank, target.open_rank) {
        (None, None) => (source.clone(), target.clone()),
        _ => (source.clone().unranked(b), target.clone().unranked(b)),
    };
    let is_alike = source.dtype == target.dtype && source.sizes.len() == target.sizes.len();
    node.require(is_alike, "needs a source and a target of one element type and rank")?;
    check_equal(b, "the ranks of the source and the target", source.open_rank.as_slice(), target.open_rank.as_slice());
    check_equal(b, "the sizes of the source and the target", &source.sizes, &target.sizes);
    let source = if source.may_alias(b, &target) { duplicate(b, &source) } else { source };
    target.fill(b, |_, at| source.at(at)).map(|()| Vec::new())
}

fn duplicate(b: &mut Builder, memref: &MemRef) -> MemRef {
    MemRef { open_rank: memref.open_rank, ..MemRef::allocate(b, memref.dtype, &memref.sizes, |_, at| memref.at(at)) }
}

fn clone(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    Ok(vec![duplicate(b, &node.any_memref(0)?).into()])
}

/// The op of a kind such as `addf`. `assign` has none.
pub fn combiner_of(attr: &Attr) -> Option<Option<Binary>> {
    let name = case_of(attr, &COMBINERS.map(|(name, _)| name))?;
    COMBINERS.iter().find(|&&(known, _)| known == name).map(|&(_, op)| op)
}

/// `op` on two scalars of type `ty`.
pub fn combine(b: &mut Builder, node: Node, op: Binary, ty: &Ty, operands: [Num; 2]) -> Result<Num> {
    let dtype = operands[0].dtype;
    node.require(op.is_float() == dtype.is_float() && operands[1].dtype == dtype, "can't combine values of this type")?;
    let class = if op.is_float() { Class::Float } else { integer_class(op, ty) };
    let [x, y] = operands.map(|operand| class.read(b, operand, ty));
    let result = apply(b, op, x, y);
    Ok(wrapped(b, result, ty, dtype))
}

fn read_modify_write(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let memref = node.memref(1)?;
    let at = checked_indices(b, node, node.operands_from(2), &memref.sizes)?;
    let (old, operand) = (memref.load(b, &at), Num { value: node.element(0, memref.dtype)?, dtype: memref.dtype });
    let new = match node.required("kind", combiner_of)? {
        Some(op) => combine(b, node, op, node.operand_ty(0)?, [old, operand])?,
        None => operand,
    };
    memref.store(b, &at, new.value).map(|()| vec![old.into()])
}

fn generic_read_modify_write(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let memref = node.memref(0)?;
    let at = checked_indices(b, node, node.operands_from(1), &memref.sizes)?;
    let old = memref.load(b, &at);
    let new = node.run_flat(b, 0, &[old.into()], &[node.operand_ty(0)?.element().clone()])?;
    memref.store(b, &at, new[0]).map(|()| vec![old.into()])
}

fn alloc_tensor(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    if let &[copied] = node.op.segment(1)? {
        return Ok(node.items(&[copied]));
    }
    let sizes = declared_sizes(b, node, node.op.segment(0)?)?;
    Ok(vec![Tensor::splat(b, node.result_dtype(0)?, &sizes, 0).into()])
}

fn to_tensor(b: &mut Builder, memref: &MemRef) -> Item {
    let tensor = memref.to_tensor(b);
    match memref.open_rank {
        Some(rank) => Item::Unranked(Unranked { flat: tensor.flatten(b), rank, sizes: memref.sizes.clone() }),
        None => tensor.into(),
    }
}

fn to_buffer(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let Item::Unranked(Unranked { flat, rank, sizes }) = node.item(0)? else {
        return Ok(vec![MemRef::from_tensor(b, node.tensor(0)?).into()]);
    };
    let strides = MemRef::dense_strides(b, &sizes);
    Ok(vec![MemRef { sizes, strides, open_rank: Some(rank), ..MemRef::from_tensor(b, flat) }.into()])
}

fn materialize(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (tensor, target) = (node.tensor(0)?, node.item(1)?);
    let (sizes, target_sizes) = match &target {
        Item::MemRef(_) => (tensor.sizes(b), node.memref(1)?.sizes),
        _ => (tensor.sizes(b), node.tensor(1)?.sizes(b)),
    };
    let is_alike = Some(tensor.dtype) == target.dtype() && sizes.len() == target_sizes.len();
    node.require(is_alike, "needs a source and a destination of one element type and rank")?;
    check_equal(b, "the sizes of the source and the destination", &sizes, &target_sizes);
    match target {
        Item::MemRef(memref) => memref.assign(b, tensor).map(|()| Vec::new()),
        _ => Ok(vec![tensor.into()]),
    }
}

/// For each retained memref, whether it takes over the duty to free its buffer.
fn ownership(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (freed, retained) = (node.op.segment(0)?.len(), node.op.segment(2)?.len());
    let mut results = Vec::new();
    for kept in 2 * freed..2 * freed + retained {
        let mut is_owner = b.bool(false);
        for position in 0..freed {
            let is_same = address(node, kept)?.equals(address(node, position)?);
            is_owner = (is_same & node.condition(freed + position)? | is_owner).value(b);
        }
        results.push(Num { value: is_owner, dtype: DType::Bool }.into());
    }
    Ok(results)
}
