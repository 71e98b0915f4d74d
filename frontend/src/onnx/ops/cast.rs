//! Conversions between element types.

use isobit_ir::{Builder, DType};

use super::Import::One;
use super::elementwise::limited;
use super::{Node, Result, Table};
use crate::onnx::data_type::data_type;
use crate::tensor::{Arith, Expr, PowerRounding, Tensor, map, power_of_two, select};

pub const OPS: Table = &[
    ("BitCast", One(bit_cast)),
    ("Cast", One(|b, node| cast(b, node, data_type(node.required("to")?)?))),
    ("CastLike", One(|b, node| cast(b, node, node.input(1)?.dtype))),
];

/// Keeps what is too large for a small float type at its largest number, if `saturates`.
pub fn saturated(x: Expr, dtype: DType, saturates: bool) -> Expr {
    match dtype.minifloat().filter(|_| saturates) {
        Some(format) => limited(x.widened(), -format.largest(), format.largest()),
        None => x,
    }
}

fn cast(b: &mut Builder, node: &Node, dtype: DType) -> Result<Tensor> {
    let (x, saturates) = (node.input(0)?, node.attr_or("saturate", true)?);
    let roundings = [("up", PowerRounding::Up), ("down", PowerRounding::Down), ("nearest", PowerRounding::Nearest)];
    let rounding = node.choice("round_mode", &roundings)?;
    if x.dtype == dtype {
        return Ok(x);
    }
    Ok(map(b, dtype, [x], |b, [x]| match dtype {
        DType::F8E8M0 => power_of_two(b, x, rounding, saturates).expr(),
        // The standard leaves a float that is out of range open, and its tests have 0.
        _ if dtype.is_tiny() && !dtype.is_float() && x.dtype.is_float() => {
            select(x.cast(dtype).equals(x.round_to_zero()), x.cast(dtype), 0)
        }
        _ => saturated(x.expr(), dtype, saturates),
    }))
}

fn bit_cast(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let (x, dtype) = (node.input(0)?, data_type(node.required("to")?)?);
    ensure!(x.dtype.bits() == dtype.bits(), "{} and {} differ in width", x.dtype.name(), dtype.name());
    Ok(map(b, dtype, [x], |_, [x]| match dtype {
        DType::Bool if x.dtype != dtype => x.reinterpret(DType::U8),
        _ if x.dtype == DType::Bool => x.cast(DType::U8).reinterpret(if dtype == x.dtype { DType::U8 } else { dtype }),
        // Going through a byte sets the unused bits as the new type has them.
        DType::I4 | DType::I2 | DType::U4 | DType::U2 => x.reinterpret(DType::U8),
        _ if dtype.bits() < 8 => (x.reinterpret(DType::U8) & ((1 << dtype.bits()) - 1)).reinterpret(dtype),
        _ => x.reinterpret(dtype),
    }))
}
