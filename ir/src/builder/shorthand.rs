//! One method for each common op.

use super::Builder;
use crate::{Binary, Cast, MathFn, Op, Predicate, Scalar, Type, Unary, Value, Values};

macro_rules! binary_methods {
    ($($name:ident: $op:ident),*) => {
        $(pub fn $name(&mut self, a: Value, b: Value) -> Value {
            self.binary(Binary::$op, a, b)
        })*
    };
}

impl Builder {
    pub fn constant(&mut self, ty: Scalar, bits: u64) -> Value {
        self.op(Op::Const(ty.wrap(bits)), &[], ty.into())
    }

    pub fn int(&mut self, ty: Scalar, value: i64) -> Value {
        self.constant(ty, value as u64)
    }

    pub fn index(&mut self, value: i64) -> Value {
        self.int(Scalar::I64, value)
    }

    pub fn bool(&mut self, value: bool) -> Value {
        self.constant(Scalar::I1, value.into())
    }

    pub fn float(&mut self, ty: Scalar, value: f64) -> Value {
        self.constant(ty, ty.float_bits(value))
    }

    pub fn unary(&mut self, op: Unary, a: Value) -> Value {
        self.op(Op::Unary(op), &[a], self.ty(a))
    }

    pub fn binary(&mut self, op: Binary, a: Value, b: Value) -> Value {
        self.op(Op::Binary(op), &[a, b], self.ty(a))
    }

    // On integers; `min` and `max` are signed.
    binary_methods!(add: Add, sub: Sub, mul: Mul, and: And, or: Or, min: MinS, max: MaxS);

    pub fn add_const(&mut self, a: Value, constant: i64) -> Value {
        let constant = self.int(self.ty(a).element(), constant);
        self.add(a, constant)
    }

    pub fn mul_const(&mut self, a: Value, constant: i64) -> Value {
        let constant = self.int(self.ty(a).element(), constant);
        self.mul(a, constant)
    }

    /// Flips every bit of a scalar.
    pub fn not(&mut self, a: Value) -> Value {
        let ones = self.int(self.ty(a).element(), -1);
        self.binary(Binary::Xor, a, ones)
    }

    pub fn compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.op(Op::Compare(predicate), &[a, b], self.ty(a).with_element(Scalar::I1))
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op(Op::Select, &[condition, a, b], self.ty(a))
    }

    pub fn fma(&mut self, a: Value, b: Value, c: Value) -> Value {
        self.op(Op::Fma, &[a, b, c], self.ty(a))
    }

    pub fn dot_bytes(&mut self, unsigned: Value, signed: Value, sum: Value) -> Value {
        self.op(Op::DotBytes, &[unsigned, signed, sum], self.ty(sum))
    }

    /// A cast to the value's own type is no op.
    pub fn cast(&mut self, cast: Cast, a: Value, to: Scalar) -> Value {
        self.op(Op::Cast(cast), &[a], self.ty(a).with_element(to))
    }

    /// Extends or truncates an integer.
    pub fn resize(&mut self, a: Value, to: Scalar, is_signed: bool) -> Value {
        let extension = if is_signed { Cast::ExtS } else { Cast::ExtU };
        self.cast(if to.bits() < self.ty(a).element().bits() { Cast::Trunc } else { extension }, a, to)
    }

    pub fn math(&mut self, function: MathFn, operands: &[Value]) -> Value {
        self.op(Op::Math(function), operands, self.ty(operands[0]))
    }

    /// Turns every NaN into the positive quiet one. Engines may compute different NaNs, so a float goes through
    /// this before anything looks at its bits.
    pub fn canonical_nan(&mut self, a: Value) -> Value {
        let ty = self.ty(a).element();
        let nan = self.constant(ty, if ty == Scalar::F32 { 0x7fc0_0000 } else { 0x7ff8 << 48 });
        let is_nan = self.compare(Predicate::UnorderedF, a, a);
        self.select(is_nan, nan, a)
    }

    pub fn dim(&mut self, tensor: Value, axis: usize) -> Value {
        self.op(Op::Dim(axis as u8), &[tensor], Type::INDEX)
    }

    pub fn dims(&mut self, tensor: Value) -> Values {
        (0..self.ty(tensor).rank()).map(|axis| self.dim(tensor, axis)).collect()
    }

    pub fn reshape(&mut self, tensor: Value, sizes: &[Value]) -> Value {
        self.op(Op::Reshape, &[&[tensor], sizes].concat(), Type::tensor(self.ty(tensor).element(), sizes.len()))
    }

    /// Reads an element whose indices are known to be in range.
    pub fn extract(&mut self, tensor: Value, indices: &[Value]) -> Value {
        self.op(Op::Extract, &[&[tensor], indices].concat(), self.ty(tensor).element().into())
    }

    /// Replaces an element whose indices are known to be in range.
    pub fn insert(&mut self, tensor: Value, element: Value, indices: &[Value]) -> Value {
        self.op(Op::Insert, &[&[tensor, element], indices].concat(), self.ty(tensor))
    }

    pub fn alloc(&mut self, element: Scalar, sizes: &[Value]) -> Value {
        self.op(Op::Alloc, sizes, Type::Buffer(element))
    }

    pub fn load(&mut self, buffer: Value, index: Value) -> Value {
        self.op(Op::Load, &[buffer, index], self.ty(buffer).element().into())
    }

    pub fn store(&mut self, buffer: Value, index: Value, value: Value) {
        self.inst(Op::Store, &[buffer, index, value], &[]);
    }

    pub fn splat(&mut self, scalar: Value, lanes: usize) -> Value {
        self.op(Op::Splat, &[scalar], Type::Vector(self.ty(scalar).element(), lanes as u8))
    }
}
