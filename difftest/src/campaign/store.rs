//! A campaign's folder: `campaign.json`, and a folder under `findings` for each finding.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use isobit_ir::Report;
use serde::{Deserialize, Serialize};

use super::batch::Outcome;
use super::tally::Summary;
use super::{Plan, Shard, Tally};
use crate::Finding;
use crate::finding::{create_folder, read_record, write_record};

const RECORD: &str = "campaign.json";
/// A campaign that is killed loses at most this much work.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Serialize, Deserialize)]
pub struct State {
    plan: Plan,
    /// All of the shard's programs below this number are in the tally.
    pub next: u64,
    pub tally: Tally,
}

pub struct Store {
    folder: PathBuf,
    pub state: State,
    saved: Instant,
    _lock: File,
}

impl Plan {
    /// The plan of the campaign in `folder`, if there is one.
    pub fn stored_in(folder: &Path) -> Result<Option<Plan>, Report> {
        Ok(State::read(folder)?.map(|state| state.plan))
    }
}

impl State {
    fn read(folder: &Path) -> Result<Option<State>, Report> {
        let record = folder.join(RECORD);
        record.exists().then(|| read_record(&record)).transpose()
    }
}

impl Store {
    pub fn open(folder: &Path, plan: &Plan) -> Result<Store, Report> {
        create_folder(folder)?;
        let lock = File::open(folder).ok().filter(|lock| lock.try_lock().is_ok());
        let lock = lock.ok_or_else(|| Report::new(format!("another campaign is running in `{}`", folder.display())))?;
        let state = State::read(folder)?.unwrap_or_else(|| State {
            plan: plan.clone(),
            next: plan.first,
            tally: Tally::default(),
        });
        if state.plan != *plan {
            let message = format!("`{}` holds a campaign with other settings", folder.display());
            let help = format!("choose another folder with --out, or repeat the settings in its {RECORD}");
            return Err(Report::new(message).with_help(help));
        }
        Ok(Store { folder: folder.to_owned(), state, saved: Instant::now(), _lock: lock })
    }

    /// Gives a line for each new finding.
    pub fn add(&mut self, outcome: Outcome) -> Result<Vec<String>, Report> {
        self.state.next = outcome.end;
        self.state.tally.add(&outcome.tally);
        let lines = outcome.findings.iter().filter_map(|(program, finding)| self.keep(*program, finding).transpose());
        let lines = lines.collect::<Result<_, _>>()?;
        if self.saved.elapsed() >= SAVE_INTERVAL {
            self.save()?;
        }
        Ok(lines)
    }

    pub fn save(&mut self) -> Result<(), Report> {
        self.saved = Instant::now();
        write_record(&self.folder.join(RECORD), &self.state)
    }

    /// Of findings with one name, the smallest stays.
    fn keep(&mut self, program: u64, finding: &Finding) -> Result<Option<String>, Report> {
        let (name, findings) = (finding.name(), &mut self.state.tally.findings);
        if findings.get(&name).is_some_and(|earlier| earlier.ops <= finding.ops.len()) {
            return Ok(None);
        }
        let folder = self.folder.join("findings").join(&name);
        finding.save(&folder)?;
        let headline = finding.mismatch.detail.lines().next().unwrap_or_default().chars().take(200).collect();
        let summary = Summary { program, ops: finding.ops.len(), headline };
        let line = format!("{}: {summary}", folder.display());
        Ok(findings.insert(name, summary).is_none().then_some(line))
    }
}

/// Joins all the shards of a campaign into a new one in `folder`, which can go on from there.
pub fn merge(shards: &[PathBuf], folder: &Path) -> Result<Tally, Report> {
    let states = shards.iter().map(|shard| read_record(&shard.join(RECORD))).collect::<Result<Vec<State>, _>>()?;
    let first = &states.first().ok_or_else(|| Report::new("there is nothing to merge"))?.plan;
    let is_present = |index| {
        states.iter().any(|state| state.plan == Plan { shard: Shard { index, ..first.shard }, ..first.clone() })
    };
    if states.len() as u64 != first.shard.count || !(0..first.shard.count).all(is_present) {
        return Err(Report::new(format!(
            "these are not the {} shards of one campaign, each given once",
            first.shard.count
        )));
    }
    let mut store = Store::open(folder, &Plan { shard: Shard::WHOLE, ..first.clone() })?;
    if store.state.tally.programs > 0 {
        return Err(Report::new(format!("`{}` already holds a campaign", folder.display())));
    }
    for (shard, state) in shards.iter().zip(&states) {
        store.state.next = store.state.next.max(state.next);
        store.state.tally.add(&state.tally);
        for (name, summary) in &state.tally.findings {
            store.keep(summary.program, &Finding::load(&shard.join("findings").join(name))?)?;
        }
    }
    store.save()?;
    Ok(store.state.tally)
}
