//! Calls a compiled module with only the runtime:
//!
//!     isobit compile examples/softmax.mlir -o softmax.so
//!     cargo run -p isobit-runtime --example call softmax.so 2x3xf32=1,2,3,4,5,6

use std::process::ExitCode;

use isobit_runtime::{CallOptions, Module, Report, Tensor};

fn main() -> ExitCode {
    let Err(report) = call(std::env::args().skip(1)) else { return ExitCode::SUCCESS };
    eprintln!("{report}");
    ExitCode::FAILURE
}

fn call(mut words: impl Iterator<Item = String>) -> Result<(), Report> {
    let module = Module::load(words.next().ok_or_else(|| Report::new("usage: call MODULE VALUE..."))?)?;
    let mut arguments = words.map(|word| word.parse()).collect::<Result<Vec<Tensor>, _>>()?;
    for result in module.entry(None)?.call(&mut arguments, &CallOptions::default())? {
        println!("{result}");
    }
    Ok(())
}
