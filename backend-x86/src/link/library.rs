//! Writes a module as a shared library.
//!
//! Everything's address is its offset in the file. The order is: headers and constants, code, what the loader reads and
//! fills in, and what is not loaded. Large constants come first, so the rest stays within the reach of an instruction.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::ops::Range;

use object::write::elf::{FileHeader, FileHeaderLayout, ProgramHeader, Rel, SectionHeader};
use object::{elf, write};

use super::parts::{Kind, Parts, Place, Reference, Symbol, table_symbol};
use super::tables::{Strings, SymbolTable, encoder};

const PAGE: u64 = 4096;
const SEGMENTS: u32 = 6;
/// Where imports come from.
const MATH_LIBRARY: &str = "libm.so.6";
/// `jmp *distance(%rip)`, with room for the distance.
const INDIRECT_JUMP: [u8; 6] = [0xff, 0x25, 0, 0, 0, 0];

pub fn write(mut parts: Parts, file: &mut impl Write) -> io::Result<()> {
    let (encoder, imports) = (encoder(), parts.imports());
    imports.iter().for_each(|name| add_stub(&mut parts, name));

    let mut image = Image::new(parts);
    image.place(Kind::Large, 1);
    let constants = 0..image.place(Kind::ReadOnly, 1).end;
    let code = image.place(Kind::Code, PAGE);
    let pointers = image.place(Kind::Pointers, PAGE);
    let dynamic = image.add_loader_tables(&imports)?;
    image.end = image.end.next_multiple_of(PAGE);
    let filled_in = pointers.start..image.end;
    image.place(Kind::Metadata, 1);
    image.add_symbols();
    let layout = image.add_section_headers();

    let mut headers = Vec::new();
    let header = FileHeader { e_type: elf::ET_DYN, e_machine: elf::EM_X86_64, ..FileHeader::default() };
    encoder.file_header(&mut headers, &header, &layout).map_err(io::Error::other)?;
    let segments: [_; SEGMENTS as usize] = [
        (elf::PT_LOAD, elf::PF_R, constants),
        (elf::PT_LOAD, elf::PF_R | elf::PF_X, code),
        (elf::PT_LOAD, elf::PF_R | elf::PF_W, filled_in.clone()),
        (elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, dynamic),
        (elf::PT_GNU_RELRO, elf::PF_R, filled_in),
        (elf::PT_GNU_STACK, elf::PF_R | elf::PF_W, 0..0),
    ];
    for (p_type, p_flags, Range { start, end }) in segments {
        let (p_offset, p_vaddr, p_paddr, p_filesz, p_memsz) = (start, start, start, end - start, end - start);
        let p_align = if p_type == elf::PT_LOAD { PAGE } else { 1 };
        let header = ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr, p_filesz, p_memsz, p_align };
        encoder.program_header(&mut headers, &header);
    }
    image.write(headers, file)
}

/// Gives the import's name to a jump through a pointer that the loader fills in.
fn add_stub(parts: &mut Parts, name: &str) {
    let pointer = parts.add_array(vec![Place::Import(name.into())]);
    let part = parts.add(Kind::Code, &INDIRECT_JUMP[..], 1);
    parts.parts[part].references.push(Reference { offset: 2, place: Place::Part(pointer.part), addend: -4 });
    parts.symbols.insert(name.into(), Symbol { part, offset: 0, size: INDIRECT_JUMP.len() as u64 });
}

/// The file so far.
struct Image<'a> {
    parts: Parts<'a>,
    /// The address and the section of each part that has been placed.
    places: Vec<(u64, u32)>,
    tables: Vec<(u64, Vec<u8>)>,
    /// Without the null one that comes first.
    sections: Vec<SectionHeader>,
    section_names: Strings,
    end: u64,
}

impl<'a> Image<'a> {
    fn new(parts: Parts<'a>) -> Image<'a> {
        Image {
            places: vec![(0, 0); parts.parts.len()],
            parts,
            tables: Vec::new(),
            sections: Vec::new(),
            section_names: Strings::new(),
            end: encoder().file_header_size() + u64::from(SEGMENTS) * encoder().program_header_size(),
        }
    }

    /// Makes a section of all parts of one kind.
    fn place(&mut self, kind: Kind, alignment: u64) -> Range<u64> {
        let own = || self.parts.parts.iter().enumerate().filter(|(_, part)| part.kind == kind);
        let sh_addralign = own().map(|(_, part)| part.alignment).fold(alignment, u64::max);
        let start = self.end.next_multiple_of(sh_addralign);
        self.end = start;
        for (position, part) in own() {
            let address = self.end.next_multiple_of(part.alignment);
            self.places[position] = (address, self.next_section());
            self.end = address + part.bytes.len() as u64;
        }
        let sh_flags = match kind {
            Kind::Large | Kind::ReadOnly => elf::SHF_ALLOC,
            Kind::Code => elf::SHF_ALLOC | elf::SHF_EXECINSTR,
            Kind::Pointers => elf::SHF_ALLOC | elf::SHF_WRITE,
            Kind::Metadata => elf::SectionFlags::default(),
        };
        let header = SectionHeader { sh_type: elf::SHT_PROGBITS, sh_flags, sh_addralign, ..SectionHeader::default() };
        self.add_section(kind.section_name(), header, start);
        start..self.end
    }

    fn next_section(&self) -> u32 {
        self.sections.len() as u32 + 1
    }

    /// Records a section that reaches from `start` to the end of the file so far.
    fn add_section(&mut self, name: &str, header: SectionHeader, start: u64) {
        let sh_addr = if header.sh_flags.contains(elf::SHF_ALLOC) { start } else { 0 };
        let sh_name = self.section_names.add(name);
        self.sections.push(SectionHeader { sh_name, sh_addr, sh_offset: start, sh_size: self.end - start, ..header });
    }

    fn append(&mut self, bytes: Vec<u8>, alignment: u64) -> u64 {
        let start = self.end.next_multiple_of(alignment);
        self.end = start + bytes.len() as u64;
        self.tables.push((start, bytes));
        start
    }

    fn add_table(&mut self, name: &str, header: SectionHeader, bytes: Vec<u8>) -> Range<u64> {
        let start = self.append(bytes, header.sh_addralign);
        self.add_section(name, header, start);
        start..self.end
    }

    fn symbol_address(&self, symbol: Symbol) -> u64 {
        self.places[symbol.part].0 + symbol.offset
    }

    /// An import's is that of its stub.
    fn address(&self, reference: &Reference) -> i64 {
        let start = match &reference.place {
            Place::Part(part) => self.places[*part].0,
            Place::Symbol(name) | Place::Import(name) => self.symbol_address(self.parts.symbols[name]),
        };
        start as i64 + reference.addend
    }

    fn define(&self, table: &mut SymbolTable, name: &str, binding: elf::SymbolBind) {
        let symbol = self.parts.symbols[name];
        let kind = if self.parts.parts[symbol.part].kind == Kind::Code { elf::STT_FUNC } else { elf::STT_OBJECT };
        let start = self.symbol_address(symbol);
        table.add(
            name,
            elf::SymbolInfo::new(binding, kind),
            Some(self.places[symbol.part].1),
            start..start + symbol.size,
        );
    }

    /// Gives the place of the table that leads to the others.
    fn add_loader_tables(&mut self, imports: &[String]) -> io::Result<Range<u64>> {
        let (encoder, mut symbols) = (encoder(), SymbolTable::new());
        for name in imports {
            symbols.add(name, elf::SymbolInfo::new(elf::STB_GLOBAL, elf::STT_FUNC), None, 0..0);
        }
        let (exported, mut hash) = (symbols.count, Vec::new());
        self.define(&mut symbols, table_symbol(), elf::STB_GLOBAL);
        // With one bucket, the hash of the name does not matter.
        encoder.hash_table(&mut hash, 1, symbols.count, |symbol| (symbol == exported).then_some(0));
        let needed = (!imports.is_empty()).then(|| (elf::DT_NEEDED, symbols.names.add(MATH_LIBRARY).into()));

        let name_section = self.next_section();
        let names = self.add_table(".dynstr", encoder.dynstr_section_header(), symbols.names.bytes);
        let symbol_section = self.next_section();
        let symbols = self.add_table(".dynsym", encoder.dynsym_section_header(name_section, 1), symbols.bytes);
        let hash = self.add_table(".hash", encoder.hash_section_header(symbol_section), hash);
        let header = SectionHeader {
            sh_flags: elf::SHF_ALLOC,
            sh_link: symbol_section,
            ..encoder.relocation_section_header(true)
        };
        let relocations = self.add_table(".rela.dyn", header, self.loader_relocations(imports));

        let entries = [
            (elf::DT_STRTAB, names.start),
            (elf::DT_STRSZ, names.end - names.start),
            (elf::DT_SYMTAB, symbols.start),
            (elf::DT_SYMENT, encoder.sym_size()),
            (elf::DT_HASH, hash.start),
            (elf::DT_RELA, relocations.start),
            (elf::DT_RELASZ, relocations.end - relocations.start),
            (elf::DT_RELAENT, encoder.rel_size(true)),
            (elf::DT_NULL, 0),
        ];
        let mut dynamic = Vec::new();
        let encode = |(tag, value)| -> write::Result<()> { encoder.dynamic(&mut dynamic, tag, value) };
        needed.into_iter().chain(entries).try_for_each(encode).map_err(io::Error::other)?;
        Ok(self.add_table(".dynamic", encoder.dynamic_section_header(name_section), dynamic))
    }

    fn loader_relocations(&self, imports: &[String]) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (part, &(start, _)) in self.parts.parts.iter().zip(&self.places) {
            for reference in part.references.iter().filter(|_| part.kind == Kind::Pointers) {
                let (r_type, r_sym, r_addend) = match &reference.place {
                    Place::Import(name) => {
                        (elf::R_X86_64_GLOB_DAT, 1 + imports.partition_point(|other| other < name) as u32, 0)
                    }
                    _ => (elf::R_X86_64_RELATIVE, 0, self.address(reference)),
                };
                encoder().relocation(
                    &mut bytes,
                    true,
                    &Rel { r_offset: start + reference.offset, r_sym, r_type, r_addend },
                );
            }
        }
        bytes
    }

    /// For profilers and debuggers.
    fn add_symbols(&mut self) {
        let mut symbols = SymbolTable::new();
        self.parts.symbols.keys().for_each(|name| self.define(&mut symbols, name, elf::STB_LOCAL));
        let header = encoder().symtab_section_header(self.next_section(), symbols.count);
        self.add_table(".strtab", encoder().strtab_section_header(), symbols.names.bytes);
        self.add_table(".symtab", header, symbols.bytes);
    }

    fn add_section_headers(&mut self) -> FileHeaderLayout {
        const NAMES: &str = ".shstrtab";
        let (encoder, shstrtab_index, mut names) = (encoder(), self.next_section(), self.section_names.clone());
        // The table holds its own name.
        names.add(NAMES);
        self.add_table(NAMES, encoder.strtab_section_header(), names.bytes);
        let layout = FileHeaderLayout {
            e_phoff: encoder.file_header_size(),
            segment_num: SEGMENTS,
            e_shoff: 0,
            section_num: self.next_section(),
            shstrtab_index,
        };
        let mut headers = Vec::new();
        encoder.null_section_header(&mut headers, &layout);
        self.sections.iter().for_each(|section| encoder.section_header(&mut headers, section));
        FileHeaderLayout { e_shoff: self.append(headers, encoder.address_size()), ..layout }
    }

    fn write(&self, headers: Vec<u8>, file: &mut impl Write) -> io::Result<()> {
        let mut pieces = vec![(0, Cow::from(headers))];
        pieces.extend(self.tables.iter().map(|(start, bytes)| (*start, bytes.into())));
        for (part, &(start, _)) in self.parts.parts.iter().zip(&self.places) {
            let mut bytes = Cow::from(&part.bytes[..]);
            for reference in part.references.iter().filter(|_| part.kind != Kind::Pointers) {
                let distance = i32::try_from(self.address(reference) - (start + reference.offset) as i64);
                let distance = distance.map_err(|_| io::Error::other("the code is too large"))?.to_le_bytes();
                bytes.to_mut()[reference.offset as usize..][..distance.len()].copy_from_slice(&distance);
            }
            pieces.push((start, bytes));
        }
        pieces.sort_by_key(|(start, bytes)| (*start, bytes.len()));
        let mut written = 0;
        for (start, bytes) in pieces {
            io::copy(&mut io::repeat(0).take(start - written), file)?;
            file.write_all(&bytes)?;
            written = start + bytes.len() as u64;
        }
        Ok(())
    }
}
