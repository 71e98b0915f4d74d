//! Generates well-typed source programs, and arguments that fit them.
//!
//! A program is a few [recipes](recipes) applied to what earlier ones made. To cover more of a dialect, write a
//! recipe and add its row.

mod control;
mod emit;
mod extensions;
mod fixed_point;
mod indexing;
mod layers;
mod layout;
mod memrefs;
mod named;
mod onnx;
mod operands;
mod recipes;
mod scalars;
mod sizes;
mod structured;
mod sweeps;
mod tosa;
mod tosa_shapes;
mod types;

use isobit_ir::{DType, named};
use isobit_runtime::Tensor;
use serde::{Deserialize, Serialize};
use sizes::{Assignment, Dim, Sizes};
use types::{Kind, Val};

use crate::case::{Call, Case};
use crate::dice::Dice;
use crate::draw::{self, Mood};
use crate::program::{Block, Program};

/// Calls per program. Other compilers get half as many.
const CALLS: usize = 8;
/// The most scalar ops in an ordinary call, and in one of the large ones.
const BUDGET: usize = 20_000;
const LARGE_BUDGET: usize = 400_000;
/// Other compilers get their arguments as text.
const PORTABLE_BUDGET: usize = 4_000;

named! {
    /// The language of generated programs.
    #[derive(Serialize, Deserialize)]
    Language {
        /// Everything that isobit reads, with the behaviour that it gives to what MLIR leaves undefined.
        Mlir = "mlir",
        /// Upstream's dialects, and only defined behaviour.
        Upstream = "upstream",
        /// What IREE takes as input, and only defined behaviour.
        Iree = "iree",
        /// ONNX graphs, with the behaviour that isobit gives to what ONNX leaves undefined.
        Onnx = "onnx",
        /// ONNX graphs in the types that ONNX Runtime has kernels for, and only defined behaviour.
        Ort = "ort",
        /// Like `Onnx`, with little but products and convolutions, and at larger sizes.
        Layers = "layers",
    }
}

impl Language {
    /// Whether programs have to mean the same to other compilers.
    pub fn is_portable(self) -> bool {
        !matches!(self, Language::Mlir | Language::Onnx | Language::Layers)
    }

    fn is_onnx(self) -> bool {
        matches!(self, Language::Onnx | Language::Ort | Language::Layers)
    }
}

/// The program with this number in the campaign of `seed`.
pub fn generate(seed: u64, number: u64, language: Language) -> Case {
    let mut dice = Dice::new(seed, number);
    loop {
        let mut generator = Generator::new(Dice::new(dice.bits(), 0), language);
        // IREE rejects so many programs that long ones would seldom run, and long networks leave no room for sizes.
        for _ in 0..dice.pick(if matches!(language, Language::Iree | Language::Layers) {
            &[1, 1, 2, 3]
        } else {
            &[1, 2, 2, 3, 3, 4, 4, 5, 7]
        }) {
            generator.apply_recipe();
        }
        let limit = if language.is_portable() { PORTABLE_BUDGET } else { BUDGET * dice.pick(&[1, 1, 5]) };
        if generator.sizes.cost_at(2) <= limit
            && let Some(case) = generator.finish()
        {
            return case;
        }
    }
}

struct Generator {
    dice: Dice,
    language: Language,
    program: Program,
    sizes: Sizes,
    inputs: Vec<Input>,
    /// The open blocks, outermost first.
    scopes: Vec<Scope>,
    /// The trip counts of the loops around the point being built.
    repeats: Vec<Dim>,
    /// Results that another compiler may round differently, so that nothing else may be computed from them.
    inexact: Vec<Val>,
    /// The chance that a new size is fixed.
    static_percent: usize,
    /// The type of most new tensors, so that chains of ops need few conversions.
    favourite: DType,
}

#[derive(Default)]
struct Scope {
    block: Block,
    /// What recipes may take as operands.
    offered: Vec<Val>,
    /// Constants and sizes, by their text.
    reusable: Vec<(String, Val)>,
    sizes: Vec<(Dim, Val)>,
}

struct Input {
    value: Val,
    /// Set if the elements are indices into this dimension.
    range: Option<Dim>,
}

impl Generator {
    fn new(mut dice: Dice, language: Language) -> Generator {
        Generator {
            static_percent: dice.pick(&[0, 0, 25, 25, 50, 100]),
            favourite: operands::any_element(&mut dice),
            dice,
            language,
            program: Program {
                attributes: if language.is_onnx() { onnx::ATTRIBUTES } else { "" },
                ..Program::default()
            },
            sizes: Sizes::default(),
            inputs: Vec::new(),
            scopes: vec![Scope::default()],
            repeats: Vec::new(),
            inexact: Vec::new(),
        }
    }

    /// Returns what nothing else uses, and now and then a value that has other uses.
    fn finish(mut self) -> Option<Case> {
        let scope = self.scopes.pop().expect("the function's scope is open");
        let mut used = Vec::new();
        scope.block.walk(&mut |statement| used.extend(statement.mentions()));
        let is_wanted = |value: &&Val| !used.contains(&value.var) || self.dice.percent(12);
        let outputs = scope.offered.iter().filter(is_wanted).chain(&self.inexact);
        let is_returnable = |value: &&Val| match value.ty.kind {
            Kind::Scalar => self.language != Language::Iree,
            Kind::Index => !self.language.is_portable(),
            _ => true,
        };
        self.program.outputs = outputs.filter(is_returnable).map(|value| value.var).collect();
        self.program.body = Block { params: self.inputs.iter().map(|input| input.value.var).collect(), ..scope.block };
        let calls = (0..if self.language.is_portable() { CALLS / 2 } else { CALLS })
            .map(|position| self.call(position))
            .collect();
        (!self.program.outputs.is_empty()).then_some(Case { program: self.program, calls })
    }

    fn call(&mut self, position: usize) -> Call {
        let is_portable = self.language.is_portable();
        let is_large = !is_portable && position == CALLS - 1 && self.dice.percent(50);
        let budget = if is_portable {
            PORTABLE_BUDGET
        } else if is_large || self.language == Language::Layers {
            LARGE_BUDGET
        } else {
            BUDGET
        };
        let sizes = self.sizes.draw(&mut self.dice, budget, is_large);
        let mood = match self.language {
            Language::Mlir | Language::Onnx | Language::Layers => Mood::draw(&mut self.dice),
            Language::Upstream | Language::Iree => self.dice.pick(&[Mood::Plain, Mood::Plain, Mood::NonFinite]),
            // ONNX does not say what most ops make of a NaN.
            Language::Ort => Mood::Plain,
        };
        let spoiled = (!is_portable && self.dice.percent(10)).then(|| self.dice.below(self.inputs.len().max(1)));
        let arguments = self.inputs.iter().enumerate();
        Call {
            arguments: arguments
                .map(|(at, input)| input.draw(&mut self.dice, &sizes, mood, spoiled == Some(at)))
                .collect(),
            threads: self.dice.pick(&[1, 1, 2, 2, 3, 7]),
            seed: self.dice.bits(),
        }
    }
}

impl Input {
    /// A spoiled argument has an index out of range, or a size that is off by one.
    fn draw(&self, dice: &mut Dice, sizes: &Assignment, mood: Mood, is_spoiled: bool) -> Tensor {
        let ty = self.value.ty;
        let mut shape: Vec<usize> = ty.shape.iter().map(|&dim| sizes.of(dim)).collect();
        if let Some(range) = self.range {
            return draw::indices(dice, ty.element, &shape, sizes.of(range), is_spoiled);
        }
        let dynamic: Vec<usize> = (0..ty.rank()).filter(|&axis| matches!(ty.shape[axis], Dim::Dynamic(_))).collect();
        if is_spoiled && !dynamic.is_empty() {
            let size = &mut shape[dice.pick(&dynamic)];
            *size = dice.pick(&[*size + 1, size.abs_diff(1)]);
        }
        draw::values(dice, ty.element, &shape, mood)
    }
}
