//! `Compress` without branches: register by register, with AVX-512's instruction or with a table of permutations.

use inkwell::IntPredicate;
use isobit_ir::{Op, Scalar, Type, Unary, Value, VectorIsa};

use super::Translator;
use crate::llvm::{Opcode, Val, lanes_of, result_of};

/// The 32-bit words in an AVX2 register.
const WORDS: usize = 8;
/// Marks the words that a permutation fills, in the bit that masked stores test.
const FILLED: u8 = 0x80;
const WORDS_TYPE: Type = Type::Vector(Scalar::I32, WORDS as u8);

impl<'c> Translator<'c, '_> {
    pub(super) fn compress(&self, vector: Val<'c>, mask: Val<'c>, ty: Type) -> Val<'c> {
        let (emit, element) = (&self.emit, ty.element());
        if self.target.isa() == VectorIsa::Sse && element != Scalar::I1 {
            let kept = emit.select(mask, vector, emit.constant(ty, 0));
            let lane = |lane| (emit.lane(kept, lane), emit.cast(Opcode::ZExt, emit.lane(mask, lane), Type::INDEX));
            return self.join_pieces((0..ty.lanes()).map(|position| lane(emit.index(position))), ty);
        }
        if element == Scalar::I1 || element.bits() < 32 && !self.target.has("avx512vbmi2") {
            let wide = ty.with_element(Scalar::I32);
            return emit.cast(Opcode::Trunc, self.compress(emit.cast(Opcode::ZExt, vector, wide), mask, wide), ty);
        }
        let (lanes, per_register) = (ty.lanes(), self.target.isa().register_bytes() / element.bytes());
        let piece = |start| self.compress_piece(vector, mask, start, element);
        if lanes <= per_register {
            return emit.slice(piece(0).0, 0, lanes);
        }
        if self.target.isa() == VectorIsa::Avx512 && element.bits() >= 32 && lanes == 2 * per_register {
            let (low, count) = piece(0);
            return self.append_register(low, count, piece(per_register).0, element);
        }
        self.join_pieces((0..lanes).step_by(per_register).map(piece), ty)
    }

    /// If `value` is a `Compress` and `mask` covers just the lanes that it keeps, stores those register by register.
    /// That saves joining the registers and zeroing the rest. Tells whether it did.
    pub(super) fn store_kept_lanes(&self, mut address: Val<'c>, value: Value, mask: Value) -> bool {
        let (emit, ty) = (&self.emit, self.func.ty(value));
        let per_register = self.target.isa().register_bytes() / ty.element().bytes();
        let operand_of =
            |value, op: Op| self.local_definition(value).filter(|found| *found.0 == op).map(|found| found.1[0]);
        let counted = [Op::FirstLanes, Op::Unary(Unary::Popcount), Op::MaskBits].into_iter().try_fold(mask, operand_of);
        let Some((Op::Compress, &[vector, kept])) = self.local_definition(value) else { return false };
        if counted != Some(kept) || ty.lanes() < per_register || ty.element().bits() < 32 || !self.has_masked_moves(ty)
        {
            return false;
        }
        for start in (0..ty.lanes()).step_by(per_register) {
            let (piece, count) = self.compress_piece(self.value(vector), self.value(kept), start, ty.element());
            if self.target.isa() == VectorIsa::Avx512 {
                let filled = self.first_lanes(count, per_register, ty.element().as_integer());
                self.masked_move(address, piece, filled, Type::Vector(ty.element(), per_register as u8));
            } else {
                let [vector, kept] = [vector, kept].map(|whole| emit.slice(self.value(whole), start, per_register));
                let (words, filled) = self.permute_words(vector, kept, ty.element());
                self.masked_move(address, words, filled, WORDS_TYPE);
            }
            address = emit.element_address(emit.ty(ty.element()), address, count);
        }
        true
    }

    /// Compresses the register of `vector` that begins at lane `start`, and counts what it keeps.
    fn compress_piece(&self, vector: Val<'c>, mask: Val<'c>, start: usize, element: Scalar) -> (Val<'c>, Val<'c>) {
        let (emit, lanes) = (&self.emit, self.target.isa().register_bytes() / element.bytes());
        let mask = emit.slice(mask, start, lanes);
        let count = emit.intrinsic("llvm.ctpop", &[self.mask_bits(mask)]);
        (self.compress_register(emit.slice(vector, start, lanes), mask, element), count)
    }

    /// Joins compressed pieces, each with its count, through memory. Each overwrites the zeros of the one before.
    fn join_pieces(&self, pieces: impl Iterator<Item = (Val<'c>, Val<'c>)>, ty: Type) -> Val<'c> {
        let (emit, element) = (&self.emit, ty.element());
        let joined = self.scratch((ty.lanes() * element.bytes()).next_multiple_of(self.target.isa().register_bytes()));
        emit.store(joined, emit.constant(ty, 0));
        pieces.fold(joined, |address, (kept, count)| {
            emit.store(address, kept);
            emit.element_address(emit.ty(element), address, count)
        });
        emit.load(emit.ty(ty), joined)
    }

    fn compress_register(&self, vector: Val<'c>, mask: Val<'c>, element: Scalar) -> Val<'c> {
        let emit = &self.emit;
        if self.target.isa() == VectorIsa::Avx512 {
            return emit.intrinsic("llvm.x86.avx512.mask.compress", &[vector, vector.get_type().const_zero(), mask]);
        }
        let (words, filled) = self.permute_words(vector, mask, element);
        emit.cast_to(Opcode::BitCast, emit.select(filled, words, emit.constant(WORDS_TYPE, 0)), vector.get_type())
    }

    /// The enabled lanes of an AVX2 register as its first words, and the mask of those words.
    fn permute_words(&self, vector: Val<'c>, mask: Val<'c>, element: Scalar) -> (Val<'c>, Val<'c>) {
        let (emit, bytes) = (&self.emit, Type::Vector(Scalar::I8, WORDS as u8));
        let table = emit.read_only(&format!("compress_{}", element.bits()), || Some(permutations(element)));
        let row = emit.load(emit.ty(bytes), emit.element_address(emit.ty(bytes), table, self.mask_bits(mask)));
        let sources = emit.cast(Opcode::SExt, row, WORDS_TYPE);
        let arguments = [emit.cast(Opcode::BitCast, vector, WORDS_TYPE), sources];
        let words = result_of(emit.call_intrinsic("llvm.x86.avx2.permd", &[], &arguments));
        (words, emit.compare(IntPredicate::SLT, sources, emit.constant(WORDS_TYPE, 0)))
    }

    /// Two AVX-512 registers with the first `count` lanes of `low`, all of `high`, and then zeros.
    fn append_register(&self, low: Val<'c>, count: Val<'c>, high: Val<'c>, element: Scalar) -> Val<'c> {
        let (emit, lanes, integer) = (&self.emit, lanes_of(low), element.as_integer());
        let counts = emit.splat(emit.cast(Opcode::Trunc, count, integer), lanes);
        let sources = emit.binary(Opcode::Sub, emit.integers(integer, 0..lanes), counts);
        let name = match element {
            Scalar::I32 => "llvm.x86.avx512.permvar.si.512",
            Scalar::I64 => "llvm.x86.avx512.permvar.di.512",
            Scalar::F32 => "llvm.x86.avx512.permvar.sf.512",
            _ => "llvm.x86.avx512.permvar.df.512",
        };
        // The instruction reads only the low bits of a source, so this rotates.
        let rotated = result_of(emit.call_intrinsic(name, &[], &[high, sources]));
        let is_low = emit.compare(IntPredicate::SLT, sources, sources.get_type().const_zero());
        let second = emit.select(is_low, rotated, low.get_type().const_zero());
        emit.shuffle(emit.select(is_low, low, rotated), second, 0..2 * lanes)
    }
}

/// For each mask over an AVX2 register of `element`s, the words of its enabled lanes.
fn permutations(element: Scalar) -> Vec<u8> {
    let words_per_lane = element.bytes() / 4;
    let row = |mask: usize| {
        let enabled = (0..WORDS).filter(move |word| mask >> (word / words_per_lane) & 1 == 1);
        enabled.map(|word| word as u8 | FILLED).chain([0; WORDS]).take(WORDS)
    };
    (0..1 << (WORDS / words_per_lane)).flat_map(row).collect()
}
