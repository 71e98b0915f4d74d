//! Fixed-point scaling and table look-ups.

use bytes::Bytes;
use isobit_ir::{Builder, DType};

use super::operands::{ranked, scalar};
use crate::mlir::dialects::arith::case_of;
use crate::mlir::dialects::elementwise::{Class, elementwise, with_sign};
use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::{Attr, Result};
use crate::tensor::{Arith, Expr, Tensor, check_equal, generate_rolled, map, select};

pub fn apply_scale(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let twice = rounds_twice(node)?;
    Ok(vec![elementwise(b, node, [Class::Signed; 3], 0, |_, [x, multiplier, shift]| {
        scaled(x, multiplier, shift, twice)
    })?])
}

pub fn rescale(b: &mut Builder, node: Node) -> Result<Tensor> {
    let (input, dtype) = (node.tensor(0)?, node.result_dtype(0)?);
    node.require(!input.dtype.is_float() && !dtype.is_float(), "needs integers")?;
    let signed_as = |dtype: DType, flag| Result::Ok(with_sign(dtype, !(node.flag(flag)? || dtype.is_unsigned())));
    let (from, to) = (signed_as(input.dtype, "input_unsigned")?, signed_as(dtype, "output_unsigned")?);
    let mut zero = |name, position, dtype| {
        Result::Ok(scalar(b, node, name, position)?.map_or(0.expr(), |zero| zero.cast(dtype).cast(DType::I64)))
    };
    let (input_zero, output_zero) = (zero("input_zp", 3, from)?, zero("output_zp", 4, to)?);
    let twice = node.flag("scale32")? & rounds_twice(node)?;

    let sizes = input.sizes(b);
    let (is_per_channel, one) = (node.flag("per_channel")?, b.index(1));
    let channels = sizes.last().copied().filter(|_| is_per_channel).unwrap_or(one);
    let multipliers = per_channel(b, node, "multiplier", 1)?.reshape_checked(b, &[channels]);
    let shifts = per_channel(b, node, "shift", 2)?.reshape_checked(b, &[channels]);
    Ok(generate_rolled(b, dtype, &sizes, |b, at| {
        let channel = [at.last().copied().filter(|_| is_per_channel).unwrap_or_else(|| b.index(0))];
        let centered = (input.at(at).cast(from).cast(DType::I64) - input_zero).emit(b);
        saturated(scaled(centered, multipliers.at(&channel), shifts.at(&channel), twice) + output_zero, to)
    }))
}

/// 8-bit inputs select one of 256 entries. 16-bit ones interpolate among 513, and give 7 more bits.
pub fn table(b: &mut Builder, node: Node) -> Result<Tensor> {
    let (input, (table, sizes), dtype) = (node.tensor(0)?, ranked::<1>(b, node, 1)?, node.result_dtype(0)?);
    node.require(matches!(input.dtype, DType::I8 | DType::I16), "needs an input of `i8` or `i16`")?;
    let entries = b.index(if input.dtype == DType::I8 { 256 } else { 513 });
    check_equal(b, "the table's size and the size that its input needs", &sizes, &[entries]);
    Ok(map(b, dtype, [input], |b, [x]| {
        let mut entry = |index: Expr| table.at(&[index.value(b)]).cast(dtype);
        if x.dtype == DType::I8 {
            return entry(x.cast(DType::I64) + 128);
        }
        let index = (x.cast(DType::I64) >> 7) + 256;
        let (base, next) = (entry(index.clone()), entry(index + 1));
        (&base << 7) + (next - base) * (x & 127)
    }))
}

/// `x * multiplier / 2^shift` as an `i64`, rounded to nearest with ties up. Rounding `twice` gives the result of
/// first rounding away 31 bits, as TensorFlow Lite does.
pub fn scaled(x: impl Arith, multiplier: impl Arith, shift: impl Arith, twice: bool) -> Expr {
    let (x, shift) = (x.cast(DType::I64), shift.cast(DType::I64));
    let nudge = select((&shift).greater(31) & twice, select((&x).less(0), -1 << 30, 1 << 30), 0);
    (x * multiplier.cast(DType::I64) + ((1.expr() << &shift) >> 1) + nudge) >> shift
}

/// The value of the integer type `dtype` that is nearest to an `i64`.
pub fn saturated(x: Expr, dtype: DType) -> Expr {
    let storage = dtype.storage();
    let (low, high) = match dtype.is_unsigned() {
        true => (0, storage.wrap(u64::MAX).min(i64::MAX as u64) as i64),
        false => (storage.signed_min(), storage.signed_max()),
    };
    x.clamped(low, high).cast(dtype)
}

fn rounds_twice(node: Node) -> Result<bool> {
    let mode =
        node.optional("rounding_mode", |attr| case_of(attr, &["SINGLE_ROUND", "INEXACT_ROUND", "DOUBLE_ROUND"]))?;
    Ok(node.flag("double_round")? || mode == Some("DOUBLE_ROUND"))
}

/// The integers of the attribute `name`, or else the operand at `position`.
fn per_channel(b: &mut Builder, node: Node, name: &str, position: usize) -> Result<Tensor> {
    let Some(values) = node.optional(name, Attr::as_ints)? else { return node.tensor(position) };
    let bytes: Bytes = values.iter().flat_map(|&value| (value as i32).to_le_bytes()).collect();
    Ok(Tensor::constant(b, DType::I32, &[values.len() as i64], bytes))
}
