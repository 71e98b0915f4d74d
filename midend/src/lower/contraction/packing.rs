//! Packs the right factor into panels at run time.

use isobit_ir::nesting::{Nesting, Span};
use isobit_ir::{Inst, LoopKind, Op, Predicate, Value};

use super::kernel::Tile;
use super::{bind_position, compute, extent, lanes, piece, tiling};
use crate::Rewrite;
use crate::analysis::contraction::{Shape, is_constant};
use crate::analysis::slice;
use crate::lower::Lowering;
use crate::lower::place::fill;

/// Writes `steps` of one panel, a step after another, from `target` on. Zeros stand for the columns past the last.
pub fn pack(
    r: &mut Lowering,
    inst: Inst,
    (shape, tile): (&Shape, Tile),
    [steps, columns]: [Span; 2],
    target: [Value; 2],
) {
    let ([buffer, offset], width) = (target, r.index(tile.panel as i64));
    let (length, lanes) = (r.sub(steps.end, steps.start), lanes(r, shape, tile, columns));
    let (is_partial, count) = (r.compare(Predicate::Ne, lanes.end, width), r.mul(length, width));
    let (all, zero) = (Span { start: offset, end: r.add(offset, count) }, r.constant(tile.element, 0));
    r.when(is_partial, |r| fill(r, buffer, all, zero));
    r.each(LoopKind::Independent, steps, |r, step| {
        bind_position(r, &shape.depth, step);
        let row = r.sub(step, steps.start);
        let row_start = r.mul(row, width);
        let row_start = r.add(offset, row_start);
        r.each(LoopKind::Independent, lanes, |r, lane| {
            let (column, place) = (r.add(columns.start, lane), r.add(row_start, lane));
            r.bind(&[shape.column.0], &[column]);
            let element = compute(r, inst, shape.right);
            r.store(buffer, place, element);
        });
    });
}

/// Packs the right factors that no iteration of the loop over `index` changes. `body` is that loop's own.
pub fn pack_outside_loop(r: &mut Lowering, index: Value, body: &[Inst]) {
    let old = r.old;
    for &inst in body.iter().filter(|&&inst| matches!(old[inst].op, Op::Generate { .. })) {
        let Some((shape, tile)) = tiling(r, inst) else { continue };
        let mut inputs: Vec<Value> =
            old[inst].operands.iter().copied().chain(shape.depth.iter().map(|axis| axis.1)).collect();
        for inner in slice(old, &r.state.uses, inst, shape.right) {
            old.for_each_use(inner, &mut |value| inputs.push(value));
        }
        let changes =
            |&value: &Value| value == index || old.values[value].inst.is_some_and(|maker| body.contains(&maker));
        if !shape.batch.is_empty() || is_constant(old, shape.right) || inputs.iter().any(changes) {
            continue;
        }
        r.count(Rewrite::PackOutsideLoop);
        let (columns, depth, width) = (r.get(shape.column.1), extent(r, &shape.depth), r.index(tile.panel as i64));
        let (panels, has_elements, zero) = (r.div_ceil(columns, width), r.operands(inst), r.index(0));
        let has_elements = r.all_positive(&has_elements);
        let panels = r.select(has_elements, panels, zero);
        let (buffer, panel_size) = (r.alloc(tile.element, &[panels, depth, width]), r.mul(depth, width));
        let [panels, steps] = [panels, depth].map(|end| r.up_to(end));
        r.each(LoopKind::Sequential, panels, |r, panel| {
            let (columns, offset) = (piece(r, panel, width, columns), r.mul(panel, panel_size));
            pack(r, inst, (&shape, tile), [steps, columns], [buffer, offset]);
        });
        r.state.packed.insert(inst, buffer);
    }
}
