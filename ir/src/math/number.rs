//! Floats, their bits and conditions with operators, so that a definition reads as its formula.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Shl, Shr, Sub};

use super::primitives::Primitives;
use crate::{Binary, Cast, MathFn, Predicate, Scalar, Unary};

/// An `f64` if `DOUBLE`, or else an `f32`. A literal operand is rounded to that type.
#[derive(Clone, Copy)]
pub struct Float<P: Primitives, const DOUBLE: bool>(pub P, pub P::Value);

/// An unsigned integer as wide as the float. Those of a NaN are open, so no result may depend on them.
#[derive(Clone, Copy)]
pub struct Bits<P: Primitives, const DOUBLE: bool>(P, P::Value);

#[derive(Clone, Copy)]
pub struct Condition<P: Primitives, const DOUBLE: bool>(P, P::Value);

/// Coefficients for each type, lowest power first.
pub struct Polynomial {
    pub f32: &'static [f32],
    pub f64: &'static [f64],
}

/// A `T`, or a literal that stands for one.
pub trait Operand<T> {
    fn like(self, other: T) -> T;
}

impl<P: Primitives, const DOUBLE: bool> Float<P, DOUBLE> {
    pub const TYPE: Scalar = if DOUBLE { Scalar::F64 } else { Scalar::F32 };
    pub const FRACTION_BITS: u64 = if DOUBLE { 52 } else { 23 };
    pub const BIAS: f64 = if DOUBLE { 1023.0 } else { 127.0 };
    /// From here on, floats are integers.
    pub const INTEGRAL: f64 = (1u64 << Self::FRACTION_BITS) as f64;

    #[inline]
    pub fn constant(self, value: f64) -> Self {
        Float(self.0, self.0.constant(Self::TYPE, Self::TYPE.float_bits(value)))
    }

    /// `self * factor + addend`, rounded once.
    #[inline]
    pub fn fma(self, factor: impl Operand<Self>, addend: impl Operand<Self>) -> Self {
        Float(self.0, self.0.fma(Self::TYPE, self.1, factor.like(self).1, addend.like(self).1))
    }

    /// Computes a function of an `f32` in `f64`.
    #[inline]
    pub fn widened(self, function: impl FnOnce(Float<P, true>) -> Float<P, true>) -> Self {
        let wide = function(Float(self.0, self.0.cast(Cast::ExtF, Self::TYPE, Scalar::F64, self.1)));
        Float(self.0, self.0.cast(Cast::TruncF, Scalar::F64, Self::TYPE, wide.1))
    }

    /// By Horner's rule.
    #[inline]
    pub fn polynomial(self, polynomial: &Polynomial) -> Self {
        let coefficient = |power: usize| if DOUBLE { polynomial.f64[power] } else { polynomial.f32[power].into() };
        let degree = if DOUBLE { polynomial.f64.len() } else { polynomial.f32.len() } - 1;
        (0..degree).rev().fold(self.constant(coefficient(degree)), |sum, power| sum.fma(self, coefficient(power)))
    }

    /// The integer `n` nearest to `self * factor`, and a float with `n + bias` in its low bits.
    #[inline]
    pub fn round_product(self, factor: f64, bias: f64) -> (Self, Self) {
        let shifter = 1.5 * Self::INTEGRAL + bias;
        let shifted = self.fma(factor, shifter);
        (shifted - shifter, shifted)
    }

    /// The product, and what its rounding lost.
    #[inline]
    pub fn exact_product(self, other: Self) -> (Self, Self) {
        let product = self * other;
        (product, self.fma(other, -product))
    }

    /// The sum, and what its rounding lost. `self` is zero or the larger in magnitude.
    #[inline]
    pub fn exact_sum(self, smaller: Self) -> (Self, Self) {
        let sum = self + smaller;
        (sum, self - sum + smaller)
    }

    /// Like [`Float::exact_sum`], whichever operand is the larger.
    #[inline]
    pub fn exact_sum_of_any(self, other: Self) -> (Self, Self) {
        let sum = self + other;
        let from_other = sum - self;
        (sum, (self - (sum - from_other)) + (other - from_other))
    }

    /// The quotient of two numbers that each come with a tiny correction, and its correction.
    #[inline]
    pub fn precise_quotient((a, a_low): (Self, Self), (b, b_low): (Self, Self)) -> (Self, Self) {
        let quotient = a / b;
        (quotient, (-quotient).fma(b_low, (-quotient).fma(b, a) + a_low) / b)
    }

    /// The square root of `self + low` for a tiny `low`, and its correction.
    #[inline]
    pub fn precise_root(self, low: Self) -> (Self, Self) {
        let root = self.unary(Unary::Sqrt);
        (root, ((-root).fma(root, self) + low) / (root + root).at_least(f32::MIN_POSITIVE.into()))
    }

    /// `self + self^3 * polynomial(self^2)`.
    #[inline]
    pub fn odd_series(self, polynomial: &Polynomial) -> Self {
        let square = self * self;
        (square * square.polynomial(polynomial)).fma(self, self)
    }

    #[inline]
    pub fn abs(self) -> Self {
        self.unary(Unary::AbsF)
    }

    /// Negated if the highest of these bits is set.
    #[inline]
    pub fn flip_sign(self, bits: Bits<P, DOUBLE>) -> Self {
        (self.bits() ^ (bits & Self::TYPE.float_bits(-0.0))).float()
    }

    /// Keeps a NaN.
    #[inline]
    pub fn at_most(self, limit: f64) -> Self {
        self.constant(limit).less(self).select(limit, self)
    }

    /// Keeps a NaN.
    #[inline]
    pub fn at_least(self, limit: f64) -> Self {
        self.less(limit).select(limit, self)
    }

    #[inline]
    pub fn less(self, other: impl Operand<Self>) -> Condition<P, DOUBLE> {
        Condition(self.0, self.0.compare(Predicate::LtF, Self::TYPE, self.1, other.like(self).1))
    }

    #[inline]
    pub fn equals(self, other: impl Operand<Self>) -> Condition<P, DOUBLE> {
        Condition(self.0, self.0.compare(Predicate::EqF, Self::TYPE, self.1, other.like(self).1))
    }

    #[inline]
    pub fn unary(self, op: Unary) -> Self {
        Float(self.0, self.0.unary(op, Self::TYPE, self.1))
    }

    #[inline]
    pub fn bits(self) -> Bits<P, DOUBLE> {
        Bits(self.0, self.0.cast(Cast::Bits, Self::TYPE, Self::TYPE.as_integer(), self.1))
    }
}

impl<P: Primitives, const DOUBLE: bool> Bits<P, DOUBLE> {
    const TYPE: Scalar = if DOUBLE { Scalar::I64 } else { Scalar::I32 };

    #[inline]
    fn constant(self, bits: u64) -> Self {
        Bits(self.0, self.0.constant(Self::TYPE, bits))
    }

    #[inline]
    pub fn is_zero(self) -> Condition<P, DOUBLE> {
        Condition(self.0, self.0.compare(Predicate::Eq, Self::TYPE, self.1, self.constant(0).1))
    }

    #[inline]
    pub fn float(self) -> Float<P, DOUBLE> {
        Float(self.0, self.0.cast(Cast::Bits, Self::TYPE, Float::<P, DOUBLE>::TYPE, self.1))
    }
}

impl<P: Primitives, const DOUBLE: bool> Condition<P, DOUBLE> {
    const TYPE: Scalar = Scalar::I1;

    #[inline]
    fn constant(self, value: bool) -> Self {
        Condition(self.0, self.0.constant(Self::TYPE, value.into()))
    }

    #[inline]
    pub fn select(
        self,
        if_true: impl Operand<Float<P, DOUBLE>>,
        if_false: impl Operand<Float<P, DOUBLE>>,
    ) -> Float<P, DOUBLE> {
        // A literal needs only the primitives of the number that it is like.
        let model = Float(self.0, self.1);
        Float(self.0, self.0.select(self.1, if_true.like(model).1, if_false.like(model).1))
    }

    /// A branch, for a condition that nearly never holds: `libm`'s `function` if it does, or else `usual`.
    #[inline]
    pub fn rarely<const N: usize>(
        self,
        function: MathFn,
        operands: &[Float<P, DOUBLE>; N],
        usual: Float<P, DOUBLE>,
    ) -> Float<P, DOUBLE> {
        let exact = || self.0.libm(function, Float::<P, DOUBLE>::TYPE, &operands.map(|operand| operand.1));
        Float(self.0, self.0.branch(self.1, exact, usual.1))
    }
}

impl<P: Primitives, const DOUBLE: bool> Neg for Float<P, DOUBLE> {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        self.unary(Unary::NegF)
    }
}

macro_rules! operators {
    ($name:ident with $literal:ty: $($operator:ident $method:ident $op:ident),*) => {
        impl<P: Primitives, const DOUBLE: bool> Operand<Self> for $name<P, DOUBLE> {
            #[inline]
            fn like(self, _: Self) -> Self {
                self
            }
        }

        impl<P: Primitives, const DOUBLE: bool> Operand<$name<P, DOUBLE>> for $literal {
            #[inline]
            fn like(self, other: $name<P, DOUBLE>) -> $name<P, DOUBLE> {
                other.constant(self)
            }
        }

        $(impl<P: Primitives, const DOUBLE: bool, T: Operand<Self>> $operator<T> for $name<P, DOUBLE> {
            type Output = Self;

            #[inline]
            fn $method(self, other: T) -> Self {
                $name(self.0, self.0.binary(Binary::$op, Self::TYPE, self.1, other.like(self).1))
            }
        })*
    };
}
operators!(Float with f64: Add add AddF, Sub sub SubF, Mul mul MulF, Div div DivF);
operators!(Bits with u64: Add add Add, Sub sub Sub, BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor, Shl shl Shl, Shr shr ShrU);
operators!(Condition with bool: BitAnd bitand And, BitOr bitor Or, BitXor bitxor Xor);
