//! Lowers `Compact` to two passes: count what each task keeps, then write it to a result of exactly that size.

use isobit_ir::nesting::{Nesting, one};
use isobit_ir::symbolic::Poly;
use isobit_ir::{Binary, Cast, Inst, LoopKind, Op, Scalar, Value};

use super::Lowering;
use super::place::Place;
use super::shares::share;
use super::tasks::{Running, run_tasks, task_count};
use crate::Rewrite;
use crate::analysis::{op_cost, slice};

const MAX_REPEATED_COST: u32 = 10;

pub fn lower(r: &mut Lowering, inst: Inst) -> Vec<Place> {
    let (old, length, zero) = (r.old, r.operands(inst)[0], r.index(0));
    let (tasks, keep) = (task_count(r, inst, length), old.body_of(inst).yields[0]);
    let flags = is_costly(r, inst, keep).then(|| {
        r.count(Rewrite::StoreFlags);
        let flags = r.alloc(Scalar::I1, &[length]);
        run_tasks(r, tasks, |r, task| {
            let span = share(r, length, task, tasks);
            r.each(LoopKind::Independent, span, |r, index| {
                let flag = r.body(inst, &[index])[0];
                r.store(flags, index, flag);
            });
        });
        flags
    });
    let (starts, count) = Running { length, tasks, combiner: Binary::Add, init: zero }.starts(r, tasks, |r, index| {
        let keep = match flags {
            Some(flags) => r.load(flags, index),
            None => r.body(inst, &[index])[0],
        };
        r.cast(Cast::ExtU, keep, Scalar::I64)
    });
    let buffers: Vec<_> = old[inst].results.iter().map(|&result| r.alloc(old.ty(result).element(), &[count])).collect();
    run_tasks(r, tasks, |r, task| {
        let (span, start) = (share(r, length, task, tasks), r.load(starts, task));
        r.carrying_loop(LoopKind::Independent, span, &[start], |r, index, place| {
            let yields = r.body(inst, &[index]);
            let keep = flags.map_or(yields[0], |flags| r.load(flags, index));
            one(store_if(r, keep, &buffers, place[0], &yields[1..]))
        });
    });
    buffers.into_iter().map(|buffer| Place { buffer, offset: zero, sizes: one(count) }).collect()
}

/// Whether the flag is better stored than computed twice: it is long, or reads elements that are far apart.
fn is_costly(r: &Lowering, inst: Inst, keep: Value) -> bool {
    let (old, index) = (r.old, r.old.body_of(inst).params[0]);
    let insts = slice(old, &r.state.uses, inst, keep);
    let is_scattered = |&inner: &Inst| {
        let (Op::Extract, [_, outer @ .., last]) = (&old[inner].op, &old[inner].operands[..]) else { return false };
        let is_gathered =
            Poly::of(old, *last).atoms().any(|atom| atom != index && r.state.uses.is_inside(old, atom, inst));
        is_gathered || outer.iter().any(|&at| r.state.uses.is_inside(old, at, inst))
    };
    insts.iter().any(is_scattered)
        || insts.iter().map(|&inner| op_cost(old, &old[inner])).sum::<u32>() > MAX_REPEATED_COST
}

/// Writes one element to each buffer if `keep` holds, and gives the next free place. In a loop that carries the
/// place, the vectorizer makes a compress of this.
pub fn store_if(r: &mut Lowering, keep: Value, buffers: &[Value], place: Value, elements: &[Value]) -> Value {
    let kept = r.cast(Cast::ExtU, keep, Scalar::I64);
    let next_place = r.add(place, kept);
    r.when(keep, |r| buffers.iter().zip(elements).for_each(|(&buffer, &element)| r.store(buffer, place, element)));
    next_place
}
