//! Programs as the frontend imports them.

use std::fmt;
use std::path::Path;
use std::sync::atomic::AtomicI32;

use isobit_ir::{InstData, Module, Op, Report, Source};
use isobit_midend::{PIPELINE, Pass};
use isobit_reference_interp as interp;
use isobit_runtime::{CallError, CallOptions, Tensor, fresh_seed};

use crate::on_large_stack;

/// A program in isobit's IR, at any stage. It displays as text that reads back.
#[derive(Clone)]
pub struct Program {
    pub(crate) ir: Module,
}

impl Program {
    /// Imports MLIR text or an ONNX model.
    pub fn read(path: impl AsRef<Path>) -> Result<Program, Report> {
        let path = path.as_ref();
        on_large_stack(|| isobit_frontend::import_file(path)).map(|ir| Program { ir })
    }

    /// `name` stands for the file in error messages.
    pub fn from_mlir(name: impl Into<String>, text: impl Into<String>) -> Result<Program, Report> {
        let source = Source { name: name.into(), text: text.into() };
        on_large_stack(|| isobit_frontend::import_mlir(source)).map(|ir| Program { ir })
    }

    /// Imports a serialized ONNX model that has no external data. `name` stands for the file in error messages.
    pub fn from_onnx(name: &str, model: Vec<u8>) -> Result<Program, Report> {
        on_large_stack(|| isobit_frontend::import_onnx(name, model.into(), None)).map(|ir| Program { ir })
    }

    /// The module, for the stage crates' own functions.
    pub fn ir(&self) -> &Module {
        &self.ir
    }

    /// The passes that the program can still go through. Printed IR reads back, so it may be past some. That does no
    /// harm, except that references can't be counted twice.
    pub(crate) fn remaining_passes(&self) -> &'static [Pass] {
        let counts = |inst: &InstData| matches!(inst.op, Op::Retain | Op::Release | Op::Reuse);
        if on_large_stack(|| self.ir.functions.values().any(|func| func.contains(func.body, &counts))) {
            PIPELINE.rsplit(|pass| pass.name == "count-references").next().unwrap_or_default()
        } else {
            PIPELINE
        }
    }

    /// Runs the function of this name, or the only one, in the reference interpreter.
    pub fn interpret(
        &self,
        function: Option<&str>,
        arguments: &mut [Tensor],
        options: &CallOptions,
    ) -> Result<Vec<Tensor>, CallError> {
        let seed = options.seed.unwrap_or_else(fresh_seed);
        let never = AtomicI32::new(0);
        let interrupt = options.interrupt.unwrap_or(&never);
        let options = interp::Options { seed, threads: options.threads.max(1), ..interp::Options::default() };
        let results = on_large_stack(|| interp::interpret_until(interrupt, &self.ir, function, arguments, &options));
        results.map_err(|error| match error {
            interp::Error::Program { report, .. } => CallError::Program(report),
            interp::Error::Fault(report) => CallError::Fault(report.to_string()),
            interp::Error::StepLimit => CallError::Interrupted,
        })
    }
}

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&on_large_stack(|| self.ir.to_string()))
    }
}
