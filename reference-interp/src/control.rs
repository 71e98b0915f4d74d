//! Checks, branches, loops and calls.

use isobit_ir::{Inst, InstData, MAX_CALL_DEPTH, Op, Report, Values};

use crate::datum::Datum;
use crate::frame::Frame;
use crate::stop::{Outcome, Stop, ensure};

impl Frame<'_, '_> {
    pub fn control(&mut self, id: Inst, inst: &InstData) -> Outcome {
        let operands = &inst.operands[..];
        match &inst.op {
            Op::Assert(_) if self.scalar(operands[0]) != 0 => {}
            Op::Assert(message) => {
                let values: Vec<i64> = operands[1..].iter().map(|&value| self.scalar(value) as i64).collect();
                return Err(Stop::failed_check(Report::new(&**message).with_values(&values).message));
            }
            Op::If => {
                let results = self.evaluate(inst.regions[usize::from(self.scalar(operands[0]) == 0)])?;
                self.set_all(&inst.results, results);
            }
            Op::For(_) => self.for_loop(id, inst)?,
            Op::While => self.while_loop(id, inst)?,
            // Backwards, to expose a task that leans on an earlier one.
            Op::Parallel => {
                for task in (0..self.scalar(operands[0]) as i64).rev() {
                    self.set_scalar(self.func.body_of(id).params[0], task as u64);
                    self.run(inst.regions[0])?;
                }
            }
            Op::Call(callee) => {
                if self.call.depth >= MAX_CALL_DEPTH && !self.call.module.functions[*callee].is_helper() {
                    return Err(Stop::exhausted(format!("calls are nested more than {MAX_CALL_DEPTH} deep")));
                }
                let arguments = self.take(operands, &self.lifetimes.consumed[id]);
                self.call.depth += 1;
                let results = self.call.run(*callee, arguments);
                self.call.depth -= 1;
                self.set_all(&inst.results, results?);
            }
            op => unreachable!("{op:?} is no control op"),
        }
        Ok(())
    }

    fn for_loop(&mut self, id: Inst, inst: &InstData) -> Outcome {
        let [start, end, step] = [0, 1, 2].map(|position| self.scalar(inst.operands[position]) as i64);
        ensure!(step > 0, "the step is {step}");
        ensure!(step == 1 || end.checked_add(step).is_some(), "the end plus the step overflows");
        let (region, body) = (inst.regions[0], self.func.body_of(id));
        let (index, carried) = (body.params[0], &body.params[1..]);
        let inits = self.take(&inst.operands[3..], &self.lifetimes.consumed[id]);
        self.set_all(carried, inits);
        // Nearly all the time of a large model goes to loops that carry one accumulator.
        let carries_one_scalar = matches!(*carried, [only] if self.func.ty(only).is_scalar());
        for position in (start..end).step_by(step as usize) {
            self.set_scalar(index, position as u64);
            self.run(region)?;
            if carries_one_scalar {
                self.set_scalar(carried[0], self.scalar(body.yields[0]));
            } else {
                let next = self.take_yields(region);
                self.set_all(carried, next);
            }
        }
        let tensors: Values = carried.iter().copied().filter(|&value| self.func.ty(value).is_tensor()).collect();
        let results = self.take(carried, &tensors);
        self.set_all(&inst.results, results);
        Ok(())
    }

    fn while_loop(&mut self, id: Inst, inst: &InstData) -> Outcome {
        let (before, after) = (inst.regions[0], inst.regions[1]);
        let mut carried = self.take(&inst.operands, &self.lifetimes.consumed[id]);
        loop {
            self.set_all(&self.func[before].params, carried);
            let mut passed = self.evaluate(before)?;
            if let Datum::Scalar(0) = passed.remove(0) {
                self.set_all(&inst.results, passed);
                return Ok(());
            }
            self.set_all(&self.func[after].params, passed);
            carried = self.evaluate(after)?;
        }
    }
}
