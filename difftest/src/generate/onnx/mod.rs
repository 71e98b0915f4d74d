//! Recipes for ONNX graphs, written as `torch.operator` text.

mod compute;
mod layers;
mod movement;

use isobit_ir::DType;

use super::Generator;
use super::sizes::{Dim, Rule};
use super::types::{Kind, MAX_RANK, Ty, Val, types};
use crate::program::join;

pub const ATTRIBUTES: &str = " attributes {torch.onnx_meta.opset_version = 21 : si64}";

/// ONNX Runtime has kernels of nearly every op for the first few of each list.
const ANY: &[DType] = &[DType::F32, DType::I64, DType::I32, DType::Bool, DType::F64, DType::F16, DType::I8, DType::U8];
const NUMBERS: &[DType] =
    &[DType::F32, DType::I64, DType::I32, DType::F64, DType::F16, DType::BF16, DType::I8, DType::U8];
const FLOATS: &[DType] = &[DType::F32, DType::F64, DType::F16, DType::BF16];

fn torch(element: DType, shape: &[Dim]) -> Ty {
    Ty { kind: Kind::Torch, ..Ty::tensor(element, shape) }
}

fn int(name: &str, value: impl std::fmt::Display) -> String {
    format!("torch.onnx.{name} = {value} : si64")
}

fn ints(name: &str, values: &[usize]) -> String {
    format!("torch.onnx.{name} = [{}]", join(values.iter().map(|value| format!("{value} : si64"))))
}

fn text(name: &str, value: &str) -> String {
    format!("torch.onnx.{name} = \"{value}\"")
}

fn node_text(name: &str, inputs: &[Val], attributes: &[String], results: &[Ty]) -> String {
    let attributes = if attributes.is_empty() { String::new() } else { format!(" {{{}}}", join(attributes)) };
    format!("torch.operator \"onnx.{name}\"({}){attributes} : ({}) -> ({})", join(inputs), types(inputs), join(results))
}

impl Generator {
    fn node(&mut self, name: &str, inputs: &[Val], attributes: &[String], ty: Ty) -> Val {
        self.nodes(name, inputs, attributes, &[ty])[0]
    }

    fn nodes(&mut self, name: &str, inputs: &[Val], attributes: &[String], results: &[Ty]) -> Vec<Val> {
        self.charge(&results[0].shape, 4);
        self.statement(results, node_text(name, inputs, attributes, results), Vec::new())
    }

    fn onnx_constant(&mut self, element: DType, shape: &[usize], literal: String) -> Val {
        let sign = if element.is_float() || element.is_unsigned() { "" } else { "s" };
        let sizes: String = shape.iter().map(|size| format!("{size}x")).collect();
        let value = format!("torch.onnx.value = dense<{literal}> : tensor<{sizes}{sign}{}>", element.name());
        let constant = self.node(
            "Constant",
            &[],
            &[value],
            torch(element, &shape.iter().map(|&size| Dim::Fixed(size)).collect::<Vec<_>>()),
        );
        self.guard(constant)
    }

    fn onnx_number(&mut self, element: DType, value: f64) -> Val {
        self.onnx_constant(element, &[], super::scalars::spell(element, value))
    }

    fn onnx_list(&mut self, values: impl IntoIterator<Item = i64>) -> Val {
        let values: Vec<i64> = values.into_iter().collect();
        self.onnx_constant(DType::I64, &[values.len()], format!("[{}]", join(&values)))
    }

    /// An axis, counted from either end.
    fn onnx_axis(&mut self, axis: usize, rank: usize) -> i64 {
        axis as i64 - if self.dice.percent(30) { rank as i64 } else { 0 }
    }

    fn onnx_element(&mut self, elements: &[DType]) -> DType {
        let elements = self.usable(elements);
        if self.dice.percent(50) { elements[0] } else { self.dice.pick(&elements) }
    }

    fn usable(&self, elements: &[DType]) -> Vec<DType> {
        let is_usable = |element: &DType| !self.language.is_portable() || ANY[..4].contains(element);
        elements.iter().copied().filter(is_usable).collect()
    }

    /// A tensor whose rank is in this range and whose type is one of these.
    fn onnx_tensor(&mut self, least_rank: usize, most_rank: usize, elements: &[DType]) -> Val {
        let fitting = self.visible(|ty| (least_rank..=most_rank).contains(&ty.rank()));
        let element = self.onnx_element(elements);
        match self.dice.recent(&fitting).filter(|_| self.dice.percent(93)) {
            Some(tensor) if self.usable(elements).contains(&tensor.ty.element) => tensor,
            Some(tensor) => self.onnx_cast(tensor, element),
            None => {
                let ty = torch(element, &self.shape(least_rank, most_rank));
                self.input(ty, None)
            }
        }
    }

    fn onnx_tensor_and_axis(&mut self, elements: &[DType]) -> (Val, usize) {
        let tensor = self.onnx_tensor(1, MAX_RANK, elements);
        (tensor, self.dice.below(tensor.ty.rank()))
    }

    /// `None` if the type has a size that no input can have, and nothing of that type is at hand.
    fn onnx_like(&mut self, ty: Ty) -> Option<Val> {
        let (fitting, is_known) =
            (self.visible(|other| *other == ty), ty.shape.iter().all(|&dim| self.sizes.is_known(dim)));
        let existing = self.dice.recent(&fitting).filter(|_| !is_known || self.dice.percent(50));
        existing.or_else(|| is_known.then(|| self.input(ty, None)))
    }

    /// A tensor that broadcasts to `ty`, perhaps through a size that is 1 only at run time.
    fn onnx_partner(&mut self, ty: Ty) -> Val {
        let hidden_one = self.sizes.dynamic(Rule::Sum(Dim::Fixed(1), Dim::Fixed(0)));
        let skipped = if self.dice.percent(30) { self.dice.between(0, ty.rank()) } else { 0 };
        let choose = |&dim: &Dim| {
            self.dice.weighted(&[
                (8, dim),
                (1, Dim::Fixed(1)),
                (1, if dim == Dim::Fixed(1) { dim } else { hidden_one }),
            ])
        };
        let shape: Vec<Dim> = ty.shape[skipped..].iter().map(choose).collect();
        self.onnx_like(ty.with_shape(&shape)).unwrap_or_else(|| self.onnx_number(ty.element, 3.0))
    }

    fn onnx_cast(&mut self, mut tensor: Val, to: DType) -> Val {
        if self.language.is_portable() && tensor.ty.element.is_float() && !to.is_float() {
            let bounds = [-100.0, 100.0].map(|bound| self.onnx_number(tensor.ty.element, bound));
            tensor = self.node("Clip", &[tensor, bounds[0], bounds[1]], &[], tensor.ty);
            self.guard(tensor);
        }
        use DType::*;
        let codes = [(F32, 1), (U8, 2), (I8, 3), (I32, 6), (I64, 7), (Bool, 9), (F16, 10), (F64, 11), (BF16, 16)];
        let (_, code) = codes.into_iter().find(|&(element, _)| element == to).expect("recipes use only these types");
        self.node("Cast", &[tensor], &[int("to", code)], tensor.ty.with_element(to))
    }
}
