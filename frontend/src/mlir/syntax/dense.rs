//! The elements of constant tensors: lists, splats, hex strings and resource blobs.

use std::cell::OnceCell;
use std::rc::Rc;

use bytes::Bytes;
use isobit_ir::{DType, Data, Diagnostic, Location};

use super::attrs::extend;
use super::lexer::{Token, hex_byte};
use super::{Attr, Kind, Parser, Result, Ty};

/// The most elements of an attribute that is read as a list of integers.
const MAX_LIST: usize = 1 << 16;
/// The most elements of a file's `sparse<..>` constants, which are held with all their zeros.
const MAX_SPARSE: usize = 1 << 26;

/// A resource, which is defined after its uses.
pub(super) type Blob = Rc<OnceCell<Bytes>>;

#[derive(Debug, PartialEq)]
pub struct Dense {
    /// A shaped type with static sizes.
    pub ty: Ty,
    storage: Storage,
}

#[derive(Debug, PartialEq)]
enum Storage {
    Parsed(Elements),
    Hex(Bytes),
    Resource(String, Blob),
    /// Of a type that we can't compute with.
    Unsupported,
}

/// Values in the storage of the type's `DType`.
#[derive(Clone, Debug, PartialEq)]
pub enum Elements {
    Splat(u64),
    /// Little-endian, in row-major order.
    All(Bytes),
}

impl Dense {
    pub fn sizes(&self) -> Vec<i64> {
        self.ty.static_shape().unwrap_or_default()
    }

    pub fn count(&self) -> usize {
        self.sizes().iter().product::<i64>() as usize
    }

    pub fn elements(&self) -> Result<Elements> {
        match (&self.storage, self.ty.dtype()) {
            (Storage::Parsed(elements), _) => Ok(elements.clone()),
            (Storage::Hex(bytes), Some(dtype)) => self.decode(bytes, dtype),
            (Storage::Resource(name, blob), Some(dtype)) => match blob.get() {
                Some(bytes) => self.decode(bytes, dtype),
                None => Err(Diagnostic::error(format!("the file holds no data for the resource `{name}`"))
                    .help("print the program again without eliding its large constants")),
            },
            _ => Err(Diagnostic::error(format!("the type `{}` is not supported", self.ty.element()))),
        }
    }

    /// The elements of a short list of integers.
    pub fn as_ints(&self) -> Option<Vec<i64>> {
        let storage = self.ty.dtype().filter(|dtype| !dtype.is_float() && self.count() <= MAX_LIST)?.storage();
        let elements = self.elements().ok()?;
        let bits = |position| match &elements {
            Elements::Splat(bits) => Some(*bits),
            Elements::All(bytes) => Data(bytes.clone()).element(storage, position),
        };
        (0..self.count()).map(|position| Some(extend(bits(position)?, self.ty.element()))).collect()
    }

    fn decode(&self, bytes: &Bytes, dtype: DType) -> Result<Elements> {
        let count = self.count();
        let width = self.ty.odd_width().map_or(dtype.bytes(), |bits| bits.div_ceil(8) as usize);
        let read = |chunk: &[u8]| {
            let bits = chunk.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            dtype.storage().wrap(extend(bits, self.ty.element()) as u64)
        };
        if bytes.len() == count * width && self.ty.odd_width().is_none() {
            Ok(Elements::All(bytes.clone()))
        } else if bytes.len() == count * width {
            Ok(Elements::All(bytes.chunks(width).flat_map(|chunk| little_endian(read(chunk), dtype)).collect()))
        } else if dtype == DType::Bool && bytes.len() == count.div_ceil(8) {
            // Some releases pack booleans into bits.
            Ok(Elements::All((0..count).map(|position| bytes[position / 8] >> (position % 8) & 1).collect()))
        } else if bytes.len() == width {
            Ok(Elements::Splat(read(bytes)))
        } else {
            let (ty, needed) = (&self.ty, count * width);
            Err(Diagnostic::error(format!("`{ty}` takes {needed} bytes, but the constant has {}", bytes.len())))
        }
    }
}

impl Parser<'_> {
    /// `dense<..> : type`, `dense_resource<name> : type` or `sparse<indices, values> : type`.
    pub(super) fn dense(&mut self) -> Result<Dense> {
        let (keyword, body) = self.skip_dense_body()?;
        self.expect(":")?;
        let ty = self.ty()?;
        self.read_dense_body(keyword, body, ty)
    }

    /// Dense elements whose type came earlier, as in a global.
    pub fn dense_of_type(&mut self, ty: Ty) -> Result<Attr> {
        let (keyword, body) = self.skip_dense_body()?;
        Ok(Attr::Dense(Rc::new(self.read_dense_body(keyword, body, ty)?)))
    }

    /// `{-# dialect_resources: { builtin: { name: "0x.." } } #-}`.
    pub(super) fn file_metadata(&mut self) -> Result<()> {
        self.expect("{-#")?;
        if !self.is_at("#-}") {
            self.separated(|p| p.metadata_entry(false))?;
        }
        self.expect("#-}")
    }

    fn metadata_entry(&mut self, is_resource: bool) -> Result<()> {
        let name = self.key()?;
        self.expect(":")?;
        if self.is_at("{") {
            self.nested(|p| p.list("{}", |p| p.metadata_entry(name == "builtin")))?;
        } else if is_resource {
            let token = self.take(Kind::String, "a hex string")?;
            let bytes = hex_string(token)?;
            // The first four bytes give an alignment.
            self.blobs.entry(name).or_default().get_or_init(|| bytes.slice(bytes.len().min(4)..));
        } else {
            self.advance();
        }
        Ok(())
    }

    fn key(&mut self) -> Result<String> {
        if self.kind() == Kind::String { self.string() } else { Ok(self.word()?.to_owned()) }
    }

    /// The elements can be read only once their type is known. Gives the keyword, and where they start.
    fn skip_dense_body(&mut self) -> Result<(Location, usize)> {
        let keyword = self.take(Kind::Word, "`dense`")?.location;
        if !self.is_at("<") {
            return Err(self.expected("`<`"));
        }
        let body = self.token.location.end;
        self.skip_group()?;
        Ok((keyword, body))
    }

    fn read_dense_body(&mut self, keyword: Location, body: usize, ty: Ty) -> Result<Dense> {
        let Some(sizes) = ty.static_shape() else {
            return Err(Diagnostic::error(format!("a constant needs static sizes, and `{ty}` has none")).at(keyword));
        };
        let Some(dtype) = ty.dtype() else { return Ok(Dense { ty, storage: Storage::Unsupported }) };
        let end = self.taken;
        self.seek(body);
        let storage = match &self.text[keyword.start..keyword.end] {
            "dense_resource" => {
                let name = self.key()?;
                Storage::Resource(name.clone(), self.blobs.entry(name).or_default().clone())
            }
            "sparse" => Storage::Parsed(self.sparse_elements(&sizes, ty.element(), dtype)?),
            _ if self.kind() == Kind::String => Storage::Hex(hex_string(self.advance())?),
            _ if self.is_at(">") && sizes.contains(&0) => Storage::Parsed(Elements::Splat(0)),
            _ if self.is_at("[") => {
                let mut bytes = Vec::new();
                self.nested_elements(&sizes, ty.element(), dtype, &mut bytes)?;
                Storage::Parsed(Elements::All(bytes.into()))
            }
            _ => Storage::Parsed(Elements::Splat(self.element_bits(ty.element(), dtype)?)),
        };
        self.expect(">")?;
        self.seek(end);
        Ok(Dense { ty, storage })
    }

    fn nested_elements(&mut self, sizes: &[i64], element: &Ty, dtype: DType, bytes: &mut Vec<u8>) -> Result<()> {
        let Some((&size, inner)) = sizes.split_first() else {
            bytes.extend(little_endian(self.element_bits(element, dtype)?, dtype));
            return Ok(());
        };
        let start = self.token.location;
        let count = self.list("[]", |p| p.nested_elements(inner, element, dtype, bytes))?.len();
        if count as i64 != size {
            return Err(Diagnostic::error(format!("the list has {count} elements, but its type says {size}")).at(start));
        }
        Ok(())
    }

    fn sparse_elements(&mut self, sizes: &[i64], element: &Ty, dtype: DType) -> Result<Elements> {
        let start = self.token.location;
        if self.is_at(">") {
            return Ok(Elements::Splat(0));
        }
        let count = sizes.iter().product::<i64>() as usize;
        self.sparse_count += count;
        if self.sparse_count > MAX_SPARSE {
            return Err(Diagnostic::error(format!("sparse constants may have {MAX_SPARSE} elements in all")).at(start));
        }
        let point =
            |p: &mut Self| if p.is_at("[") { p.list("[]", Self::integer) } else { Ok(vec![p.integer()?; sizes.len()]) };
        let points = if self.is_at("[") { self.list("[]", point)? } else { vec![point(self)?] };
        self.expect(",")?;
        let values = match self.is_at("[") {
            true => self.list("[]", |p| p.element_bits(element, dtype))?,
            false => vec![self.element_bits(element, dtype)?; points.len()],
        };
        let is_inside = |point: &Vec<i64>| {
            point.len() == sizes.len() && point.iter().zip(sizes).all(|(index, &size)| (0..size).contains(index))
        };
        if values.len() != points.len() || !points.iter().all(is_inside) {
            return Err(Diagnostic::error("the sparse constant's indices do not fit its type and values").at(start));
        }
        let mut bytes = vec![0; count * dtype.bytes()];
        for (point, bits) in points.iter().zip(values) {
            let position = point.iter().zip(sizes).fold(0, |outer, (index, size)| outer * size + index) as usize;
            bytes[position * dtype.bytes()..][..dtype.bytes()].copy_from_slice(&bits.to_le_bytes()[..dtype.bytes()]);
        }
        Ok(Elements::All(bytes.into()))
    }

    fn element_bits(&mut self, element: &Ty, dtype: DType) -> Result<u64> {
        Ok(match self.literal()?.to_attr(element)? {
            Attr::Float(bits, _) => bits,
            integer => dtype.storage().wrap(integer.as_int().unwrap_or_default() as u64),
        })
    }
}

fn little_endian(bits: u64, dtype: DType) -> impl Iterator<Item = u8> {
    bits.to_le_bytes().into_iter().take(dtype.bytes())
}

fn hex_string(token: Token) -> Result<Bytes> {
    let digits = token.text.trim_matches('"').strip_prefix("0x").filter(|digits| digits.len() % 2 == 0);
    let bytes = digits.and_then(|digits| digits.as_bytes().chunks(2).map(|pair| hex_byte(pair[0], pair[1])).collect());
    bytes.ok_or_else(|| Diagnostic::error("expected `0x` and pairs of hex digits in this string").at(token.location))
}
