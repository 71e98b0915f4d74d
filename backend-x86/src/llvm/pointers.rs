//! Addresses, loads, stores and stack slots. Nothing is assumed of an address's alignment.

#![allow(unsafe_code)]

use inkwell::llvm_sys::core::LLVMBuildGEP2;
use inkwell::types::AsTypeRef;
use inkwell::values::{AsValueRef, BasicValue, InstructionValue};
use inkwell::{AtomicOrdering, GlobalVisibility};
use isobit_ir::{Scalar, Type};

use super::{Emitter, Ty, Val, built};

impl<'c> Emitter<'c, '_> {
    pub fn pointer_type(&self) -> Ty<'c> {
        self.ty(Type::Buffer(Scalar::I8))
    }

    pub fn null(&self) -> Val<'c> {
        self.pointer_type().const_zero()
    }

    /// The address of an element, or with a vector of indices, of one for each lane. It may be out of bounds.
    pub fn element_address(&self, element: Ty<'c>, base: Val<'c>, index: Val<'c>) -> Val<'c> {
        let (builder, mut index) = (self.builder.as_mut_ptr(), index.as_value_ref());
        // SAFETY: the handles are live and of one context, and one index is passed. inkwell's own method takes no
        // vector of indices.
        unsafe {
            Val::new(LLVMBuildGEP2(builder, element.as_type_ref(), base.as_value_ref(), &mut index, 1, c"".as_ptr()))
        }
    }

    pub fn offset(&self, base: Val<'c>, bytes: usize) -> Val<'c> {
        if bytes == 0 { base } else { self.element_address(self.ty(Scalar::I8), base, self.index(bytes)) }
    }

    pub fn load(&self, ty: Ty<'c>, address: Val<'c>) -> Val<'c> {
        let value = built(self.builder.build_load(ty, address.into_pointer_value(), ""));
        align(instruction(value), 1);
        value
    }

    /// Reads an aligned integer that another thread may write.
    pub fn load_shared(&self, ty: Scalar, address: Val<'c>) -> Val<'c> {
        let value = self.load(self.ty(ty), address);
        align(instruction(value), ty.bytes() as u32);
        instruction(value).set_atomic_ordering(AtomicOrdering::Acquire).expect("a load can acquire");
        value
    }

    pub fn store(&self, address: Val<'c>, value: Val<'c>) {
        align(built(self.builder.build_store(address.into_pointer_value(), value)), 1);
    }

    /// Memory in the routine's frame. It is in the first block, so that a loop does not grow the stack.
    pub fn stack_slot(&self, bytes: usize, alignment: u32) -> Val<'c> {
        let (current, first) = (self.current_block(), self.function.get_first_basic_block().expect("there is a block"));
        match first.get_first_instruction() {
            Some(instruction) => self.builder.position_before(&instruction),
            None => self.builder.position_at_end(first),
        }
        let slot = built(self.builder.build_array_alloca(self.ty(Scalar::I8), self.index(bytes).into_int_value(), ""));
        self.builder.position_at_end(current);
        align(instruction(slot.into()), alignment);
        slot.into()
    }

    pub fn resize_stack_slot(&self, slot: Val<'c>, bytes: usize) {
        instruction(slot).set_operand(0, self.index(bytes));
    }

    /// The address of read-only data that the library defines and does not export. `contents` is asked for once, and
    /// gives `None` if another object holds them.
    pub fn read_only(&self, name: &str, contents: impl FnOnce() -> Option<Vec<u8>>) -> Val<'c> {
        let global = self.module.get_global(name).unwrap_or_else(|| {
            let contents = contents().map(|bytes| self.context.const_string(&bytes, false));
            let ty = contents.map_or(self.context.i8_type().array_type(0), |contents| contents.get_type());
            let global = self.module.add_global(ty, None, name);
            global.set_constant(true);
            match contents {
                Some(contents) => {
                    global.set_initializer(&contents);
                    global.set_linkage(inkwell::module::Linkage::Private);
                }
                None => global.set_visibility(GlobalVisibility::Hidden),
            }
            global
        });
        global.as_pointer_value().into()
    }
}

fn instruction(value: Val<'_>) -> InstructionValue<'_> {
    value.as_instruction_value().expect("an access to memory is never a constant")
}

fn align(access: InstructionValue, bytes: u32) {
    access.set_alignment(bytes).expect("the instruction accesses memory");
}
