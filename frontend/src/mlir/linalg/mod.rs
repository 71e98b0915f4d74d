//! `linalg`.
//!
//! Every structured op is a nest of loops, an indexing map for each operand, and a scalar body. A named op gets its
//! body when it is parsed ([`syntax`]) and its maps from its row ([`named`]), so that all take one path
//! ([`structured`]): to [`tensors`] where they can, and to plain [`loops`] where they can't.

pub mod body;
pub mod destination;
mod loops;
mod named;
mod pack;
mod payload;
mod structured;
mod syntax;
mod tensors;
mod update;

use isobit_ir::Builder;
pub use named::{CONTRACTIONS, ELEMENTWISE, WINDOWS};

use super::import::{Item, Node};
use super::syntax::{AffineMap, Attr, Result};
use super::table::{OpDef, custom, op, yielding};
use crate::tensor::normalize_axis;

/// What follows the attributes of most destination-style ops.
pub const OPERANDS: &str = "?( ins ( %i* : !i* ) )? ?( outs ( %o* : !o* ) )? ?( region )? ?( -> !r* )? => r";

/// The type is read as part of the number.
pub const INDEX: &str = "$dim ?( : index )? => index";

pub const OPS: &[OpDef] = &[
    custom("linalg.generic", syntax::generic, generic),
    yielding("linalg.yield"),
    op("linalg.index", INDEX, index),
    custom("linalg.map", syntax::map, named::pointwise),
    custom("linalg.reduce", syntax::reduce, reduce),
    custom("linalg.transpose", syntax::rearrangement, transpose),
    custom("linalg.broadcast", syntax::rearrangement, broadcast),
    op("linalg.softmax", OPERANDS, softmax),
    custom("linalg.pack", syntax::pack, pack::pack),
    custom("linalg.unpack", syntax::pack, pack::unpack),
];

pub fn as_maps(attr: &Attr) -> Option<Vec<AffineMap>> {
    attr.as_array()?.iter().map(|map| map.as_map().cloned()).collect()
}

/// An attribute that lists distinct axes below `rank`.
pub fn as_axes(attr: &Attr, rank: usize) -> Option<Vec<usize>> {
    let axes: Vec<usize> = attr.as_ints()?.into_iter().map(|axis| axis as usize).collect();
    axes.iter().enumerate().all(|(position, axis)| *axis < rank && !axes[..position].contains(axis)).then_some(axes)
}

fn generic(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let maps = node.required("indexing_maps", as_maps)?;
    // Which loops are reductions shows in the outputs' maps.
    let loops = node.required("iterator_types", Attr::as_array)?.len();
    node.require(maps.iter().all(|map| map.dims == loops), "needs maps with one dimension for each iterator type")?;
    structured::build(b, node, node.op.segment(0)?.len(), maps)
}

pub fn index(_: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let index = node.cx.loop_index(node.required("dim", Attr::as_int)? as usize);
    Ok(vec![Item::index(index.ok_or_else(|| node.error("names no loop of a structured op around it"))?)])
}

fn reduce(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (rank, inputs) = (rank_of(node, 0)?, node.op.operands.len() / 2);
    let maps = [vec![AffineMap::projection(rank, 0..rank); inputs], vec![without_dimensions(node, rank)?; inputs]];
    structured::build(b, node, inputs, maps.concat())
}

fn transpose(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let rank = rank_of(node, 0)?;
    let permutation = node.required("permutation", |attr| as_axes(attr, rank))?;
    structured::build(b, node, 1, vec![AffineMap::projection(rank, 0..rank), AffineMap::projection(rank, permutation)])
}

fn broadcast(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let rank = rank_of(node, 1)?;
    structured::build(b, node, 1, vec![without_dimensions(node, rank)?, AffineMap::projection(rank, 0..rank)])
}

fn softmax(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let input = destination::read(b, node, node.operand(0)?)?;
    node.require(input.dtype.is_float(), "needs floats")?;
    let axis = normalize_axis(node.required("dimension", Attr::as_int)?, input.rank(b))?;
    let result = input.softmax(b, axis);
    destination::write(b, node, node.operands_from(1), &[result])
}

/// The map that leaves out the op's `dimensions`.
fn without_dimensions(node: Node, rank: usize) -> Result<AffineMap> {
    let left_out = node.required("dimensions", |attr| as_axes(attr, rank))?;
    Ok(AffineMap::projection(rank, (0..rank).filter(|axis| !left_out.contains(axis))))
}

/// The rank of an operand, which is 0 for a scalar.
fn rank_of(node: Node, position: usize) -> Result<usize> {
    Ok(node.operand_ty(position)?.shape().map_or(0, <[_]>::len))
}
