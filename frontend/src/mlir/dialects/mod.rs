//! MLIR's core dialects, and the few ops of IREE's own that its input files carry.

pub mod affine;
pub mod arith;
pub mod cf;
pub mod dma;
pub mod elementwise;
pub mod func;
pub mod globals;
mod independence;
pub mod index;
pub mod iree;
pub mod loops;
pub mod math;
pub mod memref;
pub mod scf;
pub mod shapes;
pub mod tensor;
pub mod views;
