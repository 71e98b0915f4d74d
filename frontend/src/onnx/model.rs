//! A model as the importer sees it, whichever format it came in.

use bytes::Bytes;
use isobit_ir::{DType, Extent, Location};
use rustc_hash::FxHashMap;

/// The newest version of the standard operator set that the importer knows.
pub const LATEST_OPSET: i64 = 29;

#[derive(Default)]
pub struct Model {
    pub graph: Graph,
    /// The version of the standard operator set.
    pub opset: i64,
    /// By the name that nodes call them by.
    pub functions: FxHashMap<String, LocalFunction>,
}

#[derive(Default)]
pub struct Graph {
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub constants: Vec<(String, Literal)>,
    pub nodes: Vec<NodeDef>,
    /// What the model says of its values. Only the inputs of the main graph are held to it.
    pub declared: FxHashMap<String, Declared>,
    pub location: Location,
}

pub struct LocalFunction {
    pub body: Graph,
    pub opset: i64,
    pub defaults: Vec<(String, Attribute)>,
}

#[derive(Default)]
pub struct NodeDef {
    /// With its domain in front, unless that is the standard one: `Add`, `ai.onnx.ml.Binarizer`.
    pub op: String,
    /// An empty name is an input or an output that is left out.
    pub inputs: Vec<String>,
    pub outputs: Vec<String>,
    pub attributes: Vec<(String, Attribute)>,
    pub location: Location,
}

pub enum Attribute {
    Int(i64),
    Float(f32),
    Text(String),
    Ints(Vec<i64>),
    Floats(Vec<f32>),
    Texts(Vec<String>),
    Tensor(Literal),
    Graph(Graph),
    /// The attribute of this name in the call of the enclosing function.
    Reference(String),
    /// A kind that no op computes with, such as a type.
    Other,
}

#[derive(Clone)]
pub enum Declared {
    Tensor {
        dtype: DType,
        /// `None` if the rank is open.
        shape: Option<Vec<Extent>>,
    },
    /// Names what the value is instead, as in "a sequence".
    Other(String),
}

/// A constant tensor.
#[derive(Clone)]
pub struct Literal {
    pub dtype: DType,
    pub shape: Vec<i64>,
    /// Little-endian, in row-major order.
    pub data: Bytes,
    pub layout: Layout,
}

#[derive(Clone)]
pub enum Layout {
    Dense,
    /// Elements of fewer than eight bits, one after the other from the lowest bit up.
    Packed,
    /// One element, which stands for all.
    Splat,
    /// The elements at these row-major positions. The others are zero.
    Sparse(Vec<i64>),
}

impl Graph {
    pub fn declared_shape(&self, name: &str) -> Option<&[Extent]> {
        if let Declared::Tensor { shape, .. } = self.declared.get(name)? { shape.as_deref() } else { None }
    }

    /// With those of its subgraphs.
    pub fn node_count(&self) -> usize {
        self.nodes.len() + self.subgraphs().map(Graph::node_count).sum::<usize>()
    }

    /// The graphs in the attributes of its nodes.
    pub fn subgraphs(&self) -> impl Iterator<Item = &Graph> {
        let attributes = self.nodes.iter().flat_map(|node| &node.attributes);
        attributes.filter_map(|(_, attribute)| if let Attribute::Graph(graph) = attribute { Some(graph) } else { None })
    }
}
