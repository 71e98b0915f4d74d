//! Polynomials over `i64` values: the canonical form of sizes and indices.

use smallvec::SmallVec;

use crate::{Binary, Function, Op, Type, Value};

/// A product of atoms, in ascending order. An atom is any value that is not itself a sum or a product.
pub type Monomial = SmallVec<[Value; 3]>;

/// A sum of products, with sorted terms and no zero coefficient, so that equal polynomials compare equal.
/// Operations give `None` rather than overflow a coefficient or grow past a few terms.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Poly(Vec<(Monomial, i64)>);

const MAX_TERMS: usize = 16;
const MAX_DEGREE: usize = 8;

impl Poly {
    pub fn constant(value: i64) -> Poly {
        Poly(if value == 0 { Vec::new() } else { vec![(Monomial::new(), value)] })
    }

    pub fn atom(value: Value) -> Poly {
        Poly(vec![(Monomial::from_slice(&[value]), 1)])
    }

    /// An `i64` of a finished function, modulo 2^64, looking a few ops deep.
    pub fn of(func: &Function, value: Value) -> Poly {
        fn expand(func: &Function, value: Value, depth: u32) -> Poly {
            let expanded = match func.definition(value).filter(|_| func.ty(value) == Type::INDEX) {
                Some((Op::Const(bits), _)) => Some(Poly::constant(*bits as i64)),
                Some((Op::Binary(op @ (Binary::Add | Binary::Sub | Binary::Mul)), &[a, b])) if depth > 0 => {
                    expand(func, a, depth - 1).apply(*op, &expand(func, b, depth - 1))
                }
                _ => None,
            };
            expanded.unwrap_or_else(|| Poly::atom(value))
        }
        expand(func, value, 8)
    }

    pub(super) fn apply(&self, op: Binary, other: &Poly) -> Option<Poly> {
        match op {
            Binary::Add => self.plus(other),
            Binary::Sub => self.minus(other),
            Binary::Mul => self.times(other),
            _ => None,
        }
    }

    fn from_terms(mut terms: Vec<(Monomial, i64)>) -> Option<Poly> {
        terms.sort_unstable();
        let mut merged: Vec<(Monomial, i64)> = Vec::with_capacity(terms.len());
        for (monomial, coefficient) in terms {
            match merged.last_mut() {
                Some((last, sum)) if *last == monomial => *sum = sum.checked_add(coefficient)?,
                _ => merged.push((monomial, coefficient)),
            }
        }
        merged.retain(|&(_, coefficient)| coefficient != 0);
        let is_small = merged.len() <= MAX_TERMS && merged.iter().all(|(monomial, _)| monomial.len() <= MAX_DEGREE);
        is_small.then_some(Poly(merged))
    }

    pub fn terms(&self) -> &[(Monomial, i64)] {
        &self.0
    }

    pub fn atoms(&self) -> impl Iterator<Item = Value> {
        self.0.iter().flat_map(|(monomial, _)| monomial.iter().copied())
    }

    pub fn as_constant(&self) -> Option<i64> {
        match &self.0[..] {
            [] => Some(0),
            [(monomial, value)] if monomial.is_empty() => Some(*value),
            _ => None,
        }
    }

    pub fn as_atom(&self) -> Option<Value> {
        match &self.0[..] {
            [(monomial, 1)] if monomial.len() == 1 => Some(monomial[0]),
            _ => None,
        }
    }

    pub fn plus(&self, other: &Poly) -> Option<Poly> {
        Poly::from_terms(self.0.iter().chain(&other.0).cloned().collect())
    }

    pub fn minus(&self, other: &Poly) -> Option<Poly> {
        self.plus(&other.scaled(-1)?)
    }

    pub fn offset(&self, constant: i64) -> Option<Poly> {
        self.plus(&Poly::constant(constant))
    }

    pub fn scaled(&self, factor: i64) -> Option<Poly> {
        self.times(&Poly::constant(factor))
    }

    pub fn times(&self, other: &Poly) -> Option<Poly> {
        let mut terms = Vec::with_capacity(self.0.len() * other.0.len());
        for (left, a) in &self.0 {
            for (right, b) in &other.0 {
                let mut monomial: Monomial = left.iter().chain(right).copied().collect();
                monomial.sort_unstable();
                terms.push((monomial, a.checked_mul(*b)?));
            }
        }
        Poly::from_terms(terms)
    }

    /// Writes `self` as `quotient * divisor + rest`. A constant term is divided with remainder by a constant; any
    /// other goes whole to one side.
    pub fn split(&self, divisor: &Poly) -> Option<(Poly, Poly)> {
        let [(factors, scale)] = &divisor.0[..] else { return self.long_division(divisor) };
        let (mut quotient, mut rest) = (Vec::new(), Vec::new());
        for (monomial, coefficient) in &self.0 {
            let remainder = coefficient.checked_rem_euclid(*scale)?;
            match without(monomial, factors) {
                Some(others) if remainder == 0 || monomial.is_empty() => {
                    quotient.push((others, coefficient.div_euclid(*scale)));
                    rest.push((Monomial::new(), remainder));
                }
                _ => rest.push((monomial.clone(), *coefficient)),
            }
        }
        Some((Poly::from_terms(quotient)?, Poly::from_terms(rest)?))
    }

    /// Takes multiples of a divisor of several terms off, while its highest term divides one of the rest's.
    fn long_division(&self, divisor: &Poly) -> Option<(Poly, Poly)> {
        let highest = Poly(vec![divisor.0.iter().max_by_key(|(monomial, _)| (monomial.len(), monomial))?.clone()]);
        let (mut quotient, mut rest) = (Poly::default(), self.clone());
        for _ in 0..=MAX_DEGREE {
            let (part, _) = rest.split(&highest)?;
            if part.0.is_empty() {
                break;
            }
            (quotient, rest) = (quotient.plus(&part)?, rest.minus(&part.times(divisor)?)?);
        }
        Some((quotient, rest))
    }

    /// Writes `self` as `coefficient * atom + rest`, if neither part then holds the atom.
    pub fn linear_in(&self, atom: Value) -> Option<(Poly, Poly)> {
        self.split(&Poly::atom(atom)).filter(|(coefficient, _)| coefficient.atoms().all(|other| other != atom))
    }
}

fn without(monomial: &Monomial, factors: &Monomial) -> Option<Monomial> {
    let mut others = monomial.clone();
    for factor in factors {
        others.remove(others.iter().position(|atom| atom == factor)?);
    }
    Some(others)
}
