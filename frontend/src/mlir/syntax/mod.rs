//! MLIR text as a tree of generic operations.
//!
//! An op comes out the same whether it was written in its custom or its generic form, and in any release's spelling.
//! Every use in a parsed [`Document`] is dominated by its definition and has the type that it states.

mod affine;
mod attrs;
mod cursor;
mod dense;
mod dominance;
mod format;
mod lexer;
mod names;
mod ops;
mod parse_attr;
mod parse_type;
mod spelling;
mod types;

use std::rc::Rc;

pub use affine::{AffineExpr, AffineMap, AffineOp, IntegerSet, Variables};
pub use attrs::{Attr, Attrs, DialectAttr};
pub use cursor::Parser;
pub use dense::{Dense, Elements};
pub use dominance::Dominators;
pub use format::{Draft, Syntax};
use isobit_ir::{Diagnostic, Location};
pub use lexer::{Kind, hex_byte};
pub use names::Argument;
pub use types::{FunctionTy, Shaped, Signedness, Ty};

pub type Result<T> = std::result::Result<T, Diagnostic>;

/// How deep regions, attributes, types and affine expressions may nest.
pub const MAX_NESTING: usize = 100;
/// Stands for an operand in a list of constants such as `static_sizes`.
pub const DYNAMIC: i64 = i64::MIN;

/// Parses a file. `syntax_of` gives the custom form of each known op.
///
/// An unknown op in a custom form is skipped, and appears in the tree with only its name and results.
pub fn parse(text: &str, syntax_of: fn(&str) -> Option<Syntax>) -> Result<Document> {
    let document = Parser::new(text, syntax_of).document()?;
    dominance::check(&document)?;
    Ok(document)
}

pub struct Document {
    pub parts: Vec<Part>,
    pub values: Vec<Definition>,
}

/// The top-level ops between two `// -----` lines.
#[derive(Default)]
pub struct Part {
    pub ops: Vec<Operation>,
    /// Whether it is a series of dumps under pass banners, in which a symbol may be defined again and again.
    pub has_dumps: bool,
}

/// An SSA value: its position in [`Document::values`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ssa(pub usize);

pub struct Definition {
    pub ty: Ty,
    pub location: Location,
    /// For a memref, the names of the ops that use it.
    pub users: Vec<Rc<str>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub value: Ssa,
    pub location: Location,
}

#[derive(Debug, Default)]
pub struct Operation {
    pub name: Rc<str>,
    /// From the op's name to its end.
    pub location: Location,
    pub operands: Vec<Use>,
    /// How many operands each group has. Empty for a generic form without `operandSegmentSizes`.
    pub segments: Vec<usize>,
    pub results: Vec<Ssa>,
    /// Properties too.
    pub attrs: Attrs,
    pub regions: Vec<Region>,
    /// Positions in the enclosing region's blocks.
    pub successors: Vec<usize>,
}

#[derive(Debug, Default)]
pub struct Region {
    /// The first is the entry.
    pub blocks: Vec<Block>,
}

#[derive(Debug, Default)]
pub struct Block {
    pub arguments: Vec<Ssa>,
    /// A terminator that the custom form leaves out is missing here too.
    pub ops: Vec<Operation>,
}

impl Document {
    pub fn ty(&self, value: Ssa) -> &Ty {
        &self.values[value.0].ty
    }
}

impl Operation {
    /// Visits this op and then all those inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Operation)) {
        visit(self);
        self.regions.iter().for_each(|region| region.walk(visit));
    }

    /// The operands of one group, such as a structured op's `outs`.
    pub fn segment(&self, group: usize) -> Result<&[Use]> {
        let Some(&length) = self.segments.get(group) else {
            return Err(Diagnostic::error(format!("`{}` lacks a group in its `operandSegmentSizes`", self.name)));
        };
        Ok(&self.operands[self.segments[..group].iter().sum()..][..length])
    }
}

impl Region {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Operation)) {
        self.blocks.iter().flat_map(|block| &block.ops).for_each(|op| op.walk(visit));
    }
}

impl Block {
    pub fn successors(&self) -> &[usize] {
        self.ops.last().map_or(&[], |op| &op.successors)
    }
}
