//! The error function and its complement.

use super::coefficients::{ERF, ERFC, ERFC_ROOT};
use super::number::Float;
use super::primitives::Primitives;

impl<P: Primitives, const DOUBLE: bool> Float<P, DOUBLE> {
    #[inline]
    pub fn erf(self) -> Self {
        // Beyond this, the result rounds to 1.
        let x = self.abs().at_most(if DOUBLE { 6.0 } else { 4.0 });
        let near = (x * x).polynomial(&ERF).fma(x, x);
        // A root of `erfc` falls slowly enough for a short polynomial, which saves an exponential.
        let root = (x - 1.0).polynomial(&ERFC_ROOT);
        let square = root * root;
        x.less(1.0).select(near, square.fma(-square, 1.0)).flip_sign(self.bits())
    }

    #[inline]
    pub fn erfc(self) -> Self {
        // Beyond this, the result rounds to 0 or 2.
        let x = self.abs().at_most(if DOUBLE { 27.4 } else { 10.15 });
        let (one, (square, square_low)) = (x.constant(1.0), x.exact_product(x));
        let (fraction, rest, power) = (-square).precise_exp(-square_low);
        let excess = (x / (x + 3.0)).fma(2.0, -1.0).polynomial(&ERFC);
        let (ratio, ratio_low) = Self::precise_quotient(one.exact_sum(excess), one.exact_sum_of_any(x + x));
        let tail = fraction.fma(ratio, rest.fma(ratio, (fraction + rest) * ratio_low)).scale(power);
        let near = square.polynomial(&ERF).fma(-self, one - self);
        x.less(0.5).select(near, self.less(0.0).select(x.constant(2.0) - tail, tail))
    }
}
