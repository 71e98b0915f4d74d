//! Recipes for linalg's named ops, and for arith on whole tensors.

use isobit_ir::DType;

use super::Generator;
use super::sizes::Dim;
use super::structured::indexing_map;
use super::types::{MAX_RANK, Ty, Val, select, typed};
use crate::program::join;

const NUMBERS: [DType; 6] = [DType::F32, DType::F32, DType::F64, DType::I32, DType::I8, DType::F16];

/// Each op's axes of the left operand, the right one and the result, among its loops.
const PRODUCTS: [(&str, [&[usize]; 3]); 9] = [
    ("matmul", [&[0, 1], &[1, 2], &[0, 2]]),
    ("matmul", [&[0, 1], &[1, 2], &[0, 2]]),
    ("batch_matmul", [&[0, 1, 2], &[0, 2, 3], &[0, 1, 3]]),
    ("batch_reduce_matmul", [&[0, 1, 2], &[0, 2, 3], &[1, 3]]),
    ("batch_matvec", [&[0, 1, 2], &[0, 2], &[0, 1]]),
    ("batch_vecmat", [&[0, 1], &[0, 1, 2], &[0, 2]]),
    ("matvec", [&[0, 1], &[1], &[0]]),
    ("vecmat", [&[0], &[0, 1], &[1]]),
    ("dot", [&[0], &[0], &[]]),
];

/// Each op's layouts of input, window and result: batch, group, channel, filter or multiplier, and
/// the spatial axes d, h and w.
const WINDOWS: [(&str, [&str; 3]); 26] = [
    ("conv_1d_nwc_wcf", ["nwc", "wcf", "nwf"]),
    ("conv_1d_ncw_fcw", ["ncw", "fcw", "nfw"]),
    ("conv_2d_nchw_fchw", ["nchw", "fchw", "nfhw"]),
    ("conv_2d_nhwc_hwcf", ["nhwc", "hwcf", "nhwf"]),
    ("conv_2d_nhwc_fhwc", ["nhwc", "fhwc", "nhwf"]),
    ("depthwise_conv_1d_nwc_wc", ["nwc", "wc", "nwc"]),
    ("depthwise_conv_2d_nchw_chw", ["nchw", "chw", "nchw"]),
    ("conv_3d_ndhwc_dhwcf", ["ndhwc", "dhwcf", "ndhwf"]),
    ("depthwise_conv_1d_ncw_cw", ["ncw", "cw", "ncw"]),
    ("depthwise_conv_2d_nhwc_hwc", ["nhwc", "hwc", "nhwc"]),
    ("pooling_nchw_sum", ["nchw", "hw", "nchw"]),
    ("pooling_nhwc_max", ["nhwc", "hw", "nhwc"]),
    ("pooling_nwc_sum", ["nwc", "w", "nwc"]),
    ("pooling_nwc_min", ["nwc", "w", "nwc"]),
    ("pooling_ncw_sum", ["ncw", "w", "ncw"]),
    ("pooling_nchw_max", ["nchw", "hw", "nchw"]),
    ("pooling_nhwc_sum", ["nhwc", "hw", "nhwc"]),
    ("conv_3d_ncdhw_fcdhw", ["ncdhw", "fcdhw", "nfdhw"]),
    ("depthwise_conv_1d_nwc_wcm", ["nwc", "wcm", "nwcm"]),
    ("depthwise_conv_2d_nhwc_hwcm", ["nhwc", "hwcm", "nhwcm"]),
    ("depthwise_conv_3d_ndhwc_dhwc", ["ndhwc", "dhwc", "ndhwc"]),
    ("conv_2d_ngchw_gfchw", ["ngchw", "gfchw", "ngfhw"]),
    ("conv_2d_nhwgc_gfhwc", ["nhwgc", "gfhwc", "nhwgf"]),
    ("pooling_ndhwc_max", ["ndhwc", "dhw", "ndhwc"]),
    ("pooling_nhwc_min", ["nhwc", "hw", "nhwc"]),
    ("pooling_ncw_max", ["ncw", "w", "ncw"]),
];

impl Generator {
    pub fn named(&mut self, head: &str, ins: &[Val], out: Val) -> Val {
        self.op(out.ty, format!("linalg.{head} ins({}) outs({out:#}) -> {}", typed(ins), out.ty))
    }

    pub fn named_product(&mut self) {
        let (name, [left_axes, right_axes, out_axes]) = self.dice.pick(&PRODUCTS);
        let left = self.tensor(left_axes.len(), left_axes.len());
        let left = self.restricted(left, &NUMBERS);
        let mut loops = left.ty.shape;
        loops.extend(out_axes.contains(&left_axes.len()).then(|| self.dim()));
        self.charge(&loops, 4);
        let right = self.like(left.ty.with_shape(&select(&loops, right_axes)));
        let ty = Ty::tensor(self.accumulator(left.ty.element), &select(&loops, out_axes));
        let out = self.initial(ty);
        let maps = join([left_axes, right_axes, out_axes].map(|axes| indexing_map(loops.len(), axes)));
        let result = match self.dice.below(10) {
            0..2 => self.named(&format!("contract indexing_maps = [{maps}]"), &[left, right], out),
            _ if name.ends_with("matmul")
                && !name.contains("reduce")
                && (left.ty.element, ty.element) == (DType::I8, DType::I32) =>
            {
                let points = [(); 2].map(|()| self.scalar(DType::I32));
                self.named(&format!("quantized_{name}"), &[left, right, points[0], points[1]], out)
            }
            _ => self.named(name, &[left, right], out),
        };
        self.offer_rounded(result);
    }

    /// A convolution or a pooling, of an input that is padded so that its window always fits.
    pub fn named_window(&mut self) {
        let (name, layouts) = self.dice.pick(&WINDOWS);
        let input = self.tensor(layouts[0].len(), layouts[0].len());
        let input = self.restricted(input, &NUMBERS[..5]);
        let (filters, extent, dilation) = (self.dim(), self.dice.between(1, 3), self.dice.pick(&[1, 1, 2]));
        let of_input = |letter: char| layouts[0].find(letter).map_or(filters, |axis| input.ty.shape[axis]);
        let is_spatial = |letter: char| "dhw".contains(letter);
        let reach = (extent - 1) * dilation;
        let margin = |amount: usize| {
            layouts[0].chars().map(|letter| if is_spatial(letter) { amount } else { 0 }).collect::<Vec<_>>()
        };
        let padded = self.padded(input, &margin(reach / 2), &margin(reach - reach / 2));
        let shape: Vec<Dim> = layouts[1]
            .chars()
            .map(|letter| if is_spatial(letter) { Dim::Fixed(extent) } else { of_input(letter) })
            .collect();
        let window = self.like(input.ty.with_shape(&shape));
        self.charge(&[&input.ty.shape[..], &[filters]].concat(), 4 * extent.pow(input.ty.rank() as u32 - 2));
        let ty = input.ty.with_shape(&layouts[2].chars().map(of_input).collect::<Vec<_>>());
        let spatial_axes = layouts[0].chars().filter(|&letter| is_spatial(letter)).count();
        let (out, list) = (self.initial(ty), format!("tensor<{spatial_axes}xi64>"));
        let head = format!("{name} {{dilations = dense<{dilation}> : {list}, strides = dense<1> : {list}}}");
        let result = self.named(&head, &[padded, window], out);
        self.offer_rounded(result);
    }

    pub fn named_elementwise(&mut self) {
        let tensor = self.any_tensor();
        let tensor = self.restricted(tensor, &NUMBERS);
        let (other, out) = (self.like(tensor.ty), self.destination(tensor.ty));
        let result = match self.dice.below(7) {
            0 => {
                let name = self.combiner(tensor.ty.element);
                self.apply(name, &[tensor, other])
            }
            2 => {
                let name = self.combiner(tensor.ty.element);
                self.op(out.ty, format!("linalg.map {{ {name} }} ins({}) outs({out:#})", typed(&[tensor, other])))
            }
            3 => {
                let kind = self.dice.pick(&["add", "sub", "mul", "max_signed", "min_signed"]);
                self.named(&format!("elementwise kind=#linalg.elementwise_kind<{kind}>"), &[tensor, other], out)
            }
            4 if tensor.ty.element.is_float() => {
                let name = self.dice.pick(&["exp", "tanh", "erf", "log", "sqrt", "rsqrt", "reciprocal", "round"]);
                let result = self.named(name, &[tensor], out);
                return self.offer_rounded(result);
            }
            1 if tensor.ty.element.is_float() => {
                let name = self.dice.pick(&["abs", "negf", "floor", "ceil", "square", "copy"]);
                self.named(name, &[tensor], out)
            }
            _ => {
                let name = self.dice.pick(&["add", "sub", "mul", "max", "min"]);
                self.named(name, &[tensor, other], out)
            }
        };
        self.offer(result);
    }

    pub fn named_layout(&mut self) {
        let tensor = self.tensor(1, MAX_RANK - 1);
        let (mut shape, order) = (tensor.ty.shape, self.dice.permutation(tensor.ty.rank()));
        let (name, attribute) = if self.dice.percent(70) {
            shape = select(&shape, &order).into_iter().collect();
            ("transpose", format!("permutation = [{}]", join(order)))
        } else {
            shape.insert(order[0], self.dim());
            ("broadcast", format!("dimensions = [{}]", order[0]))
        };
        let out = self.destination(tensor.ty.with_shape(&shape));
        let result = self.op(out.ty, format!("linalg.{name} ins({tensor:#}) outs({out:#}) {attribute}"));
        self.offer(result);
    }

    pub fn named_reduce(&mut self) {
        let (tensor, axis) = self.tensor_and_axis();
        let element = self.accumulator(tensor.ty.element);
        let (tensor, name) = (self.converted(tensor, element), self.combiner(element));
        let out = self.initial(tensor.ty.without_axis(axis));
        let result =
            self.op(out.ty, format!("linalg.reduce {{ {name} }} ins({tensor:#}) outs({out:#}) dimensions = [{axis}]"));
        self.offer_rounded(result);
    }

    pub fn named_softmax(&mut self) {
        let (tensor, axis) = self.tensor_and_axis();
        let tensor = self.restricted(tensor, &NUMBERS[..3]);
        let result = self.softmax(tensor, axis);
        self.offer_rounded(result);
    }

    pub fn softmax(&mut self, tensor: Val, axis: usize) -> Val {
        self.charge(&tensor.ty.shape, 20);
        let out = self.destination(tensor.ty);
        self.named(&format!("softmax dimension({axis})"), &[tensor], out)
    }
}
