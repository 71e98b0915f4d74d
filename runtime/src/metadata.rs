//! What a compiled module says about itself.

use std::fs::File;

use isobit_ir::{Report, Signature};
use object::read::elf::ElfFile64;
use object::{Architecture, Endianness, Object, ObjectKind, ObjectSection, ObjectSegment, ReadCache};
use serde::{Deserialize, Serialize};

use crate::abi::{ISOBIT_ABI_VERSION, ISOBIT_METADATA_SECTION};

/// Stored as JSON in the section [`ISOBIT_METADATA_SECTION`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Metadata {
    /// [`ISOBIT_ABI_VERSION`] at the time of compiling.
    pub abi_version: u32,
    /// What the code needs of the processor: names from [`CPU_FEATURES`](crate::CPU_FEATURES).
    pub cpu_features: Vec<String>,
    pub entries: Vec<EntryMetadata>,
    /// One for each place where the code can fail, with `{}` for the values that it reports.
    pub sites: Vec<Report>,
}

/// A function that users can call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryMetadata {
    pub name: String,
    pub signature: Signature,
}

impl Metadata {
    /// Reads a compiled module's metadata without loading it, and checks that the file is whole.
    pub fn read(file: &File) -> Result<Metadata, Report> {
        #[derive(Deserialize)]
        struct Version {
            abi_version: u32,
        }
        let damaged = || Report::new("it is not a shared library, or is cut short");
        let length = file.metadata().map_err(|error| Report::new(error.to_string()))?.len();
        let contents = ReadCache::new(file);
        let elf = ElfFile64::<Endianness, _>::parse(&contents).map_err(|_| damaged())?;
        let ends_in_file = |(start, size): (u64, u64)| start.saturating_add(size) <= length;
        if elf.kind() != ObjectKind::Dynamic || !elf.segments().all(|segment| ends_in_file(segment.file_range())) {
            return Err(damaged());
        }
        let section = elf.section_by_name_bytes(ISOBIT_METADATA_SECTION.strip_suffix(b"\0").unwrap_or_default());
        let section = section.filter(|_| elf.architecture() == Architecture::X86_64);
        let section = section.ok_or_else(|| Report::new("it is a shared library that isobit did not compile"))?;
        let json = section.data().map_err(|_| damaged())?;
        let unreadable = |error| Report::new(format!("its metadata is damaged: {error}"));
        match serde_json::from_slice(json).map_err(unreadable)? {
            Version { abi_version: ISOBIT_ABI_VERSION } => serde_json::from_slice(json).map_err(unreadable),
            Version { abi_version } => {
                let message =
                    format!("its format is version {abi_version}, and this runtime reads {ISOBIT_ABI_VERSION}");
                Err(Report::new(message).with_help("compile it again"))
            }
        }
    }
}
