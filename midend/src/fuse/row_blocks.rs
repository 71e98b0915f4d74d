//! Runs a chain of a batched product, row-wise ops and another product on one block of rows at a time.
//!
//! That is attention, however it is spelled. Whole rows of scores stay in the cache, so memory is linear in the
//! length of the sequence, and no sum changes its order as it would in an online softmax.

use isobit_ir::nesting::{Nesting, one};
use isobit_ir::{Binary, Effect, Function, Inst, Module, Op, Predicate, Type, Value, Values};
use rustc_hash::FxHashMap;

use crate::analysis::contraction::Shape;
use crate::analysis::{User, Uses, has_contraction};
use crate::lower::TILE_ROWS;
use crate::rewriter::{Rewriter, rebuild_each};
use crate::{Context, Rewrite};

/// Elements of the first product per block. Two such blocks fit the second-level cache beside the operands.
const BLOCK_ELEMENTS: i64 = 48 * 1024;
/// Each block reads the operands again.
const MIN_BLOCK_TILES: i64 = 4;

#[derive(Clone)]
struct Chain {
    /// Each is the only reader of the one before. With it, its axes that stand for the batch axes and the rows.
    members: Vec<(Inst, Vec<usize>)>,
}

struct State {
    /// A chain stands where its last member did; its other members map to `None`.
    chains: FxHashMap<Inst, Option<Chain>>,
    /// While a member is built: the old tensor that it reads, its block, the row in that, and the number of shared axes.
    input: Option<(Value, Value, Value, usize)>,
}

/// Exact: each member reads only the current row of the one before, and computes each element as before.
pub fn fuse_row_blocks(module: &mut Module, context: &mut Context) {
    rebuild_each(module, |func| {
        if !has_contraction(func, func.body) {
            return None;
        }
        let (uses, mut chains) = (Uses::of(func), FxHashMap::default());
        func.walk(func.body, &mut |first| {
            if let Some(chain) = Chain::starting_at(func, &uses, first)
                .filter(|chain| chain.members.iter().all(|(member, _)| !chains.contains_key(member)))
            {
                chains.extend(chain.members.iter().map(|&(member, _)| (member, None)));
                chains.insert(chain.members[chain.members.len() - 1].0, Some(chain));
            }
        });
        (!chains.is_empty()).then(|| Rewriter::new(func, context, State { chains, input: None }, rule).run())
    });
}

fn rule(r: &mut Rewriter<State>, inst: Inst) -> Option<Values> {
    let old = r.old;
    if old[inst].op == Op::Extract {
        let (_, block, row, shared) = r.state.input.filter(|input| input.0 == old[inst].operands[0])?;
        let indices = [&[row], &r.get_all(&old[inst].operands[1 + shared..])[..]].concat();
        return Some(one(r.extract(block, &indices)));
    }
    Some(r.state.chains.get(&inst)?.clone().map_or_else(Values::new, |chain| one(chain.emit(r))))
}

impl Chain {
    fn starting_at(func: &Function, uses: &Uses, first: Inst) -> Option<Chain> {
        let can_join = |inst: Inst| {
            matches!(func[inst].op, Op::Generate { .. })
                && func[inst].results.len() == 1
                && func.effect(inst) == Effect::Pure
        };
        let shape = can_join(first).then(|| Shape::of(func, uses, first))??;
        let (&[.., row, column], shared) =
            (&func.body_of(first).params[..], func[first].operands.len().checked_sub(1)?)
        else {
            return None;
        };
        // Without a batch axis the right factor is shared by all rows, and all threads had better share the product.
        let has_one_row_axis = shape.rows.iter().all(|&(index, end)| index == row || func.const_int(end) == Some(1));
        if shape.batch.is_empty() || shape.column.0 != column || !has_one_row_axis {
            return None;
        }
        let mut members = vec![(first, (0..shared).collect())];
        loop {
            let tensor = func[members[members.len() - 1].0].results[0];
            let (reader, axes) = only_reader(func, uses, tensor, shared).filter(|&(reader, _)| can_join(reader))?;
            let has_same_sizes =
                axes.iter().zip(&func[first].operands).all(|(&axis, &size)| func[reader].operands[axis] == size);
            let is_last = has_contraction(func, func[reader].regions[0]);
            if !has_same_sizes || !is_last && !axes.iter().copied().eq(0..shared) {
                return None;
            }
            members.push((reader, axes));
            if is_last {
                return Shape::of(func, uses, reader).map(|_| Chain { members });
            }
        }
    }

    fn emit(&self, r: &mut Rewriter<State>) -> Value {
        r.count(Rewrite::FuseRowBlocks);
        let (last, last_axes) = &self.members[self.members.len() - 1];
        let (first_sizes, last_sizes) = (r.operands(self.members[0].0), r.operands(*last));
        let (batch, &[rows, columns]) = first_sizes.split_last_chunk().expect("a product has rows and columns");
        let (blocks, block_rows) = cut(r, batch, rows, columns);
        let own_sizes = without(&last_sizes, last_axes);
        let sizes = [batch, &[blocks, block_rows], &own_sizes].concat();
        let padded = r.nest(Op::Generate { rank: last_axes.len() as u8 }, &sizes, |r, outer| {
            let (&block, batch) = outer.split_last().expect("there is an axis of blocks");
            let (first_row, last_row) = (r.mul(block, block_rows), r.add_const(rows, -1));
            let mut input = None;
            for (member, axes) in &self.members {
                r.location = r.old[*member].location;
                let rank = r.old.body_of(*member).params.len() + 1 - axes.len();
                let sizes = [&[block_rows], &without(&r.operands(*member), axes)[..]].concat();
                let block = r.nest(Op::Generate { rank: rank as u8 }, &sizes, |r, inner| {
                    // The last block repeats the last row to fill up.
                    let row = r.add(first_row, inner[0]);
                    let row = r.min(row, last_row);
                    r.state.input = input.map(|(tensor, block)| (tensor, block, inner[0], axes.len()));
                    r.body(*member, &interleaved(&[batch, &[row]].concat(), axes, &inner[1..]))
                });
                input = Some((r.old[*member].results[0], block[0]));
            }
            r.state.input = None;
            input.map(|(_, block)| block).into_iter().collect()
        });
        let padded_rows = r.mul(blocks, block_rows);
        let padded = r.reshape(padded[0], &[batch, &[padded_rows], &own_sizes].concat());
        r.generate(&last_sizes, |b, indices| {
            let shared = last_axes.iter().map(|&axis| indices[axis]);
            b.extract(padded, &shared.chain(without(indices, last_axes)).collect::<Values>())
        })
    }
}

/// The op beside the maker of `tensor` that holds all its uses, each a read whose `shared` first indices are that
/// op's own, and the axes of those indices.
fn only_reader(func: &Function, uses: &Uses, tensor: Value, shared: usize) -> Option<(Inst, Vec<usize>)> {
    let found = uses.users(tensor).iter().map(|&user| {
        let User::Inst(read) = user else { return None };
        let reader =
            uses.ancestors(read, func.values[tensor].region).last().filter(|_| func[read].op == Op::Extract)?;
        let (params, mut axes) = (&func.body_of(reader).params, Vec::new());
        for &index in &func[read].operands[1..=shared] {
            // On an axis of size 1 the index has folded to 0.
            let is_index = |axis: usize| {
                params[axis] == index
                    || func.const_int(index) == Some(0)
                        && func[reader].operands.get(axis).and_then(|&size| func.const_int(size)) == Some(1)
            };
            axes.push((0..params.len()).find(|&axis| is_index(axis) && !axes.contains(&axis))?);
        }
        Some((reader, axes))
    });
    found.reduce(|first, other| first.filter(|first| Some(first) == other.as_ref()))?
}

/// The number of blocks, and the rows in each.
fn cut(r: &mut Rewriter<State>, batch: &[Value], rows: Value, columns: Value) -> (Value, Value) {
    // Tests lower the work per task to get several blocks from small inputs.
    let limit = |constant: i64| constant.min(r.context.task_work.saturating_mul(2)).max(1);
    let [elements, least, tile_rows] =
        [limit(BLOCK_ELEMENTS / TILE_ROWS as i64), limit(MIN_BLOCK_TILES), TILE_ROWS as i64]
            .map(|constant| r.index(constant));
    let (tiles, fitting) = (r.div_ceil(rows, tile_rows), r.binary(Binary::DivU, elements, columns));
    let most = r.max(fitting, least);
    let blocks = r.div_ceil(tiles, most);
    // Threads share the blocks where they can't share a small batch evenly.
    let (count, threads, zero) = (r.product(batch), r.op(Op::Threads, &[], Type::INDEX), r.index(0));
    let (left_over, plenty, enough) =
        (r.binary(Binary::RemU, count, threads), r.mul_const(threads, 4), r.mul(threads, least));
    let conditions =
        [(zero, left_over), (count, plenty), (enough, tiles)].map(|(low, high)| r.compare(Predicate::LtS, low, high));
    let is_shared = r.all(&conditions);
    let rounds = r.div_ceil(blocks, threads);
    let even_blocks = r.mul(rounds, threads);
    let blocks = r.select(is_shared, even_blocks, blocks);
    // With no rows there are no blocks, and the size of one still has to be valid.
    let single = r.index(1);
    let divisor = r.max(blocks, single);
    let block_tiles = r.div_ceil(tiles, divisor);
    let block_rows = r.mul(block_tiles, tile_rows);
    (blocks, r.min(block_rows, rows))
}

fn without(list: &[Value], axes: &[usize]) -> Values {
    (0..list.len()).filter(|axis| !axes.contains(axis)).map(|axis| list[axis]).collect()
}

/// `chosen` at `axes`, and `others` in order at the rest.
fn interleaved(chosen: &[Value], axes: &[usize], others: &[Value]) -> Values {
    let mut rest = others.iter();
    let pick =
        |axis: usize| axes.iter().position(|&other| other == axis).map(|place| &chosen[place]).or_else(|| rest.next());
    (0..chosen.len() + others.len()).filter_map(pick).copied().collect()
}
