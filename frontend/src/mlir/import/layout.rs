//! The layouts that memref types declare.

use isobit_ir::{Builder, Diagnostic, Value};

use super::MemRef;
use crate::mlir::syntax::{AffineExpr, AffineOp, Attr, Result, Shaped};

/// What a type says of an offset and of strides.
pub(super) struct Layout {
    pub offset: Option<i64>,
    pub strides: Vec<Option<Value>>,
    pub is_dense: bool,
}

impl Layout {
    pub fn of(b: &mut Builder, ty: &Shaped, sizes: &[Value]) -> Result<Layout> {
        let Some(layout) = &ty.layout else {
            return Ok(Layout {
                is_dense: true,
                offset: Some(0),
                strides: MemRef::dense_strides(b, sizes).into_iter().map(Some).collect(),
            });
        };
        let (offset, strides) = MemRef::strided_layout(layout, sizes.len())?;
        Ok(Layout {
            is_dense: false,
            offset,
            strides: strides.into_iter().map(|stride| stride.map(|stride| b.index(stride))).collect(),
        })
    }
}

impl MemRef {
    /// The offset and strides of `strided<..>`, or of an affine map that says the same. Dynamic ones are `None`.
    pub fn strided_layout(layout: &Attr, rank: usize) -> Result<(Option<i64>, Vec<Option<i64>>)> {
        let mut terms = vec![Some(0); rank + 1];
        let is_strided = match layout {
            Attr::Strided { strides, offset } if strides.len() == rank => return Ok((*offset, strides.to_vec())),
            Attr::Map(map) if map.dims == rank && map.results.len() == 1 => {
                add_terms(&map.results[0], Some(1), &mut terms)
            }
            _ => false,
        };
        let offset = terms.pop().flatten();
        is_strided.then_some((offset, terms)).ok_or_else(|| {
            Diagnostic::error("a memref's layout has to be one stride for each dimension, and an offset")
                .help("`mlir-opt --normalize-memrefs` removes other layouts")
        })
    }
}

/// Adds `scale * expr` to the coefficients of the dimensions and, last, the constant. Tells whether it is linear.
pub fn add_terms(expr: &AffineExpr, scale: Option<i64>, terms: &mut [Option<i64>]) -> bool {
    let times = |factor: &AffineExpr| match *factor {
        AffineExpr::Const(factor) => Some(scale.and_then(|scale| scale.checked_mul(factor))),
        AffineExpr::Symbol(_) => Some(None),
        _ => None,
    };
    let (position, addend) = match expr {
        AffineExpr::Dim(dim) => (*dim, scale),
        AffineExpr::Binary(AffineOp::Add, a, b) => return add_terms(a, scale, terms) && add_terms(b, scale, terms),
        AffineExpr::Binary(AffineOp::Mul, a, b) => {
            let scaled = times(b).map(|scale| (a, scale)).or(times(a).map(|scale| (b, scale)));
            return scaled.is_some_and(|(rest, scale)| add_terms(rest, scale, terms));
        }
        AffineExpr::Binary(..) => return false,
        leaf => (terms.len() - 1, times(leaf).flatten()),
    };
    terms[position] = terms[position].zip(addend).and_then(|(sum, addend)| sum.checked_add(addend));
    true
}
