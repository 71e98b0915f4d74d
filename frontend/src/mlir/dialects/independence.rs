//! Proves that the iterations of a loop over memrefs don't affect each other.
//!
//! A source's `scf.parallel` only promises that. If the promise were taken and were false, the result would depend on
//! the threads.

use isobit_ir::Builder;

use crate::mlir::import::{MemRef, Node, Separations};
use crate::mlir::syntax::{Operation, Ssa, Ty};

/// Past this many accesses, a loop is not worth the pairwise proof.
const MAX_ACCESSES: usize = 256;

struct Access {
    view: MemRef,
    /// The axes that the loop's index selects.
    axes: Vec<usize>,
    is_write: bool,
}

/// The memrefs that have to be apart for whatever an iteration of the op's loop over `index` writes to be in a slice
/// that only this iteration touches. `None` if that is not enough.
pub fn independence(b: &mut Builder, node: Node, index: Ssa) -> Option<Separations> {
    let mut ops = Vec::new();
    node.op.regions.iter().for_each(|region| region.walk(&mut |op| ops.push(op)));
    let (accesses, others): (Vec<_>, Vec<_>) = ops.into_iter().partition(|op| memref_position(op).is_some());
    // After this, every memref in the body is one from outside it, and so has its item already.
    if accesses.len() > MAX_ACCESSES || !others.iter().all(|op| touches_no_memory(node.cx.node(op))) {
        return None;
    }
    let accesses = accesses.into_iter().map(|op| access(node.cx.node(op), index));
    let (accesses, mut separations) = (accesses.collect::<Option<Vec<Access>>>()?, Separations::new(node.cx));
    let writes: Vec<&Access> = accesses.iter().filter(|access| access.is_write).collect();
    let is_independent = !writes.is_empty()
        && writes.iter().all(|write| {
            let shares_slice =
                |other: &Access| other.view == write.view && other.axes.iter().any(|axis| write.axes.contains(axis));
            write.view.is_injective(b)
                && accesses.iter().all(|other| shares_slice(other) || separations.add(b, &write.view, &other.view))
        });
    is_independent.then_some(separations)
}

fn memref_position(op: &Operation) -> Option<usize> {
    match &*op.name {
        "memref.load" | "affine.load" => Some(0),
        "memref.store" | "affine.store" => Some(1),
        _ => None,
    }
}

fn touches_no_memory(node: Node) -> bool {
    let is_plain = ["arith.", "math.", "index.", "scf.", "affine.", "cf.assert"]
        .iter()
        .any(|start| node.op.name.starts_with(start))
        || node.cx.calls_formula(node.op);
    let arguments = node.op.regions.iter().flat_map(|region| &region.blocks).flat_map(|block| &block.arguments);
    let mut values = node.op.operands.iter().map(|operand| &operand.value).chain(&node.op.results).chain(arguments);
    &*node.op.name == "memref.dim"
        || is_plain && !values.any(|&value| matches!(node.cx.document.ty(value), Ty::MemRef(_)))
}

fn access(node: Node, index: Ssa) -> Option<Access> {
    let position = memref_position(node.op)?;
    let operands = node.operands_from(position + 1);
    let is_index = |operand: usize| operands.get(operand).is_some_and(|operand| operand.value == index);
    let axes = match node.op.attrs.get("map").filter(|_| node.op.name.starts_with("affine.")) {
        Some(map) => {
            let results = &map.as_map()?.results;
            (0..results.len()).filter(|&axis| results[axis].as_dim().is_some_and(is_index)).collect()
        }
        None => (0..operands.len()).filter(|&axis| is_index(axis)).collect(),
    };
    Some(Access { view: node.memref(position).ok()?, axes, is_write: position == 1 })
}
