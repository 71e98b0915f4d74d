//! Sine and cosine: `|x| = n * pi / 2 + r`, and the last two bits of `n` choose among `±sin(r)` and `±cos(r)`.

use std::f64::consts::FRAC_2_PI;

use super::MathFn;
use super::coefficients::{COS, SIN};
use super::constants::half_pi;
use super::number::Float;
use super::primitives::Primitives;

impl<P: Primitives, const DOUBLE: bool> Float<P, DOUBLE> {
    /// Beyond this, `r` needs more digits of `pi`.
    const TRIG_LIMIT: f64 = (1u64 << if DOUBLE { 40 } else { 17 }) as f64;

    #[inline]
    pub fn sin(self) -> Self {
        self.unless_huge(MathFn::Sin, self.abs().sine_ahead(0.0).flip_sign(self.bits()))
    }

    #[inline]
    pub fn cos(self) -> Self {
        self.unless_huge(MathFn::Cos, self.abs().sine_ahead(1.0))
    }

    /// The sine, this many quarter turns on.
    #[inline]
    fn sine_ahead(self, quarters: f64) -> Self {
        let (n, quadrant) = self.round_product(FRAC_2_PI, quarters);
        let r = half_pi::<DOUBLE>().into_iter().fold(self, |rest, part| n.fma(-part, rest));
        let z = r * r;
        let (sine, cosine) = (r.odd_series(&SIN), z.polynomial(&COS).fma(z, 1.0));
        let second_bit_highest = quadrant.bits() << u64::from(Self::TYPE.bits() - 2);
        (quadrant.bits() & 1).is_zero().select(sine, cosine).flip_sign(second_bit_highest)
    }

    #[inline]
    fn unless_huge(self, function: MathFn, usual: Self) -> Self {
        self.constant(Self::TRIG_LIMIT).less(self.abs()).rarely(function, &[self], usual)
    }
}
