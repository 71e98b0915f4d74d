//! Lowers contractions to register-tiled matrix products.
//!
//! The work is cut into blocks of rows by panels of columns, and the chain into passes. The sums of a chunk of rows
//! live in a buffer of their task's: they are started, carried through the chain in order by the micro-kernel, and then
//! put through the rest of the body. The left factor is never packed. Two tables hold its offsets, so that a
//! convolution's windows need no other code.

mod blocking;
mod kernel;
mod packing;
mod panel;
mod sums;
mod weights;

use blocking::Blocking;
use isobit_ir::{Inst, LoopKind, Op, Scalar, Type, Value, Values, VectorIsa};
pub use kernel::TILE_ROWS;
use kernel::Tile;
pub use packing::pack_outside_loop;

use super::place::{Place, fill, place};
use super::tasks::{run_tasks, share, tasks_for, work};
use super::{Lowering, unless_empty};
use crate::Rewrite;
use crate::analysis::contraction::{Axis, Shape, Widening, conversion};
use crate::analysis::slice;
use crate::nesting::{Nesting, Span};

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

/// One pass over one panel of a block.
struct Strip {
    batch: Value,
    panel: Value,
    pass: Value,
    rows: Span,
    columns: Span,
    steps: Span,
}

/// Rows whose sums are side by side in a buffer, from `offset` on.
struct Chunk {
    rows: Span,
    columns: Span,
    sums: Value,
    offset: Value,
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

/// The places in a panel that its `columns` have. The count is a constant if all panels have the same.
fn lanes(r: &mut Lowering, shape: &Shape, tile: Tile, columns: Span) -> Span {
    let width = tile.panel as i64;
    let count = match r.old.const_int(shape.column.1) {
        Some(all) if all < width || all % width == 0 => r.index(all.min(width)),
        _ => r.sub(columns.end, columns.start),
    };
    r.up_to(count)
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
        let (batches, width) = (extent(r, &self.shape.batch), r.index(self.tile.panel as i64));
        let cut = Blocking::of(r, self, batches);
        let grid = [batches, cut.row_blocks, cut.panel_groups];
        let blocks = r.product(&grid);
        let tasks = r.min(cut.tasks, blocks);
        run_tasks(r, tasks, |r, task| {
            let (sums, packed) = (r.alloc(self.tile.element, &[cut.sum_rows, width]), self.panel_scratch(r, &cut));
            if self.uniform_init(r).is_none() {
                // The kernel also reads the sums beyond a block's edge.
                let (count, zero) = (r.mul(cut.sum_rows, width), r.constant(self.tile.element, 0));
                let all = r.up_to(count);
                fill(r, sums, all, zero);
            }
            let (own_blocks, passes) = (share(r, blocks, task, tasks), r.up_to(cut.passes));
            r.each(LoopKind::Sequential, own_blocks, |r, block| {
                let [batch, row_block, group] = r.delinearize(block, &grid)[..] else {
                    unreachable!("there are three sizes")
                };
                bind_position(r, &self.shape.batch, batch);
                let (rows, panels) =
                    (piece(r, row_block, cut.block_rows, self.rows), piece(r, group, cut.group_panels, self.panels));
                r.each(LoopKind::Sequential, passes, |r, pass| {
                    let steps = piece(r, pass, cut.pass_steps, self.depth);
                    r.each(LoopKind::Sequential, panels, |r, panel| {
                        let strip =
                            Strip { batch, panel, pass, rows, columns: piece(r, panel, width, self.columns), steps };
                        let earlier_panels = r.sub(panel, panels.start);
                        let first_sums = r.product(&[earlier_panels, cut.tiled_rows, width]);
                        self.multiply(r, &cut, &strip, tables, packed, [sums, first_sums]);
                    });
                });
            });
        });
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
}
