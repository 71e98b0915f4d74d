//! `isobit opt`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Command, ValueHint};

use super::source::TargetOption;
use super::watch::{Watch, WatchOptions};
use super::{passes, print, write_text};
use crate::Report;

const EXAMPLES: &str = "\
A pass may also be written as a flag of its own, with one dash or two.

Examples:
  isobit opt model.mlir
  isobit opt model.mlir --fuse --timing
  isobit opt model.mlir -pass-pipeline='func.func(tosa-to-linalg)' | isobit opt -linalg-bufferize";

/// Verify a program, run passes on it, and print its IR
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Opt {
    /// A .mlir or .onnx file, or - for MLIR on standard input
    #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
    program: PathBuf,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Passes separated by commas, in mlir-opt's syntax
    #[arg(long = "pass-pipeline", short = 'p', value_name = "PASSES")]
    pipelines: Vec<String>,
    /// List isobit's passes, and mlir-opt's that stand for them
    #[arg(long)]
    list_passes: bool,
    #[command(flatten)]
    target: TargetOption,
    #[command(flatten)]
    watch: WatchOptions,
}

impl Opt {
    pub fn execute(self) -> Result<(), Report> {
        if self.list_passes {
            return print(passes::listing());
        }
        let watch = Watch::new(self.watch);
        let mut program = watch.import(&self.program)?;
        let passes = passes::plan(&self.pipelines, program.remaining_passes())?;
        watch.pipeline(&self.target.cpu).run_passes(&mut program, &passes)?;
        drop(watch);
        write_text(&self.output, program)
    }
}

/// Rewrites an `opt` command line from mlir-opt's conventions: long options take one dash too, and passes are flags.
pub fn respell(words: Vec<OsString>) -> Vec<OsString> {
    if words.get(1).is_none_or(|command| command != "opt") {
        return words;
    }
    let command = Opt::augment_args(Command::new("opt"));
    let is_option = |name: &str| {
        let longs = command.get_arguments().map(|option| (option.get_long(), option.get_all_aliases()));
        name == "help"
            || longs.flat_map(|(long, aliases)| aliases.into_iter().flatten().chain(long)).any(|long| long == name)
    };
    let respell = |word: OsString| {
        let Some(flag) = word.to_str().filter(|word| word.starts_with('-')) else { return word };
        let flag = flag.trim_start_matches('-');
        match flag.split_once('=').unwrap_or((flag, "")) {
            (name, _) if is_option(name) => format!("--{flag}").into(),
            (name, options) if passes::exists(name) => format!("--pass-pipeline={name}{{{options}}}").into(),
            (name, _) if name.len() > 1 => format!("--{flag}").into(),
            _ => word,
        }
    };
    words.into_iter().map(respell).collect()
}
