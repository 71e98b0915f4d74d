//! Recipes that move elements: reshapes, slices, pads and joins.

use super::Generator;
use super::sizes::{Dim, Rule};
use super::types::{Kind, MAX_RANK, Ty, Val, select, types};
use crate::program::join;

/// Two windows of one shape in a tensor, which often overlap.
pub struct Windows {
    pub shape: Vec<Dim>,
    /// `[offsets] [sizes] [strides]`.
    pub places: [String; 2],
}

impl Generator {
    /// With `all_dynamic`, offsets and strides are values even where they are known.
    pub fn windows(&mut self, shape: &[Dim], all_dynamic: bool) -> Windows {
        let (mut dims, mut offsets, mut strides) = (Vec::new(), [Vec::new(), Vec::new()], Vec::new());
        for &dim in shape {
            let (size, shift, stride) = self.window(dim);
            let mut spell = |dim: Dim| if all_dynamic { self.size(dim).to_string() } else { self.size_text(dim) };
            let both = [spell(Dim::Fixed(0)), spell(shift)];
            strides.push(spell(Dim::Fixed(stride)));
            let first = self.dice.below(2);
            offsets[0].push(both[first].clone());
            offsets[1].push(both[1 - first].clone());
            dims.push(size);
        }
        let sizes = join(dims.iter().map(|&dim| self.size_text(dim)));
        Windows {
            shape: dims,
            places: offsets.map(|offsets| format!("[{}] [{sizes}] [{}]", join(offsets), join(&strides))),
        }
    }

    /// A size, an offset and a stride that stay inside `dim`.
    fn window(&mut self, dim: Dim) -> (Dim, Dim, usize) {
        if dim == Dim::Fixed(0) || self.dice.percent(35) {
            return (dim, Dim::Fixed(0), 1);
        }
        let (wanted, stride) = (self.dice.pick(&[0, 1, 1, 2, 3, 8]), self.dice.pick(&[1, 1, 1, 2, 3]));
        if let Dim::Fixed(size) = dim {
            let shift = wanted.min(size - 1);
            return (Dim::Fixed((size - shift).div_ceil(stride)), Dim::Fixed(shift), stride);
        }
        let (whole, wanted, two) = (self.size(dim), self.index(wanted), self.index(2));
        let shift = if self.dice.percent(25) {
            self.apply("arith.divui", &[whole, two])
        } else {
            self.apply("arith.minsi", &[whole, wanted])
        };
        let mut size = self.apply("arith.subi", &[whole, shift]);
        if stride > 1 {
            let stride = self.index(stride);
            size = self.apply("arith.ceildivui", &[size, stride]);
        }
        let [size, shift] = [size, shift].map(|value| self.computed_dim(value, dim));
        (size, shift, stride)
    }

    pub fn computed_dim(&mut self, size: Val, bound: Dim) -> Dim {
        let dim = self.sizes.dynamic(Rule::AtMost(bound));
        self.name_size(dim, size);
        dim
    }

    pub fn slice_at(&mut self, tensor: Val, shape: &[Dim], place: &str) -> Val {
        let ty = tensor.ty.with_shape(shape);
        self.op(ty, format!("tensor.extract_slice {tensor}{place} : {} to {ty}", tensor.ty))
    }

    pub fn insert_at(&mut self, part: Val, tensor: Val, place: &str) -> Val {
        self.op(tensor.ty, format!("tensor.insert_slice {part} into {tensor}{place} : {} into {}", part.ty, tensor.ty))
    }

    /// One slice, or the combination of two.
    pub fn slice(&mut self) {
        let tensor = self.tensor(1, MAX_RANK);
        let Windows { shape, places } = self.windows(&tensor.ty.shape, false);
        let mut result = self.slice_at(tensor, &shape, &places[0]);
        if self.dice.percent(40) {
            let other = self.slice_at(tensor, &shape, &places[1]);
            result = self.map(result.ty, &[result, other], |g, elements| g.binary(elements[0], elements[1]));
        }
        self.offer(result);
    }

    /// `tensor` with one window overwritten, most often from another of its own.
    pub fn shifted(&mut self, tensor: Val) -> Val {
        if tensor.ty.rank() == 0 {
            return tensor;
        }
        let Windows { shape, places } = self.windows(&tensor.ty.shape, false);
        let mut part = match self.dice.below(10) {
            0..2 => self.initial(tensor.ty.with_shape(&shape)),
            2..4 => self.slice_at(tensor, &shape, &places[1]),
            _ => self.slice_at(tensor, &shape, &places[0]),
        };
        if self.dice.percent(60) {
            part = self.mapped(part);
        }
        self.insert_at(part, tensor, &places[1])
    }

    pub fn shift(&mut self) {
        let tensor = self.tensor(1, MAX_RANK);
        let result = self.shifted(tensor);
        self.offer(result);
    }

    /// The place of the subtensor at `index` along the first axis.
    pub fn row_place(&mut self, ty: Ty, index: Val) -> String {
        let inner = &ty.shape[1..];
        let sizes: String = inner.iter().map(|&dim| format!(", {}", self.size_text(dim))).collect();
        format!("[{index}{}] [1{sizes}] [1{}]", ", 0".repeat(inner.len()), ", 1".repeat(inner.len()))
    }

    pub fn padded(&mut self, tensor: Val, low: &[usize], high: &[usize]) -> Val {
        let grown =
            (0..low.len()).map(|axis| self.sizes.sum(tensor.ty.shape[axis], Dim::Fixed(low[axis] + high[axis])));
        let ty = tensor.ty.with_shape(&grown.collect::<Vec<_>>());
        let filler = self.scalar(ty.element);
        let body = self.body(&vec![Ty::index(); ty.rank()], &ty.shape, |_, _| vec![filler]);
        let region = body.labelled("tensor.yield");
        let text =
            format!("tensor.pad {tensor} low[{}] high[{}] {region} : {} to {ty}", join(low), join(high), tensor.ty);
        self.statement(&[ty], text, vec![body])[0]
    }

    pub fn pad(&mut self) {
        let tensor = self.tensor(1, MAX_RANK);
        let [low, high] =
            [(); 2].map(|()| (0..tensor.ty.rank()).map(|_| self.dice.pick(&[0, 0, 1, 2, 5])).collect::<Vec<_>>());
        let result = self.padded(tensor, &low, &high);
        self.offer(result);
    }

    pub fn joined(&mut self, parts: &[Val], axis: usize, total: Dim) -> Val {
        let ty = parts[0].ty.with_dim(axis, total);
        self.op(ty, format!("tensor.concat dim({axis}) {} : ({}) -> {ty}", join(parts), types(parts)))
    }

    pub fn concat(&mut self) {
        let (first, axis) = self.tensor_and_axis();
        let (mut parts, mut total) = (vec![first], first.ty.shape[axis]);
        for _ in 0..self.dice.pick(&[1, 1, 2]) {
            let dim = if self.dice.percent(40) { first.ty.shape[axis] } else { self.dim() };
            let position = self.dice.between(0, parts.len());
            parts.insert(position, self.like(first.ty.with_dim(axis, dim)));
            total = self.sizes.sum(total, dim);
        }
        let result = self.joined(&parts, axis, total);
        self.offer(result);
    }

    /// Merges `axis` with the next one.
    pub fn collapse(&mut self, value: Val, axis: usize) -> Val {
        let merged = self.sizes.product(value.ty.shape[axis], value.ty.shape[axis + 1]);
        let ty = value.ty.without_axis(axis).with_dim(axis, merged);
        self.op(
            ty,
            format!("{}.collapse_shape {value} {} : {} into {ty}", dialect(ty), groups(ty.rank(), axis), value.ty),
        )
    }

    /// Splits `axis` in two.
    pub fn expand(&mut self, value: Val, axis: usize, parts: [Dim; 2]) -> Val {
        let shape = [&value.ty.shape[..axis], &parts, &value.ty.shape[axis + 1..]].concat();
        let (ty, groups) = (value.ty.with_shape(&shape), groups(value.ty.rank(), axis));
        let sizes = join(shape.iter().map(|&dim| self.size_text(dim)));
        self.op(
            ty,
            format!("{}.expand_shape {value} {groups} output_shape [{sizes}] : {} into {ty}", dialect(ty), value.ty),
        )
    }

    pub fn merge_axes(&mut self) {
        let tensor = self.tensor(2, MAX_RANK);
        self.name_sizes(tensor);
        let axis = self.dice.below(tensor.ty.rank() - 1);
        let result = self.collapse(tensor, axis);
        self.offer(result);
    }

    pub fn split_axis(&mut self) {
        let mut tensor = self.tensor(1, MAX_RANK - 1);
        let axis = self.dice.below(tensor.ty.rank());
        let dim = tensor.ty.shape[axis];
        let mut parts = match (dim, self.sizes.rule(dim)) {
            (_, Some(Rule::Product(a, b))) if self.sizes.is_known(dim) => [a, b],
            (Dim::Fixed(size), _) => {
                let factor = [4, 3, 2].into_iter().find(|factor| size % factor == 0).unwrap_or(1);
                [Dim::Fixed(size / factor), Dim::Fixed(factor)]
            }
            _ if self.dice.percent(50) => [dim, Dim::Fixed(1)],
            _ => {
                let parts = [dim, self.dim()];
                let (whole, size) = (self.sizes.product(dim, parts[1]), parts.map(|part| self.size(part)));
                let size = self.apply("arith.muli", &size);
                self.name_size(whole, size);
                tensor = self.fresh(tensor.ty.with_dim(axis, whole));
                parts
            }
        };
        parts.rotate_left(self.dice.below(2));
        let result = self.expand(tensor, axis, parts);
        self.offer(result);
    }

    /// The same elements under the same sizes in another order.
    pub fn reshape(&mut self) {
        let tensor = self.tensor(2, MAX_RANK);
        let shape = select(&tensor.ty.shape, &self.dice.permutation(tensor.ty.rank()));
        let (ty, sizes) = (tensor.ty.with_shape(&shape), shape.iter().map(|&dim| self.size(dim)).collect::<Vec<_>>());
        let sizes: Vec<Val> = sizes.into_iter().map(|size| self.convert(size, isobit_ir::DType::I64)).collect();
        let list = self.list(&sizes);
        let result = self.op(ty, format!("tensor.reshape {tensor}({list}) : ({}, {}) -> {ty}", tensor.ty, list.ty));
        self.offer(result);
    }

    fn list(&mut self, elements: &[Val]) -> Val {
        let ty = Ty::tensor(elements[0].ty.element, &[Dim::Fixed(elements.len())]);
        self.op(ty, format!("tensor.from_elements {} : {ty}", join(elements)))
    }

    pub fn assemble(&mut self) {
        let element = self.element();
        let elements: Vec<Val> = (0..self.dice.between(1, 4)).map(|_| self.scalar(element)).collect();
        let result = self.list(&elements);
        self.offer(result);
    }

    /// Hides the static size of one axis.
    pub fn obscured(&mut self, tensor: Val, axis: usize) -> Val {
        let dim @ Dim::Fixed(_) = tensor.ty.shape[axis] else { return tensor };
        let ty = tensor.ty.with_dim(axis, self.sizes.dynamic(Rule::Sum(dim, Dim::Fixed(0))));
        self.op(ty, format!("tensor.cast {tensor:#} to {ty}"))
    }

    pub fn cast(&mut self) {
        let (tensor, axis) = self.tensor_and_axis();
        let result = self.obscured(tensor, axis);
        self.offer(result);
    }

    /// Cuts an axis into padded tiles, and perhaps joins them again.
    pub fn pack(&mut self) {
        let tensor = self.tensor(1, MAX_RANK - 1);
        let (axis, tile) = (self.dice.below(tensor.ty.rank()), self.dice.pick(&[1, 2, 3, 8, 16]));
        let tiles = match tensor.ty.shape[axis] {
            Dim::Fixed(size) => Dim::Fixed(size.div_ceil(tile)),
            dim => {
                let operands = [self.size(dim), self.index(tile)];
                let count = self.apply("arith.ceildivui", &operands);
                self.computed_dim(count, dim)
            }
        };
        let ty = tensor.ty.with_shape(&[&tensor.ty.with_dim(axis, tiles).shape[..], &[Dim::Fixed(tile)]].concat());
        let (filler, empty, tiling) =
            (self.scalar(ty.element), self.empty(ty), format!("inner_dims_pos = [{axis}] inner_tiles = [{tile}]"));
        let mut result = self.op(
            ty,
            format!("linalg.pack {tensor} padding_value({filler:#}) {tiling} into {empty} : {} -> {ty}", tensor.ty),
        );
        if self.dice.percent(50) {
            let (packed, empty) = (self.mapped(result), self.empty(tensor.ty));
            result =
                self.op(tensor.ty, format!("linalg.unpack {packed} {tiling} into {empty} : {ty} -> {}", tensor.ty));
        }
        self.offer(result);
    }
}

fn dialect(ty: Ty) -> &'static str {
    if ty.kind == Kind::Tensor { "tensor" } else { "memref" }
}

/// The reassociation of `rank` axes in which `axis` stands for two.
fn groups(rank: usize, axis: usize) -> String {
    let group = |at: usize| format!("[{}]", join(at + usize::from(at > axis)..=at + usize::from(at >= axis)));
    format!("[{}]", join((0..rank).map(group)))
}
