//! The math functions.

use crate::named;

named! {
    /// Operands and result have one float type.
    MathFn {
        Exp = "math.exp",
        Exp2 = "math.exp2",
        ExpM1 = "math.expm1",
        Log = "math.log",
        Log2 = "math.log2",
        Log10 = "math.log10",
        Log1p = "math.log1p",
        Sin = "math.sin",
        Cos = "math.cos",
        Tan = "math.tan",
        Asin = "math.asin",
        Acos = "math.acos",
        Atan = "math.atan",
        Sinh = "math.sinh",
        Cosh = "math.cosh",
        Tanh = "math.tanh",
        Asinh = "math.asinh",
        Acosh = "math.acosh",
        Atanh = "math.atanh",
        Erf = "math.erf",
        Erfc = "math.erfc",
        Cbrt = "math.cbrt",
        Atan2 = "math.atan2",
        Pow = "math.powf",
        /// The remainder with the dividend's sign, as C's `fmod`.
        Rem = "arith.remf",
    }
}

impl MathFn {
    pub fn arity(self) -> usize {
        if self >= Self::Atan2 { 2 } else { 1 }
    }
}
