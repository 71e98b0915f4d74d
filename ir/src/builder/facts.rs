//! Checks, and what they and branches teach about the code after them.

use std::sync::Arc;

use super::Builder;
use crate::symbolic::{Interval, Poly};
use crate::{Binary, Op, Predicate, Type, Value, Values};

impl Builder {
    /// Ends the call with `message` unless `condition` holds. Each `{}` in it stands for the next of `values`.
    pub fn assert(&mut self, condition: Value, message: impl Into<Arc<str>>, values: &[Value]) {
        let condition = self.resolve(condition);
        let is_checked = self.asserted.get(&condition).is_some_and(|&region| self.depths[region].is_some());
        if is_checked || self.const_bits(condition) == Some(1) {
            return;
        }
        let mut operands = self.resolve_all(values);
        operands.insert(0, condition);
        self.append(self.depth(), Op::Assert(message.into()), &operands, &[], &[]);
        let depth = self.depth();
        self.scopes[depth].is_guarded = true;
        self.asserted.insert(condition, self.scope().region);
        // The ops that compute an element are later sorted among its loops by what they depend on, so one that
        // leaned on another's check could end up before it.
        if !self.computes_elements() {
            self.assume(condition, true);
        }
    }

    /// The simplest value that is known to equal `value` here.
    pub fn resolve(&self, mut value: Value) -> Value {
        while let Some(&simpler) = self.aliases.get(&value) {
            value = simpler;
        }
        value
    }

    pub fn resolve_all(&self, values: &[Value]) -> Values {
        values.iter().map(|&value| self.resolve(value)).collect()
    }

    /// Constant bounds on an integer, read as signed.
    pub fn interval(&self, value: Value) -> Interval {
        self.symbols.interval(self, value)
    }

    /// An `i64` as a polynomial, modulo 2^64.
    pub fn poly(&self, value: Value) -> Poly {
        self.symbols.poly(self.resolve(value))
    }

    /// Whether `a + slack <= b` is known here, for signed integers.
    pub fn proves_at_most(&self, a: Value, slack: i64, b: Value) -> bool {
        self.interval(a).high + i128::from(slack) <= self.interval(b).low
            || self.ty(a) == Type::INDEX && self.symbols.proves_at_most(self, a, slack, b)
    }

    pub fn proves_nonnegative(&self, value: Value) -> bool {
        self.interval(value).is_nonnegative()
            || self.ty(value) == Type::INDEX
                && self.symbols.proves_nonnegative(self, &self.symbols.exact_poly(self, value))
    }

    /// Takes `condition` to have this truth for the rest of the open region.
    pub fn assume(&mut self, condition: Value, truth: bool) {
        let mut pending = vec![(condition, truth)];
        while let Some((condition, truth)) = pending.pop() {
            if self.const_bits(self.resolve(condition)).is_some() {
                continue;
            }
            let known = self.bool(truth);
            self.alias(condition, known);
            match (self.definition(condition), truth) {
                (Some((Op::Binary(Binary::And), &[a, b])), true) | (Some((Op::Binary(Binary::Or), &[a, b])), false) => {
                    pending.extend([(a, truth), (b, truth)]);
                }
                (Some((&Op::Compare(predicate), &[a, b])), _) if self.ty(a) == Type::INDEX => {
                    if matches!((predicate, truth), (Predicate::Eq, true) | (Predicate::Ne, false)) {
                        self.alias(a, b);
                    }
                    self.add_order_facts(predicate, truth, a, b);
                }
                _ => pending.extend(self.negated(condition).map(|inner| (inner, !truth))),
            }
        }
    }

    pub(super) fn add_order_facts(&mut self, predicate: Predicate, truth: bool, a: Value, b: Value) {
        let zero = self.index(0);
        match (predicate, truth) {
            (Predicate::Eq, true) | (Predicate::Ne, false) => {
                self.add_fact(a, 0, b);
                self.add_fact(b, 0, a);
            }
            (Predicate::Eq, false) | (Predicate::Ne, true) if self.proves_at_most(b, 0, a) => self.add_fact(b, 1, a),
            (Predicate::LtS | Predicate::LeS, true) => self.add_fact(a, (predicate == Predicate::LtS).into(), b),
            (Predicate::LtS | Predicate::LeS, false) => self.add_fact(b, (predicate == Predicate::LeS).into(), a),
            (Predicate::LtU | Predicate::LeU, true) if self.proves_nonnegative(b) => {
                self.add_fact(zero, 0, a);
                self.add_fact(a, (predicate == Predicate::LtU).into(), b);
            }
            _ => {}
        }
    }

    /// Records `a + slack <= b`.
    fn add_fact(&mut self, a: Value, slack: i64, b: Value) {
        let difference = self.symbols.exact_poly(self, b).minus(&self.symbols.exact_poly(self, a));
        self.symbols.facts.extend(difference.and_then(|poly| poly.offset(-slack)));
    }

    /// Lets a constant, or else the older value, stand for both.
    pub(super) fn alias(&mut self, a: Value, b: Value) {
        let age = |value: Value| (self.const_bits(value).is_none(), value);
        let (a, b) = (self.resolve(a), self.resolve(b));
        let (simpler, other) = if age(a) < age(b) { (a, b) } else { (b, a) };
        // Two different constants mean that this code is never reached.
        if simpler != other && self.const_bits(other).is_none() {
            self.aliases.insert(other, simpler);
            let depth = self.depth();
            self.scopes[depth].aliased.push(other);
        }
    }
}
