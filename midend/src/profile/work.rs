//! Code that works out how many bytes a kernel moves and how many operations it does, at the sizes of a call.

use std::collections::BTreeMap;

use isobit_ir::nesting::one;
use isobit_ir::{Binary, Effect, Function, Inst, InstData, LoopKind, Op, Region, Scalar, Type, Value, Values};
use rustc_hash::FxHashMap;

use super::Instrumenter;
use crate::analysis::{loop_axes, slice, storage};

pub struct Work {
    pub bytes: Value,
    pub operations: Value,
}

/// One reason why an op runs more often than the region around it, or less.
#[derive(Clone, Copy)]
enum Level {
    /// The start and the step, if they are not 0 and 1.
    Loop {
        index: Value,
        end: Value,
        stepping: Option<[Value; 2]>,
    },
    Branch {
        condition: Value,
        holds: bool,
    },
}

/// `results` are the new values of those of `kernel`.
pub fn of(r: &mut Instrumenter, kernel: Inst, results: &[Value]) -> Work {
    let (old, zero, once) = (r.old, r.index(0), r.index(1));
    let mut tally = Tally { r, kernel, indices: FxHashMap::default(), operations: zero, accesses: BTreeMap::new() };
    tally.inst(kernel, &mut Vec::new(), once);
    let Tally { r, operations, accesses, .. } = tally;

    let mut bytes = zero;
    let mut add = |r: &mut Instrumenter, elements: Value, ty: Type| {
        let more = r.mul_const(elements, ty.element().bytes() as i64);
        bytes = r.add(bytes, more);
    };
    for ((memory, _), mut elements) in accesses {
        if old.ty(memory).is_tensor() {
            let all = element_count(r, r.get(memory));
            elements = r.min(elements, all);
        }
        add(r, elements, old.ty(memory));
    }
    for &tensor in r.operands(kernel).iter().chain(results) {
        if r.ty(tensor).is_tensor() {
            let all = element_count(r, tensor);
            add(r, all, r.ty(tensor));
        }
    }
    Work { bytes, operations }
}

fn element_count(r: &mut Instrumenter, tensor: Value) -> Value {
    let sizes = r.dims(tensor);
    r.product(&sizes)
}

struct Tally<'r, 'a> {
    r: &'r mut Instrumenter<'a>,
    kernel: Inst,
    /// The indices of the loops that are being walked.
    indices: FxHashMap<Value, Value>,
    operations: Value,
    /// By tensor or buffer outside the kernel, and by whether they write.
    accesses: BTreeMap<(Value, bool), Value>,
}

impl Tally<'_, '_> {
    fn inst(&mut self, inst: Inst, levels: &mut Vec<Level>, runs: Value) {
        let (old, data) = (self.r.old, &self.r.old[inst]);
        if let Op::Extract | Op::Load | Op::Store = data.op {
            self.access(storage(old, data.operands[0]), data.op == Op::Store, runs);
        }
        let outer = levels.len();
        for (position, &region) in data.regions.iter().enumerate() {
            let stepping = matches!(data.op, Op::For(_)).then(|| [data.operands[0], data.operands[2]]);
            levels.extend(loop_axes(old, inst).map(|(index, end)| Level::Loop { index, end, stepping }));
            levels.extend(
                (data.op == Op::If).then(|| Level::Branch { condition: data.operands[0], holds: position == 0 }),
            );
            self.region(region, levels, matches!(data.op, Op::Reduce(..) | Op::ArgMax));
            levels.truncate(outer);
        }
    }

    fn region(&mut self, region: Region, levels: &mut Vec<Level>, is_combined: bool) {
        let (old, runs) = (self.r.old, self.runs(levels));
        let own: i64 = old[region].insts.iter().map(|&inst| operations_in(old, &old[inst])).sum();
        let more = self.r.mul_const(runs, own + i64::from(is_combined));
        self.operations = self.r.add(self.operations, more);
        old[region].insts.iter().for_each(|&inst| self.inst(inst, levels, runs));
    }

    fn access(&mut self, memory: Value, writes: bool, runs: Value) {
        if self.is_inside(memory) {
            return;
        }
        // A tensor's size caps the sum. A buffer has none, and its accesses are taken to overlap.
        let combiner = if self.r.old.ty(memory).is_tensor() { Binary::Add } else { Binary::MaxS };
        let total = self.accesses.get(&(memory, writes)).map_or(runs, |&before| self.r.binary(combiner, before, runs));
        self.accesses.insert((memory, writes), total);
    }

    /// How often what lies inside `levels` runs. A level that depends on the data counts as once.
    fn runs(&mut self, levels: &[Level]) -> Value {
        let (zero, once) = (self.r.index(0), self.r.index(1));
        let Some((&level, inner)) = levels.split_first() else { return once };
        let times = match level {
            Level::Branch { condition, holds } => self.evaluate(condition).map(|condition| {
                let (then, otherwise) = if holds { (once, zero) } else { (zero, once) };
                self.r.select(condition, then, otherwise)
            }),
            Level::Loop { index, end, stepping } => match self.bounds(end, stepping) {
                Some(bounds) if inner.iter().any(|&level| self.depends_on(level, index)) => {
                    return self.sum_over(index, bounds, inner);
                }
                bounds => bounds.map(|[start, end, step]| {
                    let length = self.r.sub(end, start);
                    let length = self.r.max(length, zero);
                    let padded = self.r.add(length, step);
                    let padded = self.r.sub(padded, once);
                    self.r.binary(Binary::DivU, padded, step)
                }),
            },
        };
        let each = self.runs(inner);
        self.r.mul(times.unwrap_or(once), each)
    }

    fn bounds(&mut self, end: Value, stepping: Option<[Value; 2]>) -> Option<[Value; 3]> {
        let end = self.evaluate(end)?;
        let Some([start, step]) = stepping else { return Some([self.r.index(0), end, self.r.index(1)]) };
        // The checks that make a step positive may not have run.
        let (start, step, least) = (self.evaluate(start)?, self.evaluate(step)?, self.r.index(1));
        Some([start, end, self.r.max(step, least)])
    }

    /// Walks a loop whose iterations differ, such as one over blocks of which the last is short.
    fn sum_over(&mut self, index: Value, [start, end, step]: [Value; 3], inner: &[Level]) -> Value {
        let zero = self.r.index(0);
        let pending = self.r.begin(Op::For(LoopKind::Sequential), &[start, end, step, zero]);
        self.indices.insert(index, pending.params[0]);
        let more = self.runs(inner);
        self.indices.remove(&index);
        let total = self.r.add(pending.params[1], more);
        self.r.finish(pending, &[total])[0]
    }

    fn depends_on(&self, level: Level, index: Value) -> bool {
        let (old, uses) = (self.r.old, &self.r.state.uses);
        let values = match level {
            Level::Loop { end, stepping, .. } => stepping.into_iter().flatten().chain([end]).collect(),
            Level::Branch { condition, .. } => one(condition),
        };
        let uses_index =
            |value| slice(old, uses, self.kernel, value).iter().any(|&inst| old[inst].operands.contains(&index));
        values.into_iter().any(|value| value == index || uses_index(value))
    }

    /// Computes a value of the kernel outside it, if that takes no data.
    fn evaluate(&mut self, value: Value) -> Option<Value> {
        let old = self.r.old;
        if !self.is_inside(value) {
            return Some(self.r.get(value));
        }
        let Some((op, operands)) = old.definition(value) else { return self.indices.get(&value).copied() };
        if op.effect() != Effect::Speculatable {
            return None;
        }
        let operands: Values = operands.iter().map(|&operand| self.evaluate(operand)).collect::<Option<_>>()?;
        Some(self.r.op(op.clone(), &operands, old.ty(value)))
    }

    fn is_inside(&self, value: Value) -> bool {
        self.r.state.uses.is_inside(self.r.old, value, self.kernel)
    }
}

/// Arithmetic on `i64`s is taken to be on indices, and a math function counts as one operation.
fn operations_in(func: &Function, inst: &InstData) -> i64 {
    match inst.op {
        Op::Fma => 2,
        Op::Unary(_) | Op::Binary(_) | Op::Math(_) | Op::Libm(_) => {
            i64::from(!matches!(func.ty(inst.results[0]).element(), Scalar::I64 | Scalar::I1))
        }
        _ => 0,
    }
}
