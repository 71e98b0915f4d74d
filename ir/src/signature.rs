//! What an entry takes and returns, in the user's terms.

use serde::{Deserialize, Serialize};

use crate::Scalar;
use crate::named;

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
    }
}

impl DType {
    pub fn storage(self) -> Scalar {
        match self {
            Self::Bool => Scalar::I1,
            Self::I8 | Self::U8 => Scalar::I8,
            Self::I16 | Self::U16 | Self::F16 | Self::BF16 => Scalar::I16,
            Self::I32 | Self::U32 => Scalar::I32,
            Self::I64 | Self::U64 => Scalar::I64,
            Self::F32 => Scalar::F32,
            Self::F64 => Scalar::F64,
        }
    }

    pub fn bytes(self) -> usize {
        self.storage().bytes()
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    pub fn is_unsigned(self) -> bool {
        matches!(self, Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::U64)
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
