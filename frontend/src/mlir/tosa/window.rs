//! Convolutions, pooling and matrix products. Images have their channels last.

use isobit_ir::{Builder, DType, Value};

use super::operands::{declared_size, extreme, list, ranked, sized_list, zero_point};
use super::quantized::{saturated, scaled};
use super::shape::bit_length;
use crate::mlir::import::Node;
use crate::mlir::syntax::{Attr, Result};
use crate::tensor::{
    self, Arith, Combiner, Convolution, Layout, Num, Sliding, Tensor, Window, generate_rolled, ix, map,
};

pub fn convolution(b: &mut Builder, node: Node) -> Result<Tensor> {
    let filter = node.tensor(1)?;
    let filter_sizes = filter.sizes(b);
    let spatial = if node.op.name.ends_with("3d") { 3 } else { 2 };
    node.require(filter_sizes.len() == spatial + 2, &format!("needs weights of rank {}", spatial + 2))?;
    let windows = windows(b, node, &filter_sizes[1..=spatial])?;
    with_filter(b, node, filter, windows)?.apply(b)
}

pub fn depthwise_convolution(b: &mut Builder, node: Node) -> Result<Tensor> {
    let (filter, [height, width, channels, multiplier]) = ranked(b, node, 1)?;
    let (filters, one) = (b.mul(channels, multiplier), b.index(1));
    let filter = filter.reshape(b, &[height, width, filters, one]).transpose(b, &[2, 0, 1, 3])?;
    let windows = windows(b, node, &[height, width])?;
    Convolution { groups: channels, ..with_filter(b, node, filter, windows)? }.apply(b)
}

/// A convolution with no spatial axis.
pub fn fully_connected(b: &mut Builder, node: Node) -> Result<Tensor> {
    with_filter(b, node, node.tensor(1)?, Vec::new())?.apply(b)
}

pub fn transposed_convolution(b: &mut Builder, node: Node) -> Result<Tensor> {
    let ((_, input_sizes), (filter, filter_sizes)) = (ranked::<4>(b, node, 0)?, ranked::<4>(b, node, 1)?);
    let pads = list(b, node, "out_pad", usize::MAX)?;
    node.require(matches!(pads.len(), 2 | 4), "needs 4 values in `out_pad`")?;
    let shape = node.optional("out_shape", Attr::as_ints)?;
    let mut windows = unpadded_windows(b, node, &filter_sizes[1..3])?;
    for (axis, window) in windows.iter_mut().enumerate() {
        // The first releases had one amount for each axis, and took it off the start.
        [window.before, window.after] = match pads[..] {
            [_, _] => [pads[axis]; 2],
            _ => [pads[2 * axis], pads[2 * axis + 1]].map(|amount| (-ix(amount)).value(b)),
        };
        // While there was an `out_shape`, it decided where the result ends.
        let size = shape.as_ref().and_then(|shape| declared_size(node, axis + 1).or(shape.get(axis + 1).copied()));
        if let Some(size) = size.filter(|&size| size >= 0) {
            window.after =
                ((ix(input_sizes[axis + 1]) - 1) * window.stride + window.reach() - window.before - size).value(b);
        }
    }
    let filter = filter.transpose(b, &[3, 1, 2, 0])?;
    with_filter(b, node, filter, windows)?.apply_transposed(b)
}

pub fn matmul(b: &mut Builder, node: Node, is_transposed: bool) -> Result<Tensor> {
    let dtype = node.result_dtype(0)?;
    let mut factor = |position: usize, name| {
        let zero = zero_point(b, node, name, position + 2)?;
        Result::Ok(centered(b, node.tensor(position)?, zero, dtype))
    };
    let (left, mut right) = (factor(0, "a_zp")?, factor(1, "b_zp")?);
    let rank = right.rank(b);
    node.require(rank >= 2 && left.rank(b) >= 2, "needs operands of rank 2 or more")?;
    if is_transposed {
        right = right.transpose(b, &(0..rank - 2).chain([rank - 1, rank - 2]).collect::<Vec<_>>())?;
    }
    tensor::matmul(b, dtype, left, right)
}

pub fn max_pool(b: &mut Builder, node: Node) -> Result<Tensor> {
    let sliding = pooling(b, node, node.tensor(0)?, 1)?;
    Ok(sliding.pool(b, extreme(node, true)?).cast(b, node.result_dtype(0)?))
}

/// Integers are divided by multiplying with a 31-bit reciprocal, as the specification says.
pub fn average_pool(b: &mut Builder, node: Node) -> Result<Tensor> {
    node.op.attrs.get("acc_type");
    let (input, dtype) = (node.tensor(0)?, node.result_dtype(0)?);
    let (input_zero, output_zero) = (zero_point(b, node, "input_zp", 1)?, zero_point(b, node, "output_zp", 2)?);
    if dtype.is_float() {
        return Ok(pooling(b, node, input, 3)?.average(b, false));
    }
    let input = centered(b, input, input_zero, DType::I32).cast(b, DType::I32);
    let sliding = pooling(b, node, input, 3)?;
    let sums = sliding.pool(b, Combiner::Sum);
    let sizes = sums.sizes(b);
    Ok(generate_rolled(b, dtype, &sizes, |b, at| {
        let count = sliding.count(b, at, false);
        let bits = bit_length(ix(count) - 1);
        let multiplier = (((1 << 30) + 1).expr() << &bits) / count;
        saturated(scaled(sums.at(at), multiplier, bits + 30, false) + output_zero.map_or(0.expr(), Num::expr), dtype)
    }))
}

/// The op's convolution of its input with `filter`. Sums are never narrower than `acc_type` allows.
fn with_filter(b: &mut Builder, node: Node, filter: Tensor, windows: Vec<Window>) -> Result<Convolution> {
    for name in ["acc_type", "local_bound"] {
        node.op.attrs.get(name);
    }
    let zeros = [zero_point(b, node, "input_zp", 3)?, zero_point(b, node, "weight_zp", 4)?];
    let [input_zero, filter_zero] = zeros.map(|zero| zero.map(|zero| Tensor::from_scalar(b, zero)));
    let plain = Convolution::new(b, node.tensor(0)?, filter, Layout::ChannelsLast, windows);
    Ok(Convolution { bias: Some(node.tensor(2)?), input_zero, filter_zero, dtype: node.result_dtype(0)?, ..plain })
}

fn centered(b: &mut Builder, tensor: Tensor, zero: Option<Num>, dtype: DType) -> Tensor {
    zero.map_or(tensor, |zero| map(b, dtype, [tensor], |_, [x]| x.cast(dtype) - zero.cast(dtype)))
}

/// The kernel, stride and padding are attributes, or operands from `position` on.
fn pooling(b: &mut Builder, node: Node, input: Tensor, position: usize) -> Result<Sliding> {
    let (kernel, strides) =
        (sized_list(b, node, "kernel", position, 2)?, sized_list(b, node, "stride", position + 1, 2)?);
    let pads = sized_list(b, node, "pad", position + 2, 4)?;
    let windows = [0, 1].map(|axis| Window {
        stride: strides[axis],
        before: pads[2 * axis],
        after: pads[2 * axis + 1],
        ..Window::new(b, kernel[axis], 1, 1, [0, 0])
    });
    Sliding::new(b, input, Layout::ChannelsLast, &windows)
}

fn windows(b: &mut Builder, node: Node, sizes: &[Value]) -> Result<Vec<Window>> {
    let pads = sized_list(b, node, "pad", usize::MAX, 2 * sizes.len())?;
    let windows = unpadded_windows(b, node, sizes)?.into_iter().zip(pads.chunks(2));
    Ok(windows.map(|(window, pad)| Window { before: pad[0], after: pad[1], ..window }).collect())
}

fn unpadded_windows(b: &mut Builder, node: Node, sizes: &[Value]) -> Result<Vec<Window>> {
    let read = |attr: &Attr| attr.as_ints().filter(|steps| steps.len() == sizes.len());
    let (strides, dilations) =
        (node.required("stride", read)?, node.optional("dilation", read)?.unwrap_or(vec![1; sizes.len()]));
    Ok((0..sizes.len()).map(|axis| Window::new(b, sizes[axis], strides[axis], dilations[axis], [0, 0])).collect())
}
