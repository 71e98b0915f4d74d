//! Runs the midend, and finds the pass and the source op at which results start to differ.

use isobit_backend_x86::Target;
use isobit_ir::{Diagnostic, Function, Inst, Location, Module, Port, Value};
use isobit_midend::{Context, PIPELINE};
use isobit_reference_interp::{Options, interpret};
use rustc_hash::FxHashSet;

use super::{Session, Trial, check_valid};
use crate::job::Mode;
use crate::judge::{Outcome, Precision, first_difference, headed, judge, run_interpreter};
use crate::{Mismatch, Symptom};

impl Trial<'_> {
    pub fn interpret(&self, module: &Module, limits: &Options) -> Outcome {
        run_interpreter(module, self.name, self.call, limits)
    }
}

impl Session<'_> {
    pub fn target(&self) -> Target {
        self.job.setup.target.parse().expect("setups name valid targets")
    }

    /// Limits that leave room for the extra steps and the padding of lowered code.
    pub fn lowered_limits(&self, forbids_leaks: bool) -> Options {
        let [step_limit, element_limit] =
            [self.limits.step_limit, self.limits.element_limit].map(|limit| limit.saturating_mul(8));
        Options { step_limit, element_limit, forbids_leaks, ..self.limits }
    }

    /// Verifies the module after each pass, and shows it to `after_pass` with the pass's position.
    pub fn optimize(
        &self,
        module: &mut Module,
        mut after_pass: impl FnMut(usize, &Module) -> Result<(), Mismatch>,
    ) -> Result<Context, Mismatch> {
        let mut context = Context::new(self.target().isa());
        context.task_work = self.job.setup.task_work.unwrap_or(context.task_work);
        context.evaluator = Some(evaluate);
        for (position, pass) in PIPELINE.iter().enumerate() {
            let place = self.begin(pass.name);
            (pass.run)(module, &mut context);
            self.job.setup.planted.inspect(|fault| fault.plant_after(pass.name, module));
            check_valid(module, &place)?;
            after_pass(position, module)?;
        }
        Ok(context)
    }

    pub fn compare_passes(&mut self, module: &Module, trials: &[Trial]) -> Result<(), Mismatch> {
        for trial in trials {
            let mut found = Ok(Vec::new());
            let Err(mut mismatch) = self.follow(module, trial, &mut found) else { continue };
            if let (Mode::Explain, Symptom::WrongResult, Ok(expected), Ok(found)) =
                (self.job.mode, mismatch.symptom, &trial.expected, &found)
            {
                let (result, _) = first_difference(expected, found, Precision::Exact).expect("the results differ");
                let culprit = Diagnostic::error(mismatch.detail)
                    .label(self.source_op(module, trial, result), "the bits first differ here");
                mismatch.detail = headed(&culprit.report(&module.source));
            }
            return Err(mismatch);
        }
        Ok(())
    }

    /// Interprets the trial after each pass. `found` is left with the last outcome.
    fn follow(&self, module: &Module, trial: &Trial, found: &mut Outcome) -> Result<(), Mismatch> {
        self.optimize(&mut module.clone(), |position, module| {
            let place = self.begin_call(PIPELINE[position].name, trial.at);
            let counts_references = PIPELINE[..=position].iter().any(|pass| pass.name == "count-references");
            *found = trial.interpret(module, &self.lowered_limits(counts_references));
            judge(&trial.expected, found, Precision::Exact, &place).map(drop)
        })
        .map(drop)
    }

    /// Bisects the tensors that a wrong result is computed from, by returning one of them in its place.
    fn source_op(&self, module: &Module, trial: &Trial, result: usize) -> Location {
        let (id, func, signature) =
            module.entries().find(|(_, func, _)| func.name == trial.name).expect("jobs name entries");
        let yields = &func[func.body].yields;
        let is_one_value_each = yields.len() == signature.outputs.len();
        let suspects = ancestors(func, yields.get(result..=result).filter(|_| is_one_value_each).unwrap_or(yields));
        let is_right = |&(_, value): &(Inst, Value)| {
            let mut variant = module.clone();
            return_only(&mut variant.functions[id], value);
            let probe = Trial { expected: trial.interpret(&variant, &self.limits), ..*trial };
            probe.expected.is_err() || self.follow(&variant, &probe, &mut Ok(Vec::new())).is_ok()
        };
        let culprit = suspects.get(suspects.partition_point(is_right)).or(suspects.last());
        culprit.map(|&(inst, _)| func[inst].location).unwrap_or_default()
    }
}

/// The interpreter is quicker than a compilation on constants this small.
fn evaluate(module: Module) -> Option<Vec<Vec<u8>>> {
    let results = interpret(&module, None, &mut [], &Options { step_limit: 1 << 20, ..Options::default() }).ok()?;
    Some(results.iter().map(|tensor| tensor.bytes().to_vec()).collect())
}

/// The top-level results of ops with regions that `values` depend on, in program order.
fn ancestors(func: &Function, values: &[Value]) -> Vec<(Inst, Value)> {
    let mut needed: FxHashSet<Value> = values.iter().copied().collect();
    let mut found = Vec::new();
    for &inst in func[func.body].insts.iter().rev() {
        let Some(&result) = func[inst].results.iter().find(|result| needed.contains(result)) else { continue };
        func.for_each_use(inst, &mut |value| _ = needed.insert(value));
        if (!func[inst].regions.is_empty() || values.contains(&result)) && !func.ty(result).is_buffer() {
            found.push((inst, result));
        }
    }
    found.reverse();
    found
}

fn return_only(func: &mut Function, value: Value) {
    let (port, body) = (Port::unnamed(func.ty(value)), func.body);
    let last = func[body].insts.iter().position(|&inst| Some(inst) == func.values[value].inst);
    func[body].insts.truncate(last.map_or(0, |last| last + 1));
    func[body].yields = [value][..].into();
    func.signature.as_mut().expect("it is an entry").outputs = vec![port];
}
