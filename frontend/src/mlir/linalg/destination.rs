//! Lets an op that is defined on tensors take memrefs too: it reads all its operands before it writes any.

use isobit_ir::Builder;

use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::{Result, Use};
use crate::tensor::{Tensor, check_equal};

/// A tensor, or what a memref holds now.
pub fn read(b: &mut Builder, node: Node, operand: Use) -> Result<Tensor> {
    node.read(operand, "a ranked tensor or memref", |item| match item {
        Item::MemRef(memref) if memref.open_rank.is_none() => Some(memref.to_tensor(b)),
        _ => item.as_tensor(),
    })
}

pub fn read_all(b: &mut Builder, node: Node, operands: &[Use]) -> Result<Vec<Tensor>> {
    operands.iter().map(|&operand| read(b, node, operand)).collect()
}

/// Checks the results against the `outs` operands, stores those that go to memrefs, and gives the others.
pub fn write(b: &mut Builder, node: Node, outs: &[Use], results: &[Tensor]) -> Result<Vec<Item>> {
    node.require(outs.len() == results.len(), "has the wrong number of `outs` operands")?;
    let mut items = Vec::new();
    for (&out, &result) in outs.iter().zip(results) {
        let old = read(b, node, out)?;
        node.require(b.ty(old.value) == b.ty(result.value), "has an `outs` operand of the wrong rank or type")?;
        let (sizes, result_sizes) = (old.sizes(b), result.sizes(b));
        check_equal(b, "the sizes of the result and of its `outs` operand", &result_sizes, &sizes);
        match node.cx.item(out.value) {
            Item::MemRef(memref) => memref.assign(b, result)?,
            _ => items.push(result.into()),
        }
    }
    Ok(items)
}
