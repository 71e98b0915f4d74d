//! Conversions between element types. Each rounds once.

use isobit_ir::{Builder, Cast, DType, Scalar};

use super::minifloat::{narrow_float, widen_float, wrap_integer};
use super::{Arith, Num, PowerRounding, power_of_two, select};

/// The type that arithmetic on `dtype` is done in.
pub fn computed_as(dtype: DType) -> DType {
    match dtype {
        DType::I4 | DType::I2 => DType::I8,
        DType::U4 | DType::U2 => DType::U8,
        _ if dtype.is_float() && !dtype.storage().is_float() => DType::F32,
        _ => dtype,
    }
}

/// The element type that an IR scalar has by itself. Integers count as signed.
pub fn dtype_of(scalar: Scalar) -> DType {
    match scalar {
        Scalar::I1 => DType::Bool,
        Scalar::I8 => DType::I8,
        Scalar::I16 => DType::I16,
        Scalar::I32 => DType::I32,
        Scalar::I64 => DType::I64,
        Scalar::F32 => DType::F32,
        Scalar::F64 => DType::F64,
    }
}

pub(super) fn convert(b: &mut Builder, x: Num, to: DType) -> Num {
    if x.dtype == to {
        return x;
    }
    let x = widen(b, x);
    let (target, is_signed) = (to.storage(), !x.dtype.is_unsigned());
    let value = match (x.dtype.is_float(), to.is_float()) {
        _ if to == DType::Bool => x.differs(0).value(b),
        _ if computed_as(to) != to => return narrow(b, x, to),
        (false, false) => b.resize(x.value, target, is_signed),
        (false, true) => b.cast(if is_signed { Cast::SToF } else { Cast::UToF }, x.value, target),
        (true, false) => b.cast(if to.is_unsigned() { Cast::FToU } else { Cast::FToS }, x.value, target),
        (true, true) => b.cast(if to == DType::F64 { Cast::ExtF } else { Cast::TruncF }, x.value, target),
    };
    Num { value, dtype: to }
}

fn widen(b: &mut Builder, x: Num) -> Num {
    match x.dtype {
        DType::F16 => Num { value: b.cast(Cast::FromHalf, x.value, Scalar::F32), dtype: DType::F32 },
        DType::BF16 => (x.reinterpret(DType::U16).cast(DType::U32) << 16).reinterpret(DType::F32).emit(b),
        dtype if dtype.is_tiny() && dtype.is_float() => widen_float(b, x).emit(b),
        dtype if dtype.is_tiny() => wrap_integer(x, dtype).emit(b),
        _ => x,
    }
}

fn narrow(b: &mut Builder, x: Num, to: DType) -> Num {
    match to.minifloat() {
        Some(format) => return narrow_float(b, x, format).cast(DType::U8).reinterpret(to).emit(b),
        None if to == DType::F8E8M0 => return power_of_two(b, x, PowerRounding::Nearest, false),
        None if to.is_tiny() => return wrap_integer(x, to).reinterpret(to).emit(b),
        None => {}
    }
    let single = to_odd_f32(b, x);
    if to == DType::F16 {
        let single = b.canonical_nan(single.value);
        return Num { value: b.cast(Cast::ToHalf, single, Scalar::I16), dtype: to };
    }
    let bits = single.reinterpret(DType::U32).emit(b);
    ((bits + 0x7fff + ((bits >> 16) & 1)) >> 16).cast(DType::U16).reinterpret(to).emit(b)
}

/// `x` as an f32 whose last bit is set if it is inexact. Rounding that to fewer bits is the same as rounding `x`.
pub(super) fn to_odd_f32(b: &mut Builder, x: Num) -> Num {
    let double = match x.dtype.storage() {
        Scalar::F64 => x,
        Scalar::I32 => convert(b, x, DType::F64),
        Scalar::I64 => {
            let odd = (x & !0x7ff) | (((x & 0x7ff) + 0x7ff) & 0x800);
            let is_exact = x.cast(DType::F64).magnitude().less(2_f64.powi(53));
            select(is_exact, x, odd).cast(DType::F64).emit(b)
        }
        _ => return convert(b, x, DType::F32),
    };
    let nearest = convert(b, double, DType::F32);
    let toward_zero = nearest.reinterpret(DType::U32) - nearest.magnitude().greater(double.magnitude());
    (toward_zero | (nearest.less(double) | nearest.greater(double))).reinterpret(DType::F32).emit(b)
}
