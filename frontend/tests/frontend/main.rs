//! Tests of the importers that need no engine. What programs compute is tested under `isobit/tests/programs`.

mod damage;
mod files;
mod limits;
mod mutations;
mod ops_page;
mod refusals;

use isobit_ir::{Module, Report, Source};

fn import(text: &str) -> Result<Module, Report> {
    let module = isobit_frontend::import_mlir(Source { name: "test.mlir".to_owned(), text: text.to_owned() })?;
    if let Err(fault) = isobit_ir::verify(&module) {
        panic!("the importer made invalid IR:\n{}\nfrom:\n{text}", fault.report(&module.source));
    }
    Ok(module)
}

#[track_caller]
fn refusal(text: &str, message: &str) -> Report {
    let report = import(text).err().unwrap_or_else(|| panic!("this was accepted:\n{text}"));
    assert!(report.message.contains(message), "`{message}` is not in:\n{report}");
    report
}
