//! Contractions: one chain of fused multiply-adds for each element.

use isobit_ir::{Builder, DType, Diagnostic, Value, Values};

use super::broadcast::{broadcast_indices, check_broadcast_onto};
use super::{Arith, Num, Tensor, broadcast_sizes, check_equal, generate_rolled};

/// `init` plus the products of `factors` over all indices below `extents`, in row-major order.
///
/// The factors are converted to the type that `init` is computed in, which the result has too.
pub fn contract<L: Arith, R: Arith>(
    b: &mut Builder,
    init: impl Arith,
    extents: &[Value],
    factors: impl FnOnce(&mut Builder, &[Value]) -> (L, R),
) -> Num {
    let Num { value: mut total, dtype } = init.widened().emit(b);
    let (zero, one) = (b.index(0), b.index(1));
    let (mut loops, mut at) = (Vec::new(), Values::new());
    for &extent in extents {
        let pending = b.begin(isobit_ir::Op::For(isobit_ir::LoopKind::Sequential), &[zero, extent, one, total]);
        at.push(pending.params[0]);
        total = pending.params[1];
        loops.push(pending);
    }
    let (left, right) = factors(b, &at);
    let total = left.cast(dtype).fused(right.cast(dtype), Num { value: total, dtype }).value(b);
    Num { value: loops.into_iter().rev().fold(total, |total, pending| b.finish(pending, &[total])[0]), dtype }
}

/// NumPy's `matmul`, accumulated from zero in the computed type of `dtype` and rounded to it.
pub fn matmul(b: &mut Builder, dtype: DType, left: Tensor, right: Tensor) -> Result<Tensor, Diagnostic> {
    centered_matmul(b, dtype, [left, right], [None, None])
}

/// [`matmul`] of operands less their zero points, which have to broadcast to them.
pub fn centered_matmul(
    b: &mut Builder,
    dtype: DType,
    operands @ [left, right]: [Tensor; 2],
    zeros: [Option<Tensor>; 2],
) -> Result<Tensor, Diagnostic> {
    let (left_sizes, right_sizes) = (left.sizes(b), right.sizes(b));
    check_broadcast_onto(b, zeros[0].as_slice(), &left_sizes)?;
    check_broadcast_onto(b, zeros[1].as_slice(), &right_sizes)?;
    if left_sizes.is_empty() || right_sizes.is_empty() {
        return Err(Diagnostic::error("a matrix product needs operands of rank 1 or more"));
    }
    let (left_batch, left_matrix) = left_sizes.split_at(left_sizes.len().saturating_sub(2));
    let (right_batch, right_matrix) = right_sizes.split_at(right_sizes.len().saturating_sub(2));
    // A vector has no axis of rows, or none of columns.
    let (rows, depth) = left_matrix.split_at(left_matrix.len() - 1);
    let (right_depth, columns) = right_matrix.split_at(1);
    check_equal(b, "the contracted sizes", depth, right_depth);
    let batch = broadcast_sizes(b, left_batch, right_batch);
    let sizes = [&batch, rows, columns].concat();
    b.check_sizes(&sizes);
    Ok(generate_rolled(b, dtype, &sizes, |b, at| {
        let (outer, inner) = at.split_at(batch.len());
        let (row, column) = inner.split_at(rows.len());
        let left_outer = broadcast_indices(b, left_batch, &batch, outer);
        let right_outer = broadcast_indices(b, right_batch, &batch, outer);
        contract(b, 0.cast(dtype), depth, |b, k| {
            let mut factor = |side: usize, at: Vec<Value>| {
                let Some(zero) = zeros[side] else { return operands[side].at(&at) };
                operands[side].at(&at).cast(dtype) - zero.broadcast_at(&operands[side].sizes(b), &at).cast(dtype)
            };
            (factor(0, [&left_outer, row, k].concat()), factor(1, [&right_outer, k, column].concat()))
        })
    }))
}
