//! The float formats of eight bits and fewer.

use crate::DType;

/// A sign, an exponent and a mantissa, with subnormal numbers, in the low bits of a byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Minifloat {
    pub exponent_bits: u32,
    pub mantissa_bits: u32,
    pub bias: i32,
    pub specials: Specials,
}

/// Which codes are not numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specials {
    /// The highest exponent holds the infinities and NaNs.
    Ieee,
    /// The highest magnitude is NaN.
    HighestIsNan,
    /// The code of -0 is NaN.
    NegativeZeroIsNan,
    None,
}

impl DType {
    /// The format of a float that is held in a byte, other than [`DType::F8E8M0`], which is only an exponent.
    pub fn minifloat(self) -> Option<Minifloat> {
        let (exponent_bits, mantissa_bits, bias, specials) = match self {
            Self::F8E4M3FN => (4, 3, 7, Specials::HighestIsNan),
            Self::F8E4M3FNUZ => (4, 3, 8, Specials::NegativeZeroIsNan),
            Self::F8E5M2 => (5, 2, 15, Specials::Ieee),
            Self::F8E5M2FNUZ => (5, 2, 16, Specials::NegativeZeroIsNan),
            Self::F6E2M3 => (2, 3, 1, Specials::None),
            Self::F6E3M2 => (3, 2, 3, Specials::None),
            Self::F4E2M1 => (2, 1, 1, Specials::None),
            _ => return None,
        };
        Some(Minifloat { exponent_bits, mantissa_bits, bias, specials })
    }

    /// The number that a byte stands for, in a type that has one byte for each element. Unused bits are ignored.
    pub fn byte_value(self, byte: u8) -> f64 {
        let unused = 8 - self.bits();
        match self.minifloat() {
            Some(format) => format.value(byte),
            None if self == Self::F8E8M0 && byte == u8::MAX => f64::NAN,
            None if self == Self::F8E8M0 => 2_f64.powi(i32::from(byte) - 127),
            None if self.is_unsigned() => (byte << unused >> unused).into(),
            None => ((byte << unused) as i8 >> unused).into(),
        }
    }
}

impl Minifloat {
    pub fn sign_bit(self) -> u8 {
        1 << (self.exponent_bits + self.mantissa_bits)
    }

    /// The code of the largest finite number.
    pub fn largest_code(self) -> u8 {
        let reserved = match self.specials {
            Specials::Ieee => 1 << self.mantissa_bits,
            Specials::HighestIsNan => 1,
            Specials::NegativeZeroIsNan | Specials::None => 0,
        };
        self.sign_bit() - 1 - reserved
    }

    pub fn largest(self) -> f64 {
        self.value(self.largest_code())
    }

    /// The distance between subnormal numbers.
    pub fn smallest(self) -> f64 {
        2_f64.powi(1 - self.bias - self.mantissa_bits as i32)
    }

    fn value(self, code: u8) -> f64 {
        let (magnitude, implicit_one) = (code & (self.sign_bit() - 1), 1 << self.mantissa_bits);
        let (exponent, mantissa) = (magnitude >> self.mantissa_bits, magnitude & (implicit_one - 1));
        let value = match self.specials {
            Specials::NegativeZeroIsNan if code == self.sign_bit() => f64::NAN,
            Specials::Ieee if magnitude == self.largest_code() + 1 => f64::INFINITY,
            _ if magnitude > self.largest_code() => f64::NAN,
            _ if exponent == 0 => f64::from(mantissa) * self.smallest(),
            _ => f64::from(implicit_one + mantissa) * self.smallest() * 2_f64.powi(i32::from(exponent) - 1),
        };
        if code & self.sign_bit() == 0 { value } else { -value }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_formats_have_their_published_ranges() {
        let largest: Vec<f64> = DType::ALL.iter().filter_map(|dtype| Some(dtype.minifloat()?.largest())).collect();
        assert_eq!(largest, [448.0, 240.0, 57344.0, 57344.0, 7.5, 28.0, 6.0]);
        assert_eq!(DType::F8E5M2.byte_value(0xfc), f64::NEG_INFINITY);
        assert!(DType::F8E4M3FNUZ.byte_value(0x80).is_nan());
        assert_eq!([DType::I4, DType::U4].map(|dtype| dtype.byte_value(0xf9)), [-7.0, 9.0]);
    }
}
