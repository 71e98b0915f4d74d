//! How `isobit bench --profile` shows the kernels.

use std::fmt::Write;
use std::time::Duration;

use isobit_ir::Excerpt;
use serde_json::{Value, json};

use crate::KernelProfile;

/// The most kinds of op that a row names.
const MAX_NAMES: usize = 8;

/// The slowest kernel comes first.
pub fn table(mut kernels: Vec<KernelProfile>) -> String {
    kernels.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
    let total: f64 = kernels.iter().map(|kernel| kernel.seconds).sum();
    let mut table = "      time  share     GB/s  GFLOP/s  vectors  tasks  lines        ops".to_owned();
    for kernel in &kernels {
        let (time, share) = (Duration::from_secs_f64(kernel.seconds.max(0.0)), 100.0 * kernel.seconds / total);
        let [bandwidth, speed] = rates(kernel);
        let vectors = if kernel.is_vectorized { "yes" } else { "no" };
        let (tasks, lines, ops) = (kernel.tasks, lines(&kernel.ops), names(&kernel.ops));
        _ = write!(
            table,
            "\n{time:>10.2?} {share:5.1}% {bandwidth:8.1} {speed:8.1}  {vectors:7} {tasks:6}  {lines:11}  {ops}"
        );
    }
    table
}

/// In the order of the program.
pub fn to_json(kernels: &[KernelProfile]) -> Value {
    let op = |op: &Excerpt| json!({ "line": op.line, "name": name(op) });
    let kernel = |kernel: &KernelProfile| {
        let [bandwidth, speed] = rates(kernel);
        json!({
            "ops": kernel.ops.iter().map(op).collect::<Value>(),
            "runs": kernel.runs,
            "median_ns": kernel.seconds * 1e9,
            "bytes": kernel.bytes,
            "operations": kernel.operations,
            "gb_per_s": bandwidth,
            "gflop_per_s": speed,
            "vectorized": kernel.is_vectorized,
            "parallel": kernel.tasks > 1,
            "tasks": kernel.tasks,
        })
    };
    kernels.iter().map(kernel).collect()
}

fn rates(kernel: &KernelProfile) -> [f64; 2] {
    [kernel.bytes, kernel.operations].map(|amount| amount as f64 / kernel.seconds * 1e-9)
}

fn lines(ops: &[Excerpt]) -> String {
    match ops {
        [first, .., last] if first.line != last.line => format!("{}-{}", first.line, last.line),
        [first, ..] => first.line.to_string(),
        [] => String::new(),
    }
}

fn names(ops: &[Excerpt]) -> String {
    let mut names = Vec::new();
    for name in ops.iter().map(name) {
        if !names.contains(&name) {
            names.push(name);
        }
    }
    if names.len() > MAX_NAMES {
        names.splice(MAX_NAMES.., ["..."]);
    }
    names.join(" ")
}

/// The first word after the results, in MLIR's text and in a model's listing.
fn name(op: &Excerpt) -> &str {
    let text = &op.text[op.span.clone()];
    let call =
        text.split_once(" = ").filter(|(results, _)| !results.contains(['(', '{'])).map_or(text, |parts| parts.1);
    call.split([' ', '(', '<', '"']).find(|word| !word.is_empty()).unwrap_or_default()
}
