//! The scalar primitives and their values. Every one is defined for all operands.
//!
//! Operands and results are bits, zero-extended to 64. The sign and payload of a computed NaN are open.

use crate::Scalar;

/// Declares an enum with a list of its variants and the name that each prints as.
#[macro_export]
macro_rules! named {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub const ALL: &[$name] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            pub fn from_name(name: &str) -> Option<Self> {
                Self::ALL.iter().copied().find(|op| op.name() == name)
            }
        }
    };
}

named! {
    Unary {
        NegF = "arith.negf",
        AbsF = "math.absf",
        Sqrt = "math.sqrt",
        Floor = "math.floor",
        Ceil = "math.ceil",
        Trunc = "math.trunc",
        RoundEven = "math.roundeven",
        Popcount = "math.ctpop",
        LeadingZeros = "math.ctlz",
        TrailingZeros = "math.cttz",
    }
}

named! {
    /// Integers wrap. A zero divisor acts as 1: importers check for it first. Shift amounts are unsigned, and one
    /// of the width or more gives 0 or the sign. Float minima and maxima put -0 below +0.
    Binary {
        Add = "arith.addi",
        Sub = "arith.subi",
        Mul = "arith.muli",
        DivS = "arith.divsi",
        DivU = "arith.divui",
        RemS = "arith.remsi",
        RemU = "arith.remui",
        And = "arith.andi",
        Or = "arith.ori",
        Xor = "arith.xori",
        Shl = "arith.shli",
        ShrS = "arith.shrsi",
        ShrU = "arith.shrui",
        MinS = "arith.minsi",
        MaxS = "arith.maxsi",
        MinU = "arith.minui",
        MaxU = "arith.maxui",
        AddF = "arith.addf",
        SubF = "arith.subf",
        MulF = "arith.mulf",
        DivF = "arith.divf",
        /// NaN if either operand is.
        MinimumF = "arith.minimumf",
        MaximumF = "arith.maximumf",
        /// NaN only if both operands are.
        MinNumF = "arith.minnumf",
        MaxNumF = "arith.maxnumf",
    }
}

named! {
    /// Of the float comparisons, only `NeF` and `UnorderedF` hold for a NaN.
    Predicate {
        Eq = "eq",
        Ne = "ne",
        LtS = "slt",
        LeS = "sle",
        LtU = "ult",
        LeU = "ule",
        EqF = "oeq",
        NeF = "une",
        LtF = "olt",
        LeF = "ole",
        UnorderedF = "uno",
    }
}

named! {
    /// Conversions round to nearest-even, except float to integer, which truncates, saturates and maps NaN to 0.
    Cast {
        ExtS = "arith.extsi",
        ExtU = "arith.extui",
        Trunc = "arith.trunci",
        SToF = "arith.sitofp",
        UToF = "arith.uitofp",
        FToS = "arith.fptosi",
        FToU = "arith.fptoui",
        ExtF = "arith.extf",
        TruncF = "arith.truncf",
        /// The same bits, NaN payloads too; see [`Builder::canonical_nan`](crate::Builder::canonical_nan).
        Bits = "arith.bitcast",
        /// The `f32` for the f16 held in an `i16`.
        FromHalf = "isobit.from_half",
        /// The `i16` that holds the f16 nearest to an `f32`.
        ToHalf = "isobit.to_half",
    }
}

/// Evaluates `$body` with each operand read as the float type `$ty`, and gives the result's bits.
macro_rules! on_floats {
    ($ty:expr, |$($operand:ident),*| $body:expr) => {
        if $ty == Scalar::F32 {
            $(let $operand = f32::from_bits($operand as u32);)*
            u64::from($body.to_bits())
        } else {
            $(let $operand = f64::from_bits($operand);)*
            $body.to_bits()
        }
    };
}

/// The exact value of a float.
#[inline]
pub fn float_value(ty: Scalar, bits: u64) -> f64 {
    if ty == Scalar::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) }
}

#[inline]
pub fn fma(ty: Scalar, a: u64, b: u64, c: u64) -> u64 {
    on_floats!(ty, |a, b, c| a.mul_add(b, c))
}

pub fn scale(ty: Scalar, a: u64, n: u64) -> u64 {
    let n = float_value(ty, n) as i32;
    match ty {
        Scalar::F32 => libm::scalbnf(f32::from_bits(a as u32), n).to_bits().into(),
        _ => libm::scalbn(f64::from_bits(a), n).to_bits(),
    }
}

#[inline]
pub fn dot_bytes(a: u64, b: u64, c: u64) -> u64 {
    let pairs = (a as u32).to_le_bytes().into_iter().zip((b as u32).to_le_bytes());
    let sum = pairs.fold(c as i32, |sum, (a, b)| sum.wrapping_add(i32::from(a) * i32::from(b as i8)));
    Scalar::I32.wrap(sum as u64)
}

impl Unary {
    pub fn is_float(self) -> bool {
        self < Self::Popcount
    }

    #[inline]
    pub fn apply(self, ty: Scalar, a: u64) -> u64 {
        match self {
            Self::NegF => on_floats!(ty, |a| -a),
            Self::AbsF => on_floats!(ty, |a| a.abs()),
            Self::Sqrt => on_floats!(ty, |a| a.sqrt()),
            Self::Floor => on_floats!(ty, |a| a.floor()),
            Self::Ceil => on_floats!(ty, |a| a.ceil()),
            Self::Trunc => on_floats!(ty, |a| a.trunc()),
            Self::RoundEven => on_floats!(ty, |a| a.round_ties_even()),
            Self::Popcount => a.count_ones().into(),
            Self::LeadingZeros => (a.leading_zeros() - (64 - ty.bits())).into(),
            Self::TrailingZeros => a.trailing_zeros().min(ty.bits()).into(),
        }
    }
}

impl Binary {
    pub fn is_float(self) -> bool {
        self >= Self::AddF
    }

    /// Whether the op can be a reduction's combiner. All such ops commute.
    pub fn is_combiner(self) -> bool {
        self.identity(if self.is_float() { Scalar::F32 } else { Scalar::I32 }).is_some()
    }

    /// Whether a reduction gives the same bits however it associates.
    pub fn is_associative(self) -> bool {
        self.is_combiner() && !matches!(self, Self::AddF | Self::MulF)
    }

    /// The value that leaves the other operand of a combiner as it is.
    pub fn identity(self, ty: Scalar) -> Option<u64> {
        Some(ty.wrap(match self {
            Self::Add | Self::Or | Self::Xor | Self::MaxU => 0,
            Self::Mul => 1,
            Self::And | Self::MinU => u64::MAX,
            Self::MinS => ty.signed_max() as u64,
            Self::MaxS => ty.signed_min() as u64,
            Self::AddF => ty.float_bits(-0.0),
            Self::MulF => ty.float_bits(1.0),
            Self::MinimumF => ty.float_bits(f64::INFINITY),
            Self::MaximumF => ty.float_bits(f64::NEG_INFINITY),
            Self::MinNumF | Self::MaxNumF => ty.float_bits(f64::NAN),
            _ => return None,
        }))
    }

    #[inline]
    pub fn apply(self, ty: Scalar, a: u64, b: u64) -> u64 {
        let signed_divisor = || if b == 0 { 1 } else { ty.signed(b) };
        let shift = || b.min(64) as u32;
        ty.wrap(match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::DivS => ty.signed(a).wrapping_div(signed_divisor()) as u64,
            Self::DivU => a / b.max(1),
            Self::RemS => ty.signed(a).wrapping_rem(signed_divisor()) as u64,
            Self::RemU => a % b.max(1),
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.unbounded_shl(shift()),
            Self::ShrS => ty.signed(a).unbounded_shr(shift()) as u64,
            Self::ShrU => a.unbounded_shr(shift()),
            Self::MinS => ty.signed(a).min(ty.signed(b)) as u64,
            Self::MaxS => ty.signed(a).max(ty.signed(b)) as u64,
            Self::MinU => a.min(b),
            Self::MaxU => a.max(b),
            Self::AddF => on_floats!(ty, |a, b| a + b),
            Self::SubF => on_floats!(ty, |a, b| a - b),
            Self::MulF => on_floats!(ty, |a, b| a * b),
            Self::DivF => on_floats!(ty, |a, b| a / b),
            Self::MinimumF | Self::MaximumF | Self::MinNumF | Self::MaxNumF => self.float_extreme(ty, a, b),
        })
    }

    fn float_extreme(self, ty: Scalar, a: u64, b: u64) -> u64 {
        let (x, y) = (float_value(ty, a), float_value(ty, b));
        let takes_a = if x.is_nan() || y.is_nan() {
            x.is_nan() == matches!(self, Self::MinimumF | Self::MaximumF)
        } else {
            x.total_cmp(&y).is_lt() == matches!(self, Self::MinimumF | Self::MinNumF)
        };
        if takes_a { a } else { b }
    }
}

impl Predicate {
    pub fn is_float(self) -> bool {
        self >= Self::EqF
    }

    #[inline]
    pub fn apply(self, ty: Scalar, a: u64, b: u64) -> bool {
        match self {
            Self::Eq => a == b,
            Self::Ne => a != b,
            Self::LtS => ty.signed(a) < ty.signed(b),
            Self::LeS => ty.signed(a) <= ty.signed(b),
            Self::LtU => a < b,
            Self::LeU => a <= b,
            Self::EqF => float_value(ty, a) == float_value(ty, b),
            Self::NeF => float_value(ty, a) != float_value(ty, b),
            Self::LtF => float_value(ty, a) < float_value(ty, b),
            Self::LeF => float_value(ty, a) <= float_value(ty, b),
            Self::UnorderedF => float_value(ty, a).is_nan() || float_value(ty, b).is_nan(),
        }
    }
}

impl Cast {
    #[inline]
    pub fn apply(self, from: Scalar, to: Scalar, a: u64) -> u64 {
        to.wrap(match self {
            Self::ExtS => from.signed(a) as u64,
            Self::ExtU | Self::Trunc | Self::Bits => a,
            // Going through f64 would round twice.
            Self::SToF if to == Scalar::F32 => (from.signed(a) as f32).to_bits().into(),
            Self::UToF if to == Scalar::F32 => (a as f32).to_bits().into(),
            Self::SToF => (from.signed(a) as f64).to_bits(),
            Self::UToF => (a as f64).to_bits(),
            Self::FToS => (float_value(from, a) as i64).clamp(to.signed_min(), to.signed_max()) as u64,
            Self::FToU => (float_value(from, a) as u64).min(to.wrap(u64::MAX)),
            Self::ExtF | Self::TruncF => to.float_bits(float_value(from, a)),
            Self::FromHalf => half::f16::from_bits(a as u16).to_f32().to_bits().into(),
            Self::ToHalf => half::f16::from_f32(f32::from_bits(a as u32)).to_bits().into(),
        })
    }
}
