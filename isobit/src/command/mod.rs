//! The `isobit` command. It is part of the library so that the Python package can offer it too.

mod bench;
mod check;
mod compile;
mod fuzz;
mod info;
mod inputs;
mod opt;
mod passes;
mod profile;
mod results;
mod run;
mod source;
mod watch;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::{CommandFactory, Parser, Subcommand};
use isobit_difftest::WorkerCommand;

use crate::{Report, on_large_stack, replace_file};

const EXAMPLES: &str = "\
Examples:
  isobit run softmax.mlir --input=2x3xf32=1,2,3,4,5,6
  isobit info model.onnx
  isobit compile model.onnx -o model.so
  isobit run model.so --input=@x.npy --output=@y.npy";

/// Compiles MLIR and ONNX programs with dynamic sizes to x86-64 code that matches an interpreter bit for bit.
#[derive(Parser)]
#[command(name = "isobit", version, after_help = EXAMPLES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(run::Run),
    Compile(compile::Compile),
    Bench(bench::Bench),
    Check(check::Check),
    Opt(opt::Opt),
    Fuzz(fuzz::Fuzz),
    /// What `check` and `fuzz` run their programs in
    #[command(hide = true)]
    Worker,
    Info(info::Info),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  source <(isobit completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// Runs a command line, and returns the exit status: 0, 1 for an error or a mismatch, and 2 for wrong usage.
///
/// `program` with `options` is how this command is started, which `check` and `fuzz` do for their workers.
pub fn main(program: PathBuf, options: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    on_large_stack(|| {
        let words = [vec!["isobit".into()], arguments].concat();
        let worker = WorkerCommand { program, arguments: [options, vec!["worker".into()]].concat() };
        let command = match Arguments::try_parse_from(opt::respell(words)) {
            Ok(arguments) => arguments.command,
            Err(usage) => {
                _ = usage.print();
                return usage.exit_code() as u8;
            }
        };
        command.execute(worker).map_err(note).map_or(1, |()| 0)
    })
}

impl Command {
    fn execute(self, worker: WorkerCommand) -> Result<(), Report> {
        match self {
            Self::Run(run) => run.execute(),
            Self::Compile(compile) => compile.execute(),
            Self::Bench(bench) => bench.execute(),
            Self::Opt(opt) => opt.execute(),
            Self::Check(check) => check.execute(worker),
            Self::Fuzz(fuzz) => fuzz.execute(worker),
            Self::Worker => {
                isobit_difftest::serve();
                Ok(())
            }
            Self::Info(info) => info.execute(),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Arguments::command(), "isobit", &mut script);
                print(String::from_utf8_lossy(&script))
            }
        }
    }
}

/// Prints a line on standard output.
fn print(line: impl Display) -> Result<(), Report> {
    to_stdout(|stdout| writeln!(stdout, "{line}"))
}

/// Writes text to a file, or to standard output for `-`.
fn write_text(path: &Path, text: impl Display) -> Result<(), Report> {
    if path == "-" {
        return to_stdout(|stdout| write!(stdout, "{text}"));
    }
    replace_file(path, |file| file.write_all(text.to_string().as_bytes()))
}

/// A reader that has seen enough, as `head` has, is no error.
fn to_stdout(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Report> {
    let mut stdout = io::BufWriter::new(io::stdout().lock());
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Report::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// Prints a line on standard error, where a failure has nowhere left to be reported.
fn note(line: impl Display) {
    _ = writeln!(io::stderr(), "{line}");
}

/// [`Report::context`] for `map_err`.
fn context(what: impl Display) -> impl Fn(Report) -> Report {
    move |report| report.context(&what)
}
