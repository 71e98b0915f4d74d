//! The hyperbolic functions and their inverses.

use super::coefficients::{SINH, TANH};
use super::number::Float;
use super::primitives::Primitives;

impl<P: Primitives, const DOUBLE: bool> Float<P, DOUBLE> {
    /// Below this, a square vanishes beside 1.
    const SMALL: f64 = 1.0 / (1 << if DOUBLE { 27 } else { 12 }) as f64;

    #[inline]
    pub fn sinh(self) -> Self {
        let x = self.abs();
        let half = x.shifted_exp(-1.0);
        x.less(1.0).select(x.odd_series(&SINH), half - x.constant(0.25) / half).flip_sign(self.bits())
    }

    #[inline]
    pub fn cosh(self) -> Self {
        let half = self.abs().shifted_exp(-1.0);
        half + self.constant(0.25) / half
    }

    #[inline]
    pub fn tanh(self) -> Self {
        // Beyond this, the result rounds to 1.
        let x = self.abs().at_most(20.0);
        let (fraction, power) = (x + x).exp_factors();
        let far = x.constant(1.0) - x.constant(2.0) / fraction.fma(power, 1.0);
        x.less(0.625).select(x.odd_series(&TANH), far).flip_sign(self.bits())
    }

    #[inline]
    pub fn asinh(self) -> Self {
        let x = self.abs();
        x.less(Self::SMALL).select(x, x.log_with_root(1.0)).flip_sign(self.bits())
    }

    #[inline]
    pub fn acosh(self) -> Self {
        self.less(1.0).select(f64::NAN, self.log_with_root(-1.0))
    }

    #[inline]
    pub fn atanh(self) -> Self {
        let (x, one) = (self.abs(), self.constant(1.0));
        let (ratio, ratio_low) = Self::precise_quotient(one.exact_sum(x), one.exact_sum(-x));
        x.less(Self::SMALL).select(x, ratio.log_of_sum(ratio_low, x.constant(0.0)) * 0.5).flip_sign(self.bits())
    }

    /// `log(x + sqrt(x^2 + offset))`, which for a large `x` is `log(2x)`.
    #[inline]
    fn log_with_root(self, offset: f64) -> Self {
        let (square, square_low) = self.exact_product(self);
        let (radicand, radicand_low) = square.exact_sum_of_any(self.constant(offset));
        // Next to 1, the offset cancels most of the square, and the correction is not tiny any more.
        let (radicand, radicand_low) = radicand.exact_sum(radicand_low + square_low);
        let (root, root_low) = radicand.precise_root(radicand_low);
        let (sum, sum_low) = if offset > 0.0 { root.exact_sum(self) } else { self.exact_sum(root) };
        let is_moderate = self.less(1.0 / Self::SMALL);
        is_moderate
            .select(sum, self)
            .log_of_sum(is_moderate.select(sum_low + root_low, 0.0), is_moderate.select(0.0, 1.0))
    }
}
