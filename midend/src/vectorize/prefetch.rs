//! Prefetches where the processor's own would come too late.

use isobit_ir::symbolic::Poly;
use isobit_ir::{Effect, Function, Inst, Op, Predicate, Value};

use super::forms::{Form, Forms, Stride};
use super::lanes::Lanes;
use super::memory::Access;
use crate::analysis::{Uses, loop_axes, slice};
use crate::{CACHE_LINE, Rewrite};

/// In bytes: how far ahead along a row, and the least step down a column that the processor does not follow.
const DISTANCE: usize = 4096;
const MIN_COLUMN_STEP: usize = 1024;
/// How far ahead down a long column.
const ROWS_AHEAD: i64 = 24;
/// The lines of a column this short are still in the cache when the strips beside it come.
const SHORT_COLUMN: i64 = 256;
const STRIPS_AHEAD: usize = 2;
/// How far ahead among rows that indices pick.
const PICKS_AHEAD: i64 = 12;

/// One access of the loop's body for each run of memory that it walks. Left out are those that are in the cache or
/// soon end: the task's own buffers, small constants, a row that every trip of the loop around reads, and a row that
/// an index picks. The processor keeps up with a short body's stores, and with its shuffled loads.
pub fn streams(func: &Function, uses: &Uses, forms: &Forms, loop_inst: Inst, is_long: bool) -> Vec<Inst> {
    let task = uses.ancestors(loop_inst, func.body).find(|&around| func[around].op == Op::Parallel);
    let outer_loop = uses.ancestors(loop_inst, func.body).find(|&around| matches!(func[around].op, Op::For(_)));
    let is_picked = |atom: Value| {
        outer_loop.is_some_and(|outer| {
            uses.is_inside(func, atom, outer)
                && slice(func, uses, outer, atom).iter().any(|&inst| func[inst].op == Op::Load)
        })
    };
    let mut found: Vec<(Inst, Poly)> = Vec::new();
    func.walk(func[loop_inst].regions[0], &mut |inst| {
        let (Op::Load | Op::Store, &[buffer, address, ..]) = (&func[inst].op, &func[inst].operands[..]) else { return };
        let is_cached = match func.definition(buffer) {
            Some((Op::Constant(data), _)) => data.0.len() <= 64 * DISTANCE,
            Some((Op::StackAlloc(_), _)) => true,
            _ => task.is_some_and(|task| uses.is_inside(func, buffer, task)),
        };
        let is_shuffled = matches!(Access::by_form(forms.form(address)), Access::Shuffled(_));
        let is_repeated = outer_loop.is_some() && address == func.body_of(loop_inst).params[0];
        let address = Poly::of(func, address);
        if is_cached
            || is_repeated
            || address.atoms().any(is_picked)
            || !is_long && (is_shuffled || func[inst].op == Op::Store)
        {
            return;
        }
        let is_beside = |(other, start): &(Inst, Poly)| {
            let distance = address.minus(start).and_then(|distance| distance.as_constant());
            func[*other].operands[0] == buffer
                && distance.is_some_and(|distance| distance.unsigned_abs() < DISTANCE as u64)
        };
        if !found.iter().any(is_beside) {
            found.push((inst, address));
        }
    });
    found.into_iter().map(|(inst, _)| inst).collect()
}

impl Lanes<'_, '_> {
    /// For an access whose lanes are `stride` elements apart.
    pub fn prefetch(&mut self, access: Inst, stride: i64) -> Option<()> {
        let operands = &self.r.old[access].operands;
        let (buffer, first) = (self.r.get(operands[0]), self.r.get(operands[1]));
        let (bytes, span) = (self.ty(buffer).element().bytes(), self.plan.lanes * stride.unsigned_abs() as usize);
        let distance = match self.plan.prefetched.contains(&access) {
            true => self.index((DISTANCE / bytes) as i64 * stride.signum()),
            false => self.column_distance(first, bytes, (STRIPS_AHEAD * span).max(4 * CACHE_LINE / bytes))?,
        };
        let ahead = self.add(first, distance);
        for offset in (0..span).step_by(CACHE_LINE / bytes) {
            let line = self.add_const(ahead, offset as i64);
            let op = if self.r.old[access].op == Op::Store { Op::Claim } else { Op::Prefetch };
            self.inst(op, &[buffer, line], &[]);
        }
        Some(())
    }

    /// For an inner loop that loads an index and reads that row: works out the row of a later iteration.
    pub fn prefetch_picked_rows(&mut self, inner: Inst, index: Value) {
        let (old, forms, body) = (self.r.old, &self.plan.forms, self.r.old.body_of(inner));
        let is_plain = |inst: &Inst| old[*inst].op.effect() == Effect::Speculatable;
        let (Some(&pick), Some((_, end))) =
            (body.insts.iter().find(|inst| !is_plain(inst)), loop_axes(old, inner).next())
        else {
            return;
        };
        // No check guards the first load, so it is in range in every iteration.
        let counts_up = !matches!(old[inner].op, Op::For(_)) || old.const_int(old[inner].operands[2]) == Some(1);
        if old[pick].op != Op::Load || forms.is_per_lane(pick) || !counts_up || old.effect(inner) == Effect::Writes {
            return;
        }
        for &row in body.insts.iter().filter(|&&inst| old[inst].op == Op::Load) {
            let (buffer, address) = (old[row].operands[0], old[row].operands[1]);
            let insts = slice(old, self.r.state.planner.uses(), inner, address);
            if forms.form(address) != Form::Strided(Stride::Const(1))
                || !insts.contains(&pick)
                || !insts.iter().all(|inst| *inst == pick || is_plain(inst))
            {
                continue;
            }
            self.r.count(Rewrite::PrefetchPicks);
            let end = self.r.get(end);
            let (later, last) = (self.add_const(index, PICKS_AHEAD), self.add_const(end, -1));
            let later = self.r.min(later, last);
            self.r.bind(&body.params[..1], &[later]);
            self.insts(&insts);
            let (buffer, first, bytes) = (self.r.get(buffer), self.r.get(address), old.ty(buffer).element().bytes());
            // A row that is not aligned ends in one more line.
            for offset in (0..self.plan.lanes).step_by(CACHE_LINE / bytes).chain([self.plan.lanes - 1]) {
                let line = self.add_const(first, offset as i64);
                self.inst(Op::Prefetch, &[buffer, line], &[]);
            }
        }
    }

    /// For a gather along a column, which fills the processor's window with too few of its lines.
    pub fn prefetch_lanes(&mut self, access: Inst) {
        let (buffer, address) = (self.r.old[access].operands[0], self.r.old[access].operands[1]);
        if !self.plan.prefetched.contains(&access) || !matches!(self.plan.forms.form(address), Form::Strided(_)) {
            return;
        }
        let (buffer, first, stride, lanes) =
            (self.r.get(buffer), self.r.get(address), self.stride(address), self.plan.lanes as i64);
        for lane in STRIPS_AHEAD as i64 * lanes..(STRIPS_AHEAD as i64 + 1) * lanes {
            let distance = self.mul_const(stride, lane);
            let line = self.add(first, distance);
            self.inst(Op::Prefetch, &[buffer, line], &[]);
        }
    }

    /// Where an inner loop walks down a column: further down a long one, and `beside` a short one.
    fn column_distance(&mut self, first: Value, bytes: usize, beside: usize) -> Option<Value> {
        let (inner, index) = self.inner_loop?;
        let (step, _) = self.poly(first).linear_in(self.poly(index).atoms().max()?)?;
        if step.as_constant().is_some_and(|step| step.unsigned_abs() < (MIN_COLUMN_STEP / bytes) as u64) {
            return None;
        }
        let (below, (_, rows)) = (self.materialize(&step.scaled(ROWS_AHEAD)?)?, loop_axes(self.r.old, inner).next()?);
        let (rows, short, beside) = (self.r.get(rows), self.index(SHORT_COLUMN), self.index(beside as i64));
        // A transposing loop gets through its rows too quickly for a prefetch down the column to arrive.
        if self.plan.transposed.contains_key(&inner) {
            return Some(beside);
        }
        let is_short = self.compare(Predicate::LeS, rows, short);
        Some(self.select(is_short, beside, below))
    }
}
