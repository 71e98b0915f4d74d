//! The filter in AVX2, which lacks what a vector sort of 64-bit words needs.

use std::arch::x86_64::*;

use super::{CHUNK, Key, scalar_sort, select};

#[target_feature(enable = "avx2,popcnt")]
pub fn smallest<K: Key>(keys: &[K], positions: &mut [u64]) -> Option<()> {
    select(keys, positions, scalar_sort, |chunk, limit| at_most(chunk, limit))
}

#[inline]
#[target_feature(enable = "avx2")]
fn at_most<K: Key>(chunk: &[K; CHUNK], limit: K) -> u16 {
    let (limit, lanes) = (limit.into(), size_of::<__m256i>() / size_of::<K>());
    let mut above = 0;
    for first in (0..CHUNK).step_by(lanes) {
        // SAFETY: the vector's lanes are keys of the chunk.
        let keys = unsafe { _mm256_loadu_si256(chunk.as_ptr().add(first).cast()) };
        let mask = match size_of::<K>() {
            4 => _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpgt_epi32(keys, _mm256_set1_epi32(limit as i32)))),
            _ => _mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(keys, _mm256_set1_epi64x(limit)))),
        };
        above |= mask << first;
    }
    !above as u16
}
