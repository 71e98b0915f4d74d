//! How a contraction is cut for the caches and the threads, worked out from its sizes at run time.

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
            [1, TILE, MEMORY_BOUND_ROWS, FMAS_PER_WORK, CHUNK_ROWS + TILE].map(|constant| r.index(constant));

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
        let streams = [is_wide, is_large].into_iter().fold(is_in_place, |all, condition| r.and(all, condition));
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
        let passes = r.div_ceil(depth, most_steps);
        let passes = r.max(passes, single);

        let (even_steps, mask) = (r.div_ceil(depth, passes), r.index(-16));
        let padded_steps = r.add_const(even_steps, 15);
        let whole_vectors = r.and(padded_steps, mask);

        let strips = r.mul(batches, panel_groups);
        let own_rows = r.mul_const(sharers, OWN_ROWS);
        let prefers_rows = if product.weights.is_some() && r.const_int(batches) == Some(1) {
            r.compare(Predicate::LeS, own_rows, rows)
        } else {
            r.bool(false)
        };
        let block_rows = block_rows(r, rows, most_rows, strips, sharers, prefers_rows);
        let tiles = r.div_ceil(block_rows, tile_rows);
        let tiled_rows = r.mul(tiles, tile_rows);
        let (keeps_sums, all_rows) = (r.compare(Predicate::LtS, single, passes), r.mul(tiled_rows, group_panels));
        let chunk_rows = r.min(tiled_rows, chunk_room);
        Blocking {
            tasks,
            is_in_place,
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

/// Rows are cut evenly among the threads if that is preferred, or if the strips of columns alone can't be.
fn block_rows(r: &mut Lowering, rows: Value, most: Value, strips: Value, sharers: Value, is_preferred: Value) -> Value {
    let [zero, single, two] = [0, 1, 2].map(|constant| r.index(constant));
    let (left_over, plenty) = (r.binary(Binary::RemU, strips, sharers), r.mul_const(sharers, 16));
    let (is_uneven, is_few) = (r.compare(Predicate::Ne, left_over, zero), r.compare(Predicate::LtS, strips, plenty));
    let is_needed = r.and(is_uneven, is_few);
    let is_cut = r.or(is_needed, is_preferred);
    let multiple = r.select(is_cut, sharers, single);
    // Full and short tiles cover any even count exactly.
    let (pairs, most_pairs) = (r.div_ceil(rows, two), r.binary(Binary::DivU, most, two));
    let block_pairs = even_pieces(r, pairs, most_pairs, multiple);
    r.mul(block_pairs, two)
}
