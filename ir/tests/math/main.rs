//! The math functions and the random generator, against independent implementations.

mod accuracy;

use accuracy::{MAX_ERROR, sample, special_values};
use isobit_ir::scalar::float_value;
use isobit_ir::{Builder, MathFn, Scalar, math};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

const FLOATS: [Scalar; 2] = [Scalar::F32, Scalar::F64];

fn apply(function: MathFn, ty: Scalar, operands: &[f64]) -> f64 {
    float_value(ty, function.apply(ty, &operands.iter().map(|&value| ty.float_bits(value)).collect::<Vec<_>>()))
}

#[test]
fn every_function_is_within_its_bound() {
    for &function in MathFn::ALL {
        for ty in FLOATS {
            let worst = sample(function, ty, 20_000);
            assert!(worst.error <= MAX_ERROR, "{function:?} in {ty}: {:.2} ULP at {:x?}", worst.error, worst.operands);
        }
    }
}

#[test]
fn whole_results_are_exact() {
    for ty in FLOATS {
        for (base, power) in (-40..=40).flat_map(|base| (0..34).map(move |power| (f64::from(base), power))) {
            let exact = base.powi(power);
            if exact.abs() < if ty == Scalar::F32 { 2f64.powi(24) } else { 2f64.powi(53) } {
                assert_eq!(apply(MathFn::Pow, ty, &[base, power.into()]), exact, "{base}^{power} in {ty}");
                assert_eq!(apply(MathFn::Pow, ty, &[exact.abs(), 1.0]), exact.abs());
            }
        }
        for power in -149..128 {
            assert_eq!(apply(MathFn::Exp2, ty, &[power.into()]), 2f64.powi(power));
            assert_eq!(apply(MathFn::Log2, ty, &[2f64.powi(power)]), f64::from(power));
        }
        for power in 0..if ty == Scalar::F32 { 11 } else { 23 } {
            assert_eq!(apply(MathFn::Log10, ty, &[10f64.powi(power)]), f64::from(power));
        }
    }
}

/// On constants, the builder folds a whole definition.
#[test]
fn expanding_gives_the_bits_of_applying() {
    for (&function, ty) in MathFn::ALL.iter().flat_map(|function| FLOATS.map(|ty| (function, ty))) {
        let specials = special_values(ty);
        for (&x, &y) in specials.iter().zip(specials.iter().cycle().step_by(7)) {
            let (mut b, bits) = (Builder::new("constants"), &[x, y][..function.arity()]);
            let operands: Vec<_> = bits.iter().map(|&bits| b.constant(ty, bits)).collect();
            let result = math::expand(&mut b, function, &operands, isobit_ir::VectorIsa::Avx2);
            // What is not folded is a call of `libm`.
            let found = b.const_bits(result).unwrap_or_else(|| function.apply_libm(ty, bits));
            let [found, expected] = [found, function.apply(ty, bits)].map(|bits| float_value(ty, bits));
            let agrees = found.to_bits() == expected.to_bits() || found.is_nan() && expected.is_nan();
            assert!(agrees, "{function:?} of {bits:x?} in {ty}: {found}, not {expected}");
        }
    }
}

#[test]
fn philox_matches_another_implementation() {
    let mut random = StdRng::seed_from_u64(0);
    for _ in 0..50 {
        let (mut b, counter, key) =
            (Builder::new("constants"), random.random::<[u32; 4]>(), random.random::<[u32; 2]>());
        let mut word = |word: u32| b.constant(Scalar::I32, word.into());
        let (counter_words, key_words) = (counter.map(&mut word), key.map(word));
        let words = math::philox(&mut b, counter_words, key_words).map(|word| b.const_bits(word).unwrap() as u32);
        assert_eq!(words, rand_philox::philox4x32_10(counter, key));
    }
}
