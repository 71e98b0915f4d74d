//! Lowers `Compact` to two passes: count what each task keeps, then write it to a result of exactly that size.

use isobit_ir::{Binary, Cast, Inst, LoopKind, Scalar, Value};

use super::Lowering;
use super::place::Place;
use super::tasks::{Running, run_tasks, share, task_count};
use crate::nesting::{Nesting, one};

pub fn lower(r: &mut Lowering, inst: Inst) -> Vec<Place> {
    let (old, length, zero) = (r.old, r.operands(inst)[0], r.index(0));
    let tasks = task_count(r, inst, length);
    let (starts, count) = Running { length, tasks, combiner: Binary::Add, init: zero }.starts(r, tasks, |r, index| {
        let keep = r.body(inst, &[index])[0];
        r.cast(Cast::ExtU, keep, Scalar::I64)
    });
    let buffers: Vec<_> = old[inst].results.iter().map(|&result| r.alloc(old.ty(result).element(), &[count])).collect();
    run_tasks(r, tasks, |r, task| {
        let (span, start) = (share(r, length, task, tasks), r.load(starts, task));
        r.carrying_loop(LoopKind::Independent, span, &[start], |r, index, place| {
            let yields = r.body(inst, &[index]);
            one(store_if(r, yields[0], &buffers, place[0], &yields[1..]))
        });
    });
    buffers.into_iter().map(|buffer| Place { buffer, offset: zero, sizes: one(count) }).collect()
}

/// Writes one element to each buffer if `keep` holds, and gives the next free place. In a loop that carries the
/// place, the vectorizer makes a compress of this.
pub fn store_if(r: &mut Lowering, keep: Value, buffers: &[Value], place: Value, elements: &[Value]) -> Value {
    let kept = r.cast(Cast::ExtU, keep, Scalar::I64);
    let next_place = r.add(place, kept);
    r.when(keep, |r| buffers.iter().zip(elements).for_each(|(&buffer, &element)| r.store(buffer, place, element)));
    next_place
}
