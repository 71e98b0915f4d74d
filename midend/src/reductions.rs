//! Gives the blocks of a long reduction to threads, and takes float minima and maxima on integer keys.

use isobit_ir::{Binary, Cast, Inst, LoopKind, Module, Op, Order, Predicate, REDUCTION_BLOCK, Scalar, Value, Values};

use crate::analysis::has_loop;
use crate::nesting::{Nesting, one};
use crate::rewriter::{Rewriter, rebuild_each};
use crate::{Context, Rewrite};

type Splitter<'a> = Rewriter<'a, ()>;

/// Exact: the blocks are those of [`Order`], and a key orders floats as their minimum and maximum do.
pub fn split_reductions(module: &mut Module, context: &mut Context) {
    rebuild_each(module, |func| {
        let is_reduction = |inst: &isobit_ir::InstData| matches!(inst.op, Op::Reduce(..) | Op::ArgMax);
        func.contains(func.body, &is_reduction).then(|| Rewriter::new(func, context, (), rule).run())
    });
}

fn rule(r: &mut Splitter, inst: Inst) -> Option<Values> {
    let old = r.old;
    if !matches!(old[inst].op, Op::Reduce(..) | Op::ArgMax) {
        return None;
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
        Op::Reduce(combiner, order) if combiner.is_float() && combiner.is_associative() => {
            extreme_by_key(r, combiner, order, ty, extent, &element)
        }
        Op::Reduce(combiner, order) => reduce(r, combiner, order, ty, extent, &element),
        _ => arg_max(r, extent, &element),
    }))
}

type Element<'e> = &'e dyn Fn(&mut Splitter, Value) -> Value;

fn reduce(r: &mut Splitter, combiner: Binary, order: Order, ty: Scalar, extent: Value, element: Element) -> Value {
    let op = Op::Reduce(combiner, order);
    if !is_worth_splitting(r, extent) {
        return r.nest(op, &[extent], |r, index| one(element(r, index[0])))[0];
    }
    let blocks = count_blocks(r, extent);
    let partials =
        r.nest(Op::Generate { rank: 1 }, &[blocks], |r, block| one(over_block(r, &op, extent, block[0], element).1));
    let (span, identity) = (r.up_to(blocks), r.constant(ty, combiner.identity(ty).expect("it is a combiner")));
    r.carrying_loop(LoopKind::Sequential, span, &[identity], |r, block, total| {
        let partial = r.extract(partials[0], &[block]);
        one(r.binary(combiner, total[0], partial))
    })[0]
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

/// The first index of a block, and `op` over its elements.
fn over_block(r: &mut Splitter, op: &Op, extent: Value, block: Value, element: Element) -> (Value, Value) {
    let (start, block_size) = (r.mul_const(block, REDUCTION_BLOCK), r.index(REDUCTION_BLOCK));
    let left = r.sub(extent, start);
    let length = r.min(left, block_size);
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
    let best = reduce(r, key_combiner, order, key_ty, extent, &|r, index| {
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
