//! Finds or makes the operands that recipes need.

use isobit_ir::DType;

use super::sizes::{Dim, Rule};
use super::types::{Kind, MAX_RANK, Shape, Ty, Val};
use super::{Generator, Language};
use crate::dice::Dice;
use crate::draw;
use crate::program::join;

pub fn any_element(dice: &mut Dice) -> DType {
    use DType::*;
    dice.weighted(&[(10, F32), (3, F64), (1, F16), (1, BF16), (1, Bool), (2, I8), (1, I16), (4, I32), (3, I64)])
}

impl Generator {
    pub fn element(&mut self) -> DType {
        let element = if self.dice.percent(65) { self.favourite } else { any_element(&mut self.dice) };
        // IREE's tools exchange .npy files, which have no bf16.
        if element == DType::BF16 && self.language == Language::Iree { DType::F16 } else { element }
    }

    /// A type to accumulate in. Compilers differ in where they round sums of halves.
    pub fn accumulator(&mut self, element: DType) -> DType {
        let is_half = matches!(element, DType::F16 | DType::BF16);
        match element {
            _ if is_half && (self.language.is_portable() || self.dice.percent(50)) => DType::F32,
            DType::Bool | DType::I8 if self.dice.percent(60) => self.dice.pick(&[DType::I32, DType::I64]),
            _ => element,
        }
    }

    /// A dimension that an input can have.
    pub fn dim(&mut self) -> Dim {
        let mut known: Vec<Dim> = self.visible(|_| true).iter().flat_map(|value| value.ty.shape).collect();
        known.retain(|&dim| self.sizes.is_known(dim));
        if !known.is_empty() && self.dice.percent(35) {
            return self.dice.pick(&known);
        }
        if !self.dice.percent(self.static_percent) {
            return self.sizes.dynamic(Rule::Free);
        }
        let size = match self.dice.below(100) {
            0..3 => draw::large_size(&mut self.dice),
            3..30 => self.dice.between(1, 4),
            _ => draw::small_size(&mut self.dice),
        };
        // Upstream's verifier rejects any slice of an axis that is statically empty.
        Dim::Fixed(size.max(self.language.is_portable().into()))
    }

    pub fn shape(&mut self, least_rank: usize, most_rank: usize) -> Shape {
        let rank = self.dice.weighted(&[(1, 0), (8, 1), (10, 2), (4, 3), (1, 4), (1, 5)]);
        (0..rank.clamp(least_rank, most_rank)).map(|_| self.dim()).collect()
    }

    /// A tensor whose rank is in this range: most often the newest one.
    pub fn tensor(&mut self, least_rank: usize, most_rank: usize) -> Val {
        let fitting = self.visible(|ty| ty.kind == Kind::Tensor && (least_rank..=most_rank).contains(&ty.rank()));
        self.dice.recent(&fitting).filter(|_| self.dice.percent(93)).unwrap_or_else(|| {
            let ty = Ty::tensor(self.element(), &self.shape(least_rank, most_rank));
            self.input(ty, None)
        })
    }

    pub fn any_tensor(&mut self) -> Val {
        self.tensor(0, MAX_RANK)
    }

    /// A tensor of rank 1 or more and one of its axes: most often the last.
    pub fn tensor_and_axis(&mut self) -> (Val, usize) {
        let tensor = self.tensor(1, MAX_RANK);
        let last = tensor.ty.rank() - 1;
        (tensor, if self.dice.percent(40) { last } else { self.dice.between(0, last) })
    }

    /// A tensor of this shape, with elements of any type.
    pub fn shaped(&mut self, shape: &[Dim]) -> Val {
        let fitting = self.visible(|ty| ty.kind == Kind::Tensor && ty.shape[..] == *shape);
        self.dice.recent(&fitting).filter(|_| self.dice.percent(65)).unwrap_or_else(|| {
            let ty = Ty::tensor(self.element(), shape);
            self.fresh(ty)
        })
    }

    pub fn like(&mut self, ty: Ty) -> Val {
        let fitting = self.visible(|other| *other == ty);
        self.dice.recent(&fitting).filter(|_| self.dice.percent(70)).unwrap_or_else(|| self.fresh(ty))
    }

    /// An input, a constant or a computed pattern.
    pub fn fresh(&mut self, ty: Ty) -> Val {
        let count = ty.shape.iter().map(|&dim| if let Dim::Fixed(size) = dim { Some(size) } else { None });
        if let Some(count @ 1..=1200) = count.product()
            && self.dice.percent(if count <= 40 { 25 } else { 12 })
        {
            return self.literal_tensor(ty, count);
        }
        if ty.shape.iter().all(|&dim| self.sizes.is_known(dim)) && self.dice.percent(90) {
            return self.input(ty, None);
        }
        self.tabulate(ty, |g, indices| {
            let leaves: Vec<Val> = indices.iter().map(|&index| g.convert(index, ty.element)).collect();
            g.expression(ty.element, &leaves)
        })
    }

    /// A constant of a static shape with `count` elements.
    pub fn literal_tensor(&mut self, ty: Ty, count: usize) -> Val {
        let elements: Vec<String> = (0..count).map(|_| self.literal(ty.element)).collect();
        let nested = ty.shape.iter().rev().fold(elements, |items, dim| {
            let Dim::Fixed(size) = *dim else { unreachable!("the shape is static") };
            items.chunks(size).map(|row| format!("[{}]", join(row))).collect()
        });
        self.op(ty, format!("arith.constant dense<{}> : {ty}", nested[0]))
    }

    /// A scalar from outside the op being built.
    pub fn scalar(&mut self, element: DType) -> Val {
        let offered = self.visible(|ty| matches!(ty.kind, Kind::Scalar | Kind::Index));
        match self.dice.recent(&offered) {
            Some(scalar) if self.dice.percent(60) => self.convert(scalar, element),
            _ if self.language != Language::Iree && self.dice.percent(12) => self.input(Ty::scalar(element), None),
            _ => self.constant(element),
        }
    }

    /// A tensor whose elements are all about to be written.
    pub fn empty(&mut self, ty: Ty) -> Val {
        let sizes = self.dynamic_sizes(ty);
        self.reusable(ty, format!("tensor.empty({sizes}) : {ty}"))
    }

    /// Like [`Generator::empty`], or a tensor that may have other uses and so must not be overwritten.
    pub fn destination(&mut self, ty: Ty) -> Val {
        let fitting = self.visible(|other| *other == ty);
        self.dice.recent(&fitting).filter(|_| self.dice.percent(30)).unwrap_or_else(|| self.empty(ty))
    }

    pub fn filled(&mut self, ty: Ty, value: Val) -> Val {
        if self.dice.percent(10) {
            let sizes =
                Some(self.dynamic_sizes(ty)).filter(|sizes| !sizes.is_empty()).map(|sizes| format!("[{sizes}]"));
            return self.op(ty, format!("tensor.splat {value}{} : {ty}", sizes.unwrap_or_default()));
        }
        let empty = self.empty(ty);
        self.op(ty, format!("linalg.fill ins({value:#}) outs({empty:#}) -> {ty}"))
    }

    /// The start of a sum.
    pub fn initial(&mut self, ty: Ty) -> Val {
        match self.dice.below(10) {
            0..2 => self.like(ty),
            2 if !self.language.is_portable() => self.empty(ty),
            _ => {
                let value = if self.dice.percent(70) { self.number(ty.element, 0.0) } else { self.scalar(ty.element) };
                self.filled(ty, value)
            }
        }
    }

    /// `tensor` with elements of this type.
    pub fn converted(&mut self, tensor: Val, element: DType) -> Val {
        if tensor.ty.element == element {
            return tensor;
        }
        self.map(tensor.ty.with_element(element), &[tensor], |g, operands| g.convert(operands[0], element))
    }

    /// `tensor`, converted if need be to one of these types.
    pub fn restricted(&mut self, tensor: Val, elements: &[DType]) -> Val {
        let element = if elements.contains(&tensor.ty.element) { tensor.ty.element } else { self.dice.pick(elements) };
        self.converted(tensor, element)
    }

    /// Integers that are in range for `range`, unless that is empty or the call is spoiled on purpose.
    pub fn indices(&mut self, shape: &[Dim], range: Dim) -> Val {
        let ty = Ty::tensor(self.dice.pick(&[DType::I32, DType::I64]), shape);
        if shape.iter().chain([&range]).all(|&dim| self.sizes.is_known(dim)) && self.dice.percent(70) {
            return self.input(ty, Some(range));
        }
        let source = self.shaped(shape);
        self.map(ty, &[source], |g, operands| {
            let index = g.wrap_index(operands[0], range);
            g.convert(index, ty.element)
        })
    }

    /// Any scalar, as an index into `range`.
    pub fn wrap_index(&mut self, scalar: Val, range: Dim) -> Val {
        let (size, one) = (self.size(range), self.index(1));
        let divisor = self.apply("arith.maxui", &[size, one]);
        let (integer, divisor) = (self.convert(scalar, DType::I64), self.convert(divisor, DType::I64));
        let wrapped = self.apply("arith.remui", &[integer, divisor]);
        self.as_index(wrapped)
    }

    pub fn as_index(&mut self, integer: Val) -> Val {
        self.op(Ty::index(), format!("arith.index_cast {integer:#} to index"))
    }

    pub fn extract(&mut self, tensor: Val, indices: &[Val]) -> Val {
        let name = if tensor.ty.kind == Kind::Tensor { "tensor.extract" } else { "memref.load" };
        self.op(Ty::scalar(tensor.ty.element), format!("{name} {tensor}[{}] : {}", join(indices), tensor.ty))
    }

    pub fn insert(&mut self, tensor: Val, element: Val, indices: &[Val]) -> Val {
        self.op(tensor.ty, format!("tensor.insert {element} into {tensor}[{}] : {}", join(indices), tensor.ty))
    }
}
