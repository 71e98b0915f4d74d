//! Conversions to and from the types of eight bits and fewer.

use isobit_ir::{Builder, DType, Minifloat, Specials};

use super::convert::to_odd_f32;
use super::{Arith, Expr, Num, select};

const F32_MANTISSA_BITS: i64 = 23;
const F32_BIAS: i64 = 127;

/// Which power of two stands for a number between two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PowerRounding {
    Up,
    Down,
    /// Ties go up.
    Nearest,
}

/// The value of a narrow integer, or of any integer wrapped to its width, as a whole byte.
pub(super) fn wrap_integer(x: Num, narrow: DType) -> Expr {
    let (byte, unused) = (if narrow.is_unsigned() { DType::U8 } else { DType::I8 }, i64::from(8 - narrow.bits()));
    let whole = if x.dtype == narrow { x.reinterpret(byte) } else { x.cast(DType::I64).cast(byte) };
    whole << unused >> unused
}

/// How far the format's fields are from those of an f32: the shift, and the difference of the exponents' biases.
fn placement(format: Minifloat) -> (i64, i64) {
    (F32_MANTISSA_BITS - i64::from(format.mantissa_bits), (F32_BIAS - i64::from(format.bias)) << F32_MANTISSA_BITS)
}

pub(super) fn widen_float(b: &mut Builder, x: Num) -> Expr {
    let code = x.reinterpret(DType::U8).cast(DType::I32).emit(b);
    let Some(format) = x.dtype.minifloat() else {
        let power = select(code.equals(0), 1 << (F32_MANTISSA_BITS - 1), code << F32_MANTISSA_BITS);
        return select(code.equals(0xff), f64::NAN, power.reinterpret(DType::F32));
    };
    let (sign, largest) = (i64::from(format.sign_bit()), i64::from(format.largest_code()));
    let ((shift, rebias), magnitude) = (placement(format), (code & (sign - 1)).emit(b));
    let normal = ((magnitude << shift) + rebias).reinterpret(DType::F32);
    let number =
        select(magnitude.less(1 << format.mantissa_bits), magnitude.cast(DType::F32) * format.smallest(), normal);
    let value = match format.specials {
        Specials::Ieee => {
            select(magnitude.equals(largest + 1), f64::INFINITY, select(magnitude.greater(largest), f64::NAN, number))
        }
        Specials::HighestIsNan => select(magnitude.greater(largest), f64::NAN, number),
        Specials::NegativeZeroIsNan => select(code.equals(sign), f64::NAN, number),
        Specials::None => number,
    };
    let value = value.emit(b);
    select((code & sign).equals(0), value, -value)
}

/// The nearest code. What is too large becomes infinity, or else NaN, or else the largest number.
pub(super) fn narrow_float(b: &mut Builder, x: Num, format: Minifloat) -> Expr {
    let x = to_odd_f32(b, x);
    let (sign, largest) = (i64::from(format.sign_bit()), i64::from(format.largest_code()));
    let ((shift, rebias), bits) = (placement(format), x.reinterpret(DType::I32).emit(b));
    let normal = ((bits & i32::MAX) - rebias + ((1_i64 << (shift - 1)) - 1) + ((bits >> shift) & 1)) >> shift;
    let steps = (x.magnitude() / format.smallest()).round_even().emit(b);
    let magnitude = select(steps.at_most(1 << format.mantissa_bits), steps.cast(DType::I32), normal).emit(b);
    let signed = |magnitude: Expr| magnitude | select(bits.less(0), sign, 0).cast(DType::I32);
    match format.specials {
        Specials::Ieee => select(x.not_a_number(), sign - 2, signed(magnitude.lesser(largest + 1))),
        Specials::HighestIsNan => signed(magnitude.lesser(largest + 1)),
        Specials::NegativeZeroIsNan => {
            select(magnitude.greater(largest), sign, select(magnitude.equals(0), 0, signed(magnitude.expr())))
        }
        Specials::None => select(x.not_a_number(), sign, signed(magnitude.lesser(largest))),
    }
}

/// The magnitude of `x` as an f8E8M0. What is too large becomes NaN, unless it is finite and `saturates`.
pub fn power_of_two(b: &mut Builder, x: Num, rounding: PowerRounding, saturates: bool) -> Num {
    let x = x.widened().emit(b);
    let bits = (to_odd_f32(b, x).reinterpret(DType::U32) & i32::MAX).emit(b);
    let (unit, exponent) = (1_i64 << F32_MANTISSA_BITS, bits >> F32_MANTISSA_BITS);
    // The lowest power is a subnormal f32, with half a unit in its bits.
    let slack = match rounding {
        PowerRounding::Up => select((&exponent).equals(0), unit / 2 - 1, unit - 1),
        PowerRounding::Down => 0.expr(),
        PowerRounding::Nearest => select((&exponent).equals(0), unit / 4, unit / 2),
    };
    let rounded = ((bits + slack.cast(DType::U32)) >> F32_MANTISSA_BITS).lesser(0xff - i64::from(saturates));
    select(exponent.equals(0xff), 0xff, rounded).cast(DType::U8).reinterpret(DType::F8E8M0).emit(b)
}
