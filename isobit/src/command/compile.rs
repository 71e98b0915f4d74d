//! `isobit compile`.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use clap::{Args, ValueHint};

use super::source::TargetOption;
use super::watch::{Watch, WatchOptions};
use super::{to_stdout, write_text};
use crate::pipeline::temporary_folder;
use crate::{Format, Report};

const EXAMPLES: &str = "\
Examples:
  isobit compile model.onnx -o model.so --target-cpu=x86-64-v3
  isobit compile softmax.mlir -o - --emit=asm";

/// Compile a program, once for all sizes, to a module that the runtime loads
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Compile {
    /// A .mlir or .onnx file, or - for MLIR on standard input
    #[arg(value_hint = ValueHint::FilePath)]
    program: PathBuf,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// A shared library, an object file, assembly, LLVM's IR, or isobit's IR as the backend gets it
    #[arg(long, value_name = "FORMAT", default_value = "so", value_parser = ["so", "obj", "asm", "llvm", "ir"])]
    emit: String,
    #[command(flatten)]
    target: TargetOption,
    #[command(flatten)]
    watch: WatchOptions,
    /// Only llvm-cpu is supported
    #[arg(long = "iree-hal-target-backends", alias = "iree-hal-local-target-device-backends")]
    #[arg(value_name = "BACKEND", value_delimiter = ',', help_heading = "IREE's spelling")]
    backends: Vec<String>,
    /// Only local is supported
    #[arg(long = "iree-hal-target-device", value_name = "DEVICE", help_heading = "IREE's spelling")]
    devices: Vec<String>,
    /// Accepted without effect: the dialect is recognized, and all optimizations always run
    #[arg(long = "iree-input-type", alias = "iree-opt-level", value_name = "ANY", help_heading = "IREE's spelling")]
    needless: Vec<String>,
    /// Only false is supported: types are never narrowed
    #[arg(long = "iree-input-demote-f64-to-f32", alias = "iree-input-demote-i64-to-i32", value_parser = ["false"])]
    #[arg(help_heading = "IREE's spelling", value_name = "false")]
    demotions: Vec<String>,
}

impl Compile {
    pub fn execute(self) -> Result<(), Report> {
        let other_backend = self.backends.iter().find(|&backend| backend != "llvm-cpu");
        if let Some(other) = other_backend.or(self.devices.iter().find(|&device| device != "local")) {
            let message = format!("the backend `{other}` is not supported: isobit compiles for x86-64 processors only");
            return Err(
                Report::new(message).with_help("use --iree-hal-target-backends=llvm-cpu, or leave the flag out")
            );
        }
        let watch = Watch::new(self.watch);
        let (pipeline, mut program) = (watch.pipeline(&self.target.cpu), watch.import(&self.program)?);
        let Some(format) = Format::from_name(&self.emit) else {
            pipeline.optimize(&mut program)?;
            return write_text(&self.output, program);
        };
        if self.output != Path::new("-") {
            return pipeline.emit(program, format, &self.output);
        }
        let folder = temporary_folder()?;
        let path = folder.path().join("output");
        pipeline.emit(program, format, &path)?;
        to_stdout(|stdout| io::copy(&mut File::open(path)?, stdout).map(drop))
    }
}
