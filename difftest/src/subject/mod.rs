//! Runs a job inside the worker process.

mod iree;
mod mlir;
mod native;
mod ort;
mod passes;
mod tool;

use isobit_ir::{Module, verify};
use isobit_reference_interp::{Error, Options};
pub use mlir::DEFAULT_MLIR_PIPELINE;
pub use tool::require_tools;

use crate::job::{Answer, Job, Mode, Place};
use crate::judge::{Outcome, Precision, headed, judge, run_interpreter};
use crate::{Call, Mismatch, Subject, Symptom};

/// Far above what a generated program needs.
const BOUNDED: Options =
    Options { seed: 0, threads: 1, step_limit: 50_000_000, element_limit: 1 << 24, forbids_leaks: false };

/// A call that the interpreter has made.
pub struct Trial<'a> {
    name: &'a str,
    call: &'a Call,
    /// The positions of the entry and of the call.
    at: (usize, usize),
    expected: Outcome,
}

pub struct Session<'a> {
    job: &'a Job,
    limits: Options,
    answer: Answer,
    /// Hears of each step before it is taken, in case the process does not survive it.
    announce: &'a dyn Fn(&Place),
}

pub fn run(job: &Job, announce: &dyn Fn(&Place)) -> Answer {
    let limits = if job.is_bounded { BOUNDED } else { Options::default() };
    let mut session = Session { job, limits, answer: Answer::default(), announce };
    match session.run() {
        Ok(()) => session.answer.is_complete = true,
        Err(mismatch) => session.answer.mismatches = vec![mismatch],
    }
    session.answer
}

impl<'a> Session<'a> {
    /// An error is one that concerns the whole module.
    fn run(&mut self) -> Result<(), Mismatch> {
        let place = self.begin("import");
        let module =
            self.job.source.import().map_err(|report| place.mismatch(Symptom::CompileError, headed(&report)))?;
        check_valid(&module, &place)?;
        let mut trials = self.interpret_all(&module)?;
        if self.job.setup.subject != Subject::Native && self.job.mode == Mode::Subject {
            // What is an error here is undefined there.
            self.answer.counts.skipped += trials.extract_if(.., |trial| trial.expected.is_err()).count() as u64;
        }
        match (self.job.mode, &self.job.setup.subject) {
            (Mode::Reference, _) => {
                self.answer.reference = trials.pop().and_then(|trial| trial.expected.ok()).unwrap_or_default();
                Ok(())
            }
            (Mode::Passes | Mode::Explain, _) => self.compare_passes(&module, &trials),
            (Mode::Subject, Subject::Native) => self.compare_native(module, &trials),
            (Mode::Subject, Subject::Mlir { pipeline }) => self.compare_mlir(&module, pipeline, &trials),
            (Mode::Subject, Subject::Ort) => self.compare_ort(&module, trials),
            (Mode::Subject, Subject::Iree) => self.compare_iree(&module, &trials),
        }
    }

    fn interpret_all(&mut self, module: &Module) -> Result<Vec<Trial<'a>>, Mismatch> {
        let mut trials = Vec::new();
        for (entry, (name, calls)) in self.job.entries.iter().enumerate() {
            for (position, call) in calls.iter().enumerate() {
                let place = self.begin_call("import", (entry, position));
                match run_interpreter(module, name, call, &self.limits) {
                    Err(Error::StepLimit) => self.answer.counts.skipped += 1,
                    Err(Error::Fault(report)) => return Err(place.mismatch(Symptom::Fault, headed(&report))),
                    expected => trials.push(Trial { name, call, at: (entry, position), expected }),
                }
            }
        }
        Ok(trials)
    }

    /// Judges what `run` gives for each trial, up to each entry's first mismatch.
    fn compare(
        &mut self,
        stage: &str,
        trials: &[Trial],
        precision: Precision,
        mut run: impl FnMut(&Trial, &Place) -> Result<Outcome, Mismatch>,
    ) {
        for trial in trials {
            if self.answer.mismatches.iter().any(|mismatch| mismatch.place.entry == trial.at.0) {
                continue;
            }
            let place = self.begin_call(stage, trial.at);
            match run(trial, &place).and_then(|found| judge(&trial.expected, &found, precision, &place)) {
                Ok(counts) => self.answer.counts += counts,
                Err(mismatch) => self.answer.mismatches.push(mismatch),
            }
        }
    }

    fn begin(&self, stage: &str) -> Place {
        let place = Place::compiling(stage);
        (self.announce)(&place);
        place
    }

    fn begin_call(&self, stage: &str, (entry, call): (usize, usize)) -> Place {
        let place = Place { stage: stage.to_owned(), entry, call: Some(call) };
        (self.announce)(&place);
        place
    }
}

fn check_valid(module: &Module, place: &Place) -> Result<(), Mismatch> {
    verify(module).map_err(|fault| place.mismatch(Symptom::CompileError, headed(&fault.report(&module.source))))
}

/// For what goes wrong with the worker's own files, which says nothing about the subject.
fn scratch_folder() -> tempfile::TempDir {
    tempfile::tempdir().expect("a temporary folder")
}
