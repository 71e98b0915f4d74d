//! Lowers contractions to register-tiled matrix products.
//!
//! The work is cut into blocks of rows by panels of columns, and the chain into passes. The sums of a chunk of rows
//! live in a buffer of their task's: they are started, carried through the chain in order by the micro-kernel, and then
//! put through the rest of the body. The left factor is never packed. Two tables hold its offsets, so that a
//! convolution's windows need no other code. A depthwise one differs only in that its kernel reads vectors there.

mod blocking;
mod kernel;
mod packing;
mod panel;
mod sums;
mod weights;

use blocking::Blocking;
use isobit_ir::nesting::{Nesting, Span};
use isobit_ir::{Binary, Inst, LoopKind, Op, Predicate, Scalar, Type, Value, Values, VectorIsa};
pub use kernel::TILE_ROWS;
use kernel::Tile;
pub use packing::pack_outside_loop;

use super::place::{Place, fill, place};
use super::shares::share;
use super::tasks::{run_tasks, tasks_for, work};
use super::{Lowering, unless_empty};
use crate::Rewrite;
use crate::analysis::contraction::{Axis, Shape, Widening, conversion};
use crate::analysis::slice;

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
    /// Whether threads share the op, rather than one task's running all of it.
    is_shared: bool,
}

/// One pass over one panel of a block.
struct Strip {
    batch: Value,
    panel: Value,
    pass: Value,
    rows: Span,
    columns: Span,
    steps: Span,
    /// The task's buffer of sums, and where the strip's are if they outlive the pass.
    sums: Value,
    first_sums: Value,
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
    r.count(if shape.is_depthwise { Rewrite::TiledDepthwise } else { Rewrite::TiledContraction });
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
        Contraction {
            inst,
            shape: &shape,
            tile,
            results,
            left,
            weights,
            rows,
            columns,
            depth,
            panels,
            is_shared: !r.state.in_task,
        }
        .emit(r);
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

/// Walks the row-major `positions` of a group in runs along its last axis, so that only a run's start takes a division.
/// `visit` gets a run's range on that axis, and a function that binds an index there and gives its distance from the
/// first position.
fn for_each_run(
    r: &mut Lowering,
    axes: &[Axis],
    positions: Span,
    visit: impl FnOnce(&mut Lowering, Span, &dyn Fn(&mut Lowering, Value) -> Value),
) {
    let (outer_axes, last_axis) = axes.split_at(axes.len().saturating_sub(1));
    let (length, zero) = (extent(r, last_axis), r.index(0));
    let runs = match outer_axes {
        [] => Span { start: zero, end: r.index(1) },
        _ => Span { start: r.binary(Binary::DivU, positions.start, length), end: r.div_ceil(positions.end, length) },
    };
    r.each(LoopKind::Sequential, runs, |r, run| {
        bind_position(r, outer_axes, run);
        let first = r.mul(run, length);
        let (start, end) = (r.sub(positions.start, first), r.sub(positions.end, first));
        let range = Span { start: r.max(start, zero), end: r.min(end, length) };
        visit(r, range, &|r, index| {
            bind_position(r, last_axis, index);
            r.sub(index, start)
        });
    });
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
        let (batches, width) = (extent(r, &self.shape.batch), r.index(self.tile.panel as i64));
        let cut = Blocking::of(r, self, batches);
        // The batch axis of packed weights is a convolution's groups, which lie side by side in each row.
        let in_grid_order =
            |[batch, rows]: [Value; 2]| if self.weights.is_some() { [rows, batch] } else { [batch, rows] };
        let [outer, middle] = in_grid_order([batches, cut.row_blocks]);
        let grid = [outer, middle, cut.panel_groups];
        let blocks = r.product(&grid);
        let tasks = r.min(cut.tasks, blocks);
        run_tasks(r, tasks, |r, task| {
            // The row of starting values that all rows may share comes after the sums.
            let (all_rows, shared_start) = (r.add_const(cut.sum_rows, 1), r.mul(cut.sum_rows, width));
            let (sums, packed) = (r.alloc(self.tile.element, &[all_rows, width]), self.panel_scratch(r, &cut));
            // The kernel also reads the starts beyond a block's edge.
            let first_start = if self.shape.rows_start_alike { shared_start } else { r.index(0) };
            let (starts, zero) =
                (Span { start: first_start, end: r.mul(all_rows, width) }, r.constant(self.tile.element, 0));
            fill(r, sums, starts, zero);
            // Each task writes its own tables, which is quicker than fetching them from another core.
            let tables = [cut.block_rows, self.depth].map(|length| r.alloc(Scalar::I64, &[length]));
            let (all_steps, has_steps) = (r.up_to(self.depth), r.all_positive(&[self.depth]));
            r.when(has_steps, |r| self.write_offsets(r, &self.shape.depth, all_steps, tables[1]));
            let (own_blocks, passes) = (share(r, blocks, task, tasks), r.up_to(cut.passes));
            r.each(LoopKind::Sequential, own_blocks, |r, block| {
                let [outer, middle, group] = r.delinearize(block, &grid)[..] else {
                    unreachable!("there are three sizes")
                };
                let [batch, row_block] = in_grid_order([outer, middle]);
                let (rows, panels) =
                    (piece(r, row_block, cut.block_rows, self.rows), piece(r, group, cut.group_panels, self.panels));
                let strip_number = if self.weights.is_some() { r.add(batch, group) } else { group };
                let [is_new, is_first] = [(strip_number, passes.start), (block, own_blocks.start)]
                    .map(|(a, b)| r.compare(Predicate::Eq, a, b));
                let has_new_rows = r.or(is_new, is_first);
                r.when(has_new_rows, |r| self.write_offsets(r, &self.shape.rows, rows, tables[0]));
                bind_position(r, &self.shape.batch, batch);
                r.each(LoopKind::Sequential, passes, |r, pass| {
                    let steps = piece(r, pass, cut.pass_steps, self.depth);
                    let strip_at = |r: &mut Lowering, panel: Value| {
                        let (columns, earlier_panels) =
                            (piece(r, panel, width, self.columns), r.sub(panel, panels.start));
                        let first_sums = r.product(&[earlier_panels, cut.tiled_rows, width]);
                        Strip { batch, panel, pass, rows, columns, steps, sums, first_sums }
                    };
                    let swept = self.swept_panels(r, &cut, pass, panels);
                    r.each(LoopKind::Sequential, swept, |r, panel| {
                        let strip = strip_at(r, panel);
                        self.sweep(r, &strip, tables);
                    });
                    r.each(LoopKind::Sequential, Span { start: swept.end, ..panels }, |r, panel| {
                        let strip = strip_at(r, panel);
                        self.multiply(r, &cut, &strip, tables, packed, shared_start);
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

    /// Writes how far the left factor moves from its first element, for each of these positions on `axes`.
    fn write_offsets(&self, r: &mut Lowering, axes: &[Axis], positions: Span, table: Value) {
        let zero = r.index(0);
        r.bind(&[self.shape.column.0], &[zero]);
        let origin = self.left_address(r, &[&self.shape.batch, &self.shape.rows, &self.shape.depth]);
        for_each_run(r, axes, positions, |r, range, enter| {
            r.each(LoopKind::Independent, range, |r, index| {
                let (place, address) = (enter(r, index), self.left_address(r, &[]));
                let offset = r.sub(address, origin);
                r.store(table, place, offset);
            });
        });
    }

    fn compute(&self, r: &mut Lowering, value: Value) -> Value {
        compute(r, self.inst, value)
    }
}
