//! `isobit info`.

use std::path::PathBuf;

use clap::{Args, ValueHint};
use isobit_runtime::{EntryMetadata, Metadata, port_type};

use super::source::{is_compiled, read_program};
use super::{context, print};
use crate::Report;

/// List a program's functions, with the names and types of their inputs and outputs
#[derive(Args)]
#[command(after_help = "A size is a number, ? if it is dynamic, or [NAME] if it has to equal others of that name.")]
pub struct Info {
    /// A .mlir or .onnx file, a module from `isobit compile`, or - for MLIR on standard input
    #[arg(value_hint = ValueHint::FilePath)]
    program: PathBuf,
}

impl Info {
    pub fn execute(self) -> Result<(), Report> {
        if !is_compiled(&self.program) {
            let program = read_program(&self.program)?;
            let mut entries = program.ir().entries();
            return entries.try_for_each(|(_, func, signature)| print_entry(&func.name, signature));
        }
        // The module is not loaded, so it may be one for another processor.
        let file = std::fs::File::open(&self.program).map_err(|error| Report::new(error.to_string()));
        let metadata = file.and_then(|file| Metadata::read(&file));
        let metadata = metadata.map_err(context(format!("cannot read `{}`", self.program.display())))?;
        metadata.entries.iter().try_for_each(|EntryMetadata { name, signature }| print_entry(name, signature))?;
        print(format_args!("needs {}", metadata.cpu_features.join(" ")))
    }
}

fn print_entry(name: &str, signature: &isobit_ir::Signature) -> Result<(), Report> {
    print(format_args!("function {name}"))?;
    for (role, ports) in [("input", &signature.inputs), ("output", &signature.outputs)] {
        for (position, port) in ports.iter().enumerate() {
            let label = format!("{role} {position} {}", port.name);
            print(format_args!("  {}: {}", label.trim_end(), port_type(port)))?;
        }
    }
    Ok(())
}
