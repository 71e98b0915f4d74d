//! Starts a target's corpus from the project's own files.

use std::fs;
use std::path::{Path, PathBuf};

/// Fills `fuzz/corpus/TARGET`, if it is empty, with what `cut` makes of each file with this extension.
pub fn seed(target: &str, folders: &[&str], extension: &str, cut: impl Fn(Vec<u8>) -> Vec<Vec<u8>>) {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let corpus = package.join("corpus").join(target);
    fs::create_dir_all(&corpus).expect("a folder for the corpus");
    if fs::read_dir(&corpus).expect("a readable corpus").next().is_some() {
        return;
    }
    let entries = folders.iter().flat_map(|folder| walkdir::WalkDir::new(package.join("..").join(folder)));
    let paths = entries.map(|entry| entry.expect("the seeds that docs/testing.md names").into_path());
    let paths = paths.filter(|path: &PathBuf| path.extension().is_some_and(|own| own == extension));
    for (number, seed) in paths.flat_map(|path| cut(fs::read(path).expect("a readable seed"))).enumerate() {
        fs::write(corpus.join(format!("seed-{number}")), seed).expect("a writable corpus");
    }
}
