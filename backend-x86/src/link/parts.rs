//! What goes into a module, before any of it has an address.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::error::Error;

use isobit_runtime::abi::{ISOBIT_METADATA_SECTION, ISOBIT_TABLE_SYMBOL};
use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SectionKind, elf};
use rustc_hash::FxHashMap;

pub const POINTER_BYTES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    /// Read-only data that may lie further from the code than an instruction can reach.
    Large,
    ReadOnly,
    Code,
    /// Data with addresses in it, which the loader fills in.
    Pointers,
    Metadata,
}

impl Kind {
    pub fn section_name(self) -> &'static str {
        match self {
            Kind::Large => ".lrodata",
            Kind::ReadOnly => ".rodata",
            Kind::Code => ".text",
            Kind::Pointers => ".data.rel.ro",
            Kind::Metadata => without_nul(ISOBIT_METADATA_SECTION),
        }
    }
}

/// The one symbol that a module exports.
pub fn table_symbol() -> &'static str {
    without_nul(ISOBIT_TABLE_SYMBOL)
}

fn without_nul(c_string: &'static [u8]) -> &'static str {
    str::from_utf8(&c_string[..c_string.len() - 1]).expect("the header's names are ASCII")
}

pub struct Part<'a> {
    pub kind: Kind,
    pub bytes: Cow<'a, [u8]>,
    pub alignment: u64,
    pub references: Vec<Reference>,
}

/// A field that holds the address of `place` plus `addend`: in a part of pointers the whole address, and elsewhere
/// its distance from the field, in 32 bits.
pub struct Reference {
    pub offset: u64,
    pub place: Place,
    pub addend: i64,
}

#[derive(Clone)]
pub enum Place {
    /// The start of the part at this position.
    Part(usize),
    Symbol(String),
    /// A function of the C library.
    Import(String),
}

#[derive(Clone, Copy)]
pub struct Symbol {
    pub part: usize,
    pub offset: u64,
    pub size: u64,
}

#[derive(Default)]
pub struct Parts<'a> {
    pub parts: Vec<Part<'a>>,
    pub symbols: BTreeMap<String, Symbol>,
}

impl<'a> Parts<'a> {
    pub fn add(&mut self, kind: Kind, bytes: impl Into<Cow<'a, [u8]>>, alignment: u64) -> usize {
        self.parts.push(Part { kind, bytes: bytes.into(), alignment, references: Vec::new() });
        self.parts.len() - 1
    }

    /// Adds `bytes` with the address of each place at its offset.
    pub fn add_pointers(&mut self, bytes: Vec<u8>, pointers: impl IntoIterator<Item = (usize, Place)>) -> Symbol {
        let (size, part) = (bytes.len() as u64, self.add(Kind::Pointers, bytes, POINTER_BYTES as u64));
        let reference = |(offset, place)| Reference { offset: offset as u64, place, addend: 0 };
        self.parts[part].references = pointers.into_iter().map(reference).collect();
        Symbol { part, offset: 0, size }
    }

    pub fn add_array(&mut self, places: Vec<Place>) -> Symbol {
        self.add_pointers(vec![0; places.len() * POINTER_BYTES], (0..).step_by(POINTER_BYTES).zip(places))
    }

    pub fn export_table(&mut self, table: Symbol) {
        self.symbols.insert(table_symbol().into(), table);
    }

    /// Adds the sections and global symbols of one of LLVM's object files.
    pub fn add_object(&mut self, bytes: &'a [u8]) -> Result<(), Box<dyn Error>> {
        let file = ElfFile64::<LittleEndian>::parse(bytes)?;
        let mut positions = FxHashMap::default();
        for section in file.sections() {
            let kind = match section.kind() {
                SectionKind::Text => Kind::Code,
                SectionKind::ReadOnlyData | SectionKind::ReadOnlyString => Kind::ReadOnly,
                SectionKind::Data | SectionKind::UninitializedData => return Err("the code has variables".into()),
                _ => continue,
            };
            positions.insert(section.index(), self.add(kind, section.data()?, section.align().max(1)));
        }
        let part_of = |symbol: &object::read::elf::ElfSymbol64<LittleEndian>| {
            let part = symbol.section_index().and_then(|section| positions.get(&section));
            part.copied().ok_or("a symbol lies in an unknown section")
        };
        for symbol in file.symbols().filter(|symbol| symbol.is_global() && !symbol.is_undefined()) {
            let defined = Symbol { part: part_of(&symbol)?, offset: symbol.address(), size: symbol.size() };
            self.symbols.insert(symbol.name()?.into(), defined);
        }
        for (&section, &part) in &positions {
            for (offset, relocation) in file.section_by_index(section)?.relocations() {
                let (
                    RelocationFlags::Elf { r_type: elf::R_X86_64_PC32 | elf::R_X86_64_PLT32 },
                    RelocationTarget::Symbol(symbol),
                ) = (relocation.flags(), relocation.target())
                else {
                    return Err(format!("unexpected relocation {:?}", relocation.flags()).into());
                };
                let symbol = file.symbol_by_index(symbol)?;
                // All of our own symbols are hidden.
                let place = match (symbol.is_undefined(), symbol.elf_symbol().st_visibility()) {
                    (false, _) => Place::Part(part_of(&symbol)?),
                    (true, elf::STV_HIDDEN) => Place::Symbol(symbol.name()?.into()),
                    (true, _) => Place::Import(symbol.name()?.into()),
                };
                let addend = relocation.addend() + symbol.address() as i64;
                self.parts[part].references.push(Reference { offset, place, addend });
            }
        }
        Ok(())
    }

    pub fn imports(&self) -> Vec<String> {
        let references = self.parts.iter().flat_map(|part| &part.references);
        let names = references.filter_map(|reference| match &reference.place {
            Place::Import(name) => Some(name),
            _ => None,
        });
        names.collect::<BTreeSet<_>>().into_iter().cloned().collect()
    }
}
