//! LLVM's builder, with one type of value for scalars, vectors and pointers.
//!
//! inkwell's builder fails only when it has no position or is given the wrong types. Either is a fault of ours, so
//! these methods panic where it returns an error.

mod blocks;
mod options;
mod pointers;

use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::builder::{Builder, BuilderError};
use inkwell::context::Context;
use inkwell::intrinsics::Intrinsic;
use inkwell::module::Module;
use inkwell::types::{BasicMetadataTypeEnum, BasicType, BasicTypeEnum, FunctionType, VectorType};
use inkwell::values::{BasicMetadataValueEnum, BasicValueEnum, CallSiteValue, FunctionValue};
use inkwell::{AddressSpace, FloatPredicate, IntPredicate};
use isobit_ir::{Scalar, Type};

pub use inkwell::values::InstructionOpcode as Opcode;
pub use options::set_options;

pub type Val<'c> = BasicValueEnum<'c>;
pub type Ty<'c> = BasicTypeEnum<'c>;

/// Emits into one function.
pub struct Emitter<'c, 'm> {
    pub context: &'c Context,
    pub module: &'m Module<'c>,
    pub function: FunctionValue<'c>,
    builder: Builder<'c>,
}

#[track_caller]
fn built<T>(result: Result<T, BuilderError>) -> T {
    result.expect("the translation is well typed")
}

/// The type of a value, or of a buffer's address.
pub fn llvm_type(context: &Context, ty: Type) -> Ty<'_> {
    match ty {
        Type::Scalar(Scalar::I1) => context.bool_type().into(),
        Type::Scalar(Scalar::I8) => context.i8_type().into(),
        Type::Scalar(Scalar::I16) => context.i16_type().into(),
        Type::Scalar(Scalar::I32) => context.i32_type().into(),
        Type::Scalar(Scalar::I64) => context.i64_type().into(),
        Type::Scalar(Scalar::F32) => context.f32_type().into(),
        Type::Scalar(Scalar::F64) => context.f64_type().into(),
        Type::Vector(element, lanes) => vector_of(llvm_type(context, element.into()), lanes.into()),
        Type::Buffer(_) | Type::Tensor(..) => context.ptr_type(AddressSpace::default()).into(),
    }
}

pub fn vector_of(element: Ty<'_>, lanes: usize) -> Ty<'_> {
    match element {
        Ty::IntType(element) => element.vec_type(lanes as u32).into(),
        Ty::FloatType(element) => element.vec_type(lanes as u32).into(),
        pointer => pointer.into_pointer_type().vec_type(lanes as u32).into(),
    }
}

pub fn lanes_of(vector: Val) -> usize {
    vector.into_vector_value().get_type().get_size() as usize
}

pub fn function_type<'c>(context: &'c Context, result: Option<Ty<'c>>, params: &[Ty<'c>]) -> FunctionType<'c> {
    let params: Vec<BasicMetadataTypeEnum> = params.iter().map(|&ty| ty.into()).collect();
    result.map_or_else(|| context.void_type().fn_type(&params, false), |result| result.fn_type(&params, false))
}

impl<'c, 'm> Emitter<'c, 'm> {
    pub fn new(context: &'c Context, module: &'m Module<'c>, function: FunctionValue<'c>) -> Self {
        let emitter = Emitter { context, module, function, builder: context.create_builder() };
        emitter.enter(emitter.block());
        emitter
    }

    pub fn ty(&self, ty: impl Into<Type>) -> Ty<'c> {
        llvm_type(self.context, ty.into())
    }

    pub fn param(&self, position: u32) -> Val<'c> {
        self.function.get_nth_param(position).expect("the routine has this parameter")
    }

    /// A scalar with these bits, or a vector of them.
    pub fn constant(&self, ty: impl Into<Type>, bits: u64) -> Val<'c> {
        let ty: Type = ty.into();
        let element = ty.element();
        let integer = self.ty(element.as_integer()).into_int_type().const_int(element.wrap(bits), false);
        let scalar = self.cast(Opcode::BitCast, integer.into(), element);
        if ty.is_vector() { VectorType::const_vector(&vec![scalar; ty.lanes()]).into() } else { scalar }
    }

    pub fn float(&self, ty: Type, value: f64) -> Val<'c> {
        self.constant(ty, ty.element().float_bits(value))
    }

    pub fn index(&self, value: usize) -> Val<'c> {
        self.constant(Scalar::I64, value as u64)
    }

    /// A constant vector of these integers.
    pub fn integers(&self, element: Scalar, values: impl IntoIterator<Item = usize>) -> Val<'c> {
        let values: Vec<_> = values.into_iter().map(|value| self.constant(element, value as u64)).collect();
        VectorType::const_vector(&values).into()
    }

    pub fn binary(&self, opcode: Opcode, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        built(self.builder.build_binop(opcode, a, b, ""))
    }

    /// Adds scalar integers whose signed sum is known to fit.
    pub fn add_exact(&self, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        built(self.builder.build_int_nsw_add(a.into_int_value(), b.into_int_value(), "")).into()
    }

    pub fn negate_float(&self, a: Val<'c>) -> Val<'c> {
        match a {
            Val::VectorValue(a) => built(self.builder.build_float_neg(a, "")).into(),
            _ => built(self.builder.build_float_neg(a.into_float_value(), "")).into(),
        }
    }

    pub fn cast(&self, opcode: Opcode, a: Val<'c>, to: impl Into<Type>) -> Val<'c> {
        self.cast_to(opcode, a, self.ty(to))
    }

    /// A cast to the value's own type is no instruction.
    pub fn cast_to(&self, opcode: Opcode, a: Val<'c>, to: Ty<'c>) -> Val<'c> {
        built(self.builder.build_cast(opcode, a, to, ""))
    }

    /// Compares integers or pointers.
    pub fn compare(&self, predicate: IntPredicate, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        let builder = &self.builder;
        match a {
            Val::VectorValue(a) => built(builder.build_int_compare(predicate, a, b.into_vector_value(), "")).into(),
            Val::PointerValue(a) => built(builder.build_int_compare(predicate, a, b.into_pointer_value(), "")).into(),
            _ => built(builder.build_int_compare(predicate, a.into_int_value(), b.into_int_value(), "")).into(),
        }
    }

    pub fn is_zero(&self, a: Val<'c>) -> Val<'c> {
        self.compare(IntPredicate::EQ, a, a.get_type().const_zero())
    }

    pub fn is_nonzero(&self, a: Val<'c>) -> Val<'c> {
        self.compare(IntPredicate::NE, a, a.get_type().const_zero())
    }

    pub fn compare_floats(&self, predicate: FloatPredicate, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        let builder = &self.builder;
        match a {
            Val::VectorValue(a) => built(builder.build_float_compare(predicate, a, b.into_vector_value(), "")).into(),
            _ => built(builder.build_float_compare(predicate, a.into_float_value(), b.into_float_value(), "")).into(),
        }
    }

    pub fn select(&self, condition: Val<'c>, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        built(match condition {
            Val::VectorValue(condition) => self.builder.build_select(condition, a, b, ""),
            _ => self.builder.build_select(condition.into_int_value(), a, b, ""),
        })
    }

    pub fn lane(&self, vector: Val<'c>, lane: Val<'c>) -> Val<'c> {
        built(self.builder.build_extract_element(vector.into_vector_value(), lane.into_int_value(), ""))
    }

    pub fn field(&self, pair: Val<'c>, position: u32) -> Val<'c> {
        built(self.builder.build_extract_value(pair.into_struct_value(), position, ""))
    }

    pub fn shuffle(&self, a: Val<'c>, b: Val<'c>, lanes: impl IntoIterator<Item = usize>) -> Val<'c> {
        let lanes = self.integers(Scalar::I32, lanes).into_vector_value();
        built(self.builder.build_shuffle_vector(a.into_vector_value(), b.into_vector_value(), lanes, "")).into()
    }

    /// `count` lanes from `start` on. Those past the end are zero.
    pub fn slice(&self, vector: Val<'c>, start: usize, count: usize) -> Val<'c> {
        let lanes = lanes_of(vector);
        if (start, count) == (0, lanes) {
            return vector;
        }
        self.shuffle(vector, vector.get_type().const_zero(), (start..start + count).map(|lane| lane.min(lanes)))
    }

    pub fn splat(&self, scalar: Val<'c>, lanes: usize) -> Val<'c> {
        let blank = vector_of(scalar.get_type(), lanes).into_vector_type().get_poison();
        let first = built(self.builder.build_insert_element(blank, scalar, self.index(0).into_int_value(), ""));
        self.shuffle(first.into(), blank.into(), vec![0; lanes])
    }

    /// Calls an intrinsic whose name is completed by its first argument's type.
    pub fn intrinsic(&self, name: &str, arguments: &[Val<'c>]) -> Val<'c> {
        result_of(self.call_intrinsic(name, &[arguments[0].get_type()], arguments))
    }

    pub fn call_intrinsic(&self, name: &str, overloads: &[Ty<'c>], arguments: &[Val<'c>]) -> CallSiteValue<'c> {
        let declaration = Intrinsic::find(name).and_then(|intrinsic| intrinsic.get_declaration(self.module, overloads));
        self.call(declaration.expect("LLVM has this intrinsic"), arguments)
    }

    /// The same mask, out of an empty piece of assembly.
    pub fn through_mask_register(&self, mask: Val<'c>) -> Val<'c> {
        let ty = function_type(self.context, Some(mask.get_type()), &[mask.get_type()]);
        let assembly = self.context.create_inline_asm(ty, String::new(), "=k,0".into(), false, false, None, false);
        let call = self.call_pointer(assembly.into(), Some(mask.get_type()), &[mask]);
        // It touches no memory, so it may leave a loop.
        for name in ["memory", "nounwind", "willreturn"] {
            let attribute = self.context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
            call.add_attribute(AttributeLoc::Function, attribute);
        }
        result_of(call)
    }

    pub fn call(&self, function: FunctionValue<'c>, arguments: &[Val<'c>]) -> CallSiteValue<'c> {
        built(self.builder.build_direct_call(function, &as_arguments(arguments), ""))
    }

    pub fn call_pointer(&self, pointer: Val<'c>, result: Option<Ty<'c>>, arguments: &[Val<'c>]) -> CallSiteValue<'c> {
        let params: Vec<_> = arguments.iter().map(Val::get_type).collect();
        let ty = function_type(self.context, result, &params);
        built(self.builder.build_indirect_call(ty, pointer.into_pointer_value(), &as_arguments(arguments), ""))
    }
}

pub fn result_of(call: CallSiteValue<'_>) -> Val<'_> {
    call.try_as_basic_value().basic().expect("the function has a result")
}

fn as_arguments<'c>(values: &[Val<'c>]) -> Vec<BasicMetadataValueEnum<'c>> {
    values.iter().map(|&value| value.into()).collect()
}
