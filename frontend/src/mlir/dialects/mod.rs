//! MLIR's core dialects.

pub mod arith;
pub mod elementwise;
pub mod func;
