//! Logarithms: `log(x) = k * ln(2) + log(1 + f)` with `x = 2^k * (1 + f)` and `1 + f` within a factor `sqrt(2)` of 1.

use std::f64::consts::FRAC_1_SQRT_2;

use super::coefficients::{LOG, LOG_RATIO, LOG_RATIO_REST};
use super::constants::{LN_2, LOG2_E, LOG10_2, LOG10_E, Real, TWELFTH};
use super::number::Float;
use super::primitives::Primitives;

impl<P: Primitives, const DOUBLE: bool> Float<P, DOUBLE> {
    #[inline]
    pub fn log(self) -> Self {
        let ((k, f), (ln_2, ln_2_low)) = (self.split_exponent(), LN_2.split::<DOUBLE>());
        // In `f32`, `ln(2)` happens to round by very little.
        let rest = if DOUBLE { f + k.fma(ln_2_low, f.log1p_tail()) } else { (f * f).fma(f.polynomial(&LOG), f) };
        self.with_log_limits(k.fma(ln_2, rest))
    }

    #[inline]
    pub fn log2(self) -> Self {
        let (k, f) = self.split_exponent();
        self.with_log_limits(k + f.scaled_log1p(LOG2_E))
    }

    #[inline]
    pub fn log10(self) -> Self {
        let ((k, f), (octave, octave_low)) = (self.split_exponent(), LOG10_2.split::<DOUBLE>());
        self.with_log_limits(k.fma(octave, k.fma(octave_low, f.scaled_log1p(LOG10_E))))
    }

    #[inline]
    pub fn log1p(self) -> Self {
        let sum = self + 1.0;
        self.equals(0.0).select(self, sum.log_of_sum(self - (sum - 1.0), self.constant(0.0)))
    }

    /// `log((self + low) * 2^shift)` for a tiny `low`.
    #[inline]
    pub fn log_of_sum(self, low: Self, shift: Self) -> Self {
        let ((k, f), (ln_2, ln_2_low)) = (self.split_exponent(), LN_2.split::<DOUBLE>());
        let k = k + shift;
        self.with_log_limits(k.fma(ln_2, f + (k.fma(ln_2_low, low / self) + f.log1p_tail())))
    }

    /// The logarithm as a float and a correction, together about 11 bits beyond the type's precision.
    #[inline]
    pub fn precise_log(self) -> (Self, Self) {
        let (k, f) = self.split_exponent();
        // `log(1 + f) = u + u^3 * (1/12 + ..)` with `u = f / (1 + f / 2)`. Each step keeps what it rounds away.
        let reciprocal = f.constant(1.0) / f.fma(0.5, 1.0);
        let u = f * reciprocal;
        let u_low = u.fma(f * -0.5, f - u) * reciprocal;
        let (z, z_low) = u.exact_product(u);
        let (cube, cube_low) = z.exact_product(u);
        let (series, (twelfth, twelfth_low)) = (z.polynomial(&LOG_RATIO_REST), TWELFTH.split::<DOUBLE>());
        let factor = z.fma(series, twelfth);
        let factor_low = z.fma(series, z.constant(twelfth) - factor) + twelfth_low;
        let (term, term_low) = cube.exact_product(factor);
        let term_low = z_low.fma(u, cube_low).fma(factor, cube.fma(factor_low, term_low));
        let slope = z.fma(1.0 / 16.0, 0.25).fma(z, 1.0);
        let (rest, rest_low) = u.exact_sum(term);

        let (ln_2, ln_2_low) = LN_2.split::<DOUBLE>();
        let (octaves, octaves_low) = k.exact_product(k.constant(ln_2));
        let (total, total_low) = octaves.exact_sum(rest);
        (
            self.with_log_limits(total),
            total_low + k.fma(ln_2_low, octaves_low) + (u_low.fma(slope, term_low) + rest_low),
        )
    }

    /// `scale * log(1 + f)`.
    #[inline]
    fn scaled_log1p(self, scale: Real) -> Self {
        let (high, low) = scale.split::<DOUBLE>();
        self.fma(high, self.log1p_tail().fma(high, self * low))
    }

    /// `k` and `f` of a positive, finite number.
    #[inline]
    fn split_exponent(self) -> (Self, Self) {
        let is_subnormal = self.less(if DOUBLE { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() });
        let normal = is_subnormal.select(self * Self::INTEGRAL, self);
        let lowest = Self::TYPE.float_bits(FRAC_1_SQRT_2);
        let bits = normal.bits() + (Self::TYPE.float_bits(1.0) - lowest);
        // AVX2 has no conversion from 64-bit integers, so the exponent becomes the low bits of a large float.
        let shifted = ((bits >> Self::FRACTION_BITS) | Self::TYPE.float_bits(Self::INTEGRAL)).float();
        let shift = Self::INTEGRAL + Self::BIAS;
        let k = shifted - is_subnormal.select(shift + Self::FRACTION_BITS as f64, shift);
        (k, ((bits & ((1 << Self::FRACTION_BITS) - 1)) + lowest).float() - 1.0)
    }

    /// `log(1 + f) - f`.
    #[inline]
    fn log1p_tail(self) -> Self {
        let f = self;
        if !DOUBLE {
            return f * f * f.polynomial(&LOG);
        }
        // A division halves the range and leaves only odd powers. `u - f = -f^2 / 2 + u * f^2 / 4`, in which the
        // error of `u` reaches only the small term.
        let u = f / f.fma(0.5, 1.0);
        let (z, square) = (u * u, f * f);
        square.fma(-0.5, u * square.fma(0.25, z * z.polynomial(&LOG_RATIO)))
    }

    /// `finite` if `self` is positive and finite, or else the logarithm of `self` in any base.
    #[inline]
    fn with_log_limits(self, finite: Self) -> Self {
        let positive = self.less(f64::INFINITY).select(finite, self);
        self.less(0.0).select(f64::NAN, self.equals(0.0).select(f64::NEG_INFINITY, positive))
    }
}
