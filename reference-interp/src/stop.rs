//! Why evaluation ends early, on its way out through the ops around it.

use std::fmt;

use isobit_ir::{Diagnostic, Function, InstData, Source};

use crate::Error;

pub type Outcome<T = ()> = Result<T, Box<Stop>>;

pub struct Stop {
    cause: Cause,
    diagnostic: Diagnostic,
    is_placed: bool,
}

enum Cause {
    Program { may_vanish: bool },
    Fault,
    StepLimit,
}

/// Stops with a fault of the compiler unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err($crate::stop::Stop::fault(format_args!($($message)*)));
        }
    };
}
pub(crate) use ensure;

impl Stop {
    #[cold]
    pub fn fault(message: fmt::Arguments) -> Box<Stop> {
        Stop::new(Cause::Fault, message.to_string())
    }

    pub fn failed_check(message: String) -> Box<Stop> {
        Stop::new(Cause::Program { may_vanish: false }, message)
    }

    /// Fusion and inlining can do away with the need for memory or for a call.
    pub fn exhausted(message: String) -> Box<Stop> {
        Stop::new(Cause::Program { may_vanish: true }, message)
    }

    pub fn out_of_memory() -> Box<Stop> {
        Stop::exhausted("out of memory".into())
    }

    pub fn step_limit() -> Box<Stop> {
        Stop::new(Cause::StepLimit, String::new())
    }

    fn new(cause: Cause, message: String) -> Box<Stop> {
        Box::new(Stop { cause, diagnostic: Diagnostic::error(message), is_placed: false })
    }

    /// Notes that the stop passes through `inst`, whose elements may be ones that nobody uses.
    pub fn leave(&mut self, func: &Function, inst: &InstData, may_be_unused: bool) {
        if let Cause::Program { may_vanish } = &mut self.cause {
            *may_vanish |= may_be_unused;
        }
        if !self.is_placed && matches!(self.cause, Cause::Fault) {
            self.diagnostic.message += &format!(", at {} in @{}", inst.op.name(), func.name);
        }
        self.is_placed = true;
        self.diagnostic = self.diagnostic.clone().or_at(inst.location);
    }

    pub fn with_context(mut self: Box<Stop>, context: &str) -> Box<Stop> {
        self.diagnostic.message += &format!(", {context}");
        self
    }

    pub fn into_error(self, source: &Source) -> Error {
        match self.cause {
            Cause::Program { may_vanish } => Error::Program { report: self.diagnostic.report(source), may_vanish },
            Cause::Fault => Error::Fault(self.diagnostic.report(source)),
            Cause::StepLimit => Error::StepLimit,
        }
    }
}
