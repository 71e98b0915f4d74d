//! What users install: the command, the runtime for C, and the wheel.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::process::{CommandExt, cargo, root, target_folder};
use crate::{python, system};

const MAX_LIBRARY_BYTES: u64 = 2_000_000;

pub fn build() -> Result<()> {
    let dist = target_folder().join("dist");
    _ = fs::remove_dir_all(&dist);
    for folder in ["bin", "include", "lib"] {
        fs::create_dir_all(dist.join(folder))?;
    }
    system::ensure_llvm()?;
    cargo("build").args(["--release", "--package", "isobit"]).run()?;
    Command::new("strip").arg(target_folder().join("release/isobit")).arg("-o").arg(dist.join("bin/isobit")).run()?;
    fs::copy(root().join("runtime/include/isobit.h"), dist.join("include/isobit.h"))?;
    libraries(&dist.join("lib"))?;
    wheel(&dist)?;
    eprintln!("Everything is in {}", dist.display());
    Ok(())
}

/// Builds `libisobit_runtime.so` and `libisobit_runtime.a` in the profile's folder.
pub fn runtime_libraries(profile: &str) -> Result<()> {
    let kinds = ["--lib", "--crate-type", "cdylib,staticlib"];
    cargo("rustc").args(["--package", "isobit-runtime", "--profile", profile]).args(kinds).run()
}

/// Builds the wheel into `folder`, the way that `pip install ./python` does.
pub fn wheel(folder: &Path) -> Result<PathBuf> {
    let pip = ["-m", "pip", "wheel", "--quiet", "--disable-pip-version-check", "--no-deps", "--wheel-dir"];
    python::interpreter()?.args(pip).arg(folder).arg(root().join("python")).run()?;
    let mut files = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    files.find(|file| file.extension().is_some_and(|extension| extension == "whl")).context("pip made no wheel")
}

fn libraries(folder: &Path) -> Result<()> {
    runtime_libraries("deploy")?;
    let built = target_folder().join("deploy");
    let (shared, archive, object) = (folder.join("libisobit.so"), folder.join("libisobit.a"), built.join("isobit.o"));
    fs::copy(built.join("libisobit_runtime.so"), &shared)?;

    // Rust's archive has all of its standard library. Only what the exported functions reach is kept, and its symbols
    // are hidden, so that they cannot clash with another Rust library's.
    let exports =
        Command::new("nm").args(["--dynamic", "--defined-only", "--format=just-symbols"]).arg(&shared).answer();
    let exports = exports.context("`nm` failed")?;
    let each = |flag: &'static str| exports.lines().map(move |symbol| format!("{flag}={symbol}"));
    let mut link = Command::new("ld");
    link.args(["--relocatable", "--gc-sections", "--force-group-allocation"]).args(each("--undefined"));
    link.arg(built.join("libisobit_runtime.a")).arg("-o").arg(&object).run()?;
    let mut strip = Command::new("objcopy");
    strip
        .args(["--strip-unneeded", "--remove-section=.llvm*"])
        .args(each("--keep-global-symbol"))
        .arg(&object)
        .run()?;
    Command::new("ar").arg("crs").arg(&archive).arg(&object).run()?;

    for library in [shared, archive] {
        let bytes = fs::metadata(&library)?.len();
        ensure!(bytes <= MAX_LIBRARY_BYTES, "{} has grown to {bytes} bytes", library.display());
    }
    Ok(())
}
