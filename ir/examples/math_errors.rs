//! Prints the largest error of each math function, as the rows of the table in `docs/math.md`.
//!
//! Run it through `cargo xtask math-errors [--exhaustive] [FUNCTION..]`, which builds it for speed.

#[path = "../tests/math/accuracy.rs"]
mod accuracy;

use std::process::ExitCode;
use std::thread;

use accuracy::{MAX_ERROR, Worst, sample};
use isobit_ir::{MathFn, Scalar};

const SAMPLES: usize = 5_000_000;
/// How many neighbouring `f32`s are looked at together.
const BLOCK: u32 = 1 << 14;

fn main() -> ExitCode {
    let (flags, names): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|argument| argument == "--exhaustive");
    let short_name = |function: &MathFn| format!("{function:?}").to_lowercase();
    if let Some(unknown) = names.iter().find(|&name| !MathFn::ALL.iter().any(|function| short_name(function) == *name))
    {
        eprintln!("error: `{unknown}` is not one of {:?}", MathFn::ALL.iter().map(short_name).collect::<Vec<_>>());
        return ExitCode::FAILURE;
    }
    let mut status = ExitCode::SUCCESS;
    for function in MathFn::ALL.iter().filter(|function| names.is_empty() || names.contains(&short_name(function))) {
        let is_exhaustive = !flags.is_empty() && function.arity() == 1;
        let single = if is_exhaustive { every_f32(*function) } else { sample(*function, Scalar::F32, SAMPLES) };
        let double = sample(*function, Scalar::F64, SAMPLES);
        println!("| `{}` | {:.2} | {} |", short_name(function), (single.error * 100.0).ceil() / 100.0, double.error);
        for worst in [single, double].into_iter().filter(|worst| worst.error > MAX_ERROR) {
            eprintln!("error: {function:?} is off by {} ULP for the bits {:x?}", worst.error, worst.operands);
            status = ExitCode::FAILURE;
        }
    }
    status
}

fn every_f32(function: MathFn) -> Worst {
    let threads = thread::available_parallelism().map_or(1, usize::from);
    let work = |worker: usize| {
        let mut worst = Worst::default();
        for first in (0..=u32::MAX).step_by(BLOCK as usize).skip(worker).step_by(threads) {
            let mut inputs = (first..=first + (BLOCK - 1)).map(|bits| [bits.into(), 0]);
            if !is_flat(function, first) {
                inputs.by_ref().for_each(|operands| worst.include(function, Scalar::F32, operands));
            }
            let ends = [inputs.next(), inputs.next_back()];
            ends.into_iter().flatten().for_each(|operands| worst.include(function, Scalar::F32, operands));
        }
        worst
    };
    thread::scope(|scope| {
        let workers: Vec<_> = (0..threads).map(|worker| scope.spawn(move || work(worker))).collect();
        let results = workers.into_iter().map(|worker| worker.join().expect("measuring does not panic"));
        results.max_by(|a, b| a.error.total_cmp(&b.error)).expect("there is a thread")
    })
}

/// Whether the results of a block are all the same, or each its input. Most blocks are like that, and since the true
/// function does not turn within one of them, the largest error is at one of its ends.
fn is_flat(function: MathFn, first: u32) -> bool {
    // With the function a constant, its definition is inlined and the loop vectorized.
    macro_rules! test_for {
        ($($name:ident)*) => {
            match function {
                $(MathFn::$name => is_flat_under(first, |bits| MathFn::$name.apply(Scalar::F32, &[bits])),)*
                _ => is_flat_under(first, |bits| function.apply(Scalar::F32, &[bits])),
            }
        };
    }
    test_for!(Exp Exp2 ExpM1 Log Log2 Log10 Log1p Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Erf Erfc)
}

fn is_flat_under(first: u32, apply: impl Fn(u64) -> u64) -> bool {
    let canonical = |bits: u32| if f32::from_bits(bits).is_nan() { f32::NAN.to_bits() } else { bits };
    let result = |input: u32| canonical(apply(input.into()) as u32);
    let (level, last) = (result(first), first + (BLOCK - 1));
    let step = result(last).wrapping_sub(level) / (BLOCK - 1);
    let differences = |bits, offset| bits | (result(first + offset) ^ (level + offset * step));
    (result(last) == level || (level, result(last)) == (first, last)) && (0..BLOCK).fold(0, differences) == 0
}
