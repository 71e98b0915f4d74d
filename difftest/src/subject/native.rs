//! isobit's own code: a real shared library, called with guard pages and dirty memory.

use isobit_backend_x86::{Format, compile};
use isobit_ir::{Module, Report};
use isobit_reference_interp::Error;
use isobit_runtime::{CallError, CallOptions};

use super::{Session, Trial, scratch_folder};
use crate::judge::{Precision, headed, judge, refusal, with_written};
use crate::{Mismatch, Symptom};

/// Calls with at most this many elements are also interpreted on the midend's output, at most this many per entry.
const SMALL_CALL: usize = 400;
const INTERPRETED_CALLS: usize = 3;

impl Session<'_> {
    pub fn compare_native(&mut self, mut module: Module, trials: &[Trial]) -> Result<(), Mismatch> {
        let context = self.optimize(&mut module, |_, _| Ok(()))?;
        self.answer.rewrites =
            context.rewrites.iter().map(|(rewrite, &count)| (rewrite.name().to_owned(), count)).collect();

        let (place, folder) = (self.begin("backend"), scratch_folder());
        let path = folder.path().join("module.so");
        let library = compile(&module, &self.target(), Format::SharedLibrary, &path)
            .and_then(|()| isobit_runtime::Module::load(&path))
            .map_err(|report| place.mismatch(Symptom::CompileError, headed(&report)))?;
        drop(folder);

        let limits = self.lowered_limits(true);
        self.compare("native", trials, Precision::Exact, |trial, place| {
            // The interpreter sees reads of undefined memory and stray accesses that happen to change no result.
            if trial.at.1 < INTERPRETED_CALLS && trial.call.element_count() <= SMALL_CALL {
                judge(&trial.expected, &trial.interpret(&module, &limits), Precision::Exact, place)?;
            }
            let entry = library.entry(Some(trial.name)).expect("the library has every entry");
            let (mut arguments, seed) = (trial.call.arguments.clone(), Some(trial.call.seed));
            let options = CallOptions { threads: trial.call.threads, seed, guarded: true, ..CallOptions::default() };
            Ok(match entry.call(&mut arguments, &options) {
                Ok(results) => Ok(with_written(entry.signature, results, arguments)),
                Err(CallError::Program(report)) => Err(refusal(report)),
                Err(CallError::Fault(message)) => Err(Error::Fault(Report::new(message))),
                Err(CallError::Interrupted) => unreachable!("nothing interrupts the call"),
            })
        });
        Ok(())
    }
}
