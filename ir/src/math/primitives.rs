//! The ops that math functions are made of, and the two ways to run them: on bits, or into IR.

use std::cell::RefCell;

use crate::{Binary, Builder, Cast, MathFn, Op, Predicate, Scalar, Unary, Value, VectorIsa, scalar};

/// `ty` is always the type of the operands.
pub trait Primitives: Copy {
    type Value: Copy;

    fn constant(self, ty: Scalar, bits: u64) -> Self::Value;
    fn unary(self, op: Unary, ty: Scalar, a: Self::Value) -> Self::Value;
    fn binary(self, op: Binary, ty: Scalar, a: Self::Value, b: Self::Value) -> Self::Value;
    fn compare(self, predicate: Predicate, ty: Scalar, a: Self::Value, b: Self::Value) -> Self::Value;
    fn select(self, condition: Self::Value, a: Self::Value, b: Self::Value) -> Self::Value;
    fn fma(self, ty: Scalar, a: Self::Value, b: Self::Value, c: Self::Value) -> Self::Value;
    /// [`Op::Scale`], where it is quicker than its definition.
    fn scale(self, ty: Scalar, a: Self::Value, n: impl FnOnce() -> Self::Value) -> Option<Self::Value>;
    fn cast(self, cast: Cast, ty: Scalar, to: Scalar, a: Self::Value) -> Self::Value;
    fn libm(self, function: MathFn, ty: Scalar, operands: &[Self::Value]) -> Self::Value;
    fn branch(self, condition: Self::Value, then: impl FnOnce() -> Self::Value, otherwise: Self::Value) -> Self::Value;
}

/// Computes each op at once. Inlined, a definition becomes plain arithmetic.
#[derive(Clone, Copy)]
pub struct Evaluate;

impl Primitives for Evaluate {
    type Value = u64;

    #[inline]
    fn constant(self, _: Scalar, bits: u64) -> u64 {
        bits
    }

    #[inline]
    fn unary(self, op: Unary, ty: Scalar, a: u64) -> u64 {
        op.apply(ty, a)
    }

    #[inline]
    fn binary(self, op: Binary, ty: Scalar, a: u64, b: u64) -> u64 {
        op.apply(ty, a, b)
    }

    #[inline]
    fn compare(self, predicate: Predicate, ty: Scalar, a: u64, b: u64) -> u64 {
        predicate.apply(ty, a, b).into()
    }

    #[inline]
    fn select(self, condition: u64, a: u64, b: u64) -> u64 {
        if condition == 1 { a } else { b }
    }

    #[inline]
    fn fma(self, ty: Scalar, a: u64, b: u64, c: u64) -> u64 {
        scalar::fma(ty, a, b, c)
    }

    #[inline]
    fn scale(self, _: Scalar, _: u64, _: impl FnOnce() -> u64) -> Option<u64> {
        None
    }

    #[inline]
    fn cast(self, cast: Cast, ty: Scalar, to: Scalar, a: u64) -> u64 {
        cast.apply(ty, to, a)
    }

    #[inline]
    fn libm(self, function: MathFn, ty: Scalar, operands: &[u64]) -> u64 {
        function.apply_libm(ty, operands)
    }

    #[inline]
    fn branch(self, condition: u64, then: impl FnOnce() -> u64, otherwise: u64) -> u64 {
        if condition == 1 { then() } else { otherwise }
    }
}

pub struct Emit<'b> {
    pub builder: RefCell<&'b mut Builder>,
    pub isa: VectorIsa,
}

impl Primitives for &Emit<'_> {
    type Value = Value;

    fn constant(self, ty: Scalar, bits: u64) -> Value {
        self.builder.borrow_mut().constant(ty, bits)
    }

    fn unary(self, op: Unary, _: Scalar, a: Value) -> Value {
        self.builder.borrow_mut().unary(op, a)
    }

    fn binary(self, op: Binary, _: Scalar, a: Value, b: Value) -> Value {
        self.builder.borrow_mut().binary(op, a, b)
    }

    fn compare(self, predicate: Predicate, _: Scalar, a: Value, b: Value) -> Value {
        self.builder.borrow_mut().compare(predicate, a, b)
    }

    fn select(self, condition: Value, a: Value, b: Value) -> Value {
        self.builder.borrow_mut().select(condition, a, b)
    }

    fn fma(self, _: Scalar, a: Value, b: Value, c: Value) -> Value {
        self.builder.borrow_mut().fma(a, b, c)
    }

    fn scale(self, ty: Scalar, a: Value, n: impl FnOnce() -> Value) -> Option<Value> {
        let n = (self.isa == VectorIsa::Avx512).then(n)?;
        Some(self.builder.borrow_mut().op(Op::Scale, &[a, n], ty.into()))
    }

    fn cast(self, cast: Cast, _: Scalar, to: Scalar, a: Value) -> Value {
        self.builder.borrow_mut().cast(cast, a, to)
    }

    fn libm(self, function: MathFn, ty: Scalar, operands: &[Value]) -> Value {
        self.builder.borrow_mut().op(Op::Libm(function), operands, ty.into())
    }

    fn branch(self, condition: Value, then: impl FnOnce() -> Value, otherwise: Value) -> Value {
        let known = self.builder.borrow().const_bits(condition);
        if let Some(bits) = known {
            return if bits == 1 { then() } else { otherwise };
        }
        let mut pending = self.builder.borrow_mut().begin(Op::If, &[condition]);
        let value = then();
        let mut b = self.builder.borrow_mut();
        b.next_region(&mut pending, &[value]);
        b.finish(pending, &[otherwise])[0]
    }
}
