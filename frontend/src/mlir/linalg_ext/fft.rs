//! One stage of a radix-2 Fourier transform along the last axis.

use std::f64::consts::PI;

use isobit_ir::{Builder, DType, MathFn};

use super::check_shape;
use crate::mlir::import::{Item, Node};
use crate::mlir::linalg::destination;
use crate::mlir::syntax::Result;
use crate::tensor::{Arith, generate_rolled, ix, replaced, select};

/// Stage `s` combines the halves of each run of `2^s` elements. The twiddle factors are inputs, or are computed.
pub fn stage(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let stage = node.index(0)?;
    let (twiddles, real, imaginary) = match destination::read_all(b, node, node.operands_from(1))?[..] {
        [real, imaginary] => (None, real, imaginary),
        [cosines, sines, real, imaginary] => (Some([cosines, sines]), real, imaginary),
        _ => return Err(node.error("needs a stage, optional coefficients and two outputs")),
    };
    let (sizes, dtype) = (real.sizes(b), real.dtype);
    node.require(dtype.is_float() && !sizes.is_empty(), "needs floats, and an axis to transform")?;
    check_shape(b, node, "an imaginary part", imaginary, &sizes)?;
    let (axis, half) = (sizes.len() - 1, (1.expr() << (ix(stage) - 1)).value(b));
    let fits = (ix(stage) - 1).inside(48) & (ix(sizes[axis]) & (ix(half) * 2 - 1)).equals(0);
    fits.check(b, "stage {} does not divide a transform of length {}", &[stage, sizes[axis]]);
    let [cosines, sines] = twiddles.unwrap_or_else(|| {
        [MathFn::Cos, MathFn::Sin].map(|function| {
            let half = half.lesser(sizes[axis]).value(b);
            generate_rolled(b, dtype, &[half], |_, at| (at[0].cast(DType::F64) * -PI / half).math(function))
        })
    });
    twiddles.into_iter().flatten().try_for_each(|twiddles| check_shape(b, node, "coefficients", twiddles, &[half]))?;
    let parts = [(real, imaginary, -1), (imaginary, real, 1)].map(|(own, other, sign)| {
        generate_rolled(b, dtype, &sizes, |b, at| {
            let index = ix(at[axis]);
            let [low, high] = [&index & !ix(half), &index | half].map(|index| replaced(at, axis, index.value(b)));
            let step = [(&index & (ix(half) - 1)).value(b)];
            let turned = (cosines.at(&step) * own.at(&high) + sines.at(&step) * other.at(&high) * sign).emit(b);
            own.at(&low) + select((index & half).equals(0), turned, -turned)
        })
    });
    destination::write(b, node, node.operands_from(node.op.operands.len() - 2), &parts)
}
