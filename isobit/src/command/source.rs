//! The options that say which program to take and how to call it.

use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::{ArgGroup, Args, ValueEnum, ValueHint};

use super::inputs;
use super::watch::Watch;
use crate::{CallOptions, Executable, Module, Profiler, Program, Report, Target, Tensor};

/// What `run` and `bench` share.
#[derive(Args)]
#[command(group(ArgGroup::new("source").required(true).args(["program", "module"])))]
pub struct Call {
    /// A .mlir or .onnx file, a module from `isobit compile`, or - for MLIR on standard input
    #[arg(value_hint = ValueHint::FilePath)]
    program: Option<PathBuf>,
    /// The same as PROGRAM
    #[arg(long, value_name = "PROGRAM", help_heading = "IREE's spelling")]
    module: Option<PathBuf>,
    /// The function to call, if there are several
    #[arg(long, alias = "entry_function", value_name = "NAME")]
    function: Option<String>,
    /// The next argument: 2x2xf32=1,2,3,4, @x.npy, @x.pb, @all.npz, or NAME=VALUE
    #[arg(long = "input", alias = "function_input", value_name = "VALUE", allow_negative_numbers = true)]
    inputs: Vec<String>,
    #[arg(long, value_enum, default_value_t = Engine::Native)]
    engine: Engine,
    /// How many threads to use [default: one per processor]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
    /// The seed of random ops [default: a fresh one]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    target: TargetOption,
    /// Compile even if the compile cache has the program, and leave the cache as it is
    #[arg(long)]
    no_cache: bool,
    /// Only the CPU is supported; local-sync means one thread
    #[arg(long, value_parser = ["local-task", "local-sync"], help_heading = "IREE's spelling")]
    device: Option<String>,
}

#[derive(Args)]
pub struct TargetOption {
    /// native, x86-64-v2, x86-64-v3 or x86-64-v4
    #[arg(long = "target-cpu", alias = "iree-llvmcpu-target-cpu", value_name = "CPU", default_value = "native")]
    #[arg(value_parser = parse_target)]
    pub cpu: Target,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Engine {
    /// Compiled code
    Native,
    /// The reference interpreter: slow, and the same bits
    Interp,
}

/// A function with its arguments.
pub struct Prepared {
    pub executable: Executable,
    pub entry: usize,
    pub arguments: Vec<Tensor>,
    pub options: CallOptions<'static>,
}

impl Call {
    pub fn prepare(&self) -> Result<Prepared, Report> {
        self.bind(self.executable()?)
    }

    fn bind(&self, executable: Executable) -> Result<Prepared, Report> {
        let entry = executable.select(self.function.as_deref())?;
        let arguments = inputs::read_arguments(&self.inputs, &executable.entries()[entry].1.inputs)?;
        let threads = self.threads.map_or(usize::from(self.device.as_deref() == Some("local-sync")), usize::from);
        Ok(Prepared {
            executable,
            entry,
            arguments,
            options: CallOptions { threads, seed: self.seed, ..<_>::default() },
        })
    }

    /// Like [`Call::prepare`], with a second build of the function that measures its kernels.
    pub fn prepare_to_profile(&self) -> Result<(Prepared, Profiler), Report> {
        if self.engine == Engine::Interp {
            return Err(Report::new("the interpreter has no kernels to profile").with_help("leave out --engine=interp"));
        }
        let watch = Watch::default();
        let program = watch.import(self.path())?;
        let prepared = self.bind(self.compile(&watch, program.clone())?)?;
        Ok((prepared, Profiler::new(&watch.pipeline(&self.target.cpu), program, self.function.as_deref())?))
    }

    fn path(&self) -> &Path {
        self.program.as_ref().or(self.module.as_ref()).expect("clap requires one")
    }

    fn executable(&self) -> Result<Executable, Report> {
        let path = self.path();
        if self.engine == Engine::Interp {
            return read_program(path).map(Executable::Interpreted);
        }
        if is_compiled(path) {
            return Module::load(path).map(Executable::Native);
        }
        let watch = Watch::default();
        self.compile(&watch, watch.import(path)?)
    }

    fn compile(&self, watch: &Watch, program: Program) -> Result<Executable, Report> {
        let pipeline = watch.pipeline(&self.target.cpu);
        let module = if self.no_cache { pipeline.compile(program) } else { pipeline.compile_cached(program) };
        module.map(Executable::Native)
    }
}

/// Imports a source program from a file, or from standard input for `-`.
pub fn read_program(path: &Path) -> Result<Program, Report> {
    if path == "-" {
        let mut bytes = Vec::new();
        let read = io::stdin().read_to_end(&mut bytes);
        read.map_err(|error| Report::new(format!("cannot read standard input: {error}")))?;
        return Program::from_mlir("<stdin>", String::from_utf8_lossy(&bytes));
    }
    if is_compiled(path) {
        let message = format!("`{}` is already compiled", path.display());
        return Err(Report::new(message).with_help("this needs the .mlir or .onnx file that it came from"));
    }
    Program::read(path)
}

/// Goes by the contents too, because IREE's command lines call a module `.vmfb`.
pub fn is_compiled(path: &Path) -> bool {
    let mut magic = [0; 4];
    let mut is_elf =
        || File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && magic == *b"\x7fELF";
    // Looking into a pipe would use up its start.
    path.extension().is_some_and(|extension| extension == "so") || (path.is_file() && is_elf())
}

fn parse_target(name: &str) -> Result<Target, String> {
    let name = match name {
        "host" => "native",
        "generic" => "x86-64-v2",
        name => name,
    };
    name.parse().map_err(|error: Report| error.help.unwrap_or(error.message))
}
