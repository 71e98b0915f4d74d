//! Any text gives valid IR or an error.
#![no_main]

mod corpus;
#[path = "../../frontend/tests/frontend/damage.rs"]
mod damage;
mod outcome;

use isobit_ir::{Module, Report, Source};
use libfuzzer_sys::{fuzz_mutator, fuzz_target, fuzzer_mutate};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

fuzz_target!(
    init: corpus::seed("mlir", &["examples", "isobit/tests"], "mlir", seeds),
    |bytes: &[u8]| outcome::check(import(&String::from_utf8_lossy(bytes)))
);

// Most changes of bytes end in the parser, so most mutations change whole words.
fuzz_mutator!(|bytes: &mut [u8], size: usize, max_size: usize, seed: u32| {
    let mut rng = StdRng::seed_from_u64(seed.into());
    if size == 0 || rng.random_bool(0.3) {
        return fuzzer_mutate(bytes, size, max_size);
    }
    let damaged = damage::damage(&mut rng, &String::from_utf8_lossy(&bytes[..size]));
    let size = damaged.len().min(max_size);
    bytes[..size].copy_from_slice(&damaged.as_bytes()[..size]);
    size
});

fn import(text: &str) -> Result<Module, Report> {
    isobit_frontend::import_mlir(Source { name: "fuzz.mlir".to_owned(), text: text.to_owned() })
}

/// Each function of the file, and its IR as printed, which has a reader of its own.
fn seeds(file: Vec<u8>) -> Vec<Vec<u8>> {
    let programs = damage::programs(&String::from_utf8_lossy(&file), |program| import(program).is_ok());
    let printed: Vec<String> = programs.iter().flat_map(|program| import(program)).map(|ir| ir.to_string()).collect();
    programs.into_iter().chain(printed).map(String::into_bytes).collect()
}
