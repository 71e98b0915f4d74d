//! The intermediate representation that every stage of isobit shares.
//!
//! A [`Module`] holds [`Function`]s in SSA form with structured regions. [`Op`] lists what they can do, from whole
//! tensors down to masked vector loads, and [`Builder`] makes them.

mod builder;
mod diagnostic;
mod function;
pub mod math;
mod minifloat;
pub mod nesting;
mod op;
mod print;
pub mod scalar;
mod signature;
pub mod symbolic;
mod target;
mod types;
mod verify;

pub use builder::{Builder, Pending};
pub use diagnostic::{Diagnostic, Excerpt, Location, Report, Source};
pub use function::{FuncId, Function, Inst, InstData, Module, Region, RegionData, Value, ValueData, Values};
pub use math::MathFn;
pub use minifloat::{Minifloat, Specials};
pub use op::{
    Data, Effect, LoopKind, MAX_ASSERT_VALUES, MAX_CALL_DEPTH, MAX_STACK_BYTES, Op, Order, REDUCTION_BLOCK,
    REDUCTION_LANES,
};
pub use print::{CORE_ATTRIBUTE, CORE_VERSION, PLAIN_OPS};
pub use scalar::{Binary, Cast, Predicate, Unary};
pub use signature::{DType, Extent, MAX_RANK, Port, PortKind, Signature};
pub use target::VectorIsa;
pub use types::{MAX_SIZE, Scalar, Type};
pub use verify::verify;
