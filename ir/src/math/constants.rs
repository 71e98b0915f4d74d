//! Real numbers to more digits than one float has.

use std::f64::consts;

/// The nearest `f64`, and the nearest to what that leaves.
#[derive(Clone, Copy)]
pub struct Real(f64, f64);

pub const LN_2: Real = Real(consts::LN_2, 2.3190468138462996e-17);
pub const LOG2_E: Real = Real(consts::LOG2_E, 2.0355273740931033e-17);
pub const LOG10_E: Real = Real(consts::LOG10_E, 1.098319650216765e-17);
pub const LOG10_2: Real = Real(consts::LOG10_2, -2.8037281277851704e-18);
pub const TWELFTH: Real = Real(1.0 / 12.0, 4.625929269271485e-18);

impl Real {
    /// The nearest float of the type, and what that leaves.
    #[inline]
    pub fn split<const DOUBLE: bool>(self) -> (f64, f64) {
        let high = if DOUBLE { self.0 } else { self.0 as f32 as f64 };
        (high, self.0 - high + self.1)
    }
}

/// Three floats of the type that sum to `pi / 2`.
#[inline]
pub fn half_pi<const DOUBLE: bool>() -> [f64; 3] {
    if DOUBLE {
        [consts::FRAC_PI_2, 6.123233995736766e-17, -1.4973849048591698e-33]
    } else {
        [consts::FRAC_PI_2, -4.371138828673793e-8, -1.7151245100058819e-15]
    }
}
