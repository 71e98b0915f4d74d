//! What a compiled module says about itself.

use isobit_ir::{Report, Signature};
use serde::{Deserialize, Serialize};

/// Stored as JSON in the section [`ISOBIT_METADATA_SECTION`](crate::abi::ISOBIT_METADATA_SECTION).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Metadata {
    /// [`ISOBIT_ABI_VERSION`](crate::abi::ISOBIT_ABI_VERSION) at the time of compiling.
    pub abi_version: u32,
    /// What the code needs of the processor: names from [`CPU_FEATURES`](crate::CPU_FEATURES).
    pub cpu_features: Vec<String>,
    pub entries: Vec<EntryMetadata>,
    /// One for each place where the code can fail, with `{}` for the values that it reports.
    pub sites: Vec<Report>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryMetadata {
    pub name: String,
    pub signature: Signature,
}
