//! A shrunk mismatch, and the folder that it is kept in.

use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault};
use std::io::Write;
use std::path::Path;

use isobit_backend_x86::{Target, replace_file};
use isobit_ir::Report;
use isobit_runtime::Tensor;
use rustc_hash::FxHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::job::{Job, Mode};
use crate::subject::require_tools;
use crate::{Call, Case, Mismatch, Setup, Source, Symptom, Worker};

/// The version of every JSON file that campaigns and findings store.
const FORMAT: u64 = 1;
const PROGRAM: &str = "program.mlir";
const RECORD: &str = "finding.json";

#[derive(Serialize, Deserialize)]
pub struct Finding {
    #[serde(skip)]
    pub program: String,
    /// The names of the program's ops.
    pub ops: Vec<String>,
    pub setup: Setup,
    pub mismatch: Mismatch,
    calls: Vec<SpelledCall>,
}

/// Arguments are spelled as for `--input`.
#[derive(Serialize, Deserialize)]
struct SpelledCall {
    inputs: Vec<String>,
    threads: usize,
    seed: u64,
}

impl Finding {
    pub(crate) fn new(case: &Case, setup: Setup, mismatch: Mismatch) -> Finding {
        let spell = |call: &Call| SpelledCall {
            inputs: call.arguments.iter().map(Tensor::to_string).collect(),
            threads: call.threads,
            seed: call.seed,
        };
        Finding {
            program: case.program.function(Job::SINGLE),
            ops: case.program.op_names().into_iter().map(str::to_owned).collect(),
            setup,
            mismatch,
            calls: case.calls.iter().map(spell).collect(),
        }
    }

    /// Findings of one name are taken to be one: they are of one kind, and unless that has a message to tell causes
    /// apart, they have the same structure.
    pub fn name(&self) -> String {
        let is_structure =
            |op: &&String| !op.starts_with("arith.") && !["tensor.dim", "tensor.empty"].contains(&op.as_str());
        let is_vague = self.mismatch.place.call.is_some() || self.mismatch.symptom != Symptom::CompileError;
        let structure: Vec<&String> = self.ops.iter().filter(is_structure).filter(|_| is_vague).collect();
        let hash = BuildHasherDefault::<FxHasher>::default().hash_one((self.mismatch.kind(), structure));
        format!("{}-{}-{:06x}", self.mismatch.symptom.name(), self.mismatch.place.stage, hash >> 40)
    }

    pub fn save(&self, folder: &Path) -> Result<(), Report> {
        create_folder(folder)?;
        write_text(&folder.join(PROGRAM), &self.program)?;
        let note = format!("{}\n\nTo replay it, run this in its folder:\n  isobit fuzz --replay=.\n", self.mismatch);
        write_text(&folder.join("README.txt"), &note)?;
        write_record(&folder.join(RECORD), self)
    }

    pub fn load(folder: &Path) -> Result<Finding, Report> {
        let record = read_record(&folder.join(RECORD))?;
        Ok(Finding { program: read_text(&folder.join(PROGRAM))?, ..record })
    }

    /// Runs it again, on this processor's own level if it lacks the recorded one. `None` means that it is fixed.
    pub fn replay(&self, worker: &mut Worker) -> Result<Option<Mismatch>, Report> {
        require_tools(&self.setup.subject)?;
        let parse = |call: &SpelledCall| {
            let arguments = call.inputs.iter().map(|text| text.parse()).collect::<Result<_, _>>()?;
            Ok(Call { arguments, threads: call.threads, seed: call.seed })
        };
        let calls = self.calls.iter().map(parse).collect::<Result<_, Report>>()?;
        let is_runnable = Target::runnable_on_host().contains(&self.setup.target.parse()?);
        let setup =
            if is_runnable { self.setup.clone() } else { Setup { target: "native".into(), ..self.setup.clone() } };
        let (source, entries) = (Source::Text(self.program.clone()), vec![(Job::SINGLE.to_owned(), calls)]);
        let mut job = Job { source, entries, setup, mode: Mode::Subject, is_bounded: true };
        if let Some(mismatch) = worker.run(&job)?.mismatches.pop() {
            return worker.narrow(&mut job, mismatch, Mode::Explain).map(Some);
        }
        // A later pass can hide what an earlier one broke.
        Ok(worker.run(&Job { mode: Mode::Explain, ..job })?.mismatches.pop())
    }
}

#[derive(Serialize)]
struct Versioned<T> {
    format: u64,
    #[serde(flatten)]
    record: T,
}

pub(crate) fn write_record(path: &Path, record: &impl Serialize) -> Result<(), Report> {
    let text = serde_json::to_string_pretty(&Versioned { format: FORMAT, record }).expect("records are plain data");
    write_text(path, &(text + "\n"))
}

pub(crate) fn read_record<T: DeserializeOwned>(path: &Path) -> Result<T, Report> {
    let damaged = |error| Report::new(format!("`{}` is damaged: {error}", path.display()));
    let record: serde_json::Value =
        serde_json::from_str(read_text(path)?.trim_start_matches('\u{feff}')).map_err(damaged)?;
    if record["format"] != FORMAT {
        return Err(Report::new(format!(
            "`{}` has format {}, and this isobit reads format {FORMAT}",
            path.display(),
            record["format"]
        )));
    }
    serde_json::from_value(record).map_err(damaged)
}

pub(crate) fn create_folder(folder: &Path) -> Result<(), Report> {
    fs::create_dir_all(folder).map_err(|error| Report::new(format!("cannot create `{}`: {error}", folder.display())))
}

fn write_text(path: &Path, text: &str) -> Result<(), Report> {
    replace_file(path, |file| file.write_all(text.as_bytes()))
}

fn read_text(path: &Path) -> Result<String, Report> {
    fs::read_to_string(path).map_err(|error| Report::new(format!("cannot read `{}`: {error}", path.display())))
}
