//! The parser's state, and its steps from token to token.

use std::rc::Rc;

use isobit_ir::{Diagnostic, Location};
use rustc_hash::FxHashMap;

use super::dense::Blob;
use super::format::Format;
use super::lexer::{Kind, Token, token_at, unescape};
use super::names::Names;
use super::{Attr, MAX_NESTING, Result, Syntax};

pub struct Parser<'t> {
    pub(super) text: &'t str,
    pub(super) token: Token<'t>,
    /// Where the last token that was taken ends.
    pub(super) taken: usize,
    pub(super) syntax_of: fn(&str) -> Option<Syntax>,
    pub(super) formats: FxHashMap<&'static str, Rc<Format>>,
    pub(super) names: Names<'t>,
    /// Types and attributes, by their names with `!` or `#`.
    pub(super) aliases: FxHashMap<&'t str, (Attr, Expansion)>,
    pub(super) blobs: FxHashMap<String, Blob>,
    /// Of all `sparse<..>` constants so far.
    pub(super) sparse_count: usize,
    /// Why the first op that had to be skipped was.
    pub(super) skipped: Option<Diagnostic>,
    pub(super) depth: usize,
    pub(super) expansion: Expansion,
}

/// How large something is once the aliases in it are written out.
#[derive(Clone, Copy, Default)]
pub(super) struct Expansion {
    pub depth: usize,
    pub aliases: usize,
}

impl<'t> Parser<'t> {
    pub(super) fn new(text: &'t str, syntax_of: fn(&str) -> Option<Syntax>) -> Parser<'t> {
        Parser {
            text,
            token: token_at(text, 0),
            taken: 0,
            syntax_of,
            formats: FxHashMap::default(),
            names: Names::default(),
            aliases: FxHashMap::default(),
            blobs: FxHashMap::default(),
            sparse_count: 0,
            skipped: None,
            depth: 0,
            expansion: Expansion::default(),
        }
    }

    /// The kind of the next token.
    pub fn kind(&self) -> Kind {
        self.token.kind
    }

    /// Whether the next token is this word or punctuation.
    pub fn is_at(&self, text: &str) -> bool {
        self.token.text == text
    }

    pub fn eat(&mut self, text: &str) -> bool {
        let is_there = self.is_at(text);
        if is_there {
            self.advance();
        }
        is_there
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.expected(&format!("`{text}`"))) }
    }

    /// The error for a next token that is not `what`.
    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match self.kind() {
            Kind::End => "the end of the file".to_owned(),
            Kind::Invalid if self.token.text.starts_with('"') => "a string that does not end".to_owned(),
            _ => format!("`{}`", self.token.text[..self.token.text.floor_char_boundary(40)].escape_debug()),
        };
        Diagnostic::error(format!("expected {what}, found {found}")).at(self.token.location)
    }

    pub fn word(&mut self) -> Result<&'t str> {
        Ok(self.take(Kind::Word, "a keyword")?.text)
    }

    pub fn string(&mut self) -> Result<String> {
        let token = self.take(Kind::String, "a string")?;
        string_of(token.text, token.location)
    }

    /// A symbol's name, without its `@`.
    pub fn symbol(&mut self) -> Result<String> {
        let token = self.take(Kind::Symbol, "a name that starts with `@`")?;
        let name = &token.text[1..];
        if name.starts_with('"') { string_of(name, token.location) } else { Ok(name.to_owned()) }
    }

    pub fn integer(&mut self) -> Result<i64> {
        let is_negative = self.eat("-");
        let token = self.take(Kind::Integer, "an integer")?;
        let value = integer_of(token.text).map(|value| if is_negative { -value } else { value });
        value.and_then(|value| value.try_into().ok()).ok_or_else(|| too_large(token.location))
    }

    /// One or more items with commas between them.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Any number of items between two brackets, such as `"[]"`.
    pub fn list<T>(&mut self, brackets: &str, item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let (open, close) = brackets.split_at(1);
        self.expect(open)?;
        let items = if self.is_at(close) { Vec::new() } else { self.separated(item)? };
        self.expect(close)?;
        Ok(items)
    }

    pub(super) fn advance(&mut self) -> Token<'t> {
        let token = self.token;
        self.seek(token.location.end);
        token
    }

    pub(super) fn seek(&mut self, position: usize) {
        self.taken = position;
        self.token = token_at(self.text, position);
    }

    pub(super) fn after(&self, token: Token) -> Token<'t> {
        token_at(self.text, token.location.end)
    }

    pub(super) fn take(&mut self, kind: Kind, what: &str) -> Result<Token<'t>> {
        if self.kind() == kind { Ok(self.advance()) } else { Err(self.expected(what)) }
    }

    /// From `start` to the last token that was taken.
    pub(super) fn since(&self, start: Location) -> Location {
        Location { start: start.start, end: self.taken }
    }

    /// The white space and comments before the next token.
    pub(super) fn gap(&self) -> &'t str {
        self.text.get(self.taken..self.token.location.start).unwrap_or_default()
    }

    /// Runs one level of a recursive rule.
    pub(super) fn nested<T>(&mut self, rule: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach_depth(1)?;
        self.depth += 1;
        let result = rule(self);
        self.depth -= 1;
        result
    }

    pub(super) fn reach_depth(&mut self, more: usize) -> Result<()> {
        self.expansion.depth = self.expansion.depth.max(self.depth + more);
        if self.depth + more > MAX_NESTING {
            let message = format!("the program nests more than {MAX_NESTING} levels deep");
            return Err(Diagnostic::error(message).at(self.token.location));
        }
        Ok(())
    }

    /// Skips an opening bracket and everything up to its partner, and gives the text between them.
    pub(super) fn skip_group(&mut self) -> Result<&'t str> {
        let first = self.token;
        let mut closers = Vec::new();
        loop {
            let token = self.advance();
            match token.text {
                "(" => closers.push(")"),
                "[" => closers.push("]"),
                "{" => closers.push("}"),
                // `<=` and `>=` are comparisons in an integer set.
                "<" if !self.is_at("=") => closers.push(">"),
                text if closers.last() == Some(&text) => drop(closers.pop()),
                ")" | "]" | "}" | "\"" | "" => {
                    return Err(Diagnostic::error(format!("this `{}` is never closed", first.text)).at(first.location));
                }
                _ => {}
            }
            if closers.is_empty() {
                return Ok(self.text.get(first.location.end..token.location.start).unwrap_or_default());
            }
        }
    }

    /// Skips a `loc(..)`. Errors point at the text that we read, not at what it was made from.
    pub fn skip_location(&mut self) -> Result<()> {
        if self.is_at("loc") && self.after(self.token).text == "(" {
            self.advance();
            self.skip_group()?;
        }
        Ok(())
    }
}

fn string_of(quoted: &str, location: Location) -> Result<String> {
    unescape(quoted).ok_or_else(|| Diagnostic::error("unknown escape in a string").at(location))
}

pub(super) fn integer_of(digits: &str) -> Option<i128> {
    digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| i128::from_str_radix(hex, 16)).ok()
}

pub(super) fn too_large(location: Location) -> Diagnostic {
    Diagnostic::error("the integer is too large").at(location)
}
