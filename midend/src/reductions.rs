//! Gives the blocks of a long reduction to threads, and takes float minima and maxima on integer keys.

use isobit_ir::{
    Binary, Cast, Effect, Inst, LoopKind, Module, Op, Order, Predicate, REDUCTION_BLOCK, Scalar, Value, Values,
};
use rustc_hash::FxHashMap;

use crate::analysis::{Uses, has_loop, is_loop, slice};
use crate::nesting::{Nesting, one};
use crate::rewriter::{Rewriter, rebuild_each};
use crate::{Context, Rewrite};

struct State {
    uses: Uses,
    /// For a reduction down the columns of a `Generate`: the results of its blocks if it is long, and that condition.
    partials: FxHashMap<Inst, (Value, Value)>,
}

type Splitter<'a> = Rewriter<'a, State>;

/// Exact: the blocks are those of [`Order`], and a key orders floats as their minimum and maximum do.
pub fn split_reductions(module: &mut Module, context: &mut Context) {
    rebuild_each(module, |func| {
        let is_reduction = |inst: &isobit_ir::InstData| matches!(inst.op, Op::Reduce(..) | Op::ArgMax);
        func.contains(func.body, &is_reduction).then(|| {
            Rewriter::new(func, context, State { uses: Uses::of(func), partials: FxHashMap::default() }, rule).run()
        })
    });
}

fn rule(r: &mut Splitter, inst: Inst) -> Option<Values> {
    let old = r.old;
    match old[inst].op {
        Op::Generate { rank: 1.. } if !r.computes_elements() => {
            old.body_of(inst).insts.iter().for_each(|&inner| _ = split_columns(r, inst, inner));
            return None;
        }
        Op::Reduce(..) | Op::ArgMax => {}
        _ => return None,
    }
    let extent = r.operands(inst)[0];
    // Elements that hold loops of their own are worth a task each, so they are computed first.
    let stored = (!r.computes_elements() && has_loop(old, old[inst].regions[0]))
        .then(|| r.nest(Op::Generate { rank: 1 }, &[extent], |r, index| r.body(inst, index))[0]);
    let element = |r: &mut Splitter, index: Value| match stored {
        Some(tensor) => r.extract(tensor, &[index]),
        None => r.body(inst, &[index])[0],
    };
    let ty = old.ty(old[inst].results[0]).element();
    Some(one(match old[inst].op {
        Op::Reduce(combiner, order) => match r.state.partials.remove(&inst) {
            Some((partials, is_long)) => r.branch(is_long, |r, is_long| {
                if !is_long {
                    return one(combine(r, combiner, order, ty, extent, &element));
                }
                let generate = r.state.uses.owner(r.state.uses.region(inst)).expect("it is in a generate");
                one(total_of_blocks(r, combiner, partials, &r.get_all(&old.body_of(generate).params)))
            })[0],
            None => combine(r, combiner, order, ty, extent, &element),
        },
        _ => arg_max(r, extent, &element),
    }))
}

type Element<'e> = &'e dyn Fn(&mut Splitter, Value) -> Value;

fn combine(r: &mut Splitter, combiner: Binary, order: Order, ty: Scalar, extent: Value, element: Element) -> Value {
    match combiner.is_float() && combiner.is_associative() {
        true => extreme_by_key(r, combiner, order, ty, extent, element),
        false => reduce(r, combiner, order, extent, element),
    }
}

/// Works out the blocks of a reduction down long columns before its `Generate`. A block of rows is one run of memory,
/// and there may be too few columns to share among threads.
fn split_columns(r: &mut Splitter, generate: Inst, inst: Inst) -> Option<()> {
    let old = r.old;
    let Op::Reduce(combiner, order @ Order::Blocks) = old[inst].op else { return None };
    let (indices, result) = (&old.body_of(generate).params, old[inst].results[0]);
    let mut inputs = slice(old, &r.state.uses, generate, result);
    inputs.pop();
    let is_plain = inputs.iter().all(|&input| !is_loop(&old[input]))
        && old.effect(generate) == Effect::Pure
        && !has_loop(old, old[inst].regions[0])
        && !r.state.uses.is_inside(old, old[inst].operands[0], generate);
    let extent =
        is_plain.then(|| r.operands(inst)[0]).filter(|&extent| r.interval(extent).high > REDUCTION_BLOCK.into())?;
    r.count(Rewrite::SplitColumns);
    let (block_size, none, ty) = (r.index(REDUCTION_BLOCK), r.index(0), old.ty(result).element());
    let (is_long, blocks) = (r.compare(Predicate::LtS, block_size, extent), r.div_ceil(extent, block_size));
    let sizes = [&[r.select(is_long, blocks, none)], &r.operands(generate)[..indices.len()]].concat();
    let partials = r.nest(Op::Generate { rank: sizes.len() as u8 }, &sizes, |r, at| {
        r.bind(indices, &at[1..]);
        r.insts(&inputs);
        let (start, length) = block_range(r, extent, at[0]);
        one(combine(r, combiner, order, ty, length, &|r, offset| {
            let index = r.add(start, offset);
            r.body(inst, &[index])[0]
        }))
    });
    r.state.partials.insert(inst, (partials[0], is_long));
    Some(())
}

/// Combines in sequence along the first axis.
fn total_of_blocks(r: &mut Splitter, combiner: Binary, partials: Value, at: &[Value]) -> Value {
    let (blocks, ty) = (r.dim(partials, 0), r.ty(partials).element());
    let (span, identity) = (r.up_to(blocks), r.constant(ty, combiner.identity(ty).expect("it is a combiner")));
    r.carrying_loop(LoopKind::Sequential, span, &[identity], |r, block, total| {
        let partial = r.extract(partials, &[&[block], at].concat());
        one(r.binary(combiner, total[0], partial))
    })[0]
}

fn reduce(r: &mut Splitter, combiner: Binary, order: Order, extent: Value, element: Element) -> Value {
    let op = Op::Reduce(combiner, order);
    if !is_worth_splitting(r, extent) {
        return r.nest(op, &[extent], |r, index| one(element(r, index[0])))[0];
    }
    let blocks = count_blocks(r, extent);
    let partials =
        r.nest(Op::Generate { rank: 1 }, &[blocks], |r, block| one(over_block(r, &op, extent, block[0], element).1));
    total_of_blocks(r, combiner, partials[0], &[])
}

/// Inside a tensor op, the threads are busy with its other elements.
fn is_worth_splitting(r: &Splitter, extent: Value) -> bool {
    !r.computes_elements() && r.interval(extent).high > REDUCTION_BLOCK.into()
}

fn count_blocks(r: &mut Splitter, extent: Value) -> Value {
    r.count(Rewrite::SplitReduction);
    let block_size = r.index(REDUCTION_BLOCK);
    r.div_ceil(extent, block_size)
}

/// The first index of a block, and its length.
fn block_range(r: &mut Splitter, extent: Value, block: Value) -> (Value, Value) {
    let (start, block_size) = (r.mul_const(block, REDUCTION_BLOCK), r.index(REDUCTION_BLOCK));
    let left = r.sub(extent, start);
    (start, r.min(left, block_size))
}

/// The first index of a block, and `op` over its elements.
fn over_block(r: &mut Splitter, op: &Op, extent: Value, block: Value, element: Element) -> (Value, Value) {
    let (start, length) = block_range(r, extent, block);
    let result = r.nest(op.clone(), &[length], |r, offset| {
        let index = r.add(start, offset[0]);
        one(element(r, index))
    });
    (start, result[0])
}

fn arg_max(r: &mut Splitter, extent: Value, key: Element) -> Value {
    if !is_worth_splitting(r, extent) {
        return r.nest(Op::ArgMax, &[extent], |r, index| one(key(r, index[0])))[0];
    }
    let (zero, blocks) = (r.index(0), count_blocks(r, extent));
    let winners = r.nest(Op::Generate { rank: 1 }, &[blocks], |r, block| {
        let (start, offset) = over_block(r, &Op::ArgMax, extent, block[0], key);
        let index = r.add(start, offset);
        Values::from_slice(&[index, key(r, index)])
    });
    let best = r.nest(Op::ArgMax, &[blocks], |r, block| one(r.extract(winners[1], block)))[0];
    let is_any = r.compare(Predicate::LtS, zero, extent);
    r.when_else(is_any, &[zero], |r| one(r.extract(winners[0], &[best])))[0]
}

/// An exact float maximum takes several dependent instructions on x86; an integer one takes one.
fn extreme_by_key(
    r: &mut Splitter,
    combiner: Binary,
    order: Order,
    ty: Scalar,
    extent: Value,
    element: Element,
) -> Value {
    r.count(Rewrite::ExtremeByKey);
    let is_maximum = matches!(combiner, Binary::MaximumF | Binary::MaxNumF);
    let nan_wins = matches!(combiner, Binary::MaximumF | Binary::MinimumF);
    let (key_ty, key_combiner) = (ty.as_integer(), if is_maximum { Binary::MaxS } else { Binary::MinS });
    let nan_key = r.int(key_ty, if is_maximum == nan_wins { key_ty.signed_max() } else { key_ty.signed_min() });
    let key_of = |r: &mut Splitter, value: Value| {
        let (bits, is_nan) = (r.cast(Cast::Bits, value, key_ty), r.compare(Predicate::UnorderedF, value, value));
        let key = flip_negative(r, bits);
        r.select(is_nan, nan_key, key)
    };
    let best = reduce(r, key_combiner, order, extent, &|r, index| {
        let value = element(r, index);
        key_of(r, value)
    });
    let identity = r.constant(ty, combiner.identity(ty).expect("it is a combiner"));
    let identity = key_of(r, identity);
    let best = r.binary(key_combiner, best, identity);
    let bits = flip_negative(r, best);
    r.cast(Cast::Bits, bits, ty)
}

/// Maps a float's bits to an integer of the same order, and back.
fn flip_negative(r: &mut Splitter, bits: Value) -> Value {
    let ty = r.ty(bits).element();
    let (sign_place, magnitude) = (r.int(ty, i64::from(ty.bits()) - 1), r.int(ty, ty.signed_max()));
    let sign = r.binary(Binary::ShrS, bits, sign_place);
    let flips = r.and(sign, magnitude);
    r.binary(Binary::Xor, bits, flips)
}
