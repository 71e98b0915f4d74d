//! The counter-based random generator.

use crate::{Binary, Builder, Cast, Scalar, Value};

const MULTIPLIERS: [i64; 2] = [0xd251_1f53, 0xcd9e_8d57];
const KEY_STEPS: [i64; 2] = [0x9e37_79b9, 0xbb67_ae85];
const ROUNDS: usize = 10;

/// Philox4x32-10 (Salmon et al., 2011): four random words for each counter and key. All are `i32` scalars.
pub fn philox(b: &mut Builder, mut counter: [Value; 4], mut key: [Value; 2]) -> [Value; 4] {
    for _ in 0..ROUNDS {
        let (high0, low0) = multiply_wide(b, counter[0], MULTIPLIERS[0]);
        let (high1, low1) = multiply_wide(b, counter[2], MULTIPLIERS[1]);
        let mut mix = |high, word, key| {
            let keyed = b.binary(Binary::Xor, word, key);
            b.binary(Binary::Xor, high, keyed)
        };
        counter = [mix(high1, counter[1], key[0]), low1, mix(high0, counter[3], key[1]), low0];
        key = [0, 1].map(|word| b.add_const(key[word], KEY_STEPS[word]));
    }
    counter
}

/// The high and the low word of an unsigned product.
fn multiply_wide(b: &mut Builder, word: Value, multiplier: i64) -> (Value, Value) {
    let wide = b.cast(Cast::ExtU, word, Scalar::I64);
    let product = b.mul_const(wide, multiplier);
    let word_bits = b.index(32);
    let high = b.binary(Binary::ShrU, product, word_bits);
    (b.cast(Cast::Trunc, high, Scalar::I32), b.cast(Cast::Trunc, product, Scalar::I32))
}
