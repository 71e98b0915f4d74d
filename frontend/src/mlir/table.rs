//! The ops that we know.

use std::sync::LazyLock;

use isobit_ir::Builder;
use rustc_hash::FxHashMap;

use super::import::{Item, Node};
use super::syntax::{Draft, Parser, Result, Syntax};
use super::{dialects, linalg, linalg_ext, tosa};

const TABLES: &[&[OpDef]] = &[
    dialects::arith::OPS,
    dialects::affine::OPS,
    dialects::cf::OPS,
    dialects::dma::OPS,
    dialects::func::OPS,
    dialects::globals::OPS,
    dialects::index::OPS,
    dialects::iree::OPS,
    dialects::math::OPS,
    dialects::memref::OPS,
    dialects::scf::OPS,
    dialects::tensor::OPS,
    dialects::views::OPS,
    super::torch::OPS,
    linalg::OPS,
    linalg::CONTRACTIONS,
    linalg::ELEMENTWISE,
    linalg::WINDOWS,
    linalg_ext::OPS,
    tosa::OPS,
    tosa::ELEMENTWISE,
    tosa::SHAPES,
    tosa::TENSORS,
];

/// Builds an op, and gives its results. The caller checks them against the op's result types.
pub type Import = fn(&mut Builder, Node) -> Result<Vec<Item>>;

pub struct OpDef {
    pub name: &'static str,
    pub syntax: Syntax,
    pub role: Role,
}

#[derive(Clone, Copy)]
pub enum Role {
    Compute(Import),
    /// Ends a block. The op that owns the region says what it means.
    Terminator,
    Module,
    Function,
    Global,
}

/// An op whose custom form is a [format](super::syntax::Syntax::Format).
pub const fn op(name: &'static str, format: &'static str, import: Import) -> OpDef {
    OpDef { name, syntax: Syntax::Format(format), role: Role::Compute(import) }
}

/// An op whose custom form takes a function to read.
pub const fn custom(name: &'static str, parse: fn(&mut Parser, &mut Draft) -> Result<()>, import: Import) -> OpDef {
    OpDef { name, syntax: Syntax::Custom(parse), role: Role::Compute(import) }
}

pub const fn terminator(name: &'static str, format: &'static str) -> OpDef {
    OpDef { name, syntax: Syntax::Format(format), role: Role::Terminator }
}

/// A terminator that hands its operands to the op around it.
pub const fn yielding(name: &'static str) -> OpDef {
    terminator(name, "%t* ?( : !t* )?")
}

pub fn all() -> impl Iterator<Item = &'static OpDef> {
    TABLES.iter().copied().flatten()
}

pub fn find(name: &str) -> Option<&'static OpDef> {
    static BY_NAME: LazyLock<FxHashMap<&str, &OpDef>> = LazyLock::new(|| all().map(|def| (def.name, def)).collect());
    BY_NAME.get(name).copied()
}

pub fn syntax_of(name: &str) -> Option<Syntax> {
    find(name).map(|def| def.syntax)
}
