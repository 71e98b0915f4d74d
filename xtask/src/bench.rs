//! The benchmark beside other engines.

use std::ffi::OsString;
use std::process::Command;
use std::{env, fs};

use anyhow::Result;

use crate::process::{CommandExt, cargo, root, target_folder};
use crate::{dist, python, system};

const MODELS: [&str; 4] = ["minilm", "resnet18", "distilgpt2", "whisper_encoder"];

pub fn run(arguments: &[OsString]) -> Result<()> {
    let python = python::environment("bench-venv", "bench/requirements.txt")?;
    system::ensure_llvm()?;
    cargo("build").args(["--release", "--package", "isobit"]).run()?;
    let wheel = dist::wheel(&target_folder().join("bench-wheel"))?;
    let pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--force-reinstall", "--no-deps"];
    Command::new(&python).args(pip).arg(wheel).run()?;

    // Workloads and groups come before the options. With none named, everything runs.
    let names: Vec<_> = arguments.iter().take_while(|word| !word.as_encoded_bytes().starts_with(b"-")).collect();
    let folder = env::var_os("MODELS").map_or_else(|| target_folder().join("models"), Into::into);
    let is_wanted = |model: &str| names.is_empty() || names.iter().any(|&name| name == model || name == "model");
    for model in MODELS {
        if is_wanted(model) && !fs::exists(folder.join(format!("{model}.onnx")))? {
            Command::new(&python).arg(root().join("bench/get_models.py")).arg(&folder).arg(model).run()?;
        }
    }

    // IREE's tools are found by name.
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(python.parent().map(Into::into).into_iter().chain(env::split_paths(&path)))?;
    let mut bench = Command::new(&python);
    bench.env("ISOBIT", target_folder().join("release/isobit")).env("MODELS", folder).env("PATH", path);
    bench.arg(root().join("bench/bench.py")).args(arguments).hand_over()
}
