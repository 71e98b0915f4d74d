//! Recipes for the TOSA ops that take shapes, and for the rarer arithmetic ones.

use isobit_ir::DType;

use super::Generator;
use super::sizes::Dim;
use super::types::{Kind, Ty, Val};
use crate::program::join;

impl Generator {
    fn shape_constant(&mut self, values: &[usize]) -> Val {
        let ty = Ty { kind: Kind::TosaShape, ..Ty::tensor(DType::I64, &[Dim::Fixed(values.len())]) };
        let values = format!("dense<[{}]> : tensor<{}xindex>", join(values), values.len());
        self.op(ty, format!("tosa.const_shape {{values = {values}}} : () -> {ty}"))
    }

    pub fn tosa_shaped(&mut self) {
        let a = self.tosa_operand(1, 4, &[DType::F32, DType::I32, DType::I8]);
        let amounts: Vec<usize> = (0..2 * a.ty.rank()).map(|_| self.dice.below(3)).collect();
        let mut ty = a.ty;
        let result = match self.dice.below(4) {
            0 => {
                for (dim, pair) in ty.shape.iter_mut().zip(amounts.chunks(2)) {
                    *dim = self.sizes.sum(*dim, Dim::Fixed(pair[0] + pair[1]));
                }
                let operands = [a, self.shape_constant(&amounts), self.tosa_constant(ty.element, 3.0)];
                self.functional(ty, "tosa.pad", &operands, "")
            }
            1 => {
                let counts: Vec<usize> = amounts[..ty.rank()].iter().map(|amount| 1 + amount / 2).collect();
                for (dim, &count) in ty.shape.iter_mut().zip(&counts) {
                    *dim = self.sizes.product(*dim, Dim::Fixed(count));
                }
                let counts = self.shape_constant(&counts);
                self.functional(ty, "tosa.tile", &[a, counts], "")
            }
            2 => {
                // The first element, which every axis has; only its shape is computed.
                let [zeros, ones] = [0, 1].map(|value| self.shape_constant(&vec![value; ty.rank()]));
                let name = self.dice.pick(&["tosa.add_shape", "tosa.sub_shape", "tosa.max_shape"]);
                let sizes = self.functional(ones.ty, name, &[ones, zeros], "");
                let corner = ty.with_shape(&vec![Dim::Fixed(1); ty.rank()]);
                let (corner, flat) =
                    (self.functional(corner, "tosa.slice", &[a, zeros, sizes], ""), self.shape_constant(&[1]));
                self.functional(ty.with_shape(&[Dim::Fixed(1)]), "tosa.reshape", &[corner, flat], "")
            }
            _ => {
                let zero = self.tosa_constant(ty.element, 0.0);
                self.functional(ty, "tosa.negate", &[a, zero, zero], "")
            }
        };
        self.offer(result);
    }

    /// The ops that enlarge an image, or keep its channels apart.
    pub fn tosa_image(&mut self) {
        let (input, zero) = (self.tosa_operand(4, 4, &[DType::F32]), self.tosa_constant(DType::F32, 0.0));
        let [batch, height, width, channels] = input.ty.shape[..] else { unreachable!("the rank is 4") };
        self.charge(&input.ty.shape, 64);
        let [height, width] = [height, width].map(|dim| self.sizes.product(dim, Dim::Fixed(2)));
        let [one, two] = [1, 2].map(Dim::Fixed);
        let (name, ty, weights, attributes) = match self.dice.below(3) {
            0 => {
                let [scale, offset, border] =
                    [&[2, 1, 2, 1][..], &[0, 0], &[1, 1]].map(|list| self.shape_constant(list));
                let mode = format!(" {{mode = {}}}", self.dice.pick(&["NEAREST_NEIGHBOR", "BILINEAR"]));
                let ty = input.ty.with_shape(&[batch, height, width, channels]);
                let result = self.functional(ty, "tosa.resize", &[input, scale, offset, border], &mode);
                return self.offer_rounded(result);
            }
            1 => {
                let filters = Dim::Fixed(self.dice.between(1, 9));
                let ty = input.ty.with_shape(&[batch, height, width, filters]);
                let attributes = "out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>";
                ("tosa.transpose_conv2d", ty, [filters, two, two, channels], attributes)
            }
            _ => {
                let attributes = "pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>";
                ("tosa.depthwise_conv2d", input.ty, [two, two, channels, one], attributes)
            }
        };
        let [weights, bias] = [&weights[..], &ty.shape[3..]].map(|shape| self.like(ty.with_shape(shape)));
        let attributes = format!(" {{{attributes}, acc_type = f32}}");
        let result = self.functional(ty, name, &[input, weights, bias, zero, zero], &attributes);
        self.offer_rounded(result);
    }

    pub fn tosa_rare_arithmetic(&mut self) {
        let a = self.tosa_operand(1, 4, &[DType::F32, DType::I32, DType::Bool]);
        let (unary, binary, reductions): (&[&str], &[&str], &[&str]) = match a.ty.element {
            DType::F32 => (&["ceil", "cos", "sin", "log", "reciprocal", "rsqrt"], &["pow"], &["reduce_product"]),
            DType::I32 => (
                &["bitwise_not", "clz", "identity"],
                &["intdiv", "logical_left_shift", "logical_right_shift", "arithmetic_right_shift"],
                &["reduce_product"],
            ),
            _ => (&["logical_not"], &["logical_and", "logical_or", "logical_xor"], &["reduce_all", "reduce_any"]),
        };
        let (kind, axis) = (self.dice.below(3), self.dice.below(a.ty.rank()));
        let name = format!("tosa.{}", self.dice.pick([unary, binary, reductions][kind]));
        let result = match kind {
            0 => self.functional(a.ty, &name, &[a], ""),
            1 => {
                let (b, rounds) = (self.like(a.ty), name.contains("arithmetic"));
                self.functional(a.ty, &name, &[a, b], if rounds { " {round = true}" } else { "" })
            }
            _ => self.functional(a.ty.with_dim(axis, Dim::Fixed(1)), &name, &[a], &format!(" {{axis = {axis} : i32}}")),
        };
        self.offer_rounded(result);
    }

    pub fn tosa_scatter(&mut self) {
        let (table, picks) = (self.tosa_operand(3, 3, &[DType::F32, DType::I32, DType::I8]), self.positive_dim());
        let indices = self.indices(&[table.ty.shape[0], picks], table.ty.shape[1]);
        let (indices, rows) = (self.converted(indices, DType::I32), self.like(table.ty.with_dim(1, picks)));
        let result = self.functional(table.ty, "tosa.scatter", &[table, indices, rows], "");
        self.offer(result);
    }
}
