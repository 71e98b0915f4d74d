//! Attributes, and an op's dictionary of them.

use std::cell::Cell;
use std::rc::Rc;

use isobit_ir::{DType, Location};

use super::{AffineMap, Dense, IntegerSet, Ty};

#[derive(Clone, Debug, PartialEq)]
pub enum Attr {
    Unit,
    /// The value as written. `true` is 1.
    Int(i128, Ty),
    /// Bits in the type's own format.
    Float(u64, DType),
    /// A string, or a bare keyword.
    String(Rc<str>),
    /// The last name of a symbol reference.
    Symbol(Rc<str>),
    Type(Ty),
    /// `[..]`, or `array<i64: ..>`.
    Array(Rc<[Attr]>),
    Dict(Rc<Attrs>),
    Dense(Rc<Dense>),
    Map(Rc<AffineMap>),
    Set(Rc<IntegerSet>),
    /// Dynamic values are `None`.
    Strided {
        strides: Rc<[Option<i64>]>,
        offset: Option<i64>,
    },
    Dialect(Rc<DialectAttr>),
}

/// `#tosa.conv_quant<input_zp = 0, weight_zp = 0>`, or anything else that is a name and text in angle brackets.
#[derive(Debug, PartialEq)]
pub struct DialectAttr {
    /// Without its `#`.
    pub name: String,
    pub body: String,
    /// The body, if it is a list of `name = value`.
    pub params: Attrs,
}

/// A dictionary that remembers which of its entries were read.
#[derive(Clone, Debug, Default)]
pub struct Attrs(Vec<Entry>);

#[derive(Clone, Debug)]
struct Entry {
    name: Rc<str>,
    value: Attr,
    location: Location,
    is_read: Cell<bool>,
}

impl Attr {
    pub fn int(value: i64) -> Attr {
        Attr::Int(value.into(), Ty::I64)
    }

    pub fn ints(values: impl IntoIterator<Item = i64>) -> Attr {
        Attr::Array(values.into_iter().map(Attr::int).collect())
    }

    /// An integer, with the sign that its type gives it.
    pub fn as_int(&self) -> Option<i64> {
        let Attr::Int(value, ty) = self else { return None };
        Some(extend(*value as u64, ty))
    }

    /// A boolean. A unit attribute is true.
    pub fn as_bool(&self) -> Option<bool> {
        if *self == Attr::Unit { Some(true) } else { self.as_int().map(|value| value != 0) }
    }

    /// A float, or the float nearest to an integer.
    pub fn as_float(&self) -> Option<f64> {
        Some(match *self {
            Attr::Float(bits, DType::F16) => half::f16::from_bits(bits as u16).into(),
            Attr::Float(bits, DType::BF16) => half::bf16::from_bits(bits as u16).into(),
            Attr::Float(bits, dtype) => isobit_ir::scalar::float_value(dtype.storage(), bits),
            _ => self.as_int()? as f64,
        })
    }

    /// A string, a symbol, or the case of an enum: `"parallel"`, `parallel` or `#linalg.iterator_type<parallel>`.
    pub fn as_str(&self) -> Option<&str> {
        match self {
            Attr::String(text) | Attr::Symbol(text) => Some(text),
            Attr::Dialect(attr) => attr.body.split(['<', '>', ' ', '"']).rfind(|word| !word.is_empty()),
            _ => None,
        }
    }

    /// A list of integers: `[1, 2]`, `array<i64: 1, 2>`, `dense<[1, 2]> : vector<2xi64>` or a lone integer.
    pub fn as_ints(&self) -> Option<Vec<i64>> {
        match self {
            Attr::Array(items) => items.iter().map(Attr::as_int).collect(),
            Attr::Dense(dense) => dense.as_ints(),
            _ => Some(vec![self.as_int()?]),
        }
    }

    pub fn as_array(&self) -> Option<&[Attr]> {
        if let Attr::Array(items) = self { Some(items) } else { None }
    }

    /// A dictionary, or the parameters of a dialect attribute.
    pub fn as_dict(&self) -> Option<&Attrs> {
        match self {
            Attr::Dict(attrs) => Some(attrs),
            Attr::Dialect(attr) => Some(&attr.params),
            _ => None,
        }
    }

    pub fn as_type(&self) -> Option<&Ty> {
        if let Attr::Type(ty) = self { Some(ty) } else { None }
    }

    pub fn as_dense(&self) -> Option<&Dense> {
        if let Attr::Dense(dense) = self { Some(dense) } else { None }
    }

    pub fn as_map(&self) -> Option<&AffineMap> {
        if let Attr::Map(map) = self { Some(map) } else { None }
    }

    pub fn as_set(&self) -> Option<&IntegerSet> {
        if let Attr::Set(set) = self { Some(set) } else { None }
    }

    /// The type of a number or of dense elements.
    pub fn ty(&self) -> Option<Ty> {
        match self {
            Attr::Int(_, ty) => Some(ty.clone()),
            Attr::Float(_, dtype) => Some(Ty::Float(*dtype)),
            Attr::Dense(dense) => Some(dense.ty.clone()),
            _ => None,
        }
    }
}

/// Extends the low bits of an integer: with zeros if it is unsigned or a boolean, and else with its sign.
pub(super) fn extend(bits: u64, ty: &Ty) -> i64 {
    let &Ty::Int(width @ 1..64, _) = ty else { return bits as i64 };
    let (high, unused) = (bits << (64 - width), 64 - width);
    if ty.dtype().is_some_and(DType::is_unsigned) { (high >> unused) as i64 } else { high as i64 >> unused }
}

impl Attrs {
    /// Looks an attribute up, and marks it as read.
    pub fn get(&self, name: &str) -> Option<&Attr> {
        let mut found = None;
        for entry in self.0.iter().filter(|entry| *entry.name == *name) {
            entry.is_read.set(true);
            found = Some(&entry.value);
        }
        found
    }

    pub fn location(&self, name: &str) -> Location {
        self.0.iter().rfind(|entry| *entry.name == *name).map(|entry| entry.location).unwrap_or_default()
    }

    /// Adds an attribute. Of two with one name, the later counts.
    pub fn insert(&mut self, name: &str, value: Attr, location: Location) {
        self.0.push(Entry { name: name.into(), value, location, is_read: Cell::new(false) });
    }

    /// Adds an attribute that has no place of its own in the text.
    pub fn set(&mut self, name: &str, value: Attr) {
        self.insert(name, value, Location::default());
    }

    pub fn extend(&mut self, more: Attrs) {
        self.0.extend(more.0);
    }

    pub fn rename(&mut self, old: &str, new: &str) {
        self.0.iter_mut().filter(|entry| *entry.name == *old).for_each(|entry| entry.name = new.into());
    }

    /// All entries. None is marked as read.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Attr)> {
        self.0.iter().map(|entry| (&*entry.name, &entry.value))
    }

    pub fn ignore_all(&self) {
        self.0.iter().for_each(|entry| entry.is_read.set(true));
    }

    pub fn unread(&self) -> impl Iterator<Item = (&str, &Attr)> {
        self.0.iter().filter(|entry| !entry.is_read.get()).map(|entry| (&*entry.name, &entry.value))
    }
}

impl PartialEq for Attrs {
    fn eq(&self, other: &Attrs) -> bool {
        self.iter().eq(other.iter())
    }
}
