//! Fusion: fewer trips through memory, with every element computed by the same ops as before.

mod collapse;
mod inline;
mod kernels;
mod row_blocks;

pub use collapse::collapse_axes;
use isobit_ir::Module;
pub use kernels::form_kernels;
pub use row_blocks::fuse_row_blocks;

use crate::Context;
use crate::simplify::simplify;

/// A round resolves one level of diamonds: a value's two readers have to become one before it can join them.
const MAX_ROUNDS: usize = 8;

/// Computes elements where they are read instead of storing them.
pub fn inline_producers(module: &mut Module, context: &mut Context) {
    for _ in 0..MAX_ROUNDS {
        if !inline::inline_round(module, context) && !collapse::collapse_before_reshapes(module, context) {
            return;
        }
        simplify(module, context);
    }
}
