//! `isobit bench`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use clap::Args;
use serde_json::json;

use super::source::{Call, Prepared};
use super::{print, profile};
use crate::{CallError, Executable, Report, Tensor, View};

/// Calls are timed in batches at least this long, so that reading the clock does not count.
const BATCH_TIME: Duration = Duration::from_micros(50);
const MIN_BATCHES: usize = 5;

/// Time a function's calls, without compiling, loading or reading files
#[derive(Args)]
#[command(after_help = "Example:\n  isobit bench softmax.mlir --input=1024x1024xf32=1 --threads=2")]
pub struct Bench {
    #[command(flatten)]
    call: Call,
    /// How long to measure, after a fifth as long to warm up
    #[arg(long, value_name = "SECONDS", default_value = "0.5", value_parser = parse_seconds)]
    time: Duration,
    /// Print one JSON object: median_ns, min_ns, max_ns, calls, and with --profile kernels
    #[arg(long)]
    json: bool,
    /// Also list the kernels, each with its time, its speed and the source's ops
    #[arg(long)]
    profile: bool,
}

impl Bench {
    pub fn execute(self) -> Result<(), Report> {
        let (Prepared { executable, entry, mut arguments, options }, profiler) = if self.profile {
            self.call.prepare_to_profile().map(|(prepared, profiler)| (prepared, Some(profiler)))?
        } else {
            (self.call.prepare()?, None)
        };
        let (batch, mut times) = if let Executable::Native(module) = &executable {
            let (entry, views) = (module.entry_at(entry), arguments.iter_mut().map(Tensor::view_mut));
            let views: Vec<View> = views.collect();
            measure(self.time, || entry.call_views(&views, &options, |result| _ = black_box(&result)))?
        } else {
            measure(self.time, || executable.call(entry, &mut arguments, &options).map(drop))?
        };
        times.sort_unstable();
        let [min, median, max] =
            [0, times.len() / 2, times.len() - 1].map(|at| times[at].as_nanos() as f64 / batch as f64);
        let calls = batch * times.len();
        let kernels = profiler.map(|profiler| profiler.run(arguments, &options, self.time)).transpose()?;
        if self.json {
            let mut object = json!({ "median_ns": median, "min_ns": min, "max_ns": max, "calls": calls });
            if let Some(kernels) = kernels {
                object["kernels"] = profile::to_json(&kernels);
            }
            return print(object);
        }
        let [min, median, max] = [min, median, max].map(|nanoseconds| Duration::from_nanos(nanoseconds.round() as u64));
        print(format_args!("median {median:.2?}, min {min:.2?}, max {max:.2?} over {calls} calls"))?;
        kernels.map_or(Ok(()), |kernels| print(profile::table(kernels)))
    }
}

/// The number of calls in a batch, and the time that each batch took.
fn measure(time: Duration, mut call: impl FnMut() -> Result<(), CallError>) -> Result<(usize, Vec<Duration>), Report> {
    let mut time_batch = |batch: usize| {
        let start = Instant::now();
        (0..batch).try_for_each(|_| call()).map(|()| start.elapsed())
    };
    let (mut batch, start) = (1, Instant::now());
    loop {
        if time_batch(batch)? < BATCH_TIME {
            batch *= 2;
        } else if start.elapsed() >= time / 5 {
            break;
        }
    }
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.len() < MIN_BATCHES || start.elapsed() < time {
        times.push(time_batch(batch)?);
    }
    Ok((batch, times))
}

fn parse_seconds(text: &str) -> Result<Duration, Box<dyn std::error::Error + Send + Sync>> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}
