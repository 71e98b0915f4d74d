//! What code reads from its context, and the runtime's functions that compute.

use std::mem::offset_of;

use inkwell::values::CallSiteValue;
use isobit_ir::{Inst, MathFn, Scalar, Type, Value};
use isobit_runtime::abi::isobit_context;

use super::Translator;
use crate::llvm::{Opcode, Ty, Val, result_of};

impl<'c> Translator<'c, '_> {
    pub(super) fn context(&self) -> Val<'c> {
        self.emit.param(0)
    }

    pub(super) fn context_field(&self, offset: usize) -> Val<'c> {
        self.emit.offset(self.context(), offset)
    }

    /// Calls the function at this offset in the context, for its result.
    pub(super) fn ask(&self, service: usize, result: Ty<'c>, arguments: &[Val<'c>]) -> Val<'c> {
        result_of(self.call_service(service, Some(result), arguments))
    }

    pub(super) fn call_service(
        &self,
        service: usize,
        result: Option<Ty<'c>>,
        arguments: &[Val<'c>],
    ) -> CallSiteValue<'c> {
        self.emit.call_pointer(self.emit.load(self.emit.pointer_type(), self.context_field(service)), result, arguments)
    }

    pub(super) fn seed(&self) -> Val<'c> {
        self.context_integer(offset_of!(isobit_context, seed))
    }

    pub(super) fn threads(&self) -> Val<'c> {
        self.context_integer(offset_of!(isobit_context, threads))
    }

    pub(super) fn tick(&self) -> Val<'c> {
        let (emit, field) = (&self.emit, offset_of!(isobit_context, ticks));
        let earlier = self.context_integer(field);
        emit.store(self.context_field(field), emit.binary(Opcode::Add, earlier, emit.index(1)));
        earlier
    }

    fn context_integer(&self, offset: usize) -> Val<'c> {
        self.emit.load(self.emit.ty(Type::INDEX), self.context_field(offset))
    }

    pub(super) fn libm(&self, function: MathFn, operands: &[Value], ty: Type) -> Val<'c> {
        let (emit, element) = (&self.emit, self.emit.ty(ty.element()));
        let service = match ty.element() {
            Scalar::F32 => offset_of!(isobit_context, libm_f32),
            _ => offset_of!(isobit_context, libm_f64),
        };
        let apply = |a, b| self.ask(service, element, &[emit.constant(Scalar::I32, function as u64), a, b]);
        let (a, b) = (self.value(operands[0]), self.value(operands[operands.len() - 1]));
        if ty.is_scalar() { apply(a, b) } else { self.map_lanes(ty, a, b, apply) }
    }

    pub(super) fn sort(&self, inst: Inst) {
        let [keys, keys_offset, length, positions, positions_offset, count] = self.func[inst].operands[..] else {
            panic!("a sort has six operands")
        };
        let arguments = [
            self.context(),
            self.address(keys, keys_offset),
            self.element_bytes(keys),
            self.value(length),
            self.address(positions, positions_offset),
            self.value(count),
        ];
        let status = self.ask(offset_of!(isobit_context, sort), self.emit.ty(Scalar::I32), &arguments);
        self.check(inst, self.emit.is_zero(status), &[]);
    }
}
