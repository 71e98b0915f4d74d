//! Masks, and their bits.

use std::num::NonZero;

use inkwell::IntPredicate;
use isobit_ir::{Scalar, Type, VectorIsa};

use super::Translator;
use crate::Target;
use crate::llvm::{Opcode, Ty, Val, lanes_of, result_of};

/// The type in which a value is kept between ops. Without AVX-512, a mask is integers that fill a register, with all
/// bits set in the enabled lanes. Left to itself, LLVM packs it between blocks, or even gives each lane a register.
pub fn held_as(ty: Type, target: &Target) -> Type {
    if !ty.is_vector() || ty.element() != Scalar::I1 || target.isa() == VectorIsa::Avx512 {
        return ty;
    }
    let fits = |element: &Scalar| element.bytes() * ty.lanes() <= target.isa().register_bytes();
    ty.with_element([Scalar::I64, Scalar::I32, Scalar::I16].into_iter().find(fits).unwrap_or(Scalar::I8))
}

impl<'c> Translator<'c, '_> {
    pub(super) fn mask_to_held(&self, value: Val<'c>, ty: Type) -> Val<'c> {
        let held = held_as(ty, self.target);
        if held == ty { value } else { self.emit.cast(Opcode::SExt, value, held) }
    }

    /// Within a block, LLVM cancels this against the extension.
    pub(super) fn mask_from_held(&self, value: Val<'c>, ty: Type) -> Val<'c> {
        let held = held_as(ty, self.target);
        if held == ty { value } else { self.emit.compare(IntPredicate::SLT, value, self.emit.constant(held, 0)) }
    }

    /// Without AVX-512, a mask is a vector, and is best computed as wide as the `element`s that it will choose.
    pub(super) fn first_lanes(&self, count: Val<'c>, lanes: usize, element: Scalar) -> Val<'c> {
        let emit = &self.emit;
        if self.target.isa() == VectorIsa::Avx512 {
            let bits = emit.cast_to(Opcode::Trunc, self.first_bits(count, lanes), self.bits_type(lanes));
            return emit.cast(Opcode::BitCast, bits, Type::Vector(Scalar::I1, lanes as u8));
        }
        let count = emit.cast(Opcode::Trunc, emit.intrinsic("llvm.umin", &[count, emit.index(lanes)]), element);
        emit.compare(IntPredicate::SLT, emit.integers(element, 0..lanes), emit.splat(count, lanes))
    }

    /// The bits of the lanes below `count`.
    pub(super) fn first_bits(&self, count: Val<'c>, lanes: usize) -> Val<'c> {
        let emit = &self.emit;
        let count = emit.intrinsic("llvm.umin", &[count, emit.index(lanes)]);
        if self.target.has("bmi2") {
            return result_of(emit.call_intrinsic("llvm.x86.bmi.bzhi.64", &[], &[emit.index(usize::MAX), count]));
        }
        let bits = emit.binary(Opcode::Sub, emit.binary(Opcode::Shl, emit.index(1), count), emit.index(1));
        emit.select(emit.compare(IntPredicate::EQ, count, emit.index(64)), emit.index(usize::MAX), bits)
    }

    pub(super) fn mask_bits(&self, mask: Val<'c>) -> Val<'c> {
        let bits = self.emit.cast_to(Opcode::BitCast, mask, self.bits_type(lanes_of(mask)));
        self.emit.cast(Opcode::ZExt, bits, Type::INDEX)
    }

    fn bits_type(&self, lanes: usize) -> Ty<'c> {
        let bits = NonZero::new(lanes as u32).expect("a vector has lanes");
        self.emit.context.custom_width_int_type(bits).expect("LLVM has integers of up to 64 bits").into()
    }
}
