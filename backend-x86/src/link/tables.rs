//! ELF's tables of names and of symbols.

use std::ops::Range;

use object::write::elf::{Encoder, Sym};
use object::{LittleEndian, elf};

pub fn encoder() -> Encoder<LittleEndian> {
    Encoder::new(LittleEndian, true, elf::EM_X86_64)
}

#[derive(Clone)]
pub struct Strings {
    pub bytes: Vec<u8>,
}

impl Strings {
    pub fn new() -> Strings {
        Strings { bytes: vec![0] }
    }

    /// Gives its offset.
    pub fn add(&mut self, name: &str) -> u32 {
        let offset = self.bytes.len() as u32;
        self.bytes.extend(name.bytes().chain([0]));
        offset
    }
}

pub struct SymbolTable {
    pub bytes: Vec<u8>,
    pub names: Strings,
    /// With the null symbol that comes first.
    pub count: u32,
}

impl SymbolTable {
    pub fn new() -> SymbolTable {
        let mut bytes = Vec::new();
        encoder().null_symbol(&mut bytes);
        SymbolTable { bytes, names: Strings::new(), count: 1 }
    }

    /// A symbol without a section is undefined.
    pub fn add(&mut self, name: &str, st_info: elf::SymbolInfo, section: Option<u32>, addresses: Range<u64>) {
        let symbol = Sym {
            section,
            st_name: self.names.add(name),
            st_info,
            st_other: elf::SymbolOther::default(),
            st_shndx: elf::SHN_UNDEF,
            st_value: addresses.start,
            st_size: addresses.end - addresses.start,
        };
        encoder().symbol(&mut self.bytes, &symbol);
        self.count += 1;
    }
}
