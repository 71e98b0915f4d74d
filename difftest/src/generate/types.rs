//! The generator's view of values: types whose dynamic sizes have an identity.

use std::fmt;

use isobit_ir::DType;
use tinyvec::ArrayVec;

use super::sizes::Dim;
use crate::program::{Var, join};

pub const MAX_RANK: usize = 5;

/// Has room for the loops of an op, which can be more than the axes of a tensor.
pub type Shape = ArrayVec<[Dim; 8]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Scalar,
    Index,
    Tensor,
    MemRef,
    /// A memref with any offset and strides.
    View,
    Torch,
    /// A list as long as the only dimension.
    TosaShape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty {
    pub kind: Kind,
    pub element: DType,
    pub shape: Shape,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Val {
    pub var: Var,
    pub ty: Ty,
}

impl Ty {
    pub fn scalar(element: DType) -> Ty {
        Ty { kind: Kind::Scalar, element, shape: Shape::new() }
    }

    pub fn index() -> Ty {
        Ty { kind: Kind::Index, ..Ty::scalar(DType::I64) }
    }

    pub fn tensor(element: DType, shape: &[Dim]) -> Ty {
        Ty { kind: Kind::Tensor, element, shape: shape.iter().copied().collect() }
    }

    pub fn rank(&self) -> usize {
        self.shape.len()
    }

    pub fn with_element(self, element: DType) -> Ty {
        Ty { element, ..self }
    }

    pub fn with_shape(self, shape: &[Dim]) -> Ty {
        Ty { shape: shape.iter().copied().collect(), ..self }
    }

    pub fn with_dim(mut self, axis: usize, dim: Dim) -> Ty {
        self.shape[axis] = dim;
        self
    }

    pub fn without_axis(mut self, axis: usize) -> Ty {
        self.shape.remove(axis);
        self
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (element, sizes) =
            (self.element.name(), self.shape.iter().map(|dim| format!("{dim}x")).collect::<String>());
        match self.kind {
            Kind::Scalar => f.write_str(element),
            Kind::Index => f.write_str("index"),
            Kind::Tensor => write!(f, "tensor<{sizes}{element}>"),
            Kind::MemRef => write!(f, "memref<{sizes}{element}>"),
            Kind::View => write!(f, "memref<{sizes}{element}, strided<[{}], offset: ?>>", join(vec!["?"; self.rank()])),
            Kind::TosaShape => write!(f, "!tosa.shape<{}>", self.shape[0]),
            Kind::Torch => {
                let sign = if self.element.is_float() || self.element.is_unsigned() { "" } else { "s" };
                write!(f, "!torch.vtensor<[{}],{sign}{element}>", join(self.shape).replace(' ', ""))
            }
        }
    }
}

/// The alternate form adds the type.
impl fmt::Display for Val {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if f.alternate() { write!(f, "{} : {}", self.var, self.ty) } else { self.var.fmt(f) }
    }
}

pub fn types(values: &[Val]) -> String {
    join(values.iter().map(|value| value.ty))
}

/// `%a, %b : A, B`, or nothing.
pub fn typed(values: &[Val]) -> String {
    if values.is_empty() { String::new() } else { format!("{} : {}", join(values), types(values)) }
}

/// The label that starts a block.
pub fn label(params: &[Val]) -> String {
    format!("\n^bb0({}):", join(params.iter().map(|param| format!("{param}: {}", param.ty))))
}

pub fn select<T: Copy>(items: &[T], positions: &[usize]) -> Vec<T> {
    positions.iter().map(|&position| items[position]).collect()
}

pub fn upto(end: usize) -> Vec<usize> {
    (0..end).collect()
}
