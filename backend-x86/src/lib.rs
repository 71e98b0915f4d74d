//! Translates the midend's output, op for op, to x86-64 code through LLVM.
//!
//! [`compile`] is the whole stage. It lists the routines to emit and the places where they can fail, translates the
//! routines, and links them with the constants and the metadata.

mod codegen;
mod data;
mod link;
mod llvm;
mod outline;
mod output;
mod plan;
mod polls;
mod segments;
mod target;
mod translate;

use std::io::Write;
use std::path::Path;

use inkwell::targets::FileType;
use isobit_ir::{Module, Report, named};
pub use output::replace_file;
use plan::Plan;
pub use target::Target;

named! {
    /// What [`compile`] writes. The two text formats show the code alone, without constants or metadata.
    Format {
        SharedLibrary = "so",
        Object = "obj",
        Assembly = "asm",
        LlvmIr = "llvm",
    }
}

/// Compiles `module`, which holds only scalar, control, buffer and vector ops, to the file at `path`.
///
/// A file that is already there is replaced in one step, or left as it was.
pub fn compile(module: &Module, target: &Target, format: Format, path: &Path) -> Result<(), Report> {
    let plan = Plan::new(module)?;
    let text = match format {
        Format::SharedLibrary | Format::Object => return link::write_binary(&plan, target, format, path),
        Format::Assembly => codegen::generate(&plan, target, &plan.all_routines(), Some(FileType::Assembly))?,
        Format::LlvmIr => codegen::generate(&plan, target, &plan.all_routines(), None)?,
    };
    replace_file(path, |file| file.write_all(&text))
}
