//! Integer division by what is not a constant, which vectors do slowly.

use isobit_ir::nesting::{Nesting, one};
use isobit_ir::{Binary, Op, Predicate, Scalar, Value};

use super::forms::{Form, Forms, Stride};
use super::lanes::Lanes;
use crate::Rewrite;

/// Consecutive numbers mostly lie between the same two multiples of a divisor, and one division serves them all.
pub fn divides_once(forms: &Forms, dividend: Value, divisor: Value) -> bool {
    forms.form(dividend) == Form::Strided(Stride::Const(1)) && forms.is_uniform(divisor)
}

impl Lanes<'_, '_> {
    pub fn divide(&mut self, op: Binary, a: Value, b: Value) -> Value {
        if !divides_once(&self.plan.forms, a, b) {
            return self.divide_lanes(op, a, b);
        }
        self.r.count(Rewrite::DivideOnce);
        let (first, divisor, width) = (self.r.get(a), self.r.get(b), self.r.index(self.plan.lanes as i64));
        let (rest, limit) = (self.binary(Binary::RemU, first, divisor), self.index(i64::MAX / 2));
        let (end, larger) = (self.add(rest, width), self.binary(Binary::MaxU, first, divisor));
        let (is_small, stays_below) =
            (self.compare(Predicate::LeU, larger, limit), self.compare(Predicate::LeU, end, divisor));
        let is_simple = self.and(is_small, stays_below);
        self.branch(is_simple, |lanes, is_simple| {
            one(match op {
                _ if !is_simple => lanes.divide_lanes(op, a, b),
                Binary::DivS | Binary::DivU => {
                    let quotient = lanes.binary(Binary::DivU, first, divisor);
                    lanes.broadcast(quotient)
                }
                _ => {
                    let (rests, ty) = (lanes.broadcast(rest), lanes.vector_type(Scalar::I64));
                    let iota = lanes.op(Op::Iota, &[], ty);
                    lanes.add(rests, iota)
                }
            })
        })[0]
    }

    fn divide_lanes(&mut self, op: Binary, a: Value, b: Value) -> Value {
        let (element, a, b) = (self.r.old.ty(a).element(), self.vector(a), self.vector(b));
        if op != Binary::RemU {
            return self.binary(op, a, b);
        }
        // The quotient is often wanted too, and is then computed once.
        let unit = self.filled(element, 1);
        let (quotient, divisor) = (self.binary(Binary::DivU, a, b), self.binary(Binary::MaxU, b, unit));
        let whole = self.mul(quotient, divisor);
        self.sub(a, whole)
    }
}
