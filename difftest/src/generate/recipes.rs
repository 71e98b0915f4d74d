//! The table of recipes.

use super::{Generator, Language};

const ALL: &[Language] = &[Language::Mlir, Language::Upstream, Language::Iree];
const NOT_IREE: &[Language] = &[Language::Mlir, Language::Upstream];
const OURS: &[Language] = &[Language::Mlir];

type Recipe = fn(&mut Generator);

/// Each recipe's weight, and the languages that have its ops.
const RECIPES: &[(usize, &[Language], Recipe)] = &[
    (22, ALL, Generator::elementwise),
    (3, ALL, Generator::math_function),
    (3, ALL, Generator::broadcast),
    (12, ALL, Generator::reduction),
    (3, ALL, Generator::arg_reduction),
    (4, ALL, Generator::row_chain),
    (4, ALL, Generator::centring),
    (5, ALL, Generator::contraction),
    (8, ALL, Generator::scan),
    (6, ALL, Generator::gather),
    (4, ALL, Generator::reindex),
    (6, ALL, Generator::scatter),
    (5, ALL, Generator::compaction),
    (2, ALL, Generator::poke),
    (2, ALL, Generator::peek),
    (2, OURS, Generator::sort),
    (5, ALL, Generator::slice),
    (4, ALL, Generator::shift),
    (3, ALL, Generator::pad),
    (3, ALL, Generator::concat),
    (3, ALL, Generator::merge_axes),
    (3, ALL, Generator::split_axis),
    (2, ALL, Generator::reshape),
    (1, ALL, Generator::assemble),
    (1, ALL, Generator::cast),
    (5, ALL, Generator::carrying_loop),
    (2, ALL, Generator::while_loop),
    (2, ALL, Generator::conditional),
    (1, ALL, Generator::switch),
    (2, ALL, Generator::growing_loop),
    (3, ALL, Generator::row_loop),
    (2, ALL, Generator::inner_loop),
    (2, ALL, Generator::folding_loop),
    (1, OURS, Generator::assertion),
    (5, NOT_IREE, Generator::memref_updates),
    (3, ALL, Generator::named_product),
    (2, ALL, Generator::named_window),
    (2, ALL, Generator::named_elementwise),
    (3, ALL, Generator::named_layout),
    (1, ALL, Generator::named_reduce),
    (1, OURS, Generator::named_softmax),
    (2, NOT_IREE, Generator::tosa_elementwise),
    (2, NOT_IREE, Generator::tosa_reduction),
    (1, NOT_IREE, Generator::tosa_layout),
    (1, NOT_IREE, Generator::tosa_matmul),
];

impl Generator {
    pub fn apply_recipe(&mut self) {
        let available = RECIPES.iter().filter(|(_, languages, _)| languages.contains(&self.language));
        let choices: Vec<(usize, Recipe)> = available.map(|&(weight, _, recipe)| (weight, recipe)).collect();
        self.dice.weighted(&choices)(self);
    }
}
