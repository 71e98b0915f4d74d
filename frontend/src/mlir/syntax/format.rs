//! Custom forms, declared as text.
//!
//! A format lists what follows an op's name, with spaces between the elements:
//!
//! | element | reads |
//! | --- | --- |
//! | `to`, `,`, `[`, `->` | that word or punctuation |
//! | `%t`, `%t*` | one operand, or any number with commas, as the next group of operands. Their type is `t` |
//! | `%[name]`, `%(name)` | a list of operands and integers, as a group and an attribute such as `static_sizes` |
//! | `%{name}` | `[%i + 1, symbol(%n)]`, as a group and an affine map |
//! | `!t`, `!t*` | one type, or several with commas or in parentheses, and calls them `t` |
//! | `!fn` | the types of all operands and results, as a function type |
//! | `$name` | an attribute |
//! | `@name` | a symbol, as a string attribute |
//! | `region` | a region whose block names its own arguments |
//! | `^` | a successor, and its operands as the next group |
//! | `?( .. )?` | what is inside, if its first element is there |
//! | `..` | nothing, not even attributes: the op's own function goes on from here |
//! | `=> t u` | nothing: these are the types of the results |
//!
//! A type `t` is a name that `!` gives, a scalar type such as `index`, `t.element`, `t.bool` (of `t`'s shape),
//! `t.flag` (an `i1`), `t.tensor` (of a memref's shape), `name.type` for an attribute's type, or `t|u` for `u` where
//! there is no `t`. An operand whose type has a name that nothing gives, such as `%_`, is free.
//!
//! Attributes need no element. Releases put them in different places and forms, so between any two elements there
//! may be `{name = value}`, `attributes {..}`, `<{..}>`, `<name = value>`, `name(value)`, `name = value`,
//! `name<value>`, or a bare `name`.

use std::ops::Range;
use std::rc::Rc;

use isobit_ir::Diagnostic;

use super::parse_type::scalar_type;
use super::{Attr, Attrs, DYNAMIC, Kind, Operation, Parser, Result, Ty, Use, Variables};

/// How an op's custom form is read.
#[derive(Clone, Copy)]
pub enum Syntax {
    Format(&'static str),
    /// For what no format can say. It may still use [`Parser::format`] for stretches of the op.
    Custom(fn(&mut Parser, &mut Draft) -> Result<()>),
}

/// An op that is being read.
#[derive(Default)]
pub struct Draft {
    pub op: Operation,
    pub result_types: Vec<Ty>,
    named_types: Vec<(&'static str, Vec<Ty>)>,
    /// Operands whose types have not been checked yet.
    typed_operands: Vec<(&'static str, Range<usize>)>,
}

pub(super) struct Format {
    elements: Vec<&'static str>,
    results: Vec<&'static str>,
}

impl Draft {
    /// Adds the next group of operands.
    pub fn push_group(&mut self, operands: Vec<Use>) {
        self.op.segments.push(operands.len());
        self.op.operands.extend(operands);
    }

    /// The types that a format calls `name`.
    pub fn types(&self, name: &str) -> Option<Vec<Ty>> {
        if let Some((first, second)) = name.split_once('|') {
            return self.types(first).or_else(|| self.types(second));
        }
        match name.rsplit_once('.') {
            Some((attr, "type")) => Some(vec![self.op.attrs.iter().find(|&(name, _)| name == attr)?.1.ty()?]),
            Some((base, part)) => Some(self.types(base)?.iter().map(|ty| derived(ty, part)).collect()),
            None => match self.named_types.iter().rfind(|&&(known, _)| known == name) {
                Some((_, types)) => Some(types.clone()),
                None => scalar_type(name).map(|ty| vec![ty]),
            },
        }
    }
}

impl Parser<'_> {
    /// Reads the next stretch of an op.
    pub fn format(&mut self, draft: &mut Draft, format: &'static str) -> Result<()> {
        let format = Rc::clone(self.formats.entry(format).or_insert_with(|| {
            let (elements, results) = format.split_once("=>").unwrap_or((format, ""));
            Rc::new(Format {
                elements: elements.split_whitespace().collect(),
                results: results.split_whitespace().collect(),
            })
        }));
        let mut rest = &format.elements[..];
        while rest != [".."] {
            self.attributes(&mut draft.op.attrs, rest)?;
            let Some((&element, after)) = rest.split_first() else { break };
            rest = after;
            match element {
                "?(" if !self.is_at_element(rest[0]) => {
                    let (skipped, after) = rest.split_at(group_length(rest));
                    let groups = skipped.iter().filter(|element| element.starts_with(['%', '^'])).count();
                    draft.op.segments.extend(std::iter::repeat_n(0, groups));
                    rest = after;
                }
                "?(" | ")?" => {}
                _ => self.element(draft, element)?,
            }
        }
        for (name, range) in std::mem::take(&mut draft.typed_operands) {
            let operands = &draft.op.operands[range.clone()];
            match draft.types(name).as_deref() {
                Some([ty]) => operands.iter().try_for_each(|&operand| self.state_type(operand, ty))?,
                Some(types) => self.state_types(operands, types)?,
                None => draft.typed_operands.push((name, range)),
            }
        }
        let results: Vec<Ty> = format.results.iter().filter_map(|name| draft.types(name)).flatten().collect();
        draft.result_types.extend(results);
        Ok(())
    }

    pub fn state_types(&mut self, operands: &[Use], types: &[Ty]) -> Result<()> {
        if operands.len() != types.len() {
            let message = format!("there are {} operands, but {} types for them", operands.len(), types.len());
            return Err(Diagnostic::error(message).at(isobit_ir::Location { start: self.taken - 1, end: self.taken }));
        }
        operands.iter().zip(types).try_for_each(|(&operand, ty)| self.state_type(operand, ty))
    }

    /// Any number of operands with commas between them.
    pub fn operands(&mut self) -> Result<Vec<Use>> {
        let mut operands = Vec::new();
        while self.kind() == Kind::Value {
            operands.push(self.operand()?);
            if self.after(self.token).kind != Kind::Value || !self.eat(",") {
                break;
            }
        }
        Ok(operands)
    }

    /// A list of operands and integers: the operands, and an attribute in which they are [`DYNAMIC`].
    pub fn mixed_list(&mut self, brackets: &str) -> Result<(Vec<Use>, Attr)> {
        let mut operands = Vec::new();
        let constants = self.list(brackets, |p| {
            if p.kind() != Kind::Value {
                return p.integer();
            }
            let operand = p.operand()?;
            operands.push(operand);
            p.state_type(operand, &Ty::Index).map(|()| DYNAMIC)
        })?;
        Ok((operands, Attr::ints(constants)))
    }

    /// `^name(%a, %b : type, type)`: adds the successor, and gives its operands.
    pub fn branch_target(&mut self, draft: &mut Draft) -> Result<Vec<Use>> {
        draft.op.successors.push(self.successor()?);
        if !self.eat("(") {
            return Ok(Vec::new());
        }
        let operands = self.operands()?;
        let types = if self.eat(":") { self.separated(Self::ty)? } else { Vec::new() };
        self.state_types(&operands, &types)?;
        self.expect(")").map(|()| operands)
    }

    pub(super) fn operation_type(&mut self, draft: &mut Draft) -> Result<()> {
        let ty = if self.is_at("(") { self.function_type()? } else { self.aliased_function_type()? };
        draft.result_types = ty.results;
        self.state_types(&draft.op.operands, &ty.inputs)
    }

    fn aliased_function_type(&mut self) -> Result<super::FunctionTy> {
        let error = self.expected("a function type");
        if let Ty::Function(ty) = self.ty()? { Ok((*ty).clone()) } else { Err(error) }
    }

    fn element(&mut self, draft: &mut Draft, element: &'static str) -> Result<()> {
        let start = self.token.location;
        let (sigil, name) = element.split_at(1);
        let (name, is_list) = name.strip_suffix('*').map_or((name, false), |name| (name, true));
        match sigil {
            "%" if name.starts_with(['[', '(']) => {
                let (operands, constants) = self.mixed_list(if name.starts_with('[') { "[]" } else { "()" })?;
                draft.push_group(operands);
                draft.op.attrs.insert(&name[1..name.len() - 1], constants, self.since(start));
            }
            "%" if name.starts_with('{') => {
                let mut variables = Variables::default();
                let results = self.list("[]", |p| p.affine_expr(&mut variables))?;
                let (map, operands) = variables.into_map(results);
                draft.push_group(operands);
                draft.op.attrs.insert(&name[1..name.len() - 1], Attr::Map(Rc::new(map)), self.since(start));
            }
            "%" => {
                let first = draft.op.operands.len();
                draft.push_group(if is_list { self.operands()? } else { vec![self.operand()?] });
                draft.typed_operands.push((name, first..draft.op.operands.len()));
            }
            "!" if name == "fn" => self.operation_type(draft)?,
            "!" if is_list && self.is_at("(") => draft.named_types.push((name, self.result_types()?)),
            "!" if is_list => draft.named_types.push((name, self.separated(Self::ty)?)),
            "!" => draft.named_types.push((name, vec![self.ty()?])),
            "$" => draft.op.attrs.insert(name, self.attr()?, self.since(start)),
            "@" => draft.op.attrs.insert(name, Attr::String(self.symbol()?.into()), start),
            "^" => {
                let operands = self.branch_target(draft)?;
                draft.push_group(operands);
            }
            _ if element == "region" => draft.op.regions.push(self.region(Vec::new())?),
            _ => self.expect(element)?,
        }
        Ok(())
    }

    fn is_at_element(&self, element: &str) -> bool {
        match element.split_at(1) {
            ("%", list) if list.starts_with(['[', '(']) => self.is_at(&list[..1]),
            ("%", _) => self.kind() == Kind::Value,
            ("!", _) => self.is_at_type(),
            ("@", _) => self.kind() == Kind::Symbol,
            ("$", _) => matches!(self.kind(), Kind::String | Kind::Integer | Kind::Float),
            _ if element == "region" => self.is_at("{"),
            _ => self.is_at(element),
        }
    }

    /// Reads attributes in any of their forms, and leaves whatever the `coming` elements of a format will read.
    fn attributes(&mut self, attrs: &mut Attrs, coming: &[&str]) -> Result<()> {
        let next = coming.iter().find(|&&element| element != ")?");
        let word_is_next = next.is_some_and(|element| element.starts_with(['!', '$']));
        loop {
            let (start, after) = (self.token, self.after(self.token));
            match start.text {
                "attributes" | "attrs" if matches!(after.text, "{" | "=") => {
                    self.advance();
                    self.eat("=");
                    attrs.extend(self.dictionary()?);
                }
                "{" if self.is_at_dictionary(coming.contains(&"region") || coming.contains(&"..")) => {
                    attrs.extend(self.dictionary()?)
                }
                "<" if !coming.contains(&"<") && !word_is_next => self.properties(attrs)?,
                "loc" => return Ok(()),
                name if start.kind == Kind::Word
                    && !word_is_next
                    && !coming.contains(&name)
                    && !self.names_an_op(name) =>
                {
                    self.advance();
                    let value = self.clause_value(next.is_some_and(|element| element.starts_with("%(")))?;
                    attrs.insert(name, value, self.since(start.location));
                }
                _ => return Ok(()),
            }
        }
    }

    /// What follows an attribute's name outside a dictionary.
    fn clause_value(&mut self, list_is_next: bool) -> Result<Attr> {
        if self.is_at("(") && !list_is_next && self.after(self.token).kind != Kind::Value {
            let values = self.list("()", Self::attr)?;
            return Ok(if let [value] = &values[..] { value.clone() } else { Attr::Array(values.into()) });
        }
        if self.eat("=") || self.is_at("<") && self.gap().is_empty() { self.attr() } else { Ok(Attr::Unit) }
    }

    /// `<{name = value}>` or `<name = value>`.
    pub(super) fn properties(&mut self, attrs: &mut Attrs) -> Result<()> {
        if self.after(self.token).text != "{" {
            attrs.extend(self.entries("<>")?);
            return Ok(());
        }
        self.advance();
        attrs.extend(self.dictionary()?);
        self.expect(">")
    }

    /// Tells a dictionary's `{` from a region's.
    fn is_at_dictionary(&self, region_may_come: bool) -> bool {
        let first = self.after(self.token);
        let second = self.after(first);
        match (first.kind, second.text) {
            (Kind::Word | Kind::String, "=" | ",") => true,
            (Kind::Word, "}") if (self.syntax_of)(first.text).is_some() => false,
            (Kind::Word | Kind::String, "}") => !region_may_come || self.after(second).text == "{",
            _ => first.text == "}" && (!region_may_come || second.text == "{"),
        }
    }
}

fn derived(ty: &Ty, part: &str) -> Ty {
    match part {
        "element" => ty.element().clone(),
        "bool" => ty.with_element(Ty::BOOL),
        "flag" => Ty::BOOL,
        _ => ty.as_tensor(),
    }
}

/// How many elements it takes to close the optional group that has just been opened.
fn group_length(elements: &[&str]) -> usize {
    let mut open = 1;
    let closes = |element: &&str| {
        open += i32::from(*element == "?(") - i32::from(*element == ")?");
        open == 0
    };
    1 + elements.iter().position(closes).expect("formats close their groups")
}
