//! The interpreter that defines what an isobit program means.
//!
//! [`interpret`] runs a module at any stage, from whole tensors down to masked vector loads. It checks every
//! precondition that generated code takes on trust, and tells the program's own errors from faults of the compiler.

mod array;
mod buffers;
mod control;
mod datum;
mod elements;
mod frame;
mod lifetimes;
mod ports;
mod stop;
mod tensors;
mod vectors;

use std::fmt;
use std::sync::atomic::AtomicI32;

use frame::Call;
use isobit_ir::{MAX_SIZE, Module, Report};
use isobit_runtime::{Tensor, check_arguments, select_entry};

/// How to run a call. The default sets no limit.
#[derive(Clone, Debug)]
pub struct Options {
    pub seed: u64,
    /// What [`Op::Threads`](isobit_ir::Op::Threads) gives. The interpreter itself uses one thread.
    pub threads: usize,
    /// The most instructions to run.
    pub step_limit: u64,
    /// The most elements in one tensor or buffer.
    pub element_limit: u64,
    /// Whether reference counts are explicit, so that a buffer that outlives the call's results is a fault.
    pub forbids_leaks: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { seed: 0, threads: 1, step_limit: u64::MAX, element_limit: MAX_SIZE as u64, forbids_leaks: false }
    }
}

/// Why a call gave no results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// The program refuses these arguments.
    Program {
        report: Report,
        /// Whether optimized code may succeed all the same: the check is on an element that may have no use, or
        /// memory or call depth ran out.
        may_vanish: bool,
    },
    /// An op's precondition does not hold, so whatever made the module is wrong.
    Fault(Report),
    /// [`Options::step_limit`] or [`Options::element_limit`] was reached, or the call was interrupted.
    StepLimit,
}

/// Runs the entry called `function`, or the only entry, of a module that passes [`verify`](isobit_ir::verify).
///
/// Arguments for `memref` ports are updated in place.
pub fn interpret(
    module: &Module,
    function: Option<&str>,
    arguments: &mut [Tensor],
    options: &Options,
) -> Result<Vec<Tensor>, Error> {
    interpret_until(&AtomicI32::new(0), module, function, arguments, options)
}

/// Like [`interpret`], and stops soon after `interrupt` is set to anything but 0.
pub fn interpret_until(
    interrupt: &AtomicI32,
    module: &Module,
    function: Option<&str>,
    arguments: &mut [Tensor],
    options: &Options,
) -> Result<Vec<Tensor>, Error> {
    let refusal = |report| Error::Program { report, may_vanish: false };
    let position = select_entry(module.entries().map(|(_, func, _)| func.name.as_str()), function).map_err(refusal)?;
    let (entry, _, signature) = module.entries().nth(position).expect("the position is an entry's");
    check_arguments(signature, &arguments.iter().map(Tensor::view).collect::<Vec<_>>()).map_err(refusal)?;
    let lifetimes = module.functions.keys().map(|_| Default::default()).collect();
    let mut call = Call {
        module,
        lifetimes: &lifetimes,
        options,
        interrupt,
        depth: 0,
        ticks: 0,
        steps_left: options.step_limit,
        live_buffers: 0,
        stack_buffers: Vec::new(),
    };
    call.run_entry(entry, signature, arguments).map_err(|stop| stop.into_error(&module.source))
}

impl From<Error> for Report {
    fn from(error: Error) -> Report {
        match error {
            Error::Program { report, .. } => report,
            Error::Fault(report) => {
                report.context("internal error").with_help("this is a fault in isobit, not in the program")
            }
            Error::StepLimit => Report::new("the interpreter reached its limit of steps"),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Report::from(self.clone()).fmt(f)
    }
}

impl std::error::Error for Error {}
