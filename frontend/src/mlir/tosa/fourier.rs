//! Two-dimensional Fourier transforms, as a product with the matrix of roots of unity along each axis.

use std::f64::consts::TAU;

use isobit_ir::{Builder, DType, MathFn, Value};

use super::operands::ranked;
use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::Result;
use crate::tensor::{Arith, Tensor, check_equal, computed_as, contract, generate_rolled, ix, map, replaced, select};

pub fn fft2d(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let ((real, sizes), (imaginary, other_sizes)) = (ranked::<3>(b, node, 0)?, ranked::<3>(b, node, 1)?);
    check_equal(b, "the sizes of the real and the imaginary part", &sizes, &other_sizes);
    transform(b, node, &[real, imaginary], sizes[2], node.flag("inverse")?)
}

pub fn rfft2d(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (real, [_, _, width]) = ranked(b, node, 0)?;
    let columns = (ix(width) / 2 + 1).value(b);
    transform(b, node, &[real], columns, false)
}

/// The first `columns` of the transform of a real part and, if there is one, an imaginary part.
fn transform(b: &mut Builder, node: Node, parts: &[Tensor], columns: Value, is_inverse: bool) -> Result<Vec<Item>> {
    node.flag("local_bound")?;
    let dtype = node.result_dtype(0)?;
    node.require(dtype.is_float(), "needs floats")?;
    let rows = parts[0].size(b, 1);
    let along_rows = along(b, parts, 2, columns, computed_as(dtype), is_inverse);
    let result = along(b, &along_rows, 1, rows, computed_as(dtype), is_inverse);
    Ok(result.map(|part| part.cast(b, dtype).into()).into())
}

/// The first `count` frequencies along one axis.
fn along(b: &mut Builder, parts: &[Tensor], axis: usize, count: Value, dtype: DType, is_inverse: bool) -> [Tensor; 2] {
    let sizes = parts[0].sizes(b);
    let length = sizes[axis];
    b.check_sizes(&[count, length]);
    // The real and imaginary parts of each root, which are exact at the quarter turns.
    let [cosines, sines] = [(MathFn::Cos, 1), (MathFn::Sin, 0)].map(|(function, zero_at)| {
        let roots = generate_rolled(b, dtype, &[length], |_, at| {
            let angle = at[0].cast(DType::F64) * if is_inverse { TAU } else { -TAU } / length;
            select(((ix(at[0]) * 4) % (ix(length) * 2)).equals(ix(length) * zero_at), 0, angle.math(function))
        });
        generate_rolled(b, dtype, &[count, length], |b, at| roots.at(&[(ix(at[0]) * at[1] % length).value(b)]))
    });
    let minus_sines = map(b, dtype, [sines], |_, [sine]| -sine);
    [[cosines, minus_sines], [sines, cosines]].map(|matrices| {
        generate_rolled(b, dtype, &replaced(&sizes, axis, count), |b, at| {
            parts.iter().zip(matrices).fold(0.cast(dtype).emit(b), |sum, (part, matrix)| {
                contract(b, sum, &[length], |_, step| {
                    (part.at(&replaced(at, axis, step[0])), matrix.at(&[at[axis], step[0]]))
                })
            })
        })
    })
}
