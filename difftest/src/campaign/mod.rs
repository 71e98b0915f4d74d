//! Runs many generated programs, and keeps what it finds in a folder.
//!
//! Programs are numbered, and each depends only on the seed and its number. They run in batches, whose outcomes are
//! added to the folder in order, so that a campaign can stop at any moment and go on later.

mod batch;
mod progress;
mod store;
mod tally;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use batch::Runner;
use isobit_ir::Report;
use progress::Progress;
use serde::{Deserialize, Serialize};
use store::Store;
pub use store::merge;
pub use tally::Tally;

use crate::subject::require_tools;
use crate::{Language, PlantedFault, Subject, Worker, WorkerCommand};

/// What decides a campaign's programs and how they run. A folder belongs to one plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub seed: u64,
    /// The number of the first program.
    pub first: u64,
    pub shard: Shard,
    pub language: Language,
    pub subject: Subject,
    pub planted: Option<PlantedFault>,
}

/// One of `count` equal parts, counted from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shard {
    pub index: u64,
    pub count: u64,
}

pub struct Campaign<'a> {
    pub plan: Plan,
    pub folder: PathBuf,
    /// How many programs all shards together have run when they are done.
    pub programs: Option<u64>,
    pub time: Option<Duration>,
    /// Stop once this many findings have been made.
    pub findings: Option<usize>,
    /// The most mismatches of one kind to shrink. The others are only counted.
    pub shrinks_per_kind: u64,
    pub jobs: usize,
    pub worker: WorkerCommand,
    /// Once it is set, the campaign ends after the batches that are running.
    pub stop: &'a AtomicBool,
}

impl Campaign<'_> {
    /// Starts the campaign, or takes it up where its folder says that it stopped.
    pub fn run(&self) -> Result<Tally, Report> {
        require_tools(&self.plan.subject)?;
        let mut store = Store::open(&self.folder, &self.plan)?;
        let end = self.programs.map_or(u64::MAX, |programs| self.plan.first.saturating_add(programs));
        let total = self.programs.map(|programs| programs.div_ceil(self.plan.shard.count));
        let mut progress = Progress::new(total, store.state.tally.programs);
        let (start, batches) = (Instant::now(), Mutex::new(self.plan.batches(store.state.next..end).enumerate()));
        let seen = Mutex::new(store.state.tally.kind_counts());
        let findings_left = AtomicUsize::new(self.findings.unwrap_or(usize::MAX));
        let next_batch = || {
            let is_late = self.time.is_some_and(|time| start.elapsed() >= time);
            let is_over = is_late || findings_left.load(Ordering::Relaxed) == 0 || self.stop.load(Ordering::Relaxed);
            if is_over { None } else { batches.lock().expect("no thread panics").next() }
        };
        let (sender, outcomes) = mpsc::channel();
        thread::scope(|scope| {
            for sender in vec![sender; self.jobs] {
                let mut runner = Runner {
                    campaign: self,
                    worker: Worker::new(self.worker.clone()),
                    seen: &seen,
                    findings_left: &findings_left,
                };
                scope.spawn(move || {
                    while let Some((turn, numbers)) = next_batch() {
                        _ = sender.send((turn, runner.run(numbers)));
                    }
                });
            }
            let (mut waiting, mut turn, earlier) = (BTreeMap::new(), 0, store.state.tally.seconds);
            let record = || {
                for (position, outcome) in outcomes {
                    waiting.insert(position, outcome);
                    while let Some(outcome) = waiting.remove(&turn) {
                        turn += 1;
                        store.state.tally.seconds = earlier + start.elapsed().as_secs_f64();
                        store.add(outcome?)?.iter().for_each(|line| progress.say(line));
                        progress.show(&store.state.tally);
                    }
                }
                store.save()
            };
            // After an error the runners have to stop too.
            ({ record })().inspect_err(|_| findings_left.store(0, Ordering::Relaxed))
        })?;
        Ok(store.state.tally)
    }
}

impl Plan {
    /// Programs that share a module, and so a link or a start of another compiler.
    fn batch_size(&self) -> u64 {
        match self.subject {
            Subject::Native => 16,
            Subject::Mlir { .. } => 4,
            Subject::Iree => 1,
            Subject::Ort => 50,
        }
    }

    /// This shard's part of `numbers`.
    fn batches(&self, numbers: Range<u64>) -> impl Iterator<Item = Range<u64>> {
        let size = self.batch_size();
        let batches = (numbers.start / size..numbers.end.div_ceil(size))
            .filter(|batch| batch % self.shard.count == self.shard.index);
        let ranges = batches
            .map(move |batch| numbers.start.max(batch * size)..numbers.end.min((batch * size).saturating_add(size)));
        ranges.filter(|range| !range.is_empty())
    }
}

impl Shard {
    pub const WHOLE: Shard = Shard { index: 0, count: 1 };
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Shard, String> {
        let parse =
            |(index, count): (&str, &str)| Some(Shard { index: index.parse().ok()?, count: count.parse().ok()? });
        let shard =
            text.split_once('/').and_then(parse).filter(|shard| shard.index < shard.count && shard.count <= 1 << 20);
        shard.ok_or_else(|| "write it as I/N, with I from 0 to N - 1".to_owned())
    }
}
