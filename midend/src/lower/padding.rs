//! Puts a tensor in the middle of its padded copy, so that only the border is left to write.

use isobit_ir::{LoopKind, Value, Values};

use super::Lowering;
use super::place::{Place, define, fill, result_sizes};
use crate::Rewrite;
use crate::nesting::{Nesting, Span};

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
    for (axis, &[before, after]) in padding.amounts.iter().enumerate().filter(|(_, amounts)| **amounts != [0, 0]) {
        let (lines, step) = (r.product(&whole.sizes[..axis]), r.product(&whole.sizes[axis + 1..]));
        let (length, total) = (r.mul(whole.sizes[axis], step), r.product(&whole.sizes));
        let (reach_after, reach_before) = (r.mul_const(step, before), r.mul_const(step, after));
        // The end of a line and the start of the next are one run.
        let (has_elements, joints, none) = (r.all_positive(&whole.sizes), r.add_const(lines, 1), r.index(0));
        let joints = Span { start: none, end: r.select(has_elements, joints, none) };
        r.each(LoopKind::Sequential, joints, |r, joint| {
            let middle = r.mul(joint, length);
            let (start, end) = (r.sub(middle, reach_before), r.add(middle, reach_after));
            let run = Span { start: r.max(start, none), end: r.min(end, total) };
            fill(r, whole.buffer, run, border);
        });
    }
    let corner: Values = padding.amounts.iter().map(|&[before, _]| r.index(before)).collect();
    let offset = whole.address(r, &corner);
    define(r, padding.padded, whole.clone());
    Some(Place { offset, ..whole })
}
