//! Cuts reductions down long columns into blocks of rows.

use isobit_ir::nesting::{Nesting, one};
use isobit_ir::{Effect, Inst, Op, Order, Predicate, REDUCTION_BLOCK};

use super::{Splitter, block_range, combine};
use crate::Rewrite;
use crate::analysis::{has_loop, is_loop, slice};

/// Works out the blocks of a reduction down long columns before its `Generate`. A block of rows is one run of memory,
/// and there may be too few columns to share among threads.
pub fn split_columns(r: &mut Splitter, generate: Inst, inst: Inst) -> Option<()> {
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
