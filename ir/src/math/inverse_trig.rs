//! Inverse sine, cosine and tangent: some quarter turns, and a multiple of a small angle that a polynomial gives.

use super::coefficients::{ASIN, ATAN};
use super::constants::half_pi;
use super::number::Float;
use super::primitives::Primitives;

impl<P: Primitives, const DOUBLE: bool> Float<P, DOUBLE> {
    #[inline]
    pub fn asin(self) -> Self {
        let is_near = self.abs().less(0.5);
        is_near.select(0.0, 1.0).quarters_plus(is_near.select(1.0, -2.0), self.small_arcsine()).flip_sign(self.bits())
    }

    #[inline]
    pub fn acos(self) -> Self {
        let (is_near, one) = (self.abs().less(0.5), self.constant(1.0));
        let sign = one.flip_sign(self.bits());
        is_near.select(1.0, one - sign).quarters_plus(is_near.select(-1.0, 2.0) * sign, self.small_arcsine())
    }

    #[inline]
    pub fn atan(self) -> Self {
        let (x, one) = (self.abs(), self.constant(1.0));
        let is_steep = one.less(x);
        let angle = is_steep.select(one / x, x).small_arctangent();
        is_steep.select(1.0, 0.0).quarters_plus(is_steep.select(-1.0, 1.0), angle).flip_sign(self.bits())
    }

    /// The angle of the point `(x, self)`.
    #[inline]
    pub fn atan2(self, x: Self) -> Self {
        let (height, width, one) = (self.abs(), x.abs(), x.constant(1.0));
        let (is_steep, sign) = (width.less(height), one.flip_sign(x.bits()));
        let quotient = is_steep.select(width, height) / is_steep.select(height, width);
        // Two zeros or two infinities have no quotient.
        let angle = height.equals(width).select(height.equals(0.0).select(0.0, 1.0), quotient).small_arctangent();
        is_steep.select(1.0, one - sign).quarters_plus(is_steep.select(-sign, sign), angle).flip_sign(self.bits())
    }

    /// In two terms: `asin|x|` if `|x| < 1/2`, or else half of `acos|x|`, which is `asin(sqrt((1 - |x|) / 2))`.
    #[inline]
    fn small_arcsine(self) -> (Self, Self) {
        let x = self.abs();
        let (is_near, half_gap) = (x.less(0.5), x.fma(-0.5, 0.5));
        let (root, root_low) = half_gap.precise_root(x.constant(0.0));
        let (sine, square) = (is_near.select(x, root), is_near.select(x * x, half_gap));
        (sine, (sine * square).fma(square.polynomial(&ASIN), is_near.select(0.0, root_low)))
    }

    /// In two terms, for a tangent from 0 to 1.
    #[inline]
    fn small_arctangent(self) -> (Self, Self) {
        let square = self * self;
        (self, self * square * square.polynomial(&ATAN))
    }

    /// `self * pi / 2 + factor * angle`. Both multipliers are 0 or powers of 2, so only the sums round.
    #[inline]
    fn quarters_plus(self, factor: Self, (head, tail): (Self, Self)) -> Self {
        let [quarter, quarter_low, _] = half_pi::<DOUBLE>();
        let (sum, sum_low) = (self * quarter).exact_sum(factor * head);
        sum + factor.fma(tail, self.fma(quarter_low, sum_low))
    }
}
