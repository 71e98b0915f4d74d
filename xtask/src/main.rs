//! Set-up, build, test and lint chores: `cargo xtask --help`. Each installs what it needs first.

mod bench;
mod bindings;
mod dependencies;
mod dist;
mod process;
mod python;
mod system;

use std::ffi::OsString;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Args, Parser};

use crate::process::{CommandExt, cargo, root, target_folder};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about = "Builds, runs, tests and lints isobit, and installs what that needs")]
enum Task {
    /// Builds the command and runs `isobit run` with these arguments
    #[command(disable_help_flag = true)]
    Run(Forwarded),
    /// Builds the command and runs `isobit fuzz` with these arguments
    #[command(disable_help_flag = true)]
    Fuzz(Forwarded),
    /// Builds target/debug/isobit
    Build {
        /// Builds the optimized target/release/isobit instead
        #[arg(long)]
        release: bool,
    },
    /// Runs every test; with further arguments, only `cargo test` with those
    Test(Forwarded),
    /// Builds the command, the runtime for C and the wheel into target/dist
    Dist,
    /// Installs other engines and times isobit beside them: workloads or groups first, then the options of bench/bench.py
    Bench(Forwarded),
    /// Runs the ONNX standard's node tests in both engines; `--every N` runs a sample
    #[command(disable_help_flag = true)]
    Onnx(Forwarded),
    /// Checks formatting, lints, the dependencies between crates and the generated bindings
    Lint,
    /// Generates runtime/src/abi.rs from runtime/include/isobit.h
    Bindings,
    /// Measures the error of the math functions that are named, or of all; `--exhaustive` tries every f32
    MathErrors(Forwarded),
    /// Runs Python with the packages of xtask/requirements.txt
    #[command(disable_help_flag = true)]
    Python(Forwarded),
}

#[derive(Args)]
struct Forwarded {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

fn main() -> ExitCode {
    let Err(error) = perform(Task::parse()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error:#}");
    ExitCode::FAILURE
}

fn perform(task: Task) -> Result<()> {
    match task {
        Task::Run(Forwarded { arguments }) => isobit("run", &arguments),
        Task::Fuzz(Forwarded { arguments }) => isobit("fuzz", &arguments),
        Task::Build { release } => {
            system::ensure_llvm()?;
            cargo("build").args(["--package", "isobit"]).args(release.then_some("--release")).run()
        }
        Task::Test(Forwarded { arguments }) => {
            system::ensure_llvm()?;
            cargo("test").args(["--workspace", "--no-fail-fast"]).args(&arguments).run()?;
            if arguments.is_empty() { python::test() } else { Ok(()) }
        }
        Task::Dist => dist::build(),
        Task::Bench(Forwarded { arguments }) => bench::run(&arguments),
        Task::Onnx(Forwarded { arguments }) => onnx(&arguments),
        Task::Lint => lint(),
        Task::Bindings => bindings::write(),
        Task::MathErrors(Forwarded { arguments }) => math_errors(&arguments),
        Task::Python(Forwarded { arguments }) => python::interpreter()?.args(arguments).hand_over(),
    }
}

fn isobit(subcommand: &str, arguments: &[OsString]) -> Result<()> {
    system::ensure_llvm()?;
    cargo("run").args(["--release", "--package", "isobit", "--", subcommand]).args(arguments).hand_over()
}

/// Built for this processor, so that a fused multiply-add is not a call, and apart, so that no other build is spoiled.
fn math_errors(arguments: &[OsString]) -> Result<()> {
    let mut command = cargo("run");
    command.env("RUSTFLAGS", "-Ctarget-cpu=native").arg("--target-dir").arg(root().join("target/math-errors"));
    command.args(["--release", "--package", "isobit-ir", "--example", "math_errors", "--"]).args(arguments).hand_over()
}

fn onnx(arguments: &[OsString]) -> Result<()> {
    perform(Task::Build { release: true })?;
    let target = target_folder();
    let mut script = python::interpreter()?;
    script.arg(root().join("xtask/scripts/onnx_conformance.py"));
    script.arg("--isobit").arg(target.join("release/isobit")).arg("--cases").arg(target.join("onnx-cases"));
    script.args(arguments).hand_over()
}

/// The quickest checks come first.
fn lint() -> Result<()> {
    cargo("fmt").args(["--all", "--check"]).run()?;
    dependencies::check()?;
    bindings::check()?;
    python::lint()?;
    system::ensure_llvm()?;
    cargo("clippy").args(["--workspace", "--all-targets", "--", "--deny", "warnings"]).run()
}
