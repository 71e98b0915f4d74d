//! Loads and calls modules that isobit compiled.

/// The binary interface, generated from `include/isobit.h`, where it is documented.
#[allow(non_camel_case_types, unsafe_code)]
pub mod abi;
mod c_api;
mod call;
mod context;
mod cpu;
mod float_mode;
mod memory;
mod metadata;
mod module;
mod seed;
mod signature;
mod sort;
mod tensor;
mod threads;

pub use call::{CallError, CallOptions, Entry};
pub use cpu::{CPU_FEATURES, host_has};
pub use float_mode::IeeeMode;
pub use isobit_ir::{DType, Extent, Port, PortKind, Report, Signature};
pub use memory::{physical_bytes, trim_memory};
pub use metadata::{EntryMetadata, Metadata};
pub use module::Module;
pub use seed::fresh_seed;
pub use signature::{check_arguments, input_name, port_type, select_entry};
pub use tensor::{Element, Tensor, View, format_element};
use threads::MAX_THREADS;
pub use threads::default_threads;
