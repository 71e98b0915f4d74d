//! Values on the command line: literals and files, by position or by name.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;

use isobit_frontend::read_tensor_file;
use isobit_ir::Port;
use zip::ZipArchive;

use super::context;
use crate::{Report, Tensor};

/// One value for each port, in the ports' order. Too many are left for the call to refuse.
pub fn read_arguments(texts: &[String], ports: &[Port]) -> Result<Vec<Tensor>, Report> {
    let values = read_values(texts, ports, "input")?;
    let is_named = |port: &Port| !port.name.is_empty();
    let given = |position| values.get(position).is_some_and(Option::is_some);
    match ports.iter().enumerate().find(|&(position, port)| !given(position) && is_named(port)) {
        Some((_, missing)) => Err(Report::new(format!(
            "there is no value for the input `{}`: {}",
            missing.name,
            isobit_runtime::port_type(missing)
        ))
        .with_help(format!("the function takes {} inputs; `isobit info` lists them", ports.len()))),
        None => Ok(values.into_iter().flatten().collect()),
    }
}

/// The values at their ports' positions. Named ones go to their ports, and the others fill the gaps in order.
/// `(ignored)` leaves a gap. `role` is `input` or `output`.
pub fn read_values(texts: &[String], ports: &[Port], role: &str) -> Result<Vec<Option<Tensor>>, Report> {
    let mut values: Vec<Option<Tensor>> = ports.iter().map(|_| None).collect();
    let mut positional = Vec::new();
    for text in texts {
        let Some((position, value)) = split_name(text, ports, role)? else {
            positional.push(text);
            continue;
        };
        let port = &ports[position];
        let tensor = read_value(value, Some(port)).map_err(context(format!("{role} `{}`", port.name)))?;
        if values[position].replace(tensor).is_some() {
            return Err(Report::new(format!("the {role} `{}` is given twice", port.name)));
        }
    }
    let mut position = 0;
    for text in positional {
        let gaps = (position..).filter(|&position| values.get(position).is_none_or(Option::is_none));
        let gaps: Vec<usize> = gaps.take(ports.len() + 1).collect();
        let open_ports: Vec<&Port> = gaps.iter().filter_map(|&position| ports.get(position)).collect();
        let read = match text.strip_prefix('@').map(Path::new).filter(|path| has_extension(path, "npz")) {
            Some(path) => read_archive(path, &open_ports, role).map_err(context(format!("`{}`", path.display()))),
            None if text == "(ignored)" && role == "output" => Ok(Vec::new()),
            None => read_value(text, open_ports.first().copied()).map(|tensor| vec![tensor]),
        };
        position = gaps[0] + 1;
        for (tensor, &gap) in read.map_err(context(format!("{role} {}", gaps[0])))?.into_iter().zip(&gaps) {
            values.resize_with(values.len().max(gap + 1), || None);
            (values[gap], position) = (Some(tensor), gap + 1);
        }
    }
    Ok(values)
}

/// Splits `NAME=VALUE` into a port's position and the value.
fn split_name<'a>(text: &'a str, ports: &[Port], role: &str) -> Result<Option<(usize, &'a str)>, Report> {
    let named = || ports.iter().enumerate().filter(|(_, port)| !port.name.is_empty());
    let found =
        named().find_map(|(position, port)| Some((position, text.strip_prefix(&port.name)?.strip_prefix('=')?)));
    let Some((name, value)) = text.split_once('=').filter(|_| found.is_none() && !text.starts_with('@')) else {
        return Ok(found);
    };
    if (value.starts_with('@') || value.contains('=')) && !name.split('x').next_back().is_some_and(is_element_type) {
        let names: Vec<&str> = named().map(|(_, port)| port.name.as_str()).collect();
        let help = match names.is_empty() {
            true => format!("this function's {role}s have no names, so give them in order"),
            false => format!("the names are: {}", names.join(", ")),
        };
        return Err(Report::new(format!("there is no {role} called `{name}`")).with_help(help));
    }
    Ok(None)
}

fn is_element_type(name: &str) -> bool {
    name.parse::<Tensor>().is_ok()
}

fn read_value(text: &str, port: Option<&Port>) -> Result<Tensor, Report> {
    let (like, path) = match (text.strip_prefix('@'), text.split_once("=@")) {
        (Some(path), _) => (None, Path::new(path)),
        (None, Some((ty, path))) => (Some(ty.parse::<Tensor>()?), Path::new(path)),
        (None, None) => return Tensor::parse(text, port.map(|port| port.dtype)),
    };
    let tensor = match like {
        Some(like) => {
            fs::read(path).map_err(plain).and_then(|raw| Tensor::from_bytes(like.dtype(), like.shape(), &raw))
        }
        None if has_extension(path, "npz") => read_archive(path, port.as_slice(), "input").and_then(|arrays| {
            <[Tensor; 1]>::try_from(arrays).map(|[only]| only).map_err(|_| Report::new("it has to hold one array"))
        }),
        None if has_extension(path, "pb") => {
            read_tensor_file(path).and_then(|(dtype, shape, elements)| Tensor::from_bytes(dtype, &shape, &elements))
        }
        None => File::open(path).map_err(plain).and_then(Tensor::read_npy),
    };
    tensor.map_err(context(format!("`{}`", path.display())))
}

/// The arrays for these ports: those with the ports' names, or else `ROLE_0`, `ROLE_1`, .., or else `arr_0`, `arr_1`,
/// .., or else the only one.
fn read_archive(path: &Path, ports: &[&Port], role: &str) -> Result<Vec<Tensor>, Report> {
    let mut archive = ZipArchive::new(BufReader::new(File::open(path).map_err(plain)?)).map_err(plain)?;
    let present = |names: &mut dyn Iterator<Item = String>| -> Vec<usize> {
        names.map_while(|name| archive.index_for_name(&format!("{name}.npy"))).collect()
    };
    let choices = [
        present(&mut ports.iter().map(|port| port.name.clone())),
        present(&mut (0..).map(|number| format!("{role}_{number}"))),
        present(&mut (0..).map(|number| format!("arr_{number}"))),
        if archive.len() == 1 { vec![0] } else { Vec::new() },
    ];
    let Some(members) = choices.into_iter().rev().max_by_key(Vec::len).filter(|members| !members.is_empty()) else {
        let help = format!("name them after the {role}s, or {role}_0, {role}_1 and so on");
        return Err(Report::new(format!("it is not clear which of its arrays are the {role}s")).with_help(help));
    };
    members.into_iter().map(|member| Tensor::read_npy(archive.by_index(member).map_err(plain)?)).collect()
}

pub fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|actual| actual.eq_ignore_ascii_case(extension))
}

fn plain(error: impl ToString) -> Report {
    Report::new(error.to_string())
}
