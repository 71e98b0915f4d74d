//! Keeps the columns of a contraction, such as a convolution's channels, as the last axis of the tensors after it.

use isobit_ir::nesting::{Nesting, one};
use isobit_ir::symbolic::Poly;
use isobit_ir::{Function, Inst, Module, Op, Value, Values};
use rustc_hash::FxHashMap;

use crate::analysis::contraction::Shape;
use crate::analysis::{User, Uses, has_contraction, has_loop};
use crate::array::{Array, moved_last};
use crate::rewriter::{Rewriter, rebuild_each};
use crate::{Context, Rewrite};

/// A transposed tensor is often padded before a window reads it.
const MAX_STEPS_TO_WINDOW: u32 = 2;

#[derive(Default)]
struct State {
    uses: Uses,
    /// For an old tensor, the new one that has an axis of it moved to the end, and that axis.
    moved: FxHashMap<Value, (Value, usize)>,
    /// The old index of the last axis of the op being built, if constants are to follow it.
    last_index: Option<Value>,
    constants: FxHashMap<(Array, usize), Array>,
}

/// Exact: only the places of elements change.
pub fn choose_layouts(module: &mut Module, context: &mut Context) {
    rebuild_each(module, |func| {
        let mut state = has_contraction(func, func.body).then(State::default)?;
        state.uses = Uses::of(func);
        let mut has_start = false;
        func.walk(func.body, &mut |inst| {
            has_start |= matches!(func[inst].op, Op::Generate { .. })
                && Shape::of(func, &state.uses, inst)
                    .is_some_and(|shape| func.body_of(inst).params.last() != Some(&shape.column.0));
        });
        has_start.then(|| Rewriter::new(func, context, state, rule).run_if(|state| !state.moved.is_empty()))?
    });
}

fn rule(r: &mut Rewriter<State>, inst: Inst) -> Option<Values> {
    match r.old[inst].op {
        Op::Extract => {
            let (tensor, axis) = r.state.moved.get(&r.old[inst].operands[0]).copied().or_else(|| constant(r, inst))?;
            let indices = moved_last(&r.operands(inst)[1..], axis);
            Some(one(r.extract(tensor, &indices)))
        }
        Op::Reshape => reshape(r, inst),
        Op::Generate { .. } if !r.computes_elements() => generate(r, inst),
        _ => None,
    }
}

/// A reshape that only regroups the axes after the moved one applies to the moved tensor too.
fn reshape(r: &mut Rewriter<State>, inst: Inst) -> Option<Values> {
    let (&(tensor, axis), operands) = (r.state.moved.get(&r.old[inst].operands[0])?, r.operands(inst));
    let (sizes, source_sizes) = (&operands[1..], r.dims(operands[0]));
    if sizes.len() > axis + 1 && sizes[..=axis] == source_sizes[..=axis] {
        r.count(Rewrite::MovedReshape);
        let reshaped = r.reshape(tensor, &moved_last(sizes, axis));
        r.state.moved.insert(r.old[inst].results[0], (reshaped, axis));
    }
    None
}

fn generate(r: &mut Rewriter<State>, inst: Inst) -> Option<Values> {
    let (old, body, sizes) = (r.old, r.old.body_of(inst), r.operands(inst));
    // An op that nothing reads by element has to be put back in order, which only pays around a window.
    let is_read = old[inst].results.iter().any(|&result| r.state.uses.reads(old, result).next().is_some());
    let shape = Shape::of(old, &r.state.uses, inst);
    if let Some(results) = shape.as_ref().and_then(|shape| grouped(r, inst, old.slot(shape.column.0))) {
        return Some(results);
    }
    let index = match &shape {
        Some(shape) => is_read.then_some(shape.column.0)?,
        None => followed_index(r, inst).filter(|_| is_read || has_loop(old, old[inst].regions[0]))?,
    };
    let axis = old.slot(index);
    if sizes.len() > body.params.len() {
        return None;
    }
    r.state.last_index = shape.is_none().then_some(index);
    if sizes[axis + 1..].iter().all(|&size| r.const_int(size) == Some(1)) {
        let results = r.copy(inst);
        r.state.last_index = None;
        return Some(results);
    }
    r.count(Rewrite::MoveAxis);
    let tensors = r.nest(old[inst].op.clone(), &moved_last(&sizes, axis), |r, indices| {
        let (&last, others) = indices.split_last().expect("an axis was moved");
        r.body(inst, &[&others[..axis], &[last], &others[axis..]].concat())
    });
    r.state.last_index = None;
    r.state.moved.extend(old[inst].results.iter().zip(&tensors).map(|(&result, &tensor)| (result, (tensor, axis))));
    let in_order = |tensor: Value| r.generate(&sizes, |b, indices| b.extract(tensor, &moved_last(indices, axis)));
    Some(tensors.into_iter().map(in_order).collect())
}

/// A grouped convolution is reshaped so that its groups and their `columns` are one axis. The two move together.
fn grouped(r: &mut Rewriter<State>, inst: Inst, columns: usize) -> Option<Values> {
    let (old, groups) = (r.old, columns.checked_sub(1)?);
    let &[result] = &old[inst].results[..] else { return None };
    let &[User::Inst(user)] = r.state.uses.users(result) else { return None };
    let (Op::Reshape, [_, merged @ ..]) = (&old[user].op, &old[user].operands[..]) else { return None };
    let (before, after) = (&old[inst].operands[..groups], &old[inst].operands[columns + 1..]);
    let merges_them = merged.len() == groups + 1 + after.len() && merged.starts_with(before) && merged.ends_with(after);
    if !merges_them || after.is_empty() || r.state.uses.reads(old, old[user].results[0]).next().is_none() {
        return None;
    }
    r.count(Rewrite::MoveAxis);
    let (sizes, others) = (r.operands(inst), groups + after.len());
    let both_last = |list: &[Value]| moved_last(&moved_last(list, groups), groups);
    let moved_sizes = both_last(&sizes);
    let tensor = r.nest(old[inst].op.clone(), &moved_sizes, |r, indices| {
        r.body(inst, &[&indices[..groups], &indices[others..], &indices[groups..others]].concat())
    })[0];
    let channels = r.product(&moved_sizes[others..]);
    let flat = r.reshape(tensor, &[&moved_sizes[..others], &[channels]].concat());
    r.state.moved.insert(old[user].results[0], (flat, groups));
    Some(one(r.generate(&sizes, |b, indices| b.extract(tensor, &both_last(indices)))))
}

/// The op's own index that walks the moved axis of the first moved tensor that it reads. On the way to a window, it
/// may also be one that walks the last axis of a tensor that the source itself has transposed.
fn followed_index(r: &Rewriter<State>, inst: Inst) -> Option<Value> {
    let (old, params, mut moved, mut transposed) = (r.old, &r.old.body_of(inst).params, None, None);
    let walker = |index: Value| {
        let walked = Poly::of(old, index);
        params.iter().copied().find(|&own| walked.linear_in(own).is_some_and(|(step, _)| step.as_constant() == Some(1)))
    };
    let mut has_window = false;
    old.walk(old[inst].regions[0], &mut |read| {
        let (Op::Extract, [tensor, indices @ ..]) = (&old[read].op, &old[read].operands[..]) else { return };
        has_window |= is_window(old, read);
        if let Some(&(_, axis)) = r.state.moved.get(tensor) {
            moved = moved.or_else(|| walker(indices[axis]));
        } else if indices.len() == params.len() && Array::of(old, *tensor).is_none() {
            transposed = transposed.or_else(|| walker(*indices.last()?).filter(|index| params.last() != Some(index)));
        }
    });
    moved.or(transposed.filter(|_| has_window || feeds_window(r, inst, MAX_STEPS_TO_WINDOW)))
}

fn feeds_window(r: &Rewriter<State>, inst: Inst, steps: u32) -> bool {
    let (old, uses) = (r.old, &r.state.uses);
    let reader = |read: Inst| uses.ancestors(read, uses.region(inst)).last();
    let mut reads = old[inst].results.iter().flat_map(|&result| uses.reads(old, result));
    reads.any(|read| {
        is_window(old, read) || steps > 1 && reader(read).is_some_and(|reader| feeds_window(r, reader, steps - 1))
    })
}

/// Whether an index of `read` is a sum of an op's index and an inner loop's.
fn is_window(func: &Function, read: Inst) -> bool {
    func[read].operands[1..].iter().any(|&index| {
        let poly = Poly::of(func, index);
        let mut loops = poly.atoms().filter(|&atom| func.producer(atom).is_none()).map(|atom| func.values[atom].region);
        loops
            .find(|&region| region != func.body)
            .is_some_and(|first| loops.any(|other| other != first && other != func.body))
    })
}

/// A copy of the constant that `read` reads, in which the last index walks consecutive elements.
fn constant(r: &mut Rewriter<State>, read: Inst) -> Option<(Value, usize)> {
    let (&tensor, indices) = r.old[read].operands.split_first()?;
    let axis = indices.iter().position(|&index| Some(index) == r.state.last_index)?;
    let array = Array::of(r.old, tensor).filter(|array| array.sizes[axis + 1..].iter().any(|&size| size > 1))?;
    let moved =
        r.state.constants.entry((array, axis)).or_insert_with_key(|(array, _)| array.with_axis_last(axis)).clone();
    Some((moved.emit(r), axis))
}
