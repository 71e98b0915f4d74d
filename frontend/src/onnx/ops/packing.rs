//! Codes of a few bits that are packed into words, and GGUF's blocks of them.

use isobit_ir::{Builder, DType, Order, Value, Values};

use super::Import::One;
use super::{Node, Result, Table};
use crate::onnx::model::Literal;
use crate::tensor::{
    Arith, Combiner, Expr, Num, Tensor, check_rank, generate_rolled, guarded, indices, ix, reduce, replaced, select,
};

pub const OPS: Table = &[("DequantizePacked", One(dequantize_packed)), ("Pack", One(pack)), ("Unpack", One(unpack))];

/// Each `group` codes are the digits of one number of `width` bits. The numbers follow each other bit by bit.
struct Packing {
    /// The value of each digit.
    powers: Vec<i64>,
    radix: i64,
    group: i64,
    width: i64,
    word_bits: i64,
}

impl Packing {
    fn read(node: &Node, word: DType) -> Result<Packing> {
        ensure!(matches!(word, DType::U8 | DType::U32), "the words have to be uint8 or uint32");
        let (radix, group) = match node.attr::<i64>("bits")? {
            Some(bits) => (1 << bits.clamp(0, 9), 1),
            None => (node.required("radix")?, node.positive("group_size", None)?),
        };
        let count = i64::checked_pow(radix, group as u32).filter(|_| (2..=256).contains(&radix)).unwrap_or(0);
        ensure!(count > 0, "a code has 2 to 256 values, and a group fewer than 2^63");
        let powers = (0..group as u32).map(|digit| radix.pow(digit)).collect();
        Ok(Packing { powers, radix, group, width: ((count - 1).ilog2() + 1).into(), word_bits: word.bits().into() })
    }

    fn word_count(&self, b: &mut Builder, codes: Value) -> Value {
        (((ix(codes) + (self.group - 1)) / self.group * self.width + (self.word_bits - 1)) / self.word_bits).value(b)
    }
}

/// `bits` moved up by `distance`, which may be negative.
fn shifted(bits: Expr, distance: Expr) -> Expr {
    let bits = bits.cast(DType::U64);
    select((&distance).less(0), &bits >> -&distance, &bits << &distance)
}

/// The `width` bits from bit `start` on, of a stream of `count` pieces of `piece_bits` bits. Further bits may follow.
fn field(
    b: &mut Builder,
    start: Value,
    [width, piece_bits]: [i64; 2],
    piece: impl FnOnce(&mut Builder, Value) -> Expr,
) -> Num {
    let first = (ix(start) / piece_bits).value(b);
    let count = ((ix(start) + (width - 1)) / piece_bits - first + 1).value(b);
    // The pieces share no bit, so their sum is their union.
    reduce(b, DType::U64, Combiner::Sum, Order::Blocks, count, |b, offset| {
        let index = b.add(first, offset);
        shifted(piece(b, index), ix(index) * piece_bits - start)
    })
}

fn pack(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let (x, dtype) = (node.input(0)?, node.dtype("output_type")?.unwrap_or(DType::U8));
    let (packing, own) = (Packing::read(node, dtype)?, x.sizes(b));
    let axis = node.axis(-1, own.len())?;
    let sizes = replaced(&own, axis, packing.word_count(b, own[axis]));
    Ok(generate_rolled(b, dtype, &sizes, |b, at| {
        let start = b.mul_const(at[axis], packing.word_bits);
        field(b, start, [packing.word_bits, packing.width], |b, number| {
            packing.powers.iter().zip(0_i64..).fold(0.expr(), |sum, (&power, digit)| {
                let index = (ix(number) * packing.group + digit).value(b);
                sum + guarded(index.less(own[axis]), x.at(&replaced(at, axis, index)).cast(DType::I64), 0) * power
            })
        })
    }))
}

fn unpack(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let (x, count) = (node.input(0)?, node.scalar(b, 1)?.index(b));
    let (packing, own) = (Packing::read(node, x.dtype)?, x.sizes(b));
    let axis = node.axis(-1, own.len())?;
    let sizes = replaced(&own, axis, count);
    b.check_sizes(&sizes);
    let words = packing.word_count(b, count);
    words.equals(own[axis]).check(b, "{} codes take {} words, and there are {}", &[count, words, own[axis]]);
    let powers = Literal::of_ints(&packing.powers).build(b)?;
    Ok(generate_rolled(b, DType::U8, &sizes, |b, at| {
        let (start, digit) =
            ((ix(at[axis]) / packing.group * packing.width).value(b), (ix(at[axis]) % packing.group).value(b));
        let number = field(b, start, [packing.width, packing.word_bits], |_, word| x.at(&replaced(at, axis, word)));
        (number & (i64::MAX >> (63 - packing.width))) / powers.at(&[digit]) % packing.radix
    }))
}

/// One element of one block.
struct Element {
    blocks: Tensor,
    block: Value,
    index: Num,
}

/// Elements and bytes per block, and how an element is decoded.
type Format = (i64, i64, fn(&Element) -> Expr);

const FORMATS: &[(&str, Format)] = &[
    ("gguf:q4_0", (32, 18, |e| e.half(0) * (e.nibble(2) - 8))),
    ("gguf:q4_1", (32, 20, |e| e.half(0) * e.nibble(4) + e.half(2))),
    ("gguf:q5_0", (32, 22, |e| e.half(0) * (e.nibble(6) + e.bit(2) * 16 - 16))),
    ("gguf:q5_1", (32, 24, |e| e.half(0) * (e.nibble(8) + e.bit(4) * 16) + e.half(2))),
    ("gguf:q8_0", (32, 34, |e| e.half(0) * e.byte(e.index + 2).cast(DType::I8))),
    ("gguf:q8_1", (32, 36, |e| e.half(0) * e.byte(e.index + 4).cast(DType::I8))),
    ("gguf:q2_k", (256, 84, q2_k)),
    ("gguf:iq4_nl", (32, 18, |e| e.half(0) * level(e.nibble(2), &NONLINEAR_LEVELS))),
    ("gguf:mxfp4", (32, 17, mxfp4)),
];

const NONLINEAR_LEVELS: [i64; 16] = [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];
/// Twice the numbers of f4E2M1.
const DOUBLED_F4_LEVELS: [i64; 16] = [0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12];

fn level(code: Expr, levels: &[i64; 16]) -> Expr {
    let [low, high] =
        [&levels[..8], &levels[8..]].map(|half| half.iter().rfold(0, |word, level| word << 8 | level & 0xff));
    (select((&code).less(8), low, high) >> ((code & 7) * 8)).cast(DType::I8)
}

fn mxfp4(element: &Element) -> Expr {
    let exponent = element.byte(0);
    let half_scale = select((&exponent).less(2), 0x20_0000.expr() << &exponent, (&exponent - 1) << 23);
    half_scale.cast(DType::I32).reinterpret(DType::F32) * level(element.nibble(1), &DOUBLED_F4_LEVELS)
}

fn q2_k(element: &Element) -> Expr {
    let index = element.index;
    let (scales, codes) = (element.byte(index >> 4), element.byte((index >> 7) * 32 + (index & 31) + 16));
    element.half(80) * (&scales & 15) * ((codes >> (((index >> 5) & 3) * 2)) & 3) - element.half(82) * (scales >> 4)
}

impl Element {
    fn byte(&self, offset: impl Arith) -> Expr {
        let (blocks, block, offset) = (self.blocks, self.block, offset.expr());
        Expr::new(move |b| blocks.at(&[block, (&offset).index(b)]).cast(DType::I64).emit(b))
    }

    fn half(&self, offset: i64) -> Expr {
        (self.byte(offset) | self.byte(offset + 1) << 8).cast(DType::U16).reinterpret(DType::F16)
    }

    /// The first 16 elements are in the low halves of 16 bytes, and the others in the high halves.
    fn nibble(&self, offset: i64) -> Expr {
        (self.byte((self.index & 15) + offset) >> ((self.index >> 4) * 4)) & 15
    }

    fn bit(&self, offset: i64) -> Expr {
        (self.byte((self.index >> 3) + offset) >> (self.index & 7)) & 1
    }
}

fn dequantize_packed(b: &mut Builder, node: &Node) -> Result<Tensor> {
    node.required::<&str>("format")?;
    let ((elements, bytes, decode), shape) = (node.choice("format", FORMATS)?, node.required::<&[i64]>("shape")?);
    ensure!(shape.last().is_some_and(|last| last % elements == 0), "the last size has to be a multiple of {elements}");
    check_rank(shape.len())?;
    let (sizes, dtype): (Values, _) = (indices(b, shape), node.dtype("output_dtype")?.unwrap_or(DType::F32));
    b.check_sizes(&sizes);
    let (count, widths) = ((ix(b.product(&sizes)) / elements).value(b), indices(b, &[bytes, elements]));
    let blocks = node.input(0)?.cast(b, DType::U8).reshape_checked(b, &[count, widths[0]]);
    let decoded = generate_rolled(b, dtype, &[count, widths[1]], |b, at| {
        decode(&Element { blocks, block: at[0], index: at[1].emit(b) })
    });
    Ok(decoded.reshape(b, &sizes))
}
