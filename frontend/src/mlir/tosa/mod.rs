//! `tosa`: the 1.0 operator set, the additions since, and the forms from before it.
//!
//! Over the releases, many attributes became operands. [`operands`] reads either form, so that no op has to ask.

mod control;
mod elementwise;
mod fourier;
mod layout;
mod operands;
mod quantized;
mod resize;
mod shape;
mod window;

use isobit_ir::Builder;

use super::dialects::func::forward;
use super::import::{Item, Node};
use super::syntax::Result;
use super::table::{OpDef, custom, op, yielding};
use crate::tensor::{Combiner, Extreme, Tensor};

/// Nearly every op's custom form.
const PLAIN: &str = "%_* : !fn";

/// Rows for ops that give one tensor.
macro_rules! tensor_ops {
    ($($name:literal => $import:expr,)*) => {
        &[$($crate::mlir::table::op(concat!("tosa.", $name), $crate::mlir::tosa::PLAIN, |b, node| {
            let import: fn(&mut Builder, Node) -> Result<Tensor> = $import;
            Ok(vec![import(b, node)?.into()])
        }),)*]
    };
}
use tensor_ops;

pub use elementwise::OPS as ELEMENTWISE;
pub use shape::OPS as SHAPES;

pub const OPS: &[OpDef] = &[
    op("tosa.apply_scale", PLAIN, quantized::apply_scale),
    custom("tosa.cond_if", control::parse_if, control::cond_if),
    op("tosa.const", PLAIN, |b, node| Ok(vec![Item::constant(b, node.required("values", Some)?)?])),
    op("tosa.fft2d", PLAIN, fourier::fft2d),
    op("tosa.identity", PLAIN, forward),
    op("tosa.rfft2d", PLAIN, fourier::rfft2d),
    custom("tosa.while_loop", control::parse_while, control::while_loop),
    yielding("tosa.yield"),
];

pub const TENSORS: &[OpDef] = tensor_ops! {
    "argmax" => |b, node| arg_reduce(b, node, true),
    "argmin" => |b, node| arg_reduce(b, node, false),
    "avg_pool2d" => window::average_pool,
    "avg_pool2d_adaptive" => window::average_pool,
    "concat" => layout::concat,
    "conv2d" => window::convolution,
    "conv3d" => window::convolution,
    "depthwise_conv2d" => window::depthwise_convolution,
    "fully_connected" => window::fully_connected,
    "gather" => layout::gather,
    "matmul" => |b, node| window::matmul(b, node, false),
    "matmul_t" => |b, node| window::matmul(b, node, true),
    "max_pool2d" => window::max_pool,
    "max_pool2d_adaptive" => window::max_pool,
    "pad" => layout::pad,
    "reduce_all" => |b, node| reduce(b, node, Combiner::Min),
    "reduce_any" => |b, node| reduce(b, node, Combiner::Max),
    "reduce_max" => |b, node| reduce(b, node, operands::extreme(node, true)?),
    "reduce_min" => |b, node| reduce(b, node, operands::extreme(node, false)?),
    "reduce_product" => |b, node| reduce(b, node, Combiner::Product),
    "reduce_sum" => |b, node| reduce(b, node, Combiner::Sum),
    "rescale" => quantized::rescale,
    "reshape" => layout::reshape,
    "resize" => resize::resize,
    "reverse" => layout::reverse,
    "row_gather" => layout::row_gather,
    "scatter" => layout::scatter,
    "slice" => layout::slice,
    "table" => quantized::table,
    "tile" => layout::tile,
    "transpose" => layout::transpose,
    "transpose_conv2d" => window::transposed_convolution,
};

fn reduce(b: &mut Builder, node: Node, combiner: Combiner) -> Result<Tensor> {
    let (input, axis) = operands::along_axis(b, node)?;
    Ok(input.reduce_keeping(b, combiner, &[axis]).cast(b, node.result_dtype(0)?))
}

fn arg_reduce(b: &mut Builder, node: Node, largest: bool) -> Result<Tensor> {
    let (input, axis) = operands::along_axis(b, node)?;
    let extreme = Extreme { largest, nan_wins: !operands::ignores_nan(node)?, last: false };
    Ok(input.arg_reduce(b, extreme, axis, node.result_dtype(0)?))
}
