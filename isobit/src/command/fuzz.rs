//! `isobit fuzz`.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum};
use isobit_difftest::{
    Campaign, DEFAULT_MLIR_PIPELINE, Finding, Language, Plan, PlantedFault, Shard, Subject, Tally, Worker,
    WorkerCommand, merge,
};
use isobit_runtime::{default_threads, fresh_seed};
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use super::{note, print};
use crate::Report;

const EXAMPLES: &str = "\
Examples:
  isobit fuzz --time=10m
  isobit fuzz --seed=7 --programs=100000 --shard=0/2 --out=first
  isobit fuzz --merge first second --out=both
  isobit fuzz --replay=both/findings/NAME
  isobit fuzz --against=mlir --programs=500";

const DEFAULT_PROGRAMS: u64 = 1000;

/// Compare compiled code with the interpreter on generated programs
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fuzz {
    /// Decides all the programs [default: that of the campaign in --out, or a fresh one]
    #[arg(long)]
    seed: Option<u64>,
    /// How many programs to run, over all shards and all starts [default: 1000]
    #[arg(long, value_name = "N")]
    programs: Option<u64>,
    /// How long to run this time, such as 90, 45s, 10m or 2h
    #[arg(long, value_name = "T", value_parser = parse_time)]
    time: Option<Duration>,
    /// Run part I of N, counted from 0
    #[arg(long, value_name = "I/N", default_value = "0/1")]
    shard: Shard,
    /// The number of the first program
    #[arg(long, value_name = "N", default_value_t = 0)]
    first: u64,
    /// Keep the campaign here, and resume one that is here [default: a temporary folder, kept if it has findings]
    #[arg(long, value_name = "FOLDER")]
    out: Option<PathBuf>,
    /// How many worker processes to use [default: one per processor]
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Stop after this many findings
    #[arg(long, value_name = "N")]
    max_findings: Option<usize>,
    /// Shrink this many mismatches of each kind, and only count the rest
    #[arg(long, value_name = "N", default_value_t = 4)]
    shrinks_per_kind: u64,
    #[command(flatten)]
    subject: SubjectOptions,
    /// Generate ONNX graphs, not MLIR programs
    #[arg(long, conflicts_with = "against")]
    onnx: bool,
    /// Generate ONNX graphs of products and convolutions, at the edges of their tiles and blocks.
    #[arg(long, conflicts_with_all = ["onnx", "against"])]
    layers: bool,
    /// Print the outcome as one JSON object
    #[arg(long)]
    json: bool,
    /// Run a finding's folder again, and fail if the fault is still there
    #[arg(long, value_name = "FINDING", exclusive = true)]
    replay: Option<PathBuf>,
    /// Join the folders of a campaign's shards into --out
    #[arg(long, value_name = "SHARD", num_args = 1.., requires = "out")]
    merge: Vec<PathBuf>,
}

/// What `fuzz` and `check` compare with the interpreter.
#[derive(Args)]
pub struct SubjectOptions {
    /// The compiler to test
    #[arg(long, value_enum, default_value_t = Against::Native)]
    against: Against,
    /// The passes with which mlir-opt lowers a program to the LLVM dialect
    #[arg(long, value_name = "PIPELINE", default_value = DEFAULT_MLIR_PIPELINE, hide_default_value = true)]
    pass_pipeline: String,
    /// Put this fault into the IR between two passes, to see how soon it is found
    #[arg(long, value_name = "FAULT", conflicts_with = "against")]
    #[arg(value_parser = PossibleValuesParser::new(PlantedFault::ALL.iter().map(|fault| fault.name()))
        .map(|name| PlantedFault::from_name(&name).expect("it is one of the names")))]
    pub plant: Option<PlantedFault>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Against {
    /// isobit's own code, bit for bit
    Native,
    /// Upstream's mlir-opt and mlir-runner
    Mlir,
    /// iree-compile and iree-run-module
    Iree,
    /// ONNX Runtime, through python3
    Ort,
}

impl SubjectOptions {
    pub fn subject(&self) -> Subject {
        match self.against {
            Against::Native => Subject::Native,
            Against::Mlir => Subject::Mlir { pipeline: self.pass_pipeline.clone() },
            Against::Iree => Subject::Iree,
            Against::Ort => Subject::Ort,
        }
    }
}

impl Fuzz {
    pub fn execute(self, worker: WorkerCommand) -> Result<(), Report> {
        if let Some(folder) = &self.replay {
            return match Finding::load(folder)?.replay(&mut Worker::new(worker))? {
                Some(mismatch) => Err(Report::new(mismatch.to_string())),
                None => print("the finding does not come back"),
            };
        }
        let scratch = crate::pipeline::temporary_folder()?;
        let folder = self.out.clone().unwrap_or_else(|| scratch.path().to_owned());
        let tally = if self.merge.is_empty() { self.run(&folder, worker)? } else { merge(&self.merge, &folder)? };
        if tally.mismatches > 0 && self.out.is_none() {
            _ = scratch.keep();
        }
        print(if self.json {
            serde_json::to_string(&tally).expect("a tally is plain data")
        } else {
            tally.to_string()
        })?;
        if tally.mismatches == 0 {
            return Ok(());
        }
        let help = format!("replay one with `isobit fuzz --replay={}/findings/NAME`", folder.display());
        Err(Report::new(format!("{} of {} programs have a mismatch", tally.mismatches, tally.programs)).with_help(help))
    }

    fn run(&self, folder: &Path, worker: WorkerCommand) -> Result<Tally, Report> {
        let seed = self.seed.or(Plan::stored_in(folder)?.map(|plan| plan.seed)).unwrap_or_else(|| fresh_seed() >> 32);
        note(format_args!("seed {seed}"));
        // A signal lets the running batches finish, and a second Ctrl-C ends the process.
        let stop = Arc::new(AtomicBool::new(false));
        flag::register_conditional_default(SIGINT, stop.clone())
            .and_then(|_| {
                [SIGINT, SIGTERM].into_iter().try_for_each(|signal| flag::register(signal, stop.clone()).map(drop))
            })
            .map_err(|error| Report::new(format!("cannot handle signals: {error}")))?;
        let (subject, planted) = (self.subject.subject(), self.subject.plant);
        let language = match (self.onnx, self.layers) {
            (true, _) => Language::Onnx,
            (_, true) => Language::Layers,
            _ => subject.language(),
        };
        let campaign = Campaign {
            plan: Plan { seed, first: self.first, shard: self.shard, language, subject, planted },
            folder: folder.to_owned(),
            programs: self.programs.or(self.time.is_none().then_some(DEFAULT_PROGRAMS)),
            time: self.time,
            findings: self.max_findings,
            shrinks_per_kind: self.shrinks_per_kind,
            jobs: self.jobs.map_or_else(default_threads, usize::from),
            worker,
            stop: &stop,
        };
        campaign.run()
    }
}

fn parse_time(text: &str) -> Result<Duration, String> {
    let with_unit = [("s", 1.0), ("m", 60.0), ("h", 3600.0), ("", 1.0)].into_iter();
    let seconds =
        { with_unit }.find_map(|(unit, seconds)| Some(text.strip_suffix(unit)?.parse::<f64>().ok()? * seconds));
    seconds
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or_else(|| "write it as 90, 45s, 10m or 2h".to_owned())
}
