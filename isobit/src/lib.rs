//! isobit's whole pipeline as a library, and the `isobit` command.
//!
//! ```
//! use isobit::{CallOptions, Pipeline, Program, Tensor};
//!
//! let text = "func.func @double(%x: tensor<?xf32>) -> tensor<?xf32> {
//!     %y = arith.addf %x, %x : tensor<?xf32>
//!     return %y : tensor<?xf32>
//! }";
//! let module = Pipeline::default().compile(Program::from_mlir("double.mlir", text)?)?;
//! let x = Tensor::from_slice(&[3], &[1.0_f32, 2.0, 3.0])?;
//! let results = module.entry(None)?.call(&mut [x], &CallOptions::default())?;
//! assert_eq!(results[0].to_string(), "3xf32=2 4 6");
//! # Ok::<(), isobit::Report>(())
//! ```

mod cache;
pub mod command;
mod executable;
mod pipeline;
mod profile;
mod program;
mod stack;

pub use cache::Cache;
pub use executable::Executable;
pub use isobit_backend_x86::{Format, Target, replace_file};
pub use isobit_runtime::{CallError, CallOptions, DType, Module, Report, Signature, Tensor, View};
pub use pipeline::{Observer, Phase, Pipeline};
pub use profile::{KernelProfile, Profiler};
pub use program::Program;
pub use stack::on_large_stack;
