//! The loop behind Loop, Scan and the recurrent ops.
//!
//! What a body does to sizes is only known once it is imported. So it is first imported on trial, with every size
//! taken to stay as it starts, and again until that guess holds.

use isobit_ir::{Builder, DType, LoopKind, Op, Value, Values};

use super::Result;
use crate::onnx::datum::{Datum, common_rank};
use crate::tensor::{Arith, Tensor, ix, known, select};

/// What one iteration gives.
pub struct Step {
    pub goes_on: Value,
    pub states: Vec<Datum>,
    /// Stacked along a new first axis.
    pub collected: Vec<Tensor>,
}

pub type Body<'a> = &'a dyn Fn(&mut Builder, Value, Vec<Datum>) -> Result<Step>;

/// A tensor's type, and those of its sizes that are the same in every iteration.
#[derive(Clone, PartialEq)]
struct Form {
    dtype: DType,
    sizes: Vec<Option<Value>>,
}

#[derive(Clone, PartialEq)]
struct Plan {
    /// The parts of each state, and the rank of a sequence's items.
    states: Vec<(Vec<Form>, Option<usize>)>,
    collected: Vec<Form>,
    always_goes_on: bool,
}

/// Runs `body` with the indices below `trips`, while it says to go on. Gives the last states and what it collected.
pub fn iterate(b: &mut Builder, trips: Value, states: &[Datum], body: Body) -> Result<(Vec<Datum>, Vec<Tensor>)> {
    let (mut carried, mut plan) =
        (Values::new(), Plan { states: Vec::new(), collected: Vec::new(), always_goes_on: true });
    for state in states {
        let (parts, rank) = state.parts(b)?;
        carried.extend(parts.iter().map(|part| part.value));
        plan.states.push((parts.iter().map(|&part| Form::of(b, part, b.depth())).collect(), rank));
    }
    while plan.revise(b, trips, &carried, body)? {}
    let (zero, one, state_count) = (b.index(0), b.index(1), carried.len());
    for form in &plan.collected {
        carried.push(Tensor::from_elements(b, form.dtype, &[]).value);
        carried.extend(form.sizes.iter().filter(|size| size.is_none()).map(|_| zero));
    }
    let (count, results) = if plan.always_goes_on {
        let pending = b.begin(Op::For(LoopKind::Sequential), &[&[zero, trips, one], &carried[..]].concat());
        let (_, yields) = plan.step(b, pending.params[0], &pending.params[1..], body)?;
        (b.max(trips, zero), b.finish(pending, &yields))
    } else {
        let starts = b.bool(true);
        let mut pending = b.begin(Op::While, &[&[starts, zero], &carried[..]].concat());
        let mut yields = pending.params.clone();
        yields[0] = (ix(yields[0]) & yields[1].less(trips)).value(b);
        b.next_region(&mut pending, &yields);
        let index = pending.params[0];
        let (goes_on, yields) = plan.step(b, index, &pending.params[1..], body)?;
        let next = b.add_const(index, 1);
        let mut results = b.finish(pending, &[&[goes_on, next], &yields[..]].concat());
        (results.remove(0), results)
    };
    let mut rest = results[state_count..].iter().copied();
    let collected = plan.collected.iter().map(|form| {
        let (elements, sizes) = form.take_collected(&mut rest);
        let sizes = [&[count], &sizes[..]].concat();
        b.check_sizes(&sizes);
        elements.reshape(b, &sizes)
    });
    let collected = collected.collect();
    Ok((plan.states_from(b, &results), collected))
}

impl Form {
    /// Only sizes from regions as far out as `depth` stay the same.
    fn of(b: &mut Builder, tensor: Tensor, depth: usize) -> Form {
        let is_outer = |b: &Builder, size: Value| b.depth_of(size).is_some_and(|own| own <= depth);
        Form {
            dtype: tensor.dtype,
            sizes: tensor.sizes(b).into_iter().map(|size| is_outer(b, size).then_some(size)).collect(),
        }
    }

    fn tensor(&self, b: &mut Builder, value: Value) -> Tensor {
        let sizes = self.sizes.iter().enumerate().map(|(axis, size)| size.unwrap_or_else(|| b.dim(value, axis)));
        let sizes: Values = sizes.collect();
        Tensor { value, dtype: self.dtype }.reshape(b, &sizes)
    }

    /// The flat elements collected so far and the sizes of one item, from the values that a loop carries for them.
    fn take_collected(&self, carried: &mut impl Iterator<Item = Value>) -> (Tensor, Values) {
        let mut next = || carried.next().expect("the loop carries what its plan says");
        (
            Tensor { value: next(), dtype: self.dtype },
            self.sizes.iter().map(|size| size.unwrap_or_else(&mut next)).collect(),
        )
    }
}

impl Plan {
    /// Imports the body on trial, and tells whether that changed what is assumed of the states.
    fn revise(&mut self, b: &mut Builder, trips: Value, inits: &[Value], body: Body) -> Result<bool> {
        let (zero, one, depth, assumed) = (b.index(0), b.index(1), b.depth(), self.states.clone());
        let pending = b.begin(Op::For(LoopKind::Sequential), &[&[zero, trips, one], inits].concat());
        let states = self.states_from(b, &pending.params[1..]);
        let step = body(b, pending.params[0], states)?;
        ensure!(step.states.len() == assumed.len(), "the body gives {} of {} states", step.states.len(), assumed.len());
        for (position, (state, (forms, rank))) in step.states.iter().zip(&mut self.states).enumerate() {
            let (parts, new_rank) = state.parts(b)?;
            *rank = common_rank(*rank, new_rank)?;
            let fits = |(form, part): (&Form, &Tensor)| form.dtype == part.dtype && form.sizes.len() == part.rank(b);
            let keeps_type = parts.len() == forms.len() && forms.iter().zip(&parts).all(fits);
            ensure!(keeps_type, "state {position} changes its type or its rank from one iteration to the next");
            for (form, part) in forms.iter_mut().zip(parts) {
                for (size, new) in form.sizes.iter_mut().zip(part.sizes(b)) {
                    size.take_if(|size| b.resolve(*size) != new);
                }
            }
        }
        self.collected = step.collected.iter().map(|&item| Form::of(b, item, depth)).collect();
        self.always_goes_on = known(b, step.goes_on).is_some_and(|truth| truth != 0);
        b.abandon(pending);
        Ok(self.states != assumed)
    }

    fn states_from(&self, b: &mut Builder, carried: &[Value]) -> Vec<Datum> {
        let mut carried = carried.iter();
        let states = self.states.iter().map(|(forms, rank)| {
            let parts: Vec<Tensor> =
                forms.iter().zip(&mut carried).map(|(form, &value)| form.tensor(b, value)).collect();
            Datum::from_parts(&parts, *rank)
        });
        states.collect()
    }

    /// One iteration: whether to go on, and the values to carry.
    fn step(&self, b: &mut Builder, index: Value, carried: &[Value], body: Body) -> Result<(Value, Values)> {
        let states = self.states_from(b, carried);
        let step = body(b, index, states)?;
        let mut yields = Values::new();
        for state in &step.states {
            yields.extend(state.parts(b)?.0.iter().map(|part| part.value));
        }
        ensure!(
            b.types(&yields)[..] == b.types(carried)[..yields.len().min(carried.len())],
            "a state changes its rank"
        );
        let mut rest = carried[yields.len()..].iter().copied();
        for (form, item) in self.collected.iter().zip(step.collected) {
            let ((elements, earlier), sizes) = (form.take_collected(&mut rest), item.sizes(b));
            let item = item.flatten(b);
            yields.push(elements.append(b, item).value);
            for ((fixed, earlier), size) in form.sizes.iter().zip(earlier).zip(sizes) {
                let wanted = select(index.equals(0) & fixed.is_none(), size, earlier);
                size.equals(wanted).check(b, "a size of a scan output changes from {} to {}", &[earlier, size]);
                yields.extend(fixed.is_none().then_some(size));
            }
        }
        Ok((step.goes_on, yields))
    }
}
