//! The named structured ops, and their indexing maps.

use isobit_ir::Builder;

use super::payload::Payload;
use super::{as_maps, rank_of, structured, syntax};
use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::{AffineExpr, AffineMap, AffineOp, Draft, Parser, Result};
use crate::mlir::table::{OpDef, custom};

/// Rows for contractions, from the letters that index their inputs and their output.
macro_rules! contractions {
    ($($name:literal: $letters:literal,)*) => {
        &[$(custom(concat!("linalg.", $name), parse_product, |b, node| contraction(b, node, $letters)),)*]
    };
}

macro_rules! rows {
    ($parse:expr, $import:expr; $($name:literal)*) => {
        &[$(custom(concat!("linalg.", $name), $parse, $import),)*]
    };
}

pub const CONTRACTIONS: &[OpDef] = contractions! {
    "batch_matmul": "bmk bkn bmn",
    "batch_matmul_transpose_a": "bkm bkn bmn",
    "batch_matmul_transpose_b": "bmk bnk bmn",
    "batch_matvec": "bmk bk bm",
    "batch_mmt4d": "bmkil bnkjl bmnij",
    "batch_reduce_matmul": "bmk bkn mn",
    "batch_vecmat": "bk bkn bn",
    "contract": "",
    "dot": "k k ",
    "matmul": "mk kn mn",
    "matmul_transpose_a": "km kn mn",
    "matmul_transpose_b": "mk nk mn",
    "matmul_unsigned": "mk kn mn",
    "matvec": "mk k m",
    "mmt4d": "mkil nkjl mnij",
    "quantized_batch_matmul": "bmk bkn bmn",
    "quantized_matmul": "mk kn mn",
    "vecmat": "k kn n",
};

/// The name of each spells its layouts.
pub const WINDOWS: &[OpDef] = rows! { parse_window, window;
    "conv_1d" "conv_1d_ncw_fcw" "conv_1d_nwc_wcf"
    "conv_2d" "conv_2d_nchw_fchw" "conv_2d_nchw_fchw_q" "conv_2d_ngchw_fgchw" "conv_2d_ngchw_gfchw"
    "conv_2d_ngchw_gfchw_q" "conv_2d_nhwc_fhwc" "conv_2d_nhwc_fhwc_q" "conv_2d_nhwc_hwcf" "conv_2d_nhwc_hwcf_q"
    "conv_2d_nhwgc_gfhwc" "conv_2d_nhwgc_gfhwc_q"
    "conv_3d" "conv_3d_ncdhw_fcdhw" "conv_3d_ndhwc_dhwcf" "conv_3d_ndhwc_dhwcf_q"
    "depthwise_conv_1d_ncw_cw" "depthwise_conv_1d_nwc_wc" "depthwise_conv_1d_nwc_wcm"
    "depthwise_conv_2d_nchw_chw" "depthwise_conv_2d_nhwc_hwc" "depthwise_conv_2d_nhwc_hwc_q"
    "depthwise_conv_2d_nhwc_hwcm" "depthwise_conv_2d_nhwc_hwcm_q"
    "depthwise_conv_3d_ncdhw_cdhw" "depthwise_conv_3d_ndhwc_dhwc" "depthwise_conv_3d_ndhwc_dhwcm"
    "pooling_ncw_max" "pooling_ncw_sum" "pooling_nwc_max" "pooling_nwc_max_unsigned" "pooling_nwc_min"
    "pooling_nwc_min_unsigned" "pooling_nwc_sum"
    "pooling_nchw_max" "pooling_nchw_sum" "pooling_nhwc_max" "pooling_nhwc_max_unsigned" "pooling_nhwc_min"
    "pooling_nhwc_min_unsigned" "pooling_nhwc_sum"
    "pooling_ndhwc_max" "pooling_ndhwc_min" "pooling_ndhwc_sum"
};

pub const ELEMENTWISE: &[OpDef] = rows! { parse_elementwise, pointwise;
    "copy" "fill" "fill_rng_2d" "elementwise" "elemwise_unary" "elemwise_binary"
    "abs" "ceil" "erf" "exp" "floor" "log" "negf" "reciprocal" "round" "rsqrt" "sqrt" "square" "tanh"
    "add" "div" "div_unsigned" "max" "min" "mul" "powf" "sub" "select"
};

/// An op whose operands all have the output's sizes, or are scalars, unless it lists its own maps.
pub fn pointwise(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let count = node.op.operands.len();
    let rank = rank_of(node, count.saturating_sub(1))?;
    let maps = (0..count).map(|position| Ok(AffineMap::projection(rank, 0..rank_of(node, position)?.min(rank))));
    let maps: Vec<AffineMap> = maps.collect::<Result<_>>()?;
    node.require(
        maps.iter().all(|map| map.is_identity() || map.results.is_empty()) || has_maps(node),
        "needs operands of one rank",
    )?;
    build(b, node, maps)
}

fn contraction(b: &mut Builder, node: Node, letters: &str) -> Result<Vec<Item>> {
    let &[left, right, output] = &letters.split(' ').collect::<Vec<_>>()[..] else {
        return build(b, node, node.required("indexing_maps", as_maps)?);
    };
    let loops: Vec<char> = output.chars().chain(left.chars().filter(|&letter| !output.contains(letter))).collect();
    let maps = [left, right, output].map(|letters| AffineMap::projection(loops.len(), positions(&loops, letters)));
    build(b, node, with_zero_points(node, maps))
}

/// `d`, `h` and `w` are spatial axes. Their capitals stand for the loops over the window.
fn window(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let is_spatial = |letter: &char| "dhw".contains(*letter);
    let words: Vec<&str> = node.op.name.split(['.', '_']).skip(1).collect();
    let (input, filter, output) = match words[..] {
        ["pooling", input, ..] => (input, input.chars().filter(is_spatial).collect(), input.to_owned()),
        ["depthwise", _, _, input, filter, ..] => {
            (input, filter.to_owned(), format!("{input}{}", if filter.ends_with('m') { "m" } else { "" }))
        }
        [_, _, input, filter, ..] => (input, filter.to_owned(), input.replace('c', "f")),
        _ => {
            let spatial = &"dhw"[3 - ["1d", "2d", "3d"].iter().take_while(|&&rank| rank <= words[1]).count()..];
            (spatial, spatial.to_owned(), spatial.to_owned())
        }
    };
    let filter: String = filter.chars().map(|c| if is_spatial(&c) { c.to_ascii_uppercase() } else { c }).collect();
    let loops: Vec<char> = output.chars().chain(filter.chars().filter(|&letter| !output.contains(letter))).collect();
    let mut maps =
        [input, &filter, &output].map(|letters| AffineMap::projection(loops.len(), positions(&loops, letters)));
    let spatial: Vec<(usize, char)> = input.chars().enumerate().filter(|(_, letter)| is_spatial(letter)).collect();
    let steps = |name| {
        let steps = node.optional(name, |attr| attr.as_ints().filter(|steps| steps.len() == spatial.len()))?;
        Result::Ok(steps.unwrap_or(vec![1; spatial.len()]))
    };
    for ((&(axis, letter), stride), dilation) in spatial.iter().zip(steps("strides")?).zip(steps("dilations")?) {
        let [place, offset] = [(letter, stride), (letter.to_ascii_uppercase(), dilation)].map(|(letter, step)| {
            let dim = AffineExpr::Dim(positions(&loops, &letter.to_string())[0]);
            AffineExpr::binary(AffineOp::Mul, dim, AffineExpr::Const(step))
        });
        maps[0].results[axis] = AffineExpr::binary(AffineOp::Add, place, offset);
    }
    build(b, node, with_zero_points(node, maps))
}

fn build(b: &mut Builder, node: Node, default_maps: Vec<AffineMap>) -> Result<Vec<Item>> {
    // The body already says what these do.
    for name in ["cast", "fun", "kind"] {
        node.op.attrs.get(name);
    }
    let maps = node.optional("indexing_maps", as_maps)?.filter(|maps| !maps.is_empty()).unwrap_or(default_maps);
    structured::build(b, node, node.op.operands.len().saturating_sub(1), maps)
}

fn has_maps(node: Node) -> bool {
    node.op.attrs.get("indexing_maps").is_some()
}

fn positions(loops: &[char], letters: &str) -> Vec<usize> {
    letters.chars().filter_map(|letter| loops.iter().position(|&other| other == letter)).collect()
}

/// Adds maps for the scalar inputs of a quantized op.
fn with_zero_points(node: Node, [left, right, output]: [AffineMap; 3]) -> Vec<AffineMap> {
    let is_quantized = node.op.name.ends_with("_q") || node.op.name.contains("quantized");
    let scalars = vec![AffineMap::projection(output.dims, []); if is_quantized { 2 } else { 0 }];
    [vec![left, right], scalars, vec![output]].concat()
}

fn parse_product(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    syntax::named(p, draft, Payload::Product)
}

fn parse_window(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    let name = draft.op.name.clone();
    let combiner = name.strip_prefix("linalg.pooling_").and_then(|rest| rest.split_once('_'));
    syntax::named(p, draft, combiner.map_or(Payload::Product, |(_, combiner)| Payload::Fold(combiner)))
}

fn parse_elementwise(p: &mut Parser, draft: &mut Draft) -> Result<()> {
    match draft.op.name.clone().trim_start_matches("linalg.") {
        "copy" | "fill" => syntax::named(p, draft, Payload::Copy),
        "fill_rng_2d" => syntax::named(p, draft, Payload::Random),
        "elementwise" => syntax::with_function(p, draft, "kind", None),
        "elemwise_unary" => syntax::with_function(p, draft, "fun", Some("exp")),
        "elemwise_binary" => syntax::with_function(p, draft, "fun", Some("add")),
        function => syntax::named(p, draft, Payload::Function(function)),
    }
}
