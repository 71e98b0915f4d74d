//! Fourier transforms, their windows, and the mel scale. All compute in f64.

use std::f64::consts::TAU;

use isobit_ir::MathFn::{Cos, ExpM1, Log1p, Sin};
use isobit_ir::{Builder, DType, Op, Order, Value, Values};

use super::Import::One;
use super::axes::{Axes, around};
use super::{Node, Result, Table};
use crate::tensor::{Arith, Combiner, Expr, Tensor, generate_rolled, guarded, ix, reduce, select};

pub const OPS: Table = &[
    ("BlackmanWindow", One(|b, node| cosine_window(b, node, &[0.42, -0.5, 0.08]))),
    ("DFT", One(dft)),
    ("HammingWindow", One(hamming_window)),
    ("HannWindow", One(|b, node| cosine_window(b, node, &[0.5, -0.5]))),
    ("MelWeightMatrix", One(mel_weight_matrix)),
    ("STFT", One(stft)),
];

fn output_type(node: &Node) -> Result<DType> {
    Ok(node.dtype("output_datatype")?.unwrap_or(DType::F32))
}

fn hamming_window(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let (alpha, beta) = if node.opset < 29 { (25.0 / 46.0, 21.0 / 46.0) } else { (0.54, 0.46) };
    let weights = [node.attr_or::<f32>("alpha", alpha)?.into(), (-node.attr_or::<f32>("beta", beta)?).into()];
    cosine_window(b, node, &weights)
}

/// A weighted sum of the first harmonics.
fn cosine_window(b: &mut Builder, node: &Node, weights: &[f64]) -> Result<Tensor> {
    let size = node.scalar(b, 0)?.index(b);
    b.check_sizes(&[size]);
    let period = ix(size) - !node.attr_or("periodic", true)?;
    Ok(generate_rolled(b, output_type(node)?, &[size], |_, at| {
        let harmonics = weights[1..].iter().zip(1_i64..);
        harmonics.fold(weights[0].expr(), |sum, (&weight, order)| {
            sum + (ix(at[0]) * order * TAU / &period).math(Cos) * weight
        })
    }))
}

fn mel_weight_matrix(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let [bands, length, rate, lowest, highest] = node.inputs()?.map(|input| input.only(b));
    let sizes = [(length.cast(DType::I64) / 2 + 1).value(b), bands.index(b)];
    b.check_sizes(&sizes);
    let [lowest, highest] = [lowest, highest].map(|hertz| (hertz.cast(DType::F64) / 700).math(Log1p).emit(b));
    let edge_count = b.add_const(sizes[1], 2);
    let edges = generate_rolled(b, DType::F64, &[edge_count], |_, at| {
        let hertz = ((highest - lowest) / edge_count * at[0] + lowest).math(ExpM1) * 700;
        (hertz * (length + 1) / rate).round_down()
    });
    Ok(generate_rolled(b, output_type(node)?, &sizes, |b, at| {
        let [low, center, high] = [0, 1, 2].map(|offset| edges.at(&[b.add_const(at[1], offset)]).emit(b));
        let bin = at[0].cast(DType::F64).emit(b);
        let slope = select(bin.less(center), (bin - low) / (center - low), (high - bin) / (high - center));
        select(bin.equals(center), 1, select(bin.greater(low) & bin.less(high), slope, 0))
    }))
}

/// The Fourier transform along axis 1 of [outer, length, inner, 2], by Stockham's FFT with any radices.
///
/// After stages whose radices multiply to `done`, entry `k * rest + j` holds frequency `k` of every `rest`-th sample
/// from `j` on.
fn transform(b: &mut Builder, signal: Tensor, is_inverse: bool) -> Tensor {
    let (sizes, one, two) = (signal.sizes(b), b.index(1), b.index(2));
    let length = sizes[1];
    let roots = generate_rolled(b, DType::F64, &[length, two], |_, at| {
        let angle = ix(at[0]) * if is_inverse { TAU } else { -TAU } / length;
        select(at[1].equals(0), (&angle).math(Cos), (&angle).math(Sin))
    });
    let mut pending = b.begin(Op::While, &[one, signal.value]);
    let yields = [pending.params[0].less(length).value(b), pending.params[0], pending.params[1]];
    b.next_region(&mut pending, &yields);
    let (done, earlier) =
        (pending.params[0].larger(1).value(b), signal.with_value(pending.params[1]).reshape(b, &sizes));
    let remaining = (ix(length) / done).larger(1).value(b);
    let radix = reduce(b, DType::I64, Combiner::Min, Order::Lanes, remaining, |_, index| {
        select((ix(remaining) % (ix(index) + 2)).equals(0), ix(index) + 2, remaining)
    });
    let radix = radix.larger(1).value(b);
    let rest = (ix(remaining) / radix).larger(1).value(b);
    let next = generate_rolled(b, DType::F64, &sizes, |b, at| {
        let (frequency, start) = ((ix(at[1]) / rest).emit(b), (ix(at[1]) % rest).emit(b));
        let (zero, other_part) = (b.index(0), b.sub(one, at[3]));
        reduce(b, DType::F64, Combiner::Sum, Order::Blocks, radix, |b, term| {
            let source = (frequency % done * remaining + ix(term) * rest + start).value(b);
            let turn = (frequency * term * rest).modulo(length.larger(1)).value(b);
            let crossed = earlier.at(&[at[0], source, at[2], other_part]) * roots.at(&[turn, one]);
            earlier
                .at(&[at[0], source, at[2], at[3]])
                .fused(roots.at(&[turn, zero]), select(at[3].equals(0), -&crossed, &crossed))
        })
    });
    let yields = [b.mul(done, radix), next.value];
    signal.with_value(b.finish(pending, &yields)[1]).reshape(b, &sizes)
}

/// Checks that the last axis holds a real number, or the two parts of a complex one.
fn check_parts(b: &mut Builder, parts: Value) {
    (parts.equals(1) | parts.equals(2)).check(b, "the last axis has size {}, and needs 1 or 2", &[parts]);
}

fn frequency_count(b: &mut Builder, length: Value, is_onesided: bool) -> Value {
    length.greater(0).check(b, "the length of a transform is {}, and has to be positive", &[length]);
    if is_onesided { (ix(length) / 2 + 1).value(b) } else { length }
}

fn dft(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let (x, own) = node.of_rank_from(b, 0, 2)?;
    let (rank, two) = (own.len(), b.index(2));
    let (is_inverse, is_onesided) = (node.attr_or("inverse", false)?, node.attr_or("onesided", false)?);
    let default_axis = node.attr_or("axis", if node.opset < 20 { 1_i64 } else { -2 })?;
    let axis = node.optional_scalar(b, 2).map_or(default_axis.expr(), Arith::expr).index(b);
    let axes = Axes::new(b, &[axis], rank)?;
    (!axes.contains(rank - 1)).check(b, "the last axis holds the parts of each number, and can't be transformed", &[]);
    let parts = own[rank - 1];
    check_parts(b, parts);
    let (_, [outer, given, trailing]) = around(b, x, axes.values()[0]);
    let (inner, is_real) = ((ix(trailing) / parts.larger(1)).value(b), is_inverse && is_onesided);
    let default_length: Expr = if is_real { (ix(given) - 1) * 2 } else { ix(given) };
    let length = node.optional_scalar(b, 1).map_or(default_length, Arith::expr).index(b);
    let kept = frequency_count(b, length, is_onesided && !is_inverse);
    let (x, sizes) = (x.reshape(b, &[outer, given, inner, parts]), [outer, length, inner, two]);
    b.check_sizes(&sizes);
    let signal = generate_rolled(b, DType::F64, &sizes, |b, at| {
        // The upper half of the spectrum of a real signal is the conjugate of the lower.
        let is_mirrored = ((ix(at[1]) * 2).greater(length) & is_real).emit(b);
        let index = select(is_mirrored, ix(length) - at[1], at[1]).value(b);
        let part = guarded(index.less(given) & at[3].less(parts), x.at(&[at[0], index, at[2], at[3]]), 0).emit(b);
        select(is_mirrored & at[3].equals(1), -part, part)
    });
    let (spectrum, result_parts) = (transform(b, signal, is_inverse), b.index(if is_real { 1 } else { 2 }));
    let result = generate_rolled(b, x.dtype, &[outer, kept, inner, result_parts], |_, at| {
        spectrum.at(at) / if is_inverse { ix(length) } else { 1.expr() }
    });
    let mut sizes: Values =
        own.iter().enumerate().map(|(axis, &size)| axes.entry_for(b, axis, &[kept], size)).collect();
    sizes[rank - 1] = result_parts;
    Ok(result.reshape(b, &sizes))
}

fn stft(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let x = node.input(0)?;
    let (one, two, mut own) = (b.index(1), b.index(2), x.sizes(b));
    ensure!(matches!(own.len(), 2 | 3), "the signal needs rank 3");
    own.resize(3, one);
    let (x, step) = (x.reshape(b, &own), node.scalar(b, 1)?.index(b));
    check_parts(b, own[2]);
    let window_length = node.optional(2).map(|window| window.count(b));
    let length = node.optional_scalar(b, 3).map(|length| length.index(b)).or(window_length).unwrap_or(own[1]);
    let (window, kept) =
        (node.optional_sized(b, 2, &[length])?, frequency_count(b, length, node.attr_or("onesided", true)?));
    let message = "frames of {} samples in steps of {} don't fit a signal of {}";
    (step.greater(0) & length.at_most(own[1])).check(b, message, &[length, step, own[1]]);
    let frames = ((ix(own[1]) - length) / step + 1).value(b);
    b.check_sizes(&[own[0], frames, length, two]);
    let framed = generate_rolled(b, DType::F64, &[own[0], frames, length, two], |b, at| {
        let sample = x.at(&[at[0], (ix(at[1]) * step + at[2]).value(b), at[3]]).cast(DType::F64);
        guarded(at[3].less(own[2]), sample, 0) * window.map_or(1.expr(), |window| window.at(&at[2..3]))
    });
    let lines = [b.mul(own[0], frames), length, one, two];
    let framed = framed.reshape(b, &lines);
    let spectrum = transform(b, framed, false).reshape(b, &[own[0], frames, length, two]);
    Ok(generate_rolled(b, x.dtype, &[own[0], frames, kept, two], |_, at| spectrum.at(at)))
}
