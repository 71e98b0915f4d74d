//! Loads and calls modules that isobit compiled.

/// The binary interface, generated from `include/isobit.h`, where it is documented.
#[allow(non_camel_case_types, unsafe_code)]
pub mod abi;
mod cpu;
mod memory;
mod metadata;
mod signature;
mod tensor;

pub use cpu::{CPU_FEATURES, host_has};
pub use isobit_ir::{DType, Extent, Port, PortKind, Report, Signature};
pub use memory::trim_memory;
pub use metadata::{EntryMetadata, Metadata};
pub use signature::{check_arguments, port_type, select_entry};
pub use tensor::{Element, Tensor, View, format_element};
