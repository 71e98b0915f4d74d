//! Starts a chunk's sums, and puts the finished ones through the rest of the body.

use isobit_ir::{Binary, Inst, LoopKind, Value};

use super::{Chunk, Contraction, bind_position, extent, lanes};
use crate::lower::Lowering;
use crate::nesting::{Nesting, Span};

impl Contraction<'_> {
    /// The value that all sums start from, if there is one. The kernel then needs no buffer of them.
    pub(super) fn uniform_init(&self, r: &Lowering) -> Option<Value> {
        let init = r.old[self.shape.chain].operands[3];
        (!r.state.uses.is_inside(r.old, init, self.inst)).then(|| r.get(init))
    }

    pub(super) fn start_sums(&self, r: &mut Lowering, chunk: &Chunk) {
        self.for_each_sum(r, chunk, true, &|r, place| {
            let init = self.compute(r, r.old[self.shape.chain].operands[3]);
            r.store(chunk.sums, place, init);
        });
    }

    pub(super) fn finish_sums(&self, r: &mut Lowering, chunk: &Chunk) {
        let (old, body) = (r.old, r.old.body_of(self.inst));
        let others: Vec<Inst> = body.insts.iter().copied().filter(|&inst| inst != self.shape.chain).collect();
        let are_columns_last = self.shape.rows.last().is_none_or(|&(row, _)| row < self.shape.column.0);
        self.for_each_sum(r, chunk, are_columns_last, &|r, place| {
            let sum = r.load(chunk.sums, place);
            r.bind(&old[self.shape.chain].results, &[sum]);
            r.insts(&others);
            let indices = r.get_all(&body.params);
            for (result, element) in self.results.iter().zip(r.get_all(&body.yields)) {
                let address = result.address(r, &indices);
                r.store(result.buffer, address, element);
            }
        });
    }

    /// Binds the indices of each element of the chunk, and gives `visit` the place of its sum. Rows are walked in
    /// runs along their last axis, so that only a run's start takes a division.
    fn for_each_sum(
        &self,
        r: &mut Lowering,
        chunk: &Chunk,
        are_columns_last: bool,
        visit: &dyn Fn(&mut Lowering, Value),
    ) {
        let (outer_axes, last_axis) = self.shape.rows.split_at(self.shape.rows.len().saturating_sub(1));
        let (length, zero) = (extent(r, last_axis), r.index(0));
        let runs = match outer_axes {
            [] => Span { start: zero, end: r.index(1) },
            _ => Span {
                start: r.binary(Binary::DivU, chunk.rows.start, length),
                end: r.div_ceil(chunk.rows.end, length),
            },
        };
        r.each(LoopKind::Sequential, runs, |r, run| {
            bind_position(r, outer_axes, run);
            let first_row = r.mul(run, length);
            let (start, end) = (r.sub(chunk.rows.start, first_row), r.sub(chunk.rows.end, first_row));
            let steps = Span { start: r.max(start, zero), end: r.min(end, length) };
            let lanes = lanes(r, self.shape, self.tile, chunk.columns);
            let [outer, inner] = if are_columns_last { [steps, lanes] } else { [lanes, steps] };
            r.each(LoopKind::Independent, outer, |r, outer| {
                r.each(LoopKind::Independent, inner, |r, inner| {
                    let (step, lane) = if are_columns_last { (outer, inner) } else { (inner, outer) };
                    bind_position(r, last_axis, step);
                    let (row, column) = (r.sub(step, start), r.add(chunk.columns.start, lane));
                    r.bind(&[self.shape.column.0], &[column]);
                    let row_place = r.mul_const(row, self.tile.panel as i64);
                    let row_place = r.add(chunk.offset, row_place);
                    let place = r.add(row_place, lane);
                    visit(r, place);
                });
            });
        });
    }
}
