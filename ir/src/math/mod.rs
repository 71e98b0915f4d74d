//! The math functions, each defined once in terms of primitive ops.
//!
//! [`expand`] writes a definition as IR, which vectorizes like any other, and [`MathFn::apply`] runs the same
//! definition on bits. So every engine gives the same result. `docs/math.md` lists the methods and their errors.

mod coefficients;
mod constants;
mod erf;
mod exp;
mod hyperbolic;
mod inverse_trig;
mod log;
mod number;
mod pow;
mod primitives;
mod random;
mod rem;
mod trig;

use std::cell::RefCell;

use number::Float;
use primitives::{Emit, Evaluate, Primitives};
pub use random::philox;

use crate::scalar::float_value;
use crate::{Builder, Scalar, Value, VectorIsa, named};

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

/// Builds `function` of scalar `operands` from other scalar ops. It may use `If` and `Libm`, but not `Math`.
pub fn expand(b: &mut Builder, function: MathFn, operands: &[Value], isa: VectorIsa) -> Value {
    let ty = b.ty(operands[0]).element();
    function.compute(&Emit { builder: RefCell::new(b), isa }, ty, operands)
}

impl MathFn {
    pub fn arity(self) -> usize {
        if self >= Self::Atan2 { 2 } else { 1 }
    }

    /// The value of [`Op::Math`](crate::Op::Math).
    #[inline]
    pub fn apply(self, ty: Scalar, operands: &[u64]) -> u64 {
        self.compute(Evaluate, ty, operands)
    }

    /// The value of [`Op::Libm`](crate::Op::Libm). An `f32` is computed in `f64` and then rounded.
    pub fn apply_libm(self, ty: Scalar, operands: &[u64]) -> u64 {
        let (x, y) = (float_value(ty, operands[0]), float_value(ty, operands[self.arity() - 1]));
        ty.float_bits(match self {
            Self::Exp => libm::exp(x),
            Self::Exp2 => libm::exp2(x),
            Self::ExpM1 => libm::expm1(x),
            Self::Log => libm::log(x),
            Self::Log2 => libm::log2(x),
            Self::Log10 => libm::log10(x),
            Self::Log1p => libm::log1p(x),
            Self::Sin => libm::sin(x),
            Self::Cos => libm::cos(x),
            Self::Tan => libm::tan(x),
            Self::Asin => libm::asin(x),
            Self::Acos => libm::acos(x),
            Self::Atan => libm::atan(x),
            Self::Sinh => libm::sinh(x),
            Self::Cosh => libm::cosh(x),
            Self::Tanh => libm::tanh(x),
            Self::Asinh => libm::asinh(x),
            // The crate gives a number for large negative arguments.
            Self::Acosh if x < 1.0 => f64::NAN,
            Self::Acosh => libm::acosh(x),
            Self::Atanh => libm::atanh(x),
            Self::Erf => libm::erf(x),
            Self::Erfc => libm::erfc(x),
            Self::Cbrt => libm::cbrt(x),
            Self::Atan2 => libm::atan2(x, y),
            Self::Pow => libm::pow(x, y),
            Self::Rem => libm::fmod(x, y),
        })
    }

    #[inline]
    fn compute<P: Primitives>(self, ops: P, ty: Scalar, operands: &[P::Value]) -> P::Value {
        if ty == Scalar::F64 { self.define::<P, true>(ops, operands) } else { self.define::<P, false>(ops, operands) }
    }

    #[inline]
    fn define<P: Primitives, const DOUBLE: bool>(self, ops: P, operands: &[P::Value]) -> P::Value {
        let x = Float::<P, DOUBLE>(ops, operands[0]);
        let result = match self {
            Self::Exp => x.exp(),
            Self::Exp2 => x.exp2(),
            Self::ExpM1 => x.expm1(),
            Self::Log => x.log(),
            Self::Log2 => x.log2(),
            Self::Log10 => x.log10(),
            Self::Log1p => x.log1p(),
            Self::Sin => x.sin(),
            Self::Cos => x.cos(),
            Self::Asin => x.asin(),
            Self::Acos => x.acos(),
            Self::Atan => x.atan(),
            Self::Sinh => x.sinh(),
            Self::Cosh => x.cosh(),
            Self::Tanh => x.tanh(),
            Self::Asinh => x.asinh(),
            Self::Acosh => x.acosh(),
            Self::Atanh => x.atanh(),
            Self::Erf => x.erf(),
            Self::Erfc => x.erfc(),
            Self::Atan2 => x.atan2(Float(ops, operands[1])),
            Self::Pow => x.pow(Float(ops, operands[1])),
            Self::Rem => x.rem(Float(ops, operands[1])),
            Self::Tan if !DOUBLE => x.widened(|x| x.sin() / x.cos()),
            Self::Cbrt if !DOUBLE => x.widened(|x| (x.abs().log() * (1.0 / 3.0)).exp().flip_sign(x.bits())),
            Self::Tan | Self::Cbrt => return ops.libm(self, Float::<P, DOUBLE>::TYPE, operands),
        };
        result.1
    }
}
