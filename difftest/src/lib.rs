//! Finds programs on which a compiler and the reference interpreter disagree.
//!
//! [`generate`] makes a program and its calls. A [`Worker`] runs them on a [`Subject`] in a process of its own, so
//! that a crash or a hang is only a [`Mismatch`]. [`shrink`] turns that into a [`Finding`]. A [`Campaign`] does all of
//! this for many programs, and [`check`] draws calls for a program that a user wrote.

mod campaign;
mod case;
mod check;
mod dice;
mod draw;
mod finding;
mod generate;
mod job;
mod judge;
mod plant;
mod program;
mod shrink;
mod subject;
mod worker;

pub use campaign::{Campaign, Plan, Shard, Tally, merge};
pub use case::{Call, Case};
pub use check::{Checked, check};
pub use finding::Finding;
pub use generate::{Language, generate};
pub use job::{Counts, Mismatch, Setup, Source, Subject, Symptom};
pub use plant::PlantedFault;
pub use program::Program;
pub use shrink::shrink;
pub use subject::DEFAULT_MLIR_PIPELINE;
pub use worker::{Worker, WorkerCommand, serve};
