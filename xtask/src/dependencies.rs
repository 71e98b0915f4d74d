//! Which crate may use which.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::process::{CommandExt, cargo};

/// Each crate of the workspace with the crates that it may depend on. Crates from elsewhere are free to use, apart
/// from those that bring in LLVM. Tests and examples may use anything.
const ALLOWED: &[(&str, &[&str])] = &[
    ("ir", &[]),
    ("frontend", &["ir"]),
    ("midend", &["ir"]),
    ("runtime", &["ir"]),
    ("reference-interp", &["ir", "runtime"]),
    ("backend-x86", &["ir", "runtime", "inkwell"]),
    ("difftest", &["ir", "frontend", "midend", "backend-x86", "reference-interp", "runtime"]),
    ("isobit", &["ir", "frontend", "midend", "backend-x86", "reference-interp", "runtime", "difftest"]),
    ("python", &["isobit", "ir", "runtime"]),
    ("fuzz", &["ir", "frontend", "runtime"]),
    ("xtask", &[]),
];
const LLVM_CRATES: &[&str] = &["inkwell", "llvm-sys"];

/// The part of `cargo metadata` that matters here.
#[derive(Deserialize)]
struct Workspace {
    packages: Vec<Package>,
}

#[derive(Deserialize)]
struct Package {
    name: String,
    dependencies: Vec<Dependency>,
}

#[derive(Deserialize)]
struct Dependency {
    name: String,
    kind: Option<String>,
    path: Option<String>,
}

pub fn check() -> Result<()> {
    let metadata = cargo("metadata").args(["--no-deps", "--format-version=1"]).answer();
    let faults = faults(&serde_json::from_str(&metadata.context("`cargo metadata` failed")?)?);
    ensure!(faults.is_empty(), "{}\nThe rules are in {}", faults.join("\n"), file!());
    Ok(())
}

fn faults(workspace: &Workspace) -> Vec<String> {
    let mut faults = Vec::new();
    for package in &workspace.packages {
        let Some((name, allowed)) = ALLOWED.iter().find(|(name, _)| *name == folder(&package.name)) else {
            faults.push(format!("there is no rule for `{}`", package.name));
            continue;
        };
        let used = package.dependencies.iter().filter(|dependency| dependency.kind.as_deref() != Some("dev"));
        let ruled = used.filter(|dependency| dependency.path.is_some() || LLVM_CRATES.contains(&&*dependency.name));
        let forbidden = ruled.map(|dependency| folder(&dependency.name)).filter(|other| !allowed.contains(other));
        faults.extend(forbidden.map(|other| format!("`{name}` may not depend on `{other}`")));
    }
    faults
}

fn folder(package: &str) -> &str {
    package.strip_prefix("isobit-").unwrap_or(package)
}

#[cfg(test)]
mod tests {
    #[test]
    fn forbidden_dependencies_are_named() {
        let workspace = serde_json::json!({"packages": [
            {"name": "isobit-reference-interp", "dependencies": [
                {"name": "isobit-ir", "path": "ir"},
                {"name": "isobit-midend", "path": "midend"},
                {"name": "isobit-frontend", "path": "frontend", "kind": "dev"},
            ]},
            {"name": "isobit-runtime", "dependencies": [{"name": "libc"}, {"name": "llvm-sys", "kind": "build"}]},
            {"name": "isobit-new", "dependencies": []},
        ]});
        let expected = [
            "`reference-interp` may not depend on `midend`",
            "`runtime` may not depend on `llvm-sys`",
            "there is no rule for `isobit-new`",
        ];
        assert_eq!(super::faults(&serde_json::from_value(workspace).unwrap()), expected);
    }
}
