//! Lowers contractions to register-tiled matrix products.
//!
//! The work is cut into blocks of rows by one panel of columns. A block's sums live in a buffer of its task's: they are
//! started, carried through the chain in order by the micro-kernel, and then put through the rest of the body. The
//! left factor is never packed. Two tables hold its offsets, so that a convolution's windows need no other code.

mod kernel;
mod packing;
mod panel;
mod weights;

use isobit_ir::{Binary, Inst, LoopKind, Op, Predicate, Scalar, Type, Value, Values, VectorIsa};
pub use kernel::TILE_ROWS;
use kernel::Tile;
pub use packing::pack_outside_loop;

use super::place::{Place, fill, place};
use super::tasks::{one_per_thread, run_tasks, share, tasks_for, work};
use super::{Lowering, unless_empty};
use crate::Rewrite;
use crate::analysis::contraction::{Axis, Shape, Widening, conversion};
use crate::analysis::slice;
use crate::nesting::{Nesting, Span};

/// Enough rows to pay for packing a panel, and few enough that their left factor stays in the cache.
const MAX_BLOCK_ROWS: i64 = 43 * TILE_ROWS as i64;
/// A product of fewer rows waits for its right factor, and takes as long as one of this many.
const MEMORY_BOUND_ROWS: i64 = 16;
/// Multiply-adds that take about as long as one operation of a plain vectorized loop.
const FMAS_PER_WORK: i64 = 4;

struct Contraction<'p> {
    inst: Inst,
    shape: &'p Shape,
    tile: Tile,
    results: &'p [Place],
    /// The tensor that the left factor is read from, in the type of the sums.
    left: Place,
    /// The right factor, if all of it is packed already: at compile time, or outside a loop around the op.
    weights: Option<Value>,
    /// The products of the sizes of each group of axes.
    rows: Value,
    columns: Value,
    depth: Value,
    panels: Value,
}

/// One task's piece of work.
struct Block {
    batch: Value,
    panel: Value,
    rows: Span,
    columns: Span,
    sums: Value,
}

/// Writes `results` if `inst` is a contraction that tiles suit.
pub fn lower(r: &mut Lowering, inst: Inst, results: &[Place]) -> Option<()> {
    let (shape, mut tile) = tiling(r, inst)?;
    r.count(Rewrite::TiledContraction);
    let widened = Widening::of(r.old, shape.right);
    let read = widened.map_or(shape.right, |(read, _)| read);
    let weights = r.state.packed.remove(&inst).or_else(|| {
        let data = weights::packed(r.old, &shape, read, tile.panel)?;
        r.count(if widened.is_some() { Rewrite::WidenWeights } else { Rewrite::PackWeights });
        tile.widening = widened.map(|(_, widening)| widening);
        Some(r.op(Op::Constant(data), &[], Type::Buffer(tile.stored())))
    });
    let (rows, columns, depth, width) =
        (extent(r, &shape.rows), r.get(shape.column.1), extent(r, &shape.depth), r.index(tile.panel as i64));
    let panels = r.div_ceil(columns, width);
    unless_empty(r, &r.operands(inst), |r| {
        let left = converted_left(r, inst, &shape);
        Contraction { inst, shape: &shape, tile, results, left, weights, rows, columns, depth, panels }.emit(r);
    });
    Some(())
}

fn tiling(r: &Lowering, inst: Inst) -> Option<(Shape, Tile)> {
    let shape = Shape::of(r.old, &r.state.uses, inst).filter(|_| r.context.isa > VectorIsa::Sse)?;
    let tile = Tile::for_shape(r.old, &shape, r.context.isa);
    Some((shape, tile))
}

/// The kernel reads each element many times, so narrow ones are widened once, before it runs.
fn converted_left(r: &mut Lowering, inst: Inst, shape: &Shape) -> Place {
    let (old, zero) = (r.old, r.index(0));
    let tensor = old.definition(shape.left_read).expect("the shape matched an extract").1[0];
    let source = place(r, tensor);
    let insts = conversion(old, &r.state.uses, inst, shape.left_read, shape.left);
    if insts.is_empty() {
        return source;
    }
    // A tensor inside its padding is converted with all of that.
    let (first, offset) =
        if r.state.paddings.has_inside(tensor) { (zero, source.offset) } else { (source.offset, zero) };
    let (buffer, count) = (r.alloc(old.ty(shape.left).element(), &source.sizes), r.product(&source.sizes));
    let per_element = work(r, inst, &insts);
    let work = r.mul(count, per_element);
    let tasks = tasks_for(r, work);
    run_tasks(r, tasks, |r, task| {
        let span = share(r, count, task, tasks);
        r.each(LoopKind::Independent, span, |r, position| {
            let address = r.add(first, position);
            let element = r.load(source.buffer, address);
            r.bind(&[shape.left_read], &[element]);
            r.insts(&insts);
            let converted = r.get(shape.left);
            r.store(buffer, position, converted);
        });
    });
    Place { buffer, offset, sizes: source.sizes }
}

/// A loop runs no times if it ends below 0.
fn sizes(r: &mut Lowering, axes: &[Axis]) -> Values {
    let zero = r.index(0);
    r.get_all(&axes.iter().map(|&(_, end)| end).collect::<Values>()).into_iter().map(|end| r.max(end, zero)).collect()
}

fn extent(r: &mut Lowering, axes: &[Axis]) -> Value {
    let sizes = sizes(r, axes);
    r.product(&sizes)
}

/// Binds a group's indices to those of a row-major position.
fn bind_position(r: &mut Lowering, axes: &[Axis], position: Value) {
    let sizes = sizes(r, axes);
    let indices = r.delinearize(position, &sizes);
    axes.iter().zip(indices).for_each(|(&(index, _), value)| r.bind(&[index], &[value]));
}

/// Emits the part of `value` that is computed inside `inst`.
fn compute(r: &mut Lowering, inst: Inst, value: Value) -> Value {
    r.insts(&slice(r.old, &r.state.uses, inst, value));
    r.get(value)
}

/// Piece number `index` of `0..end`, in pieces of `length`.
fn piece(r: &mut Lowering, index: Value, length: Value, end: Value) -> Span {
    let start = r.mul(index, length);
    let limit = r.add(start, length);
    Span { start, end: r.min(limit, end) }
}

impl Contraction<'_> {
    fn emit(&self, r: &mut Lowering) {
        let tables = [&self.shape.rows, &self.shape.depth].map(|axes| self.offset_table(r, axes));
        let (batches, least_rows, speedup) =
            (extent(r, &self.shape.batch), r.index(MEMORY_BOUND_ROWS), r.index(FMAS_PER_WORK));
        let slow_rows = r.max(self.rows, least_rows);
        let fmas = r.product(&[batches, slow_rows, self.columns, self.depth]);
        let work = r.binary(Binary::DivU, fmas, speedup);
        let tasks = tasks_for(r, work);
        let strips = r.mul(batches, self.panels);
        let block_rows = self.block_rows(r, strips, tasks);
        let row_blocks = r.div_ceil(self.rows, block_rows);
        let (blocks, width) = (r.mul(strips, row_blocks), r.index(self.tile.panel as i64));
        let tasks = r.min(tasks, blocks);
        run_tasks(r, tasks, |r, task| {
            let (sums, packed) = (r.alloc(self.tile.element, &[block_rows, width]), self.panel_scratch(r));
            if self.uniform_init(r).is_none() {
                // The kernel also reads the sums beyond a block's edge.
                let count = r.mul(block_rows, width);
                let zero = r.constant(self.tile.element, 0);
                let all = r.up_to(count);
                fill(r, sums, all, zero);
            }
            let span = share(r, blocks, task, tasks);
            r.each(LoopKind::Sequential, span, |r, block| {
                let [batch, row_block, panel] = r.delinearize(block, &[batches, row_blocks, self.panels])[..] else {
                    unreachable!("there are three sizes")
                };
                bind_position(r, &self.shape.batch, batch);
                let block = Block {
                    batch,
                    panel,
                    rows: piece(r, row_block, block_rows, self.rows),
                    columns: piece(r, panel, width, self.columns),
                    sums,
                };
                let init = self.uniform_init(r);
                if init.is_none() {
                    self.start_sums(r, &block);
                }
                self.multiply(r, &block, tables, packed, init);
                self.finish_sums(r, &block);
            });
        });
    }

    /// Rows are cut finer than the cache asks if the strips of columns alone can't be shared evenly.
    fn block_rows(&self, r: &mut Lowering, strips: Value, tasks: Value) -> Value {
        let [zero, single, most, tile_rows] =
            [0, 1, MAX_BLOCK_ROWS, TILE_ROWS as i64].map(|constant| r.index(constant));
        let sharers = one_per_thread(r, tasks);
        let (left_over, plenty) = (r.binary(Binary::RemU, strips, sharers), r.mul_const(sharers, 8));
        let (divides, is_plenty) =
            (r.compare(Predicate::Eq, left_over, zero), r.compare(Predicate::LeS, plenty, strips));
        let is_even = r.or(divides, is_plenty);
        let multiple = r.select(is_even, single, sharers);
        let group_rows = r.mul(most, multiple);
        let groups = r.div_ceil(self.rows, group_rows);
        let row_step = r.product(&[groups, multiple, tile_rows]);
        let tiles = r.div_ceil(self.rows, row_step);
        r.mul(tiles, tile_rows)
    }

    /// The address of the left factor, with the indices as they are bound, but those of `zeroed` at 0.
    fn left_address(&self, r: &mut Lowering, zeroed: &[&Vec<Axis>]) -> Value {
        let (old, zero) = (r.old, r.index(0));
        zeroed.iter().copied().flatten().for_each(|&(index, _)| r.bind(&[index], &[zero]));
        let (_, operands) = old.definition(self.shape.left_read).expect("the shape matched an extract");
        let indices: Values = operands[1..].iter().map(|&index| self.compute(r, index)).collect();
        self.left.address(r, &indices)
    }

    /// How far the left factor moves from its first element, for each position on `axes`.
    fn offset_table(&self, r: &mut Lowering, axes: &[Axis]) -> Value {
        fn write(this: &Contraction, r: &mut Lowering, axes: &[Axis], table: Value, origin: Value, position: Value) {
            let Some((&axis, inner)) = axes.split_first() else {
                let address = this.left_address(r, &[]);
                let offset = r.sub(address, origin);
                return r.store(table, position, offset);
            };
            let size = extent(r, &[axis]);
            let (span, first) = (r.up_to(size), r.mul(position, size));
            r.each(LoopKind::Independent, span, |r, index| {
                r.bind(&[axis.0], &[index]);
                let position = r.add(first, index);
                write(this, r, inner, table, origin, position);
            });
        }
        let (sizes, zero) = (sizes(r, axes), r.index(0));
        let (table, origin) = (
            r.alloc(Scalar::I64, &sizes),
            self.left_address(r, &[&self.shape.batch, &self.shape.rows, &self.shape.depth]),
        );
        write(self, r, axes, table, origin, zero);
        table
    }

    fn compute(&self, r: &mut Lowering, value: Value) -> Value {
        compute(r, self.inst, value)
    }

    /// The value that all sums start from, if there is one. The kernel then needs no buffer of them.
    fn uniform_init(&self, r: &Lowering) -> Option<Value> {
        let init = r.old[self.shape.chain].operands[3];
        (!r.state.uses.is_inside(r.old, init, self.inst)).then(|| r.get(init))
    }

    fn start_sums(&self, r: &mut Lowering, block: &Block) {
        self.for_each_sum(r, block, true, &|r, place| {
            let init = self.compute(r, r.old[self.shape.chain].operands[3]);
            r.store(block.sums, place, init);
        });
    }

    fn finish_sums(&self, r: &mut Lowering, block: &Block) {
        let (old, body) = (r.old, r.old.body_of(self.inst));
        let others: Vec<Inst> = body.insts.iter().copied().filter(|&inst| inst != self.shape.chain).collect();
        let are_columns_last = self.shape.rows.last().is_none_or(|&(row, _)| row < self.shape.column.0);
        self.for_each_sum(r, block, are_columns_last, &|r, place| {
            let sum = r.load(block.sums, place);
            r.bind(&old[self.shape.chain].results, &[sum]);
            r.insts(&others);
            let indices = r.get_all(&body.params);
            for (result, element) in self.results.iter().zip(r.get_all(&body.yields)) {
                let address = result.address(r, &indices);
                r.store(result.buffer, address, element);
            }
        });
    }

    /// Binds the indices of each element of the block, and gives `visit` the place of its sum. Rows are walked in
    /// runs along their last axis, so that only a run's start takes a division.
    fn for_each_sum(
        &self,
        r: &mut Lowering,
        block: &Block,
        are_columns_last: bool,
        visit: &dyn Fn(&mut Lowering, Value),
    ) {
        let (outer_axes, last_axis) = self.shape.rows.split_at(self.shape.rows.len().saturating_sub(1));
        let (length, zero) = (extent(r, last_axis), r.index(0));
        let runs = match outer_axes {
            [] => Span { start: zero, end: r.index(1) },
            _ => Span {
                start: r.binary(Binary::DivU, block.rows.start, length),
                end: r.div_ceil(block.rows.end, length),
            },
        };
        r.each(LoopKind::Sequential, runs, |r, run| {
            bind_position(r, outer_axes, run);
            let first_row = r.mul(run, length);
            let (start, end) = (r.sub(block.rows.start, first_row), r.sub(block.rows.end, first_row));
            let steps = Span { start: r.max(start, zero), end: r.min(end, length) };
            let [outer, inner] = if are_columns_last { [steps, block.columns] } else { [block.columns, steps] };
            r.each(LoopKind::Independent, outer, |r, outer| {
                r.each(LoopKind::Independent, inner, |r, inner| {
                    let (step, column) = if are_columns_last { (outer, inner) } else { (inner, outer) };
                    bind_position(r, last_axis, step);
                    r.bind(&[self.shape.column.0], &[column]);
                    let (row, lane) = (r.sub(step, start), r.sub(column, block.columns.start));
                    let row_place = r.mul_const(row, self.tile.panel as i64);
                    let place = r.add(row_place, lane);
                    visit(r, place);
                });
            });
        });
    }
}
