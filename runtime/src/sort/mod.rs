//! Stable arg-sort and top-k of integer keys.
//!
//! A key and its position are packed into one word, so that the sort itself sees distinct plain integers.
#![allow(unsafe_code)]

mod avx512;

use std::arch::is_x86_feature_detected;

use isobit_ir::DType;

use crate::Tensor;

/// Keys that one vector comparison or two can test.
const CHUNK: usize = 16;

pub(crate) trait Key: bytemuck::Pod + Ord + Into<i64> + TryFrom<i64> {}

impl Key for i32 {}
impl Key for i64 {}

/// Fills `positions` with those of the smallest keys, in order. `None` if there is no memory to work in.
pub(crate) fn smallest<K: Key>(keys: &[K], positions: &mut [u64]) -> Option<()> {
    #[target_feature(enable = "avx512f,popcnt")]
    fn with_avx512<K: Key>(keys: &[K], positions: &mut [u64]) -> Option<()> {
        select(keys, positions, |words, scratch| avx512::sort(words, scratch))
    }
    #[target_feature(enable = "avx2")]
    fn with_avx2<K: Key>(keys: &[K], positions: &mut [u64]) -> Option<()> {
        select(keys, positions, scalar_sort)
    }
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the processor has AVX-512, and all that do have popcnt.
        unsafe { with_avx512(keys, positions) }
    } else if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has AVX2.
        unsafe { with_avx2(keys, positions) }
    } else {
        select(keys, positions, scalar_sort)
    }
}

/// Sorts distinct words, given scratch space for as many and a [`CHUNK`] more.
trait SortWords: Fn(&mut [u64], &mut [u64]) + Copy {}

impl<F: Fn(&mut [u64], &mut [u64]) + Copy> SortWords for F {}

fn scalar_sort(words: &mut [u64], _: &mut [u64]) {
    words.sort_unstable();
}

// This and what it calls are always inlined, so that their loops vectorize for the caller's features.
#[inline(always)]
fn select<K: Key>(keys: &[K], positions: &mut [u64], sort: impl SortWords) -> Option<()> {
    let count = positions.len();
    if count == 0 {
        return Some(());
    }
    let groups = (2 * count).next_multiple_of(CHUNK);
    let filters = 2 * groups <= keys.len();
    let room = if filters { 2 * groups + 4 * CHUNK } else { keys.len() };
    let in_place = count == keys.len();
    let mut memory = Tensor::unfilled(DType::U64, &[room * (2 - usize::from(in_place)) + CHUNK]).ok()?;
    let (scratch, candidates) = bytemuck::cast_slice_mut(memory.bytes_mut()).split_at_mut(room + CHUNK);
    if in_place {
        sort_all(keys, positions, scratch, sort);
        return Some(());
    }
    if filters {
        let limit = upper_bound(keys, count, &mut scratch[..groups]);
        filter(keys, count, limit, candidates, scratch, sort);
    } else {
        sort_all(keys, candidates, scratch, sort);
    }
    positions.copy_from_slice(&candidates[..count]);
    Some(())
}

/// A key that at least `count` keys do not exceed, and seldom many more: the `count`th smallest of the minima of as
/// many interleaved groups as `memory` has words.
#[inline(always)]
fn upper_bound<K: Key>(keys: &[K], count: usize, memory: &mut [u64]) -> K {
    let groups = memory.len();
    let minima = &mut bytemuck::cast_slice_mut(memory)[..groups];
    minima.copy_from_slice(&keys[..groups]);
    for row in keys.chunks_exact(groups).skip(1) {
        for (minima, row) in minima.as_chunks_mut::<CHUNK>().0.iter_mut().zip(row.as_chunks::<CHUNK>().0) {
            *minima = std::array::from_fn(|lane| K::min(minima[lane], row[lane]));
        }
    }
    *minima.select_nth_unstable(count - 1).1
}

/// Leaves the positions of the `count` smallest keys, none of which exceeds `limit`, at the start of `candidates`.
#[inline(always)]
fn filter<K: Key>(
    keys: &[K],
    count: usize,
    mut limit: K,
    candidates: &mut [u64],
    scratch: &mut [u64],
    sort: impl SortWords,
) {
    let collect = |candidates: &mut [u64], mut found: usize, start: usize, keys: &[K], limit: K| {
        for (position, &key) in (start as u64..).zip(keys) {
            candidates[found] = position;
            found += usize::from(key <= limit);
        }
        found
    };
    let (chunks, tail) = keys.as_chunks::<CHUNK>();
    let mut found = 0;
    for (number, chunk) in chunks.iter().enumerate() {
        if !chunk.iter().fold(false, |any, &key| any | (key <= limit)) {
            continue;
        }
        found = collect(candidates, found, number * CHUNK, chunk, limit);
        if found + 2 * CHUNK > candidates.len() {
            sort_positions(keys, &mut candidates[..found], scratch, sort);
            found = count;
            // Later keys lose ties, so only smaller ones can still get in.
            let worst: i64 = keys[candidates[count - 1] as usize].into();
            let Some(lower) = worst.checked_sub(1).and_then(|lower| K::try_from(lower).ok()) else { return };
            limit = lower;
        }
    }
    found = collect(candidates, found, keys.len() - tail.len(), tail, limit);
    sort_positions(keys, &mut candidates[..found], scratch, sort);
}

#[inline(always)]
fn sort_all<K: Key>(keys: &[K], positions: &mut [u64], scratch: &mut [u64], sort: impl SortWords) {
    let packing = Packing::new(keys.iter().copied(), keys.len());
    for (position, (word, &key)) in positions.iter_mut().zip(keys).enumerate() {
        *word = packing.pack(key, position as u64);
    }
    sort(positions, scratch);
    packing.unpack(keys, positions);
}

#[inline(always)]
fn sort_positions<K: Key>(keys: &[K], positions: &mut [u64], scratch: &mut [u64], sort: impl SortWords) {
    let packing = Packing::new(positions.iter().map(|&position| keys[position as usize]), keys.len());
    positions.iter_mut().for_each(|word| *word = packing.pack(keys[*word as usize], *word));
    sort(positions, scratch);
    packing.unpack(keys, positions);
}

/// A word holds as many of the top bits of `key - lowest` as fit, and then the position.
struct Packing {
    lowest: i64,
    dropped_bits: u32,
    position_bits: u32,
}

impl Packing {
    #[inline(always)]
    fn new<K: Key>(keys: impl Iterator<Item = K>, length: usize) -> Packing {
        let position_bits = usize::BITS - length.leading_zeros();
        let (lowest, highest) = if size_of::<K>() == 4 && position_bits <= 32 {
            (i32::MIN.into(), i32::MAX.into())
        } else {
            keys.map(K::into).fold((i64::MAX, i64::MIN), |(low, high), key| (low.min(key), high.max(key)))
        };
        let dropped_bits = position_bits.saturating_sub(highest.abs_diff(lowest).leading_zeros());
        Packing { lowest, dropped_bits, position_bits }
    }

    #[inline(always)]
    fn pack(&self, key: impl Key, position: u64) -> u64 {
        (key.into().wrapping_sub(self.lowest) as u64) >> self.dropped_bits << self.position_bits | position
    }

    /// Turns sorted words into positions, and settles the ties that dropped bits made.
    #[inline(always)]
    fn unpack<K: Key>(&self, keys: &[K], words: &mut [u64]) {
        let mask = (1 << self.position_bits) - 1;
        if self.dropped_bits > 0 {
            for tied in words.chunk_by_mut(|a, b| a ^ b <= mask).filter(|tied| tied.len() > 1) {
                tied.sort_unstable_by_key(|&word| (keys[(word & mask) as usize], word));
            }
        }
        words.iter_mut().for_each(|word| *word &= mask);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check<K: Key>(keys: &[K]) {
        let mut expected: Vec<u64> = (0..keys.len() as u64).collect();
        expected.sort_by_key(|&position| keys[position as usize]);
        for count in [0, 1, 2, 9, 40, keys.len() / 5, keys.len() / 2, keys.len()].map(|count| count.min(keys.len())) {
            let (mut dispatched, mut portable) = (vec![0; count], vec![0; count]);
            smallest(keys, &mut dispatched).unwrap();
            select(keys, &mut portable, scalar_sort).unwrap();
            assert_eq!(dispatched, expected[..count], "{count} of {}", keys.len());
            assert_eq!(portable, expected[..count], "{count} of {}", keys.len());
        }
    }

    #[test]
    fn agrees_with_a_stable_sort() {
        fn noise(position: i64) -> i64 {
            crate::seed::mix(position as u64) as i64
        }
        let patterns: [fn(i64) -> i64; 8] = [
            noise,
            |position| position << 32,
            |position| -position << 32,
            |position| noise(position) >> 62 << 62,
            |position| (noise(position) >> 63 << 62) + (noise(position) & 15),
            |position| (position % 16) << 56 | (10_000 - position) << 32,
            |_| i64::MIN,
            |_| i64::MAX,
        ];
        for length in (0..140).chain([255, 256, 1000, 5003]) {
            for pattern in patterns {
                check(&(0..length).map(pattern).collect::<Vec<_>>());
                check(&(0..length).map(|position| (pattern(position) >> 32) as i32).collect::<Vec<_>>());
            }
        }
    }
}
