//! Runs the micro-kernel over one block, with its panel of the right factor packed or read in place.

use isobit_ir::symbolic::Poly;
use isobit_ir::{LoopKind, Op, Predicate, Value, Values};

use super::kernel::{Arguments, TILE_ROWS, Tile};
use super::packing::pack;
use super::{Block, Contraction, piece};
use crate::lower::Lowering;
use crate::lower::place::place;
use crate::nesting::{Nesting, Span};

/// Steps of the chain per pass, so that their part of the panel stays in the second-level cache.
const MAX_STEPS: i64 = 1024;
/// Up to this many rows left over are quicker one by one than as a full tile.
const MAX_SINGLE_ROWS: i64 = 2;

impl Contraction<'_> {
    /// The buffer that a task packs panels into, or the packed weights.
    pub(super) fn panel_scratch(&self, r: &mut Lowering) -> Value {
        self.weights.unwrap_or_else(|| {
            let (most, width) = (r.index(MAX_STEPS), r.index(self.tile.panel as i64));
            let steps = r.min(self.depth, most);
            r.alloc(self.tile.element, &[steps, width])
        })
    }

    pub(super) fn multiply(
        &self,
        r: &mut Lowering,
        block: &Block,
        tables: [Value; 2],
        packed: Value,
        init: Option<Value>,
    ) {
        let [zero, single, most] = [0, 1, MAX_STEPS].map(|constant| r.index(constant));
        // An empty chain still takes one pass, to start the sums.
        let passes = r.div_ceil(self.depth, most);
        let passes = r.max(passes, single);
        let (length, passes) = (r.div_ceil(self.depth, passes), r.up_to(passes));
        let left = (self.left.buffer, self.left_address(r, &[&self.shape.rows, &self.shape.depth]));
        r.each(LoopKind::Sequential, passes, |r, pass| {
            let steps = piece(r, pass, length, self.depth);
            let [buffer, offset, right_stride] = self.right_factor(r, block, steps, packed)[..] else {
                unreachable!("a panel has three parts")
            };
            let is_fresh = if init.is_some() { r.compare(Predicate::Eq, pass, zero) } else { r.bool(false) };
            let arguments = Arguments {
                places: [
                    left,
                    (tables[0], block.rows.start),
                    (tables[1], steps.start),
                    (buffer, offset),
                    (block.sums, zero),
                ],
                right_stride,
                ahead: offset,
                rows: r.sub(block.rows.end, block.rows.start),
                steps: r.sub(steps.end, steps.start),
                is_fresh,
                init: init.unwrap_or_else(|| r.constant(self.tile.element, 0)),
            };
            self.tiles(r, block, &arguments);
        });
    }

    /// Buffer, offset and stride of the panel's rows for `steps`.
    fn right_factor(&self, r: &mut Lowering, block: &Block, steps: Span, packed: Value) -> Values {
        let [zero, width, tile_rows] = [0, self.tile.panel as i64, TILE_ROWS as i64].map(|constant| r.index(constant));
        if self.weights.is_some() {
            let batches = super::extent(r, &self.shape.batch);
            let offset =
                r.linearize(&[block.batch, block.panel, steps.start, zero], &[batches, self.panels, self.depth, width]);
            return Values::from_slice(&[packed, offset, width]);
        }
        let columns = r.sub(block.columns.end, block.columns.start);
        // A panel that only one tile reads is not worth packing.
        let (is_full, is_read_once) =
            (r.compare(Predicate::Eq, columns, width), r.compare(Predicate::LeS, self.rows, tile_rows));
        let in_place = if self.has_contiguous_rows(r) { r.and(is_full, is_read_once) } else { r.bool(false) };
        r.branch(in_place, |r, in_place| {
            if in_place {
                return self.rows_in_place(r, block, steps);
            }
            pack(r, self.inst, (self.shape, self.tile), [steps, block.columns], [packed, zero]);
            Values::from_slice(&[packed, zero, width])
        })
    }

    /// Whether the right factor is `tensor[.., step, .., column]`, with no other use of either index.
    fn has_contiguous_rows(&self, r: &Lowering) -> bool {
        let (old, column) = (r.old, self.shape.column.0);
        let (Some((Op::Extract, [tensor, outer @ .., last])), &[(step, _)]) =
            (old.definition(self.shape.right), &self.shape.depth[..])
        else {
            return false;
        };
        let is_fixed = |atom: Value| {
            !r.state.uses.is_inside(old, atom, self.inst)
                || atom < column && !self.shape.rows.iter().any(|row| row.0 == atom) && old.producer(atom).is_none()
        };
        let ignores_both = |index: Value| Poly::of(old, index).atoms().all(is_fixed);
        *last == column && is_fixed(*tensor) && outer.iter().all(|&index| index == step || ignores_both(index))
    }

    fn rows_in_place(&self, r: &mut Lowering, block: &Block, steps: Span) -> Values {
        let (_, operands) = r.old.definition(self.shape.right).expect("it is an extract");
        let tensor = place(r, operands[0]);
        let [first, second] = [0, 1].map(|distance| {
            let step = r.add_const(steps.start, distance);
            r.bind(&[self.shape.depth[0].0, self.shape.column.0], &[step, block.columns.start]);
            let indices: Values = operands[1..].iter().map(|&index| self.compute(r, index)).collect();
            tensor.address(r, &indices)
        });
        Values::from_slice(&[tensor.buffer, first, r.sub(second, first)])
    }

    /// Covers the block with tiles: full ones, then single rows, or one vector at a time in a narrow panel.
    fn tiles(&self, r: &mut Lowering, block: &Block, whole: &Arguments) {
        let Tile { lanes, panel, .. } = self.tile;
        let narrow_columns = self.tile.narrow_columns();
        let [zero, tile_rows, lanes, narrow] =
            [0, TILE_ROWS, lanes, narrow_columns].map(|constant| r.index(constant as i64));
        let call = |r: &mut Lowering, tile: Tile, row: Value, column: Value| {
            let mut arguments = Arguments { rows: r.sub(whole.rows, row), ..*whole };
            let [_, row_offsets, _, right, sums] = &mut arguments.places;
            let row_start = r.mul_const(row, panel as i64);
            (row_offsets.1, right.1, sums.1) =
                (r.add(row_offsets.1, row), r.add(right.1, column), r.add(row_start, column));
            if self.weights.is_some() {
                arguments.ahead = self.next_weights(r, whole, row);
            }
            tile.call(r, &arguments);
        };
        let columns = r.sub(block.columns.end, block.columns.start);
        let always_wide = r
            .const_int(self.columns)
            .is_some_and(|columns| !(1..=narrow_columns).contains(&(columns as usize % panel)));
        let is_wide = if always_wide { r.bool(true) } else { r.compare(Predicate::LtS, narrow, columns) };
        let known_rows = r.const_int(self.rows);
        r.stepped_loop(LoopKind::Sequential, Span { start: zero, end: whole.rows }, tile_rows, &[], |r, row, _| {
            let (left, few) = (r.sub(whole.rows, row), r.index(MAX_SINGLE_ROWS));
            let is_few = match known_rows {
                Some(..=MAX_SINGLE_ROWS) => r.bool(true),
                Some(rows) if !(1..=MAX_SINGLE_ROWS).contains(&(rows % TILE_ROWS as i64)) => r.bool(false),
                _ => r.compare(Predicate::LeS, left, few),
            };
            r.branch(is_wide, |r, is_wide| {
                if !is_wide {
                    return r.stepped_loop(
                        LoopKind::Sequential,
                        Span { start: zero, end: columns },
                        lanes,
                        &[],
                        |r, column, _| {
                            call(r, Tile { vectors: 1, ..self.tile }, row, column);
                            Values::new()
                        },
                    );
                }
                r.branch(is_few, |r, is_few| {
                    if is_few {
                        r.each(LoopKind::Sequential, Span { start: row, end: whole.rows }, |r, row| {
                            call(r, Tile { rows: 1, ..self.tile }, row, zero)
                        });
                    } else {
                        call(r, self.tile, row, zero);
                    }
                    Values::new()
                })
            })
        });
    }

    /// Packed weights are read in order. The first tiles of a pass each fetch a share of the next pass's.
    fn next_weights(&self, r: &mut Lowering, whole: &Arguments, row: Value) -> Value {
        let (line, panel) = (self.tile.line_elements(), self.tile.panel as i64);
        let (tile_rows, last_share) = (r.index(TILE_ROWS as i64), r.index((panel - 1) / line));
        let tile = r.binary(isobit_ir::Binary::DivU, row, tile_rows);
        let share = r.min(tile, last_share);
        let share_start = r.mul_const(share, line);
        let per_step = r.add_const(share_start, panel);
        let distance = r.mul(per_step, whole.steps);
        r.add(whole.ahead, distance)
    }
}
