//! Compares what a subject did with what the interpreter did.

use isobit_ir::{DType, Module, PortKind, Report, Signature};
use isobit_reference_interp::{Error, Options, interpret};
use isobit_runtime::{Tensor, format_element};

use crate::job::Place;
use crate::{Call, Counts, Mismatch, Symptom};

/// The results, followed by the arguments that the call may have written.
pub type Outcome = Result<Vec<Tensor>, Error>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Precision {
    /// The same bits, any NaN being equal to any other.
    Exact,
    /// Floats may differ by [`tolerance`] times the largest finite magnitude in their tensor, or times 1 if that is more.
    Rounded,
}

fn tolerance(dtype: DType) -> f64 {
    match dtype {
        DType::F64 => 1e-9,
        DType::F32 => 1e-4,
        DType::F16 => 4e-3,
        _ => 3e-2,
    }
}

pub fn run_interpreter(module: &Module, name: &str, call: &Call, limits: &Options) -> Outcome {
    let (mut arguments, options) =
        (call.arguments.clone(), Options { seed: call.seed, threads: call.threads, ..*limits });
    let results = interpret(module, Some(name), &mut arguments, &options)?;
    Ok(with_written(signature_of(module, name), results, arguments))
}

pub fn signature_of<'a>(module: &'a Module, name: &str) -> &'a Signature {
    module.entries().find(|(_, func, _)| func.name == name).expect("jobs name entries").2
}

pub fn with_written(signature: &Signature, mut results: Vec<Tensor>, arguments: Vec<Tensor>) -> Vec<Tensor> {
    let written = signature.inputs.iter().zip(arguments).filter(|(port, _)| port.kind == PortKind::MemRef);
    results.extend(written.map(|(_, argument)| argument));
    results
}

pub fn refusal(report: Report) -> Error {
    Error::Program { report, may_vanish: false }
}

/// Counts a call on which both agree.
pub fn judge(expected: &Outcome, found: &Outcome, precision: Precision, place: &Place) -> Result<Counts, Mismatch> {
    let none = Counts::default();
    match (expected, found) {
        (_, Err(Error::Fault(report))) => Err(place.mismatch(Symptom::Fault, headed(report))),
        (_, Err(Error::StepLimit)) => Err(place.mismatch(Symptom::Hang, "it runs far longer than the source program")),
        (Ok(expected), Ok(found)) => match first_difference(expected, found, precision) {
            Some((_, difference)) => Err(place.mismatch(Symptom::WrongResult, difference)),
            None => Ok(Counts { agreed: 1, telling: expected.iter().any(is_telling).into(), ..none }),
        },
        (Ok(_), Err(Error::Program { report, .. })) => Err(place.mismatch(Symptom::WrongRefusal, headed(report))),
        (Err(Error::Program { may_vanish: true, .. }), Ok(_)) => Ok(Counts { vanished: 1, ..none }),
        (Err(error), Ok(_)) => Err(place.mismatch(Symptom::MissedCheck, headed(&error.clone().into()))),
        (Err(_), Err(_)) => Ok(Counts { refused: 1, ..none }),
    }
}

/// A report whose first line is its message.
pub fn headed(report: &Report) -> String {
    let text = report.to_string();
    text.strip_prefix("error: ").unwrap_or(&text).to_owned()
}

/// The position of the first result that differs, and how it does.
pub fn first_difference(expected: &[Tensor], found: &[Tensor], precision: Precision) -> Option<(usize, String)> {
    if expected.len() != found.len() {
        return Some((0, format!("there are {} results, not {}", found.len(), expected.len())));
    }
    expected.iter().zip(found).enumerate().find_map(|(result, (expected, found))| {
        if expected.shape() != found.shape() || expected.dtype().storage() != found.dtype().storage() {
            return Some((
                result,
                format!("result {result} is a {}, not a {}", found.type_name(), expected.type_name()),
            ));
        }
        let position = match precision {
            Precision::Rounded if expected.dtype().is_float() => first_beyond_tolerance(expected, found),
            _ => expected.first_difference(found),
        }?;
        let (dtype, bits) = (expected.dtype(), [found.bits(position), expected.bits(position)]);
        let [is, wanted] = bits
            .map(|bits| format!("{} ({bits:#0width$x})", format_element(dtype, bits), width = 2 + 2 * dtype.bytes()));
        let are_numbers = !expected.value(position).is_nan() && !found.value(position).is_nan();
        let distance =
            if dtype.is_float() && are_numbers { format!(", {} ULPs away", ulps(dtype, bits)) } else { String::new() };
        let element = format!("element {:?} of result {result} ({})", expected.indices(position), expected.type_name());
        Some((result, format!("{element} is {is}, but the interpreter gives {wanted}{distance}")))
    })
}

fn first_beyond_tolerance(expected: &Tensor, found: &Tensor) -> Option<usize> {
    let magnitudes =
        (0..expected.len()).map(|position| expected.value(position).abs()).filter(|value| value.is_finite());
    let allowed = tolerance(expected.dtype()) * magnitudes.fold(1.0, f64::max);
    (0..expected.len()).find(|&position| {
        let (a, b) = (expected.value(position), found.value(position));
        !(a == b || (a - b).abs() <= allowed || (a.is_nan() && b.is_nan()))
    })
}

fn ulps(dtype: DType, floats: [u64; 2]) -> u128 {
    let sign = 1 << (dtype.storage().bits() - 1);
    let [a, b] = floats.map(|bits| if bits & sign == 0 { i128::from(bits) } else { -i128::from(bits ^ sign) });
    a.abs_diff(b)
}

fn is_telling(tensor: &Tensor) -> bool {
    (0..tensor.len()).any(|position| tensor.value(position).abs() > 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn difference(expected: &str, found: &str, precision: Precision) -> Option<String> {
        first_difference(&[expected.parse().unwrap()], &[found.parse().unwrap()], precision).map(|(_, text)| text)
    }

    #[test]
    fn differences_are_given_in_bits() {
        assert_eq!(difference("2xf32=nan 1", "2xf32=0xffc00001 1", Precision::Exact), None);
        assert_eq!(
            difference("1x2xf32=0 1", "1x2xf32=0 0x3f800002", Precision::Exact).unwrap(),
            "element [0, 1] of result 0 (1x2xf32) is 1.0000002 (0x3f800002), but the interpreter gives 1 (0x3f800000), 2 ULPs away"
        );
        assert!(difference("f32=0", "f32=-0", Precision::Exact).is_some());
    }

    #[test]
    fn tolerance_covers_only_rounding() {
        assert_eq!(difference("3xf32=100 0 inf", "3xf32=100 0.001 inf", Precision::Rounded), None);
        assert!(difference("2xf32=100 0", "2xf32=100 0.1", Precision::Rounded).is_some());
        assert!(difference("f32=1", "f32=nan", Precision::Rounded).is_some());
        assert!(difference("i32=100000", "i32=100001", Precision::Rounded).is_some());
    }
}
