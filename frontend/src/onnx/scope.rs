//! Walks graphs: names, nested scopes and calls of the model's own functions.

use std::cell::Cell;

use isobit_ir::{Builder, Diagnostic, Value};
use rustc_hash::FxHashMap;

use super::branch::choose;
use super::datum::Datum;
use super::model::{Attribute, Graph, Model, NodeDef};
use super::node::Node;
use super::{Result, ops};
use crate::tensor::check_rank;

/// How deep graphs and calls may nest.
const MAX_DEPTH: usize = 48;
/// Calls are inlined and loop bodies are imported more than once, so a small file can stand for any number of nodes.
const MAX_NODES: usize = 1 << 20;
/// The same for the instructions that nodes become, beyond an allowance for each node that the file spells out.
const MAX_INSTS: usize = 1 << 21;
const INSTS_PER_NODE: usize = 1 << 8;

pub struct Context<'a> {
    model: &'a Model,
    nodes_left: Cell<usize>,
    max_insts: usize,
    /// The condition that the ranks of the last node's outputs depend on, if that is why it failed.
    fork: Cell<Option<Value>>,
}

/// An attribute, with the scope that the names in a graph attribute refer to.
pub type Bound<'a> = (&'a str, &'a Attribute, &'a Scope<'a>);

#[derive(Clone)]
pub struct Scope<'a> {
    context: &'a Context<'a>,
    parent: Option<&'a Scope<'a>>,
    values: FxHashMap<&'a str, Datum>,
    /// The attributes of the enclosing function's call.
    arguments: &'a [Bound<'a>],
    pub opset: i64,
    depth: usize,
}

impl<'a> Context<'a> {
    /// For importing `model` into what `b` has built so far.
    pub fn new(b: &Builder, model: &'a Model) -> Context<'a> {
        let max_insts = b.insts.len() + MAX_INSTS + INSTS_PER_NODE * model.graph.node_count();
        Context { model, nodes_left: Cell::new(MAX_NODES), max_insts, fork: Cell::new(None) }
    }
}

impl<'a> Scope<'a> {
    pub fn root(context: &'a Context<'a>) -> Scope<'a> {
        let opset = context.model.opset;
        Scope { context, parent: None, values: FxHashMap::default(), arguments: &[], opset, depth: 0 }
    }

    /// Imports a graph that sees this scope's names, from a node in the scope `caller`.
    pub fn import_nested(
        &self,
        b: &mut Builder,
        graph: &Graph,
        inputs: Vec<Datum>,
        caller: &Scope,
    ) -> Result<Vec<Datum>> {
        let (wanted, given) = (graph.inputs.len(), inputs.len());
        ensure!(wanted == given, "the subgraph has {wanted} inputs, and is given {given}");
        let inner = Scope { parent: Some(self), values: FxHashMap::default(), depth: caller.depth + 1, ..*self };
        inner.import(b, graph, graph.inputs.iter().map(String::as_str).zip(inputs).collect())
    }

    /// Imports the nodes of `graph` into this scope, and gives its outputs.
    pub fn import(mut self, b: &mut Builder, graph: &'a Graph, inputs: Vec<(&'a str, Datum)>) -> Result<Vec<Datum>> {
        let outer_location = b.location;
        for (name, literal) in &graph.constants {
            self.values.insert(name, Datum::Tensor(literal.build(b)?));
        }
        self.values.extend(inputs);
        let outputs = self.import_nodes(b, graph, &execution_order(graph));
        b.location = outer_location;
        outputs
    }

    fn import_nodes(mut self, b: &mut Builder, graph: &'a Graph, order: &[usize]) -> Result<Vec<Datum>> {
        ensure!(self.depth <= MAX_DEPTH, "graphs and function calls nest more than {MAX_DEPTH} deep");
        let depth = b.depth();
        for (done, &position) in order.iter().enumerate() {
            let node = &graph.nodes[position];
            b.location = node.location;
            let outputs = self.node(b, graph, node).map_err(|mut error| {
                if error.labels.is_empty() {
                    error.message = format!("{}: {}", node.op.escape_debug(), error.message);
                }
                error.or_at(node.location)
            });
            let can_fork = |&condition: &Value| outputs.is_err() && b.depth() == depth && b.is_visible(condition);
            if let Some(condition) = self.context.fork.take().filter(can_fork) {
                let ranks: Vec<_> =
                    graph.outputs.iter().map(|name| graph.declared_shape(name).map(<[_]>::len)).collect();
                let rest = Scope { depth: self.depth + 1, ..self };
                let chosen = choose(b, condition, &ranks, &|b, _| rest.clone().import_nodes(b, graph, &order[done..]));
                // If the graph's own outputs differ too, what follows it in the graph around it may make them agree.
                return chosen?.map_or_else(|| outputs.inspect_err(|_| rest.request_fork(condition)), Ok);
            }
            self.values.extend(node.outputs.iter().map(String::as_str).zip(outputs?));
        }
        graph.outputs.iter().map(|name| self.lookup(name).map_err(|error| error.at(graph.location))).collect()
    }

    pub fn request_fork(&self, condition: Value) {
        self.context.fork.set(Some(condition));
    }

    fn node(&self, b: &mut Builder, graph: &Graph, def: &NodeDef) -> Result<Vec<Datum>> {
        let nodes_left = self.context.nodes_left.get();
        ensure!(nodes_left > 0, "the model expands to more than {MAX_NODES} nodes");
        let max_insts = self.context.max_insts;
        ensure!(b.insts.len() <= max_insts, "the model expands to more than {max_insts} instructions");
        self.context.nodes_left.set(nodes_left - 1);
        let inputs = def.inputs.iter().map(|name| self.lookup(name)).collect::<Result<Vec<_>>>()?;
        let attributes = def.attributes.iter().filter_map(|(name, attribute)| self.bind(name, attribute)).collect();
        let outputs = match ops::find(&def.op) {
            Some(import) => {
                let node = Node::new(def, graph, self, inputs, attributes);
                let outputs = import.apply(b, &node)?;
                node.check_attributes_read()?;
                outputs
            }
            None => self.call(b, def, inputs, attributes)?,
        };
        let (made, extra) = (outputs.len(), def.outputs.get(outputs.len()..).unwrap_or_default());
        ensure!(extra.iter().all(String::is_empty), "the node names {} outputs, and has {made}", def.outputs.len());
        outputs.iter().filter_map(Datum::tensor).try_for_each(|tensor| check_rank(tensor.rank(b)))?;
        Ok(outputs)
    }

    /// A reference to an attribute that the call left out is left out too.
    fn bind<'s>(&'s self, name: &'s str, attribute: &'s Attribute) -> Option<Bound<'s>> {
        let Attribute::Reference(target) = attribute else { return Some((name, attribute, self)) };
        self.arguments.iter().find(|(given, ..)| given == target).map(|&(_, attribute, scope)| (name, attribute, scope))
    }

    fn call(&self, b: &mut Builder, def: &NodeDef, inputs: Vec<Datum>, given: Vec<Bound>) -> Result<Vec<Datum>> {
        let function = self.context.model.functions.get(&def.op);
        let function = function.ok_or_else(|| Diagnostic::error("the operator is not supported"))?;
        let names = &function.body.inputs;
        ensure!(inputs.len() <= names.len(), "the function has {} inputs, and is given {}", names.len(), inputs.len());
        let defaults = function.defaults.iter().map(|(name, attribute)| (name.as_str(), attribute, self));
        let arguments: Vec<Bound> = given.into_iter().chain(defaults).collect();
        let callee =
            Scope { arguments: &arguments, opset: function.opset, depth: self.depth + 1, ..Scope::root(self.context) };
        let inputs = inputs.into_iter().chain(std::iter::repeat(Datum::Absent));
        callee.import(b, &function.body, names.iter().map(String::as_str).zip(inputs).collect())
    }

    fn lookup(&self, name: &str) -> Result<Datum> {
        if name.is_empty() {
            return Ok(Datum::Absent);
        }
        let found = std::iter::successors(Some(self), |scope| scope.parent).find_map(|scope| scope.values.get(name));
        found.cloned().ok_or_else(|| Diagnostic::error(format!("nothing before this defines {name:?}")))
    }
}

/// The nodes in their own order, except that each comes after those whose outputs it takes. The standard asks for
/// sorted nodes, but tools that edit models often append theirs.
fn execution_order(graph: &Graph) -> Vec<usize> {
    let outputs = graph.nodes.iter().enumerate().flat_map(|(at, node)| node.outputs.iter().map(move |name| (name, at)));
    let makers: FxHashMap<&String, usize> = outputs.filter(|(name, _)| !name.is_empty()).collect();
    let (mut order, mut is_seen) = (Vec::new(), vec![false; graph.nodes.len()]);
    let mut pending: Vec<(usize, bool)> = (0..graph.nodes.len()).rev().map(|at| (at, false)).collect();
    while let Some((at, is_ready)) = pending.pop() {
        if is_ready {
            order.push(at);
        } else if !std::mem::replace(&mut is_seen[at], true) {
            pending.push((at, true));
            pending.extend(graph.nodes[at].inputs.iter().filter_map(|name| Some((*makers.get(name)?, false))));
        }
    }
    order
}
