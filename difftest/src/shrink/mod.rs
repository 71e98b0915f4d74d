//! Makes a failing case as small as it will go.
//!
//! Every step proposes a simpler case and keeps it if it still fails in the same way.

mod edits;
mod inputs;

use isobit_ir::Report;
use isobit_runtime::Tensor;

use crate::job::{Job, Mode};
use crate::program::Var;
use crate::{Case, Finding, Language, Mismatch, Setup, Subject, Symptom, Worker};

/// The most cases to try. Other compilers are far slower to ask, and so is anything that hangs.
const ATTEMPTS: usize = 600;
const OUTSIDE_ATTEMPTS: usize = 60;
const HANGING_ATTEMPTS: usize = 12;

/// `mismatch` is what `case` gave when it ran alone.
pub fn shrink(worker: &mut Worker, mut case: Case, setup: &Setup, mismatch: Mismatch) -> Result<Finding, Report> {
    let mut job = Job::of(std::slice::from_ref(&case), setup, Mode::Subject);
    let mismatch = worker.narrow(&mut job, mismatch, Mode::Passes)?;
    case.calls = job.entries.swap_remove(0).1;
    let attempts = match mismatch.symptom {
        Symptom::Hang => HANGING_ATTEMPTS,
        _ if setup.subject != Subject::Native => OUTSIDE_ATTEMPTS,
        _ => ATTEMPTS,
    };
    let language = setup.subject.language();
    let mut shrinker =
        Shrinker { worker, setup: setup.clone(), mode: job.mode, language, case, mismatch, attempts, prunes: true };
    shrinker.run()?;
    let Shrinker { worker, setup, mode, case, mut mismatch, .. } = shrinker;
    if mode == Mode::Passes {
        mismatch = worker
            .run(&Job::of(std::slice::from_ref(&case), &setup, Mode::Explain))?
            .mismatches
            .pop()
            .unwrap_or(mismatch);
    }
    Ok(Finding::new(&case, setup, mismatch))
}

struct Shrinker<'a> {
    worker: &'a mut Worker,
    setup: Setup,
    mode: Mode,
    language: Language,
    case: Case,
    mismatch: Mismatch,
    attempts: usize,
    /// Whether dead code goes with each edit. It can't if the failure needs some.
    prunes: bool,
}

impl Shrinker<'_> {
    fn run(&mut self) -> Result<(), Report> {
        self.prunes = self.attempt(self.case.clone())?;
        let calls = self.case.calls.clone();
        for calls in std::iter::once(Vec::new()).chain(calls.iter().map(|call| vec![call.clone()])) {
            if self.case.calls.len() > 1 {
                self.attempt(Case { calls, ..self.case.clone() })?;
            }
        }
        while self.return_less()? | self.edit_statements()? | self.shrink_sizes()? {}
        self.simplify_values()?;
        self.simplify_setup()
    }

    /// Keeps the case if it fails as the present one does.
    fn attempt(&mut self, mut case: Case) -> Result<bool, Report> {
        if self.attempts == 0 {
            return Ok(false);
        }
        if self.prunes {
            case.prune();
        }
        if self.language.is_portable() && !self.is_defined(&case)? {
            return Ok(false);
        }
        self.attempts -= 1;
        let mismatch = self.worker.run(&Job::of(std::slice::from_ref(&case), &self.setup, self.mode))?.mismatches.pop();
        let Some(mismatch) = mismatch.filter(|mismatch| self.is_alike(mismatch)) else { return Ok(false) };
        (self.case, self.mismatch) = (case, mismatch);
        Ok(true)
    }

    /// One miscompile may show as a wrong result, a fault or a crash, depending on the sizes.
    fn is_alike(&self, other: &Mismatch) -> bool {
        let (ours, theirs) = (&self.mismatch.place, &other.place);
        let both_at_run_time = ours.call.is_some() && theirs.call.is_some() && !self.language.is_portable();
        other.kind() == self.mismatch.kind() || (both_at_run_time && ours.stage == theirs.stage)
    }

    /// Whether the results stay the same when fresh tensors hold something else than zeros.
    fn is_defined(&mut self, case: &Case) -> Result<bool, Report> {
        let soiled = Case { program: case.program.soiled(), calls: case.calls.clone() };
        Ok(case.calls.is_empty() || self.reference(case)? == self.reference(&soiled)?)
    }

    /// What the interpreter gives for the last call: nothing if it refuses.
    fn reference(&mut self, case: &Case) -> Result<Vec<Tensor>, Report> {
        Ok(self.worker.run(&Job::of(std::slice::from_ref(case), &self.setup, Mode::Reference))?.reference)
    }

    /// Returns one value, as early a one as possible.
    fn return_less(&mut self) -> Result<bool, Report> {
        let program = self.case.program.clone();
        for (position, statement) in program.body.statements.iter().enumerate() {
            for &result in &statement.results {
                let is_trivial = ["arith.constant", "tensor.empty", "tensor.dim"].contains(&statement.op_name());
                let is_last = position + 1 == program.body.statements.len() && program.outputs == [result];
                if !is_last
                    && !is_trivial
                    && self.can_cross(result)
                    && self.attempt(self.case.returning(position, &[result]))?
                {
                    return Ok(true);
                }
            }
        }
        Ok(false)
    }

    /// Goes from the last statement to the first, so that one edit takes much with it.
    fn edit_statements(&mut self) -> Result<bool, Report> {
        let (mut has_shrunk, mut done) = (false, 0);
        while let Some(path) = self.case.program.body.editable_paths().into_iter().rev().nth(done) {
            let is_edited = self.edit(&path)?;
            has_shrunk |= is_edited;
            done += usize::from(!is_edited);
        }
        Ok(has_shrunk)
    }

    fn edit(&mut self, path: &[usize]) -> Result<bool, Report> {
        if let [position] = *path
            && let Some(case) = self.cut(position)?
            && self.attempt(case)?
        {
            return Ok(true);
        }
        for case in self.case.without(path, !self.language.is_portable()) {
            if self.attempt(case)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The case with a top-level statement's results passed in, with the values that they have now.
    fn cut(&mut self, position: usize) -> Result<Option<Case>, Report> {
        let statement = &self.case.program.body.statements[position];
        let results = statement.results.clone();
        let is_plain = statement.op_name() == "arith.constant" && !self.case.program.types[results[0].0].contains('<');
        if results.is_empty() || is_plain || self.attempts == 0 || !results.iter().all(|&result| self.can_cross(result))
        {
            return Ok(None);
        }
        let mut case = self.case.clone();
        for call in &mut case.calls {
            let values =
                self.reference(&Case { calls: vec![call.clone()], ..self.case.returning(position, &results) })?;
            let Some(values) = values.get(..results.len()) else { return Ok(None) };
            call.arguments.extend_from_slice(values);
        }
        case.program.body.statements.remove(position);
        case.program.body.params.extend(results);
        Ok(Some(case))
    }

    /// Whether the subject can take this value as an argument and give it as a result.
    fn can_cross(&self, var: Var) -> bool {
        let ty = &self.case.program.types[var.0];
        match self.language {
            Language::Iree => ty.starts_with("tensor"),
            language => !(ty.starts_with("memref") || (language.is_portable() && ty == "index")),
        }
    }

    /// Prefers what `isobit run` does by default.
    fn simplify_setup(&mut self) -> Result<(), Report> {
        if self.setup.subject != Subject::Native {
            return Ok(());
        }
        let mut alone = self.case.clone();
        alone.calls.iter_mut().for_each(|call| call.threads = 1);
        self.attempts = 3;
        self.attempt(alone)?;
        let changes: [fn(&mut Setup); 2] = [|setup| setup.task_work = None, |setup| setup.target = "native".into()];
        for change in changes {
            let before = self.setup.clone();
            change(&mut self.setup);
            if !self.attempt(self.case.clone())? {
                self.setup = before;
            }
        }
        Ok(())
    }
}
