//! Finds the sizes that tensors keep through loops and branches.

use isobit_ir::{Function, Inst, Op, Value};
use rustc_hash::FxHashMap;

use super::Uses;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Size(Value),
    /// The size of this axis of this tensor.
    Axis(Value, usize),
}

#[derive(Default)]
pub struct SizeOrigins(FxHashMap<(Value, usize), Origin>);

impl SizeOrigins {
    /// The earliest thing that has the size of `axis` of `tensor`. It is visible wherever the tensor is.
    pub fn find(&mut self, func: &Function, uses: &Uses, tensor: Value, axis: usize) -> Origin {
        let mut origin = self.forward(func, tensor, axis);
        while let Origin::Axis(param, axis) = origin
            && func.producer(param).is_none()
            && let Some(owner) = uses.owner(func.values[param].region)
            && let Some(kept) = self.kept_by_loop(func, owner, func.slot(param), axis)
        {
            origin = kept;
        }
        origin
    }

    /// Like `find`, but stops at parameters of regions.
    fn forward(&mut self, func: &Function, tensor: Value, axis: usize) -> Origin {
        if let Some(&known) = self.0.get(&(tensor, axis)) {
            return known;
        }
        let origin = self.through_producer(func, tensor, axis).unwrap_or(Origin::Axis(tensor, axis));
        self.0.insert((tensor, axis), origin);
        origin
    }

    fn through_producer(&mut self, func: &Function, mut tensor: Value, axis: usize) -> Option<Origin> {
        if let Some(size) = func.size_operand(tensor, axis) {
            return Some(match func.definition(size) {
                Some((&Op::Dim(axis), &[other])) => self.forward(func, other, axis.into()),
                _ => Origin::Size(size),
            });
        }
        let inst = func.values[tensor].inst?;
        match func[inst].op {
            Op::Append if axis > 0 => Some(self.forward(func, func[inst].operands[0], axis)),
            Op::Insert | Op::Scatter { .. } => {
                while let Some((Op::Insert | Op::Scatter { .. }, &[earlier, ..])) = func.definition(tensor) {
                    tensor = earlier;
                }
                Some(self.forward(func, tensor, axis))
            }
            Op::If => {
                let yielded = |arm: usize| func[func[inst].regions[arm]].yields[func.slot(tensor)];
                let origin = self.forward(func, yielded(0), axis);
                (origin == self.forward(func, yielded(1), axis)).then_some(origin)
            }
            Op::For(_) => self.kept_by_loop(func, inst, func.slot(tensor) + 1, axis),
            _ => None,
        }
    }

    /// The size that the parameter in `slot` of a `For` starts with, if no iteration changes it.
    fn kept_by_loop(&mut self, func: &Function, inst: Inst, slot: usize, axis: usize) -> Option<Origin> {
        let Op::For(_) = func[inst].op else { return None };
        let body = func.body_of(inst);
        let first = self.forward(func, func[inst].operands[slot + 2], axis);
        let next = self.forward(func, body.yields[slot - 1], axis);
        (next == first || next == Origin::Axis(body.params[slot], axis)).then_some(first)
    }
}
