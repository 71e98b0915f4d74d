//! Constant bounds on integers.

use crate::{Binary, Cast, Scalar};

/// Inclusive bounds on a signed integer. The arithmetic saturates far outside any machine type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub low: i128,
    pub high: i128,
}

const INFINITE: i128 = 1 << 120;

impl Interval {
    pub fn new(low: impl Into<i128>, high: impl Into<i128>) -> Interval {
        // A bound that has saturated must not be cancelled by a later sum, so it sticks.
        let (low, high) = (low.into(), high.into());
        let low = if low < -INFINITE / 2 { -INFINITE } else { low.min(INFINITE / 4) };
        let high = if high > INFINITE / 2 { INFINITE } else { high.max(-INFINITE / 4) };
        Interval { low, high }
    }

    pub fn point(value: i64) -> Interval {
        Interval::new(value, value)
    }

    pub fn of_type(ty: Scalar) -> Interval {
        Interval::new(ty.signed_min(), ty.signed_max())
    }

    pub fn fits(self, ty: Scalar) -> bool {
        self.union(Interval::of_type(ty)) == Interval::of_type(ty)
    }

    pub fn is_nonnegative(self) -> bool {
        self.low >= 0
    }

    pub fn union(self, other: Interval) -> Interval {
        Interval::new(self.low.min(other.low), self.high.max(other.high))
    }

    pub fn plus(self, other: Interval) -> Interval {
        Interval::new(self.low + other.low, self.high + other.high)
    }

    pub fn times(self, other: Interval) -> Interval {
        // Most bounds fit 64 bits, and their product takes one instruction.
        let product = |x: i128, y: i128| match (i64::try_from(x), i64::try_from(y)) {
            (Ok(x), Ok(y)) => i128::from(x) * i128::from(y),
            _ => x.saturating_mul(y),
        };
        let (a, b) = (product(self.low, other.low), product(self.low, other.high));
        let (c, d) = (product(self.high, other.low), product(self.high, other.high));
        Interval::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    /// Bounds on `op` before it wraps, where some are known.
    pub(super) fn of_binary(op: Binary, a: Interval, b: Interval) -> Option<Interval> {
        let both_nonnegative = a.is_nonnegative() && b.is_nonnegative();
        Some(match op {
            Binary::Add => a.plus(b),
            Binary::Sub => a.plus(b.times(Interval::point(-1))),
            Binary::Mul => a.times(b),
            Binary::MinS => Interval::new(a.low.min(b.low), a.high.min(b.high)),
            Binary::MaxS => Interval::new(a.low.max(b.low), a.high.max(b.high)),
            Binary::DivU | Binary::DivS if both_nonnegative => {
                Interval::new(a.low / b.high.max(1), a.high / b.low.max(1))
            }
            Binary::RemU if b.is_nonnegative() => Interval::new(0, (b.high - 1).max(0)),
            Binary::RemU | Binary::RemS if a.is_nonnegative() => Interval::new(0, a.high),
            Binary::And | Binary::MinU if both_nonnegative => Interval::new(0, a.high.min(b.high)),
            Binary::And | Binary::MinU if b.is_nonnegative() => Interval::new(0, b.high),
            Binary::ShrU | Binary::ShrS if both_nonnegative => Interval::new(0, a.high >> b.low.min(63)),
            _ => return None,
        })
    }

    pub(super) fn of_cast(cast: Cast, from: Scalar, a: Interval) -> Option<Interval> {
        match cast {
            Cast::ExtU if !a.is_nonnegative() => Some(Interval::new(0, from.wrap(u64::MAX))),
            Cast::ExtU | Cast::ExtS | Cast::Trunc => Some(a),
            _ => None,
        }
    }
}
