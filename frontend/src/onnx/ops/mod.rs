//! The importers of the operators, in tables by family.

mod attention;
mod axes;
mod cast;
mod control;
mod einsum;
mod elementwise;
mod features;
mod gather;
mod generators;
mod iterate;
mod linear;
mod loss;
mod normalization;
mod packing;
mod quantized;
mod random;
mod ranking;
mod recurrent;
mod reduction;
mod resize;
mod sampling;
mod scatter;
mod selection;
mod sequence;
mod shape;
mod signal;
mod slicing;
mod window;

use std::sync::LazyLock;

use isobit_ir::{Builder, DType};
use rustc_hash::FxHashMap;

use super::Result;
use super::datum::Datum;
use super::node::{Node, same_type};
use crate::tensor::{Expr, Num, Tensor, map};

const FAMILIES: &[Table] = &[
    attention::OPS,
    cast::OPS,
    control::OPS,
    einsum::OPS,
    elementwise::OPS,
    features::OPS,
    gather::OPS,
    generators::OPS,
    linear::OPS,
    loss::OPS,
    normalization::OPS,
    packing::OPS,
    quantized::OPS,
    random::OPS,
    ranking::OPS,
    recurrent::OPS,
    reduction::OPS,
    resize::OPS,
    sampling::OPS,
    scatter::OPS,
    selection::OPS,
    sequence::OPS,
    shape::OPS,
    signal::OPS,
    slicing::OPS,
    window::OPS,
];

type Table = &'static [(&'static str, Import)];

#[derive(Clone, Copy)]
pub enum Import {
    /// A function of each element, with the input's type.
    Unary(fn(Num) -> Expr),
    /// The same, with float attributes of these names and defaults.
    Tuned(&'static [(&'static str, f32)], fn(Num, &[f32]) -> Expr),
    /// A function of two elements that broadcast, with the inputs' type.
    Binary(fn(Num, Num) -> Expr),
    /// The same, with a boolean result.
    Comparison(fn(Num, Num) -> Expr),
    /// From tensors to a tensor.
    One(fn(&mut Builder, &Node) -> Result<Tensor>),
    Many(fn(&mut Builder, &Node) -> Result<Vec<Tensor>>),
    /// An op that may take or give sequences and optionals.
    General(fn(&mut Builder, &Node) -> Result<Vec<Datum>>),
}

pub fn find(op: &str) -> Option<Import> {
    static BY_NAME: LazyLock<FxHashMap<&str, Import>> =
        LazyLock::new(|| FAMILIES.iter().copied().flatten().copied().collect());
    BY_NAME.get(op).copied()
}

/// The name of every operator that can be imported, with its domain in front unless that is the standard one.
pub fn onnx_operators() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().copied().flatten().map(|&(name, _)| name)
}

pub fn why_missing(op: &str) -> &'static str {
    match op {
        "RegexFullMatch" | "StringConcat" | "StringNormalizer" | "StringSplit" => "strings are out of scope",
        "ImageDecoder" => "decoding images is out of scope",
        _ => "not supported",
    }
}

impl Import {
    pub fn apply(self, b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
        let has_sequence = node.data.iter().any(|datum| matches!(datum, Datum::Sequence(_)));
        ensure!(
            !has_sequence || matches!(self, Import::General(_)),
            "the inputs have to be tensors, and one is a sequence"
        );
        let output = match self {
            Import::Unary(element) => unary(b, node, element)?,
            Import::Tuned(attributes, element) => {
                let values = attributes.iter().map(|&(name, default)| node.attr_or(name, default));
                let values = values.collect::<Result<Vec<f32>>>()?;
                unary(b, node, |x| element(x, &values))?
            }
            Import::Binary(element) => binary(b, node, None, element)?,
            Import::Comparison(element) => binary(b, node, Some(DType::Bool), element)?,
            Import::One(import) => import(b, node)?,
            Import::Many(import) => return Ok(import(b, node)?.into_iter().map(Datum::Tensor).collect()),
            Import::General(import) => return import(b, node),
        };
        Ok(vec![Datum::Tensor(output)])
    }
}

fn unary(b: &mut Builder, node: &Node, element: impl Fn(Num) -> Expr) -> Result<Tensor> {
    let x = node.input(0)?;
    Ok(map(b, x.dtype, [x], |_, [x]| element(x)))
}

fn binary(b: &mut Builder, node: &Node, dtype: Option<DType>, element: impl Fn(Num, Num) -> Expr) -> Result<Tensor> {
    let inputs = node.inputs()?;
    Ok(map(b, dtype.unwrap_or(same_type(&inputs)?), inputs, |_, [x, y]| element(x, y)))
}
