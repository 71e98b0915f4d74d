//! Damaged copies of the test programs give an error or valid IR, and never a panic.

use std::path::Path;
use std::{fs, panic};

use rand::SeedableRng;
use rand::rngs::StdRng;

use crate::damage::{damage, programs};

const COPIES: u64 = 4;

#[test]
fn damaged_programs_do_not_panic() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../isobit/tests/programs");
    let (mut rng, mut tried, mut panicked) = (StdRng::seed_from_u64(COPIES), 0, Vec::new());
    for entry in walkdir::WalkDir::new(folder).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        if path.extension().is_none_or(|extension| extension != "mlir") {
            continue;
        }
        for program in programs(&fs::read_to_string(path).unwrap(), |program| crate::import(program).is_ok()) {
            for _ in 0..COPIES {
                let damaged = damage(&mut rng, &program);
                tried += 1;
                if panic::catch_unwind(|| drop(crate::import(&damaged))).is_err() {
                    eprintln!("that was for:\n{damaged}\n");
                    panicked.push(damaged);
                }
            }
        }
    }
    assert!(tried > 100 && panicked.is_empty(), "{} of {tried} programs panicked", panicked.len());
}
