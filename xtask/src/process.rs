//! Running other programs.

use std::env;
use std::os::unix::process::CommandExt as _;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// The top of the workspace.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is inside the workspace")
}

pub fn target_folder() -> PathBuf {
    env::var_os("CARGO_TARGET_DIR").map_or_else(|| root().join("target"), PathBuf::from)
}

/// Runs in the user's folder, so that relative paths among the arguments keep their meaning.
pub fn cargo(subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
    command.arg(subcommand).arg("--manifest-path").arg(root().join("Cargo.toml"));
    // These describe xtask. Build scripts that watch them would run again whenever cargo is called another way.
    for (name, _) in env::vars_os() {
        if name.to_str().is_some_and(|name| name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")) {
            command.env_remove(name);
        }
    }
    command
}

pub trait CommandExt {
    /// Fails unless the program succeeds.
    fn run(&mut self) -> Result<()>;

    /// What the program prints, if it is there and succeeds.
    fn answer(&mut self) -> Option<String>;

    /// Becomes the program, so that the user gets its exit status.
    fn hand_over(&mut self) -> Result<()>;
}

impl CommandExt for Command {
    fn run(&mut self) -> Result<()> {
        let status = self.status().with_context(|| format!("cannot run `{}`", spelled(self)))?;
        ensure!(status.success(), "`{}` failed ({status})", spelled(self));
        Ok(())
    }

    fn answer(&mut self) -> Option<String> {
        let output = self.stderr(Stdio::null()).output().ok().filter(|output| output.status.success())?;
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn hand_over(&mut self) -> Result<()> {
        Err(self.exec()).with_context(|| format!("cannot run `{}`", spelled(self)))
    }
}

fn spelled(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
