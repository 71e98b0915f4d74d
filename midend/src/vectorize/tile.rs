//! The helpers that transpose a square in registers, and that move one between memory and a tile on the stack.

use isobit_ir::nesting::Nesting;
use isobit_ir::{Builder, FuncId, Op, Predicate, Scalar, Type, Value, Values};

use super::lanes::shuffle;
use crate::CACHE_LINE;
use crate::helpers::Helpers;

const PREFETCHED_LINES: usize = 2;

#[derive(Clone, Copy)]
pub struct Square {
    pub element: Scalar,
    pub width: usize,
}

/// Buffer, offset, stride, and how far along each row to prefetch.
pub type Rows = [Value; 4];

impl Square {
    /// There are more rows in memory than the processor's own prefetcher follows.
    pub fn prefetch_distance(self) -> i64 {
        (PREFETCHED_LINES * CACHE_LINE / self.element.bytes()) as i64
    }

    /// Takes the [`Rows`] of a source and of a target, which may be the same.
    pub fn transposer(self, helpers: &mut Helpers) -> FuncId {
        helpers.get(&format!("transpose_{}x{}", self.width, self.element), |b| {
            let (width, [source, target]) = (self.width, [(); 2].map(|()| self.rows_param(b)));
            let row_place = |b: &mut Builder, side: Rows, row: usize| {
                let row = b.index(row as i64);
                let start = place(b, side, row);
                let ahead = b.add(start, side[3]);
                b.inst(Op::Prefetch, &[side[0], ahead], &[]);
                start
            };
            let load = |row| {
                let start = row_place(b, source, row);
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
                let start = row_place(b, target, row);
                b.store(target[0], start, vector);
            }
        })
    }

    /// Takes the [`Rows`] in memory, the tile, and how many rows and columns memory has: 1 to `width` of each.
    pub fn mover(self, helpers: &mut Helpers, loads: bool) -> FuncId {
        let (transposer, direction) = (self.transposer(helpers), if loads { "load" } else { "store" });
        helpers.get(&format!("{direction}_transposed_{}x{}", self.width, self.element), |mut b| {
            let memory = self.rows_param(b);
            let (tile, rows, columns) = (b.param(Type::Buffer(self.element)), b.size_param(), b.size_param());
            let (zero, width, least) = (b.index(0), b.index(self.width as i64), b.min(rows, columns));
            let (tile, is_partial) = ([tile, zero, width, zero], b.compare(Predicate::LtS, least, width));
            let (mask, nothing) =
                (b.op(Op::FirstLanes, &[columns], self.vector(Scalar::I1)), b.constant(self.element, 0));
            let copy = |b: &mut Builder| {
                b.for_loop(zero, rows, &[], |b, row, _| {
                    let [outside, inside] = [memory, tile].map(|side| place(b, side, row));
                    if loads {
                        let vector = b.op(Op::Load, &[memory[0], outside, mask], self.vector(self.element));
                        return b.inst(Op::Store, &[tile[0], inside, vector], &[]);
                    }
                    let vector = b.op(Op::Load, &[tile[0], inside], self.vector(self.element));
                    b.inst(Op::Store, &[memory[0], outside, vector, mask], &[])
                })
            };
            b.branch(is_partial, |b, is_partial| {
                if !is_partial {
                    return b.inst(
                        Op::Call(transposer),
                        &if loads { [memory, tile] } else { [tile, memory] }.concat(),
                        &[],
                    );
                }
                // A part of a square is transposed within the tile, and copied a row at a time.
                if loads {
                    copy(b);
                }
                b.for_loop(if loads { rows } else { columns }, width, &[], |b, row, _| {
                    let (place, zeros) = (place(b, tile, row), b.splat(nothing, self.width));
                    b.inst(Op::Store, &[tile[0], place, zeros], &[])
                });
                b.inst(Op::Call(transposer), &[tile, tile].concat(), &[]);
                if loads { Values::new() } else { copy(b) }
            });
        })
    }

    fn rows_param(self, b: &mut Builder) -> Rows {
        [Type::Buffer(self.element), Type::INDEX, Type::INDEX, Type::INDEX].map(|ty| b.param(ty))
    }

    fn vector(self, element: Scalar) -> Type {
        Type::Vector(element, self.width as u8)
    }
}

fn place(b: &mut Builder, [_, offset, stride, _]: Rows, row: Value) -> Value {
    let distance = b.mul(row, stride);
    b.add(offset, distance)
}
