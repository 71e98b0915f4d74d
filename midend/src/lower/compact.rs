//! Lowers `Compact` to two passes: count what each task keeps, then write it to a result of exactly that size.

use isobit_ir::{Binary, Cast, Inst, LoopKind, Scalar};

use super::Lowering;
use super::place::Place;
use super::tasks::{Running, run_tasks, share, task_count};
use crate::nesting::{Nesting, one};

pub fn lower(r: &mut Lowering, inst: Inst) -> Vec<Place> {
    let (old, length, zero) = (r.old, r.operands(inst)[0], r.index(0));
    let tasks = task_count(r, inst, &[length]);
    let (starts, count) = Running { length, tasks, combiner: Binary::Add, init: zero }.starts(r, tasks, |r, index| {
        let keep = r.body(inst, &[index])[0];
        r.cast(Cast::ExtU, keep, Scalar::I64)
    });
    let buffers: Vec<_> = old[inst].results.iter().map(|&result| r.alloc(old.ty(result).element(), &[count])).collect();
    run_tasks(r, tasks, |r, task| {
        let (span, start) = (share(r, length, task, tasks), r.load(starts, task));
        r.carrying_loop(LoopKind::Independent, span, &[start], |r, index, place| {
            let yields = r.body(inst, &[index]);
            let kept = r.cast(Cast::ExtU, yields[0], Scalar::I64);
            let next_place = r.add(place[0], kept);
            r.when(yields[0], |r| {
                buffers.iter().zip(&yields[1..]).for_each(|(&buffer, &element)| r.store(buffer, place[0], element))
            });
            one(next_place)
        });
    });
    buffers.into_iter().map(|buffer| Place { buffer, offset: zero, sizes: one(count) }).collect()
}
