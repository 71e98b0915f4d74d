//! Logarithms: `log(x) = k * ln(2) + log(1 + f)` with `x = 2^k * (1 + f)` and `1 + f` within a factor `sqrt(2)` of 1.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2};

use super::coefficients::{LOG, LOG_RATIO};
use super::number::Float;
use super::primitives::Primitives;

impl<P: Primitives, const DOUBLE: bool> Float<P, DOUBLE> {
    #[inline]
    pub fn log(self) -> Self {
        let (k, f) = self.split_exponent();
        let fraction =
            if DOUBLE { f + k.fma(Self::LN_2_REST, f.log1p_tail()) } else { (f * f).fma(f.polynomial(&LOG), f) };
        self.with_log_limits(k.fma(LN_2, fraction))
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
