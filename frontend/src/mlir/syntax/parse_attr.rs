//! Reads attributes and aliases.

use std::rc::Rc;

use isobit_ir::{DType, Diagnostic, Location};

use super::cursor::{Expansion, integer_of, too_large};
use super::lexer::Token;
use super::{Attr, Attrs, DialectAttr, Kind, Parser, Result, Ty};

/// How many uses of other aliases one alias may stand for. Without a limit, each could double the last.
const MAX_EXPANDED_ALIASES: usize = 1 << 12;

/// A number whose type is not known yet.
pub(super) struct Literal<'t> {
    is_negative: bool,
    token: Token<'t>,
}

impl<'t> Parser<'t> {
    pub fn attr(&mut self) -> Result<Attr> {
        self.nested(|p| match (p.kind(), p.token.text) {
            (Kind::Integer | Kind::Float, _) | (_, "-" | "true" | "false") => p.number(),
            (Kind::String, _) => Ok(Attr::String(p.string()?.into())),
            (Kind::Symbol, _) => p.symbol_reference(),
            (Kind::Hash, name) if p.aliases.contains_key(name) => p.expand_alias(),
            (_, "[") => Ok(Attr::Array(p.list("[]", Self::whole_attr)?.into())),
            (_, "{") => Ok(Attr::Dict(Rc::new(p.dictionary()?))),
            (_, "array") => p.dense_array(),
            (_, "dense" | "dense_resource" | "sparse") => Ok(Attr::Dense(Rc::new(p.dense()?))),
            (_, "affine_map") => Ok(Attr::Map(Rc::new(p.in_angles(Self::affine_map)?))),
            (_, "affine_set") => Ok(Attr::Set(Rc::new(p.in_angles(Self::integer_set)?))),
            (_, "strided") => p.strided(),
            (_, "unit") => Ok((Attr::Unit, p.advance()).0),
            (_, "loc") => (p.advance(), p.skip_group()).1.map(|_| Attr::Unit),
            _ if p.is_at_type() => p.ty().map(Attr::Type),
            (Kind::Word, _) if p.after(p.token).text != "<" => Ok(Attr::String(p.advance().text.into())),
            (Kind::Hash | Kind::Word, _) | (_, "<") => p.dialect_attr(),
            _ => Err(p.expected("an attribute")),
        })
    }

    /// `{name = value, flag}`.
    pub fn dictionary(&mut self) -> Result<Attrs> {
        self.entries("{}")
    }

    pub(super) fn entries(&mut self, brackets: &str) -> Result<Attrs> {
        let mut attrs = Attrs::default();
        self.list(brackets, |p| {
            let start = p.token.location;
            let name = match p.kind() {
                Kind::String => p.string()?,
                _ => p.take(Kind::Word, "an attribute's name")?.text.to_owned(),
            };
            let value = if p.eat("=") { p.whole_attr()? } else { Attr::Unit };
            attrs.insert(&name, value, p.since(start));
            Ok(())
        })?;
        Ok(attrs)
    }

    /// `#name = attribute` or `!name = type`.
    pub(super) fn alias_definition(&mut self) -> Result<()> {
        let name = self.advance();
        self.expect("=")?;
        self.expansion = Expansion::default();
        let value =
            if name.kind == Kind::Bang { (self.eat("type"), Attr::Type(self.ty()?)).1 } else { self.whole_attr()? };
        if self.expansion.aliases > MAX_EXPANDED_ALIASES {
            let message = format!("the alias expands to more than {MAX_EXPANDED_ALIASES} others");
            return Err(Diagnostic::error(message).at(name.location));
        }
        self.aliases.insert(name.text, (value, self.expansion));
        Ok(())
    }

    pub(super) fn expand_alias(&mut self) -> Result<Attr> {
        let (value, expansion) = self.aliases[self.token.text].clone();
        self.reach_depth(expansion.depth)?;
        self.expansion.aliases += 1 + expansion.aliases;
        self.advance();
        Ok(value)
    }

    /// An attribute that no op's colon can follow. A string or a dialect's attribute may then have a type, which means
    /// nothing to us.
    fn whole_attr(&mut self) -> Result<Attr> {
        let attr = self.attr()?;
        if self.eat(":") {
            self.ty()?;
        }
        Ok(attr)
    }

    fn in_angles<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.advance();
        self.expect("<")?;
        let value = rule(self)?;
        self.expect(">")?;
        Ok(value)
    }

    fn symbol_reference(&mut self) -> Result<Attr> {
        let mut name = self.symbol()?;
        while self.is_at(":") && self.after(self.token).text == ":" {
            self.seek(self.after(self.token).location.end);
            name = self.symbol()?;
        }
        Ok(Attr::Symbol(name.into()))
    }

    fn dialect_attr(&mut self) -> Result<Attr> {
        let start = self.token;
        let name = if self.is_at("<") { "" } else { self.advance().text.trim_start_matches('#') };
        let (mut body, mut params) = ("", Attrs::default());
        if self.is_at("<") {
            // A dialect may put anything here, so what is not a list of parameters is only text.
            let open = self.taken;
            params = self.entries("<>").unwrap_or_default();
            self.seek(open);
            body = self.skip_group()?;
        } else if !name.contains('.') && !name.starts_with("loc") {
            return Err(Diagnostic::error(format!("the alias `{}` is not defined", start.text)).at(start.location));
        }
        Ok(Attr::Dialect(Rc::new(DialectAttr { name: name.to_owned(), body: body.to_owned(), params })))
    }

    /// `array<i64: 1, 2>`.
    fn dense_array(&mut self) -> Result<Attr> {
        self.in_angles(|p| {
            let ty = p.ty()?;
            let items = if p.eat(":") { p.separated(|p| p.literal()?.to_attr(&ty))? } else { Vec::new() };
            Ok(Attr::Array(items.into()))
        })
    }

    fn number(&mut self) -> Result<Attr> {
        let literal = self.literal()?;
        let resume = self.taken;
        // Reading a type that holds attributes, only to go back, could take exponential time.
        let is_compound =
            |p: &Self| ["(", "tensor", "memref", "vector", "!torch.vtensor", "!torch.tensor"].contains(&p.token.text);
        if self.eat(":") && self.is_at_type() && !is_compound(self) {
            let ty = self.ty()?;
            if ty.shaped().is_none() {
                return literal.to_attr(&ty);
            }
        }
        // If there was a colon, it belongs to the op.
        self.seek(resume);
        literal.to_attr(&match literal.token.kind {
            Kind::Integer => Ty::I64,
            Kind::Float => Ty::Float(DType::F64),
            _ => Ty::BOOL,
        })
    }

    pub(super) fn literal(&mut self) -> Result<Literal<'t>> {
        let is_negative = self.eat("-");
        if !matches!(self.kind(), Kind::Integer | Kind::Float) && !self.is_at("true") && !self.is_at("false") {
            return Err(self.expected("a number"));
        }
        Ok(Literal { is_negative, token: self.advance() })
    }
}

impl Literal<'_> {
    pub fn to_attr(&self, ty: &Ty) -> Result<Attr> {
        let Token { kind, text, location } = self.token;
        let is_hex = text.starts_with("0x");
        match (ty, kind) {
            (&Ty::Float(dtype), Kind::Integer) if is_hex && !self.is_negative => {
                let bits = integer_of(text).filter(|bits| bits >> dtype.storage().bits() == 0);
                Ok(Attr::Float(bits.ok_or_else(|| out_of_range(ty, location))? as u64, dtype))
            }
            (&Ty::Float(dtype), Kind::Integer | Kind::Float) if !is_hex => {
                let value: f64 = text.parse().map_err(|_| out_of_range(ty, location))?;
                Ok(Attr::Float(float_bits(if self.is_negative { -value } else { value }, dtype), dtype))
            }
            (Ty::Int(1, _), Kind::Word) => Ok(Attr::Int((text == "true").into(), ty.clone())),
            (Ty::Int(..) | Ty::Index, Kind::Integer) => {
                let magnitude = integer_of(text).ok_or_else(|| too_large(location))?;
                let bits = if let &Ty::Int(bits, _) = ty { bits.clamp(1, 126) } else { 64 };
                let (value, fits) = match self.is_negative {
                    true => (-magnitude, magnitude <= 1 << (bits - 1)),
                    false => (magnitude, magnitude < 1 << bits),
                };
                if fits { Ok(Attr::Int(value, ty.clone())) } else { Err(out_of_range(ty, location)) }
            }
            (Ty::Other(..), _) => Err(Diagnostic::error(format!("the type `{ty}` is not supported")).at(location)),
            _ => Err(Diagnostic::error(format!("`{text}` is not a value of type `{ty}`")).at(location)),
        }
    }
}

fn out_of_range(ty: &Ty, location: Location) -> Diagnostic {
    Diagnostic::error(format!("the number is out of range for `{ty}`")).at(location)
}

/// The bits of the nearest float. MLIR too reads every literal as an f64 first.
fn float_bits(value: f64, dtype: DType) -> u64 {
    // Rounding to odd on the way through f32 keeps the second rounding right.
    let near = value as f32;
    let is_past = f64::from(near).abs() > value.abs();
    let odd = f32::from_bits((near.to_bits() - u32::from(is_past)) | u32::from(f64::from(near) != value));
    match dtype {
        DType::F16 => half::f16::from_f32(odd).to_bits().into(),
        DType::BF16 => half::bf16::from_f32(odd).to_bits().into(),
        _ => dtype.storage().float_bits(value),
    }
}
