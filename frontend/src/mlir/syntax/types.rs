//! Types as the source writes them.

use std::fmt;
use std::rc::Rc;

use isobit_ir::DType;

use super::Attr;

#[derive(Clone, Debug, PartialEq)]
pub enum Ty {
    Index,
    Int(u32, Signedness),
    /// One of the four float `DType`s.
    Float(DType),
    Tensor(Rc<Shaped>),
    /// `!torch.vtensor`. Its element may be `Unknown`.
    TorchTensor(Rc<Shaped>),
    MemRef(Rc<Shaped>),
    Vector(Rc<Shaped>),
    Function(Rc<FunctionTy>),
    /// Any other type: its name, such as `!tosa.shape` or `complex`, and the text between its angle brackets.
    Other(Rc<str>, Rc<str>),
    /// The type of a skipped op's result.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signedness {
    Signless,
    Signed,
    Unsigned,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Shaped {
    /// `None` if unranked. A dynamic size is `None`.
    pub shape: Option<Vec<Option<i64>>>,
    pub element: Ty,
    /// A tensor's encoding, or a memref's layout unless that is the identity.
    pub layout: Option<Attr>,
    /// A memref's memory space, if it is a number. All are the same memory to us.
    pub space: i64,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FunctionTy {
    pub inputs: Vec<Ty>,
    pub results: Vec<Ty>,
}

impl Ty {
    pub const BOOL: Ty = Ty::Int(1, Signedness::Signless);
    pub const I64: Ty = Ty::Int(64, Signedness::Signless);

    pub fn shaped(&self) -> Option<&Shaped> {
        match self {
            Ty::Tensor(shaped) | Ty::TorchTensor(shaped) | Ty::MemRef(shaped) | Ty::Vector(shaped) => Some(shaped),
            _ => None,
        }
    }

    /// The sizes of a ranked type.
    pub fn shape(&self) -> Option<&[Option<i64>]> {
        self.shaped()?.shape.as_deref()
    }

    /// The sizes of a ranked type, if none is dynamic.
    pub fn static_shape(&self) -> Option<Vec<i64>> {
        self.shape()?.iter().copied().collect()
    }

    /// A type that is not shaped is its own element.
    pub fn element(&self) -> &Ty {
        self.shaped().map_or(self, |shaped| &shaped.element)
    }

    /// A memref's type as that of a tensor. Any other type stays as it is.
    pub fn as_tensor(&self) -> Ty {
        let Ty::MemRef(shaped) = self else { return self.clone() };
        Ty::Tensor(Rc::new(Shaped { layout: None, space: 0, ..(**shaped).clone() }))
    }

    pub fn with_element(&self, element: Ty) -> Ty {
        let replace = |shaped: &Shaped| Rc::new(Shaped { element: element.clone(), ..shaped.clone() });
        match self {
            Ty::Tensor(shaped) => Ty::Tensor(replace(shaped)),
            Ty::TorchTensor(shaped) => Ty::TorchTensor(replace(shaped)),
            Ty::MemRef(shaped) => Ty::MemRef(replace(shaped)),
            Ty::Vector(shaped) => Ty::Vector(replace(shaped)),
            _ => element,
        }
    }

    /// What holds an element. `index` is `I64`, and an integer of an odd width is held in the next wider type.
    pub fn dtype(&self) -> Option<DType> {
        use DType::*;
        match *self.element() {
            Ty::Index => Some(I64),
            Ty::Float(dtype) => Some(dtype),
            Ty::Int(1, _) => Some(Bool),
            Ty::Int(bits @ 2.., signedness) => {
                let family = if signedness == Signedness::Unsigned { [U8, U16, U32, U64] } else { [I8, I16, I32, I64] };
                family.into_iter().find(|dtype| dtype.storage().bits() >= bits)
            }
            _ => None,
        }
    }

    /// The width of an element that is an integer narrower than its [`dtype`](Ty::dtype).
    pub fn odd_width(&self) -> Option<u32> {
        let &Ty::Int(bits, _) = self.element() else { return None };
        (bits < self.dtype()?.storage().bits()).then_some(bits)
    }

    /// Whether this is the dialect type with this name, such as `!torch.none`.
    pub fn is_named(&self, wanted: &str) -> bool {
        matches!(self, Ty::Other(name, _) if **name == *wanted)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let join = |types: &[Ty]| types.iter().map(Ty::to_string).collect::<Vec<_>>().join(", ");
        match self {
            Ty::Index => write!(f, "index"),
            Ty::Int(bits, Signedness::Signless) => write!(f, "i{bits}"),
            Ty::Int(bits, Signedness::Signed) => write!(f, "si{bits}"),
            Ty::Int(bits, Signedness::Unsigned) => write!(f, "ui{bits}"),
            Ty::Float(dtype) => write!(f, "{}", dtype.name()),
            Ty::Tensor(shaped) => write!(f, "tensor<{shaped}>"),
            Ty::TorchTensor(shaped) => write!(f, "!torch.vtensor<{shaped}>"),
            Ty::MemRef(shaped) => write!(f, "memref<{shaped}>"),
            Ty::Vector(shaped) => write!(f, "vector<{shaped}>"),
            Ty::Function(function) => write!(f, "({}) -> ({})", join(&function.inputs), join(&function.results)),
            Ty::Other(name, body) if body.is_empty() => write!(f, "{name}"),
            Ty::Other(name, body) => write!(f, "{name}<{body}>"),
            Ty::Unknown => write!(f, "unk"),
        }
    }
}

impl fmt::Display for Shaped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let show = |size: &Option<i64>| size.map_or("?".to_owned(), |size| size.to_string());
        match &self.shape {
            Some(shape) => shape.iter().try_for_each(|size| write!(f, "{}x", show(size)))?,
            None => write!(f, "*x")?,
        }
        write!(f, "{}", self.element)?;
        match &self.layout {
            Some(Attr::Strided { strides, offset }) => {
                let strides: Vec<String> = strides.iter().map(show).collect();
                write!(f, ", strided<[{}], offset: {}>", strides.join(", "), show(offset))
            }
            Some(_) => write!(f, ", .."),
            None => Ok(()),
        }?;
        if self.space == 0 { Ok(()) } else { write!(f, ", {}", self.space) }
    }
}
