//! Turns tensor programs into vectorized, threaded loops over buffers.
//!
//! No pass changes a bit of any result, so the interpreter can run the module after each one.

mod context;

pub use context::{Context, Rewrite};
use isobit_ir::Module;

pub struct Pass {
    pub name: &'static str,
    pub about: &'static str,
    pub run: fn(&mut Module, &mut Context),
}

/// The whole midend, in order. Each pass expects what those before it leave.
pub const PIPELINE: &[Pass] = &[];

/// Runs [`PIPELINE`], and shows the module to `after_pass` after each pass.
pub fn optimize(module: &mut Module, context: &mut Context, mut after_pass: impl FnMut(&Pass, &mut Module)) {
    for pass in PIPELINE {
        (pass.run)(module, context);
        after_pass(pass, module);
    }
}
