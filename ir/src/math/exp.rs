//! Exponentials: `exp(x) = 2^n * exp(r)` with `x = n * ln(2) + r`.

use std::f64::consts;

use super::coefficients::{EXP, EXP2};
use super::constants::LN_2;
use super::number::Float;
use super::primitives::Primitives;

/// An integer `n`, less `shift`, and a float with `n` plus twice the bias in its low bits.
pub struct Power<F> {
    unshifted: F,
    shift: f64,
    biased: F,
}

impl<P: Primitives, const DOUBLE: bool> Float<P, DOUBLE> {
    /// Arguments this far out give 0 and infinity, in base 2 or e, and are near enough for [`Float::scale`].
    pub const EXP_LIMIT: f64 = 1.25 * Self::BIAS;

    #[inline]
    pub fn exp(self) -> Self {
        self.at_least(-Self::EXP_LIMIT).shifted_exp(0.0)
    }

    /// `exp(self) * 2^shift`, for an argument that is not below `-EXP_LIMIT`.
    #[inline]
    pub fn shifted_exp(self, shift: f64) -> Self {
        let x = self.at_most(Self::EXP_LIMIT);
        let (n, biased) = x.round_product(consts::LOG2_E, 2.0 * Self::BIAS + shift);
        // A product that underflows is slow on x86, and masked softmax is full of them. An exact 0 is not.
        let vanishes = x.less(-(Self::BIAS + Self::FRACTION_BITS as f64 + 2.0) * consts::LN_2);
        vanishes.select(x.constant(0.0), x.exp_of_rest(n)).scale(Power { unshifted: n, shift, biased })
    }

    /// For an argument whose result is known to be a normal float: the result's fraction and its power of 2.
    #[inline]
    pub fn exp_factors(self) -> (Self, Self) {
        let (n, biased) = self.round_product(consts::LOG2_E, Self::BIAS);
        (self.exp_of_rest(n), (biased.bits() << Self::FRACTION_BITS).float())
    }

    /// `exp(self + low)` for a tiny `low`, as a fraction, what that lacks, and the argument for [`Float::scale`]. Their
    /// sum is within a quarter of a unit, so an exact result is found.
    #[inline]
    pub fn precise_exp(self, low: Self) -> (Self, Self, Power<Self>) {
        let x = self.at_least(-Self::EXP_LIMIT).at_most(Self::EXP_LIMIT);
        let (n, biased) = x.round_product(consts::LOG2_E, 2.0 * Self::BIAS);
        let (head, tail) = x.expm1_of_rest(n, low);
        let (sum, error) = x.constant(1.0).exact_sum(head);
        (sum, error + tail, Power { unshifted: n, shift: 0.0, biased })
    }

    #[inline]
    pub fn exp2(self) -> Self {
        let x = self.at_least(-Self::EXP_LIMIT).at_most(Self::EXP_LIMIT);
        let (n, biased) = x.round_product(1.0, 2.0 * Self::BIAS);
        let r = x - n;
        r.polynomial(&EXP2).fma(r, 1.0).scale(Power { unshifted: n, shift: 0.0, biased })
    }

    #[inline]
    pub fn expm1(self) -> Self {
        let x = self.at_least(-64.0).at_most((Self::BIAS + 1.25) * consts::LN_2);
        // `2^n` may overflow although the result does not, so half of the result is computed.
        let (n, biased) = x.round_product(consts::LOG2_E, Self::BIAS - 1.0);
        let half_power = (biased.bits() << Self::FRACTION_BITS).float();
        let (head, tail) = x.expm1_of_rest(n, x.constant(0.0));
        let half = half_power.fma(tail, half_power.fma(head, half_power - 0.5));
        self.abs().less(0.25 / Self::INTEGRAL).select(self, half + half)
    }

    /// `exp(self - n * ln(2))`.
    #[inline]
    fn exp_of_rest(self, n: Self) -> Self {
        let (ln_2, ln_2_low) = LN_2.split::<DOUBLE>();
        let r = n.fma(-ln_2_low, n.fma(-ln_2, self));
        r.polynomial(&EXP).fma(r, 1.0).fma(r, 1.0)
    }

    /// `exp(self + low - n * ln(2)) - 1`, as an exact term and a small one.
    #[inline]
    fn expm1_of_rest(self, n: Self, low: Self) -> (Self, Self) {
        let (ln_2, ln_2_low) = LN_2.split::<DOUBLE>();
        let (head, low) = (n.fma(-ln_2, self), n.fma(-ln_2_low, low));
        let r = head + low;
        (head, (r * r).fma(r.polynomial(&EXP), low))
    }

    /// Multiplies by `2^n`. Without an instruction for it that takes two steps, so that each factor is a normal float
    /// and only the result is rounded.
    #[inline]
    pub fn scale(self, Power { unshifted, shift, biased }: Power<Self>) -> Self {
        let n = || if shift == 0.0 { unshifted.1 } else { (unshifted + shift).1 };
        if let Some(scaled) = self.0.scale(Self::TYPE, self.1, n) {
            return Float(self.0, scaled);
        }
        let half = biased.bits() >> 1;
        self * (half << Self::FRACTION_BITS).float() * ((biased.bits() - half) << Self::FRACTION_BITS).float()
    }
}
