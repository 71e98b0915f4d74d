//! Polynomials over `i64` values: the canonical form of sizes and indices.

use std::cmp::Ordering;

use super::monomial::{MAX_DEGREE, Monomial};
use crate::{Binary, Function, Op, Type, Value};

/// A sum of products, with sorted terms and no zero coefficient, so that equal polynomials compare equal.
/// Operations give `None` rather than overflow a coefficient or grow past a few terms.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Poly(Vec<(Monomial, i64)>);

const MAX_TERMS: usize = 16;

impl Poly {
    pub fn constant(value: i64) -> Poly {
        Poly(if value == 0 { Vec::new() } else { vec![(Monomial::one(), value)] })
    }

    pub fn atom(value: Value) -> Poly {
        Poly(vec![(Monomial::atom(value), 1)])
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
        let mut fits = true;
        terms.dedup_by(|(monomial, coefficient), (earlier, sum)| {
            let is_like = monomial == earlier;
            if is_like {
                let (total, overflows) = sum.overflowing_add(*coefficient);
                (*sum, fits) = (total, fits && !overflows);
            }
            is_like
        });
        terms.retain(|&(_, coefficient)| coefficient != 0);
        (fits && terms.len() <= MAX_TERMS).then_some(Poly(terms))
    }

    /// `self + factor * others`, by merging the sorted terms.
    fn plus_multiple(&self, factor: i64, others: &[(Monomial, i64)]) -> Option<Poly> {
        let (mut own, mut terms) = (&self.0[..], Vec::with_capacity(self.0.len() + others.len()));
        for &(monomial, coefficient) in others {
            let mut sum = coefficient.checked_mul(factor)?;
            while let [term, rest @ ..] = own {
                match term.0.cmp(&monomial) {
                    Ordering::Less => terms.push(*term),
                    Ordering::Equal => sum = sum.checked_add(term.1)?,
                    Ordering::Greater => break,
                }
                own = rest;
            }
            if sum != 0 {
                terms.push((monomial, sum));
            }
        }
        terms.extend_from_slice(own);
        (terms.len() <= MAX_TERMS).then_some(Poly(terms))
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
        self.plus_multiple(1, &other.0)
    }

    pub fn minus(&self, other: &Poly) -> Option<Poly> {
        self.plus_multiple(-1, &other.0)
    }

    pub fn offset(&self, constant: i64) -> Option<Poly> {
        self.plus_multiple(constant, &[(Monomial::one(), 1)])
    }

    pub fn scaled(&self, factor: i64) -> Option<Poly> {
        Poly::default().plus_multiple(factor, &self.0)
    }

    /// `self + factor * other`.
    pub(super) fn plus_scaled(&self, factor: i64, other: &Poly) -> Option<Poly> {
        self.plus_multiple(factor, &other.0)
    }

    pub fn times(&self, other: &Poly) -> Option<Poly> {
        if let Some(factor) = self.as_constant() {
            return other.scaled(factor);
        }
        let mut terms = Vec::with_capacity(self.0.len() * other.0.len());
        for (left, a) in &self.0 {
            for (right, b) in &other.0 {
                terms.push((left.times(right)?, a.checked_mul(*b)?));
            }
        }
        Poly::from_terms(terms)
    }

    /// Writes `self` as `quotient * divisor + rest`. A constant term is divided with remainder by a constant; any
    /// other goes whole to one side.
    pub fn split(&self, divisor: &Poly) -> Option<(Poly, Poly)> {
        let [(factors, scale)] = &divisor.0[..] else { return self.long_division(divisor) };
        self.split_by_term(factors, *scale)
    }

    fn split_by_term(&self, factors: &Monomial, scale: i64) -> Option<(Poly, Poly)> {
        // The rest keeps the order of the terms.
        let (mut quotient, mut rest) = (Vec::new(), Vec::with_capacity(self.0.len()));
        for &(monomial, coefficient) in &self.0 {
            let remainder = coefficient.checked_rem_euclid(scale)?;
            match monomial.without(factors) {
                Some(others) if remainder == 0 || monomial.is_empty() => {
                    quotient.push((others, coefficient.div_euclid(scale)));
                    rest.extend((remainder != 0).then_some((monomial, remainder)));
                }
                _ => rest.push((monomial, coefficient)),
            }
        }
        Some((Poly::from_terms(quotient)?, Poly(rest)))
    }

    /// Takes multiples of a divisor of several terms off, while its highest term divides one of the rest's.
    fn long_division(&self, divisor: &Poly) -> Option<(Poly, Poly)> {
        let highest = divisor.0.iter().max_by_key(|(monomial, _)| (monomial.len(), monomial))?;
        let (mut quotient, mut rest) = (Poly::default(), self.clone());
        for _ in 0..=MAX_DEGREE {
            let (part, _) = rest.split_by_term(&highest.0, highest.1)?;
            if part.0.is_empty() {
                break;
            }
            (quotient, rest) = (quotient.plus(&part)?, rest.minus(&part.times(divisor)?)?);
        }
        Some((quotient, rest))
    }

    /// Writes `self` as `coefficient * atom + rest`, if neither part then holds the atom.
    pub fn linear_in(&self, atom: Value) -> Option<(Poly, Poly)> {
        self.split_by_term(&Monomial::atom(atom), 1)
            .filter(|(coefficient, _)| coefficient.atoms().all(|other| other != atom))
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn random_poly(random: &mut StdRng) -> Poly {
        (0..random.random_range(0..4)).fold(Poly::default(), |sum, _| {
            let coefficient = Poly::constant(random.random_range(-4..5));
            let atoms = (0..random.random_range(0..3)).map(|_| Poly::atom(Value::from_u32(random.random_range(0..3))));
            sum.plus(&atoms.fold(coefficient, |term, atom| term.times(&atom).unwrap())).unwrap()
        })
    }

    /// Also checks that the form is canonical.
    fn evaluate(poly: &Poly) -> i64 {
        assert!(poly.0.is_sorted_by(|a, b| a.0 < b.0), "{poly:?}");
        assert!(poly.0.iter().all(|(atoms, coefficient)| atoms.is_sorted() && *coefficient != 0), "{poly:?}");
        let value = |atom: &Value| [7, -11, 13][atom.as_u32() as usize];
        poly.0.iter().map(|(atoms, coefficient)| coefficient * atoms.iter().map(value).product::<i64>()).sum()
    }

    #[test]
    fn arithmetic_agrees_with_that_on_integers() {
        let mut random = StdRng::seed_from_u64(0);
        for _ in 0..5000 {
            let (a, b) = (random_poly(&mut random), random_poly(&mut random));
            let (x, y) = (evaluate(&a), evaluate(&b));
            let results = [a.plus(&b), a.minus(&b), a.times(&b), a.offset(5), a.scaled(0)];
            assert_eq!(results.map(|result| evaluate(&result.unwrap())), [x + y, x - y, x * y, x + 5, 0]);
            if let Some((quotient, rest)) = a.split(&b) {
                assert_eq!(evaluate(&quotient) * y + evaluate(&rest), x, "{a:?} by {b:?}");
            }
        }
    }

    #[test]
    fn what_would_overflow_or_grow_is_refused() {
        let (x, largest) = (Poly::atom(Value::from_u32(0)), Poly::constant(i64::MAX));
        assert_eq!([largest.offset(1), largest.scaled(2), x.minus(&Poly::constant(i64::MIN))], [None, None, None]);
        let powers = std::iter::successors(Some(x.clone()), |power| power.times(&x));
        assert_eq!(powers.count(), MAX_DEGREE);
    }
}
