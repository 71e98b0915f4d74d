//! The helpers that transpose a square in registers, and that move one between memory and a tile on the stack.

use isobit_ir::nesting::Nesting;
use isobit_ir::{Builder, FuncId, Op, Predicate, Scalar, Type, Value, Values};

use super::lanes::shuffle;
use crate::CACHE_LINE;
use crate::helpers::Helpers;

const PREFETCHED_LINES: usize = 2;
/// Rows up to this long, with no gaps between them, take a few shuffles and no square.
const MAX_NARROW_COLUMNS: usize = 4;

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

    /// Whether a part of a square in `memory` suits [`Square::narrow_transposer`].
    pub fn is_narrow(self, b: &mut Builder, memory: Rows, [rows, columns]: [Value; 2]) -> Value {
        let [width, most] = [self.width, MAX_NARROW_COLUMNS].map(|count| b.index(count as i64));
        let (is_full, is_dense) = (b.compare(Predicate::Eq, rows, width), b.compare(Predicate::Eq, columns, memory[2]));
        let (is_short, is_one_run) = (b.compare(Predicate::LeS, columns, most), b.and(is_full, is_dense));
        b.and(is_short, is_one_run)
    }

    /// Takes the [`Rows`] that are narrow, and those of their transpose. `loads` tells whether the first are read.
    pub fn narrow_transposer(self, helpers: &mut Helpers, loads: bool) -> FuncId {
        let name = if loads { "deinterleave" } else { "interleave" };
        helpers.get(&format!("{name}_{}x{}", self.width, self.element), |mut b| {
            let (width, [narrow, wide]) = (self.width, [(); 2].map(|()| self.rows_param(b)));
            let run = [narrow[0], narrow[1], b.index(width as i64), narrow[3]];
            let ([source, target], ty) = (if loads { [run, wide] } else { [wide, run] }, self.vector(self.element));
            for columns in 1..=MAX_NARROW_COLUMNS {
                let count = b.index(columns as i64);
                let is_this = b.compare(Predicate::Eq, narrow[2], count);
                b.when(is_this, |b| {
                    let numbers: Values = (0..columns).map(|number| b.index(number as i64)).collect();
                    let load = |&number: &Value| {
                        let start = place(b, source, number);
                        b.op(Op::Load, &[source[0], start], ty)
                    };
                    let vectors: Values = numbers.iter().map(load).collect();
                    let (length, step) = if loads { (width, columns) } else { (columns, width) };
                    for (vector, &number) in numbers.iter().enumerate() {
                        let origins = (vector * width..(vector + 1) * width).map(|at| at % length * step + at / length);
                        let (picked, start) =
                            (pick(b, &vectors, &origins.collect::<Vec<_>>()), place(b, target, number));
                        b.store(target[0], start, picked);
                    }
                });
            }
        })
    }

    /// Takes the [`Rows`] in memory, the tile, and how many rows and columns memory has: 1 to `width` of each.
    pub fn mover(self, helpers: &mut Helpers, loads: bool) -> FuncId {
        let (transposer, direction) = (self.transposer(helpers), if loads { "load" } else { "store" });
        let narrow_transposer = self.narrow_transposer(helpers, loads);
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
                let is_narrow = self.is_narrow(b, memory, [rows, columns]);
                b.branch(is_narrow, |b, is_narrow| {
                    if is_narrow {
                        return b.inst(Op::Call(narrow_transposer), &[memory, tile].concat(), &[]);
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
                })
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

/// The elements at these places of `vectors`, taken as one long vector.
fn pick(b: &mut Builder, vectors: &[Value], places: &[usize]) -> Value {
    let width = places.len();
    vectors.iter().enumerate().fold(vectors[0], |picked, (number, &vector)| {
        let source =
            |(lane, place): (usize, &usize)| if place / width == number { width + place % width } else { lane };
        shuffle(b, picked, vector, places.iter().enumerate().map(source))
    })
}
