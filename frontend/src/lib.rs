//! Imports MLIR text and ONNX models into isobit's IR.

pub mod mlir;
pub mod onnx;
pub mod tensor;

use std::path::Path;
use std::sync::Arc;

use isobit_ir::{Module, Report, Source};

/// Imports MLIR text. Each public function becomes an entry.
pub fn import_mlir(source: Source) -> Result<Module, Report> {
    match mlir::import(&source.text) {
        Ok(module) => Ok(Module { source: Arc::new(source), ..module }),
        Err(error) => Err(error.report(&source)),
    }
}

/// Imports an ONNX model if the file's name ends in `.onnx`, and else MLIR text.
pub fn import_file(path: &Path) -> Result<Module, Report> {
    if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("onnx")) {
        return onnx::import_onnx_file(path);
    }
    let bytes = std::fs::read(path).map_err(|error| Report::new(format!("can't read {}: {error}", path.display())))?;
    import_mlir(Source { name: path.display().to_string(), text: String::from_utf8_lossy(&bytes).into_owned() })
}
