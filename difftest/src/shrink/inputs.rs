//! Shrinks the arguments of a case's one call.

use std::collections::BTreeSet;

use isobit_ir::Report;
use isobit_runtime::Tensor;
use quickcheck::Arbitrary;

use super::Shrinker;
use crate::Case;
use crate::draw::float_bits;

/// Tensors up to this size are simplified element by element.
const FEW_ELEMENTS: usize = 8;

impl Shrinker<'_> {
    /// Dynamic sizes that are equal may have to be, so they shrink together.
    pub(super) fn shrink_sizes(&mut self) -> Result<bool, Report> {
        let [call] = &self.case.calls[..] else { return Ok(false) };
        let arguments = call.arguments.iter().enumerate();
        let sizes: BTreeSet<usize> = arguments
            .flat_map(|(position, argument)| self.dynamic_axes(position).into_iter().map(|axis| argument.shape()[axis]))
            .collect();
        let mut has_shrunk = false;
        for mut size in sizes.into_iter().rev() {
            'smaller: loop {
                for smaller in (1..size.min(3)).chain(size.shrink().filter(|&smaller| smaller > 2)) {
                    if self.attempt(self.resized(size, smaller))? {
                        (size, has_shrunk) = (smaller, true);
                        continue 'smaller;
                    }
                }
                break;
            }
        }
        Ok(has_shrunk)
    }

    pub(super) fn simplify_values(&mut self) -> Result<(), Report> {
        let [call] = &self.case.calls[..] else { return Ok(()) };
        for position in 0..call.arguments.len() {
            let Some(argument) = self.case.calls[0].arguments.get(position).cloned() else { break };
            let dtype = argument.dtype();
            let number = |value: usize| if dtype.is_float() { float_bits(dtype, value as f64) } else { value as u64 };
            let patterns: [fn(usize) -> usize; 3] = [|_| 0, |_| 1, |at| at + 1];
            let mut is_plain = argument.is_empty();
            for pattern in patterns {
                let plain = Tensor::from_fn(dtype, argument.shape(), |at| number(pattern(at)))?;
                is_plain = is_plain || self.attempt_argument(position, plain)?;
            }
            for at in (0..argument.len()).filter(|_| !is_plain && argument.len() <= FEW_ELEMENTS) {
                let mut simpler = self.case.calls[0].arguments[position].clone();
                simpler.set_bits(at, number(1));
                self.attempt_argument(position, simpler)?;
            }
        }
        Ok(())
    }

    fn attempt_argument(&mut self, position: usize, argument: Tensor) -> Result<bool, Report> {
        let mut case = self.case.clone();
        case.calls[0].arguments[position] = argument;
        self.attempt(case)
    }

    /// Crops every dynamic axis of size `from`. Integers that could be indices into one, or its size, follow.
    fn resized(&self, from: usize, to: usize) -> Case {
        let mut case = self.case.clone();
        for (position, argument) in case.calls[0].arguments.iter_mut().enumerate() {
            let mut shape = argument.shape().to_vec();
            self.dynamic_axes(position)
                .into_iter()
                .filter(|&axis| argument.shape()[axis] == from)
                .for_each(|axis| shape[axis] = to);
            let are_indices = argument.dtype().bytes() >= 4
                && !argument.dtype().is_float()
                && (0..argument.len()).all(|at| argument.bits(at) <= from as u64);
            let crop = |mut at: usize| {
                let (mut source, mut stride) = (0, 1);
                for (&size, &old_size) in shape.iter().zip(argument.shape()).rev() {
                    (source, stride, at) = (source + at % size * stride, stride * old_size, at / size);
                }
                match argument.bits(source) {
                    bits if !are_indices => bits,
                    bits if bits == from as u64 => to as u64,
                    bits => bits % to as u64,
                }
            };
            *argument = Tensor::from_fn(argument.dtype(), &shape, crop).expect("it is smaller than the original");
        }
        case
    }

    fn dynamic_axes(&self, position: usize) -> Vec<usize> {
        let ty = &self.case.program.types[self.case.program.body.params[position].0];
        let sizes = ty.split_once('<').map_or("", |(_, sizes)| sizes).trim_start_matches('[');
        sizes.split(['x', ',', ']']).enumerate().filter(|(_, size)| *size == "?").map(|(axis, _)| axis).collect()
    }
}
