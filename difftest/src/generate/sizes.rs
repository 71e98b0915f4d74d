//! How a program's sizes relate, and what they make it cost.

use std::fmt;

use crate::dice::Dice;
use crate::draw::{large_size, small_size};

/// Equal dimensions have equal sizes in every call.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dim {
    Fixed(usize),
    /// A position in [`Sizes`].
    Dynamic(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rule {
    /// Drawn for each call.
    Free,
    Sum(Dim, Dim),
    Product(Dim, Dim),
    /// Known only to the running program.
    AtMost(Dim),
}

#[derive(Default)]
pub struct Sizes {
    rules: Vec<Rule>,
    /// For each op, the dimensions whose product is how many times it runs.
    costs: Vec<Vec<Dim>>,
    /// Whether the program is undefined on empty tensors.
    pub forbids_zero: bool,
}

/// The sizes of one call. Those known only at run time have their upper bound.
pub struct Assignment(Vec<usize>);

impl Default for Dim {
    fn default() -> Dim {
        Dim::Fixed(1)
    }
}

impl fmt::Display for Dim {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Dim::Fixed(size) = self { size.fmt(f) } else { f.write_str("?") }
    }
}

impl Sizes {
    pub fn dynamic(&mut self, rule: Rule) -> Dim {
        let is_determined = matches!(rule, Rule::Sum(..) | Rule::Product(..));
        Dim::Dynamic(self.rules.iter().position(|&other| is_determined && other == rule).unwrap_or_else(|| {
            self.rules.push(rule);
            self.rules.len() - 1
        }))
    }

    pub fn sum(&mut self, a: Dim, b: Dim) -> Dim {
        match (a, b) {
            (Dim::Fixed(a), Dim::Fixed(b)) => Dim::Fixed(a + b),
            (_, Dim::Fixed(0)) => a,
            _ => self.dynamic(Rule::Sum(a, b)),
        }
    }

    pub fn product(&mut self, a: Dim, b: Dim) -> Dim {
        match (a, b) {
            (Dim::Fixed(a), Dim::Fixed(b)) => Dim::Fixed(a * b),
            (Dim::Fixed(1), other) | (other, Dim::Fixed(1)) => other,
            _ => self.dynamic(Rule::Product(a, b)),
        }
    }

    pub fn rule(&self, dim: Dim) -> Option<Rule> {
        if let Dim::Dynamic(position) = dim { Some(self.rules[position]) } else { None }
    }

    /// Whether the size is known before the call, so that an input can have it.
    pub fn is_known(&self, dim: Dim) -> bool {
        match self.rule(dim) {
            None | Some(Rule::Free) => true,
            Some(Rule::Sum(a, b) | Rule::Product(a, b)) => self.is_known(a) && self.is_known(b),
            Some(Rule::AtMost(_)) => false,
        }
    }

    /// Whether the size is above 0 whenever all free ones are.
    pub fn is_positive(&self, dim: Dim) -> bool {
        self.is_known(dim) && self.assign(&vec![1; self.rules.len()]).of(dim) > 0
    }

    pub fn charge(&mut self, dims: Vec<Dim>) {
        self.costs.push(dims);
    }

    /// The cost of a call in which every free size is `size`.
    pub fn cost_at(&self, size: usize) -> usize {
        self.cost(&self.assign(&vec![size; self.rules.len()]))
    }

    /// Draws the free sizes, then lowers some until the call fits `budget`. With `is_large`, one starts out large.
    pub fn draw(&self, dice: &mut Dice, budget: usize, is_large: bool) -> Assignment {
        let least = usize::from(self.forbids_zero || is_large);
        let mut free: Vec<usize> = self.rules.iter().map(|_| small_size(dice).max(least)).collect();
        let mut order = dice.permutation(free.len());
        order.retain(|&position| self.rules[position] == Rule::Free);
        if let Some(&last) = order.last().filter(|_| is_large) {
            free[last] = large_size(dice);
        }
        for position in order {
            while free[position] > 2 && self.cost(&self.assign(&free)) > budget {
                free[position] = free[position] / dice.between(2, 4) + 1;
            }
        }
        self.assign(&free)
    }

    fn assign(&self, free: &[usize]) -> Assignment {
        let mut sizes = Assignment(Vec::new());
        for (rule, &drawn) in self.rules.iter().zip(free) {
            sizes.0.push(match *rule {
                Rule::Free => drawn,
                Rule::Sum(a, b) => sizes.of(a).saturating_add(sizes.of(b)),
                Rule::Product(a, b) => sizes.of(a).saturating_mul(sizes.of(b)),
                Rule::AtMost(bound) => sizes.of(bound),
            });
        }
        sizes
    }

    /// An empty axis counts as 1, since the loops around it still run.
    fn cost(&self, sizes: &Assignment) -> usize {
        let runs = |dims: &Vec<Dim>| dims.iter().map(|&dim| sizes.of(dim).max(1)).fold(1, usize::saturating_mul);
        self.costs.iter().map(runs).fold(0, usize::saturating_add)
    }
}

impl Assignment {
    pub fn of(&self, dim: Dim) -> usize {
        match dim {
            Dim::Fixed(size) => size,
            Dim::Dynamic(position) => self.0[position],
        }
    }
}
