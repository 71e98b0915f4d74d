//! Adds statements and blocks to the program.

use std::fmt::Display;

use super::sizes::Dim;
use super::types::{Kind, Ty, Val, label, typed, types};
use super::{Generator, Input, Scope};
use crate::program::{BLOCK, Block, Statement, Var, join};

/// A finished block.
pub struct Body {
    pub block: Block,
    pub params: Vec<Val>,
    pub yields: Vec<Val>,
}

impl Body {
    /// The region, with its parameters in a label.
    pub fn labelled(&self, terminator: &str) -> String {
        format!("{{{}{}", label(&self.params), &self.braced(terminator)[1..])
    }

    pub fn braced(&self, terminator: &str) -> String {
        format!("{{{BLOCK}\n  {}\n}}", format!("{terminator} {}", typed(&self.yields)).trim_end())
    }
}

impl Generator {
    pub fn op(&mut self, ty: Ty, text: String) -> Val {
        self.statement(&[ty], text, Vec::new())[0]
    }

    /// An op that is there for what it writes.
    pub fn effect(&mut self, text: String) {
        self.statement(&[], text, Vec::new());
    }

    pub fn statement(&mut self, results: &[Ty], text: String, bodies: Vec<Body>) -> Vec<Val> {
        let values: Vec<Val> = results.iter().map(|&ty| self.variable(ty)).collect();
        let results = values.iter().map(|value| value.var).collect();
        let blocks = bodies.into_iter().map(|body| body.block).collect();
        self.scope().block.statements.push(Statement { results, text, blocks, is_guard: false });
        values
    }

    /// Marks the statement that just made `value`; see [`Statement::is_guard`].
    pub fn guard(&mut self, value: Val) -> Val {
        let is_guard = self.language.is_portable();
        self.scope().block.statements.last_mut().into_iter().for_each(|statement| statement.is_guard = is_guard);
        value
    }

    /// Like [`Generator::op`], but finds an equal op if one is visible.
    pub fn reusable(&mut self, ty: Ty, text: String) -> Val {
        if let Some((_, value)) = self.scopes.iter().flat_map(|scope| &scope.reusable).find(|(other, _)| *other == text)
        {
            return *value;
        }
        let value = self.op(ty, text.clone());
        self.scope().reusable.push((text, value));
        value
    }

    /// Builds a block that runs once for each point of `repeats`.
    pub fn body(&mut self, params: &[Ty], repeats: &[Dim], build: impl FnOnce(&mut Self, &[Val]) -> Vec<Val>) -> Body {
        let params: Vec<Val> = params.iter().map(|&ty| self.variable(ty)).collect();
        let outer_repeats = self.repeats.len();
        self.repeats.extend(repeats);
        self.charge(&[], 1);
        self.scopes.push(Scope::default());
        self.scope().block.params = params.iter().map(|param| param.var).collect();
        let yields = build(self, &params);
        self.repeats.truncate(outer_repeats);
        Body { block: self.scopes.pop().expect("it was just opened").block, params, yields }
    }

    pub fn input(&mut self, ty: Ty, range: Option<Dim>) -> Val {
        let value = self.variable(ty);
        self.inputs.push(Input { value, range });
        value
    }

    /// Lets later recipes use `value`.
    pub fn offer(&mut self, value: Val) {
        self.scope().offered.push(value);
    }

    /// Offers a value whose last bits MLIR leaves open, if it is a float.
    pub fn offer_rounded(&mut self, value: Val) {
        if !self.language.is_portable() || !value.ty.element.is_float() {
            self.offer(value);
        } else if self.scopes.len() == 1 {
            self.inexact.push(value);
        }
    }

    pub fn index(&mut self, value: usize) -> Val {
        self.reusable(Ty::index(), format!("arith.constant {value} : index"))
    }

    /// An op whose operands and result have one type.
    pub fn apply(&mut self, name: impl Display, operands: &[Val]) -> Val {
        self.op(operands[0].ty, format!("{name} {} : {}", join(operands), operands[0].ty))
    }

    /// An op that is written with a function type.
    pub fn functional(&mut self, ty: Ty, name: &str, operands: &[Val], attributes: &str) -> Val {
        self.op(ty, format!("{name} {}{attributes} : ({}) -> {ty}", join(operands), types(operands)))
    }

    /// The size of a dimension, as a value.
    pub fn size(&mut self, dim: Dim) -> Val {
        if let Dim::Fixed(size) = dim {
            return self.index(size);
        }
        if let Some((_, size)) = self.scopes.iter().flat_map(|scope| &scope.sizes).find(|(other, _)| *other == dim) {
            return *size;
        }
        // Taking it from any of its holders leaves the compiler to find out that they agree.
        let holders = self.visible(|ty| ty.shape.contains(&dim));
        let holder = self.dice.recent(&holders).unwrap_or_else(|| {
            assert!(self.sizes.is_known(dim), "a size that the program computes has a visible holder");
            let element = self.element();
            self.input(Ty::tensor(element, &[dim]), None)
        });
        let size = self.measure(holder, holder.ty.shape.iter().position(|&other| other == dim).expect("it holds it"));
        self.name_size(dim, size);
        size
    }

    pub fn measure(&mut self, holder: Val, axis: usize) -> Val {
        let (axis, dialect) = (self.index(axis), if holder.ty.kind == Kind::Tensor { "tensor" } else { "memref" });
        self.reusable(Ty::index(), format!("{dialect}.dim {holder}, {axis} : {}", holder.ty))
    }

    pub fn name_size(&mut self, dim: Dim, size: Val) {
        self.scope().sizes.push((dim, size));
    }

    /// Makes sure that the sizes of a value which is not offered can be found.
    pub fn name_sizes(&mut self, holder: Val) {
        for (axis, &dim) in holder.ty.shape.iter().enumerate().filter(|(_, dim)| matches!(dim, Dim::Dynamic(_))) {
            let size = self.measure(holder, axis);
            self.name_size(dim, size);
        }
    }

    /// A size where MLIR takes a number or a value.
    pub fn size_text(&mut self, dim: Dim) -> String {
        if let Dim::Fixed(size) = dim { size.to_string() } else { self.size(dim).to_string() }
    }

    pub fn dynamic_sizes(&mut self, ty: Ty) -> String {
        join(ty.shape.iter().filter(|dim| matches!(dim, Dim::Dynamic(_))).map(|&dim| self.size(dim)))
    }

    /// The inputs and the offered values whose type passes `test`, newest last.
    pub fn visible(&self, test: impl Fn(&Ty) -> bool) -> Vec<Val> {
        let offered = self.scopes.iter().flat_map(|scope| scope.offered.iter().copied());
        self.inputs.iter().map(|input| input.value).chain(offered).filter(|value| test(&value.ty)).collect()
    }

    /// Accounts for work that no statement shows: `steps` for each point of `space`.
    pub fn charge(&mut self, space: &[Dim], steps: usize) {
        self.sizes.charge([&self.repeats[..], space, &[Dim::Fixed(steps)]].concat());
    }

    fn variable(&mut self, ty: Ty) -> Val {
        self.charge(&ty.shape, 1);
        self.program.types.push(ty.to_string());
        Val { var: Var(self.program.types.len() - 1), ty }
    }

    fn scope(&mut self) -> &mut Scope {
        self.scopes.last_mut().expect("the function's scope is open")
    }
}
