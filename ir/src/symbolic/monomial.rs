//! Products of atoms.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::ops::Deref;

use crate::Value;

pub const MAX_DEGREE: usize = 8;

/// A product of atoms, in ascending order. An atom is any value that is not itself a sum or a product.
///
/// Proofs copy terms all the time, so this is a plain array.
#[derive(Clone, Copy, Debug)]
pub struct Monomial {
    atoms: [Value; MAX_DEGREE],
    degree: usize,
}

impl Monomial {
    pub(super) fn one() -> Monomial {
        Monomial { atoms: [Value::from_u32(0); MAX_DEGREE], degree: 0 }
    }

    pub(super) fn atom(value: Value) -> Monomial {
        Monomial { atoms: [value; MAX_DEGREE], degree: 1 }
    }

    pub(super) fn times(mut self, other: &Monomial) -> Option<Monomial> {
        for &atom in other.iter() {
            *self.atoms.get_mut(self.degree)? = atom;
            self.degree += 1;
        }
        self.atoms[..self.degree].sort_unstable();
        Some(self)
    }

    /// The quotient, if it has all of these factors.
    pub(super) fn without(mut self, factors: &Monomial) -> Option<Monomial> {
        for factor in factors.iter() {
            let position = self.iter().position(|atom| atom == factor)?;
            self.degree -= 1;
            (position..self.degree).for_each(|later| self.atoms[later] = self.atoms[later + 1]);
        }
        Some(self)
    }
}

impl Deref for Monomial {
    type Target = [Value];

    fn deref(&self) -> &[Value] {
        &self.atoms[..self.degree]
    }
}

impl PartialEq for Monomial {
    fn eq(&self, other: &Monomial) -> bool {
        **self == **other
    }
}

impl Eq for Monomial {}

impl PartialOrd for Monomial {
    fn partial_cmp(&self, other: &Monomial) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Monomial {
    fn cmp(&self, other: &Monomial) -> Ordering {
        (**self).cmp(other)
    }
}

impl Hash for Monomial {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (**self).hash(state);
    }
}
