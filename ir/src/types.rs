//! The types of IR values.

use std::fmt;

/// The largest size of one axis, and the most elements in one tensor. Range analysis relies on it.
pub const MAX_SIZE: i64 = 1 << 48;

/// What the machine computes with. Integers are signless, and sizes and indices are `I64`.
///
/// Storage formats such as f16 are integers here; see [`DType`](crate::DType). In memory an `I1` is a byte: stored as
/// 0 or 1, and true when it is not 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    I1,
    I8,
    I16,
    I32,
    I64,
    F32,
    F64,
}

impl Scalar {
    pub const ALL: [Scalar; 7] = [Self::I1, Self::I8, Self::I16, Self::I32, Self::I64, Self::F32, Self::F64];

    pub fn bits(self) -> u32 {
        match self {
            Self::I1 => 1,
            Self::I8 => 8,
            Self::I16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 => 64,
        }
    }

    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The integer type of the same width.
    pub fn as_integer(self) -> Scalar {
        match self {
            Self::F32 => Self::I32,
            Self::F64 => Self::I64,
            integer => integer,
        }
    }

    /// Drops the bits above this type's width. Scalars are always held in this form.
    pub fn wrap(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (64 - self.bits()))
    }

    /// Reads `bits` as a two's complement integer of this width, so a true `I1` is -1.
    pub fn signed(self, bits: u64) -> i64 {
        let unused = 64 - self.bits();
        ((bits << unused) as i64) >> unused
    }

    pub fn signed_max(self) -> i64 {
        i64::MAX >> (64 - self.bits())
    }

    pub fn signed_min(self) -> i64 {
        i64::MIN >> (64 - self.bits())
    }

    /// The bits of the float of this type nearest to `value`.
    pub fn float_bits(self, value: f64) -> u64 {
        if self == Self::F32 { u64::from((value as f32).to_bits()) } else { value.to_bits() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Scalar(Scalar),
    /// Element type and number of lanes, at most 64.
    Vector(Scalar, u8),
    /// Element type and rank of an immutable, dense, row-major array. Sizes are values, never part of the type.
    Tensor(Scalar, u8),
    /// A counted reference to flat, mutable memory.
    Buffer(Scalar),
}

impl Type {
    pub const BOOL: Type = Type::Scalar(Scalar::I1);
    pub const INDEX: Type = Type::Scalar(Scalar::I64);

    pub fn tensor(element: Scalar, rank: usize) -> Type {
        Type::Tensor(element, u8::try_from(rank).expect("importers limit the rank"))
    }

    pub fn element(self) -> Scalar {
        let (Self::Scalar(element) | Self::Vector(element, _) | Self::Tensor(element, _) | Self::Buffer(element)) =
            self;
        element
    }

    pub fn with_element(self, element: Scalar) -> Type {
        match self {
            Self::Scalar(_) => Self::Scalar(element),
            Self::Vector(_, lanes) => Self::Vector(element, lanes),
            Self::Tensor(_, rank) => Self::Tensor(element, rank),
            Self::Buffer(_) => Self::Buffer(element),
        }
    }

    /// 0 for anything but a tensor.
    pub fn rank(self) -> usize {
        if let Self::Tensor(_, rank) = self { rank.into() } else { 0 }
    }

    /// 1 for anything but a vector.
    pub fn lanes(self) -> usize {
        if let Self::Vector(_, lanes) = self { lanes.into() } else { 1 }
    }

    pub fn is_scalar(self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector(..))
    }

    pub fn is_tensor(self) -> bool {
        matches!(self, Self::Tensor(..))
    }

    pub fn is_buffer(self) -> bool {
        matches!(self, Self::Buffer(_))
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Type {
        Type::Scalar(scalar)
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.is_float() { 'f' } else { 'i' }, self.bits())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Scalar(element) => write!(f, "{element}"),
            Self::Vector(element, lanes) => write!(f, "vector<{lanes}x{element}>"),
            Self::Tensor(element, rank) => write!(f, "tensor<{}{element}>", "?x".repeat(rank.into())),
            Self::Buffer(element) => write!(f, "memref<?x{element}>"),
        }
    }
}
