//! The Rust side of the runtime's C header.

use std::fs;

use anyhow::{Context, Result, ensure};

use crate::process::root;
use crate::system::ensure_packages;

const HEADER: &str = "runtime/include/isobit.h";
const BINDINGS: &str = "runtime/src/abi.rs";

pub fn write() -> Result<()> {
    fs::write(root().join(BINDINGS), generate()?).with_context(|| format!("cannot write {BINDINGS}"))
}

pub fn check() -> Result<()> {
    let stored = fs::read_to_string(root().join(BINDINGS)).with_context(|| format!("cannot read {BINDINGS}"))?;
    ensure!(stored == generate()?, "{BINDINGS} does not match {HEADER}: run `cargo xtask bindings`");
    Ok(())
}

fn generate() -> Result<String> {
    if std::env::var_os("LIBCLANG_PATH").is_none() {
        ensure_packages("libclang", &["libclang-22-dev"], "On other systems, set LIBCLANG_PATH to its folder.")?;
    }
    let builder = bindgen::builder()
        .header(root().join(HEADER).to_string_lossy())
        .allowlist_type("isobit_.*")
        .allowlist_var("ISOBIT_.*")
        .generate_comments(false)
        .layout_tests(false)
        .rustfmt_configuration_file(Some(root().join("rustfmt.toml")));
    Ok(builder.generate().with_context(|| format!("cannot read {HEADER}"))?.to_string())
}
