//! Tensor ops without regions.

use isobit_ir::{Inst, InstData, Op, Scalar};

use crate::array::Array;
use crate::datum::{Datum, Dense, element_count};
use crate::frame::Frame;
use crate::stop::{Outcome, ensure};

impl Frame<'_, '_> {
    pub fn tensor_op(&mut self, id: Inst, inst: &InstData) -> Outcome {
        let (operands, result) = (&inst.operands[..], inst.results[0]);
        let element = self.func.ty(result).element();
        let tensor = match &inst.op {
            Op::Dim(axis) => {
                self.set_scalar(result, self.sizes(operands[0])[usize::from(*axis)]);
                return Ok(());
            }
            Op::Constant(data) => {
                reshaped(Dense::new(&[], Array::constant(element, data.0.clone())), &self.scalars(operands))?
            }
            Op::FromElements => {
                let mut elements = Array::zeros(element, operands.len())?;
                (0..).zip(operands).try_for_each(|(index, &value)| elements.set(index, self.scalar(value)))?;
                Dense::new(&[operands.len() as u64], elements)
            }
            Op::Empty => {
                let sizes = self.scalars(operands);
                Dense::new(&sizes, Array::undefined(element, self.call.allocation(&sizes)?)?)
            }
            Op::Reshape => reshaped(self.take_target(id), &self.scalars(&operands[1..]))?,
            Op::Insert => {
                let mut tensor = self.take_target(id);
                let position = tensor.position(operands[2..].iter().map(|&index| self.scalar(index)))?;
                tensor.elements_mut()?.set(position, self.scalar(operands[1]))?;
                tensor
            }
            Op::Append => {
                let more = self.tensor(operands[1]).clone();
                appended(self.take_target(id), &more)?
            }
            Op::Sort => {
                let (keys, count) = (self.take_target(id), self.scalar(operands[1]));
                Dense::new(&[count], sorted_positions(&keys.elements, 0, keys.sizes[0], count)?)
            }
            op => unreachable!("{op:?} is no plain tensor op"),
        };
        self.set(result, Datum::Tensor(tensor));
        Ok(())
    }
}

fn reshaped(tensor: Dense, sizes: &[u64]) -> Outcome<Dense> {
    let count = tensor.elements.len();
    ensure!(element_count(sizes).ok() == Some(count), "{count} elements do not have the sizes {sizes:?}");
    Ok(Dense { sizes: sizes.into(), ..tensor })
}

fn appended(mut tensor: Dense, more: &Dense) -> Outcome<Dense> {
    ensure!(tensor.sizes[1..] == more.sizes[1..], "the sizes {:?} and {:?} do not join", tensor.sizes, more.sizes);
    let (elements, count) = (tensor.elements_mut()?, more.elements.len());
    let end = elements.len();
    elements.grow(count)?;
    elements.copy_from(end, &more.elements, count)?;
    tensor.sizes = [tensor.sizes[0] + more.sizes[0]].iter().chain(&more.sizes[1..]).copied().collect();
    Ok(tensor)
}

/// The positions of the `count` smallest of the `length` keys from `offset` on.
pub fn sorted_positions(keys: &Array, offset: u64, length: u64, count: u64) -> Outcome<Array> {
    ensure!(count <= length, "it picks {count} of {length} keys");
    let ranked = |position: u64| Ok((keys.element().signed(keys.get(offset.wrapping_add(position))?), position));
    let mut order = (0..length).map(ranked).collect::<Outcome<Vec<_>>>()?;
    order.sort_unstable();
    let mut positions = Array::zeros(Scalar::I64, count as usize)?;
    (0..count).zip(order).try_for_each(|(index, (_, position))| positions.set(index, position))?;
    Ok(positions)
}
