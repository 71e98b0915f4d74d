//! A recipe of fixed-point arithmetic: widen, multiply or add, shift, clamp and narrow. x86 has instructions for such
//! chains, and code generators go wrong in matching them.

use isobit_ir::DType::{self, F32, I8, I16, I32, I64};

use super::Generator;
use super::types::{Ty, Val};

impl Generator {
    pub fn fixed_point(&mut self) {
        let (narrow, wide) = self.dice.pick(&[(I8, I16), (I8, I32), (I16, I32), (I16, I64), (I16, I64), (I32, I64)]);
        let ty = self.tensor(1, 2).ty.with_element(narrow);
        let (operands, result) = ([self.fresh(ty), self.fresh(ty)], self.dice.pick(&[narrow, narrow, I32, I64, F32]));
        let result = self.map(ty.with_element(result), &operands, |g, elements| {
            let scaled = g.scaled_combination(elements, wide);
            let narrowed = g.narrowed(scaled, narrow);
            g.convert(narrowed, result)
        });
        self.offer(result);
    }

    fn scaled_combination(&mut self, elements: &[Val], wide: DType) -> Val {
        let (bits, extension) = (elements[0].ty.element.storage().bits(), self.dice.pick(&["extsi", "extsi", "extui"]));
        let [a, b] = [elements[0], elements[1]]
            .map(|element| self.op(Ty::scalar(wide), format!("arith.{extension} {element:#} to {}", wide.name())));
        let name = self.dice.pick(&["arith.muli", "arith.muli", "arith.muli", "arith.addi", "arith.subi"]);
        let mut value = self.apply(name, &[a, b]);
        let shift = if name == "arith.muli" { self.dice.pick(&[bits - 1, bits, bits, bits + 1]) } else { 1 };
        if self.dice.percent(30) {
            let half = self.number(wide, 2_f64.powi(shift as i32 - 1));
            value = self.apply("arith.addi", &[value, half]);
        }
        let (name, shift) = (self.dice.pick(&["arith.shrsi", "arith.shrui"]), self.number(wide, shift.into()));
        self.apply(name, &[value, shift])
    }

    /// Saturates as signed or as unsigned, or wraps.
    fn narrowed(&mut self, mut value: Val, narrow: DType) -> Val {
        let count = 2_f64.powi(narrow.storage().bits() as i32);
        if let Some(lowest) = self.dice.pick(&[None, Some(0.0), Some(-count / 2.0)]) {
            for (name, limit) in [("arith.maxsi", lowest), ("arith.minsi", lowest + count - 1.0)] {
                let limit = self.number(value.ty.element, limit);
                value = self.apply(name, &[value, limit]);
            }
        }
        self.convert(value, narrow)
    }
}
