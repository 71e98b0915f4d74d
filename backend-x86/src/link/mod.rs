//! Joins the code and the data into one file.
//!
//! A module has a few kinds of section and two of relocation, so this is a small job. Starting the system's linker
//! would take as long as compiling a small program, and it copies a model's weights twice.

mod library;
mod object_file;
mod parts;
mod tables;

use std::io::{BufWriter, Write};
use std::path::Path;

use isobit_ir::{Report, VectorIsa};
pub use parts::{Kind, Parts, Place};

use crate::plan::Plan;
use crate::{Format, Target, codegen, data, replace_file};

pub fn write_binary(plan: &Plan, target: &Target, format: Format, path: &Path) -> Result<(), Report> {
    // This takes the longest, and a process that is killed during it should leave no folder behind.
    let objects = codegen::objects(plan, target)?;
    let internal = |problem: String| Report::new(format!("internal error in linking: {problem}"));
    let mut parts = Parts::default();
    for object in &objects {
        parts.add_object(object).map_err(|error| internal(error.to_string()))?;
    }
    data::add_data(&mut parts, plan, target);

    // Code calls the runtime through its context. Only without the instruction is a multiply-add a call to `fma`.
    if let Some(name) = parts.imports().first().filter(|_| target.isa() != VectorIsa::Sse) {
        return Err(internal(format!("the code calls `{name}`")));
    }
    replace_file(path, |file| {
        let mut file = BufWriter::new(file);
        match format {
            Format::Object => object_file::write(&parts, &mut file)?,
            _ => library::write(parts, &mut file)?,
        }
        file.flush()
    })
}
