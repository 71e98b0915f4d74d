//! Integer division, which never traps.
//!
//! x86 divides vectors only of floats. In a float with more digits than the integers, a quotient that is not whole
//! never rounds to a whole number, so truncating it is exact.

use inkwell::IntPredicate;
use isobit_ir::{Binary, Scalar, Type};

use super::Translator;
use crate::llvm::{Opcode, Val};

/// Added to a smaller whole number, this leaves that number in the low bits.
const SHIFTER: f64 = (1u64 << 52) as f64;

impl<'c> Translator<'c, '_> {
    /// `known` has the bits of a constant divisor.
    pub(super) fn divide(&self, op: Binary, ty: Type, a: Val<'c>, b: Val<'c>, known: Option<u64>) -> Val<'c> {
        let (emit, element) = (&self.emit, ty.element());
        let (is_signed, is_remainder) =
            (matches!(op, Binary::DivS | Binary::RemS), matches!(op, Binary::RemS | Binary::RemU));
        if element == Scalar::I1 {
            return if is_remainder { emit.constant(ty, 0) } else { a };
        }
        let is_safe = known.is_some_and(|bits| bits != 0 && !(is_signed && element.signed(bits) == -1));
        let divisor = if is_safe { b } else { self.safe_divisor(ty, a, b, is_signed) };
        let (quotient_opcode, remainder_opcode) =
            if is_signed { (Opcode::SDiv, Opcode::SRem) } else { (Opcode::UDiv, Opcode::URem) };
        // LLVM turns a constant divisor into a multiplier, but has no vector instruction for one of 64 bits.
        if ty.is_scalar() || known.is_some_and(|bits| element != Scalar::I64 || bits.is_power_of_two()) {
            return emit.binary(if is_remainder { remainder_opcode } else { quotient_opcode }, a, divisor);
        }
        let quotient = if element == Scalar::I64 {
            let constant = known.filter(|_| is_safe).map(|bits| emit.constant(element, bits));
            let by_lanes =
                || self.map_lanes(ty, a, divisor, |a, b| emit.binary(quotient_opcode, a, constant.unwrap_or(b)));
            self.divide_long(ty, a, divisor, is_signed, by_lanes)
        } else {
            self.divide_short(ty, a, divisor, is_signed)
        };
        if is_remainder { emit.binary(Opcode::Sub, a, emit.binary(Opcode::Mul, quotient, divisor)) } else { quotient }
    }

    /// `b`, or 1 where the processor would trap. For the lowest integer over -1, that gives the wrapped result.
    fn safe_divisor(&self, ty: Type, a: Val<'c>, b: Val<'c>, is_signed: bool) -> Val<'c> {
        let (emit, one) = (&self.emit, self.emit.constant(ty, 1));
        if !is_signed {
            return emit.intrinsic("llvm.umax", &[b, one]);
        }
        let equals = |value, constant: i64| emit.compare(IntPredicate::EQ, value, emit.constant(ty, constant as u64));
        let overflows = emit.binary(Opcode::And, equals(a, ty.element().signed_min()), equals(b, -1));
        emit.select(emit.binary(Opcode::Or, overflows, emit.is_zero(b)), one, b)
    }

    fn divide_short(&self, ty: Type, a: Val<'c>, b: Val<'c>, is_signed: bool) -> Val<'c> {
        let emit = &self.emit;
        let float = ty.with_element(if ty.element() == Scalar::I32 { Scalar::F64 } else { Scalar::F32 });
        let (to_float, back) =
            if is_signed { (Opcode::SIToFP, Opcode::FPToSI) } else { (Opcode::UIToFP, Opcode::FPToUI) };
        emit.cast(back, emit.binary(Opcode::FDiv, emit.cast(to_float, a, float), emit.cast(to_float, b, float)), ty)
    }

    /// Most 64-bit integers are sizes and indices, which an `f64` holds. Others go to `by_lanes`.
    fn divide_long(
        &self,
        ty: Type,
        a: Val<'c>,
        b: Val<'c>,
        is_signed: bool,
        by_lanes: impl FnOnce() -> Val<'c>,
    ) -> Val<'c> {
        let (emit, float) = (&self.emit, ty.with_element(Scalar::F64));
        let magnitude = |x| if is_signed { emit.intrinsic("llvm.abs", &[x, emit.constant(Scalar::I1, 0)]) } else { x };
        let (dividend, divisor) = (magnitude(a), magnitude(b));
        let high_bits = emit.constant(ty, (SHIFTER as u64).wrapping_neg());
        let too_large =
            emit.is_nonzero(emit.binary(Opcode::And, emit.binary(Opcode::Or, dividend, divisor), high_bits));
        let as_floats = || {
            let (shifter, shifter_bits) = (emit.float(float, SHIFTER), emit.constant(ty, SHIFTER.to_bits()));
            let shifted = |x| emit.cast(Opcode::BitCast, emit.binary(Opcode::Or, x, shifter_bits), float);
            let [dividend, divisor] = [dividend, divisor].map(|x| emit.binary(Opcode::FSub, shifted(x), shifter));
            let whole = emit.intrinsic("llvm.trunc", &[emit.binary(Opcode::FDiv, dividend, divisor)]);
            let bits = emit.cast(Opcode::BitCast, emit.binary(Opcode::FAdd, whole, shifter), ty);
            let (quotient, zero) = (emit.binary(Opcode::Xor, bits, shifter_bits), emit.constant(ty, 0));
            if !is_signed {
                return vec![quotient];
            }
            let is_negative = emit.compare(IntPredicate::SLT, emit.binary(Opcode::Xor, a, b), zero);
            vec![emit.select(is_negative, emit.binary(Opcode::Sub, zero, quotient), quotient)]
        };
        emit.choose(emit.is_zero(self.mask_bits(too_large)), as_floats, || vec![by_lanes()])[0]
    }
}
