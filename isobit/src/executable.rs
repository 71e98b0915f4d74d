//! A program in either engine.

use isobit_runtime::{CallError, CallOptions, Module, Report, Signature, Tensor, select_entry};

use crate::Program;

/// Something whose functions can be called. Both engines give the same bits.
pub enum Executable {
    Native(Module),
    Interpreted(Program),
}

impl Executable {
    /// The name and signature of each public function.
    pub fn entries(&self) -> Vec<(&str, &Signature)> {
        match self {
            Self::Native(module) => module.entries().map(|entry| (entry.name, entry.signature)).collect(),
            Self::Interpreted(program) => {
                program.ir.entries().map(|(_, func, signature)| (func.name.as_str(), signature)).collect()
            }
        }
    }

    /// The position in [`Executable::entries`] of the function of this name, or of the only one.
    pub fn select(&self, function: Option<&str>) -> Result<usize, Report> {
        select_entry(self.entries().into_iter().map(|(name, _)| name), function)
    }

    /// Calls the function at a position in [`Executable::entries`].
    pub fn call(
        &self,
        entry: usize,
        arguments: &mut [Tensor],
        options: &CallOptions,
    ) -> Result<Vec<Tensor>, CallError> {
        match self {
            Self::Native(module) => module.entry_at(entry).call(arguments, options),
            Self::Interpreted(program) => program.interpret(Some(self.entries()[entry].0), arguments, options),
        }
    }
}
