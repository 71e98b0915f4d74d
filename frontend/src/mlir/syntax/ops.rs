//! Reads files, regions, and what all forms of an op have in common.

use isobit_ir::{Diagnostic, Location};

use super::spelling::{current_name, respell};
use super::{Argument, Block, Document, Draft, Kind, Operation, Parser, Part, Region, Result, Syntax, Ty};

/// The most results of one op.
const MAX_RESULTS: usize = 1 << 16;

impl<'t> Parser<'t> {
    pub(super) fn document(mut self) -> Result<Document> {
        // An op that we had to skip is the likely cause of whatever fails after it.
        let parts = self.parts().map_err(|error| self.skipped.take().unwrap_or(error))?;
        Ok(Document { parts, values: self.names.values })
    }

    /// `{ .. }`. A custom form may have named the entry block's arguments already.
    pub fn region(&mut self, arguments: Vec<(Argument<'t>, Ty)>) -> Result<Region> {
        self.nested(|p| {
            p.expect("{")?;
            p.names.open_region();
            if !arguments.is_empty() || !(p.kind() == Kind::Block || p.is_at("}")) {
                let position = p.names.unlabelled_block();
                p.block(position, arguments, Location::default())?;
            }
            while !p.eat("}") {
                let label = p.token.location;
                let position = p.successor()?;
                let arguments = if p.is_at("(") { p.list("()", Self::typed_argument)? } else { Vec::new() };
                p.expect(":")?;
                p.block(position, arguments, label)?;
            }
            p.names.close_region()
        })
    }

    /// `%name: type`.
    pub fn typed_argument(&mut self) -> Result<(Argument<'t>, Ty)> {
        let argument = self.argument()?;
        self.expect(":")?;
        let ty = self.ty()?;
        self.skip_location()?;
        Ok((argument, ty))
    }

    /// The current name of the op that the next word names.
    pub fn op_name(&mut self) -> Result<String> {
        Ok(current_name(self.word()?, self.kind(), self.syntax_of))
    }

    /// A value for a body that a custom form implies.
    pub fn unnamed(&mut self, ty: Ty, location: Location) -> super::Ssa {
        self.names.unnamed(ty, location)
    }

    fn parts(&mut self) -> Result<Vec<Part>> {
        let mut parts = Vec::new();
        let mut part = Part::default();
        self.names.open_region();
        while self.kind() != Kind::End {
            if self.gap().contains("IR Dump") {
                part.has_dumps = true;
            } else if self.gap().lines().any(|line| line.trim() == "// -----") {
                parts.push(std::mem::take(&mut part));
                self.aliases.clear();
                self.blobs.clear();
            }
            match self.kind() {
                Kind::Hash | Kind::Bang => self.alias_definition()?,
                _ if self.is_at("{-#") => self.file_metadata()?,
                _ => part.ops.push(self.operation()?),
            }
        }
        self.names.close_region()?;
        self.names.check_complete()?;
        parts.push(part);
        Ok(parts)
    }

    fn block(&mut self, position: usize, arguments: Vec<(Argument<'t>, Ty)>, label: Location) -> Result<()> {
        let mut block = Block::default();
        for (argument, ty) in arguments {
            block.arguments.extend(self.names.define(argument, &[ty])?);
        }
        while self.kind() != Kind::Block && !self.is_at("}") {
            block.ops.push(self.operation()?);
        }
        self.names.define_block(position, block, label)
    }

    fn operation(&mut self) -> Result<Operation> {
        let names = if self.kind() == Kind::Value { self.result_names()? } else { Vec::new() };
        let named: usize = names.iter().map(|&(_, count)| count).sum();
        let start = self.token.location;
        let is_generic = self.kind() == Kind::String;
        let written = if is_generic { self.string()? } else { self.take(Kind::Word, "an op")?.text.to_owned() };
        let mut draft = Draft::default();
        draft.op.name = current_name(&written, self.kind(), self.syntax_of).into();
        match (self.syntax_of)(&draft.op.name) {
            _ if is_generic => self.generic_form(&mut draft)?,
            Some(Syntax::Format(format)) => self.format(&mut draft, format)?,
            Some(Syntax::Custom(parse)) => parse(self, &mut draft)?,
            None => {
                self.skipped.get_or_insert(Diagnostic::error(format!("the op `{written}` is not supported")).at(start));
                self.skip_operation()?;
                draft.result_types = vec![Ty::Unknown; named];
            }
        }
        draft.op.location = self.since(start);
        self.skip_location()?;
        self.finish_operation(draft, &names, is_generic)
    }

    fn finish_operation(
        &mut self,
        draft: Draft,
        names: &[(Argument<'t>, usize)],
        is_generic: bool,
    ) -> Result<Operation> {
        let Draft { mut op, result_types, .. } = draft;
        let named: usize = names.iter().map(|&(_, count)| count).sum();
        if named != 0 && named != result_types.len() {
            let message = format!("`{}` has {} results here, but {named} are named", op.name, result_types.len());
            return Err(Diagnostic::error(message).at(op.location));
        }
        for &(name, count) in names {
            op.results.extend(self.names.define(name, &result_types[op.results.len()..][..count])?);
        }
        if named == 0 {
            op.results = result_types.into_iter().map(|ty| self.names.unnamed(ty, op.location)).collect();
        }
        for operand in &op.operands {
            let definition = &mut self.names.values[operand.value.0];
            definition.users.extend(matches!(definition.ty, Ty::MemRef(_) | Ty::Unknown).then(|| op.name.clone()));
        }
        respell(&mut op);
        if let Some(sizes) = op.attrs.get("operandSegmentSizes").filter(|_| is_generic) {
            let sizes = sizes.as_ints().unwrap_or_default().into_iter().map(|size| size as usize);
            op.segments = sizes.map(|size| size.min(op.operands.len() + 1)).collect();
            if op.segments.iter().sum::<usize>() != op.operands.len() {
                return Err(Diagnostic::error("`operandSegmentSizes` does not add up to the operands").at(op.location));
            }
        }
        if !op.regions.is_empty() && op.attrs.iter().any(|(name, _)| name == "sym_name") {
            self.names.check_complete()?;
        }
        Ok(op)
    }

    /// `%a, %b:2 =`.
    fn result_names(&mut self) -> Result<Vec<(Argument<'t>, usize)>> {
        let mut total = 0_usize;
        let names = self.separated(|p| {
            let name = p.argument()?;
            let count = if p.eat(":") { p.integer()? as usize } else { 1 };
            total = total.saturating_add(count);
            if count == 0 || total > MAX_RESULTS {
                return Err(Diagnostic::error(format!("an op may name 1 to {MAX_RESULTS} results")).at(name.location));
            }
            Ok((name, count))
        })?;
        self.expect("=")?;
        Ok(names)
    }

    /// `(operands) [successors] <{properties}> (regions) {attributes} : type`.
    fn generic_form(&mut self, draft: &mut Draft) -> Result<()> {
        draft.op.operands = self.list("()", Self::operand)?;
        if self.is_at("[") {
            draft.op.successors = self.list("[]", Self::successor)?;
        }
        if self.is_at("<") {
            self.properties(&mut draft.op.attrs)?;
        }
        if self.is_at("(") {
            draft.op.regions = self.list("()", |p| p.region(Vec::new()))?;
        }
        if self.is_at("{") {
            draft.op.attrs.extend(self.dictionary()?);
        }
        self.expect(":")?;
        self.operation_type(draft)
    }

    /// Skips to the next line that starts an op, or to the end of the block.
    fn skip_operation(&mut self) -> Result<()> {
        while !(matches!(self.token.text, "}" | "\"" | "")
            || self.gap().contains(['\n', '\r']) && self.is_at_statement())
        {
            match self.token.text {
                "(" | "[" | "{" | "<" => drop(self.skip_group()?),
                _ => drop(self.advance()),
            }
        }
        Ok(())
    }

    fn is_at_statement(&self) -> bool {
        let mut token = self.token;
        match token.kind {
            Kind::Value => {
                while matches!(token.kind, Kind::Value | Kind::Integer) || matches!(token.text, "," | ":") {
                    token = self.after(token);
                }
                token.text == "="
            }
            Kind::Word => self.names_an_op(token.text),
            Kind::Hash | Kind::Bang => self.after(token).text == "=",
            kind => matches!(kind, Kind::String | Kind::Block) || token.text == "{-#",
        }
    }

    /// Whether a word starts another op, and so is no part of the current one.
    pub(super) fn names_an_op(&self, word: &str) -> bool {
        word.contains('.') || matches!(word, "return" | "call" | "call_indirect" | "func" | "module" | "br" | "cond_br")
    }
}
