//! IREE: `iree-compile` for this processor, then `iree-run-module` for each call.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use isobit_ir::Module;
use isobit_runtime::Tensor;

use super::{Session, Trial, scratch_folder, tool};
use crate::judge::{Precision, refusal, signature_of};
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
            let inputs = write_arguments(folder.path(), &trial.call.arguments);
            run.args(inputs.iter().map(|path| format!("--input=@{}", path.display())));
            let count = signature_of(module, trial.name).outputs.len();
            let outputs: Vec<_> =
                (0..count).map(|position| folder.path().join(format!("output{position}.npy"))).collect();
            tool::run(
                run.args(outputs.iter().map(|path| format!("--output=@{}", path.display()))),
                place,
                Symptom::WrongRefusal,
            )?;
            let read = |path| Tensor::read_npy(BufReader::new(File::open(path).expect("the tool wrote its output")));
            Ok(outputs.iter().map(read).collect::<Result<_, _>>().map_err(refusal))
        });
        Ok(())
    }
}

fn write_arguments(folder: &Path, arguments: &[Tensor]) -> Vec<std::path::PathBuf> {
    let write = |(position, argument): (usize, &Tensor)| {
        let path = folder.join(format!("input{position}.npy"));
        File::create(&path).and_then(|mut file| argument.write_npy(&mut file)).expect("room for a temporary file");
        path
    };
    arguments.iter().enumerate().map(write).collect()
}
