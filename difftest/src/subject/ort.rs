//! ONNX Runtime, through a Python script that makes a model of each function.

use std::fs;

use isobit_ir::Module;
use serde_json::json;

use super::{Session, Trial, scratch_folder, tool};
use crate::judge::{Precision, signature_of};
use crate::{Mismatch, Source, Symptom};

const SCRIPT: &str = include_str!("run_ort.py");

impl Session<'_> {
    pub fn compare_ort(&mut self, module: &Module, mut trials: Vec<Trial>) -> Result<(), Mismatch> {
        let (mut place, folder) = (self.begin("onnxruntime"), scratch_folder());
        let stem = |trial: &Trial| folder.path().join(format!("call-{}-{}", trial.at.0, trial.at.1));
        let describe = |trial: &Trial| json!({ "function": trial.name, "inputs": tool::write_arguments(&stem(trial), &trial.call.arguments), "stem": stem(trial) });
        let model = match &self.job.source {
            Source::File(path) if path.extension().is_some_and(|extension| extension == "onnx") => Some(path),
            _ => None,
        };
        let request = json!({ "model": model, "text": module.source.text, "calls": trials.iter().map(describe).collect::<Vec<_>>() });
        let path = folder.path().join("request.json");
        fs::write(&path, request.to_string()).expect("room for a temporary file");
        place.call = if let [only] = &trials[..] { Some(only.at.1) } else { None };
        tool::run(tool::command("python3").args(["-P", "-c", SCRIPT]).arg(path), &place, Symptom::CompileError)?;

        // Having no kernel for a type is no fault.
        self.answer.counts.skipped +=
            trials.extract_if(.., |trial| stem(trial).with_extension("skipped").exists()).count() as u64;
        self.compare("onnxruntime", &trials, Precision::Rounded, |trial, place| {
            if let Ok(message) = fs::read_to_string(stem(trial).with_extension("error")) {
                return Err(place.mismatch(Symptom::WrongRefusal, message));
            }
            Ok(tool::read_results(&tool::result_paths(&stem(trial), signature_of(module, trial.name))))
        });
        Ok(())
    }
}
