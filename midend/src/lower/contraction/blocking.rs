//! How a contraction is cut for the caches and the threads, worked out from its sizes at run time.

use isobit_ir::nesting::Nesting;
use isobit_ir::{Binary, Predicate, Value};

use super::{Contraction, TILE_ROWS};
use crate::lower::Lowering;
use crate::lower::tasks::{one_per_thread, tasks_for};

const TILE: i64 = TILE_ROWS as i64;
/// Rows of a block whose left factor stays in the cache while packed panels stream by.
const CACHED_ROWS: i64 = 43 * TILE;
/// Rows of a block that has to pack its panel first.
const PACKING_ROWS: i64 = 176 * TILE;
/// With this many rows for each thread, its reading all of a packed factor costs less than handing results between
/// cores, which the ops around it share by rows too.
const OWN_ROWS: i64 = 8 * TILE;
/// Rows whose sums stay in the first-level cache until they are finished. The last chunk may have a tile more.
pub const CHUNK_ROWS: i64 = 4 * TILE;
/// Steps of the chain per pass, so that their part of the panel stays in the second-level cache.
const CACHED_STEPS: i64 = 1024;
/// A panel that is packed for one tile alone had better stay in the first-level cache.
const BRIEF_STEPS: i64 = 128;
/// A wide right factor that is read in place, once, is best read along its rows: this many at a time, over this many
/// panels.
const STREAMED_STEPS: i64 = 16;
/// For one row, whose loop costs less to start. Rows at a power of two apart then fit one set of the first-level cache.
const SWEPT_STEPS: i64 = 8;
const STREAMED_PANELS: i64 = 32;
/// A right factor with fewer elements stays in the second-level cache from call to call.
const MIN_STREAMED: i64 = 128 * 1024;
/// A product of fewer rows waits for its right factor, and takes as long as one of this many.
const MEMORY_BOUND_ROWS: i64 = 16;
/// Multiply-adds that count as one operation of a plain loop, when tasks are shared out.
const FMAS_PER_WORK: i64 = 2;

pub struct Blocking {
    pub tasks: Value,
    /// Whether the right factor's full panels are read where they are.
    pub is_in_place: Value,
    /// Whether the product is one row that streams its right factor.
    pub sweeps: Value,
    pub block_rows: Value,
    pub row_blocks: Value,
    /// The rows of a block's tiles, which may reach past its end.
    pub tiled_rows: Value,
    pub group_panels: Value,
    pub panel_groups: Value,
    pub pass_steps: Value,
    /// At least 1, since an empty chain still starts its sums.
    pub passes: Value,
    /// Whether a block's sums have to outlive a pass, and the rows of a task's buffer of them.
    pub keeps_sums: Value,
    pub sum_rows: Value,
}

impl Blocking {
    pub fn of(r: &mut Lowering, product: &Contraction, batches: Value) -> Blocking {
        let &Contraction { rows, columns, depth, panels, .. } = product;
        // Tests lower the work per task, and get every kind of edge from small inputs.
        let is_test = r.context.task_work < CACHED_STEPS;
        let mut limit = |usual: i64, tested: i64| r.index(if is_test { tested } else { usual });
        let most_rows = limit(if product.weights.is_some() { CACHED_ROWS } else { PACKING_ROWS }, 9 * TILE);
        let [cached_steps, brief_steps, streamed_steps, streamed_panels, min_streamed] =
            [(CACHED_STEPS, 23), (BRIEF_STEPS, 16), (STREAMED_STEPS, 5), (STREAMED_PANELS, 2), (MIN_STREAMED, 0)]
                .map(|(a, b)| limit(a, b));
        let [single, tile_rows, least_rows, speedup, chunk_room] =
            [1, TILE, MEMORY_BOUND_ROWS, if product.shape.is_depthwise { 1 } else { FMAS_PER_WORK }, CHUNK_ROWS + TILE]
                .map(|constant| r.index(constant));

        let (slow_rows, right_size) = (r.max(rows, least_rows), r.mul(columns, depth));
        let fmas = r.product(&[batches, slow_rows, right_size]);
        let work = r.binary(Binary::DivU, fmas, speedup);
        let tasks = tasks_for(r, work);
        let sharers = one_per_thread(r, tasks);

        // A panel that only one tile reads is not worth packing.
        let can_be_in_place = product.weights.is_none() && product.has_contiguous_rows(r);
        let is_in_place = if can_be_in_place { r.compare(Predicate::LeS, rows, tile_rows) } else { r.bool(false) };
        let (is_wide, is_large) =
            (r.compare(Predicate::LtS, single, panels), r.compare(Predicate::LeS, min_streamed, right_size));
        let streams = r.all(&[is_in_place, is_wide, is_large]);
        let even_panels = even_pieces(r, panels, streamed_panels, sharers);
        let group_panels = r.select(streams, even_panels, single);
        let panel_groups = r.div_ceil(panels, group_panels);
        let is_packed_once = if product.weights.is_none() && !can_be_in_place {
            r.compare(Predicate::LeS, rows, tile_rows)
        } else {
            r.bool(false)
        };
        let most_steps = r.select(is_packed_once, brief_steps, cached_steps);
        let most_steps = r.select(streams, streamed_steps, most_steps);
        let (is_one_row, swept_steps) = (r.compare(Predicate::Eq, rows, single), r.index(SWEPT_STEPS));
        let (sweeps, fewest_steps) = (r.and(streams, is_one_row), r.min(most_steps, swept_steps));
        let most_steps = r.select(sweeps, fewest_steps, most_steps);
        let passes = r.div_ceil(depth, most_steps);
        let passes = r.max(passes, single);

        let (even_steps, mask) = (r.div_ceil(depth, passes), r.index(-16));
        let padded_steps = r.add_const(even_steps, 15);
        let whole_vectors = r.and(padded_steps, mask);

        let is_cut = cuts_rows(r, product, [batches, panel_groups], sharers);
        let multiple = r.select(is_cut, sharers, single);
        // Full and short tiles cover any even count exactly.
        let two = r.index(2);
        let (pairs, most_pairs) = (r.div_ceil(rows, two), r.binary(Binary::DivU, most_rows, two));
        let block_pairs = even_pieces(r, pairs, most_pairs, multiple);
        let block_rows = r.mul(block_pairs, two);
        let tiles = r.div_ceil(block_rows, tile_rows);
        let tiled_rows = r.mul(tiles, tile_rows);
        let (keeps_sums, all_rows) = (r.compare(Predicate::LtS, single, passes), r.mul(tiled_rows, group_panels));
        let chunk_rows = r.min(tiled_rows, chunk_room);
        Blocking {
            tasks,
            is_in_place,
            sweeps,
            block_rows,
            row_blocks: r.div_ceil(rows, block_rows),
            tiled_rows,
            group_panels,
            panel_groups,
            pass_steps: r.min(most_steps, whole_vectors),
            passes,
            keeps_sums,
            sum_rows: r.select(keeps_sums, all_rows, chunk_rows),
        }
    }
}

/// The length, up to `most`, that cuts a positive `size` into a multiple of `multiple` pieces.
fn even_pieces(r: &mut Lowering, size: Value, most: Value, multiple: Value) -> Value {
    let round = r.mul(most, multiple);
    let rounds = r.div_ceil(size, round);
    let pieces = r.mul(rounds, multiple);
    r.div_ceil(size, pieces)
}

/// Whether to share rows among the threads: if each gets enough of them, or if columns can't be shared evenly.
fn cuts_rows(r: &mut Lowering, product: &Contraction, [batches, groups]: [Value; 2], sharers: Value) -> Value {
    let (zero, strips, plenty) = (r.index(0), r.mul(batches, groups), r.mul_const(sharers, 16));
    let [odd_batches, odd_strips] = [batches, strips].map(|count| {
        let left_over = r.binary(Binary::RemU, count, sharers);
        r.compare(Predicate::Ne, left_over, zero)
    });
    let (width, half) = (r.index(product.tile.panel as i64), r.index(product.tile.panel as i64 / 2));
    let last_column = r.add_const(product.columns, -1);
    let last_lane = r.binary(Binary::RemU, last_column, width);
    let (ends_short, is_few) = (r.compare(Predicate::LtS, last_lane, half), r.compare(Predicate::LtS, strips, plenty));
    let is_uneven = r.or(odd_strips, ends_short);
    let is_needed = r.all(&[is_uneven, odd_batches, is_few]);
    if product.weights.is_none() {
        // A few rows are one tile, and cutting them would only read the right factor again.
        let tile_rows = r.index(TILE);
        let has_tiles = r.compare(Predicate::LtS, tile_rows, product.rows);
        return r.and(is_needed, has_tiles);
    }
    let own_rows = r.mul_const(sharers, OWN_ROWS);
    let has_enough = r.compare(Predicate::LeS, own_rows, product.rows);
    r.or(is_needed, has_enough)
}
