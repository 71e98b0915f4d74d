//! Read-only questions about a finished function.

pub mod contraction;
mod cost;
pub mod memory;
mod paddings;
mod size_origins;
mod uses;

pub use cost::{has_contraction, has_loop, is_loop, loop_axes, op_cost, region_cost};
pub use paddings::Paddings;
pub use size_origins::{Origin, SizeOrigins};
pub use uses::{User, Uses, slice, storage};
