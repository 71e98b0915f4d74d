//! The object file with all that is not code: the constants, the table of entries and the metadata.
//!
//! LLVM never sees these bytes, and large constants go from where they are straight to the file.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::mem::offset_of;
use std::path::Path;

use isobit_runtime::abi::{ISOBIT_ABI_VERSION, ISOBIT_METADATA_SECTION, ISOBIT_TABLE_SYMBOL, isobit_table};
use isobit_runtime::{EntryMetadata, Metadata};
use object::write::{Object, Relocation, SectionId, StandardSection, Symbol, SymbolId, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf,
};

use crate::Target;
use crate::plan::Plan;

/// An array with the address of each of [`Plan::constants`]. They may lie further from the code than an instruction
/// can reach.
pub const CONSTANT_TABLE: &str = "isobit_constants";

const POINTER_BYTES: usize = 8;
const CACHE_LINE: u64 = 64;
/// A constant of this size gets its own section, which borrows it. The linker then holds only one at a time.
const LARGE_BYTES: usize = 16 << 10;

pub fn write_object(plan: &Plan, target: &Target, path: &Path) -> io::Result<()> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    add_constants(&mut object, plan);
    add_entries(&mut object, plan);
    let section = object.add_section(Vec::new(), without_nul(ISOBIT_METADATA_SECTION), SectionKind::ReadOnlyData);
    object.set_section_data(section, serde_json::to_vec(&metadata(plan, target))?, 1);

    let mut file = BufWriter::new(File::create(path)?);
    object.write_stream(&mut file).map_err(|error| io::Error::other(error.to_string()))?;
    file.flush()
}

fn metadata(plan: &Plan, target: &Target) -> Metadata {
    let entries = plan.module.entries();
    Metadata {
        abi_version: ISOBIT_ABI_VERSION,
        cpu_features: target.features().iter().map(|&feature| feature.into()).collect(),
        entries: entries
            .map(|(_, func, signature)| EntryMetadata { name: func.name.clone(), signature: signature.clone() })
            .collect(),
        sites: plan.module.source.reports(plan.sites.clone()),
    }
}

fn add_constants<'m>(object: &mut Object<'m>, plan: &Plan<'m>) {
    let small = object.section_id(StandardSection::ReadOnlyData);
    let mut addresses = Vec::new();
    for data in &plan.constants {
        let bytes: &[u8] = &data.0;
        let (section, offset) = if bytes.len() < LARGE_BYTES {
            let alignment = (bytes.len() as u64).next_power_of_two().min(CACHE_LINE);
            // Even an empty constant needs an address.
            (small, object.append_section_data(small, if bytes.is_empty() { &[0] } else { bytes }, alignment))
        } else {
            // Linkers put sections of this name after all others.
            let section = object.add_section(Vec::new(), b".lrodata".into(), SectionKind::ReadOnlyData);
            object.set_section_data(section, bytes, CACHE_LINE);
            (section, 0)
        };
        addresses.push((object.section_symbol(section), offset));
    }
    add_addresses(object, CONSTANT_TABLE, &addresses);
}

fn add_entries(object: &mut Object, plan: &Plan) {
    let addresses: Vec<_> = (plan.entries.iter())
        .map(|&routine| (object.add_symbol(undefined(plan.symbol(routine), SymbolKind::Text)), 0))
        .collect();
    let entries = add_addresses(object, "isobit_entries", &addresses);

    let mut table = [0; size_of::<isobit_table>()];
    let mut set = |offset: usize, value: u32| table[offset..][..4].copy_from_slice(&value.to_le_bytes());
    set(offset_of!(isobit_table, abi_version), ISOBIT_ABI_VERSION);
    set(offset_of!(isobit_table, entry_count), addresses.len() as u32);
    let symbol =
        Symbol { scope: SymbolScope::Dynamic, ..undefined(without_nul(ISOBIT_TABLE_SYMBOL), SymbolKind::Data) };
    let (_, section, start) = define(object, symbol, &table);
    relocate(object, section, start + offset_of!(isobit_table, entries) as u64, (entries, 0));
}

/// Defines an array of pointers, each to a symbol plus an offset.
fn add_addresses(object: &mut Object, name: &str, addresses: &[(SymbolId, u64)]) -> SymbolId {
    let zeros = vec![0; addresses.len() * POINTER_BYTES];
    let (symbol, section, start) = define(object, undefined(name, SymbolKind::Data), &zeros);
    for (position, &address) in addresses.iter().enumerate() {
        relocate(object, section, start + (position * POINTER_BYTES) as u64, address);
    }
    symbol
}

fn define(object: &mut Object, symbol: Symbol, bytes: &[u8]) -> (SymbolId, SectionId, u64) {
    let (symbol, section) = (object.add_symbol(symbol), object.section_id(StandardSection::ReadOnlyDataWithRel));
    (symbol, section, object.add_symbol_data(symbol, section, bytes, POINTER_BYTES as u64))
}

fn relocate(object: &mut Object, section: SectionId, offset: u64, (symbol, addend): (SymbolId, u64)) {
    let flags = RelocationFlags::Elf { r_type: elf::R_X86_64_64 };
    let relocation = Relocation { offset, symbol, addend: addend as i64, flags };
    object.add_relocation(section, relocation).expect("ELF has this relocation");
}

fn undefined(name: impl Into<Vec<u8>>, kind: SymbolKind) -> Symbol {
    Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind,
        scope: SymbolScope::Linkage,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    }
}

fn without_nul(c_string: &[u8]) -> Vec<u8> {
    c_string[..c_string.len() - 1].into()
}
