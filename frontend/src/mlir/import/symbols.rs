//! The functions and globals of one part of a file, and the check that we know all its ops.

use isobit_ir::Diagnostic;
use rustc_hash::FxHashMap;

use super::role;
use crate::mlir::syntax::{Attr, Operation, Part, Result};
use crate::mlir::table::Role;
use crate::mlir::torch::unsupported_operator;

/// How many unsupported ops an error points at. It names all of them.
const MAX_LABELS: usize = 50;

#[derive(Default)]
pub struct Symbols<'a> {
    /// In the order of the text.
    pub all: Vec<(&'a str, &'a Operation)>,
    positions: FxHashMap<&'a str, usize>,
    /// Ops outside functions that we don't know.
    unknown: Vec<&'a Operation>,
    /// Whether any op tells buffers apart.
    pub compares_buffers: bool,
    /// Positions in `all`.
    pub mutable_globals: Vec<usize>,
}

impl<'a> Symbols<'a> {
    pub fn of(part: &'a Part) -> Result<Symbols<'a>> {
        let mut symbols = Symbols::default();
        symbols.collect(&part.ops, part.has_dumps)?;
        check_supported(symbols.all.iter().map(|&(_, op)| op).chain(symbols.unknown.iter().copied()))?;
        let mut note = |op: &Operation| {
            symbols.compares_buffers |=
                matches!(&*op.name, "memref.extract_aligned_pointer_as_index" | "bufferization.dealloc");
        };
        part.ops.iter().for_each(|op| op.walk(&mut note));
        symbols.mutable_globals =
            (0..symbols.all.len()).filter(|&position| is_mutable(symbols.all[position].1)).collect();
        Ok(symbols)
    }

    pub fn position(&self, name: &str) -> Result<usize> {
        self.positions.get(name).copied().ok_or_else(|| Diagnostic::error(format!("`@{name}` is not defined")))
    }

    fn collect(&mut self, ops: &'a [Operation], has_dumps: bool) -> Result<()> {
        for op in ops {
            match (role(op), op.attrs.get("sym_name").and_then(Attr::as_str)) {
                (Some(Role::Module), _) => {
                    let mut blocks = op.regions.iter().flat_map(|region| &region.blocks);
                    blocks.try_for_each(|block| self.collect(&block.ops, has_dumps))?;
                }
                // A script for the transform dialect says how to compile the program, not what it does.
                (None, _) if op.name.starts_with("transform.") => {}
                (None, _) => self.unknown.push(op),
                (Some(Role::Function | Role::Global), Some(name)) => self.define(name, op, has_dumps)?,
                (Some(Role::Function | Role::Global), None) => {
                    return Err(Diagnostic::error(format!("`{}` needs a name", op.name)).at(op.location));
                }
                _ => {
                    return Err(Diagnostic::error(format!("`{}` has to be inside a function", op.name)).at(op.location));
                }
            }
        }
        Ok(())
    }

    fn define(&mut self, name: &'a str, op: &'a Operation, may_replace: bool) -> Result<()> {
        let position = *self.positions.entry(name).or_insert(self.all.len());
        match self.all.get_mut(position) {
            None => self.all.push((name, op)),
            Some((_, earlier)) if may_replace => *earlier = op,
            Some((_, earlier)) => {
                let error = Diagnostic::error(format!("`@{name}` is defined twice")).at(op.location);
                return Err(error.label(earlier.location, "first defined here"));
            }
        }
        Ok(())
    }
}

fn is_mutable(op: &Operation) -> bool {
    let has = |flag| op.attrs.get(flag).and_then(Attr::as_bool) == Some(true);
    let is_variable = matches!(&*op.name, "memref.global" | "tosa.variable") && !has("constant");
    matches!(role(op), Some(Role::Global)) && (has("is_mutable") || is_variable)
}

/// Names every op that has no row in the table, and points at the first use of each.
fn check_supported<'a>(ops: impl Iterator<Item = &'a Operation>) -> Result<()> {
    let mut firsts: FxHashMap<&str, &Operation> = FxHashMap::default();
    for op in ops {
        op.walk(&mut |op| {
            if let Some(name) = role(op).map_or(Some(&*op.name), |_| unsupported_operator(op)) {
                firsts.entry(name).or_insert(op);
            }
        });
    }
    let mut unknown: Vec<&Operation> = firsts.into_values().collect();
    unknown.sort_by_key(|op| op.location.start);
    let names: Vec<String> =
        unknown.iter().map(|op| format!("`{}`", unsupported_operator(op).unwrap_or(&op.name))).collect();
    let error = Diagnostic::error(match &names[..] {
        [] => return Ok(()),
        [name] => format!("the op {name} is not supported"),
        _ => format!("these ops are not supported: {}", names.join(", ")),
    });
    Err(unknown.iter().take(MAX_LABELS).fold(error, |error, op| error.at(op.location)))
}
