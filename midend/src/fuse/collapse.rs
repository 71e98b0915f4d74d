//! Merges neighbouring axes that a `Generate` only ever walks together, so that its loops are fewer and longer.

use isobit_ir::nesting::{Nesting, one};
use isobit_ir::{Function, Inst, Module, Op, Value, Values};
use rustc_hash::FxHashMap;

use crate::analysis::{Paddings, User, Uses};
use crate::rewriter::{Rewriter, rebuild_each};
use crate::{Context, Rewrite};

struct State {
    uses: Uses,
    paddings: Paddings,
    chosen: fn(&Function, &Uses, Inst) -> bool,
    /// The old indices that are merged into the next one, and the size of that next axis.
    merged: FxHashMap<Value, Value>,
    changed: bool,
}

/// Exact: every tensor is dense, so a pair of neighbouring indices and their merged index name one element.
pub fn collapse_axes(module: &mut Module, context: &mut Context) {
    collapse(module, context, |_, _, _| true);
}

/// Collapses only the producers that are read through a reshape, which could not be inlined without dividing.
pub(super) fn collapse_before_reshapes(module: &mut Module, context: &mut Context) -> bool {
    collapse(module, context, |func, uses, inst| {
        let [User::Inst(user)] = *uses.users(func[inst].results[0]) else { return false };
        func[user].op == Op::Reshape && uses.reads(func, func[user].results[0]).next().is_some()
    })
}

fn collapse(module: &mut Module, context: &mut Context, chosen: fn(&Function, &Uses, Inst) -> bool) -> bool {
    rebuild_each(module, |func| {
        let uses = Uses::of(func);
        let (paddings, mut has_candidate) = (Paddings::of(func, &uses), false);
        func.walk(func.body, &mut |inst| {
            has_candidate |= merges(func, &uses, &paddings, inst).contains(&true) && chosen(func, &uses, inst)
        });
        let state = State { uses, paddings, chosen, merged: FxHashMap::default(), changed: false };
        has_candidate.then(|| Rewriter::new(func, context, state, rule).run_if(|state| state.changed))?
    })
}

fn rule(r: &mut Rewriter<State>, inst: Inst) -> Option<Values> {
    match r.old[inst].op {
        Op::Generate { rank } if (r.state.chosen)(r.old, &r.state.uses, inst) => {
            collapse_generate(r, inst, rank.into())
        }
        Op::Extract if r.old[inst].operands.iter().any(|index| r.state.merged.contains_key(index)) => {
            Some(one(merged_read(r, inst)))
        }
        _ => None,
    }
}

/// For each axis of a `Generate` but the last, whether it and the next are only used side by side in reads.
fn merges(func: &Function, uses: &Uses, paddings: &Paddings, inst: Inst) -> Vec<bool> {
    // A tensor inside its padding is not dense.
    if !matches!(func[inst].op, Op::Generate { .. })
        || func[inst].results.iter().any(|&result| paddings.has_inside(result))
    {
        return Vec::new();
    }
    let side_by_side = |pair: &[Value], user: &User| {
        let User::Inst(read) = *user else { return false };
        let operands = &func[read].operands;
        func[read].op == Op::Extract
            && !uses.is_inside(func, operands[0], inst)
            && !paddings.has_inside(operands[0])
            && operands.windows(2).any(|indices| indices == pair)
            && operands.iter().filter(|index| pair.contains(index)).count() == 2
    };
    let pairs = func.body_of(inst).params.windows(2);
    pairs.map(|pair| pair.iter().flat_map(|&index| uses.users(index)).all(|user| side_by_side(pair, user))).collect()
}

fn collapse_generate(r: &mut Rewriter<State>, inst: Inst, rank: usize) -> Option<Values> {
    let (old, operands) = (r.old, r.operands(inst));
    let params = &old.body_of(inst).params;
    let mut merges = merges(old, &r.state.uses, &r.state.paddings, inst);
    for (axis, merge) in merges.iter_mut().enumerate().filter(|(_, merge)| **merge) {
        let reads: Vec<Inst> = r.state.uses.insts(params[axis]).collect();
        *merge = reads.into_iter().all(|read| {
            let inner_axis = old[read].operands.iter().position(|&index| index == params[axis]).expect("it is a user");
            let tensor = r.get(old[read].operands[0]);
            r.dim(tensor, inner_axis) == operands[axis + 1]
        });
    }
    if !merges.contains(&true) {
        return None;
    }
    r.count(Rewrite::CollapseAxes);
    r.state.changed = true;
    merges.push(false);
    let sizes = merged_sizes(r, &operands[..rank], &merges);
    r.state.merged.extend((0..rank).filter(|&axis| merges[axis]).map(|axis| (params[axis], operands[axis + 1])));
    let results =
        r.nest(Op::Generate { rank: sizes.len() as u8 }, &[&sizes[..], &operands[rank..]].concat(), |r, indices| {
            // An old index stands for the merged one of its group; reads use only the last of each group.
            let group_of = |axis: usize| merges[..axis].iter().filter(|&&merge| !merge).count();
            r.body(inst, &(0..rank).map(|axis| indices[group_of(axis)]).collect::<Values>())
        });
    r.state.merged.retain(|index, _| !params.contains(index));
    let restored = results.into_iter().map(|result| {
        let inner_sizes = r.dims(result);
        r.reshape(result, &[&operands[..rank], &inner_sizes[sizes.len()..]].concat())
    });
    Some(restored.collect())
}

fn merged_read(r: &mut Rewriter<State>, read: Inst) -> Value {
    let operands = r.operands(read);
    let merges: Vec<bool> = r.old[read].operands[1..].iter().map(|index| r.state.merged.contains_key(index)).collect();
    let sizes = r.dims(operands[0]);
    let sizes = merged_sizes(r, &sizes, &merges);
    let indices: Values =
        operands[1..].iter().zip(&merges).filter(|(_, merge)| !**merge).map(|(&index, _)| index).collect();
    let tensor = r.reshape(operands[0], &sizes);
    r.extract(tensor, &indices)
}

fn merged_sizes(r: &mut Rewriter<State>, sizes: &[Value], merges: &[bool]) -> Values {
    let mut rest = sizes;
    let groups =
        merges.split_inclusive(|&merge| !merge).map(|group| rest.split_off(..group.len()).expect("one size per axis"));
    groups.map(|group| r.product(group)).collect()
}
