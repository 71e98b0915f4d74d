//! Pass names on `isobit opt`'s command line: ours, and mlir-opt's for the same jobs.

use isobit_midend::{PIPELINE, Pass, STAGE_COPIES};

use crate::Report;

/// The job is done by the time that a program is imported.
const IMPORT: &str = "import";

/// mlir-opt's passes, each with the phase of ours that does its job.
const UPSTREAM: &[(&str, &str)] = &[
    ("tosa-to-linalg", IMPORT),
    ("tosa-to-linalg-named", IMPORT),
    ("tosa-to-arith", IMPORT),
    ("tosa-to-tensor", IMPORT),
    ("tosa-to-scf", IMPORT),
    ("linalg-generalize-named-ops", IMPORT),
    ("convert-elementwise-to-linalg", IMPORT),
    ("expand-strided-metadata", IMPORT),
    ("lower-affine", IMPORT),
    ("generate-runtime-verification", IMPORT),
    ("inline", "inline-calls"),
    ("canonicalize", "simplify"),
    ("cse", "simplify"),
    ("linalg-fuse-elementwise-ops", "fuse"),
    ("linalg-fold-unit-extent-dims", "collapse-axes"),
    ("linalg-bufferize", "bufferize"),
    ("one-shot-bufferize", "bufferize"),
    ("convert-linalg-to-affine-loops", "bufferize"),
    ("convert-linalg-to-loops", "bufferize"),
    ("convert-linalg-to-parallel-loops", "bufferize"),
    ("affine-data-copy-generate", STAGE_COPIES.name),
    ("buffer-deallocation", "count-references"),
    ("buffer-deallocation-pipeline", "count-references"),
    ("affine-super-vectorize", "vectorize"),
];

pub fn exists(name: &str) -> bool {
    our_name(name).is_some()
}

/// The passes to run for pipelines such as `builtin.module(func.func(a, b{option=1}))`.
///
/// A pass needs what those before it leave, so naming one runs the `remaining` ones up to it. One that lies behind
/// has done its job.
pub fn plan(pipelines: &[String], mut remaining: &'static [Pass]) -> Result<Vec<&'static Pass>, Report> {
    let mut passes = Vec::new();
    for name in pipelines.iter().flat_map(|pipeline| names_in(pipeline)) {
        let unknown =
            || Report::new(format!("there is no pass `{name}`")).with_help("`isobit opt --list-passes` lists them");
        let ours = our_name(&name).ok_or_else(unknown)?;
        let stages_copies = ours == STAGE_COPIES.name;
        let last = if stages_copies { "bufferize" } else { ours };
        if let Some(position) = remaining.iter().position(|pass| pass.name == last) {
            passes.extend(remaining.split_off(..=position).into_iter().flatten());
        }
        if stages_copies {
            if !remaining.iter().any(|pass| pass.name == "count-references") {
                return Err(Report::new(format!("`{name}` has to run before `count-references`")));
            }
            passes.push(&STAGE_COPIES);
        }
    }
    Ok(passes)
}

pub fn listing() -> String {
    let ours = PIPELINE.iter().chain([&STAGE_COPIES]).map(|pass| format!("\n  {:34}{}", pass.name, pass.about));
    let upstream = UPSTREAM.iter().map(|(name, ours)| format!("\n  {name:34}{ours}"));
    let (ours, upstream): (String, String) = (ours.collect(), upstream.collect());
    format!("The midend, in order:{ours}\n\nmlir-opt's passes, and the phase that does the job:{upstream}")
}

fn our_name(name: &str) -> Option<&'static str> {
    let ours = PIPELINE.iter().chain([&STAGE_COPIES]).map(|pass| (pass.name, pass.name));
    ours.chain(UPSTREAM.iter().copied()).find(|&(known, _)| known == name).map(|(_, ours)| ours)
}

/// Skips the ops that passes are nested under, and the passes' options, none of which has a meaning here.
fn names_in(pipeline: &str) -> Vec<String> {
    let (mut names, mut name, mut braces) = (Vec::new(), String::new(), 0_usize);
    for character in pipeline.chars() {
        match character {
            '{' => braces += 1,
            '}' => braces = braces.saturating_sub(1),
            _ if braces > 0 || character.is_whitespace() => {}
            '(' => name.clear(),
            ',' | ')' => names.push(std::mem::take(&mut name)),
            _ => name.push(character),
        }
    }
    names.into_iter().chain([name]).filter(|name| !name.is_empty()).collect()
}
