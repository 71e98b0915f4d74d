//! The virtual environments under `target/`, and the checks and tests in Python.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

use anyhow::Result;

use crate::dist;
use crate::process::{CommandExt, cargo, root, target_folder};
use crate::system::ensure_packages;

/// Python with the packages for tests and lints.
pub fn interpreter() -> Result<Command> {
    environment("venv", "xtask/requirements.txt").map(Command::new)
}

/// The Python of an environment, which is made on first use, and again when the requirements in `list` change.
pub fn environment(name: &str, list: &str) -> Result<PathBuf> {
    let folder = root().join("target").join(name);
    let (python, installed) = (folder.join("bin/python"), folder.join("requirements.txt"));
    let requirements = fs::read(root().join(list))?;
    if !python.exists() || fs::read(&installed).ok().as_ref() != Some(&requirements) {
        if Command::new("python3").args(["-c", "import ensurepip, venv"]).answer().is_none() {
            ensure_packages("Python", &["python3-venv"], "On other systems, install Python 3.11 or later.")?;
        }
        eprintln!("Installing the packages of {list} in {}", folder.display());
        Command::new("python3").args(["-m", "venv", "--clear"]).arg(&folder).run()?;
        let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement", list];
        Command::new(&python).current_dir(root()).args(install).stdout(io::stderr()).run()?;
        fs::write(installed, requirements)?;
    }
    Ok(python)
}

/// Tests the Python package, and with it the command, the C and Rust runtime, and the manual's examples.
pub fn test() -> Result<()> {
    // The same packages and targets as `cargo test` built, so that no dependency is built again with other features.
    cargo("build").args(["--workspace", "--lib", "--bins", "--examples"]).run()?;
    let extension = root().join("python/isobit/_native.abi3.so");
    _ = fs::remove_file(&extension);
    fs::copy(target_folder().join("debug/lib_native.so"), extension)?;
    dist::runtime_libraries("dev")?;
    interpreter()?.current_dir(root()).args(["-m", "pytest", "--quiet"]).run()
}

/// The settings are in `ruff.toml` and `mypy.ini`.
pub fn lint() -> Result<()> {
    for check in [&["ruff", "format", "--check"][..], &["ruff", "check"], &["mypy"]] {
        interpreter()?.current_dir(root()).arg("-m").args(check).arg(".").run()?;
    }
    Ok(())
}
