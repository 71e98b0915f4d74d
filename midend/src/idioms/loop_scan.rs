//! Turns a loop that writes element `i` of its tensors in iteration `i` into a `Scan`, or into a `Generate` if no
//! iteration needs another.

use isobit_ir::nesting::{Nesting, one};
use isobit_ir::symbolic::Poly;
use isobit_ir::{Binary, Effect, Function, Inst, Op, Predicate, Value, Values};
use rustc_hash::FxHashMap;

use crate::Rewrite;
use crate::analysis::{User, Uses};
use crate::rewriter::Rewriter;

/// What an instruction that touches a carried tensor does, and the tensor's slot.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Write(usize),
    /// Reads the element about to be written.
    ReadInitial(usize),
    /// Reads element `i - 1`, which only the first iteration finds as it was; or element 0, if `i` is 0.
    ReadPrevious(usize),
}

/// Exact: the iterations run in the same order on the same values, and the loop has no check to lose.
pub fn loop_to_scan(r: &mut Rewriter<Uses>, inst: Inst) -> Option<Values> {
    let old = r.old;
    let (Op::For(_), &[start, _, step, ..]) = (&old[inst].op, &old[inst].operands[..]) else { return None };
    if !matches!((old.const_int(start), old.const_int(step)), (Some(0 | 1), Some(1))) || old.effect(inst) > Effect::Pure
    {
        return None;
    }
    let (body, operands) = (old.body_of(inst), r.operands(inst));
    let (length, inits) = (operands[1], &operands[3..]);
    let mut accesses = FxHashMap::default();
    for (slot, &init) in inits.iter().enumerate().filter(|&(slot, _)| !old.ty(body.yields[slot]).is_scalar()) {
        if r.ty(init).rank() != 1 || r.dim(init, 0) != length {
            return None;
        }
        accesses.extend(tensor_accesses(old, &r.state, inst, slot)?);
    }
    if accesses.is_empty() {
        return None;
    }
    let is_carried = |slot: usize| {
        old.ty(body.yields[slot]).is_scalar() || accesses.values().any(|&access| access == Access::ReadPrevious(slot))
    };
    let iteration = |r: &mut Rewriter<Uses>, index: Value, states: &[Value]| -> Values {
        r.bind(&body.params[..1], &[index]);
        r.bind(&body.params[1..=states.len()], states);
        let mut written = FxHashMap::default();
        for &inner in &body.insts {
            match accesses.get(&inner) {
                None => r.insts(&[inner]),
                Some(&Access::Write(slot)) => drop(written.insert(slot, old[inner].operands[1])),
                Some(&Access::ReadPrevious(slot)) => r.bind(&old[inner].results, &[states[slot]]),
                Some(&Access::ReadInitial(slot)) => {
                    let element = r.extract(inits[slot], &[index]);
                    r.bind(&old[inner].results, &[element]);
                }
            }
        }
        body.yields.iter().enumerate().map(|(slot, &value)| r.get(*written.get(&slot).unwrap_or(&value))).collect()
    };
    let emit_body = |r: &mut Rewriter<Uses>, index: Value, states: &[Value]| -> Values {
        let is_skipped = r.compare(Predicate::LtS, index, operands[0]);
        r.branch(is_skipped, |r, is_skipped| {
            if !is_skipped {
                return iteration(r, index, states);
            }
            inits.iter().map(|&init| if r.ty(init).is_scalar() { init } else { r.extract(init, &[index]) }).collect()
        })
    };
    if !(0..inits.len()).any(is_carried) {
        r.count(Rewrite::LoopToGenerate);
        return Some(r.nest(Op::Generate { rank: 1 }, &[length], |r, index| emit_body(r, index[0], &[])));
    }
    r.count(Rewrite::LoopToScan);
    let (zero, last) = (r.index(0), r.add_const(length, -1));
    let runs = r.compare(Predicate::LtS, zero, length);
    let element_or = |r: &mut Rewriter<Uses>, tensor: Value, index: Value, otherwise: Value| {
        r.when_else(runs, &[otherwise], |r| one(r.extract(tensor, &[index])))[0]
    };
    let mut scan_operands = one(length);
    for &init in inits {
        let ty = r.ty(init);
        let unused = r.constant(ty.element(), 0);
        scan_operands.push(if ty.is_scalar() { init } else { element_or(r, init, zero, unused) });
    }
    let scan = Op::Scan { rank: 1, axis: 0, reverse: false };
    let states = r.nest(scan, &scan_operands, |r, params| emit_body(r, params[0], &params[1..]));
    let results = states.into_iter().zip(inits);
    Some(
        results
            .map(|(state, &init)| if r.ty(init).is_scalar() { element_or(r, state, last, init) } else { state })
            .collect(),
    )
}

/// Every use of the carried tensor in `slot`, if each is an [`Access`] in the loop's own region.
fn tensor_accesses(func: &Function, uses: &Uses, for_loop: Inst, slot: usize) -> Option<Vec<(Inst, Access)>> {
    let (region, body) = (func[for_loop].regions[0], func.body_of(for_loop));
    let (index, tensor, updated) = (body.params[0], body.params[1 + slot], body.yields[slot]);
    let write =
        func.values[updated].inst.filter(|&write| func[write].op == Op::Insert && func[write].operands[0] == tensor)?;
    if uses.users(updated) != [User::Yield(region)] || func[write].operands[2] != index {
        return None;
    }
    let is_previous = |value: Value| Some(Poly::of(func, value)) == Poly::atom(index).offset(-1);
    let accesses = uses.users(tensor).iter().map(|&user| {
        let User::Inst(inst) = user else { return None };
        let access = match (&func[inst].op, &func[inst].operands[..]) {
            _ if uses.region(inst) != region => return None,
            _ if inst == write => Access::Write(slot),
            (Op::Extract, &[_, at]) if at == index => Access::ReadInitial(slot),
            (Op::Extract, &[_, at]) if is_previous(at) => Access::ReadPrevious(slot),
            (Op::Extract, &[_, at]) => match func.definition(at)? {
                (Op::Binary(Binary::MaxS), &[a, b]) if is_previous(a) && func.const_int(b) == Some(0) => {
                    Access::ReadPrevious(slot)
                }
                _ => return None,
            },
            _ => return None,
        };
        Some((inst, access))
    });
    accesses.collect()
}
