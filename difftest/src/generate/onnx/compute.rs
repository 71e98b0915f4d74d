//! ONNX ops that compute, and those with subgraphs.

use isobit_ir::DType;

use super::{ANY, FLOATS, NUMBERS, int, ints, node_text, torch};
use crate::generate::Generator;
use crate::generate::sizes::{Dim, Rule};
use crate::generate::types::{MAX_RANK, Ty, Val};

const TERMINATOR: &str = "torch.operator_terminator";

impl Generator {
    /// A tensor of the same type, computed exactly from this one.
    fn onnx_mapped(&mut self, a: Val) -> Val {
        let (b, element) = (self.onnx_partner(a.ty), a.ty.element);
        let operands = self.dice.pick(&[[a, b], [b, a]]);
        let name = match self.dice.below(100) {
            _ if element == DType::Bool => self.dice.pick(&["And", "Or", "Xor"]),
            0..15 => {
                let name = self.dice.pick(&["Less", "LessOrEqual", "Equal", "Greater", "GreaterOrEqual"]);
                let condition = self.node(name, &operands, &[], a.ty.with_element(DType::Bool));
                return self.node("Where", &[condition, a, b], &[], a.ty);
            }
            15..30 => {
                let names = ["Abs", "Sign", "Neg", "Relu", "Floor", "Ceil", "Round"];
                let name = self
                    .dice
                    .pick(&names[..if element.is_float() { 7 } else { 3 - usize::from(element.is_unsigned()) }]);
                return self.node(name, &[a], &[], a.ty);
            }
            30..45 if !element.is_float() => {
                let (divisor, fmod) = (self.dice.pick(&[2.0, 3.0, -3.0, 7.0]), int("fmod", self.dice.below(2)));
                let operands = [a, self.onnx_number(element, divisor)];
                return if self.dice.percent(50) {
                    self.node("Div", &operands, &[], a.ty)
                } else {
                    self.node("Mod", &operands, &[fmod], a.ty)
                };
            }
            45..55 if !element.is_float() => self.dice.pick(&["BitwiseAnd", "BitwiseOr", "BitwiseXor"]),
            30..40 if !self.language.is_portable() => "Div",
            _ => self.dice.pick(&["Add", "Add", "Sub", "Mul", "Min", "Max"]),
        };
        self.node(name, &operands, &[], a.ty)
    }

    pub fn onnx_elementwise(&mut self) {
        let tensor = self.onnx_tensor(0, MAX_RANK, ANY);
        let mut result = self.onnx_mapped(tensor);
        if self.dice.percent(15) {
            let element = self.onnx_element(ANY);
            result = self.onnx_cast(result, element);
        }
        self.offer(result);
    }

    pub fn onnx_activation(&mut self) {
        let tensor = self.onnx_tensor(0, MAX_RANK, FLOATS);
        let name = self.dice.pick(&[
            "Exp",
            "Tanh",
            "Sigmoid",
            "Erf",
            "Gelu",
            "Elu",
            "Selu",
            "LeakyRelu",
            "HardSigmoid",
            "HardSwish",
            "Softplus",
            "Softsign",
            "Mish",
            "Sin",
            "Cos",
            "Atan",
            "Sqrt",
            "Log",
            "Reciprocal",
        ]);
        let result = self.node(name, &[tensor], &[], tensor.ty);
        self.offer_rounded(result);
    }

    pub fn onnx_reduce(&mut self) {
        let (tensor, axis) = self.onnx_tensor_and_axis(&NUMBERS[..6]);
        let (rank, keeps) = (tensor.ty.rank(), self.dice.percent(50));
        let axes: Vec<usize> = (0..rank).filter(|&other| other == axis || self.dice.percent(25)).collect();
        let reduced = |axes: &[usize]| {
            axes.iter().rev().fold(tensor.ty, |ty, &axis| {
                if keeps { ty.with_dim(axis, Dim::Fixed(1)) } else { ty.without_axis(axis) }
            })
        };
        let keepdims = int("keepdims", u8::from(keeps));
        if self.dice.percent(25) {
            let attributes =
                [int("axis", self.onnx_axis(axis, rank)), keepdims, int("select_last_index", self.dice.below(2))];
            let name = self.dice.pick(&["ArgMax", "ArgMin"]);
            let result = self.node(name, &[tensor], &attributes, reduced(&[axis]).with_element(DType::I64));
            return self.offer(result);
        }
        let names = ["Sum", "Sum", "Max", "Min", "L1", "SumSquare", "Prod", "Mean", "L2", "LogSumExp"];
        let name = self.dice.pick(&names[..if tensor.ty.element.is_float() { 10 } else { 6 }]);
        // The mean of nothing is undefined.
        self.sizes.forbids_zero |= name == "Mean" && self.language.is_portable();
        let list: Vec<i64> = axes.iter().map(|&axis| self.onnx_axis(axis, rank)).collect();
        let inputs = [tensor, self.onnx_list(list)];
        let result = self.node(&format!("Reduce{name}"), &inputs, &[keepdims], reduced(&axes));
        self.offer_rounded(result);
    }

    pub fn onnx_normalize(&mut self) {
        let (tensor, axis) = self.onnx_tensor_and_axis(FLOATS);
        let attribute = [int("axis", self.onnx_axis(axis, tensor.ty.rank()))];
        self.charge(&tensor.ty.shape, 20);
        let scale =
            self.dice.percent(35).then(|| self.onnx_like(tensor.ty.with_shape(&tensor.ty.shape[axis..]))).flatten();
        let result = match scale {
            Some(scale) => self.node("LayerNormalization", &[tensor, scale], &attribute, tensor.ty),
            None => {
                let name = self.dice.pick(&["Softmax", "Softmax", "LogSoftmax", "Hardmax"]);
                self.node(name, &[tensor], &attribute, tensor.ty)
            }
        };
        self.offer_rounded(result);
    }

    pub fn onnx_cumsum(&mut self) {
        let (tensor, axis) = self.onnx_tensor_and_axis(&NUMBERS[..6]);
        let axis = self.onnx_axis(axis, tensor.ty.rank());
        let inputs = [tensor, self.onnx_number(DType::I64, axis as f64)];
        let attributes = ["exclusive", "reverse"].map(|name| int(name, u8::from(self.dice.percent(25))));
        let result = self.node("CumSum", &inputs, &attributes, tensor.ty);
        self.offer_rounded(result);
    }

    pub fn onnx_matmul(&mut self) {
        let left = self.onnx_tensor(1, 4, &NUMBERS[..6]);
        let (last, columns) = (left.ty.rank() - 1, self.dim());
        self.charge(&[&left.ty.shape[..], &[columns]].concat(), 4);
        let batch = &left.ty.shape[..if self.dice.percent(50) { last.saturating_sub(1) } else { 0 }];
        let is_gemm = last == 1 && left.ty.element.is_float() && self.dice.percent(40);
        let shape = if is_gemm {
            vec![columns, left.ty.shape[last]]
        } else {
            [batch, &[left.ty.shape[last], columns]].concat()
        };
        let (ty, Some(right)) = (left.ty.with_dim(last, columns), self.onnx_like(left.ty.with_shape(&shape))) else {
            return;
        };
        let result = if is_gemm {
            let bias = self.onnx_partner(ty);
            self.node("Gemm", &[left, right, bias], &[int("transB", 1)], ty)
        } else {
            self.node("MatMul", &[left, right], &[], ty)
        };
        self.offer_rounded(result);
    }

    /// A convolution or a pooling that is padded to keep its sizes, or strided.
    pub fn onnx_window(&mut self) {
        let input = self.onnx_tensor(3, 4, &FLOATS[..3]);
        let (spatial, extent, stride) = (input.ty.rank() - 2, self.dice.between(1, 3), self.dice.pick(&[1, 1, 2]));
        self.sizes.forbids_zero |= self.language.is_portable();
        let pads = [vec![(extent - 1) / 2; spatial], vec![extent / 2; spatial]].concat();
        let attributes = [
            ints("kernel_shape", &vec![extent; spatial]),
            ints("pads", &pads),
            ints("strides", &vec![stride; spatial]),
        ];
        let mut ty = input.ty;
        ty.shape[2..].iter_mut().filter(|_| stride > 1).for_each(|dim| *dim = self.sizes.dynamic(Rule::AtMost(*dim)));
        let filters = self.dim();
        self.charge(&[&ty.shape[..], &[filters]].concat(), 8 * extent * extent);
        let shape = [vec![filters, ty.shape[1]], vec![Dim::Fixed(extent); spatial]].concat();
        let result = match self.dice.percent(60).then(|| self.onnx_like(ty.with_shape(&shape))).flatten() {
            Some(weights) => self.node("Conv", &[input, weights], &attributes, ty.with_dim(1, filters)),
            None => {
                let name = self.dice.pick(&["MaxPool", "AveragePool"]);
                self.node(name, &[input], &attributes, ty)
            }
        };
        self.offer_rounded(result);
    }

    pub fn onnx_branch(&mut self) {
        let tensor = self.onnx_tensor(0, MAX_RANK, ANY);
        let condition = self.input(torch(DType::Bool, &[]), None);
        let arms = [(); 2].map(|()| self.body(&[], &[], |g, _| vec![g.onnx_mapped(tensor)]));
        let [otherwise, then] = arms.each_ref().map(|arm| arm.braced(TERMINATOR));
        let text = format!("{} {otherwise}, {then}", node_text("If", &[condition], &[], &[tensor.ty]));
        let result = self.statement(&[tensor.ty], text, arms.into());
        self.offer(result[0]);
    }

    /// Carries one tensor, and stacks up its values.
    pub fn onnx_loop(&mut self) {
        let (tensor, trips) = (self.onnx_tensor(0, 3, ANY), self.dice.between(1, 4));
        let inputs = [self.onnx_number(DType::I64, trips as f64), self.onnx_number(DType::Bool, 1.0), tensor];
        let body = self.body(&inputs.map(|input| input.ty), &[Dim::Fixed(trips)], |g, params| {
            let next = g.onnx_mapped(params[2]);
            [params[1], next, next].map(|value| g.node("Identity", &[value], &[], value.ty)).to_vec()
        });
        let stacked =
            [&[self.sizes.dynamic(Rule::Sum(Dim::Fixed(trips), Dim::Fixed(0)))], &tensor.ty.shape[..]].concat();
        let results: [Ty; 2] = [tensor.ty, tensor.ty.with_shape(&stacked)];
        let text = format!("{} {}", node_text("Loop", &inputs, &[], &results), body.labelled(TERMINATOR));
        self.statement(&results, text, vec![body]).into_iter().for_each(|result| self.offer(result));
    }
}
