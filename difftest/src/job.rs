//! What a worker is asked to do, and what it answers.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::AddAssign;
use std::path::PathBuf;

use isobit_ir::{Module, Report, named};
use isobit_runtime::Tensor;
use serde::{Deserialize, Serialize};

use crate::{Call, Case, Language, PlantedFault};

/// The compiler under test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    Native,
    /// Upstream's `mlir-opt` with this pass pipeline, then `mlir-runner`.
    Mlir {
        pipeline: String,
    },
    Iree,
    /// ONNX Runtime.
    Ort,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub subject: Subject,
    pub target: String,
    /// Overrides the midend's threshold for threading.
    pub task_work: Option<i64>,
    pub planted: Option<PlantedFault>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Source {
    Text(String),
    File(PathBuf),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub source: Source,
    /// Each function's name and calls.
    pub entries: Vec<(String, Vec<Call>)>,
    pub setup: Setup,
    pub mode: Mode,
    /// Whether the program is known to be small, so that running for long is a hang.
    pub is_bounded: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Mode {
    /// Compare the subject with the interpreter.
    Subject,
    /// Compare the interpreter with itself after each pass of the midend.
    Passes,
    /// Like `Passes`, and find the source op too.
    Explain,
    /// Only give the interpreter's results.
    Reference,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Answer {
    pub counts: Counts,
    /// At most one for each entry.
    pub mismatches: Vec<Mismatch>,
    /// Whether the job ran to its end, so that entries without a mismatch have passed.
    pub is_complete: bool,
    pub rewrites: BTreeMap<String, u64>,
    #[serde(with = "crate::case::tensors")]
    pub reference: Vec<Tensor>,
}

/// How calls ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// Both sides gave the same results.
    pub agreed: u64,
    /// Of those, the ones with some element that is neither zero nor NaN.
    pub telling: u64,
    /// Both sides gave an error.
    pub refused: u64,
    /// Only the interpreter did, from a check that optimized code may drop.
    pub vanished: u64,
    /// Too long for the interpreter, or undefined for another compiler.
    pub skipped: u64,
}

named! {
    #[derive(Serialize, Deserialize)]
    Symptom {
        WrongResult = "wrong-result",
        /// The subject gives an error where the interpreter gives results.
        WrongRefusal = "wrong-refusal",
        /// The subject gives results where the interpreter gives an error.
        MissedCheck = "missed-check",
        /// A broken precondition, or a leak.
        Fault = "fault",
        CompileError = "compile-error",
        Crash = "crash",
        Hang = "hang",
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mismatch {
    pub symptom: Symptom,
    pub place: Place,
    /// The first line says what happened.
    pub detail: String,
}

/// How far a job has come.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// A pass, or another step such as `import` or `native`.
    pub stage: String,
    pub entry: usize,
    /// `None` while compiling.
    pub call: Option<usize>,
}

impl Subject {
    /// The language that it is tested in. isobit itself takes any.
    pub fn language(&self) -> Language {
        match self {
            Subject::Native => Language::Mlir,
            Subject::Mlir { .. } => Language::Upstream,
            Subject::Iree => Language::Iree,
            Subject::Ort => Language::Ort,
        }
    }
}

impl Source {
    pub fn import(&self) -> Result<Module, Report> {
        match self {
            Source::Text(text) => {
                isobit_frontend::import_mlir(isobit_ir::Source { name: "program.mlir".into(), text: text.clone() })
            }
            Source::File(path) => isobit_frontend::import_file(path),
        }
    }
}

impl Job {
    /// The cases as the functions of one module, which takes one link.
    pub fn of(cases: &[Case], setup: &Setup, mode: Mode) -> Job {
        let name = |position| if cases.len() == 1 { Job::SINGLE.to_owned() } else { format!("f{position}") };
        let text = cases.iter().enumerate().map(|(position, case)| case.program.function(&name(position))).collect();
        let entries = cases.iter().enumerate().map(|(position, case)| (name(position), case.calls.clone())).collect();
        Job { source: Source::Text(text), entries, setup: setup.clone(), mode, is_bounded: true }
    }

    /// The name of a program that is alone in its module.
    pub const SINGLE: &str = "program";
}

impl Counts {
    pub fn calls(&self) -> u64 {
        self.agreed + self.refused + self.vanished
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Counts) {
        self.agreed += other.agreed;
        self.telling += other.telling;
        self.refused += other.refused;
        self.vanished += other.vanished;
        self.skipped += other.skipped;
    }
}

impl fmt::Display for Counts {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Counts { agreed, telling, refused, vanished, skipped } = self;
        write!(
            f,
            "{agreed} calls gave the same results ({telling} of them not all zero or NaN), {refused} were refused by both"
        )?;
        if *vanished > 0 {
            write!(f, ", {vanished} failed only a check on an element that may be unused")?;
        }
        if *skipped > 0 { write!(f, ", {skipped} were skipped") } else { Ok(()) }
    }
}

impl Place {
    pub fn compiling(stage: &str) -> Place {
        Place { stage: stage.to_owned(), ..Place::default() }
    }

    pub fn mismatch(&self, symptom: Symptom, detail: impl fmt::Display) -> Mismatch {
        Mismatch { symptom, place: self.clone(), detail: detail.to_string() }
    }
}

impl Mismatch {
    /// Mismatches of one kind may well have one cause. Names, types and numbers are left out of it.
    pub fn kind(&self) -> String {
        let kind = format!("{} in {}", self.symptom.name(), self.place.stage);
        if matches!(self.symptom, Symptom::WrongResult | Symptom::Hang) {
            return kind;
        }
        let headline = self.detail.lines().next().unwrap_or_default();
        let words = headline.split(", at `").next().unwrap_or_default().split_whitespace();
        let is_general =
            |word: &&str| !word.contains(|c: char| c.is_ascii_digit() || "%@<>".contains(c)) || word.contains(".rs:");
        format!("{kind}: {}", words.filter(is_general).take(16).collect::<Vec<_>>().join(" "))
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} in `{}`: {}", self.symptom.name(), self.place.stage, self.detail)
    }
}
