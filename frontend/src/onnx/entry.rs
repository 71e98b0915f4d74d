//! Makes a model's main graph an entry.

use std::collections::BTreeMap;

use isobit_ir::{Builder, Diagnostic, Extent, Function, Location, MAX_SIZE, Port, PortKind, Signature, Type, Value};
use rustc_hash::FxHashSet;

use super::datum::Datum;
use super::model::{Declared, Graph, LATEST_OPSET, Model};
use super::scope::{Context, Scope};
use super::{Result, ops};
use crate::tensor::{Tensor, check_rank, known};

/// The size that each name in the inputs' shapes stands for.
type NamedSizes<'a> = Vec<(&'a str, Value)>;

/// An entry with this name that computes the model.
pub fn import_model(name: &str, model: &Model) -> Result<Function> {
    check_supported(model)?;
    let graph = &model.graph;
    let mut b = Builder::new(name);
    b.location = graph.location;
    let (mut signature, mut named, mut arguments) = (Signature::default(), NamedSizes::new(), Vec::new());
    // Old models list their weights among the inputs too.
    let constants: FxHashSet<&String> = graph.constants.iter().map(|(name, _)| name).collect();
    for name in graph.inputs.iter().filter(|name| !constants.contains(name)) {
        let (port, tensor) = input(&mut b, graph, name, &mut named).map_err(|error| error.at(graph.location))?;
        signature.inputs.push(port);
        arguments.push((name.clone(), Datum::Tensor(tensor)));
    }
    let mut results = Vec::new();
    for (name, result) in graph.outputs.iter().zip(import_graph(&mut b, model, &arguments)?) {
        let Datum::Tensor(tensor) = result else {
            let message = format!("output {name:?} is {}, and only tensors can be returned", result.describe());
            return Err(Diagnostic::error(message).at(graph.location));
        };
        signature.outputs.push(output(&mut b, graph, name, tensor, &named));
        results.push(tensor.value);
    }
    Ok(b.into_function(&results, Some(signature)))
}

/// Builds the main graph here, with these values for its free names, and gives its outputs.
pub fn import_graph(b: &mut Builder, model: &Model, arguments: &[(String, Datum)]) -> Result<Vec<Datum>> {
    let arguments = arguments.iter().map(|(name, datum)| (name.as_str(), datum.clone())).collect();
    Scope::root(&Context::new(b, model)).import(b, &model.graph, arguments)
}

/// Names every op that can be reached and that has no importer.
fn check_supported(model: &Model) -> Result<()> {
    ensure!(
        model.opset <= LATEST_OPSET,
        "the model uses opset {}, and the newest known is {LATEST_OPSET}",
        model.opset
    );
    let (mut pending, mut called) = (vec![&model.graph], FxHashSet::default());
    let mut missing = BTreeMap::<&str, Location>::new();
    while let Some(graph) = pending.pop() {
        pending.extend(graph.subgraphs());
        for node in graph.nodes.iter().filter(|node| ops::find(&node.op).is_none()) {
            match model.functions.get(&node.op) {
                Some(function) => pending.extend(called.insert(&node.op).then_some(&function.body)),
                None => drop(missing.entry(&node.op).or_insert(node.location)),
            }
        }
    }
    if missing.is_empty() {
        return Ok(());
    }
    let names: Vec<String> = missing.keys().map(|op| op.escape_debug().to_string()).collect();
    let error = Diagnostic::error(format!("unsupported ONNX operators: {}", names.join(", ")));
    Err(missing.into_iter().fold(error, |error, (op, location)| error.label(location, ops::why_missing(op))))
}

fn input<'a>(b: &mut Builder, graph: &'a Graph, name: &str, named: &mut NamedSizes<'a>) -> Result<(Port, Tensor)> {
    let (dtype, shape) = match graph.declared.get(name) {
        Some(Declared::Tensor { dtype, shape: Some(shape) }) => (*dtype, shape),
        Some(Declared::Other(what)) => {
            return Err(Diagnostic::error(format!("input {name:?} is {what}, which is not supported")));
        }
        _ => {
            return Err(Diagnostic::error(format!("input {name:?} has no declared rank"))
                .help("give it a shape; each of its sizes may stay open"));
        }
    };
    check_rank(shape.len())?;
    let param = Tensor { value: b.param(Type::tensor(dtype.storage(), shape.len())), dtype };
    let mut sizes = param.sizes(b);
    for (size, extent) in sizes.iter_mut().zip(shape) {
        match extent {
            Extent::Fixed(fixed) => {
                ensure!((0..=MAX_SIZE).contains(fixed), "input {name:?} has the invalid size {fixed}");
                *size = b.index(*fixed);
            }
            Extent::Named(symbol) => match named.iter().find(|(other, _)| other == symbol) {
                Some(&(_, first)) => *size = first,
                None => named.push((symbol, *size)),
            },
            Extent::Dynamic => {}
        }
    }
    let port = Port { name: name.to_owned(), dtype, kind: PortKind::Tensor, shape: Some(shape.clone()) };
    Ok((port, param.reshape(b, &sizes)))
}

/// Declared sizes are often wrong, so one is shown only if it is a name that claims nothing about the inputs.
fn output(b: &mut Builder, graph: &Graph, name: &str, tensor: Tensor, named: &NamedSizes) -> Port {
    let declared = graph.declared_shape(name).unwrap_or_default();
    let extents = tensor.sizes(b).into_iter().enumerate().map(|(axis, size)| {
        let symbol = named.iter().find(|&&(_, other)| b.resolve(other) == size);
        match (known(b, size), symbol, declared.get(axis)) {
            (Some(size @ 0..), ..) => Extent::Fixed(size),
            (_, Some((symbol, _)), _) => Extent::Named(symbol.to_string()),
            (.., Some(Extent::Named(own))) if named.iter().all(|(symbol, _)| symbol != own) => {
                Extent::Named(own.clone())
            }
            _ => Extent::Dynamic,
        }
    });
    Port { name: name.to_owned(), dtype: tensor.dtype, kind: PortKind::Tensor, shape: Some(extents.collect()) }
}
