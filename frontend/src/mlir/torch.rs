//! ONNX as torch-mlir spells it: `torch.operator "onnx.*"`, and the few ops that stand around those.
//!
//! Each operator becomes a graph of one node, which goes through the importer of `.onnx` files.

use bytes::Bytes;
use isobit_ir::{Builder, Diagnostic, Extent};

use super::dialects::func::forward;
use super::import::{Item, Node, supported_dtype};
use super::syntax::{Attr, Block, Dense, Document, Draft, Elements, Kind, Operation, Parser, Result, Ssa, Ty};
use super::table::{OpDef, custom, op, yielding};
use crate::onnx::model::{Attribute, Declared, Graph, LATEST_OPSET, Layout, Literal, Model, NodeDef};
use crate::onnx::{self, Datum};

pub const OPS: &[OpDef] = &[
    custom(NONE, parse_none, |_, _| Ok(vec![Item::None])),
    custom(OPERATOR, parse_operator, operator),
    yielding("torch.operator_terminator"),
    op("torch.tensor_static_info_cast", "%a : !a to !r => r", forward),
    op(LITERAL, "( $value ) : !r => r", operator),
    op("torch_c.from_builtin_tensor", "%a : !a -> !r => r", forward),
    op("torch_c.to_builtin_tensor", "%a : !a -> !r => r", forward),
];

const NONE: &str = "torch.constant.none";
const OPERATOR: &str = "torch.operator";
const LITERAL: &str = "torch.vtensor.literal";

fn parse_none(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    draft.result_types = vec![Ty::Other("!torch.none".into(), "".into())];
    p.format(draft, "")
}

/// `"onnx.If"(%c) {..} : (..) -> (..) { .. }, { .. }`.
fn parse_operator(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    if p.kind() != Kind::String {
        return Err(p.expected("the operator's name"));
    }
    draft.op.attrs.set("name", Attr::String(p.string()?.into()));
    p.format(draft, "( %_* ) : !fn")?;
    if p.is_at("{") {
        draft.op.regions = p.separated(|p| p.region(Vec::new()))?;
    }
    Ok(())
}

/// The name of an operator that has no importer.
pub fn unsupported_operator(op: &Operation) -> Option<&str> {
    let name = op.attrs.get("name").filter(|_| *op.name == *OPERATOR)?.as_str()?;
    standard_name(name).is_none().then_some(name)
}

/// The text leaves out an operator's domain.
fn standard_name(name: &str) -> Option<&'static str> {
    onnx::onnx_operators().find(|full| full.rsplit('.').next() == name.strip_prefix("onnx."))
}

fn operator(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let document = node.cx.document;
    let version = node.cx.current_function().attrs.get("torch.onnx_meta.opset_version").and_then(Attr::as_int);
    let mut graph =
        Graph { outputs: names(document, &node.op.results), location: node.op.location, ..Graph::default() };
    add_node(document, &mut graph, node.op)?;
    // What is defined inside the operator has no item yet, and hides its own name there.
    let mut used = Vec::new();
    node.op.walk(&mut |op| used.extend(op.operands.iter().map(|operand| operand.value)));
    let arguments = used.into_iter().map(|value| {
        let datum = match node.cx.item(value) {
            Item::Tensor(tensor) => Datum::Tensor(tensor),
            Item::Onnx(datum) => datum,
            _ => Datum::Absent,
        };
        (name(document, value), datum)
    });
    let model = Model { graph, opset: version.unwrap_or(LATEST_OPSET), ..Model::default() };
    let results = onnx::import_graph(b, &model, &arguments.collect::<Vec<_>>())?;
    let items = results.into_iter().zip(node.result_types()).map(|(datum, ty)| match datum {
        Datum::Tensor(tensor) if ty.shaped().is_some() => Item::Tensor(tensor),
        Datum::Absent => Item::None,
        other => Item::Onnx(other),
    });
    Ok(items.collect())
}

/// A value of type none is an input or an output that is left out.
fn name(document: &Document, value: Ssa) -> String {
    if document.ty(value).is_named("!torch.none") { String::new() } else { format!("%{}", value.0) }
}

fn names(document: &Document, values: &[Ssa]) -> Vec<String> {
    values.iter().map(|&value| name(document, value)).collect()
}

fn operand_names(document: &Document, op: &Operation) -> Vec<String> {
    op.operands.iter().map(|operand| name(document, operand.value)).collect()
}

fn add_node(document: &Document, graph: &mut Graph, op: &Operation) -> Result<()> {
    let (operator, prefix) = match &*op.name {
        NONE => return Ok(()),
        LITERAL => (Some("Constant"), ""),
        OPERATOR => (op.attrs.get("name").and_then(Attr::as_str).and_then(standard_name), "torch.onnx."),
        _ => (None, ""),
    };
    let misplaced = || Diagnostic::error(format!("`{}` can't stand inside an ONNX operator", op.name)).at(op.location);
    let operator = operator.ok_or_else(misplaced)?;
    let mut attributes = Vec::new();
    for (full_name, attr) in op.attrs.iter() {
        if let Some(name) = full_name.strip_prefix(prefix).filter(|_| op.attrs.get(full_name).is_some()) {
            let attribute = attribute(attr).map_err(|error| error.or_at(op.location))?;
            attributes.push((name.to_owned(), attribute));
        }
    }
    // Regions are in the alphabetical order of the attributes that they stand for.
    let region_names: &[&str] = if operator == "If" { &["else_branch", "then_branch"] } else { &["body"] };
    for (position, region) in op.regions.iter().enumerate() {
        let (Some(&name), [block]) = (region_names.get(position), &region.blocks[..]) else {
            return Err(Diagnostic::error(format!("the regions do not fit `onnx.{operator}`")).at(op.location));
        };
        attributes.push((name.to_owned(), Attribute::Graph(subgraph(document, op, block)?)));
    }
    graph
        .declared
        .extend(op.results.iter().filter_map(|&result| Some((name(document, result), declared(document.ty(result))?))));
    let (inputs, outputs) = (operand_names(document, op), names(document, &op.results));
    graph.nodes.push(NodeDef { op: operator.to_owned(), inputs, outputs, attributes, location: op.location });
    Ok(())
}

fn subgraph(document: &Document, owner: &Operation, block: &Block) -> Result<Graph> {
    let Some((terminator, ops)) = block.ops.split_last().filter(|(last, _)| &*last.name == "torch.operator_terminator")
    else {
        return Err(Diagnostic::error("a region has to end in `torch.operator_terminator`").at(owner.location));
    };
    let (inputs, outputs) = (names(document, &block.arguments), operand_names(document, terminator));
    let mut graph = Graph { inputs, outputs, location: owner.location, ..Graph::default() };
    ops.iter().try_for_each(|op| add_node(document, &mut graph, op))?;
    Ok(graph)
}

fn declared(ty: &Ty) -> Option<Declared> {
    let shape = ty.shape()?.iter().map(|size| size.map_or(Extent::Dynamic, Extent::Fixed));
    Some(Declared::Tensor { dtype: ty.dtype()?, shape: Some(shape.collect()) })
}

fn attribute(attr: &Attr) -> Result<Attribute> {
    let float = |attr: &Attr| attr.as_float().map(|value| value as f32);
    let found = match attr {
        Attr::Int(..) => attr.as_int().map(Attribute::Int),
        Attr::Float(..) => float(attr).map(Attribute::Float),
        Attr::String(text) => Some(Attribute::Text(text.to_string())),
        Attr::Dense(dense) => Some(Attribute::Tensor(literal(dense)?)),
        Attr::Array(items) => attr
            .as_ints()
            .map(Attribute::Ints)
            .or_else(|| items.iter().map(float).collect::<Option<_>>().map(Attribute::Floats))
            .or_else(|| {
                items.iter().map(|item| item.as_str().map(str::to_owned)).collect::<Option<_>>().map(Attribute::Texts)
            }),
        _ => None,
    };
    Ok(found.unwrap_or(Attribute::Other))
}

fn literal(dense: &Dense) -> Result<Literal> {
    let dtype = supported_dtype(&dense.ty)?;
    let (data, layout) = match dense.elements()? {
        Elements::Splat(bits) => (Bytes::copy_from_slice(&bits.to_le_bytes()[..dtype.bytes()]), Layout::Splat),
        Elements::All(data) => (data, Layout::Dense),
    };
    Ok(Literal { dtype, shape: dense.sizes(), data, layout })
}
