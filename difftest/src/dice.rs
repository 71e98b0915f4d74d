//! Seeded random choices.

use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

/// A named algorithm, so that a seed means the same in every build.
pub struct Dice(Xoshiro256PlusPlus);

impl Dice {
    /// One of a seed's independent streams.
    pub fn new(seed: u64, stream: u64) -> Dice {
        let scrambled: u64 = Xoshiro256PlusPlus::seed_from_u64(seed).random();
        Dice(Xoshiro256PlusPlus::seed_from_u64(scrambled ^ stream))
    }

    pub fn bits(&mut self) -> u64 {
        self.0.random()
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.0.random_range(0..end)
    }

    pub fn between(&mut self, low: usize, high: usize) -> usize {
        self.0.random_range(low..=high)
    }

    /// A number in `[-1, 1)`.
    pub fn unit(&mut self) -> f64 {
        self.0.random_range(-1.0..1.0)
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn weighted<T: Copy>(&mut self, choices: &[(usize, T)]) -> T {
        let mut ticket = self.below(choices.iter().map(|(weight, _)| weight).sum());
        let wins = |(weight, _): &&(usize, T)| ticket.checked_sub(*weight).map(|rest| ticket = rest).is_none();
        choices.iter().find(wins).expect("the ticket is below the sum of the weights").1
    }

    /// One of `choices`, most often the last.
    pub fn recent<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        let last = *choices.last()?;
        Some(if self.percent(65) { last } else { self.pick(choices) })
    }

    pub fn permutation(&mut self, len: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..len).collect();
        order.shuffle(&mut self.0);
        order
    }

    /// Some of `0..len`, in order.
    pub fn subset(&mut self, len: usize, chance: usize) -> Vec<usize> {
        (0..len).filter(|_| self.percent(chance)).collect()
    }
}
