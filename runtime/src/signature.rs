//! Checks of a call against what a module offers. Every engine makes them, so that all refuse alike.

use isobit_ir::{DType, Extent, Port, PortKind, Report, Signature};

use crate::View;
use crate::tensor::{element_count, type_name};

/// Checks the arguments' number, types, ranks and sizes. [`Tensor::view`](crate::Tensor::view) gives a view.
#[inline]
pub fn check_arguments(signature: &Signature, arguments: &[View]) -> Result<(), Report> {
    if arguments.len() != signature.inputs.len() {
        return Err(wrong_count(signature, arguments.len()));
    }
    for (position, (port, argument)) in signature.inputs.iter().zip(arguments).enumerate() {
        let rank_fits = port.shape.as_ref().is_none_or(|shape| shape.len() == argument.shape.len());
        if !accepts(port, argument.dtype) || !rank_fits || element_count(argument.shape).is_none() {
            return Err(wrong_type(position, port, argument));
        }
        for (axis, (extent, &size)) in port.shape.iter().flatten().zip(argument.shape).enumerate() {
            match extent {
                Extent::Fixed(fixed) if *fixed != size as i64 => return Err(wrong_type(position, port, argument)),
                Extent::Named(name) => check_named_size(signature, arguments, name, position, axis)?,
                _ => {}
            }
        }
    }
    Ok(())
}

/// The position of the entry called `wanted`, or of the only entry if none is named.
pub fn select_entry<'a>(names: impl IntoIterator<Item = &'a str>, wanted: Option<&str>) -> Result<usize, Report> {
    let names: Vec<&str> = names.into_iter().collect();
    let message = match wanted {
        Some(wanted) => match names.iter().position(|&name| name == wanted) {
            Some(position) => return Ok(position),
            None => format!("the program has no public function `{wanted}`"),
        },
        None if names.len() == 1 => return Ok(0),
        None if names.is_empty() => "the program has no public function".to_owned(),
        None => "the program has several public functions, so one has to be named".to_owned(),
    };
    let help = (!names.is_empty()).then(|| format!("choose from: {}", names.join(", ")));
    Err(Report { help, ..Report::new(message) })
}

/// A port's type, with named sizes in brackets: `[batch]x?x3xf32`.
pub fn port_type(port: &Port) -> String {
    let extent = |extent: &Extent| match extent {
        Extent::Fixed(size) => format!("{size}x"),
        Extent::Dynamic => "?x".to_owned(),
        Extent::Named(name) => format!("[{name}]x"),
    };
    let shape = port.shape.as_ref().map_or_else(|| "*x".to_owned(), |shape| shape.iter().map(extent).collect());
    let ty = shape + port.dtype.name();
    if port.kind == PortKind::MemRef { format!("memref<{ty}>") } else { ty }
}

/// MLIR's integers are signless, and its ports are the unnamed ones: there, `i8` also takes unsigned bytes.
#[inline]
fn accepts(port: &Port, dtype: DType) -> bool {
    let is_signless = || port.name.is_empty() && !port.dtype.is_float() && !port.dtype.is_unsigned();
    dtype == port.dtype || (is_signless() && !dtype.is_float() && dtype.storage() == port.dtype.storage())
}

/// Compares a size with the first one of its name, whose argument has passed the other checks.
fn check_named_size(
    signature: &Signature,
    arguments: &[View],
    name: &str,
    position: usize,
    axis: usize,
) -> Result<(), Report> {
    let has_name = |extent: &Extent| matches!(extent, Extent::Named(other) if other == name);
    let mut ports = signature.inputs.iter().enumerate();
    let first = ports.find_map(|(position, port)| Some((position, port.shape.as_ref()?.iter().position(has_name)?)));
    let (first_position, first_axis) = first.unwrap_or((position, axis));
    if arguments[first_position].shape[first_axis] == arguments[position].shape[axis] {
        return Ok(());
    }
    let describe = |position: usize, axis: usize| {
        let input = input_name(position, &signature.inputs[position]);
        format!("{} in axis {axis} of {input}", arguments[position].shape[axis])
    };
    let (first, second) = (describe(first_position, first_axis), describe(position, axis));
    Err(Report::new(format!("the size `{name}` is {first}, but {second}")))
}

/// How messages refer to an input.
pub fn input_name(position: usize, port: &Port) -> String {
    if port.name.is_empty() { format!("input {position}") } else { format!("input {position} (`{}`)", port.name) }
}

#[cold]
fn wrong_count(signature: &Signature, given: usize) -> Report {
    let wanted = signature.inputs.len();
    let describe = |port: &Port| match port.name.as_str() {
        "" => port_type(port),
        name => format!("{name}: {}", port_type(port)),
    };
    let inputs: Vec<String> = signature.inputs.iter().map(describe).collect();
    let noun = if wanted == 1 { "input" } else { "inputs" };
    Report::new(format!("the function takes {wanted} {noun} ({}), but got {given}", inputs.join(", ")))
}

#[cold]
fn wrong_type(position: usize, port: &Port, argument: &View) -> Report {
    let (input, given) = (input_name(position, port), type_name(argument.dtype, argument.shape));
    Report::new(format!("{input} has to be {}, but is {given}", port_type(port)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Tensor;

    fn check(inputs: &[&str]) -> String {
        let batch = || Extent::Named("batch".to_owned());
        let port = |name: &str, dtype, shape| Port { name: name.to_owned(), dtype, kind: PortKind::Tensor, shape };
        let ports = vec![
            port("x", DType::I32, Some(vec![batch(), Extent::Fixed(2)])),
            port("", DType::I8, Some(vec![Extent::Dynamic, batch()])),
            port("", DType::F32, None),
        ];
        let tensors: Vec<Tensor> = inputs.iter().map(|text| text.parse().unwrap()).collect();
        let views: Vec<View> = tensors.iter().map(Tensor::view).collect();
        let checked = check_arguments(&Signature { inputs: ports, outputs: Vec::new() }, &views);
        checked.map_or_else(|error| error.message, |()| "ok".to_owned())
    }

    #[test]
    fn arguments_are_checked() {
        assert_eq!(check(&["3x2xi32", "0x3xui8", "f32"]), "ok");
        assert_eq!(check(&[]), "the function takes 3 inputs (x: [batch]x2xi32, ?x[batch]xi8, *xf32), but got 0");
        assert_eq!(check(&["3x2xui32", "0x3xi8", "f32"]), "input 0 (`x`) has to be [batch]x2xi32, but is 3x2xui32");
        assert_eq!(check(&["3x1xi32", "0x3xi8", "f32"]), "input 0 (`x`) has to be [batch]x2xi32, but is 3x1xi32");
        assert_eq!(check(&["3x2xi32", "3xi8", "f32"]), "input 1 has to be ?x[batch]xi8, but is 3xi8");
        assert_eq!(
            check(&["3x2xi32", "1x4xi8", "f32"]),
            "the size `batch` is 3 in axis 0 of input 0 (`x`), but 4 in axis 1 of input 1"
        );
    }
}
