//! Packs a constant right factor into panels at compile time.

use isobit_ir::symbolic::Poly;
use isobit_ir::{Data, Function, Op, Value};

use crate::analysis::contraction::{Axis, Shape};
use crate::analysis::storage;

/// A factor that repeats its elements more often than this is packed at run time, a panel at a time.
const MAX_GROWTH: usize = 16;

/// The elements that `read`, of the right factor, gives, as `[batch, panels, depth, panel]`, padded with zeros.
pub fn packed(func: &Function, shape: &Shape, read: Value, panel: usize) -> Option<Data> {
    let (Op::Extract, [tensor, indices @ ..]) = func.definition(read)? else { return None };
    let (Op::Constant(Data(bytes)), _) = func.definition(storage(func, *tensor))? else { return None };
    let mut address = Poly::constant(0);
    for (axis, &index) in indices.iter().enumerate() {
        address = address.scaled(func.const_int(func.size_operand(*tensor, axis)?)?)?.plus(&Poly::of(func, index))?;
    }
    let most = MAX_GROWTH * bytes.len();
    let mut offsets = |axes: &[Axis]| {
        axes.iter().try_fold(vec![0], |outer: Vec<i64>, &(index, end)| {
            let (stride, rest) = address.linear_in(index)?;
            let (stride, size) = (
                stride.as_constant()?,
                func.const_int(end).filter(|&size| outer.len().saturating_mul(size as usize) <= most)?,
            );
            address = rest;
            Some(
                outer
                    .iter()
                    .flat_map(|outer| (0..size).map(move |index| outer.wrapping_add(index.wrapping_mul(stride))))
                    .collect(),
            )
        })
    };
    let (batch, columns, depth) = (offsets(&shape.batch)?, offsets(&[shape.column])?, offsets(&shape.depth)?);
    let (first, width) = (address.as_constant()?, func.ty(read).element().bytes());
    let length = [batch.len(), columns.len().next_multiple_of(panel), depth.len()]
        .into_iter()
        .try_fold(width, usize::checked_mul);
    let mut packed = vec![0; length.filter(|&length| length <= most)?];
    let rows = batch.iter().flat_map(|&batch| columns.chunks(panel).map(move |columns| (first + batch, columns)));
    let rows = rows.flat_map(|(start, columns)| depth.iter().map(move |step| (start + step, columns)));
    for (row, (start, columns)) in packed.chunks_mut(panel * width).zip(rows) {
        // A fixed width makes each copy one move.
        match width {
            2 => copy_row::<2>(row, bytes, start, columns),
            4 => copy_row::<4>(row, bytes, start, columns),
            _ => copy_row::<8>(row, bytes, start, columns),
        }?;
    }
    Some(Data(packed.into()))
}

/// `None` if an element is out of range, as in code that a failing check precedes.
fn copy_row<const WIDTH: usize>(row: &mut [u8], source: &[u8], start: i64, columns: &[i64]) -> Option<()> {
    let elements = source.as_chunks::<WIDTH>().0;
    for (place, column) in row.as_chunks_mut::<WIDTH>().0.iter_mut().zip(columns) {
        *place = *elements.get((start + column) as usize)?;
    }
    Some(())
}
