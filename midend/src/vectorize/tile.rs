//! The helper that moves a square between memory and a tile on the stack, and transposes it in registers.

use isobit_ir::{Builder, Op, Predicate, Scalar, Type, Value, Values};

use super::lanes::shuffle;
use crate::CACHE_LINE;
use crate::nesting::Nesting;

const PREFETCHED_LINES: usize = 2;

/// Takes `(buffer, offset, stride, tile, rows, columns)`, with 1 to `width` rows and columns in memory.
#[derive(Clone, Copy)]
pub struct Mover {
    pub element: Scalar,
    pub width: usize,
    /// Whether it moves from memory to the tile, or else back.
    pub loads: bool,
    pub prefetches: bool,
}

/// Buffer, offset and stride.
type Rows = [Value; 3];

impl Mover {
    pub fn name(self) -> String {
        let (direction, hint) =
            (if self.loads { "load" } else { "store" }, if self.prefetches { "_ahead" } else { "" });
        format!("{direction}_transposed_{}x{}{hint}", self.width, self.element)
    }

    pub fn build(self, mut b: &mut Builder) {
        let buffer = Type::Buffer(self.element);
        let memory: Rows = [buffer, Type::INDEX, Type::INDEX].map(|ty| b.param(ty));
        let (tile, rows, columns) = (b.param(buffer), b.size_param(), b.size_param());
        let (zero, width, least) = (b.index(0), b.index(self.width as i64), b.min(rows, columns));
        let (tile, is_partial) = ([tile, zero, width], b.compare(Predicate::LtS, least, width));
        let (mask, nothing) = (b.op(Op::FirstLanes, &[columns], self.vector(Scalar::I1)), b.constant(self.element, 0));
        let clear_from = |b: &mut Builder, first: Value| {
            b.for_loop(first, width, &[], |b, row, _| {
                let (place, zeros) = (place(b, tile, row), b.splat(nothing, self.width));
                b.inst(Op::Store, &[tile[0], place, zeros], &[])
            })
        };
        // A part of a square is transposed within the tile, and copied a row at a time.
        let copy = |b: &mut Builder| {
            b.for_loop(zero, rows, &[], |b, row, _| {
                let [outside, inside] = [memory, tile].map(|side| place(b, side, row));
                if self.loads {
                    let vector = b.op(Op::Load, &[memory[0], outside, mask], self.vector(self.element));
                    return b.inst(Op::Store, &[tile[0], inside, vector], &[]);
                }
                let vector = b.op(Op::Load, &[tile[0], inside], self.vector(self.element));
                b.inst(Op::Store, &[memory[0], outside, vector, mask], &[])
            })
        };
        let other_side = b.branch(is_partial, |b, is_partial| {
            if is_partial && self.loads {
                copy(b);
            }
            if is_partial {
                clear_from(b, if self.loads { rows } else { columns });
            }
            Values::from_slice(if is_partial { &tile } else { &memory })
        });
        let other_side = [other_side[0], other_side[1], other_side[2]];
        if self.loads {
            self.transpose(b, other_side, tile);
        } else {
            self.transpose(b, tile, other_side);
            b.when(is_partial, |b| drop(copy(b)));
        }
    }

    fn transpose(self, b: &mut Builder, source: Rows, target: Rows) {
        let width = self.width;
        let row_place = |b: &mut Builder, side: Rows, row: usize, is_memory: bool| {
            let row = b.index(row as i64);
            let start = place(b, side, row);
            if is_memory && self.prefetches {
                let ahead = b.add_const(start, (PREFETCHED_LINES * CACHE_LINE / self.element.bytes()) as i64);
                b.inst(Op::Prefetch, &[side[0], ahead], &[]);
            }
            start
        };
        let load = |row| {
            let start = row_place(b, source, row, self.loads);
            b.op(Op::Load, &[source[0], start], self.vector(self.element))
        };
        let mut vectors: Vec<Value> = (0..width).map(load).collect();
        for block in std::iter::successors(Some(1), |block| Some(block * 2)).take_while(|&block| block < width) {
            for upper in (0..width).filter(|row| row & block == 0) {
                let (a, c) = (vectors[upper], vectors[upper + block]);
                vectors[upper] = shuffle(
                    b,
                    a,
                    c,
                    (0..width).map(|lane| if lane & block == 0 { lane } else { width + lane - block }),
                );
                vectors[upper + block] = shuffle(
                    b,
                    a,
                    c,
                    (0..width).map(|lane| if lane & block == 0 { lane + block } else { width + lane }),
                );
            }
        }
        for (row, vector) in vectors.into_iter().enumerate() {
            let start = row_place(b, target, row, !self.loads);
            b.store(target[0], start, vector);
        }
    }

    fn vector(self, element: Scalar) -> Type {
        Type::Vector(element, self.width as u8)
    }
}

fn place(b: &mut Builder, [_, offset, stride]: Rows, row: Value) -> Value {
    let distance = b.mul(row, stride);
    b.add(offset, distance)
}
