//! Conversions between element types.

use inkwell::{FloatPredicate, IntPredicate};
use isobit_ir::{Cast, Scalar, Type};

use super::Translator;
use crate::llvm::{Opcode, Ty, Val, vector_of};

/// The fraction bits that an `f32` has and an f16 lacks.
const DROPPED_BITS: u64 = 13;
/// The difference of the two exponents' biases, in place in an `f32`.
const REBIAS: u64 = (127 - 15) << 23;
const HALF_INFINITY: u64 = 0x7c00;
const HALF_SIGN: u64 = 0x8000;
/// The least normal f16.
const HALF_NORMAL: f64 = 1.0 / 16384.0;

impl<'c> Translator<'c, '_> {
    pub(super) fn cast(&self, cast: Cast, a: Val<'c>, from: Type, to: Type) -> Val<'c> {
        let emit = &self.emit;
        let opcode = match cast {
            Cast::ExtS => Opcode::SExt,
            Cast::ExtU => Opcode::ZExt,
            Cast::Trunc => Opcode::Trunc,
            Cast::SToF => Opcode::SIToFP,
            Cast::UToF => Opcode::UIToFP,
            Cast::ExtF => Opcode::FPExt,
            Cast::TruncF => Opcode::FPTrunc,
            Cast::Bits => Opcode::BitCast,
            Cast::FToS | Cast::FToU => return self.saturate(a, from, to, cast == Cast::FToS),
            Cast::FromHalf if self.target.has("f16c") => {
                return emit.cast(Opcode::FPExt, emit.cast_to(Opcode::BitCast, a, self.half_type(to)), to);
            }
            Cast::ToHalf if self.target.has("f16c") => {
                return emit.cast(Opcode::BitCast, emit.cast_to(Opcode::FPTrunc, a, self.half_type(to)), to);
            }
            // LLVM would call functions that older C toolchains lack.
            Cast::FromHalf => return self.widen_half(a, to),
            Cast::ToHalf => return self.narrow_to_half(a, to),
        };
        emit.cast(opcode, a, to)
    }

    /// LLVM's own saturating conversions take vectors apart. The plain ones give poison out of range, which is never
    /// selected here.
    fn saturate(&self, a: Val<'c>, from: Type, to: Type, is_signed: bool) -> Val<'c> {
        let (emit, element) = (&self.emit, to.element());
        let is = |predicate, limit: f64| emit.compare_floats(predicate, a, emit.float(from, limit));
        let beyond = 2f64.powi((element.bits() - u32::from(is_signed)) as i32);
        let (zero, largest) = (emit.constant(to, 0), if is_signed { element.signed_max() as u64 } else { u64::MAX });
        if element.bits() < 32 || (element, from.element()) == (Scalar::I32, Scalar::F64) {
            // The float holds both limits, so it is clamped before the lanes get narrower.
            let (low, high) = (if is_signed { -beyond } else { 0.0 }, beyond - 1.0);
            let mut clamped = emit.select(is(FloatPredicate::OGT, low), a, emit.float(from, low));
            let is_below = emit.compare_floats(FloatPredicate::OLT, clamped, emit.float(from, high));
            clamped = emit.select(is_below, clamped, emit.float(from, high));
            if is_signed {
                clamped = emit.select(is(FloatPredicate::UNO, 0.0), emit.float(from, 0.0), clamped);
            }
            return emit.cast(if is_signed { Opcode::FPToSI } else { Opcode::FPToUI }, clamped, to);
        }
        let not_below = if is_signed {
            let lowest = emit.constant(to, element.signed_min() as u64);
            let number = emit.select(is(FloatPredicate::OLT, -beyond), lowest, emit.cast(Opcode::FPToSI, a, to));
            emit.select(is(FloatPredicate::UNO, 0.0), zero, number)
        } else {
            emit.select(is(FloatPredicate::OGT, 0.0), emit.cast(Opcode::FPToUI, a, to), zero)
        };
        emit.select(is(FloatPredicate::OGE, beyond), emit.constant(to, largest), not_below)
    }

    fn half_type(&self, like: Type) -> Ty<'c> {
        let half = self.emit.context.f16_type().into();
        if like.is_vector() { vector_of(half, like.lanes()) } else { half }
    }

    fn widen_half(&self, half: Val<'c>, float: Type) -> Val<'c> {
        let (emit, word) = (&self.emit, float.with_element(Scalar::I32));
        let with = |opcode, a, constant| emit.binary(opcode, a, emit.constant(word, constant));
        let bits = emit.cast(Opcode::ZExt, half, word);
        let magnitude = with(Opcode::And, bits, HALF_SIGN - 1);
        let placed = with(Opcode::Shl, magnitude, DROPPED_BITS);
        // Scaling moves the exponent's bias, and makes a subnormal f16 normal.
        let scaled =
            emit.binary(Opcode::FMul, emit.cast(Opcode::BitCast, placed, float), emit.float(float, 2f64.powi(112)));
        let is_finite = emit.compare(IntPredicate::ULT, magnitude, emit.constant(word, HALF_INFINITY));
        let unbounded = with(Opcode::Or, placed, f32::INFINITY.to_bits().into());
        let unsigned = emit.select(is_finite, emit.cast(Opcode::BitCast, scaled, word), unbounded);
        let sign = with(Opcode::Shl, with(Opcode::And, bits, HALF_SIGN), 16);
        emit.cast(Opcode::BitCast, emit.binary(Opcode::Or, unsigned, sign), float)
    }

    fn narrow_to_half(&self, a: Val<'c>, half: Type) -> Val<'c> {
        let (emit, word, float) = (&self.emit, half.with_element(Scalar::I32), half.with_element(Scalar::F32));
        let with = |opcode, a, constant| emit.binary(opcode, a, emit.constant(word, constant));
        let magnitude = emit.intrinsic("llvm.fabs", &[a]);
        let bits = emit.cast(Opcode::BitCast, magnitude, word);
        let kept = with(Opcode::LShr, bits, DROPPED_BITS);

        // Adding just under half a unit, and one more if the last kept bit is set, rounds to even.
        let rounded = emit.binary(Opcode::Add, bits, with(Opcode::And, kept, 1));
        let rounded = with(Opcode::Sub, rounded, REBIAS - ((1 << (DROPPED_BITS - 1)) - 1));
        let normal = with(Opcode::LShr, rounded, DROPPED_BITS);
        let normal = emit.intrinsic("llvm.umin", &[normal, emit.constant(word, HALF_INFINITY)]);
        // The last digit of 0.5 is worth the least subnormal f16.
        let sum = emit.cast(Opcode::BitCast, emit.binary(Opcode::FAdd, magnitude, emit.float(float, 0.5)), word);
        let subnormal = with(Opcode::Sub, sum, 0.5f32.to_bits().into());
        let quiet_nan = with(Opcode::Or, with(Opcode::And, kept, HALF_SIGN - 1), 0x200);

        let is_subnormal = emit.compare_floats(FloatPredicate::OLT, magnitude, emit.float(float, HALF_NORMAL));
        let is_nan = emit.compare_floats(FloatPredicate::UNO, a, a);
        let unsigned = emit.select(is_nan, quiet_nan, emit.select(is_subnormal, subnormal, normal));
        let sign = with(Opcode::And, with(Opcode::LShr, emit.cast(Opcode::BitCast, a, word), 16), HALF_SIGN);
        emit.cast(Opcode::Trunc, emit.binary(Opcode::Or, unsigned, sign), half)
    }
}
