//! What a test program's comments say about it.

use isobit::{DType, Tensor};
use isobit_midend::Rewrite;
use libtest_mimic::Failed;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

#[derive(Default)]
pub struct Case {
    /// Parts of the message with which the importer has to refuse the program.
    pub refusal: Vec<String>,
    pub calls: Vec<Call>,
    /// What the midend has to do to the program when it compiles for AVX-512.
    pub rewrites: Vec<Rewrite>,
}

#[derive(Default)]
pub struct Call {
    pub line: usize,
    pub function: Option<String>,
    pub seed: u64,
    pub inputs: Vec<Tensor>,
    /// The results, and then the memref arguments as the call leaves them.
    pub outputs: Vec<Expected>,
    /// Parts of the message with which the call has to fail.
    pub error: Vec<String>,
}

pub enum Expected {
    Exactly(Tensor),
    /// Only the type is given; the interpreter says what the bits are.
    OfType(String),
}

impl Case {
    pub fn parse(text: &str) -> Result<Case, Failed> {
        let mut case = Case::default();
        for (line, text) in (1..).zip(text.lines()) {
            let Some((key, value)) = text.trim().strip_prefix("// ").and_then(|comment| comment.split_once(':')) else {
                continue;
            };
            let added = case.add(line, key, value.trim());
            added.map_err(|error| format!("line {line}: {}", error.message().unwrap_or_default()))?;
        }
        if case.refusal.is_empty() == case.calls.is_empty() {
            return Err("a test program has either `// CALL:` or `// REFUSED:` lines".into());
        }
        Ok(case)
    }

    fn add(&mut self, line: usize, key: &str, value: &str) -> Result<(), Failed> {
        let call = self.calls.last_mut().ok_or("`// CALL:` has to come first");
        match key {
            "REFUSED" => self.refusal.push(value.to_owned()),
            "REWRITES" => {
                for name in value.split_whitespace() {
                    self.rewrites.push(Rewrite::from_name(name).ok_or(format!("there is no rewrite `{name}`"))?);
                }
            }
            "CALL" => {
                let function = Some(value.to_owned()).filter(|name| !name.is_empty());
                self.calls.push(Call { line, function, ..Call::default() });
            }
            "SEED" => call?.seed = value.parse()?,
            "INPUT" => call?.inputs.push(parse_input(value, line as u64)?),
            "OUTPUT" => call?.outputs.push(match value.strip_suffix("=any") {
                Some(ty) => Expected::OfType(ty.to_owned()),
                None => Expected::Exactly(value.parse()?),
            }),
            "ERROR" => call?.error.push(value.to_owned()),
            _ => {}
        }
        Ok(())
    }
}

/// A value, or `TYPE=random(LOW, HIGH)` with `HIGH` left out of the range.
fn parse_input(text: &str, seed: u64) -> Result<Tensor, Failed> {
    let Some((ty, range)) = text.split_once("=random(") else { return Ok(text.parse()?) };
    let (low, high) = range.trim_end_matches(')').split_once(',').ok_or("expected `random(LOW, HIGH)`")?;
    let range = low.trim().parse::<f64>()?..high.trim().parse()?;
    let (like, mut generator) = (ty.parse::<Tensor>()?, StdRng::seed_from_u64(seed));
    let bits = |value: f64| match like.dtype() {
        DType::F64 => value.to_bits(),
        DType::F32 => (value as f32).to_bits().into(),
        DType::F16 => half::f16::from_f64(value).to_bits().into(),
        DType::BF16 => half::bf16::from_f64(value).to_bits().into(),
        _ => value.floor() as i64 as u64,
    };
    Ok(Tensor::from_fn(like.dtype(), like.shape(), |_| bits(generator.random_range(range.clone())))?)
}
