//! Reads types.

use std::rc::Rc;

use isobit_ir::{DType, Diagnostic, Location, MAX_RANK, MAX_SIZE};

use super::{Attr, FunctionTy, Kind, Parser, Result, Shaped, Signedness, Ty};

impl Parser<'_> {
    pub fn ty(&mut self) -> Result<Ty> {
        self.nested(|p| match p.token.text {
            "(" => Ok(Ty::Function(Rc::new(p.function_type()?))),
            "tensor" => Ok(Ty::Tensor(p.shaped_type()?)),
            "memref" => Ok(Ty::MemRef(p.shaped_type()?)),
            "vector" => Ok(Ty::Vector(p.shaped_type()?)),
            "!torch.vtensor" | "!torch.tensor" => Ok(Ty::TorchTensor(p.torch_tensor()?)),
            name if p.aliases.contains_key(name) => match p.expand_alias()? {
                Attr::Type(ty) => Ok(ty),
                _ => Err(p.expected("a type")),
            },
            name => match scalar_type(name) {
                Some(ty) => Ok((ty, p.advance()).0),
                None if p.is_at_type() => p.other_type(),
                None => Err(p.expected("a type")),
            },
        })
    }

    pub fn function_type(&mut self) -> Result<FunctionTy> {
        let inputs = self.list("()", Self::ty)?;
        self.expect("->")?;
        Ok(FunctionTy { inputs, results: self.result_types()? })
    }

    /// One type, or any number in parentheses.
    pub fn result_types(&mut self) -> Result<Vec<Ty>> {
        if self.is_at("(") { self.list("()", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    pub(super) fn is_at_type(&self) -> bool {
        let name = self.token.text;
        let is_rare_float = ["f4E", "f6E", "f8E"].iter().any(|prefix| name.starts_with(prefix));
        let others = ["(", "tensor", "memref", "vector", "complex", "tuple", "none", "f80", "f128", "tf32"];
        self.kind() == Kind::Bang || is_rare_float || others.contains(&name) || scalar_type(name).is_some()
    }

    fn other_type(&mut self) -> Result<Ty> {
        let name = self.advance();
        let has_body = self.is_at("<");
        if name.kind == Kind::Bang && !has_body && !name.text.contains('.') {
            return Err(Diagnostic::error(format!("the alias `{}` is not defined", name.text)).at(name.location));
        }
        let body = if has_body { self.skip_group()? } else { "" };
        // TOSA keeps scales and zero points in its ops, so a quantized type only says what stores it.
        let storage = body.split([':', '<']).find(|_| name.text == "!quant.uniform");
        let storage = storage.and_then(|storage| scalar_type(&storage.trim().replace("ui", "u").replace('u', "ui")));
        Ok(storage.unwrap_or_else(|| Ty::Other(name.text.into(), body.into())))
    }

    fn shaped_type(&mut self) -> Result<Rc<Shaped>> {
        let name = self.advance();
        self.expect("<")?;
        let shape = self.dimensions()?;
        let element = self.ty()?;
        let (mut layout, mut space) = (None, 0);
        while self.eat(",") {
            let attr = if self.is_at("offset") { self.old_strides()? } else { self.attr()? };
            let is_layout =
                matches!(&attr, Attr::Strided { .. }) || attr.as_map().is_some_and(|map| !map.is_identity());
            if is_layout || name.text == "tensor" {
                layout = Some(attr);
            } else {
                space = attr.as_int().unwrap_or(space);
            }
        }
        self.expect(">")?;
        within_limits(Shaped { shape, element, layout, space }, self.since(name.location))
    }

    /// The `4x?x` of a shaped type.
    fn dimensions(&mut self) -> Result<Option<Vec<Option<i64>>>> {
        let mut shape = Some(Vec::new());
        loop {
            let start = self.token.location.start;
            let digits = self.token.text.bytes().take_while(u8::is_ascii_digit).count();
            let length = match (self.token.text, &mut shape) {
                ("*", Some(sizes)) if sizes.is_empty() => (shape = None, 1).1,
                ("?", Some(sizes)) => (sizes.push(None), 1).1,
                (text, Some(sizes)) if digits > 0 => {
                    sizes.push(Some(text[..digits].parse().unwrap_or(i64::MAX)));
                    digits
                }
                _ => return Ok(shape),
            };
            self.seek(start + length);
            if !self.token.text.starts_with('x') {
                return Err(self.expected("`x` after a size"));
            }
            self.seek(self.token.location.start + 1);
            if shape.as_ref().is_some_and(|sizes| sizes.len() > MAX_RANK) {
                return Err(rank_too_high(self.token.location));
            }
        }
    }

    /// `!torch.vtensor<[?,6],f32>`, where the shape may be `*` and the element `unk`.
    fn torch_tensor(&mut self) -> Result<Rc<Shaped>> {
        let name = self.advance();
        let mut shaped = Shaped { shape: None, element: Ty::Unknown, layout: None, space: 0 };
        if self.eat("<") {
            if !self.eat("*") {
                let sizes = self.list("[]", Self::maybe_dynamic)?;
                shaped.shape = Some(sizes.into_iter().map(|size| size.filter(|&size| size >= 0)).collect());
            }
            self.expect(",")?;
            if !self.eat("unk") {
                shaped.element = self.ty()?;
            }
            self.expect(">")?;
        }
        within_limits(shaped, self.since(name.location))
    }

    /// `strided<[?, 1], offset: ?>`.
    pub(super) fn strided(&mut self) -> Result<Attr> {
        self.advance();
        self.expect("<")?;
        let strides = self.list("[]", Self::maybe_dynamic)?.into();
        let offset = if self.eat(",") { self.labelled("offset", Self::maybe_dynamic)? } else { Some(0) };
        self.expect(">")?;
        Ok(Attr::Strided { strides, offset })
    }

    /// `offset: ?, strides: [?, 1]`.
    fn old_strides(&mut self) -> Result<Attr> {
        let offset = self.labelled("offset", Self::maybe_dynamic)?;
        self.expect(",")?;
        Ok(Attr::Strided { strides: self.labelled("strides", |p| p.list("[]", Self::maybe_dynamic))?.into(), offset })
    }

    fn labelled<T>(&mut self, label: &str, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.expect(label)?;
        self.expect(":")?;
        rule(self)
    }

    fn maybe_dynamic(&mut self) -> Result<Option<i64>> {
        if self.eat("?") { Ok(None) } else { self.integer().map(Some) }
    }
}

pub(super) fn scalar_type(name: &str) -> Option<Ty> {
    let integer = |prefix, signedness| Some(Ty::Int(name.strip_prefix(prefix)?.parse().ok()?, signedness));
    (name == "index")
        .then_some(Ty::Index)
        .or_else(|| DType::from_name(name).filter(|dtype| dtype.is_float()).map(Ty::Float))
        .or_else(|| integer("i", Signedness::Signless))
        .or_else(|| integer("si", Signedness::Signed))
        .or_else(|| integer("ui", Signedness::Unsigned))
}

fn within_limits(shaped: Shaped, location: Location) -> Result<Rc<Shaped>> {
    let sizes = shaped.shape.as_deref().unwrap_or_default();
    if sizes.len() > MAX_RANK {
        return Err(rank_too_high(location));
    }
    if sizes.iter().flatten().fold(1_i64, |count, &size| count.saturating_mul(size.max(1))) > MAX_SIZE {
        return Err(Diagnostic::error("the type has more than 2^48 elements").at(location));
    }
    Ok(Rc::new(shaped))
}

fn rank_too_high(location: Location) -> Diagnostic {
    Diagnostic::error(format!("the type has more than {MAX_RANK} dimensions")).at(location)
}
