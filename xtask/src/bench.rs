//! The benchmark beside other engines.

use std::env;
use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;

use crate::process::{CommandExt, cargo, root, target_folder};
use crate::{dist, python, system};

pub fn run(arguments: &[OsString]) -> Result<()> {
    let python = python::environment("bench-venv", "bench/requirements.txt")?;
    system::ensure_llvm()?;
    cargo("build").args(["--release", "--package", "isobit"]).run()?;
    let wheel = dist::wheel(&target_folder().join("bench-wheel"))?;
    let pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--force-reinstall", "--no-deps"];
    Command::new(&python).args(pip).arg(wheel).run()?;

    let folder = env::var_os("MODELS").map_or_else(|| target_folder().join("models"), Into::into);
    // IREE's tools are found by name.
    let path = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(python.parent().map(Into::into).into_iter().chain(env::split_paths(&path)))?;
    let mut bench = Command::new(&python);
    bench.env("ISOBIT", target_folder().join("release/isobit")).env("MODELS", folder).env("PATH", path);
    bench.arg(root().join("bench/bench.py")).args(arguments).hand_over()
}
