//! What a campaign has covered and found.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use isobit_frontend::{mlir_ops, onnx_operators};
use isobit_ir::DType;
use isobit_midend::Rewrite;
use serde::{Deserialize, Serialize};

use crate::job::Answer;
use crate::program::join;
use crate::{Counts, Program, Setup, Subject};

/// The most program numbers to keep for one kind of mismatch.
const EXAMPLES: usize = 20;

type Histogram = BTreeMap<String, u64>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    pub programs: u64,
    pub calls: u64,
    /// The programs that had one.
    pub mismatches: u64,
    pub seconds: f64,
    pub outcomes: Counts,
    pub kinds: BTreeMap<String, Kind>,
    /// By the name of their folder.
    pub findings: BTreeMap<String, Summary>,
    /// In how many programs each op, element type and target came up, and how often each rewrite was made.
    pub ops: Histogram,
    pub types: Histogram,
    pub targets: Histogram,
    pub rewrites: Histogram,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kind {
    pub count: u64,
    pub programs: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    pub program: u64,
    pub ops: usize,
    pub headline: String,
}

impl Tally {
    pub(super) fn add_program(&mut self, program: &Program) {
        self.programs += 1;
        let elements =
            program.types.iter().filter_map(|ty| ty.split(['<', '>', 'x', ',', 's']).find_map(DType::from_name));
        add_all(&mut self.types, elements.map(DType::name).collect::<BTreeSet<_>>().into_iter().map(|name| (name, 1)));
        add_all(&mut self.ops, BTreeSet::from_iter(program.op_names()).into_iter().map(|name| (name, 1)));
    }

    pub(super) fn add_answer(&mut self, answer: &Answer, setup: &Setup, programs: usize) {
        self.calls += answer.counts.calls();
        self.outcomes += answer.counts;
        add_all(&mut self.rewrites, entries(&answer.rewrites));
        add_all(
            &mut self.targets,
            (setup.subject == Subject::Native).then_some((setup.target.as_str(), programs as u64)),
        );
    }

    pub(super) fn add_mismatch(&mut self, kind: &str, program: u64) {
        self.mismatches += 1;
        self.kinds.entry(kind.to_owned()).or_default().add(&Kind { count: 1, programs: vec![program] });
    }

    /// Adds all but the findings, which have folders to go with them.
    pub(super) fn add(&mut self, other: &Tally) {
        self.programs += other.programs;
        self.calls += other.calls;
        self.mismatches += other.mismatches;
        self.seconds += other.seconds;
        self.outcomes += other.outcomes;
        other.kinds.iter().for_each(|(name, kind)| self.kinds.entry(name.clone()).or_default().add(kind));
        add_all(&mut self.ops, entries(&other.ops));
        add_all(&mut self.types, entries(&other.types));
        add_all(&mut self.targets, entries(&other.targets));
        add_all(&mut self.rewrites, entries(&other.rewrites));
    }

    pub(super) fn kind_counts(&self) -> Histogram {
        self.kinds.iter().map(|(name, kind)| (name.clone(), kind.count)).collect()
    }
}

impl Kind {
    fn add(&mut self, other: &Kind) {
        self.count += other.count;
        self.programs.extend(&other.programs);
        self.programs.sort_unstable();
        self.programs.truncate(EXAMPLES);
    }
}

/// The report at a campaign's end.
impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let known: Vec<String> = match self.ops.keys().any(|name| name.starts_with("onnx.")) {
            true => onnx_operators().map(|name| format!("onnx.{name}")).collect(),
            false => mlir_ops().filter(|op| op.computes).map(|op| op.name.to_owned()).collect(),
        };
        coverage(f, "ops", &self.ops, known.iter().map(String::as_str))?;
        coverage(f, "types", &self.types, DType::ALL.iter().map(|dtype| dtype.name()))?;
        if !self.targets.is_empty() {
            coverage(f, "targets", &self.targets, [])?;
            coverage(f, "rewrites", &self.rewrites, Rewrite::ALL.iter().map(|rewrite| rewrite.name()))?;
        }
        for (name, kind) in &self.kinds {
            writeln!(f, "{} x {name} (programs {})", kind.count, join(kind.programs.iter().take(5)))?;
        }
        for (name, summary) in &self.findings {
            writeln!(f, "findings/{name}: {summary}")?;
        }
        writeln!(f, "{}", self.outcomes)?;
        let Tally { programs, calls, mismatches, seconds, .. } = self;
        write!(
            f,
            "{programs} programs and {calls} calls in {seconds:.1} s: {mismatches} mismatches, {} findings",
            self.findings.len()
        )
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (program {}, {} ops)", self.headline, self.program, self.ops)
    }
}

fn coverage<'a>(
    f: &mut fmt::Formatter,
    what: &str,
    counts: &Histogram,
    all: impl IntoIterator<Item = &'a str>,
) -> fmt::Result {
    writeln!(f, "{what} exercised: {}", join(counts.iter().map(|(name, count)| format!("{name} {count}"))))?;
    let never: BTreeSet<&str> = all.into_iter().filter(|name| !counts.contains_key(*name)).collect();
    if !never.is_empty() {
        writeln!(f, "{what} never exercised: {}", join(never))?;
    }
    writeln!(f)
}

fn entries(histogram: &Histogram) -> impl Iterator<Item = (&str, u64)> {
    histogram.iter().map(|(name, &count)| (name.as_str(), count))
}

fn add_all<'a>(histogram: &mut Histogram, counts: impl IntoIterator<Item = (&'a str, u64)>) {
    counts.into_iter().for_each(|(name, count)| *histogram.entry(name.to_owned()).or_default() += count);
}
