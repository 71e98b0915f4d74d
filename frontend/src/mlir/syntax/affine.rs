//! Affine maps and integer sets.

use isobit_ir::Diagnostic;

use super::{Kind, Parser, Result, Use};

#[derive(Clone, Debug, PartialEq)]
pub struct AffineMap {
    pub dims: usize,
    pub symbols: usize,
    pub results: Vec<AffineExpr>,
}

/// The points at which each result of `map` is zero if it is an equality, and else at least zero.
#[derive(Clone, Debug, PartialEq)]
pub struct IntegerSet {
    pub map: AffineMap,
    pub is_equality: Vec<bool>,
}

/// `a - b` is `a + b * -1`.
#[derive(Clone, Debug, PartialEq)]
pub enum AffineExpr {
    Dim(usize),
    Symbol(usize),
    Const(i64),
    Binary(AffineOp, Box<AffineExpr>, Box<AffineExpr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AffineOp {
    Add,
    Mul,
    FloorDiv,
    CeilDiv,
    Mod,
}

impl AffineMap {
    /// The map that picks these of `dims` dimensions.
    pub fn projection(dims: usize, picked: impl IntoIterator<Item = usize>) -> AffineMap {
        AffineMap { dims, symbols: 0, results: picked.into_iter().map(AffineExpr::Dim).collect() }
    }

    pub fn is_identity(&self) -> bool {
        *self == AffineMap::projection(self.dims, 0..self.dims)
    }

    /// The dimension that each result is, if all are plain dimensions.
    pub fn picked_dims(&self) -> Option<Vec<usize>> {
        self.results.iter().map(AffineExpr::as_dim).collect()
    }
}

impl AffineExpr {
    pub fn binary(op: AffineOp, a: AffineExpr, b: AffineExpr) -> AffineExpr {
        AffineExpr::Binary(op, Box::new(a), Box::new(b))
    }

    pub fn as_dim(&self) -> Option<usize> {
        if let AffineExpr::Dim(dim) = self { Some(*dim) } else { None }
    }

    pub fn uses_dim(&self, dim: usize) -> bool {
        match self {
            AffineExpr::Binary(_, a, b) => a.uses_dim(dim) || b.uses_dim(dim),
            _ => self.as_dim() == Some(dim),
        }
    }

    fn negated(self) -> AffineExpr {
        match self {
            AffineExpr::Const(value) => AffineExpr::Const(value.wrapping_neg()),
            other => AffineExpr::binary(AffineOp::Mul, other, AffineExpr::Const(-1)),
        }
    }

    fn depth(&self) -> usize {
        if let AffineExpr::Binary(_, a, b) = self { 1 + a.depth().max(b.depth()) } else { 0 }
    }
}

/// What the names in an expression stand for: those that a map lists, or the SSA values that an op has used so far.
#[derive(Default)]
pub struct Variables<'t> {
    names: [Vec<&'t str>; 2],
    uses: [Vec<Use>; 2],
}

impl Variables<'_> {
    /// The map with these results, and its operands.
    pub fn into_map(self, results: Vec<AffineExpr>) -> (AffineMap, Vec<Use>) {
        let [dims, symbols] = [0, 1].map(|kind| self.names[kind].len() + self.uses[kind].len());
        (AffineMap { dims, symbols, results }, self.uses.concat())
    }
}

impl<'t> Parser<'t> {
    /// `(d0)[s0] -> (d0 + s0)`.
    pub fn affine_map(&mut self) -> Result<AffineMap> {
        let mut variables = self.variables()?;
        self.expect("->")?;
        let results = self.list("()", |p| p.affine_expr(&mut variables))?;
        self.closed_map(variables, results)
    }

    /// `(d0)[s0] : (d0 - s0 >= 0, d0 == 2)`.
    pub(super) fn integer_set(&mut self) -> Result<IntegerSet> {
        let mut variables = self.variables()?;
        self.expect(":")?;
        let constraints = self.list("()", |p| {
            let left = p.affine_expr(&mut variables)?;
            let Some(relation) = [">", "<", "="].into_iter().find(|relation| p.eat(relation)) else {
                return Err(p.expected("`>=`, `<=` or `==`"));
            };
            p.expect("=")?;
            let right = p.affine_expr(&mut variables)?;
            let (larger, smaller) = if relation == "<" { (right, left) } else { (left, right) };
            Ok((AffineExpr::binary(AffineOp::Add, larger, smaller.negated()), relation == "="))
        })?;
        let (results, is_equality) = constraints.into_iter().unzip();
        Ok(IntegerSet { map: self.closed_map(variables, results)?, is_equality })
    }

    pub fn affine_expr(&mut self, variables: &mut Variables<'t>) -> Result<AffineExpr> {
        let mut sum = self.affine_term(variables)?;
        while let Some(sign) = ["+", "-"].into_iter().find(|sign| self.eat(sign)) {
            let term = self.affine_term(variables)?;
            sum = AffineExpr::binary(AffineOp::Add, sum, if sign == "-" { term.negated() } else { term });
            self.reach_depth(sum.depth())?;
        }
        Ok(sum)
    }

    fn closed_map(&self, variables: Variables, results: Vec<AffineExpr>) -> Result<AffineMap> {
        match variables.into_map(results) {
            (map, operands) if operands.is_empty() => Ok(map),
            (_, operands) => Err(Diagnostic::error("an attribute can't use an SSA value").at(operands[0].location)),
        }
    }

    fn variables(&mut self) -> Result<Variables<'t>> {
        let dims = self.list("()", Self::word)?;
        let symbols = if self.is_at("[") { self.list("[]", Self::word)? } else { Vec::new() };
        Ok(Variables { names: [dims, symbols], ..Variables::default() })
    }

    fn affine_term(&mut self, variables: &mut Variables<'t>) -> Result<AffineExpr> {
        use AffineOp::*;
        let operators = [("*", Mul), ("floordiv", FloorDiv), ("ceildiv", CeilDiv), ("mod", Mod)];
        let mut term = self.affine_factor(variables)?;
        while let Some((_, op)) = operators.into_iter().find(|(text, _)| self.eat(text)) {
            term = AffineExpr::binary(op, term, self.affine_factor(variables)?);
            self.reach_depth(term.depth())?;
        }
        Ok(term)
    }

    fn affine_factor(&mut self, variables: &mut Variables<'t>) -> Result<AffineExpr> {
        let variable = [AffineExpr::Dim, AffineExpr::Symbol];
        for (names, variable) in variables.names.iter().zip(variable) {
            if let Some(position) = names.iter().position(|name| self.is_at(name)) {
                self.advance();
                return Ok(variable(position));
            }
        }
        if self.kind() == Kind::Integer {
            return self.integer().map(AffineExpr::Const);
        }
        if self.eat("-") {
            return Ok(self.nested(|p| p.affine_factor(variables))?.negated());
        }
        if self.eat("(") {
            let inner = self.nested(|p| p.affine_expr(variables))?;
            return self.expect(")").map(|()| inner);
        }
        let is_symbol = self.eat("symbol");
        let operands = match (is_symbol, self.kind()) {
            (true, _) => self.list("()", Self::operand)?,
            (false, Kind::Value) => vec![self.operand()?],
            _ => Vec::new(),
        };
        let [operand] = operands[..] else { return Err(self.expected("a dimension, a symbol or an integer")) };
        let uses = &mut variables.uses[usize::from(is_symbol)];
        let position = uses.iter().position(|known| known.value == operand.value).unwrap_or(uses.len());
        if position == uses.len() {
            uses.push(operand);
        }
        Ok(variable[usize::from(is_symbol)](position))
    }
}
