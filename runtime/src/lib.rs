//! Loads and calls modules that isobit compiled.

/// The binary interface, generated from `include/isobit.h`, where it is documented.
#[allow(non_camel_case_types, unsafe_code)]
pub mod abi;
mod cpu;
mod metadata;

pub use cpu::{CPU_FEATURES, host_has};
pub use metadata::{EntryMetadata, Metadata};
