//! Accesses that are contiguous along an inner loop, and far apart across the lanes.
//!
//! The inner loop runs in chunks of as many iterations as there are lanes. A chunk's elements form a square, which
//! is moved between memory and a tile on the stack a row at a time and transposed in registers. That serves
//! transposes, float scans along rows, and products of a matrix and a vector.

use isobit_ir::{Function, Inst, LoopKind, Op, Value, Values};

use super::forms::{Form, Forms, Stride};
use super::lanes::Lanes;
use super::memory::MAX_SHUFFLED_STRIDE;
use super::tile::Mover;
use crate::Rewrite;
use crate::analysis::Uses;
use crate::analysis::memory::may_conflict;
use crate::nesting::{Nesting, Span};

pub const MAX_TILE_LANES: usize = 16;
/// In a shorter loop most of a tile would be empty.
const MIN_TRIPS: i64 = 8;

/// The accesses of `inner` that can go through tiles, where `across` is for the vectorized loop around it.
pub fn transposed_accesses(func: &Function, uses: &Uses, across: &Forms, inner: Inst) -> Vec<Inst> {
    let (&Op::For(kind), &[_, end, step, ..]) = (&func[inner].op, &func[inner].operands[..]) else { return Vec::new() };
    let (region, body) = (func[inner].regions[0], func.body_of(inner));
    // A chunk is read before its iterations run and written after them: nothing in them may guard or see that.
    let mut accesses = Vec::new();
    func.walk(region, &mut |inst| accesses.extend(matches!(func[inst].op, Op::Load | Op::Store).then_some(inst)));
    let is_alone = |access: Inst| {
        let is_promised_apart =
            |other: Inst| kind == LoopKind::Independent && func[other].operands[0] != func[access].operands[0];
        accesses.iter().all(|&other| other == access || !may_conflict(func, access, other) || is_promised_apart(other))
    };
    if func.const_int(step) != Some(1)
        || func.const_int(end).is_some_and(|end| end < MIN_TRIPS)
        || func.contains(region, &|inst| matches!(inst.op, Op::Assert(_)))
    {
        return Vec::new();
    }
    let along = Forms::of(func, inner);
    let qualifies = |&access: &Inst| {
        let address = func[access].operands[1];
        let is_far_apart = match across.form(address) {
            Form::Strided(Stride::Const(stride)) => stride.unsigned_abs() > MAX_SHUFFLED_STRIDE as u64,
            form => form == Form::Strided(Stride::Unknown),
        };
        is_far_apart
            && along.form(address) == Form::Strided(Stride::Const(1))
            && uses.region(access) == region
            && is_alone(access)
            && address_insts(func, inner, address)
                .is_some_and(|insts| insts.iter().all(|inst| body.insts.contains(inst)))
    };
    accesses.iter().copied().filter(qualifies).collect()
}

/// The instructions in the body of `inner` that compute `address`, in order, if all are plain arithmetic.
fn address_insts(func: &Function, inner: Inst, address: Value) -> Option<Vec<Inst>> {
    let mut needed = vec![address];
    let mut insts = Vec::new();
    for &inst in func.body_of(inner).insts.iter().rev() {
        if func[inst].results.iter().any(|result| needed.contains(result)) {
            matches!(func[inst].op, Op::Binary(_) | Op::Select).then_some(())?;
            needed.extend(&func[inst].operands);
            insts.insert(0, inst);
        }
    }
    Some(insts)
}

impl Lanes<'_, '_> {
    pub fn transposing_loop(&mut self, inst: Inst) -> Values {
        self.r.count(Rewrite::TransposedAccess);
        let (old, plan) = (self.r.old, self.plan);
        let (operands, accesses) = (&old[inst].operands, &plan.transposed[&inst]);
        let (span, inits) =
            (Span { start: self.r.get(operands[0]), end: self.r.get(operands[1]) }, self.vectors(&operands[3..]));
        let width = self.index(plan.lanes as i64);
        let tile_op = Op::StackAlloc((plan.lanes * plan.lanes) as u32);
        let tiles: Values =
            accesses.iter().map(|&access| self.op(tile_op.clone(), &[], old.ty(old[access].operands[0]))).collect();
        self.stepped_loop(LoopKind::Sequential, span, width, &inits, |lanes, first, carried| {
            let left = lanes.sub(span.end, first);
            let length = lanes.min(left, width);
            let transfer = |lanes: &mut Self, op: Op| {
                for (&access, &tile) in accesses.iter().zip(&tiles).filter(|&(&access, _)| old[access].op == op) {
                    let (buffer, address) = (old[access].operands[0], old[access].operands[1]);
                    lanes.r.bind(&old.body_of(inst).params[..1], &[first]);
                    lanes.insts(&address_insts(old, inst, address).expect("the plan checked it"));
                    let arguments =
                        [lanes.r.get(buffer), lanes.r.get(address), lanes.stride(address), tile, lanes.count, length];
                    // There are more rows in memory than the processor's own prefetcher follows. But a plain
                    // transpose measures slower if its stores are prefetched.
                    let mover = Mover {
                        element: old.ty(buffer).element(),
                        width: plan.lanes,
                        loads: op == Op::Load,
                        prefetches: op == Op::Load || !inits.is_empty(),
                    };
                    let helper = lanes.r.state.helpers.get(&mover.name(), |b| mover.build(b));
                    lanes.inst(Op::Call(helper), &arguments, &[]);
                }
            };
            transfer(lanes, Op::Load);
            let chunk = lanes.up_to(length);
            let carried = lanes.carrying_loop(LoopKind::Sequential, chunk, carried, |lanes, row, carried| {
                let (offset, index) = (lanes.mul(row, width), lanes.add(first, row));
                lanes.tile_rows.extend(accesses.iter().zip(&tiles).map(|(&access, &tile)| (access, (tile, offset))));
                lanes.iteration(inst, index, carried)
            });
            transfer(lanes, Op::Store);
            carried
        })
    }
}
