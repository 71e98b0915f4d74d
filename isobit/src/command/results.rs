//! What becomes of a call's results: printed, written to files, or compared.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use isobit_frontend::encode_tensor;
use isobit_ir::{DType, Port};
use isobit_runtime::format_element;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::inputs::{has_extension, read_values};
use super::print;
use crate::{Report, Tensor, replace_file};

#[derive(Args)]
pub struct Results {
    /// Where the next result goes: @y.npy, @y.pb, @y.bin, @all.npz, - to print it, or nothing to drop it
    #[arg(long = "output", value_name = "@FILE", value_parser = parse_destination)]
    destinations: Vec<Destination>,
    /// What the next result has to be, bit for bit
    #[arg(long = "expected-output", value_name = "VALUE", allow_negative_numbers = true)]
    expected: Vec<String>,
    /// How far a float may be from the expected one
    #[arg(long, value_name = "DISTANCE")]
    #[arg(aliases = ["expected_f16_threshold", "expected_f32_threshold", "expected_f64_threshold"])]
    tolerance: Option<f64>,
    /// The most elements of a result to print
    #[arg(long, alias = "output_max_element_count", value_name = "N", default_value_t = 1024)]
    max_elements: usize,
    /// Like --expected-output, with IREE's default tolerance: 0.0001, or 0.001 for 16-bit floats
    #[arg(long = "expected_output", id = "expected_output", value_name = "VALUE", allow_negative_numbers = true)]
    #[arg(conflicts_with = "expected", help_heading = "IREE's spelling")]
    expected_roughly: Vec<String>,
}

#[derive(Clone)]
enum Destination {
    Dropped,
    Printed,
    File(PathBuf),
}

/// A result, or a memref argument as the call left it.
pub struct Outcome {
    pub label: String,
    pub tensor: Tensor,
}

impl Results {
    /// Reads the expected values, and checks that there is a port for each and for each destination.
    pub fn read_expected(&self, ports: &[Port]) -> Result<Vec<Option<Tensor>>, Report> {
        let texts = if self.expected.is_empty() { &self.expected_roughly } else { &self.expected };
        let expected = read_values(texts, ports, "output")?;
        let (wanted, count) = (expected.len().max(self.destinations.len()), ports.len());
        if wanted > count {
            return Err(Report::new(format!("the command line has {wanted} outputs, but the function has {count}")));
        }
        Ok(expected)
    }

    pub fn deliver(&self, outcomes: &[Outcome], expected: &[Option<Tensor>]) -> Result<(), Report> {
        for (position, Outcome { label, tensor }) in outcomes.iter().enumerate() {
            match self.destinations.get(position).unwrap_or(&Destination::Printed) {
                Destination::Dropped => {}
                Destination::Printed => print(format_args!("{label}: {}", tensor.abridged(self.max_elements)))?,
                Destination::File(path) if has_extension(path, "npz") => {
                    replace_file(path, |file| write_archive(file, &outcomes[position..]))?;
                    break;
                }
                Destination::File(path) => write_tensor(path, tensor)?,
            }
        }
        for (outcome, expected) in outcomes.iter().zip(expected) {
            expected.as_ref().map_or(Ok(()), |expected| self.compare(outcome, expected))?;
        }
        if expected.iter().any(Option::is_some) { print("The results are as expected.") } else { Ok(()) }
    }

    fn compare(&self, Outcome { label, tensor }: &Outcome, expected: &Tensor) -> Result<(), Report> {
        let (dtype, other) = (tensor.dtype(), expected.dtype());
        // MLIR's integers are signless.
        let same_integers = !dtype.is_float() && !other.is_float() && dtype.storage() == other.storage();
        if tensor.shape() != expected.shape() || (dtype != other && !same_integers) {
            let (actual, expected) = (tensor.type_name(), expected.type_name());
            return Err(Report::new(format!("mismatch: {label} is a {actual}, but a {expected} was expected")));
        }
        let tolerance = self.tolerance.or(match dtype {
            _ if self.expected_roughly.is_empty() => None,
            DType::F16 | DType::BF16 => Some(0.001),
            _ => Some(0.0001),
        });
        let agrees = |at| {
            let (a, b) = (tensor.value(at), expected.value(at));
            let is_near = dtype.is_float() && tolerance.is_some_and(|tolerance| (a - b).abs() <= tolerance);
            tensor.bits(at) == expected.bits(at) || (a.is_nan() && b.is_nan()) || is_near
        };
        let mut differences = (0..tensor.len()).filter(|&at| !agrees(at));
        let Some(first) = differences.next() else { return Ok(()) };
        let [actual, wanted] = [tensor, expected].map(|tensor| format_element(tensor.dtype(), tensor.bits(first)));
        let (count, total, indices) = (1 + differences.count(), tensor.len(), tensor.indices(first));
        let message = format!(
            "mismatch: {label} differs in {count} of {total} elements; at {indices:?} it is {actual}, but {wanted} was expected"
        );
        Err(match dtype.is_float() && tolerance.is_none() {
            true => Report::new(message).with_help("floats are compared bit for bit unless --tolerance is given"),
            false => Report::new(message),
        })
    }
}

fn parse_destination(text: &str) -> Result<Destination, &'static str> {
    match (text, text.strip_prefix('@')) {
        ("", _) => Ok(Destination::Dropped),
        ("-", _) => Ok(Destination::Printed),
        (_, Some(path)) => Ok(Destination::File(path.into())),
        (_, None) => Err("a file's name follows an @, as in --output=@y.npy"),
    }
}

fn write_tensor(path: &Path, tensor: &Tensor) -> Result<(), Report> {
    replace_file(path, |file| {
        if has_extension(path, "pb") {
            file.write_all(&encode_tensor(tensor.dtype(), tensor.shape(), tensor.bytes()))
        } else if has_extension(path, "bin") {
            file.write_all(tensor.bytes())
        } else {
            tensor.write_npy(file)
        }
    })
}

fn write_archive(file: impl Write + io::Seek, outcomes: &[Outcome]) -> io::Result<()> {
    let mut archive = ZipWriter::new(file);
    let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored).large_file(true);
    for (position, outcome) in outcomes.iter().enumerate() {
        archive.start_file(format!("output_{position}.npy"), options)?;
        outcome.tensor.write_npy(&mut archive)?;
    }
    archive.finish()?;
    Ok(())
}
