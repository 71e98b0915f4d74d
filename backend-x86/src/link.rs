//! Joins the code and the data into one file, with the system's C compiler as the linker.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use isobit_ir::{Report, VectorIsa};

use crate::output::Staging;
use crate::plan::Plan;
use crate::{Format, Target, codegen, data};

const INSTALL_A_LINKER: &str =
    "install a C toolchain (on Debian or Ubuntu: `sudo apt-get install gcc libc6-dev`), or name one in `CC`";

/// Code calls the runtime through its context, so it needs no start-up files and no C library. Leaving out those,
/// the linker's plugin and the build ID saves most of the time of linking.
const COMMON_FLAGS: &[&str] = &["-nostdlib", "-fno-lto", "-Wl,--build-id=none", "-Wl,-z,noexecstack"];

pub fn write_binary(plan: &Plan, target: &Target, format: Format, path: &Path) -> Result<(), Report> {
    // This takes the longest, and a process that is killed during it should leave no folder behind.
    let objects = codegen::objects(plan, target)?;
    let staging = Staging::new(path)?;
    let mut inputs = vec![staging.file("data.o")];
    data::write_object(plan, target, &inputs[0]).map_err(|error| staging.report(error))?;
    for (position, object) in objects.into_iter().enumerate() {
        let file = staging.file(&format!("code{position}.o"));
        fs::write(&file, object).map_err(|error| staging.report(error))?;
        inputs.push(file);
    }
    link(&inputs, target, format, &staging.draft())?;
    staging.publish()
}

fn link(inputs: &[PathBuf], target: &Target, format: Format, output: &Path) -> Result<(), Report> {
    let mut command = c_compiler();
    command.args(COMMON_FLAGS).args(inputs).arg("-o").arg(output);
    if format == Format::Object {
        command.arg("-r");
    } else {
        command.args(["-shared", "-Wl,-z,defs"]);
        // Without the instruction, a fused multiply-add is a call to `fma`.
        command.args((target.isa() == VectorIsa::Sse).then_some("-lm"));
    }
    let program = command.get_program().display().to_string();
    let outcome = command.output().map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => no_linker(format!("cannot link: there is no `{program}`")),
        _ => no_linker(format!("cannot run the linker `{program}`: {error}")),
    })?;
    if !outcome.status.success() {
        let messages = String::from_utf8_lossy(&outcome.stderr);
        return Err(Report::new(format!("the linker `{program}` failed ({}): {}", outcome.status, messages.trim())));
    }
    Ok(())
}

/// `CC`, which may hold arguments, or `cc`. The `cc` crate would first run the preprocessor to learn the compiler's
/// family, which takes longer than linking does.
fn c_compiler() -> Command {
    let setting = env::var("CC").unwrap_or_default();
    let mut words = setting.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("cc"));
    command.args(words);
    command
}

fn no_linker(message: String) -> Report {
    Report { help: Some(INSTALL_A_LINKER.into()), ..Report::new(message) }
}
