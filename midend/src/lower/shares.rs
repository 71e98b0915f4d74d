//! Which indices belong to a task.

use isobit_ir::nesting::{Nesting, Span};
use isobit_ir::{Binary, Predicate, Unary, Value, Values};

use super::Lowering;

/// Long ranges are cut at multiples of this, which keeps vectors whole and cache lines unshared.
const CUT_ALIGNMENT: i64 = 64;
const VECTOR_ELEMENTS: i64 = 16;

/// The part of `0..size` that belongs to a task. Parts may be empty.
pub fn share(r: &mut Lowering, size: Value, task: Value, tasks: Value) -> Span {
    let any = r.index(1);
    share_in_steps(r, size, task, tasks, any)
}

/// [`share`], with cuts at multiples of `step`, which is a power of two up to [`CUT_ALIGNMENT`].
fn share_in_steps(r: &mut Lowering, size: Value, task: Value, tasks: Value, step: Value) -> Span {
    if r.const_int(tasks) == Some(1) {
        return r.up_to(size);
    }
    let (long, aligned, any) =
        (r.mul_const(tasks, 16 * CUT_ALIGNMENT), r.index(CUT_ALIGNMENT - 1), r.add_const(step, -1));
    let is_long = r.compare(Predicate::LeS, long, size);
    let slack = r.select(is_long, aligned, any);
    let (mask, next) = (r.not(slack), r.add_const(task, 1));
    let [start, end] = [task, next].map(|task| {
        let scaled = r.mul(size, task);
        let cut = r.binary(Binary::DivU, scaled, tasks);
        let padded = r.add(cut, slack);
        r.and(padded, mask)
    });
    Span { start, end: r.min(end, size) }
}

/// A task's range on each axis. The first axis is cut as far as it divides evenly, so that one op after another gives
/// the same part of a batch to the same thread. Each part is then cut along one axis.
pub fn share_of_axes(r: &mut Lowering, sizes: &[Value], has_vectors: bool, task: Value, tasks: Value) -> Vec<Span> {
    let (&[first, _, ..], false) = (sizes, r.const_int(tasks) == Some(1)) else {
        return cut_one_axis(r, sizes, has_vectors, task, tasks);
    };
    let either = r.or(first, tasks);
    let halvings = r.unary(Unary::TrailingZeros, either);
    let [length, part_tasks] = [first, tasks].map(|count| r.binary(Binary::ShrU, count, halvings));
    let [part, part_task] = [Binary::DivU, Binary::RemU].map(|op| r.binary(op, task, part_tasks));
    let mut spans = cut_one_axis(r, &[&[length], &sizes[1..]].concat(), has_vectors, part_task, part_tasks);
    let start = r.mul(part, length);
    spans[0] = Span { start: r.add(start, spans[0].start), end: r.add(start, spans[0].end) };
    spans
}

/// Cuts the first that can be shared evenly, or nearly so, or else the longest.
/// If vectors run along the last one, it counts in vectors.
fn cut_one_axis(r: &mut Lowering, sizes: &[Value], has_vectors: bool, task: Value, tasks: Value) -> Vec<Span> {
    let [zero, single, last_step] =
        [0, 1, if has_vectors { VECTOR_ELEMENTS } else { 1 }].map(|constant| r.index(constant));
    let Some((&last, others)) = sizes.split_last() else { return Vec::new() };
    if others.is_empty() {
        return vec![share_in_steps(r, last, task, tasks, last_step)];
    }
    let (plenty, vectors) = (r.mul_const(tasks, 8), r.div_ceil(last, last_step));
    let merit = |&size: &Value| {
        let left_over = r.binary(Binary::RemU, size, tasks);
        let (is_even, capped) = (r.compare(Predicate::Eq, left_over, zero), r.min(size, plenty));
        r.select(is_even, plenty, capped)
    };
    let mut merits: Values = others.iter().map(merit).collect();
    merits.push(r.min(vectors, plenty));
    let best = merits.iter().fold(zero, |best, &merit| r.max(best, merit));
    let is_shared = r.const_int(tasks) != Some(1);
    let (mut is_open, mut cut_size, mut is_cut) = (r.bool(is_shared), zero, Values::new());
    for (&size, &merit) in sizes.iter().zip(&merits) {
        let is_best = r.compare(Predicate::Eq, merit, best);
        let is_this = r.and(is_open, is_best);
        is_open = r.binary(Binary::Xor, is_open, is_this);
        cut_size = r.select(is_this, size, cut_size);
        is_cut.push(is_this);
    }
    let step = r.select(is_cut[others.len()], last_step, single);
    let cut = share_in_steps(r, cut_size, task, tasks, step);
    let spans = sizes.iter().zip(is_cut);
    spans
        .map(|(&size, is_cut)| Span { start: r.select(is_cut, cut.start, zero), end: r.select(is_cut, cut.end, size) })
        .collect()
}
