//! Writes a module as one relocatable object, for users who link it themselves.

use std::io::{self, Write};

use object::write::{Object, Relocation, Symbol, SymbolSection};
use object::{
    Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind, SymbolScope, elf,
};
use rustc_hash::FxHashMap;

use super::parts::{Kind, Parts, Place, table_symbol};

pub fn write(parts: &Parts, file: impl Write) -> io::Result<()> {
    let mut object = Object::new(BinaryFormat::Elf, Architecture::X86_64, Endianness::Little);
    // Without this section, a linker would ask for an executable stack.
    object.add_section(Vec::new(), b".note.GNU-stack".into(), SectionKind::Other);
    let sections = parts.parts.iter().map(|part| {
        let kind = match part.kind {
            Kind::Code => SectionKind::Text,
            Kind::Pointers => SectionKind::ReadOnlyDataWithRel,
            Kind::Large | Kind::ReadOnly | Kind::Metadata => SectionKind::ReadOnlyData,
        };
        let section = object.add_section(Vec::new(), part.kind.section_name().into(), kind);
        object.set_section_data(section, &part.bytes[..], part.alignment);
        section
    });
    let sections: Vec<_> = sections.collect();

    let (imports, mut symbols) = (parts.imports(), FxHashMap::default());
    for name in &imports {
        symbols.insert(name, object.add_symbol(undefined(name)));
    }
    for (name, symbol) in &parts.symbols {
        let defined = Symbol {
            value: symbol.offset,
            size: symbol.size,
            kind: if parts.parts[symbol.part].kind == Kind::Code { SymbolKind::Text } else { SymbolKind::Data },
            scope: if name == table_symbol() { SymbolScope::Dynamic } else { SymbolScope::Linkage },
            section: SymbolSection::Section(sections[symbol.part]),
            ..undefined(name)
        };
        symbols.insert(name, object.add_symbol(defined));
    }

    for (part, &section) in parts.parts.iter().zip(&sections) {
        for reference in &part.references {
            let (symbol, relative) = match &reference.place {
                Place::Part(other) => (object.section_symbol(sections[*other]), elf::R_X86_64_PC32),
                Place::Symbol(name) => (symbols[name], elf::R_X86_64_PC32),
                Place::Import(name) => (symbols[name], elf::R_X86_64_PLT32),
            };
            let r_type = if part.kind == Kind::Pointers { elf::R_X86_64_64 } else { relative };
            let (offset, addend, flags) = (reference.offset, reference.addend, RelocationFlags::Elf { r_type });
            object.add_relocation(section, Relocation { offset, symbol, addend, flags }).map_err(io::Error::other)?;
        }
    }
    object.write_stream(file).map_err(|error| io::Error::other(error.to_string()))
}

fn undefined(name: &str) -> Symbol {
    Symbol {
        name: name.into(),
        value: 0,
        size: 0,
        kind: SymbolKind::Text,
        scope: SymbolScope::Dynamic,
        weak: false,
        section: SymbolSection::Undefined,
        flags: SymbolFlags::None,
    }
}
