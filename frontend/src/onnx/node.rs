//! What an op's importer sees: one node's inputs, attributes and wanted outputs.

use std::cell::Cell;

use isobit_ir::{Builder, DType, Diagnostic, Extent, MAX_RANK, Value, Values};

use super::Result;
use super::branch::ranks_differ;
use super::data_type::data_type;
use super::datum::Datum;
use super::model::{Attribute, Graph, Literal, NodeDef};
use super::scope::{Bound, Scope};
use crate::tensor::{Arith, Num, Tensor, indices, normalize_axis, static_count};

pub struct Node<'a> {
    def: &'a NodeDef,
    graph: &'a Graph,
    scope: &'a Scope<'a>,
    pub data: Vec<Datum>,
    /// Each with whether it was read.
    attributes: Vec<(Bound<'a>, Cell<bool>)>,
    pub opset: i64,
}

/// A graph attribute, ready to be imported where it is called.
pub struct Subgraph<'a> {
    pub graph: &'a Graph,
    home: &'a Scope<'a>,
    caller: &'a Scope<'a>,
}

impl Subgraph<'_> {
    pub fn call(&self, b: &mut Builder, inputs: Vec<Datum>) -> Result<Vec<Datum>> {
        self.home.import_nested(b, self.graph, inputs, self.caller)
    }
}

impl<'a> Node<'a> {
    pub fn new(def: &'a NodeDef, graph: &'a Graph, scope: &'a Scope, data: Vec<Datum>, bound: Vec<Bound<'a>>) -> Self {
        let attributes = bound.into_iter().map(|bound| (bound, Cell::new(false))).collect();
        Node { def, graph, scope, data, attributes, opset: scope.opset }
    }

    pub fn optional(&self, position: usize) -> Option<Tensor> {
        self.data.get(position)?.tensor()
    }

    pub fn input(&self, position: usize) -> Result<Tensor> {
        self.optional(position).ok_or_else(|| Diagnostic::error(format!("input {position} has to be a tensor")))
    }

    /// The first `N` inputs.
    pub fn inputs<const N: usize>(&self) -> Result<[Tensor; N]> {
        let inputs = (0..N).map(|position| self.input(position)).collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|position| inputs[position]))
    }

    /// Every input. There is at least one, and all have one element type.
    pub fn variadic(&self) -> Result<Vec<Tensor>> {
        let inputs = (0..self.data.len().max(1)).map(|position| self.input(position)).collect::<Result<Vec<_>>>()?;
        same_type(&inputs)?;
        Ok(inputs)
    }

    /// An input of rank `N`, with its sizes.
    pub fn ranked<const N: usize>(&self, b: &mut Builder, position: usize) -> Result<(Tensor, [Value; N])> {
        let tensor = self.input(position)?;
        let sizes = tensor.sizes(b);
        ensure!(sizes.len() == N, "input {position} has rank {}, and needs rank {N}", sizes.len());
        Ok((tensor, std::array::from_fn(|axis| sizes[axis])))
    }

    /// An input of at least this rank, with its sizes.
    pub fn of_rank_from(&self, b: &mut Builder, position: usize, rank: usize) -> Result<(Tensor, Values)> {
        let tensor = self.input(position)?;
        ensure!(tensor.rank(b) >= rank, "input {position} has rank {}, and needs {rank} or more", tensor.rank(b));
        Ok((tensor, tensor.sizes(b)))
    }

    /// An input that is checked to have these sizes, if it is given.
    pub fn optional_sized(&self, b: &mut Builder, position: usize, sizes: &[Value]) -> Result<Option<Tensor>> {
        self.optional(position).map(|_| self.sized(b, position, sizes)).transpose()
    }

    pub fn sized(&self, b: &mut Builder, position: usize, sizes: &[Value]) -> Result<Tensor> {
        let tensor = self.input(position)?;
        let own = tensor.sizes(b);
        ensure!(own.len() == sizes.len(), "input {position} has rank {}, and needs rank {}", own.len(), sizes.len());
        for (axis, (&own, &size)) in own.iter().zip(sizes).enumerate() {
            own.equals(size).check(
                b,
                format!("axis {axis} of input {position} has size {{}}, and needs {{}}"),
                &[own, size],
            );
        }
        Ok(tensor.reshape(b, sizes))
    }

    /// The one element of an input, if that is given.
    pub fn optional_scalar(&self, b: &mut Builder, position: usize) -> Option<Num> {
        Some(self.optional(position)?.only(b))
    }

    pub fn scalar(&self, b: &mut Builder, position: usize) -> Result<Num> {
        Ok(self.input(position)?.only(b))
    }

    /// The `i64` elements of an input such as a shape. Their number has to be known, or else is checked to be `length`.
    pub fn list(&self, b: &mut Builder, position: usize, length: Option<usize>) -> Result<Values> {
        let tensor = self.input(position)?;
        let sizes = tensor.sizes(b);
        let Some(length) = static_count(b, &sizes).or(length) else {
            return Err(Diagnostic::error(format!(
                "the length of input {position} is not known before the model runs"
            ))
            .help("ranks are fixed at compile time: declare the shape of this input or of the node's output"));
        };
        ensure!(length <= self.def.outputs.len().max(2 * MAX_RANK), "input {position} is too long: {length} elements");
        Ok(tensor.list(b, length).into_iter().map(|element| element.index(b)).collect())
    }

    /// A list that older opsets have as an attribute and newer ones as an input.
    pub fn moved_list(
        &self,
        b: &mut Builder,
        name: &str,
        position: usize,
        length: Option<usize>,
    ) -> Result<Option<Values>> {
        if let Some(values) = self.attr::<&[i64]>(name)? {
            return Ok(Some(indices(b, values)));
        }
        self.optional(position).map(|_| self.list(b, position, length)).transpose()
    }

    pub fn output_count(&self) -> usize {
        self.def.outputs.len()
    }

    pub fn wants(&self, output: usize) -> bool {
        self.def.outputs.get(output).is_some_and(|name| !name.is_empty())
    }

    pub fn declared_shape(&self, output: usize) -> Option<&'a [Extent]> {
        self.graph.declared_shape(self.def.outputs.get(output)?)
    }

    pub fn declared_rank(&self, output: usize) -> Option<usize> {
        self.declared_shape(output).map(<[_]>::len).filter(|&rank| rank <= MAX_RANK)
    }

    pub fn attr<T: FromAttribute<'a>>(&self, name: &str) -> Result<Option<T>> {
        let wrong_kind = || Diagnostic::error(format!("attribute `{name}` has to be {}", T::KIND));
        self.read(name).map(|(_, attribute, _)| T::from_attribute(attribute).ok_or_else(wrong_kind)).transpose()
    }

    pub fn attr_or<T: FromAttribute<'a>>(&self, name: &str, default: T) -> Result<T> {
        Ok(self.attr(name)?.unwrap_or(default))
    }

    pub fn required<T: FromAttribute<'a>>(&self, name: &str) -> Result<T> {
        self.attr(name)?.ok_or_else(|| Diagnostic::error(format!("attribute `{name}` is missing")))
    }

    /// An integer attribute from 1 to 2^31. It is required unless it has a default.
    pub fn positive(&self, name: &str, default: Option<i64>) -> Result<i64> {
        let value = default.map_or_else(|| self.required(name), |default| self.attr_or(name, default))?;
        ensure!((1..=1 << 31).contains(&value), "attribute `{name}` is {value}, and has to be from 1 to 2^31");
        Ok(value)
    }

    /// A text attribute that is one of `choices`. The first is the default.
    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<T> {
        let text = self.attr_or(name, choices[0].0)?;
        choices.iter().find(|(choice, _)| *choice == text).map(|&(_, value)| value).ok_or_else(|| {
            let names: Vec<&str> = choices.iter().map(|&(choice, _)| choice).collect();
            Diagnostic::error(format!("attribute `{name}` is {text:?}, and has to be one of {}", names.join(", ")))
        })
    }

    /// The attribute `axis`, for a tensor of this rank.
    pub fn axis(&self, default: i64, rank: usize) -> Result<usize> {
        normalize_axis(self.attr_or("axis", default)?, rank)
    }

    /// An attribute that names an element type. The type 0 is none.
    pub fn dtype(&self, name: &str) -> Result<Option<DType>> {
        self.attr(name)?.filter(|&code| code != 0).map(data_type).transpose()
    }

    pub fn optional_subgraph(&self, name: &str) -> Result<Option<Subgraph<'a>>> {
        let found = self.attr::<&Graph>(name)?.zip(self.read(name));
        Ok(found.map(|(graph, (_, _, home))| Subgraph { graph, home, caller: self.scope }))
    }

    pub fn subgraph(&self, name: &str) -> Result<Subgraph<'a>> {
        self.optional_subgraph(name)?.ok_or_else(|| Diagnostic::error(format!("attribute `{name}` is missing")))
    }

    /// The error with which a node asks to be imported again for each truth of `condition`, with all that follows it.
    pub fn fork(&self, condition: Value) -> Diagnostic {
        self.scope.request_fork(condition);
        ranks_differ()
    }

    /// Accepts attributes that have no effect on the result.
    pub fn ignore(&self, names: &[&str]) {
        for name in names {
            self.read(name);
        }
    }

    /// An attribute that nothing read might have changed the result.
    pub fn check_attributes_read(&self) -> Result<()> {
        for ((name, ..), is_read) in &self.attributes {
            ensure!(is_read.get(), "attribute {name:?} is not supported");
        }
        Ok(())
    }

    fn read(&self, name: &str) -> Option<Bound<'a>> {
        let (bound, is_read) = self.attributes.iter().find(|((given, ..), _)| *given == name)?;
        is_read.set(true);
        Some(*bound)
    }
}

/// The one element type of all `tensors`.
pub fn same_type(tensors: &[Tensor]) -> Result<DType> {
    let dtype = tensors[0].dtype;
    for other in tensors {
        ensure!(other.dtype == dtype, "the inputs need one type, and have {} and {}", dtype.name(), other.dtype.name());
    }
    Ok(dtype)
}

pub trait FromAttribute<'a>: Sized {
    const KIND: &'static str;

    fn from_attribute(attribute: &'a Attribute) -> Option<Self>;
}

macro_rules! attribute_kinds {
    ($($ty:ty, $kind:literal: $($pattern:pat $(if $guard:expr)? => $value:expr),+;)*) => {
        $(impl<'a> FromAttribute<'a> for $ty {
            const KIND: &'static str = $kind;

            fn from_attribute(attribute: &'a Attribute) -> Option<Self> {
                match attribute {
                    $($pattern $(if $guard)? => Some($value),)+
                    _ => None,
                }
            }
        })*
    };
}

// In MLIR text, an empty list has no element type.
attribute_kinds! {
    i64, "an integer": Attribute::Int(value) => *value;
    bool, "an integer": Attribute::Int(value) => *value != 0;
    f32, "a float": Attribute::Float(value) => *value;
    &'a str, "a string": Attribute::Text(text) => text;
    &'a [i64], "a list of integers": Attribute::Ints(values) => values;
    &'a [f32], "a list of floats": Attribute::Floats(values) => values, Attribute::Ints(none) if none.is_empty() => &[];
    &'a [String], "a list of strings": Attribute::Texts(texts) => texts, Attribute::Ints(none) if none.is_empty() => &[];
    &'a Literal, "a tensor": Attribute::Tensor(literal) => literal;
    &'a Graph, "a graph": Attribute::Graph(graph) => graph;
}
