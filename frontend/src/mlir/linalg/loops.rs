//! Builds a structured op as the loops that define it.

use isobit_ir::{Builder, LoopKind, Op, Pending, Value, Values};

use super::structured::Structured;
use super::update::Update;
use crate::mlir::import::Item;
use crate::mlir::syntax::Result;
use crate::tensor::{Arith, Num};

/// Open loops, one inside the other, that all carry the same values.
pub struct Nest {
    loops: Vec<Pending>,
    /// The values that the innermost iteration starts from.
    pub carried: Values,
}

impl Nest {
    /// Opens a loop for each of `dims`, and puts its index into `point`.
    pub fn open(
        b: &mut Builder,
        kind: LoopKind,
        extents: &[Value],
        dims: &[usize],
        point: &mut [Value],
        inits: &[Value],
    ) -> Nest {
        let (zero, one) = (b.index(0), b.index(1));
        let mut nest = Nest { loops: Vec::new(), carried: inits.into() };
        for &dim in dims {
            let pending = b.begin(Op::For(kind), &[&[zero, extents[dim], one], &nest.carried[..]].concat());
            (point[dim], nest.carried) = (pending.params[0], pending.params[1..].into());
            nest.loops.push(pending);
        }
        nest
    }

    pub fn close(self, b: &mut Builder, yields: Values) -> Values {
        self.loops.into_iter().rev().fold(yields, |yields, pending| b.finish(pending, &yields))
    }
}

impl Structured<'_> {
    /// Each iteration reads its operands, runs the body and writes the outputs. Tensor outputs are carried along.
    pub fn into_loops(mut self, b: &mut Builder, is_independent: bool) -> Result<Vec<Item>> {
        let inits: Values =
            self.operands[self.inputs..].iter().filter_map(|out| Some(out.item.as_tensor()?.value)).collect();
        let kind = if is_independent && inits.is_empty() { LoopKind::Independent } else { LoopKind::Sequential };
        let mut point = self.extents.clone();
        let nest = Nest::open(b, kind, &self.extents, &self.loop_order(), &mut point, &inits);
        self.set_tensor_outputs(&nest.carried);
        let arguments = self.operands.iter().map(|operand| operand.is_read.then(|| operand.read(b, &point)));
        let arguments: Vec<Option<Num>> = arguments.collect();
        self.body.run(b, &point, &arguments)?;
        let mut yields = Values::new();
        for output in 0..self.output_count() {
            let element = match (self.update(output), arguments[self.inputs + output]) {
                (Some(Update::Contraction([x, y])), Some(sum)) => {
                    self.body.value(x)?.fused(self.body.value(y)?, sum).cast(sum.dtype).value(b)
                }
                _ => self.body.value(self.body.yields[output])?.value,
            };
            let indices = self.output(output).indices(b, &point);
            match &self.output(output).item {
                Item::MemRef(memref) => memref.store(b, &indices, element)?,
                _ => yields.push(b.insert(nest.carried[yields.len()], element, &indices)),
            }
        }
        let results = nest.close(b, yields);
        self.set_tensor_outputs(&results);
        Ok(self.operands.drain(self.inputs..).map(|out| out.item).filter(|item| item.as_tensor().is_some()).collect())
    }

    /// The program's order, with a lone output's reductions in the order that they have on tensors.
    fn loop_order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.extents.len()).collect();
        if self.output_count() == 1 {
            let places = order.iter_mut().filter(|dim| !self.output(0).uses(**dim));
            places.zip(self.reduced_loops(0)).for_each(|(place, dim)| *place = dim);
        }
        order
    }

    fn set_tensor_outputs(&mut self, values: &[Value]) {
        let mut values = values.iter();
        for output in &mut self.operands[self.inputs..] {
            if let Item::Tensor(tensor) = &mut output.item {
                tensor.value = *values.next().expect("each tensor is carried");
            }
        }
    }
}
