//! Compiles the program with the `isobit` command: the one that `ISOBIT` names, or else the one on the path.

use std::env;
use std::path::PathBuf;
use std::process::Command;

const PROGRAM: &str = "../softmax.mlir";

fn main() {
    println!("cargo::rerun-if-changed={PROGRAM}");
    println!("cargo::rerun-if-env-changed=ISOBIT");
    let module = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR")).join("softmax.so");
    let mut isobit = Command::new(env::var_os("ISOBIT").unwrap_or("isobit".into()));
    // The default target is this machine's processor, which need not be the one that the binary runs on.
    let status = isobit.args(["compile", PROGRAM, "--target-cpu=x86-64-v3", "-o"]).arg(module).status();
    assert!(status.expect("cannot run `isobit`").success(), "cannot compile {PROGRAM}");
}
