//! Imports MLIR text and ONNX models into isobit's IR.
