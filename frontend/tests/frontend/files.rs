//! Files as people and tools save them.

use crate::{import, refusal};

const PROGRAM: &str = "#map = affine_map<(d0) -> (d0 + 1)>
func.func @next(%i: index) -> index {
  %0 = affine.apply #map(%i)
  return %0 : index
}
";

fn entry_names(text: &str) -> Vec<String> {
    import(text).unwrap().entries().map(|(_, function, _)| function.name.clone()).collect()
}

#[test]
fn line_ends_marks_and_comments_change_nothing() {
    let clean = import(PROGRAM).unwrap().to_string();
    for variant in [
        PROGRAM.replace('\n', "\r\n"),
        PROGRAM.replace('\n', " // größe \" {\r"),
        PROGRAM.replace('\n', " "),
        PROGRAM.replace("  ", "\t"),
        PROGRAM.replace("  ", "\u{a0}\u{a0}"),
        PROGRAM.lines().map(|line| format!("\x1b[1;32m{line}\x1b[0m\n")).collect(),
        format!("\u{feff}{PROGRAM}"),
        format!("// RUN: mlir-opt %s -split-input-file | FileCheck %s\n{PROGRAM}// CHECK: 日本語"),
        format!("// -----\n{PROGRAM}// -----\n"),
        format!("{PROGRAM}module {{\n  transform.named_sequence @script() {{\n    transform.yield\n  }}\n}}"),
    ] {
        assert_eq!(import(&variant).unwrap().to_string(), clean, "for {variant:?}");
    }
}

#[test]
fn split_parts_are_separate_programs() {
    assert_eq!(entry_names(&[PROGRAM; 3].join("\r\n// -----\r\n")), ["next", "next_2", "next_3"]);
    let without_alias = PROGRAM.split_once('\n').unwrap().1;
    refusal(&format!("{PROGRAM}// -----\n{without_alias}"), "the alias `#map` is not defined");
    refusal(&format!("{PROGRAM}{without_alias}"), "`@next` is defined twice");
}

#[test]
fn the_last_dump_of_a_function_counts() {
    let later = PROGRAM.replace("+ 1", "+ 2");
    let unknown = "func.func @next() {\n  some.early_op\n  return\n}\n";
    for banner in ["// -----// IR Dump After CSE (cse) //----- //\n", "*** IR Dump After CSE ***\n"] {
        let dumps = format!("{banner}{unknown}{banner}{PROGRAM}{banner}module {{\n}}\n{later}");
        assert_eq!(import(&dumps).unwrap().to_string(), import(&later).unwrap().to_string());
    }
}

#[test]
fn private_functions_are_entries_only_if_none_is_public() {
    let private = "func.func private @helper() {\n  return\n}\n";
    assert_eq!(entry_names(private), ["helper"]);
    assert_eq!(entry_names(&format!("{private}{PROGRAM}")), ["next"]);
}

#[test]
fn binary_files_are_named() {
    let bytecode = refusal(&String::from_utf8_lossy(b"ML\xefR\x0dMLIR22\0"), "MLIR bytecode");
    assert!(bytecode.help.unwrap().contains("mlir-opt"));
    let wide: Vec<u8> = format!("\u{feff}{PROGRAM}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    refusal(&String::from_utf8_lossy(&wide), "UTF-16");
    assert!(refusal("\x08\x06\x12\x07pytorch", "binary data").help.unwrap().contains("`.onnx`"));
    refusal("// nothing\n", "defines no function");
}
