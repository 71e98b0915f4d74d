//! Finds the system's packages, and installs missing ones on Debian and Ubuntu.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use anyhow::{Context, Result, ensure};

use crate::process::CommandExt;

/// Where `llvm-sys` looks first.
const LLVM_PREFIX: &str = "LLVM_SYS_221_PREFIX";
const DEBIAN_LLVM: &str = "/usr/lib/llvm-22";
/// What linking LLVM statically takes.
const LLVM_PACKAGES: &[&str] = &["llvm-22-dev", "libpolly-22-dev", "libzstd-dev", "zlib1g-dev", "g++"];
const LLVM_ELSEWHERE: &str = "If your release has no LLVM 22, add the repository at https://apt.llvm.org first. \
    On other systems, install LLVM 22 with its static libraries, and set LLVM_SYS_221_PREFIX to its folder.";

pub fn ensure_llvm() -> Result<()> {
    let is_llvm_22 =
        |program: &Path| Command::new(program).arg("--version").answer().is_some_and(|v| v.starts_with("22."));
    if let Some(prefix) = env::var_os(LLVM_PREFIX) {
        let program = PathBuf::from(prefix).join("bin/llvm-config");
        ensure!(is_llvm_22(&program), "{LLVM_PREFIX} is set, but {} is not LLVM 22's", program.display());
        return Ok(());
    }
    // Debian splits LLVM into packages, so there its `llvm-config` does not show that all of it is present.
    let programs = ["llvm-config-22", "llvm-config"].into_iter().map(Path::new).filter(|program| is_llvm_22(program));
    if programs.filter_map(|program| Command::new(program).arg("--prefix").answer()).any(|prefix| prefix != DEBIAN_LLVM)
    {
        return Ok(());
    }
    ensure_packages("LLVM 22", LLVM_PACKAGES, LLVM_ELSEWHERE)
}

/// Installs those of `packages` that are missing. `elsewhere` is the advice for when that cannot be done.
pub fn ensure_packages(purpose: &str, packages: &[&str], elsewhere: &str) -> Result<()> {
    let missing: Vec<&str> = packages.iter().copied().filter(|package| !is_installed(package)).collect();
    if missing.is_empty() {
        return Ok(());
    }
    install(purpose, &missing).with_context(|| {
        let command = format!("sudo apt-get install {}", missing.join(" "));
        format!("{purpose} is needed. On Debian or Ubuntu, run\n\n    {command}\n\n{elsewhere}\nInstalling it failed")
    })
}

fn is_installed(package: &str) -> bool {
    let states = Command::new("dpkg-query").args(["--show", "--showformat=${db:Status-Status}\n", package]).answer();
    states.is_some_and(|states| states.lines().any(|state| state == "installed"))
}

fn install(purpose: &str, packages: &[&str]) -> Result<()> {
    ensure!(Command::new("apt-get").arg("--version").answer().is_some(), "this system has no apt-get");
    eprintln!("Installing {purpose}: apt-get install {}", packages.join(" "));
    // One unreachable source fails the update, although the others may have the packages.
    if let Err(error) = apt_get().arg("update").run() {
        eprintln!("warning: {error:#}");
    }
    apt_get().args(["install", "--yes", "--no-install-recommends"]).args(packages).run()
}

fn apt_get() -> Command {
    let is_root = Command::new("id").arg("-u").answer().as_deref() == Some("0");
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    // Standard output belongs to the program that the user asked for.
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet"]).stdout(io::stderr());
    command
}
