//! Keeps `docs/ops.md` the same as the importers' tables. `UPDATE_EXPECT=1` writes it anew.

use std::collections::BTreeMap;

use expect_test::expect_file;
use isobit_frontend::{mlir_ops, onnx_operators};

const INTRODUCTION: &str = "# Supported ops

Any other op is refused by name. [MLIR input](mlir.md) has the types and the other spellings.
This page is made from the importers' tables by `UPDATE_EXPECT=1 cargo test -p isobit-frontend ops_page`.
";

#[test]
fn the_page_is_fresh() {
    let mut dialects: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for (dialect, name) in mlir_ops().map(|op| op.name.split_once('.').unwrap()) {
        dialects.entry(dialect).or_default().push(name);
    }
    let mut page = INTRODUCTION.to_owned();
    for (title, mut names) in dialects.into_iter().chain([("ONNX", onnx_operators().collect())]) {
        names.sort_unstable();
        assert!(names.is_sorted_by(|a, b| a < b), "{title} has two rows for one op");
        page += &format!("\n## {title} ({})\n\n{}\n", names.len(), paragraph(&names));
    }
    expect_file!["../../../docs/ops.md"].assert_eq(&page);
}

fn paragraph(names: &[&str]) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in names.iter().map(|name| format!("`{name}`")) {
        match lines.last_mut().filter(|line| line.len() + word.len() < 118) {
            Some(line) => *line += &format!(", {word}"),
            None => lines.push(word),
        }
    }
    lines.join(",\n")
}
