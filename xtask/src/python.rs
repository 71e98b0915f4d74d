//! The virtual environment under `target/`, and the checks of Python code.

use std::process::Command;
use std::{fs, io};

use anyhow::Result;

use crate::process::{CommandExt, root};
use crate::system::ensure_packages;

const REQUIREMENTS: &str = "xtask/requirements.txt";

/// The environment's Python. The environment is made on first use, and again when the requirements change.
pub fn interpreter() -> Result<Command> {
    let folder = root().join("target/venv");
    let (python, installed) = (folder.join("bin/python"), folder.join("requirements.txt"));
    let requirements = fs::read(root().join(REQUIREMENTS))?;
    if !python.exists() || fs::read(&installed).ok().as_ref() != Some(&requirements) {
        if Command::new("python3").args(["-c", "import ensurepip, venv"]).answer().is_none() {
            ensure_packages("Python", &["python3-venv"], "On other systems, install Python 3.11 or later.")?;
        }
        eprintln!("Installing the packages of {REQUIREMENTS} in {}", folder.display());
        Command::new("python3").args(["-m", "venv", "--clear"]).arg(&folder).run()?;
        let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--requirement", REQUIREMENTS];
        Command::new(&python).current_dir(root()).args(install).stdout(io::stderr()).run()?;
        fs::write(installed, requirements)?;
    }
    Ok(Command::new(python))
}

/// The settings are in `ruff.toml` and `mypy.ini`.
pub fn lint() -> Result<()> {
    for check in [&["ruff", "format", "--check"][..], &["ruff", "check"], &["mypy"]] {
        interpreter()?.current_dir(root()).arg("-m").args(check).arg(".").run()?;
    }
    Ok(())
}
