//! The end-to-end tests, in one binary because linking LLVM is slow. `docs/testing.md` has the format of the programs.

mod case;
mod core_ir;
mod differential;
mod programs;
mod same_bits;

use std::process::ExitCode;

use libtest_mimic::Arguments;

fn main() -> ExitCode {
    let trials = [programs::trials(), core_ir::trials(), same_bits::trials(), differential::trials()];
    libtest_mimic::run(&Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
