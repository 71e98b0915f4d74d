//! Recipes for TOSA ops.

use isobit_ir::DType;

use super::Generator;
use super::scalars::spell;
use super::sizes::Dim;
use super::types::{Kind, Ty, Val, select};
use crate::program::join;

impl Generator {
    /// TOSA has no empty tensors, so sizes that the program computes will not do.
    pub fn tosa_operand(&mut self, least_rank: usize, most_rank: usize, elements: &[DType]) -> Val {
        self.sizes.forbids_zero |= self.language.is_portable();
        let is_fitting = |ty: &Ty| ty.kind == Kind::Tensor && (least_rank..=most_rank).contains(&ty.rank());
        let fitting = self.visible(|ty| is_fitting(ty) && ty.shape.iter().all(|&dim| self.sizes.is_positive(dim)));
        let tensor = self.dice.recent(&fitting).unwrap_or_else(|| {
            let shape: Vec<Dim> = (0..self.dice.between(least_rank, most_rank)).map(|_| self.positive_dim()).collect();
            self.input(Ty::tensor(elements[0], &shape), None)
        });
        self.restricted(tensor, elements)
    }

    pub fn positive_dim(&mut self) -> Dim {
        Some(self.dim()).filter(|&dim| self.sizes.is_positive(dim)).unwrap_or(Dim::Fixed(3))
    }

    pub fn tosa_elementwise(&mut self) {
        let a = self.tosa_operand(1, 4, &[DType::F32, DType::I32]);
        let shape: Vec<Dim> =
            a.ty.shape.iter().map(|&dim| if self.dice.percent(30) { Dim::Fixed(1) } else { dim }).collect();
        let (b, mask) = (self.like(a.ty.with_shape(&shape)), a.ty.with_element(DType::Bool));
        let result = match self.dice.below(10) {
            0..3 => {
                let name = self.dice.pick(&["tosa.greater", "tosa.greater_equal", "tosa.equal"]);
                let condition = self.functional(mask, name, &[a, b], "");
                self.functional(a.ty, "tosa.select", &[condition, b, a], "")
            }
            3..5 if a.ty.element.is_float() => {
                let name =
                    self.dice.pick(&["tosa.exp", "tosa.sigmoid", "tosa.tanh", "tosa.erf", "tosa.abs", "tosa.floor"]);
                let result = self.functional(a.ty, name, &[a], "");
                return self.offer_rounded(result);
            }
            3..5 => {
                let name = self.dice.pick(&["tosa.bitwise_and", "tosa.bitwise_or", "tosa.bitwise_xor"]);
                self.functional(a.ty, name, &[a, b], "")
            }
            _ => {
                let name = self.dice.pick(&["tosa.add", "tosa.sub", "tosa.maximum", "tosa.minimum"]);
                self.functional(a.ty, name, &[a, b], "")
            }
        };
        self.offer(result);
    }

    pub fn tosa_reduction(&mut self) {
        let a = self.tosa_operand(1, 4, &[DType::F32, DType::I32]);
        let axis = self.dice.below(a.ty.rank());
        let name =
            self.dice.pick(&["tosa.argmax", "tosa.argmax", "tosa.reduce_sum", "tosa.reduce_max", "tosa.reduce_min"]);
        let ty = if name == "tosa.argmax" {
            a.ty.without_axis(axis).with_element(DType::I32)
        } else {
            a.ty.with_dim(axis, Dim::Fixed(1))
        };
        let result = self.functional(ty, name, &[a], &format!(" {{axis = {axis} : i32}}"));
        self.offer_rounded(result);
    }

    pub fn tosa_layout(&mut self) {
        let a = self.tosa_operand(1, 4, &[DType::F32, DType::I32, DType::I8, DType::Bool, DType::F16]);
        let order = self.dice.permutation(a.ty.rank());
        let (axis, dim) = (format!(" {{axis = {} : i32}}", order[0]), a.ty.shape[order[0]]);
        let result = match self.dice.below(3) {
            0 => self.functional(a.ty, "tosa.reverse", &[a], &axis),
            1 => {
                let (b, doubled) = (self.like(a.ty), self.sizes.sum(dim, dim));
                self.functional(a.ty.with_dim(order[0], doubled), "tosa.concat", &[a, b], &axis)
            }
            _ => {
                let ty = a.ty.with_shape(&select(&a.ty.shape, &order));
                self.functional(ty, "tosa.transpose", &[a], &format!(" {{perms = array<i32: {}>}}", join(order)))
            }
        };
        self.offer(result);
    }

    pub fn tosa_matmul(&mut self) {
        let a = self.tosa_operand(3, 3, &[DType::F32]);
        let columns = self.positive_dim();
        self.charge(&[&a.ty.shape[..], &[columns]].concat(), 4);
        let b = self.like(a.ty.with_shape(&[a.ty.shape[0], a.ty.shape[2], columns]));
        let zero = self.tosa_constant(DType::F32, 0.0);
        let result = self.functional(a.ty.with_dim(2, columns), "tosa.matmul", &[a, b, zero, zero], "");
        self.offer_rounded(result);
    }

    pub fn tosa_constant(&mut self, element: DType, value: f64) -> Val {
        let ty = Ty::tensor(element, &[Dim::Fixed(1)]);
        let constant = self
            .op(ty, format!("\"tosa.const\"() <{{values = dense<{}> : {ty}}}> : () -> {ty}", spell(element, value)));
        self.guard(constant)
    }

    /// The ops of quantized models.
    pub fn tosa_quantized(&mut self) {
        let a = self.tosa_operand(1, 4, &[DType::I8]);
        let (wide, no_shift) = (a.ty.with_element(DType::I32), self.tosa_constant(DType::I8, 0.0));
        let mut value = if self.dice.percent(50) {
            let b = self.like(a.ty);
            self.functional(wide, "tosa.mul", &[a, b, no_shift], "")
        } else {
            self.functional(wide, "tosa.cast", &[a], "")
        };
        let (multiplier, shift) = (self.dice.between(1 << 30, (1 << 31) - 1), self.dice.between(29, 38));
        let constants =
            [(DType::I32, multiplier), (DType::I8, shift), (DType::I32, 0), (DType::I8, self.dice.below(9))];
        let constants = constants.map(|(element, value)| self.tosa_constant(element, value as f64));
        let attributes = format!(
            " {{scale32 = true, rounding_mode = {}, per_channel = false, input_unsigned = false, output_unsigned = false}}",
            self.dice.pick(&["SINGLE_ROUND", "DOUBLE_ROUND"])
        );
        value = self.functional(a.ty, "tosa.rescale", &[&[value], &constants[..]].concat(), &attributes);
        match self.dice.below(3) {
            0 => value = self.functional(a.ty, "tosa.clamp", &[value], " {min_val = -5 : i8, max_val = 90 : i8}"),
            1 => {
                let table = self.like(Ty::tensor(DType::I8, &[Dim::Fixed(256)]));
                value = self.functional(a.ty, "tosa.table", &[value, table], "");
            }
            _ => {}
        }
        self.offer(value);
    }

    pub fn tosa_gather(&mut self) {
        let (table, picks) = (self.tosa_operand(3, 3, &[DType::F32, DType::I32, DType::I8]), self.positive_dim());
        let indices = self.indices(&[table.ty.shape[0], picks], table.ty.shape[1]);
        let indices = self.converted(indices, DType::I32);
        let result = self.functional(table.ty.with_dim(1, picks), "tosa.gather", &[table, indices], "");
        self.offer(result);
    }

    /// A convolution or a pooling that is padded to keep its sizes.
    pub fn tosa_window(&mut self) {
        let (input, extent) = (self.tosa_operand(4, 4, &[DType::F32]), self.dice.between(1, 3));
        let (filters, zero) = (self.positive_dim(), self.tosa_constant(DType::F32, 0.0));
        self.charge(&[&input.ty.shape[..], &[filters]].concat(), 8 * extent * extent);
        let window =
            format!("pad = array<i64: {0}, {1}, {0}, {1}>, stride = array<i64: 1, 1>", (extent - 1) / 2, extent / 2);
        let kernel = format!("kernel = array<i64: {extent}, {extent}>");
        let result = match self.dice.below(4) {
            0 => self.functional(input.ty, "tosa.max_pool2d", &[input], &format!(" {{{window}, {kernel}}}")),
            1 => self.functional(
                input.ty,
                "tosa.avg_pool2d",
                &[input, zero, zero],
                &format!(" {{{window}, {kernel}, acc_type = f32}}"),
            ),
            _ => {
                let weights = self.like(input.ty.with_shape(&[
                    filters,
                    Dim::Fixed(extent),
                    Dim::Fixed(extent),
                    input.ty.shape[3],
                ]));
                let operands = [input, weights, self.like(input.ty.with_shape(&[filters])), zero, zero];
                let attributes = format!(" {{{window}, dilation = array<i64: 1, 1>, acc_type = f32}}");
                self.functional(input.ty.with_dim(3, filters), "tosa.conv2d", &operands, &attributes)
            }
        };
        self.offer_rounded(result);
    }
}
