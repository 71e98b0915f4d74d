//! IREE: `iree-compile` for this processor, then `iree-run-module` for each call.

use std::fs;

use isobit_ir::Module;

use super::{Session, Trial, scratch_folder, tool};
use crate::judge::{Precision, signature_of};
use crate::{Mismatch, Symptom};

const COMPILE_FLAGS: &[&str] = &[
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    "--iree-input-demote-f64-to-f32=false",
    "--mlir-disable-threading",
];

impl Session<'_> {
    pub fn compare_iree(&mut self, module: &Module, trials: &[Trial]) -> Result<(), Mismatch> {
        let (place, folder) = (self.begin("iree-compile"), scratch_folder());
        let (source, compiled) = (folder.path().join("program.mlir"), folder.path().join("program.vmfb"));
        fs::write(&source, &module.source.text).expect("room for a temporary file");
        let mut compile = tool::command("iree-compile");
        tool::run(compile.args(COMPILE_FLAGS).arg(&source).arg("-o").arg(&compiled), &place, Symptom::CompileError)?;

        self.compare("iree-run-module", trials, Precision::Rounded, |trial, place| {
            let mut run = tool::command("iree-run-module");
            run.args([
                "--device=local-sync",
                &format!("--function={}", trial.name),
                &format!("--module={}", compiled.display()),
            ]);
            let stem = folder.path().join("call");
            let inputs = tool::write_arguments(&stem, &trial.call.arguments);
            let outputs = tool::result_paths(&stem, signature_of(module, trial.name));
            run.args(inputs.iter().map(|path| format!("--input=@{}", path.display())));
            run.args(outputs.iter().map(|path| format!("--output=@{}", path.display())));
            tool::run(&mut run, place, Symptom::WrongRefusal)?;
            Ok(tool::read_results(&outputs))
        });
        Ok(())
    }
}
