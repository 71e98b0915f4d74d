//! `isobit check`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueHint};
use isobit_difftest::{Call, Checked, Setup, Source, Worker, WorkerCommand, check};
use isobit_runtime::fresh_seed;

use super::fuzz::SubjectOptions;
use super::source::{TargetOption, read_program};
use super::{note, print};
use crate::Report;

const EXAMPLES: &str = "\
Examples:
  isobit check softmax.mlir
  isobit check model.onnx --runs=20 --seed=1 --target-cpu=x86-64-v3
  isobit check softmax.mlir --against=iree";

/// Compare a program's compiled code with the interpreter, on random sizes and values
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// A .mlir or .onnx file, or - for MLIR on standard input
    #[arg(value_hint = ValueHint::FilePath)]
    program: PathBuf,
    /// The function to check, if there are several
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// How many calls to make [default: 100, or 4 if the smallest call is already long]
    #[arg(long, value_name = "N")]
    runs: Option<NonZeroUsize>,
    /// Decides all the calls [default: a fresh one]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    target: TargetOption,
    #[command(flatten)]
    subject: SubjectOptions,
}

impl Check {
    pub fn execute(self, worker: WorkerCommand) -> Result<(), Report> {
        let program = read_program(&self.program)?;
        let source = if self.program.is_file() {
            Source::File(self.program)
        } else {
            Source::Text(program.ir().source.text.clone())
        };
        let (subject, target) = (self.subject.subject(), self.target.cpu.to_string());
        let setup = Setup { subject, target, task_work: None, planted: self.subject.plant };
        let seed = self.seed.unwrap_or_else(|| fresh_seed() >> 32);
        note(format_args!("seed {seed}"));
        let Checked { counts, mismatch, refusal } =
            check(&mut Worker::new(worker), source, self.function.as_deref(), setup, self.runs.map(usize::from), seed)?;
        print(counts)?;
        match (mismatch, refusal) {
            (Some((mismatch, call)), _) => {
                Err(Report { help: call.as_ref().map(describe), ..Report::new(mismatch.to_string()) })
            }
            (None, Some(refusal)) if counts.agreed == 0 => {
                Err(refusal.context("no call gave results, so nothing was compared"))
            }
            _ if counts.agreed == 0 => Err(Report::new("no call gave results, so nothing was compared")),
            _ => Ok(()),
        }
    }
}

fn describe(call: &Call) -> String {
    let inputs: String =
        call.arguments.iter().map(|argument| format!(" --input='{}'", argument.abridged(64))).collect();
    format!("the call was --threads={} --seed={}{inputs}", call.threads, call.seed)
}
