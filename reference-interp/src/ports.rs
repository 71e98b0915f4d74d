//! Between users' tensors and an entry's parameters and results, as [`PortKind`] lays them out.

use std::iter::repeat;

use isobit_ir::{FuncId, MAX_RANK, Port, PortKind, Signature};
use isobit_runtime::Tensor;

use crate::array::Array;
use crate::datum::{Buffer, Datum, Dense, element_count};
use crate::elements::advance;
use crate::frame::{Call, Data};
use crate::stop::{Outcome, Stop, ensure};

impl Call<'_> {
    pub fn run_entry(
        &mut self,
        entry: FuncId,
        signature: &Signature,
        arguments: &mut [Tensor],
    ) -> Outcome<Vec<Tensor>> {
        let func = &self.module.functions[entry];
        let (mut parameters, mut written) = (Data::new(), Vec::new());
        for (port, argument) in signature.inputs.iter().zip(arguments) {
            let first = parameters.len();
            spread(port, argument, func.ty(func[func.body].params[first]).is_buffer(), &mut parameters);
            if port.kind == PortKind::MemRef {
                written.push((parameters[first].clone(), argument));
            }
        }
        let results = self.run(entry, parameters)?;
        let mut rest = &results[..];
        let outputs = signature.outputs.iter().map(|port| self.gather(port, &mut rest)).collect::<Outcome<_>>()?;
        for (memory, argument) in written {
            with_array(&memory, |array| {
                (0..argument.len()).try_for_each(|at| array.get(at as u64).map(|bits| argument.set_bits(at, bits)))
            })?;
        }
        if self.options.forbids_leaks {
            for result in &results {
                if let Datum::Buffer(buffer) = result {
                    self.release(buffer)?;
                }
            }
            ensure!(self.live_buffers == 0, "{} buffers are never released in @{}", self.live_buffers, func.name);
        }
        Ok(outputs)
    }

    /// Takes one port's values off the front of `results`.
    fn gather(&self, port: &Port, results: &mut &[Datum]) -> Outcome<Tensor> {
        let first = results.split_off_first().expect("the verifier counts the results");
        let mut take = |count: usize| -> Vec<u64> {
            let number = |datum: &Datum| if let Datum::Scalar(bits) = *datum { bits } else { unreachable!("a size") };
            results.split_off(..count).expect("the verifier counts the results").iter().map(number).collect()
        };
        let is_view = port.kind == PortKind::MemRef;
        let offset = if is_view { take(2)[1] } else { 0 };
        let (rank, slots) = match &port.shape {
            Some(shape) => (shape.len(), shape.len()),
            None if !is_view && matches!(first, Datum::Buffer(_)) => (take(2)[1] as usize, MAX_RANK),
            None => (take(1)[0] as usize, MAX_RANK),
        };
        ensure!(rank <= MAX_RANK, "a result has rank {rank}");
        let mut sizes = match first {
            Datum::Scalar(bits) => {
                return Tensor::from_fn(port.dtype, &[], |_| *bits).map_err(|_| Stop::out_of_memory());
            }
            Datum::Tensor(tensor) if port.shape.is_some() => tensor.sizes.to_vec(),
            _ => take(slots),
        };
        sizes.truncate(rank);
        let strides = if is_view { take(slots) } else { dense_strides(&sizes) };
        self.allocation(&sizes)?;
        let shape: Vec<usize> = sizes.iter().map(|&size| size as usize).collect();
        let mut tensor = Tensor::zeros(port.dtype, &shape).map_err(|_| Stop::out_of_memory())?;
        let mut indices = vec![0_u64; rank];
        with_array(first, |array| {
            for position in 0..tensor.len() {
                let steps = indices.iter().zip(&strides).map(|(index, &stride)| index.wrapping_mul(stride));
                tensor.set_bits(position, array.get(steps.fold(offset, u64::wrapping_add))?);
                advance(&mut indices, &sizes);
            }
            Ok(())
        })
        .map_err(|stop| stop.with_context("in a result"))?;
        Ok(tensor)
    }

    /// The number of elements in a new tensor or buffer.
    pub fn allocation(&self, sizes: &[u64]) -> Outcome<usize> {
        let count = element_count(sizes)?;
        if count as u64 > self.options.element_limit { Err(Stop::step_limit()) } else { Ok(count) }
    }
}

fn spread(port: &Port, argument: &Tensor, is_buffer: bool, parameters: &mut Data) {
    let (element, count) = (port.dtype.storage(), argument.len() as u64);
    let sizes: Vec<u64> = argument.shape().iter().map(|&size| size as u64).collect();
    let slots = if port.shape.is_some() { sizes.len() } else { MAX_RANK };
    let padded =
        |numbers: &[u64], unused| numbers.iter().copied().chain(repeat(unused)).take(slots).collect::<Vec<_>>();
    let rank = Vec::from_iter(port.shape.is_none().then_some(sizes.len() as u64));
    let (first, numbers) = match port.kind {
        PortKind::Scalar => (Datum::Scalar(argument.bits(0)), Vec::new()),
        PortKind::MemRef => {
            let buffer = Buffer::uncounted(Array::owning(element, argument.bytes().to_vec()));
            (
                Datum::Buffer(buffer),
                [vec![count, 0], rank, padded(&sizes, 1), padded(&dense_strides(&sizes), 0)].concat(),
            )
        }
        PortKind::Tensor => {
            let array = Array::constant(element, argument.bytes().to_vec().into());
            let (own_sizes, after) = if port.shape.is_some() {
                (sizes, Vec::new())
            } else {
                (vec![count], [rank, padded(&sizes, 1)].concat())
            };
            if is_buffer {
                (Datum::Buffer(Buffer::uncounted(array)), [own_sizes, after].concat())
            } else {
                (Datum::Tensor(Dense::new(&own_sizes, array)), after)
            }
        }
    };
    parameters.push(first);
    parameters.extend(numbers.into_iter().map(Datum::Scalar));
}

fn dense_strides(sizes: &[u64]) -> Vec<u64> {
    (1..=sizes.len()).map(|inner| sizes[inner..].iter().copied().fold(1, u64::wrapping_mul)).collect()
}

fn with_array(datum: &Datum, access: impl FnOnce(&Array) -> Outcome) -> Outcome {
    match datum {
        Datum::Tensor(tensor) => access(&tensor.elements),
        Datum::Buffer(buffer) => buffer.with(|array| access(array)),
        _ => unreachable!("the verifier matches ports with their values"),
    }
}
