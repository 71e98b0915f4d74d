//! `x^y = exp(y * log|x|)`, with the special cases of C's `pow`.

use super::number::Float;
use super::primitives::Primitives;
use crate::Unary;

impl<P: Primitives, const DOUBLE: bool> Float<P, DOUBLE> {
    #[inline]
    pub fn pow(self, y: Self) -> Self {
        let base = self.abs();
        let (log, log_low) = base.precise_log();
        let (exponent, exponent_low) = y.exact_product(log);
        // Beside an exponent that is cut short, the correction would be huge or NaN.
        let is_in_range = exponent.abs().less(Self::EXP_LIMIT);
        let (fraction, rest, power) = exponent.precise_exp(is_in_range.select(y.fma(log_low, exponent_low), 0.0));
        let is_one = y.equals(0.0) | self.equals(1.0) | (base.equals(1.0) & y.abs().equals(f64::INFINITY));
        let magnitude = is_one.select(1.0, (fraction + rest).scale(power));

        // Neither test holds for an infinite `y`, which counts as even.
        let (whole, half) = (y.unary(Unary::Trunc), y * 0.5);
        let is_odd = (half - half.unary(Unary::Trunc)).abs().equals(0.5);
        let has_fraction = whole.abs().less(y.abs());
        let is_undefined = self.less(0.0) & base.less(f64::INFINITY) & has_fraction;
        is_undefined.select(f64::NAN, is_odd.select(magnitude.flip_sign(self.bits()), magnitude))
    }
}
