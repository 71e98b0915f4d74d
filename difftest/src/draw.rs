//! Sizes and values that tend to expose faults.

use half::{bf16, f16};
use isobit_ir::DType;
use isobit_runtime::Tensor;

use crate::dice::Dice;

/// Sizes around the limits of unrolling, vectors and tiles.
const VECTOR_EDGES: [usize; 20] = [7, 8, 9, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65, 96, 127, 128, 129, 255, 257];
/// Sizes around the limits of reduction blocks and of threading.
const BLOCK_EDGES: [usize; 12] = [511, 1024, 1025, 4095, 4096, 4097, 4111, 8191, 8193, 12289, 16400, 33001];

pub fn small_size(dice: &mut Dice) -> usize {
    match dice.below(100) {
        0..6 => 0,
        6..18 => 1,
        18..55 => dice.between(2, 6),
        55..85 => dice.pick(&VECTOR_EDGES),
        _ => dice.between(7, 150),
    }
}

pub fn large_size(dice: &mut Dice) -> usize {
    if dice.percent(75) { dice.pick(&BLOCK_EDGES) } else { dice.between(150, 20_000) }
}

/// What the values of one call are like.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mood {
    /// Small integers and quarters, with many ties.
    Plain,
    /// Like `Plain`, with a few NaNs, infinities and negative zeros.
    NonFinite,
    /// Floats that use all of their bits, so that the order of a sum shows.
    Rough,
    /// Like `Rough`, with a few extremes of every kind.
    Extreme,
}

impl Mood {
    pub fn draw(dice: &mut Dice) -> Mood {
        dice.weighted(&[(3, Mood::Plain), (4, Mood::Rough), (3, Mood::Extreme)])
    }
}

pub fn values(dice: &mut Dice, dtype: DType, shape: &[usize], mood: Mood) -> Tensor {
    // About one special value per tensor leaves most rows of a reduction or a scan with something to show.
    let rarity = dice.pick(&[4, 1, 1]) * 4 + if dice.percent(70) { shape.iter().product() } else { 0 };
    let density = dice.pick(&[0, 5, 50, 50, 50, 50, 95, 100]);
    tensor(dtype, shape, || {
        let is_special = matches!(mood, Mood::NonFinite | Mood::Extreme) && dice.below(rarity) == 0;
        match (dtype, mood) {
            (DType::Bool, _) => dice.percent(density).into(),
            _ if dtype.is_tiny() && (dtype.is_float() || dtype.is_unsigned()) => dice.bits() >> (64 - dtype.bits()),
            _ if dtype.is_tiny() => (dice.bits() as i64 >> (64 - dtype.bits())) as u64,
            _ if is_special && dtype.is_float() => special_float(dice, dtype, mood),
            (_, Mood::Extreme) if is_special => {
                let (low, high) = (dtype.storage().signed_min(), dtype.storage().signed_max());
                let random = dice.bits() as i64;
                dice.pick(&[low, low + 1, high, high - 1, -1, (1 << 24) + 1, 1 << 31, 1 << 32, random]) as u64
            }
            (_, Mood::Plain | Mood::NonFinite) if dtype.is_float() => {
                float_bits(dtype, (dice.below(33) as f64 - 16.0) / 4.0)
            }
            _ if dtype.is_float() => float_bits(dtype, dice.unit() * 4.0),
            (_, Mood::Plain | Mood::NonFinite) => {
                (dice.below(14) as u64).wrapping_sub(if dtype.is_unsigned() { 0 } else { 4 })
            }
            _ => (dice.below(256) as u64).wrapping_sub(128),
        }
    })
}

/// Integers below `end`, often repeated or in order. With `strays`, one of them is out of range.
pub fn indices(dice: &mut Dice, dtype: DType, shape: &[usize], end: usize, strays: bool) -> Tensor {
    let (spread, is_ordered) = (dice.pick(&[end, end, end, end.min(2)]).max(1), dice.percent(20));
    let mut count = 0;
    let mut tensor = tensor(dtype, shape, || {
        count += 1;
        end.saturating_sub(1 + if is_ordered { count % spread } else { dice.below(spread) }) as u64
    });
    if strays && !tensor.is_empty() {
        let (last, anywhere) = (tensor.len() - 1, dice.below(tensor.len()));
        let stray = dice.pick(&[end as i64, end as i64, -1, -1 - end as i64, dtype.storage().signed_max(), 1 << 32]);
        tensor.set_bits(dice.pick(&[last, anywhere]), stray as u64);
    }
    tensor
}

pub fn tensor(dtype: DType, shape: &[usize], mut bits: impl FnMut() -> u64) -> Tensor {
    Tensor::from_fn(dtype, shape, |_| bits()).expect("drawn sizes are small")
}

/// The bits of a float close to `value`.
pub fn float_bits(dtype: DType, value: f64) -> u64 {
    match dtype {
        DType::F16 => f16::from_f64(value).to_bits().into(),
        DType::BF16 => bf16::from_f64(value).to_bits().into(),
        _ => dtype.storage().float_bits(value),
    }
}

pub fn special_float(dice: &mut Dice, dtype: DType, mood: Mood) -> u64 {
    let (infinity, sign) = (float_bits(dtype, f64::INFINITY), float_bits(dtype, -0.0));
    let (nan, smallest_normal) = (float_bits(dtype, f64::NAN) & !sign, 1 << infinity.trailing_zeros());
    let large =
        float_bits(dtype, dice.pick(&[88.5, 104.0, 709.9, 65519.0, 2147483648.0, 9.223372036854776e18, 0.5, 2.5]));
    let magnitude = match mood {
        Mood::Extreme => {
            let random = dice.bits() % infinity;
            dice.pick(&[
                0,
                nan,
                nan | 1,
                infinity,
                infinity - 1,
                1,
                smallest_normal - 1,
                smallest_normal,
                large,
                random,
            ])
        }
        _ => dice.pick(&[0, nan, infinity]),
    };
    magnitude | dice.pick(&[0, sign])
}
