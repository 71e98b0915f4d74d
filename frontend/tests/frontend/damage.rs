//! Cuts test files into small programs, and damages those. The `mlir` fuzz target uses this too.

use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

const NUMBERS: &[&str] = &["0", "1", "2", "3", "13", "-1", "64", "4294967296", "9223372036854775807", "?"];
const ELEMENTS: &[&str] = &["i1", "i4", "i8", "ui8", "i32", "i64", "index", "f16", "bf16", "f32", "f64"];

/// Each paragraph that is a valid program together with the file's aliases, or else the whole file.
pub fn programs(file: &str, is_valid: impl Fn(&str) -> bool) -> Vec<String> {
    let lines = file.lines().filter(|line| !line.trim_start().starts_with("//"));
    let (aliases, rest): (Vec<&str>, Vec<&str>) =
        lines.partition(|line| line.starts_with(['#', '!']) && line.contains('='));
    let (aliases, rest) = (aliases.join("\n"), rest.join("\n"));
    let paragraphs = rest.split("\n\n").map(|paragraph| format!("{aliases}\n{paragraph}"));
    let valid: Vec<String> = paragraphs.filter(|program| is_valid(program)).collect();
    if valid.is_empty() { vec![format!("{aliases}\n{rest}")] } else { valid }
}

/// Replaces one word, or all like it, by one of its kind, so that most copies get past the parser.
pub fn damage(rng: &mut StdRng, program: &str) -> String {
    let words = words(program);
    let (position, other) = (rng.random_range(0..words.len()), *words.choose(rng).unwrap());
    let word = words[position];
    let is_alike = |other: &&&str| other.get(..1) == word.get(..1) && other.contains('.') == word.contains('.');
    let replacement = match rng.random_range(0..8) {
        0 => String::new(),
        1 => other.to_owned(),
        _ if NUMBERS.contains(&word) || word.parse::<i64>().is_ok() => (*NUMBERS.choose(rng).unwrap()).to_owned(),
        _ if ELEMENTS.contains(&word) => (*ELEMENTS.choose(rng).unwrap()).to_owned(),
        _ if word == "<" => ["<1x", "<?x", "<0x", "<*x"].choose(rng).unwrap().to_string(),
        _ if word == "tensor" => "memref".to_owned(),
        _ => words.iter().filter(is_alike).collect::<Vec<_>>().choose(rng).unwrap_or(&&other).to_string(),
    };
    if rng.random_bool(0.4) {
        // A type has to change wherever it is written.
        let context = words[position.saturating_sub(2)..words.len().min(position + 4)].concat();
        let changed = [&words[position.saturating_sub(2)..position].concat(), &replacement[..]].concat();
        return program.replace(&context, &(changed + &words[position + 1..words.len().min(position + 4)].concat()));
    }
    let is_everywhere = rng.random_bool(0.4);
    let is_hit = |at: usize| at == position || is_everywhere && words[at] == word;
    (0..words.len()).map(|at| if is_hit(at) { &replacement[..] } else { words[at] }).collect()
}

/// Cuts text into names, numbers and single characters. The `x` of a shape is one of those.
fn words(mut text: &str) -> Vec<&str> {
    let mut words: Vec<&str> = Vec::new();
    while let Some(first) = text.chars().next() {
        let is_in_shape =
            first == 'x' && words.last().is_some_and(|last| last.starts_with(|c: char| c == '?' || c.is_ascii_digit()));
        let continues = |next: char| match first {
            '0'..='9' => next.is_ascii_digit(),
            ' ' | '\n' => next == ' ',
            _ => {
                !is_in_shape
                    && (first.is_alphabetic() || "%#^@".contains(first))
                    && (next.is_alphanumeric() || "_.".contains(next))
            }
        };
        let length = text.char_indices().skip(1).find(|&(_, next)| !continues(next)).map_or(text.len(), |(at, _)| at);
        words.push(&text[..length]);
        text = &text[length..];
    }
    words
}
