//! What ops read, whether the release that wrote them made it an attribute or an operand.

use isobit_ir::{Builder, MAX_RANK, Value, Values};

use crate::mlir::dialects::arith::case_of;
use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::{Attr, Result};
use crate::tensor::{Arith, Combiner, Num, Tensor, indices, normalize_axis};

/// The integers in the attribute `name` or else in the operand at `position`, which is a shape or a small tensor.
pub fn list(b: &mut Builder, node: Node, name: &str, position: usize) -> Result<Values> {
    if let Some(values) = node.optional(name, Attr::as_ints)? {
        return Ok(indices(b, &values));
    }
    node.read(node.operand(position)?, "a shape, or a tensor of a few integers", |item| match item {
        Item::Shape(values) => Some(values.clone()),
        _ => {
            let elements = item.as_tensor().filter(|tensor| !tensor.dtype.is_float())?.elements(b, 2 * MAX_RANK)?;
            Some(elements.into_iter().map(|element| element.index(b)).collect())
        }
    })
}

/// A [`list`] of a given length.
pub fn sized_list(b: &mut Builder, node: Node, name: &str, position: usize, length: usize) -> Result<Values> {
    let values = list(b, node, name, position)?;
    node.require(values.len() == length, &format!("needs {length} values in `{name}`, and has {}", values.len()))?;
    Ok(values)
}

/// The value of the attribute `name`, or else of the operand at `position`, if there is either.
pub fn scalar(b: &mut Builder, node: Node, name: &str, position: usize) -> Result<Option<Num>> {
    let read = |attr: &Attr| attr.as_dict()?.get(name).map(Attr::as_int).unwrap_or(Some(0));
    if let Some(value) = node.optional(name, Attr::as_int)?.or(node.optional("quantization_info", read)?) {
        return Ok(Some(value.emit(b)));
    }
    if position >= node.op.operands.len() {
        return Ok(None);
    }
    Ok(Some(node.tensor(position)?.reshape_checked(b, &[]).at(&[]).emit(b)))
}

/// A [`scalar`] that is not known to be zero.
pub fn zero_point(b: &mut Builder, node: Node, name: &str, position: usize) -> Result<Option<Num>> {
    Ok(scalar(b, node, name, position)?.filter(|zero| b.const_bits(zero.value) != Some(0)))
}

/// An operand and its `N` sizes.
pub fn ranked<const N: usize>(b: &mut Builder, node: Node, position: usize) -> Result<(Tensor, [Value; N])> {
    let wanted = format!("a tensor of rank {N}");
    node.read(node.operand(position)?, &wanted, |item| {
        let tensor = item.as_tensor()?;
        Some((tensor, tensor.sizes(b)[..].try_into().ok()?))
    })
}

/// The first operand, and the op's axis of it.
pub fn along_axis(b: &Builder, node: Node) -> Result<(Tensor, usize)> {
    let input = node.tensor(0)?;
    Ok((input, normalize_axis(node.required("axis", Attr::as_int)?, input.rank(b))?))
}

/// The size that the result's type gives an axis.
pub fn declared_size(node: Node, axis: usize) -> Option<i64> {
    *node.result_shape().ok()?.get(axis)?
}

pub fn ignores_nan(node: Node) -> Result<bool> {
    Ok(node.optional("nan_mode", |attr| case_of(attr, &["PROPAGATE", "IGNORE"]))? == Some("IGNORE"))
}

/// The maximum or the minimum that treats NaN as the op says.
pub fn extreme(node: Node, largest: bool) -> Result<Combiner> {
    Ok(match (largest, ignores_nan(node)?) {
        (true, false) => Combiner::Max,
        (true, true) => Combiner::MaxNumber,
        (false, false) => Combiner::Min,
        (false, true) => Combiner::MinNumber,
    })
}
