//! Cuts the vectorized loop into strips of one vector's lanes.

use isobit_ir::nesting::{Nesting, Span};
use isobit_ir::{Inst, LoopKind, Op, Predicate, Value, Values};

use super::Vectorizer;
use super::lanes::Lanes;
use super::plan::Plan;
use crate::Rewrite;

pub fn vector_loop(r: &mut Vectorizer, inst: Inst, plan: &Plan) -> Values {
    r.count(Rewrite::VectorLoop);
    let (body, operands) = (r.old.body_of(inst), r.operands(inst));
    let span = Span { start: operands[0], end: operands[1] };
    let (trips, least) = (r.sub(span.end, span.start), r.index(plan.least_trips));
    let is_few = if plan.least_trips > 0 { r.compare(Predicate::LtS, trips, least) } else { r.bool(false) };
    r.branch(is_few, |r, is_few| {
        if is_few {
            r.count(Rewrite::FewLanes);
            return r.copy(inst);
        }
        for_each_strip(r, inst, plan, span, &operands[3..], |lanes, totals| {
            lanes.totals = body.params[1..].iter().copied().zip(totals.iter().copied()).collect();
            lanes.insts(&body.insts);
            std::mem::take(&mut lanes.next_totals).into_values().collect()
        })
    })
}

/// Runs `strip` for each vector of iterations of `inst`, with its index bound. The last strip is masked.
pub fn for_each_strip<'a>(
    r: &mut Vectorizer<'a>,
    inst: Inst,
    plan: &Plan,
    span: Span,
    inits: &[Value],
    strip: impl Fn(&mut Lanes<'_, 'a>, &[Value]) -> Values,
) -> Values {
    let (index, step) = (r.old.body_of(inst).params[0], r.index(plan.lanes as i64));
    let kind = if let Op::For(kind) = r.old[inst].op { kind } else { LoopKind::Sequential };
    let run = |r: &mut Vectorizer<'a>, first: Value, is_masked: bool, carried: &[Value]| {
        let left = is_masked.then(|| r.sub(span.end, first));
        strip(&mut Lanes::new(r, plan, index, first, left), carried)
    };
    let end = r.max(span.end, span.start);
    let (count, whole_mask) = (r.sub(end, span.start), r.index(-(plan.lanes as i64)));
    let whole_count = r.and(count, whole_mask);
    let whole_end = r.add(span.start, whole_count);
    let has_rest = r.compare(Predicate::Ne, whole_count, count);
    // A single loop steps past its end, which could overflow in a loop of the source's own.
    let may_overshoot = r.old[inst].op != Op::For(LoopKind::Sequential);
    let is_one_strip = r.proves_at_most(span.end, -(plan.lanes as i64), span.start);
    if (is_one_strip || !plan.has_unmasked_loop) && may_overshoot && r.const_bits(has_rest) != Some(0) {
        return r.stepped_loop(kind, span, step, inits, |r, first, carried| run(r, first, true, carried));
    }
    let whole = Span { start: span.start, end: whole_end };
    let carried = r.stepped_loop(kind, whole, step, inits, |r, first, carried| run(r, first, false, carried));
    r.when_else(has_rest, &carried, |r| run(r, whole_end, true, &carried))
}
