//! What an entry takes and returns, in the user's terms.

use serde::{Deserialize, Serialize};

use crate::named;
use crate::{Scalar, Type};

/// The highest rank of an argument or a result.
pub const MAX_RANK: usize = 12;

named! {
    /// An element type as users see it. The IR computes on its [`storage`](DType::storage).
    #[derive(Serialize, Deserialize)]
    DType {
        Bool = "i1",
        I8 = "i8",
        I16 = "i16",
        I32 = "i32",
        I64 = "i64",
        U8 = "ui8",
        U16 = "ui16",
        U32 = "ui32",
        U64 = "ui64",
        F16 = "f16",
        BF16 = "bf16",
        F32 = "f32",
        F64 = "f64",
        /// This and the following types take a byte for each element.
        F8E4M3FN = "f8E4M3FN",
        F8E4M3FNUZ = "f8E4M3FNUZ",
        F8E5M2 = "f8E5M2",
        F8E5M2FNUZ = "f8E5M2FNUZ",
        F8E8M0 = "f8E8M0FNU",
        F6E2M3 = "f6E2M3FN",
        F6E3M2 = "f6E3M2FN",
        F4E2M1 = "f4E2M1FN",
        I4 = "i4",
        U4 = "ui4",
        I2 = "i2",
        U2 = "ui2",
    }
}

impl DType {
    pub fn storage(self) -> Scalar {
        match self {
            Self::Bool => Scalar::I1,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => Scalar::I16,
            Self::I32 | Self::U32 => Scalar::I32,
            Self::I64 | Self::U64 => Scalar::I64,
            Self::F32 => Scalar::F32,
            Self::F64 => Scalar::F64,
            _ => Scalar::I8,
        }
    }

    pub fn bytes(self) -> usize {
        self.storage().bytes()
    }

    /// The width of an element where elements are packed. A bool counts as a byte.
    pub fn bits(self) -> u32 {
        match self {
            Self::F6E2M3 | Self::F6E3M2 => 6,
            Self::F4E2M1 | Self::I4 | Self::U4 => 4,
            Self::I2 | Self::U2 => 2,
            _ => 8 * self.bytes() as u32,
        }
    }

    /// Whether this is one of the types of eight bits and fewer that only ONNX models store.
    pub fn is_tiny(self) -> bool {
        self >= Self::F8E4M3FN
    }

    pub fn is_float(self) -> bool {
        (Self::F16..=Self::F4E2M1).contains(&self)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64 | Self::U4 | Self::U2)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature {
    pub inputs: Vec<Port>,
    pub outputs: Vec<Port>,
}

/// An argument or a result. Engines check an argument's type, rank and sizes before the function runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Port {
    /// Empty if the source gives none.
    pub name: String,
    pub dtype: DType,
    pub kind: PortKind,
    /// `None` if the rank is open.
    pub shape: Option<Vec<Extent>>,
}

impl Port {
    /// A port for a value of the IR, whose sizes are left open.
    pub fn unnamed(ty: Type) -> Port {
        Port {
            name: String::new(),
            dtype: DType::from_name(&ty.element().to_string()).expect("every scalar is a user's type too"),
            kind: if ty.is_scalar() { PortKind::Scalar } else { PortKind::Tensor },
            shape: Some(vec![Extent::Dynamic; ty.rank()]),
        }
    }
}

/// How a port is spread over the function's parameters or results.
///
/// A tensor is one value before bufferization, and a buffer followed by its sizes after. A port of open rank
/// has its rank just before its sizes, and [`MAX_RANK`] sizes and strides, the unused ones being 1 and 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PortKind {
    /// One scalar. Users pass and get a tensor of rank 0.
    Scalar,
    /// A tensor. With an open rank: the flattened tensor, the rank, then the sizes.
    Tensor,
    /// A view that the function may write: buffer, capacity, offset, sizes, then strides, all in elements.
    MemRef,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Extent {
    Fixed(i64),
    Dynamic,
    /// Inputs' sizes of one name have to be equal.
    Named(String),
}
