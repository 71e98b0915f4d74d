//! Sums of products of bytes. `pmaddubsw` is of no use here, since it saturates.

use isobit_ir::{Scalar, Type, VectorIsa};

use super::Translator;
use crate::llvm::{Opcode, Val, result_of};

impl<'c> Translator<'c, '_> {
    pub(super) fn dot_bytes(&self, ty: Type, unsigned: Val<'c>, signed: Val<'c>, sum: Val<'c>) -> Val<'c> {
        let (emit, target) = (&self.emit, self.target);
        let (one_step, two_steps) = match (ty.lanes(), target.isa()) {
            (16, VectorIsa::Avx512) => (
                target.has("avx512vnni").then_some("llvm.x86.avx512.vpdpbusd.512"),
                Some("llvm.x86.avx512.pmaddw.d.512"),
            ),
            (8, VectorIsa::Avx2 | VectorIsa::Avx512) => (
                (target.has("avxvnni") || target.has("avx512vnni")).then_some("llvm.x86.avx512.vpdpbusd.256"),
                Some("llvm.x86.avx2.pmadd.wd"),
            ),
            _ => (None, None),
        };
        let cut_into = |element: Scalar, words| {
            emit.cast(Opcode::BitCast, words, Type::Vector(element, (4 * ty.lanes() / element.bytes()) as u8))
        };
        if let Some(name) = one_step {
            let arguments = [sum, cut_into(Scalar::I8, unsigned), cut_into(Scalar::I8, signed)];
            return result_of(emit.call_intrinsic(name, &[], &arguments));
        }
        // Each lane of this type gives one byte per step.
        let element = if two_steps.is_some() { Scalar::I16 } else { Scalar::I32 };
        let byte = |words, place: u32, extension| {
            let lanes = if two_steps.is_some() { cut_into(element, words) } else { words };
            let lane_type = if two_steps.is_some() { Type::Vector(element, 2 * ty.lanes() as u8) } else { ty };
            let distance = |place: u32| emit.constant(lane_type, u64::from(element.bits() - 8 - 8 * place));
            emit.binary(extension, emit.binary(Opcode::Shl, lanes, distance(place)), distance(0))
        };
        (0..element.bytes() as u32).fold(sum, |sum, place| {
            let (a, b) = (byte(unsigned, place, Opcode::LShr), byte(signed, place, Opcode::AShr));
            let products = match two_steps {
                Some(name) => result_of(emit.call_intrinsic(name, &[], &[a, b])),
                None => emit.binary(Opcode::Mul, a, b),
            };
            emit.binary(Opcode::Add, sum, products)
        })
    }
}
