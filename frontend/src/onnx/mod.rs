//! The ONNX importer.
//!
//! A `.onnx` file and a `torch.operator "onnx.*"` are both first read into a [`model::Model`]. Its nodes are
//! then imported in order, each by a row of the tables in `ops`.

/// Returns an error with this message unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(isobit_ir::Diagnostic::error(format!($($message)*)));
        }
    };
}

mod branch;
mod data_type;
mod datum;
mod entry;
mod file;
mod literal;
pub mod model;
mod node;
mod ops;
mod proto;
mod scope;
mod tensor_file;
mod tensor_reader;

pub use datum::Datum;
pub use entry::{import_graph, import_model};
pub use file::{import_onnx, import_onnx_file};
pub use ops::onnx_operators;
pub use tensor_file::{encode_tensor, read_tensor_file};

type Result<T> = std::result::Result<T, isobit_ir::Diagnostic>;
