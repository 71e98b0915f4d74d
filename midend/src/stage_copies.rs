//! Stages what a loop nest reads and writes through dense local buffers: copy in, run the nest, copy out.
//!
//! This is not part of the pipeline, since caches make it a loss on a CPU outside contractions. It stands for
//! mlir-opt's `-affine-data-copy-generate`.

use isobit_ir::nesting::{Nesting, Span};
use isobit_ir::{Effect, Inst, LoopKind, Module, Op, Predicate, Value, Values};
use rustc_hash::FxHashMap;

use crate::Context;
use crate::analysis::memory::{accesses, may_conflict};
use crate::analysis::{Uses, slice};
use crate::rewriter::{Rewriter, rebuild_each};

struct State {
    uses: Uses,
    /// The accesses of the nest being built.
    staged: FxHashMap<Inst, Footprint>,
}

type Stager<'a> = Rewriter<'a, State>;

/// The elements that one access touches: one for each iteration of the loops that its address depends on.
#[derive(Clone)]
struct Footprint {
    local: Value,
    /// Each of those loops' old index and new range, outermost first.
    loops: Vec<(Value, Span)>,
    sizes: Values,
    /// Whether the access runs at all.
    runs: Value,
}

/// Exact: a staged access runs in every iteration, and nothing else in the nest can write what it touches, or touch
/// what it writes. The copies stand right at the nest, so below everything that its addresses are computed from.
pub fn stage_copies(module: &mut Module, context: &mut Context) {
    rebuild_each(module, |func| {
        Some(Rewriter::new(func, context, State { uses: Uses::of(func), staged: FxHashMap::default() }, rule).run())
    });
}

fn rule(r: &mut Stager, inst: Inst) -> Option<Values> {
    let old = r.old;
    if let Some(footprint) = r.state.staged.get(&inst).cloned() {
        let mut operands = r.operands(inst);
        (operands[0], operands[1]) = (footprint.local, local_address(r, &footprint));
        return Some(r.inst(old[inst].op.clone(), &operands, &old.types(&old[inst].results)));
    }
    let is_outermost_nest = is_counted_loop(&old[inst].op) && r.state.staged.is_empty();
    // A check in the nest could be what makes an access safe.
    let accesses = is_outermost_nest.then(|| accesses(old, inst, Effect::Pure))??;
    let is_undisturbed =
        |&&access: &&Inst| accesses.iter().all(|&other| other == access || !may_conflict(old, access, other));
    let mut staged = Vec::new();
    for &access in accesses.iter().filter(is_undisturbed) {
        staged.extend(footprint(r, inst, access).map(|footprint| (access, footprint)));
    }
    staged
        .iter()
        .filter(|(access, _)| old[*access].op == Op::Load)
        .for_each(|(load, footprint)| transfer(r, inst, *load, footprint));
    r.state.staged.extend(staged.iter().cloned());
    let results = r.copy(inst);
    r.state.staged.clear();
    staged
        .iter()
        .filter(|(access, _)| old[*access].op == Op::Store)
        .for_each(|(store, footprint)| transfer(r, inst, *store, footprint));
    Some(results)
}

fn is_counted_loop(op: &Op) -> bool {
    matches!(op, Op::For(_) | Op::Reduce(..) | Op::ArgMax)
}

fn footprint(r: &mut Stager, nest: Inst, access: Inst) -> Option<Footprint> {
    let (old, uses) = (r.old, &r.state.uses);
    let mut around: Vec<Inst> = uses.ancestors(access, uses.region(nest)).collect();
    around.reverse();
    let is_outside = |&value: &Value| !uses.is_inside(old, value, nest);
    let is_plain_loop = |&inst: &Inst| {
        let has_unit_step = old[inst].operands.get(2).is_none_or(|&step| old.const_int(step) == Some(1));
        is_counted_loop(&old[inst].op) && has_unit_step && old[inst].operands.iter().take(2).all(is_outside)
    };
    let (buffer, address) = (old[access].operands[0], old[access].operands[1]);
    let is_scalar =
        old[access].operands[1..].iter().chain(&old[access].results).all(|&value| old.ty(value).is_scalar());
    if !is_scalar || !is_outside(&buffer) || !around.iter().all(is_plain_loop) {
        return None;
    }
    let insts = slice(old, uses, nest, address);
    let inputs: Values = insts.iter().flat_map(|&inst| old[inst].operands.iter().copied()).chain([address]).collect();
    let is_carried = |value: &Value| around.iter().any(|&inst| old.body_of(inst).params[1..].contains(value));
    if inputs.iter().any(is_carried) || insts.iter().any(|&inst| old[inst].op.effect() != Effect::Speculatable) {
        return None;
    }

    let (zero, mut runs, mut loops) = (r.index(0), r.bool(true), Vec::new());
    for inst in around {
        let (index, bounds) = (old.body_of(inst).params[0], &old[inst].operands);
        let span = match bounds[..] {
            [end] => Span { start: zero, end: r.get(end) },
            _ => Span { start: r.get(bounds[0]), end: r.get(bounds[1]) },
        };
        let has_iterations = r.compare(Predicate::LtS, span.start, span.end);
        runs = r.and(runs, has_iterations);
        loops.extend(inputs.contains(&index).then_some((index, span)));
    }
    let size = |&(_, span): &(Value, Span)| {
        let length = r.sub(span.end, span.start);
        r.select(runs, length, zero)
    };
    let sizes: Values = loops.iter().map(size).collect();
    Some(Footprint { local: r.alloc(old.ty(buffer).element(), &sizes), loops, sizes, runs })
}

fn local_address(r: &mut Stager, footprint: &Footprint) -> Value {
    let offset = |&(index, span): &(Value, Span)| {
        let index = r.get(index);
        r.sub(index, span.start)
    };
    let offsets: Values = footprint.loops.iter().map(offset).collect();
    r.linearize(&offsets, &footprint.sizes)
}

/// Copies a load's footprint in, or a store's out. The order is the nest's, so the last store to a place still wins.
fn transfer(r: &mut Stager, nest: Inst, access: Inst, footprint: &Footprint) {
    fn for_each_element(r: &mut Stager, loops: &[(Value, Span)], copy: &dyn Fn(&mut Stager)) {
        let Some((&(old_index, span), inner)) = loops.split_first() else { return copy(r) };
        r.each(LoopKind::Sequential, span, |r, index| {
            r.bind(&[old_index], &[index]);
            for_each_element(r, inner, copy);
        });
    }
    let data = &r.old[access];
    r.when(footprint.runs, |r| {
        for_each_element(r, &footprint.loops, &|r| {
            r.insts(&slice(r.old, &r.state.uses, nest, data.operands[1]));
            let (far, near) =
                ((r.get(data.operands[0]), r.get(data.operands[1])), (footprint.local, local_address(r, footprint)));
            let (from, to) = if data.op == Op::Load { (far, near) } else { (near, far) };
            let element = r.load(from.0, from.1);
            r.store(to.0, to.1, element);
        });
    });
}
