//! ONNX ops that move or pick elements.

use isobit_ir::DType;

use super::{ANY, NUMBERS, int, ints, text, torch};
use crate::generate::Generator;
use crate::generate::sizes::{Dim, Rule};
use crate::generate::types::{MAX_RANK, Val, select};

impl Generator {
    /// Transposes, or reshapes to the transposed sizes by way of shape arithmetic.
    pub fn onnx_permute(&mut self) {
        let tensor = self.onnx_tensor(1, MAX_RANK, ANY);
        let order = self.dice.permutation(tensor.ty.rank());
        let ty = tensor.ty.with_shape(&select(&tensor.ty.shape, &order));
        let result = if self.dice.percent(60) {
            self.node("Transpose", &[tensor], &[ints("perm", &order)], ty)
        } else {
            let list = self.onnx_list(order.iter().map(|&axis| axis as i64));
            let shape = self.node("Shape", &[tensor], &[], list.ty);
            let sizes = self.node("Gather", &[shape, list], &[], list.ty);
            self.node("Reshape", &[tensor, sizes], &[int("allowzero", 1)], ty)
        };
        self.offer(result);
    }

    pub fn onnx_rerank(&mut self) {
        let tensor = self.onnx_tensor(0, MAX_RANK - 1, ANY);
        let (axis, mut shape) = (self.dice.between(0, tensor.ty.rank()), tensor.ty.shape);
        let result = if tensor.ty.rank() > 1 && self.dice.percent(50) {
            let halves = [&shape[..axis], &shape[axis..]]
                .map(|dims| dims.iter().fold(Dim::Fixed(1), |all, &dim| self.sizes.product(all, dim)));
            self.node("Flatten", &[tensor], &[int("axis", axis)], tensor.ty.with_shape(&halves))
        } else {
            shape.insert(axis, Dim::Fixed(1));
            let (axes, count) = (self.onnx_list([axis as i64]), self.dice.between(1, 5));
            let taller = self.node("Unsqueeze", &[tensor, axes], &[], tensor.ty.with_shape(&shape));
            let sizes = self.onnx_list((0..shape.len()).map(|other| if other == axis { count as i64 } else { 1 }));
            let name = self.dice.pick(&["Expand", "Tile"]);
            self.node(name, &[taller, sizes], &[], taller.ty.with_dim(axis, Dim::Fixed(count)))
        };
        self.offer(result);
    }

    pub fn onnx_concat(&mut self) {
        let ((first, axis), dim) = (self.onnx_tensor_and_axis(ANY), self.dim());
        let second = self.onnx_like(first.ty.with_dim(axis, dim)).unwrap_or(first);
        let ty = first.ty.with_dim(axis, self.sizes.sum(first.ty.shape[axis], second.ty.shape[axis]));
        let attribute = [int("axis", self.onnx_axis(axis, ty.rank()))];
        let result = self.node("Concat", &[first, second], &attribute, ty);
        self.offer(result);
    }

    pub fn onnx_slice(&mut self) {
        let (tensor, axis) = self.onnx_tensor_and_axis(ANY);
        let (low, high) = (self.dice.pick(&[0, 1, 2, -3, -1000]), self.dice.pick(&[i64::MAX, -1, -2, 5, 1000]));
        let (step, signed_axis) = (self.dice.pick(&[1, 1, 1, 2, 3, -1, -2]), self.onnx_axis(axis, tensor.ty.rank()));
        // Runtimes differ in how they clamp a start of the largest integer.
        let (start, end) = if step > 0 { (low, high) } else { (high.min(1000), low) };
        let lists = [start, end, signed_axis, step].map(|value| self.onnx_list([value]));
        let ty = tensor.ty.with_dim(axis, self.sizes.dynamic(Rule::AtMost(tensor.ty.shape[axis])));
        let result = self.node("Slice", &[&[tensor], &lists[..]].concat(), &[], ty);
        self.offer(result);
    }

    pub fn onnx_pad(&mut self) {
        let mut tensor = self.onnx_tensor(1, MAX_RANK, NUMBERS);
        if tensor.ty.rank() > 1 && self.dice.percent(25) {
            let (diagonal, upper) = (self.dice.pick(&[-1.0, 0.0, 2.0]), int("upper", self.dice.below(2)));
            let inputs = [tensor, self.onnx_number(DType::I64, diagonal)];
            tensor = self.node("Trilu", &inputs, &[upper], tensor.ty);
        }
        let (rank, mode) = (tensor.ty.rank(), self.dice.pick(&["constant", "constant", "edge", "wrap"]));
        let pads: Vec<usize> = (0..2 * rank).map(|_| self.dice.pick(&[0, 0, 1, 2])).collect();
        let shape: Vec<Dim> = (0..rank)
            .map(|axis| self.sizes.sum(tensor.ty.shape[axis], Dim::Fixed(pads[axis] + pads[rank + axis])))
            .collect();
        let inputs = [tensor, self.onnx_list(pads.iter().map(|&pad| pad as i64))];
        let result = self.node("Pad", &inputs, &[text("mode", mode)], tensor.ty.with_shape(&shape));
        self.offer(result);
    }

    /// Indices into `range`, some of them counted from its end.
    fn onnx_indices(&mut self, shape: &[Dim], range: Dim) -> Option<Val> {
        let ty = torch(self.dice.pick(&[DType::I64, DType::I64, DType::I32]), shape);
        let indices =
            shape.iter().chain([&range]).all(|&dim| self.sizes.is_known(dim)).then(|| self.input(ty, Some(range)))?;
        if self.dice.percent(70) {
            return Some(indices);
        }
        let last = self.onnx_number(ty.element, -1.0);
        Some(self.node("Sub", &[last, indices], &[], ty))
    }

    pub fn onnx_gather(&mut self) {
        let table = self.onnx_tensor(1, 4, ANY);
        let (axis, picks) = (self.dice.below(table.ty.rank()), self.shape(0, 2));
        let shape = [&table.ty.shape[..axis], &picks, &table.ty.shape[axis + 1..]].concat();
        let is_along = picks.len() == 1 && self.dice.percent(50);
        let Some(indices) = self.onnx_indices(if is_along { &shape } else { &picks }, table.ty.shape[axis]) else {
            return;
        };
        let attribute = [int("axis", self.onnx_axis(axis, table.ty.rank()))];
        let result = self.node(
            if is_along { "GatherElements" } else { "Gather" },
            &[table, indices],
            &attribute,
            table.ty.with_shape(&shape),
        );
        self.offer(result);
    }

    pub fn onnx_scatter(&mut self) {
        let ((target, axis), count) = (self.onnx_tensor_and_axis(NUMBERS), self.dim());
        let ty = target.ty.with_dim(axis, count);
        let Some((indices, updates)) = self.onnx_indices(&ty.shape, target.ty.shape[axis]).zip(self.onnx_like(ty))
        else {
            return;
        };
        // Without a reduction, ONNX forbids repeated indices.
        let reduction = self
            .dice
            .pick(&["add", "add", "max", "min", "mul", "none"][..6 - usize::from(self.language.is_portable())]);
        let attributes = [int("axis", self.onnx_axis(axis, ty.rank())), text("reduction", reduction)];
        let result = self.node("ScatterElements", &[target, indices, updates], &attributes, target.ty);
        self.offer_rounded(result);
    }

    /// Ops whose results' sizes depend on the data.
    pub fn onnx_selection(&mut self) {
        let (tensor, axis) = self.onnx_tensor_and_axis(NUMBERS);
        let all = tensor.ty.shape.iter().fold(Dim::Fixed(1), |all, &dim| self.sizes.product(all, dim));
        let [some, some_rows] = [all, tensor.ty.shape[axis]].map(|bound| self.sizes.dynamic(Rule::AtMost(bound)));
        let (along, positions) = (int("axis", self.onnx_axis(axis, tensor.ty.rank())), torch(DType::I64, &[some]));
        let results = match self.dice.below(10) {
            0..3 => {
                self.nodes("NonZero", &[tensor], &[], &[positions.with_shape(&[Dim::Fixed(tensor.ty.rank()), some])])
            }
            3..6 => {
                let Some(mask) = self.onnx_like(torch(DType::Bool, &tensor.ty.shape[axis..=axis])) else { return };
                self.nodes("Compress", &[tensor, mask], &[along], &[tensor.ty.with_dim(axis, some_rows)])
            }
            6..9 => {
                let count =
                    self.dice.pick(&[1, 1, 2]).min(if let Dim::Fixed(size) = tensor.ty.shape[axis] { size } else { 2 });
                let (inputs, ty) =
                    ([tensor, self.onnx_list([count as i64])], tensor.ty.with_dim(axis, Dim::Fixed(count)));
                let attributes = [along, int("largest", self.dice.below(2))];
                self.nodes("TopK", &inputs, &attributes, &[ty, ty.with_element(DType::I64)])
            }
            _ => {
                let sorted = [int("sorted", self.dice.below(2))];
                self.nodes("Unique", &[tensor], &sorted, &[tensor.ty.with_shape(&[some]), positions])
            }
        };
        self.charge(&tensor.ty.shape, 30);
        results.into_iter().for_each(|result| self.offer(result));
    }
}
