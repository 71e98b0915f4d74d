//! Starts a chunk's sums, and puts the finished ones through the rest of the body.

use isobit_ir::nesting::{Nesting, Span};
use isobit_ir::{Inst, LoopKind, Op, Value};

use super::{Chunk, Contraction, for_each_run, lanes};
use crate::CACHE_LINE;
use crate::lower::Lowering;

impl Contraction<'_> {
    /// Writes one row of starting values at `offset`, for all rows of `columns` to share.
    pub(super) fn start_row(&self, r: &mut Lowering, columns: Span, sums: Value, offset: Value) {
        let lanes = lanes(r, self.shape, self.tile, columns);
        r.each(LoopKind::Independent, lanes, |r, lane| {
            let (column, place) = (r.add(columns.start, lane), r.add(offset, lane));
            r.bind(&[self.shape.column.0], &[column]);
            let init = self.compute(r, r.old[self.shape.chain].operands[3]);
            r.store(sums, place, init);
        });
    }

    pub(super) fn start_sums(&self, r: &mut Lowering, chunk: &Chunk) {
        self.for_each_sum(r, chunk, true, &|r, place| {
            let init = self.compute(r, r.old[self.shape.chain].operands[3]);
            r.store(chunk.sums, place, init);
        });
    }

    /// Asks for the lines that a chunk's results go to, so that they arrive while its sums are computed.
    pub(super) fn claim_results(&self, r: &mut Lowering, chunk: &Chunk) {
        let indices = &r.old.body_of(self.inst).params;
        if indices.last() != Some(&self.shape.column.0) {
            return;
        }
        for_each_run(r, &self.shape.rows, chunk.rows, |r, steps, enter| {
            r.each(LoopKind::Sequential, steps, |r, step| {
                enter(r, step);
                r.bind(&[self.shape.column.0], &[chunk.columns.start]);
                for result in self.results {
                    let (indices, bytes) = (r.get_all(indices), r.ty(result.buffer).element().bytes());
                    let first = result.address(r, &indices);
                    for offset in (0..self.tile.panel).step_by(CACHE_LINE / bytes) {
                        let line = r.add_const(first, offset as i64);
                        r.inst(Op::Claim, &[result.buffer, line], &[]);
                    }
                }
            });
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

    /// Binds the indices of each element of the chunk, and gives `visit` the place of its sum.
    fn for_each_sum(
        &self,
        r: &mut Lowering,
        chunk: &Chunk,
        are_columns_last: bool,
        visit: &dyn Fn(&mut Lowering, Value),
    ) {
        for_each_run(r, &self.shape.rows, chunk.rows, |r, steps, enter| {
            let lanes = lanes(r, self.shape, self.tile, chunk.columns);
            let [outer, inner] = if are_columns_last { [steps, lanes] } else { [lanes, steps] };
            r.each(LoopKind::Independent, outer, |r, outer| {
                r.each(LoopKind::Independent, inner, |r, inner| {
                    let (step, lane) = if are_columns_last { (outer, inner) } else { (inner, outer) };
                    let (row, column) = (enter(r, step), r.add(chunk.columns.start, lane));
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
