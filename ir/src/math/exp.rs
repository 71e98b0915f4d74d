//! Exponentials: `exp(x) = 2^n * exp(r)` with `x = n * ln(2) + r`.

use std::f64::consts::{LN_2, LOG2_E};

use super::coefficients::EXP;
use super::number::Float;
use super::primitives::Primitives;

impl<P: Primitives, const DOUBLE: bool> Float<P, DOUBLE> {
    /// What rounding took from `ln(2)`.
    pub const LN_2_REST: f64 = if DOUBLE { 2.3190468138462996e-17 } else { LN_2 - LN_2 as f32 as f64 };
    /// Adding it rounds to an integer `n`, and leaves `n` plus twice the exponent's bias in the low bits.
    const SHIFTER: f64 = 1.5 * Self::INTEGRAL + 2.0 * Self::BIAS;

    #[inline]
    pub fn exp(self) -> Self {
        // Far enough out to give 0 and infinity, and near enough for `scale`.
        let x = self.at_least(-1.25 * Self::BIAS).at_most(1.25 * Self::BIAS);
        let shifted = x.fma(LOG2_E, Self::SHIFTER);
        let n = shifted - Self::SHIFTER;
        let r = n.fma(-Self::LN_2_REST, n.fma(-LN_2, x));
        r.polynomial(&EXP).fma(r, 1.0).fma(r, 1.0).scale(shifted)
    }

    /// Multiplies by `2^n` in two halves, so that each is a normal float and only the result overflows or underflows.
    #[inline]
    fn scale(self, shifted: Self) -> Self {
        let half = shifted.bits() >> 1;
        self * (half << Self::FRACTION_BITS).float() * ((shifted.bits() - half) << Self::FRACTION_BITS).float()
    }
}
