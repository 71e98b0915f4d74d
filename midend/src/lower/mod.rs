//! Turns tensors into buffers, and tensor ops into loops that are split among threads.
//!
//! An update becomes a `Clone` and stores into it; the ownership pass then removes each copy that is not needed.

mod accumulation;
mod compact;
mod contraction;
mod generate;
mod nest;
mod padding;
mod place;
mod scan;
mod scatter;
mod shares;
mod short_rows;
mod sifting;
mod tasks;

pub use contraction::TILE_ROWS;
use isobit_ir::nesting::{Nesting, one};
use isobit_ir::{Inst, LoopKind, Module, Op, Type, Value, Values, math};
use place::{Place, clone_of, copy_elements, define, place, result_place};
use rustc_hash::FxHashMap;

use crate::Context;
use crate::analysis::{Paddings, Uses};
use crate::helpers::Helpers;
use crate::rewriter::{Rewriter, rebuild_each};

struct State<'a> {
    helpers: &'a mut Helpers,
    uses: Uses,
    /// Whether the code being built already runs once per element or per task, and so makes no tasks of its own.
    in_task: bool,
    /// Memory that was set aside for a tensor before its op is reached: buffer and offset.
    destinations: FxHashMap<Value, (Value, Value)>,
    /// The tensors that do not start at the beginning of their buffer. They are only ever read.
    offsets: FxHashMap<Value, Value>,
    paddings: Paddings,
    /// The right factors of contractions that were packed before their op is reached.
    packed: FxHashMap<Inst, Value>,
}

type Lowering<'a> = Rewriter<'a, State<'a>>;

/// Exact: each element is computed by the same ops, and only independent iterations change order.
pub fn lower_to_loops(module: &mut Module, context: &mut Context) {
    let mut helpers = Helpers::after(module);
    rebuild_each(module, |func| {
        let uses = Uses::of(func);
        let state = State {
            helpers: &mut helpers,
            paddings: Paddings::of(func, &uses),
            uses,
            packed: FxHashMap::default(),
            in_task: false,
            destinations: FxHashMap::default(),
            offsets: FxHashMap::default(),
        };
        Some(Rewriter::new(func, context, state, rule).spreading_tensors().run())
    });
    helpers.add_to(module);
}

fn rule(r: &mut Lowering, inst: Inst) -> Option<Values> {
    let data = &r.old[inst];
    let places: Vec<Option<Place>> = match data.op {
        Op::Math(function) => {
            let (operands, isa) = (r.operands(inst), r.context.isa);
            return Some(one(math::expand(r, function, &operands, isa)));
        }
        Op::Dim(axis) => return Some(one(place(r, data.operands[0]).sizes[usize::from(axis)])),
        Op::Extract => {
            let (tensor, indices) = (place(r, data.operands[0]), r.get_all(&data.operands[1..]));
            let address = tensor.address(r, &indices);
            return Some(one(r.load(tensor.buffer, address)));
        }
        Op::For(_) => {
            return tasks::threaded_loop(r, inst)
                .or_else(|| accumulation::accumulating_loop(r, inst))
                .or_else(|| updating_loop(r, inst));
        }
        Op::Reduce(..) | Op::ArgMax => return Some(tasks::without_tasks(r, |r| r.copy(inst))),
        Op::Generate { .. } if r.state.paddings.is_padded(inst) => return Some(Values::new()),
        Op::Generate { rank } => generate::lower(r, inst, rank.into()).into_iter().map(Some).collect(),
        Op::Scan { rank, axis, reverse } => scan::lower(r, inst, rank.into(), axis.into(), reverse),
        Op::Scatter { unique } => vec![Some(scatter::lower(r, inst, unique))],
        Op::Compact => compact::lower(r, inst).into_iter().map(Some).collect(),
        _ => vec![Some(lower_plain(r, inst)?)],
    };
    data.results
        .iter()
        .zip(places)
        .filter_map(|(&result, place)| Some((result, place?)))
        .for_each(|(result, place)| define(r, result, place));
    Some(Values::new())
}

/// The tensor ops that have no region.
fn lower_plain(r: &mut Lowering, inst: Inst) -> Option<Place> {
    let (old, zero) = (r.old, r.index(0));
    let result = *old[inst].results.first().filter(|&&result| old.ty(result).is_tensor())?;
    let operands = &old[inst].operands[..];
    Some(match old[inst].op {
        Op::Constant(_) => {
            let buffer = r.op(old[inst].op.clone(), &[], Type::Buffer(old.ty(result).element()));
            Place { buffer, offset: zero, sizes: r.operands(inst) }
        }
        Op::Empty => result_place(r, result),
        Op::FromElements => {
            let tensor = result_place(r, result);
            for (position, element) in r.operands(inst).into_iter().enumerate() {
                let address = r.add_const(tensor.offset, position as i64);
                r.store(tensor.buffer, address, element);
            }
            tensor
        }
        Op::Reshape => Place { sizes: r.get_all(&operands[1..]), ..place(r, operands[0]) },
        Op::Insert => {
            let (tensor, element, indices) = (clone_of(r, operands[0]), r.get(operands[1]), r.get_all(&operands[2..]));
            let address = tensor.address(r, &indices);
            r.store(tensor.buffer, address, element);
            tensor
        }
        Op::Append => {
            let (Place { buffer, mut sizes, .. }, back) = (place(r, operands[0]), place(r, operands[1]));
            let used = r.product(&sizes);
            sizes[0] = r.add(sizes[0], back.sizes[0]);
            let (capacity, ty) = (r.product(&sizes), r.ty(buffer));
            let buffer = r.op(Op::Clone, &[buffer, used, capacity], ty);
            copy_elements(r, &back, buffer, used);
            Place { buffer, offset: zero, sizes }
        }
        Op::Sort => {
            let (keys, positions) = (place(r, operands[0]), result_place(r, result));
            r.inst(
                Op::SortInto,
                &[keys.buffer, keys.offset, keys.sizes[0], positions.buffer, positions.offset, positions.sizes[0]],
                &[],
            );
            positions
        }
        _ => return None,
    })
}

/// Gives a loop its own copy of each tensor that it updates, before the first iteration and after each. Those
/// copies are nearly always removed, and they let the ownership pass remove the updates' own without a fixed point.
fn updating_loop(r: &mut Lowering, inst: Inst) -> Option<Values> {
    let (old, body) = (r.old, r.old.body_of(inst));
    let updated: Vec<bool> = body.params[1..].iter().map(|&param| is_updated(r, param)).collect();
    let carry = |r: &mut Lowering, values: &[Value]| -> Values {
        let each = values.iter().zip(&updated);
        each.flat_map(
            |(&value, &is_updated)| if is_updated { clone_of(r, value).spread() } else { r.get_all(&[value]) },
        )
        .collect()
    };
    updated.contains(&true).then(|| {
        let operands = [r.get_all(&old[inst].operands[..3]), carry(r, &old[inst].operands[3..])].concat();
        r.copy_loop(inst, &operands, |r, params| {
            r.body(inst, params);
            carry(r, &body.yields)
        })
    })
}

fn is_updated(r: &Lowering, tensor: Value) -> bool {
    let old = r.old;
    old.ty(tensor).is_tensor()
        && r.state.uses.insts(tensor).any(|user| match old[user].op {
            Op::Insert | Op::Scatter { .. } => old[user].operands[0] == tensor,
            Op::Reshape => is_updated(r, old[user].results[0]),
            Op::For(LoopKind::Sequential) => {
                let mut carried = old[user].operands[3..].iter().zip(&old.body_of(user).params[1..]);
                carried.any(|(&init, &param)| init == tensor && is_updated(r, param))
            }
            _ => false,
        })
}

/// Runs `body` only if no size is 0.
fn unless_empty(r: &mut Lowering, sizes: &[Value], body: impl FnMut(&mut Lowering)) {
    let has_elements = r.all_positive(sizes);
    r.when(has_elements, body);
}
