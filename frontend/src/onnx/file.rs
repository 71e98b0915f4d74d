//! Reads a `.onnx` file into a [`Model`], and writes the listing that its locations point into.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;
use isobit_ir::{Diagnostic, Extent, Location, Module, Report, Source};
use prost::Message;

use super::data_type::{data_type, describe};
use super::model::{Attribute, Declared, Graph, LocalFunction, Model, NodeDef};
use super::tensor_reader::{TensorReader, folder_of, map_file};
use super::{Result, import_model, proto};

/// Imports a `.onnx` file. Its weights stay mapped, and its external data has to be in its folder.
pub fn import_onnx_file(path: &Path) -> std::result::Result<Module, Report> {
    let bytes = map_file(path).map_err(|error| Report::new(error.message))?;
    import_onnx(&path.display().to_string(), bytes, Some(folder_of(path)))
}

/// Imports a serialized model. `name` is for messages, and `folder` is where its external data may be.
///
/// The module has one entry, `main`. Its source is a listing with a line for each node.
pub fn import_onnx(name: &str, bytes: Bytes, folder: Option<&Path>) -> std::result::Result<Module, Report> {
    let mut reader = Reader { tensors: TensorReader::new(folder), listing: String::new(), depth: 0 };
    let function = reader.model(name, bytes).and_then(|model| import_model("main", &model));
    let source = Source { name: name.to_owned(), text: reader.listing };
    let function = function.map_err(|error| error.report(&source))?;
    Ok(Module { functions: [function].into_iter().collect(), source: Arc::new(source) })
}

struct Reader {
    tensors: TensorReader,
    listing: String,
    depth: usize,
}

impl Reader {
    fn model(&mut self, name: &str, bytes: Bytes) -> Result<Model> {
        let not_a_model = |why: &str| Diagnostic::error(format!("{name} is not an ONNX model: {why}"));
        if bytes.starts_with(b"version https://git-lfs") {
            return Err(not_a_model("it is a Git LFS pointer").help("fetch the file with `git lfs pull`"));
        }
        let model = proto::Model::decode(bytes).map_err(|error| not_a_model(&error.to_string()))?;
        let graph = self.graph(model.graph.ok_or_else(|| not_a_model("it has no graph"))?)?;
        let opset = standard_opset(&model.opset_import).unwrap_or(1);
        let functions = model.functions.into_iter().map(|function| self.function(function, opset));
        Ok(Model { graph, opset, functions: functions.collect::<Result<_>>()? })
    }

    fn function(&mut self, function: proto::Function, model_opset: i64) -> Result<(String, LocalFunction)> {
        let name = qualified(&function.domain, &function.name, &function.overload);
        let ports = |names: Vec<String>| names.into_iter().map(|name| proto::ValueInfo { name, ty: None }).collect();
        let body = self.graph(proto::Graph {
            name: name.clone(),
            node: function.node,
            input: ports(function.input),
            output: ports(function.output),
            value_info: function.value_info,
            ..Default::default()
        })?;
        let opset = standard_opset(&function.opset_import).unwrap_or(model_opset);
        Ok((name, LocalFunction { body, opset, defaults: self.attributes(function.attribute_proto)? }))
    }

    fn graph(&mut self, proto: proto::Graph) -> Result<Graph> {
        let names = |ports: &[proto::ValueInfo]| ports.iter().map(|port| port.name.clone()).collect::<Vec<_>>();
        let mut graph = Graph { inputs: names(&proto.input), outputs: names(&proto.output), ..Graph::default() };
        graph.location = self.line(&format!("graph {}({})", proto.name, abridged(&graph.inputs)), "");
        let infos = proto.value_info.into_iter().chain(proto.output).chain(proto.input);
        graph.declared = infos.filter_map(|info| Some((info.name, declared(info.ty?)))).collect();
        for tensor in proto.initializer {
            graph.constants.push((tensor.name.clone(), self.tensors.dense(tensor)?));
        }
        for tensor in proto.sparse_initializer {
            graph.constants.push((tensor.values.name.clone(), self.tensors.sparse(tensor)?));
        }
        self.depth += 1;
        graph.nodes = proto.node.into_iter().map(|node| self.node(node)).collect::<Result<_>>()?;
        self.depth -= 1;
        Ok(graph)
    }

    fn node(&mut self, node: proto::Node) -> Result<NodeDef> {
        let op = qualified(&node.domain, &node.op_type, &node.overload);
        let location = self.line(&format!("{} = {op}({})", abridged(&node.output), abridged(&node.input)), &node.name);
        let attributes = self.attributes(node.attribute).map_err(|error| error.or_at(location))?;
        Ok(NodeDef { op, inputs: node.input, outputs: node.output, attributes, location })
    }

    fn attributes(&mut self, attributes: Vec<proto::Attribute>) -> Result<Vec<(String, Attribute)>> {
        attributes.into_iter().map(|attribute| Ok((attribute.name.clone(), self.attribute(attribute)?))).collect()
    }

    fn attribute(&mut self, attribute: proto::Attribute) -> Result<Attribute> {
        let text = |bytes: &Bytes| String::from_utf8_lossy(bytes).into_owned();
        Ok(match attribute.kind {
            _ if !attribute.ref_attr_name.is_empty() => Attribute::Reference(attribute.ref_attr_name),
            proto::kind::FLOAT => Attribute::Float(attribute.f),
            proto::kind::INT => Attribute::Int(attribute.i),
            proto::kind::STRING => Attribute::Text(text(&attribute.s)),
            proto::kind::FLOATS => Attribute::Floats(attribute.floats),
            proto::kind::INTS => Attribute::Ints(attribute.ints),
            proto::kind::STRINGS => Attribute::Texts(attribute.strings.iter().map(text).collect()),
            _ => match (attribute.t, attribute.sparse_tensor, attribute.g) {
                (Some(tensor), ..) => Attribute::Tensor(self.tensors.dense(tensor)?),
                (_, Some(tensor), _) => Attribute::Tensor(self.tensors.sparse(tensor)?),
                (.., Some(graph)) => Attribute::Graph(self.graph(graph)?),
                _ => Attribute::Other,
            },
        })
    }

    /// Adds a line to the listing. Names are anyone's text, so control characters are left out.
    fn line(&mut self, text: &str, comment: &str) -> Location {
        self.listing.push_str(&"  ".repeat(self.depth));
        let start = self.listing.len();
        self.listing.extend(text.chars().filter(|c| !c.is_control()));
        let end = self.listing.len();
        if !comment.is_empty() {
            self.listing.extend("  # ".chars().chain(comment.chars().filter(|c| !c.is_control())));
        }
        self.listing.push('\n');
        Location { start, end }
    }
}

fn is_standard(domain: &str) -> bool {
    matches!(domain, "" | "ai.onnx")
}

fn standard_opset(imports: &[proto::OperatorSet]) -> Option<i64> {
    imports.iter().find(|set| is_standard(&set.domain)).map(|set| set.version)
}

fn qualified(domain: &str, name: &str, overload: &str) -> String {
    let name = if is_standard(domain) { name.to_owned() } else { format!("{domain}.{name}") };
    if overload.is_empty() { name } else { format!("{name}:{overload}") }
}

fn abridged(names: &[String]) -> String {
    const SHOWN: usize = 4;
    let rest = if names.len() > SHOWN { ", ..." } else { "" };
    names[..names.len().min(SHOWN)].join(", ") + rest
}

fn declared(ty: proto::Type) -> Declared {
    let extent = |dim: proto::Dimension| match (dim.dim_value, dim.dim_param.as_str()) {
        (Some(size @ 0..), _) => Extent::Fixed(size),
        (_, "" | "?") => Extent::Dynamic,
        _ => Extent::Named(dim.dim_param),
    };
    match (ty.tensor, ty.optional.and_then(|optional| optional.element)) {
        (Some(tensor), _) => match data_type(tensor.elem_type.into()) {
            Ok(dtype) => {
                Declared::Tensor { dtype, shape: tensor.shape.map(|shape| shape.dim.into_iter().map(extent).collect()) }
            }
            Err(_) => Declared::Other(format!("a tensor of {}", describe(tensor.elem_type.into()))),
        },
        (_, Some(element)) => declared(element),
        _ if ty.sequence.is_some() => Declared::Other("a sequence".into()),
        _ => Declared::Other("a map or another kind of value".into()),
    }
}
