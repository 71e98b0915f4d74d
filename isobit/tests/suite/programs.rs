//! Runs each `.mlir` file under `tests/programs` and `examples` in the interpreter, and natively on every target.

use std::fs;
use std::path::{Path, PathBuf};

use isobit::{CallError, CallOptions, Executable, Pipeline, Program, Target, Tensor};
use isobit_ir::VectorIsa;
use isobit_midend::{Context, PIPELINE, Rewrite, STAGE_COPIES, optimize};
use isobit_runtime::{PortKind, format_element};
use libtest_mimic::{Failed, Trial};

use crate::case::{Call, Case, Expected};

/// Thread counts, and whether memory is guarded.
const NATIVE_RUNS: [(usize, bool); 4] = [(1, true), (2, false), (7, true), (1, false)];

pub fn trials() -> Vec<Trial> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut trials = Vec::new();
    for (parent, folder) in [(root.join("tests"), "programs"), (root.join(".."), "examples")] {
        for path in mlir_files(&parent.join(folder)) {
            let name = path.strip_prefix(&parent).expect("the file is below").display().to_string();
            trials.push(Trial::test(name, move || check(&path)));
        }
    }
    trials
}

pub fn mlir_files(folder: &Path) -> Vec<PathBuf> {
    let paths = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
    let paths = paths.map(|entry| entry.expect("a readable folder").into_path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "mlir")).collect()
}

fn check(path: &Path) -> Result<(), Failed> {
    let case = Case::parse(&fs::read_to_string(path)?)?;
    let program = match Program::read(path) {
        Err(report) if !case.refusal.is_empty() => return Ok(check_message(&report.to_string(), &case.refusal)?),
        Ok(_) if !case.refusal.is_empty() => return Err("the program was not refused".into()),
        program => program?,
    };
    isobit_ir::verify(program.ir()).map_err(|fault| fault.report(&program.ir().source))?;

    let interpreter = Executable::Interpreted(program.clone());
    let mut references = Vec::new();
    for call in &case.calls {
        let checked =
            run(&interpreter, call, 1, false).and_then(|outputs| check_outputs(call, &outputs).map(|()| outputs));
        references.push(checked.map_err(|why| format!("call at line {}, interpreter: {why}", call.line))?);
    }
    check_rewrites(&program, &case.rewrites)?;
    let mut variants: Vec<_> = Target::runnable_on_host().into_iter().map(|target| (target, Vec::new())).collect();
    if !case.rewrites.is_empty() {
        let to_buffers = PIPELINE.split_inclusive(|pass| pass.name == "bufferize").next().unwrap_or_default();
        variants.push((Target::default(), to_buffers.iter().chain([&STAGE_COPIES]).collect()));
    }
    for (target, first_passes) in variants {
        let (pipeline, mut program) =
            (Pipeline { target: target.clone(), verify_each: true, observer: None }, program.clone());
        pipeline.run_passes(&mut program, &first_passes)?;
        let native = Executable::Native(pipeline.compile(program)?);
        for (call, reference) in case.calls.iter().zip(&references) {
            for (threads, guarded) in NATIVE_RUNS {
                let checked = run(&native, call, threads, guarded).and_then(|outputs| {
                    outputs
                        .iter()
                        .zip(reference)
                        .enumerate()
                        .try_for_each(|(at, (ours, wanted))| compare(at, ours, wanted))
                });
                checked.map_err(|why| format!("call at line {}, {target} on {threads} threads: {why}", call.line))?;
            }
        }
    }
    Ok(())
}

fn check_rewrites(program: &Program, wanted: &[Rewrite]) -> Result<(), Failed> {
    let mut context = Context::new(VectorIsa::Avx512);
    if !wanted.is_empty() {
        optimize(&mut program.ir().clone(), &mut context, |_, _| {});
    }
    let missing: Vec<_> = wanted.iter().filter(|rewrite| !context.rewrites.contains_key(rewrite)).collect();
    if missing.is_empty() { Ok(()) } else { Err(format!("the midend did not do {missing:?}").into()) }
}

/// The results and then the memref arguments, or nothing if the call fails as it should.
fn run(executable: &Executable, call: &Call, threads: usize, guarded: bool) -> Result<Vec<Tensor>, String> {
    let entry = executable.select(call.function.as_deref()).map_err(|report| report.to_string())?;
    let (mut arguments, options) =
        (call.inputs.clone(), CallOptions { threads, seed: Some(call.seed), guarded, interrupt: None });
    let mut outputs = match executable.call(entry, &mut arguments, &options) {
        Err(CallError::Program(report)) if !call.error.is_empty() => {
            return check_message(&report.to_string(), &call.error).map(|()| Vec::new());
        }
        Ok(results) if !call.error.is_empty() => return Err(format!("it has to fail, but gave {results:?}")),
        Ok(results) if results.len() > call.outputs.len() => {
            return Err(format!("OUTPUT lines are missing: {results:?}"));
        }
        outcome => outcome.map_err(|error| error.to_string())?,
    };
    for ((port, argument), input) in executable.entries()[entry].1.inputs.iter().zip(arguments).zip(&call.inputs) {
        if port.kind == PortKind::MemRef {
            outputs.push(argument);
        } else if argument.bytes() != input.bytes() {
            return Err("a tensor argument was written to".to_owned());
        }
    }
    Ok(outputs)
}

fn check_outputs(call: &Call, outputs: &[Tensor]) -> Result<(), String> {
    if call.outputs.len() > outputs.len() {
        return Err(format!("there are only {} outputs", outputs.len()));
    }
    outputs.iter().zip(&call.outputs).enumerate().try_for_each(|(position, (output, expected))| match expected {
        Expected::Exactly(expected) => compare(position, output, expected),
        Expected::OfType(ty) if *ty == output.type_name() => Ok(()),
        Expected::OfType(ty) => Err(format!("output {position} is a {}, not a {ty}", output.type_name())),
    })
}

fn compare(position: usize, actual: &Tensor, expected: &Tensor) -> Result<(), String> {
    if actual == expected {
        return Ok(());
    }
    let difference = (actual.type_name() == expected.type_name()).then(|| actual.first_difference(expected)).flatten();
    let place = difference.map_or_else(String::new, |at| {
        let [got, wanted] = [actual, expected].map(|tensor| format_element(tensor.dtype(), tensor.bits(at)));
        format!(" at {:?}: {got}, not {wanted}", actual.indices(at))
    });
    Err(format!("output {position} differs{place}\n     got {actual:?}\nexpected {expected:?}"))
}

/// Quoted source lines do not count, or a comment's own words could match.
fn check_message(message: &str, parts: &[String]) -> Result<(), String> {
    let is_directive = |line: &&str| line.contains("// ERROR:") || line.contains("// REFUSED:");
    match parts.iter().find(|&part| !message.lines().filter(|line| !is_directive(line)).any(|line| line.contains(part)))
    {
        Some(missing) => Err(format!("`{missing}` is not in the message:\n{message}")),
        None => Ok(()),
    }
}
