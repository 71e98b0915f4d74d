//! Any bytes give valid IR or an error.
#![no_main]

mod corpus;
mod outcome;
mod protobuf;

use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

fuzz_target!(
    init: corpus::seed("onnx", &["target/onnx-cases"], "onnx", |model| vec![model]),
    |bytes: &[u8]| outcome::check(isobit_frontend::import_onnx("fuzz.onnx", bytes.to_vec().into(), None))
);

fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut rng = StdRng::seed_from_u64(seed.into());
    match protobuf::damage(&mut rng, &bytes[..size]) {
        Some(damaged) if damaged.len() <= max_size && rng.random_bool(0.9) => {
            bytes[..damaged.len()].copy_from_slice(&damaged);
            damaged.len()
        }
        _ => fuzzer_mutate(bytes, size, max_size),
    }
});
