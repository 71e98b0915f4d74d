//! Functions made by the builder, run on every target that this processor has.

mod control;
mod lanewise;
mod output;
mod support;
mod vectors;
