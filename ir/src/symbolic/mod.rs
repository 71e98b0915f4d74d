//! What is known of the integers in a function: a canonical polynomial, constant bounds, and proofs of order.
//!
//! Integers wrap, so a value equals its polynomial modulo 2^64. Order is proved on true integers, and so only for
//! polynomials whose bounds show that they did not wrap.

mod interval;
mod monomial;
mod poly;
mod prove;

use cranelift_entity::SecondaryMap;
pub use interval::Interval;
pub use poly::Poly;
use rustc_hash::FxHashMap;

use crate::{Binary, Function, MAX_SIZE, Op, Scalar, Type, Value};

#[derive(Default)]
pub(crate) struct Symbols {
    /// Only for values that are not atoms.
    polys: SecondaryMap<Value, Option<Poly>>,
    intervals: SecondaryMap<Value, Option<Interval>>,
    /// The start and end of each loop index.
    loop_bounds: FxHashMap<Value, (Value, Value)>,
    /// Polynomials that are not negative at the point being built.
    pub facts: Vec<Poly>,
}

impl Symbols {
    pub fn poly(&self, value: Value) -> Poly {
        self.polys[value].clone().unwrap_or_else(|| Poly::atom(value))
    }

    /// A polynomial that equals `value` as a true integer.
    pub fn exact_poly(&self, func: &Function, value: Value) -> Poly {
        let poly = self.polys[value].as_ref().filter(|poly| self.poly_interval(func, poly).fits(Scalar::I64));
        poly.cloned().unwrap_or_else(|| Poly::atom(value))
    }

    pub fn interval(&self, func: &Function, value: Value) -> Interval {
        self.intervals[value].unwrap_or_else(|| Interval::of_type(func.ty(value).element()))
    }

    pub fn poly_interval(&self, func: &Function, poly: &Poly) -> Interval {
        poly.terms().iter().fold(Interval::point(0), |sum, (monomial, coefficient)| {
            let factors = monomial.iter().map(|&atom| self.interval(func, atom));
            sum.plus(factors.fold(Interval::point(*coefficient), Interval::times))
        })
    }

    /// The polynomial of an `i64` sum, difference or product.
    pub fn poly_of_binary(&self, op: Binary, a: Value, b: Value) -> Option<Poly> {
        self.poly(a).apply(op, &self.poly(b))
    }

    pub fn declare_size(&mut self, value: Value) {
        self.intervals[value] = Some(Interval::new(0, MAX_SIZE));
    }

    pub fn declare_index(&mut self, func: &Function, index: Value, start: Value, end: Value, is_axis: bool) {
        let (low, high) = (self.interval(func, start).low, self.interval(func, end).high);
        let high = if is_axis { high.min(MAX_SIZE.into()) } else { high };
        self.intervals[index] = Some(Interval::new(low, (high - 1).max(low)));
        self.loop_bounds.insert(index, (start, end));
        // The body runs, so the range is not empty.
        let extent = self.exact_poly(func, end).minus(&self.exact_poly(func, start));
        self.facts.extend(extent.and_then(|extent| extent.offset(-1)).filter(|fact| fact.as_constant().is_none()));
    }

    /// Records what the definition of a new value says about it.
    pub fn define(&mut self, func: &Function, value: Value) {
        let (Type::Scalar(ty), Some(inst)) = (func.ty(value), func.producer(value)) else { return };
        if ty.is_float() {
            return;
        }
        if ty == Scalar::I64 {
            self.polys[value] = match (&inst.op, &inst.operands[..]) {
                (Op::Const(bits), _) => Some(Poly::constant(*bits as i64)),
                (Op::Binary(op), &[a, b]) => self.poly_of_binary(*op, a, b),
                _ => None,
            };
        }
        let of = |operand: Value| self.interval(func, operand);
        let interval = match (&inst.op, &inst.operands[..]) {
            (Op::Const(bits), _) => Some(Interval::point(ty.signed(*bits))),
            (Op::Binary(op), &[a, b]) => Interval::of_binary(*op, of(a), of(b)),
            (Op::Cast(cast), &[a]) => Interval::of_cast(*cast, func.ty(a).element(), of(a)),
            (Op::Select, &[_, a, b]) => Some(of(a).union(of(b))),
            (Op::Dim(_) | Op::ArgMax, _) => Some(Interval::new(0, MAX_SIZE)),
            (Op::Threads, _) => Some(Interval::new(1, u32::MAX)),
            _ => None,
        };
        self.intervals[value] = interval.filter(|interval| interval.fits(ty));
    }
}
