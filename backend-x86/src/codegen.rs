//! Runs LLVM: a few clean-up passes, then code generation, on several threads if there is enough to do.

use std::cmp::Reverse;
use std::ffi::CStr;
use std::sync::Once;
use std::{panic, thread};

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, TargetMachine, TargetTriple};
use isobit_ir::{Report, VectorIsa};

use crate::Target;
use crate::plan::{Plan, RoutineId};
use crate::translate::translate;

pub const TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// The fewest ops that repay setting LLVM up on another thread.
const OPS_PER_THREAD: usize = 60;
/// LLVM recurses along chains of values.
const STACK_BYTES: usize = 64 << 20;

/// Object files that together hold every routine.
pub fn objects(plan: &Plan, target: &Target) -> Result<Vec<Vec<u8>>, Report> {
    let shares = share_out(plan);
    thread::scope(|scope| {
        let workers = shares.iter().map(|routines| {
            let work = || generate(plan, target, routines, Some(FileType::Object));
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work)
        });
        let workers: Result<Vec<_>, _> = workers.collect();
        let workers = workers.map_err(|error| Report::new(format!("cannot start a thread: {error}")))?;
        workers.into_iter().map(|worker| worker.join().unwrap_or_else(|panic| panic::resume_unwind(panic))).collect()
    })
}

/// Gives each routine, largest first, to the thread with the least to do.
fn share_out(plan: &Plan) -> Vec<Vec<RoutineId>> {
    let total: usize = plan.routines.iter().map(|routine| routine.size).sum();
    let wanted = (total / OPS_PER_THREAD).min(plan.routines.len());
    let threads = if wanted > 1 { wanted.min(thread::available_parallelism().map_or(1, usize::from)) } else { 1 };
    let mut shares = vec![(0, Vec::new()); threads];
    let mut routines = plan.all_routines();
    routines.sort_by_key(|&routine| Reverse(plan.routines[routine].size));
    for routine in routines {
        let (load, share) = shares.iter_mut().min_by_key(|share| share.0).expect("there is a thread");
        *load += plan.routines[routine].size;
        share.push(routine);
    }
    shares.into_iter().map(|(_, share)| share).collect()
}

/// Compiles `routines` to a file of this type, or with `None` to LLVM's text.
pub fn generate(
    plan: &Plan,
    target: &Target,
    routines: &[RoutineId],
    file_type: Option<FileType>,
) -> Result<Vec<u8>, Report> {
    let internal = |error| Report::new(format!("internal error in LLVM: {error}"));
    let machine = machine(target);
    let context = Context::create();
    let module = context.create_module("isobit");
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());
    translate(plan, target, routines, &context, &module);
    module.verify().map_err(internal)?;
    module.run_passes(PASSES, &machine, PassBuilderOptions::create()).map_err(internal)?;
    Ok(match file_type {
        Some(file_type) => machine.write_to_memory_buffer(&module, file_type).map_err(internal)?.as_slice().into(),
        None => module.print_to_string().to_bytes().into(),
    })
}

/// The midend has already simplified, vectorized and hoisted. Keep the spelling: bare `licm` can end the process.
///
/// `instcombine` stays out. It merges two float selects that differ on a NaN, and narrows masks on AVX2.
const PASSES: &str = "sroa,early-cse,loop-mssa(licm)";

/// The processor reorders instructions itself. LLVM's scheduler can hoist a tile's loads until its sums spill.
const OPTIONS: &[&CStr] = &[c"-enable-misched=false"];

fn machine(target: &Target) -> TargetMachine {
    static INITIALIZE: Once = Once::new();
    INITIALIZE.call_once(|| {
        let parts = InitializationConfig { asm_parser: false, disassembler: false, ..InitializationConfig::default() };
        inkwell::targets::Target::initialize_x86(&parts);
        crate::llvm::set_options(OPTIONS);
    });
    // Without `fast-gather`, LLVM turns an AVX2 gather into a branch per lane.
    let tuning = (target.isa() == VectorIsa::Avx2).then_some(&"fast-gather");
    let (level, extras) = target.level_and_extras();
    // The few processors that lack `prefetchw` take it as no operation.
    let features: Vec<_> =
        extras.iter().chain(tuning).chain([&"prfchw"]).map(|feature| format!("+{feature}")).collect();
    let triple = TargetTriple::create(TRIPLE);
    let x86 = inkwell::targets::Target::from_triple(&triple).expect("LLVM is built with x86");
    let effort = OptimizationLevel::Less;
    x86.create_target_machine(&triple, level, &features.join(","), effort, RelocMode::PIC, CodeModel::Small)
        .expect("LLVM can generate x86-64 code")
}
