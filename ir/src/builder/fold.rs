//! Simplification of scalar ops. Each rule keeps every bit, other than those of a computed NaN.

use super::Builder;
use crate::scalar::fma;
use crate::{Binary, Cast, Op, Predicate, Scalar, Type, Value};

impl Builder {
    /// Puts the operands of an op that commutes in one order, with a constant last.
    pub(super) fn order_operands(&self, op: &Op, operands: &mut [Value]) {
        let commutes = match op {
            Op::Binary(op) => op.is_combiner(),
            Op::Compare(predicate) => matches!(predicate, Predicate::Eq | Predicate::Ne),
            _ => false,
        };
        if commutes {
            operands.sort_unstable_by_key(|&value| (self.const_bits(value).is_some(), value));
        }
    }

    pub(super) fn fold(&mut self, op: &Op, operands: &[Value], ty: Type) -> Option<Value> {
        if let Some(bits) = self.evaluate(op, operands, ty) {
            return Some(self.constant(ty.element(), bits));
        }
        match (op, operands) {
            (Op::Select, &[condition, a, b]) => self.fold_select(condition, a, b),
            (Op::Binary(op), &[a, b]) if ty.is_scalar() => self.fold_binary(*op, a, b, ty.element()),
            (Op::Compare(predicate), &[a, b]) if ty.is_scalar() => self.fold_compare(*predicate, a, b),
            (Op::Cast(cast), &[a]) => self.fold_cast(*cast, a, ty),
            _ => self.fold_tensor(op, operands),
        }
    }

    fn evaluate(&self, op: &Op, operands: &[Value], ty: Type) -> Option<u64> {
        let from = self.ty(*operands.first()?).element();
        let bits = |position: usize| self.const_bits(operands[position]);
        Some(match op {
            Op::Unary(op) => op.apply(from, bits(0)?),
            Op::Binary(op) => op.apply(from, bits(0)?, bits(1)?),
            Op::Compare(predicate) => predicate.apply(from, bits(0)?, bits(1)?).into(),
            Op::Cast(cast) => cast.apply(from, ty.element(), bits(0)?),
            Op::Fma => fma(from, bits(0)?, bits(1)?, bits(2)?),
            _ => return None,
        })
    }

    fn fold_binary(&mut self, op: Binary, a: Value, b: Value, ty: Scalar) -> Option<Value> {
        use Binary::*;
        let right = self.const_bits(b);
        if right.is_some() && right == op.identity(ty) && !matches!(op, MinNumF | MaxNumF) {
            return Some(a);
        }
        if ty == Scalar::I64
            && let Some(poly) = self.symbols.poly_of_binary(op, a, b)
        {
            let known = poly.as_atom().or_else(|| self.made_polys.get(&poly).copied());
            let constant = poly.as_constant().map(|value| self.index(value));
            if let Some(value) = constant.or(known.filter(|&value| self.is_visible(value))) {
                return Some(value);
            }
        }
        match (op, right) {
            (Sub | Shl | ShrS | ShrU | SubF, Some(0)) | (DivS | DivU, Some(1)) => Some(a),
            (DivF, Some(bits)) if bits == ty.float_bits(1.0) => Some(a),
            (Mul | And, Some(0)) => Some(b),
            (Or, Some(bits)) if bits == ty.wrap(u64::MAX) => Some(b),
            (RemS | RemU, Some(1)) => Some(self.constant(ty, 0)),
            (Shl, Some(shift @ ..62)) if ty == Scalar::I64 => Some(self.mul_const(a, 1 << shift)),
            (Xor, Some(1)) if ty == Scalar::I1 => self.fold_not(a),
            (And | Or | MinU | MaxU, _) if a == b => Some(a),
            (Sub | Xor, _) if a == b => Some(self.constant(ty, 0)),
            (MinS | MaxS, _) if self.proves_at_most(a, 0, b) => Some(if op == MinS { a } else { b }),
            (MinS | MaxS, _) if self.proves_at_most(b, 0, a) => Some(if op == MinS { b } else { a }),
            (DivS | RemS, _) if self.proves_nonnegative(a) && self.proves_nonnegative(b) => {
                Some(self.binary(if op == DivS { DivU } else { RemU }, a, b))
            }
            (DivU | RemU, _) if ty == Scalar::I64 && self.proves_nonnegative(a) => {
                let (dividend, divisor) = (self.symbols.exact_poly(self, a), self.symbols.exact_poly(self, b));
                let (quotient, rest) = self.divide_polys(&dividend, &divisor)?;
                self.materialize(if op == DivU { &quotient } else { &rest })
            }
            _ => None,
        }
    }

    /// The condition that `value` is the negation of.
    pub fn negated(&self, value: Value) -> Option<Value> {
        let (Op::Binary(Binary::Xor), &[inner, ones]) = self.definition(value)? else { return None };
        (self.ty(value) == Type::BOOL && self.const_bits(ones) == Some(1)).then_some(inner)
    }

    fn fold_not(&mut self, condition: Value) -> Option<Value> {
        use Predicate::*;
        let Some((&Op::Compare(predicate), &[a, b])) = self.definition(condition) else {
            return self.negated(condition);
        };
        let opposites = [(Eq, Ne), (EqF, NeF), (LtS, LeS), (LtU, LeU)];
        let (first, second) =
            opposites.into_iter().find(|&(first, second)| predicate == first || predicate == second)?;
        Some(self.compare(if predicate == first { second } else { first }, b, a))
    }

    fn fold_compare(&mut self, predicate: Predicate, a: Value, b: Value) -> Option<Value> {
        use Predicate::*;
        if predicate.is_float() {
            return None;
        }
        if a == b {
            return Some(self.bool(matches!(predicate, Eq | LeS | LeU)));
        }
        if matches!(predicate, Eq | Ne) {
            if self.proves_at_most(a, 1, b) || self.proves_at_most(b, 1, a) {
                return Some(self.bool(predicate == Ne));
            }
            let flag = match self.definition(a) {
                Some((Op::Cast(Cast::ExtU), &[flag])) => flag,
                _ => a,
            };
            let wanted = self.const_bits(b).filter(|&bits| bits <= 1 && self.ty(flag) == Type::BOOL)?;
            return Some(if (wanted == 1) == (predicate == Eq) { flag } else { self.not(flag) });
        }
        // Unsigned order is signed order while neither side is negative, and a true result needs only the left.
        let is_signed = matches!(predicate, LtS | LeS);
        let slack = i64::from(matches!(predicate, LtS | LtU));
        if self.proves_at_most(a, slack, b) && (is_signed || self.proves_nonnegative(a)) {
            return Some(self.bool(true));
        }
        if !is_signed && self.interval(a).high < 0 && self.interval(b).is_nonnegative() {
            return Some(self.bool(false));
        }
        (self.proves_at_most(b, 1 - slack, a) && (is_signed || self.proves_nonnegative(b))).then(|| self.bool(false))
    }

    fn fold_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(bits) = self.const_bits(condition) {
            return Some(if bits == 1 { a } else { b });
        }
        if let Some(inner) = self.negated(condition) {
            return Some(self.select(inner, b, a));
        }
        match (self.const_bits(a), self.const_bits(b)) {
            _ if a == b => return Some(a),
            (Some(1), _) if self.ty(a) == Type::BOOL => return Some(self.or(condition, b)),
            (_, Some(0)) if self.ty(a) == Type::BOOL => return Some(self.and(condition, a)),
            (Some(1), Some(0)) if !self.ty(a).element().is_float() => {
                return Some(self.cast(Cast::ExtU, condition, self.ty(a).element()));
            }
            _ => {}
        }
        let (&Op::Compare(predicate), &[x, y]) = self.definition(condition)? else { return None };
        match predicate {
            Predicate::LtS | Predicate::LeS if (x, y) == (a, b) => Some(self.binary(Binary::MinS, a, b)),
            Predicate::LtS | Predicate::LeS if (x, y) == (b, a) => Some(self.binary(Binary::MaxS, a, b)),
            Predicate::Eq | Predicate::Ne if self.ty(x) == Type::INDEX && self.ty(a) == Type::INDEX => {
                // If both choices agree whenever `x == y`, the other one is always right.
                let fact_count = self.symbols.facts.len();
                self.add_order_facts(Predicate::Eq, true, x, y);
                let agree = self.proves_at_most(a, 0, b) && self.proves_at_most(b, 0, a);
                self.symbols.facts.truncate(fact_count);
                agree.then_some(if predicate == Predicate::Eq { b } else { a })
            }
            _ => None,
        }
    }

    fn fold_cast(&mut self, cast: Cast, a: Value, ty: Type) -> Option<Value> {
        if self.ty(a) == ty {
            return Some(a);
        }
        let (from, to) = (self.ty(a).element(), ty.element());
        if cast == Cast::ExtS && ty.is_scalar() && self.interval(a).is_nonnegative() {
            return Some(self.cast(Cast::ExtU, a, to));
        }
        let (&Op::Cast(inner), &[source]) = self.definition(a)? else { return None };
        match (cast, inner) {
            (Cast::Bits, Cast::Bits) | (Cast::ExtS, Cast::ExtS) | (Cast::Trunc, Cast::Trunc) => {
                Some(self.cast(cast, source, to))
            }
            (Cast::ExtU | Cast::ExtS, Cast::ExtU) => Some(self.cast(Cast::ExtU, source, to)),
            (Cast::Trunc, Cast::ExtS | Cast::ExtU) => Some(self.resize(source, to, inner == Cast::ExtS)),
            (Cast::ExtS | Cast::ExtU, Cast::Trunc) if ty.is_scalar() => {
                let range = self.interval(source);
                (range.fits(from) && (cast == Cast::ExtS || range.is_nonnegative()))
                    .then(|| self.resize(source, to, true))
            }
            _ => None,
        }
    }
}
