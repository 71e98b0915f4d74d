//! Imports MLIR text and ONNX models into isobit's IR.

pub mod tensor;
