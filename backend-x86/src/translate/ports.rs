//! An entry: `(context, arguments, results)`, with a descriptor for each port of the signature.

use std::mem::offset_of;

use isobit_ir::{MAX_RANK, Port, PortKind, Scalar, Type};
use isobit_runtime::abi::{ISOBIT_OK, isobit_descriptor};

use super::Translator;
use crate::llvm::{Opcode, Val};

/// Where a descriptor has one part of a parameter or a result.
#[derive(Clone, Copy)]
enum Field {
    Bits(Scalar),
    Base,
    Owner,
    Rank,
    /// An `i64` at this offset.
    Index(usize),
}

impl Field {
    fn offset(self) -> usize {
        match self {
            Field::Bits(_) => offset_of!(isobit_descriptor, bits),
            Field::Base => offset_of!(isobit_descriptor, base),
            Field::Owner => offset_of!(isobit_descriptor, owner),
            Field::Rank => offset_of!(isobit_descriptor, rank),
            Field::Index(offset) => offset,
        }
    }
}

/// The fields of a port, in the order that [`PortKind`] gives.
fn fields(port: &Port) -> Vec<Field> {
    if port.kind == PortKind::Scalar {
        return vec![Field::Bits(port.dtype.storage())];
    }
    let rank = port.shape.as_ref().map_or(MAX_RANK, Vec::len);
    let per_axis = |start: usize| (0..rank).map(move |axis| Field::Index(start + axis * size_of::<i64>()));
    let mut fields = vec![Field::Base, Field::Owner];
    if port.kind == PortKind::MemRef {
        fields
            .extend([offset_of!(isobit_descriptor, capacity), offset_of!(isobit_descriptor, offset)].map(Field::Index));
    }
    if port.kind == PortKind::Tensor && port.shape.is_none() {
        // The size of the flattened tensor.
        fields.push(Field::Index(offset_of!(isobit_descriptor, capacity)));
    }
    fields.extend(port.shape.is_none().then_some(Field::Rank));
    fields.extend(per_axis(offset_of!(isobit_descriptor, sizes)));
    if port.kind == PortKind::MemRef {
        fields.extend(per_axis(offset_of!(isobit_descriptor, strides)));
    }
    fields
}

/// Each field of each port, with its offset from the first descriptor.
fn all_fields(ports: &[Port]) -> impl Iterator<Item = (Field, usize)> {
    ports.iter().enumerate().flat_map(|(position, port)| {
        fields(port).into_iter().map(move |field| (field, position * size_of::<isobit_descriptor>() + field.offset()))
    })
}

impl<'c> Translator<'c, '_> {
    pub(super) fn define_entry(&self) {
        let (emit, signature) = (&self.emit, self.func.signature.as_ref().expect("an entry has a signature"));
        let arguments =
            all_fields(&signature.inputs).map(|(field, at)| self.read_field(field, emit.offset(emit.param(1), at)));
        let results = self.function_body(arguments.collect());
        assert_eq!(results.len(), all_fields(&signature.outputs).count(), "the results match the signature");
        for ((field, at), part) in all_fields(&signature.outputs).zip(results) {
            let stored = match field {
                Field::Bits(ty) => {
                    emit.cast(Opcode::ZExt, emit.cast(Opcode::BitCast, part, ty.as_integer()), Type::INDEX)
                }
                Field::Rank => emit.cast(Opcode::Trunc, part, Scalar::I32),
                Field::Base | Field::Owner | Field::Index(_) => part,
            };
            emit.store(emit.offset(emit.param(2), at), stored);
        }
        emit.ret(ISOBIT_OK);
    }

    fn read_field(&self, field: Field, address: Val<'c>) -> Val<'c> {
        let emit = &self.emit;
        match field {
            Field::Bits(Scalar::I1) => emit.is_nonzero(emit.load(emit.ty(Scalar::I8), address)),
            Field::Bits(ty) => emit.load(emit.ty(ty), address),
            Field::Base => emit.load(emit.pointer_type(), address),
            Field::Owner => emit.null(),
            Field::Rank => emit.cast(Opcode::SExt, emit.load(emit.ty(Scalar::I32), address), Type::INDEX),
            Field::Index(_) => emit.load(emit.ty(Type::INDEX), address),
        }
    }
}
