//! Where a function's time goes, kernel by kernel.

use std::time::{Duration, Instant};

use isobit_ir::{Diagnostic, Excerpt};
use isobit_midend::Context;
use isobit_midend::profile::{CALL_START, Counter, Kernel, counter_count, inspect, instrument};
use isobit_runtime::select_entry;

use crate::{CallOptions, DType, Module, Pipeline, Program, Report, Tensor, on_large_stack};

/// The latest calls whose times are kept.
const MAX_SAMPLES: usize = 4096;

/// One function, compiled so that it measures its kernels.
pub struct Profiler {
    module: Module,
    /// The source's ops, and whether it is vectorized.
    kernels: Vec<(Vec<Excerpt>, bool)>,
}

/// A kernel's part in one call.
pub struct KernelProfile {
    /// The source's ops that it computes, in the source's order.
    pub ops: Vec<Excerpt>,
    /// More than 1 inside a loop.
    pub runs: u64,
    /// The median over the calls.
    pub seconds: f64,
    pub bytes: u64,
    pub operations: u64,
    pub is_vectorized: bool,
    /// The most that it was split into.
    pub tasks: u64,
}

impl Profiler {
    /// Compiles the function of this name, or the only one.
    pub fn new(pipeline: &Pipeline, mut program: Program, function: Option<&str>) -> Result<Profiler, Report> {
        let passes: Vec<_> = program.remaining_passes().iter().collect();
        let Some(lowering) = passes.iter().position(|pass| pass.name == "bufferize") else {
            return Err(Report::new("the program is already lowered, so its kernels cannot be profiled"));
        };
        pipeline.run_passes(&mut program, &passes[..lowering])?;
        let position = select_entry(program.ir.entries().map(|(_, func, _)| func.name.as_str()), function)?;
        let (entry, ..) = program.ir.entries().nth(position).expect("the entry was selected");
        let mut kernels =
            on_large_stack(|| instrument(&mut program.ir, entry, &mut Context::new(pipeline.target.isa())));
        pipeline.run_passes(&mut program, &passes[lowering..])?;
        on_large_stack(|| inspect(&mut program.ir, &mut kernels));

        let marks = |kernel: &Kernel| kernel.locations.iter().copied().fold(Diagnostic::error(""), Diagnostic::at);
        let reports = program.ir.source.reports(kernels.iter().map(marks).collect());
        let kernels = reports.into_iter().zip(kernels).map(|(report, kernel)| (report.excerpts, kernel.is_vectorized));
        Ok(Profiler { kernels: kernels.collect(), module: pipeline.compile_lowered(&program)? })
    }

    /// Calls the function for about this long. Lists the kernels that ran.
    pub fn run(
        &self,
        mut arguments: Vec<Tensor>,
        options: &CallOptions,
        time: Duration,
    ) -> Result<Vec<KernelProfile>, Report> {
        let last = arguments.len();
        arguments.push(Tensor::zeros(DType::I64, &[counter_count(self.kernels.len())])?);
        let mut ticks = vec![Vec::new(); self.kernels.len()];
        let mut call = |number: usize| {
            arguments[last].bytes_mut().fill(0);
            let start = Instant::now();
            self.module.entry_at(0).call(&mut arguments, options)?;
            for (kernel, samples) in ticks.iter_mut().enumerate() {
                samples.resize(samples.len().max(number % MAX_SAMPLES + 1), 0);
                samples[number % MAX_SAMPLES] = arguments[last].bits(Counter::Ticks.of(kernel));
            }
            Ok::<_, Report>((start, arguments[last].bits(CALL_START)))
        };
        // The first call touches new memory and starts threads.
        call(0)?;
        let (first, mut latest, mut calls) = (call(0)?, call(1)?, 2);
        while first.0.elapsed() < time {
            (latest, calls) = (call(calls)?, calls + 1);
        }

        let seconds_per_tick = (latest.0 - first.0).as_secs_f64() / latest.1.wrapping_sub(first.1) as f64;
        let profiles = self.kernels.iter().enumerate().map(|(number, (ops, is_vectorized))| {
            let count = |counter: Counter| arguments[last].bits(counter.of(number));
            let middle = ticks[number].len() / 2;
            KernelProfile {
                ops: ops.clone(),
                runs: count(Counter::Runs),
                seconds: *ticks[number].select_nth_unstable(middle).1 as f64 * seconds_per_tick,
                bytes: count(Counter::Bytes),
                operations: count(Counter::Operations),
                is_vectorized: *is_vectorized,
                tasks: count(Counter::Tasks).max(1),
            }
        });
        Ok(profiles.filter(|kernel| kernel.runs > 0).collect())
    }
}
