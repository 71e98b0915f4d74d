//! Recipes for the layers of networks, with constant weights, at the edges of vectors, tiles, panels and passes.

use isobit_ir::DType;

use super::{int, ints, torch};
use crate::draw::{self, Mood};
use crate::generate::Generator;
use crate::generate::sizes::{Dim, Rule};
use crate::generate::types::{Ty, Val};

const CHANNELS: [usize; 11] = [1, 3, 4, 8, 9, 16, 17, 24, 32, 33, 65];
const COLUMNS: [usize; 14] = [8, 15, 16, 17, 31, 32, 33, 47, 48, 49, 64, 65, 80, 129];
const DEPTHS: [usize; 9] = [1, 4, 5, 7, 8, 13, 23, 24, 47];
const SUMMED: [DType; 6] = [DType::F32, DType::F32, DType::F32, DType::F64, DType::F16, DType::BF16];

impl Generator {
    /// Convolutions one after another, with what usually stands between them.
    pub fn onnx_convolutions(&mut self) {
        let (element, spatial) = (self.dice.pick(&SUMMED[..5]), self.dice.pick(&[1, 2, 2]));
        let mut image = self.image(element, spatial);
        for _ in 0..self.dice.between(1, 3) {
            let before = image;
            let Dim::Fixed(channels) = image.ty.shape[1] else { unreachable!("channels are constant") };
            let groups = self.dice.pick(&[1, 1, 1, channels, channels, if channels % 2 == 0 { 2 } else { 1 }]);
            let filters = if groups > 1 || self.dice.percent(30) { channels } else { self.dice.pick(&CHANNELS[3..]) };
            let (extent, mut attributes, ty) =
                self.sliding(image.ty.with_dim(1, Dim::Fixed(filters)), channels / groups);
            attributes.push(int("group", groups));
            let mut inputs = vec![image, self.weights(element, &[&[filters, channels / groups], &extent[..]].concat())];
            inputs.extend(self.dice.percent(60).then(|| self.weights(element, &[filters])));
            image = self.node("Conv", &inputs, &attributes, ty);
            image = match self.dice.below(9) {
                0 | 1 => self.node("Relu", &[image], &[], ty),
                2 | 3 if ty == before.ty => self.node("Add", &[image, before], &[], ty),
                4 if ty.shape[2..] == before.ty.shape[2..] => {
                    let parts = [vec![image], vec![before; self.dice.pick(&[1, 1, 2, 4])]].concat();
                    let joined = ty.with_dim(1, Dim::Fixed(filters + channels * (parts.len() - 1)));
                    self.node("Concat", &parts, &[int("axis", 1)], joined)
                }
                6 => {
                    let pooled = (2..ty.rank()).fold(ty, |ty, axis| ty.with_dim(axis, Dim::Fixed(1)));
                    let means = self.node("GlobalAveragePool", &[image], &[], pooled);
                    self.node("Mul", &[image, means], &[], ty)
                }
                7 => {
                    let last = ty.rank() - 1;
                    let to_last: Vec<usize> = [0].into_iter().chain(2..=last).chain([1]).collect();
                    let back: Vec<usize> = [0, last].into_iter().chain(1..last).collect();
                    let turned = ty.with_shape(&to_last.iter().map(|&axis| ty.shape[axis]).collect::<Vec<_>>());
                    let pixels = self.node("Transpose", &[image], &[ints("perm", &to_last)], turned);
                    let shares = self.node("Softmax", &[pixels], &[], turned);
                    self.node("Transpose", &[shares], &[ints("perm", &back)], ty)
                }
                5 => {
                    let (name, (_, attributes, ty)) =
                        (self.dice.pick(&["MaxPool", "AveragePool"]), self.sliding(ty, 1));
                    self.node(name, &[image], &attributes, ty)
                }
                _ => image,
            };
        }
        self.offer_rounded(image);
    }

    /// Weights in either order, perhaps narrower than the sums.
    pub fn onnx_dense(&mut self) {
        let (stored, depth, columns) = (self.dice.pick(&SUMMED), self.dice.pick(&DEPTHS), self.dice.pick(&COLUMNS));
        let element = if stored != DType::F64 && self.dice.percent(50) { DType::F32 } else { stored };
        let (rows, is_transposed) = (self.dim(), self.dice.percent(40));
        let input = self.input(torch(element, &[rows, Dim::Fixed(depth)]), None);
        let mut weights =
            self.operand_or_weights(stored, &if is_transposed { [columns, depth] } else { [depth, columns] });
        if stored != element {
            weights = self.onnx_cast(weights, element);
        }
        let ty = input.ty.with_dim(1, Dim::Fixed(columns));
        self.charge(&ty.shape, 2 * depth);
        let bias = self.onnx_partner(ty);
        let result = self.node("Gemm", &[input, weights, bias], &[int("transB", u8::from(is_transposed))], ty);
        self.offer_rounded(result);
    }

    /// A product or a convolution of bytes of either sign, with zero points or without.
    pub fn onnx_quantized(&mut self) {
        let [left_type, right_type] = [(); 2].map(|()| self.dice.pick(&[DType::U8, DType::I8]));
        let (name, mut inputs, attributes, ty, columns) = if self.dice.percent(40) {
            let (image, filters) = (self.image(left_type, 2), self.dice.pick(&CHANNELS[3..]));
            let Dim::Fixed(channels) = image.ty.shape[1] else { unreachable!("channels are constant") };
            let (extent, attributes, ty) = self.sliding(image.ty.with_dim(1, Dim::Fixed(filters)), channels);
            let weights = self.operand_or_weights(right_type, &[&[filters, channels], &extent[..]].concat());
            ("ConvInteger", vec![image, weights], attributes, ty, Dim::Fixed(filters))
        } else {
            let right = if self.dice.percent(50) {
                let shape = [self.dice.pick(&DEPTHS), self.dice.pick(&COLUMNS)];
                self.weights(right_type, &shape)
            } else {
                let shape = [self.dim(), self.dim()];
                self.input(torch(right_type, &shape), None)
            };
            let shape = [&self.shape(1, 2)[..], &right.ty.shape[..1]].concat();
            let (left, columns) = (self.input(torch(left_type, &shape), None), right.ty.shape[1]);
            self.charge(&[&shape[..], &[columns]].concat(), 4);
            ("MatMulInteger", vec![left, right], Vec::new(), left.ty.with_dim(shape.len() - 1, columns), columns)
        };
        if self.dice.percent(75) {
            inputs.push(self.operand_or_weights(left_type, &[]));
            match self.dice.below(3) {
                0 => inputs.push(self.input(torch(right_type, &[columns]), None)),
                1 => inputs.push(self.operand_or_weights(right_type, &[])),
                _ => {}
            }
        }
        let result = self.node(name, &inputs, &attributes, ty.with_element(DType::I32));
        self.offer(result);
    }

    pub fn onnx_attention(&mut self) {
        let (element, [heads, queries, keys, width]) = (self.dice.pick(&SUMMED[..4]), [(); 4].map(|()| self.dim()));
        let [q, k, v] = [queries, keys, keys].map(|length| self.input(torch(element, &[heads, length, width]), None));
        let turned = self.node("Transpose", &[k], &[ints("perm", &[0, 2, 1])], torch(element, &[heads, width, keys]));
        self.charge(&[heads, queries, keys, width], 4);
        let scores = self.node("MatMul", &[q, turned], &[], torch(element, &[heads, queries, keys]));
        let shares = self.node("Softmax", &[scores], &[], scores.ty);
        let result = self.node("MatMul", &[shares, v], &[], q.ty);
        self.offer_rounded(result);
    }

    fn image(&mut self, element: DType, spatial: usize) -> Val {
        let mut shape: Vec<Dim> = (0..=spatial).map(|_| self.dim()).collect();
        shape.insert(1, Dim::Fixed(self.dice.pick(&CHANNELS)));
        self.input(torch(element, &shape), None)
    }

    /// A window's sizes and attributes, and `ty` with the sizes that it leaves. Each output reads `depth` channels.
    fn sliding(&mut self, mut ty: Ty, depth: usize) -> (Vec<usize>, Vec<String>, Ty) {
        let (spatial, stride) = (ty.rank() - 2, self.dice.pick(&[1, 1, 1, 2]));
        let extent: Vec<usize> = (0..spatial).map(|_| self.dice.pick(&[1, 2, 3, 3, 3, 5])).collect();
        let pads: Vec<usize> =
            extent.iter().map(|size| (size - 1) / 2).chain(extent.iter().map(|size| size / 2)).collect();
        ty.shape[2..].iter_mut().filter(|_| stride > 1).for_each(|dim| *dim = self.sizes.dynamic(Rule::AtMost(*dim)));
        self.charge(&ty.shape, depth * extent.iter().product::<usize>());
        let attributes =
            vec![ints("kernel_shape", &extent), ints("pads", &pads), ints("strides", &vec![stride; spatial])];
        (extent, attributes, ty)
    }

    fn weights(&mut self, element: DType, shape: &[usize]) -> Val {
        let values = draw::values(&mut self.dice, element, shape, Mood::Rough);
        let digits: String = values.bytes().iter().map(|byte| format!("{byte:02X}")).collect();
        self.onnx_constant(element, shape, format!("\"0x{digits}\""))
    }

    fn operand_or_weights(&mut self, element: DType, shape: &[usize]) -> Val {
        if self.dice.percent(70) {
            return self.weights(element, shape);
        }
        self.input(torch(element, &shape.iter().map(|&size| Dim::Fixed(size)).collect::<Vec<_>>()), None)
    }
}
