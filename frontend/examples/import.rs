//! Imports programs and prints their core IR: `cargo run -p isobit-frontend --example import -- model.mlir`.

use std::process::ExitCode;

fn main() -> ExitCode {
    let mut status = ExitCode::SUCCESS;
    for path in std::env::args_os().skip(1) {
        let imported =
            isobit_frontend::import_file(path.as_ref()).and_then(|module| match isobit_ir::verify(&module) {
                Ok(()) => Ok(module),
                Err(error) => Err(error.report(&module.source)),
            });
        match imported {
            Ok(module) => print!("{module}"),
            Err(report) => {
                eprintln!("{report}");
                status = ExitCode::FAILURE;
            }
        }
    }
    status
}
