//! What an importer owes for any input.

use isobit_ir::{Module, Report};

/// Panics unless there is valid IR or an error that can be shown.
pub fn check(imported: Result<Module, Report>) {
    match imported {
        Ok(module) => {
            if let Err(fault) = isobit_ir::verify(&module) {
                panic!("the importer made invalid IR:\n{}", fault.report(&module.source));
            }
        }
        Err(report) => assert!(report.to_string().starts_with("error")),
    }
}
