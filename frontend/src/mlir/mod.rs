//! MLIR text in, core IR out.
//!
//! [`syntax`] parses the text into generic ops. [`table`] has a row for each op that we know, which gives its custom
//! form and the function that imports it. [`import`] walks the ops and calls those functions.

mod core_reader;
mod dialects;
mod import;
mod linalg;
mod linalg_ext;
mod syntax;
mod table;
mod torch;
mod tosa;

use isobit_ir::{Diagnostic, Module};

/// An op that [`import_mlir`](crate::import_mlir) knows.
pub struct MlirOp {
    pub name: &'static str,
    /// False for terminators, modules, functions and globals.
    pub computes: bool,
}

/// Every supported MLIR op, under its current name.
pub fn mlir_ops() -> impl Iterator<Item = MlirOp> {
    table::all().map(|def| MlirOp { name: def.name, computes: matches!(def.role, table::Role::Compute(_)) })
}

/// Imports every public function. The module has no source yet.
pub fn import(text: &str) -> Result<Module, Diagnostic> {
    check_is_text(text)?;
    let document = syntax::parse(text, table::syntax_of)?;
    match core_reader::find(&document) {
        Some(core) => core_reader::read(&document, core),
        None => import::module(&document),
    }
}

/// Names the kinds of binary file that get taken for MLIR text. Their invalid bytes have become U+FFFD.
fn check_is_text(text: &str) -> Result<(), Diagnostic> {
    if text.starts_with("ML\u{fffd}R") {
        return Err(Diagnostic::error("this is MLIR bytecode, and only MLIR text is supported")
            .help("convert it with `mlir-opt model.mlirbc -o model.mlir`, or with its producer's own `*-opt` tool"));
    }
    // An ONNX model starts with a backspace.
    if text.chars().take(8).any(|character| character < '\t') {
        return Err(Diagnostic::error("this is binary data or UTF-16, not UTF-8 text")
            .help("save MLIR text as UTF-8; an ONNX model has to be a file whose name ends in `.onnx`"));
    }
    Ok(())
}
