//! The end-to-end tests, in one binary because linking LLVM is slow. `docs/testing.md` has the format of the programs.

mod case;
mod programs;

use std::process::ExitCode;

use libtest_mimic::Arguments;

fn main() -> ExitCode {
    libtest_mimic::run(&Arguments::from_args(), programs::trials()).exit_code()
}
