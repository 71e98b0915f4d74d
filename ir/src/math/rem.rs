//! The remainder of a truncating division, which is always exact.

use super::MathFn;
use super::number::Float;
use super::primitives::Primitives;
use crate::Unary;

impl<P: Primitives, const DOUBLE: bool> Float<P, DOUBLE> {
    #[inline]
    pub fn rem(self, divisor: Self) -> Self {
        let (x, y) = (self.abs(), divisor.abs());
        // Below the limit the rounded quotient is at most 1 too large, and both candidates for the rest are floats.
        let quotient = (x / y).unary(Unary::Trunc);
        let rest = (-quotient).fma(y, x);
        let rest = rest.less(0.0).select(rest + y, rest);
        let is_usual = quotient.less(Self::INTEGRAL / 2.0) & y.less(f64::INFINITY);
        (is_usual ^ true).rarely(MathFn::Rem, &[self, divisor], rest.flip_sign(self.bits()))
    }
}
