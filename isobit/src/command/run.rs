//! `isobit run`.

use clap::Args;
use isobit_ir::{Port, PortKind};

use super::results::{Outcome, Results};
use super::source::{Call, Prepared};
use crate::Report;

const EXAMPLES: &str = "\
Examples:
  isobit run softmax.mlir --input=2x3xf32=1,2,3,4,5,6
  isobit run model.onnx --input=mask=@mask.npy --input=ids=@ids.npy --output=@y.npy
  isobit run cumsum.so --input=4xi64=7 --expected-output=4xi64=7,14,21,28";

/// Call a function once, and print, save or check its results
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    #[command(flatten)]
    call: Call,
    #[command(flatten, next_help_heading = "Results")]
    results: Results,
}

impl Run {
    pub fn execute(self) -> Result<(), Report> {
        let Prepared { executable, entry, mut arguments, options } = self.call.prepare()?;
        let signature = executable.entries()[entry].1;
        // What a function writes to its memref arguments is output too, and comes after its results.
        let is_memref = |port: &Port| port.kind == PortKind::MemRef;
        let memrefs = signature.inputs.iter().filter(|port| is_memref(port));
        let ports: Vec<Port> = signature.outputs.iter().chain(memrefs).cloned().collect();
        let expected = self.results.read_expected(&ports)?;

        let results = executable.call(entry, &mut arguments, &options)?;
        let outcome = |role: &str, position: usize, port: &Port, tensor| {
            let name = if port.name.is_empty() { String::new() } else { format!(" ({})", port.name) };
            Outcome { label: format!("{role}[{position}]{name}"), tensor }
        };
        let results = signature.outputs.iter().zip(results).enumerate();
        let written = signature.inputs.iter().zip(arguments).enumerate().filter(|(_, (port, _))| is_memref(port));
        let outcomes: Vec<Outcome> = results
            .map(|(position, (port, tensor))| outcome("result", position, port, tensor))
            .chain(written.map(|(position, (port, tensor))| outcome("input", position, port, tensor)))
            .collect();
        self.results.deliver(&outcomes, &expected)
    }
}
