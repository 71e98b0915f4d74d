//! Puts a tensor in the middle of its padded copy, so that only the border is left to write.

use isobit_ir::nesting::{Nesting, Span};
use isobit_ir::{Binary, LoopKind, Value, Values};

use super::place::{Place, define, fill, result_sizes};
use super::shares::share;
use super::tasks::{one_per_thread, run_tasks, tasks_for};
use super::{Lowering, unless_empty};
use crate::Rewrite;

/// A guess at what computing the inside takes.
const WORK_PER_ELEMENT: i64 = 8;

/// Makes the padded tensor, and gives the place of `tensor` in it. That place has the padded sizes, so it is only good
/// for the addresses of elements.
pub fn inside_padding(r: &mut Lowering, tensor: Value) -> Option<Place> {
    let padding = r.state.paddings.around(tensor)?.clone();
    r.count(Rewrite::PadInPlace);
    let (element, own_sizes) = (r.old.ty(tensor).element(), result_sizes(r, tensor));
    let axes = own_sizes.iter().zip(&padding.amounts);
    let sizes: Values = axes.map(|(&size, [before, after])| r.add_const(size, before + after)).collect();
    let whole = Place { buffer: r.alloc(element, &sizes), offset: r.index(0), sizes };
    let border = r.constant(element, padding.fill_bits);
    // The border is shared among the threads as the inside will be, so that its lines stay with one core.
    let total = r.product(&whole.sizes);
    let work = r.mul_const(total, WORK_PER_ELEMENT);
    let tasks = tasks_for(r, work);
    let tasks = one_per_thread(r, tasks);
    unless_empty(r, &whole.sizes, |r| {
        run_tasks(r, tasks, |r, task| {
            let own = share(r, total, task, tasks);
            for (axis, &amounts) in padding.amounts.iter().enumerate().filter(|(_, amounts)| **amounts != [0, 0]) {
                fill_border(r, &whole, axis, amounts, own, border);
            }
        })
    });
    let corner: Values = padding.amounts.iter().map(|&[before, _]| r.index(before)).collect();
    let offset = whole.address(r, &corner);
    define(r, padding.padded, whole.clone());
    Some(Place { offset, ..whole })
}

/// Fills the part of one axis's border that is in `own`. The end of a line and the start of the next are one run.
fn fill_border(r: &mut Lowering, whole: &Place, axis: usize, [before, after]: [i64; 2], own: Span, border: Value) {
    let step = r.product(&whole.sizes[axis + 1..]);
    let (length, back, forward) = (r.mul(whole.sizes[axis], step), r.mul_const(step, after), r.mul_const(step, before));
    let last = r.div_ceil(own.end, length);
    let joints = Span { start: r.binary(Binary::DivU, own.start, length), end: r.add_const(last, 1) };
    r.each(LoopKind::Sequential, joints, |r, joint| {
        let middle = r.mul(joint, length);
        let (start, end) = (r.sub(middle, back), r.add(middle, forward));
        let run = Span { start: r.max(start, own.start), end: r.min(end, own.end) };
        fill(r, whole.buffer, run, border);
    });
}
