//! `iree_linalg_ext`, and torch-mlir's `tm_tensor`, which began as a copy of it.

mod attention;
mod fft;
mod indexing;
mod order;
mod scan;

use isobit_ir::{Builder, DType, Diagnostic, Value};

use super::import::Node;
use super::linalg::{INDEX, OPERANDS, index};
use super::syntax::{Attr, Result};
use super::table::{OpDef, op, yielding};
use crate::tensor::{Arith, Num, Tensor, check_equal, normalize_axis};

/// For the ops whose result types follow a colon.
const COLON: &str = "?( ins ( %i* : !i* ) )? outs ( %o* : !o* ) ?( : !r* )? => r";
const ARG_COMPARE: &str =
    "ins ( %i* : !i* ) outs ( %o* : !o* ) ?( index_base ( %base : !base ) )? region ?( -> !r* )? => r";

pub const OPS: &[OpDef] = &[
    op("iree_linalg_ext.arg_compare", ARG_COMPARE, order::arg_compare),
    op("iree_linalg_ext.attention", OPERANDS, attention::with_maps),
    op("iree_linalg_ext.fft", COLON, fft::stage),
    op("iree_linalg_ext.gather", OPERANDS, indexing::gather),
    op("iree_linalg_ext.index", INDEX, index),
    op("iree_linalg_ext.reverse", COLON, indexing::reverse),
    op("iree_linalg_ext.scan", OPERANDS, scan::scan),
    op("iree_linalg_ext.scatter", OPERANDS, indexing::scatter),
    op("iree_linalg_ext.sort", OPERANDS, order::sort),
    op("iree_linalg_ext.topk", OPERANDS, order::top_k),
    op("iree_linalg_ext.topk_v2", OPERANDS, order::top_k_v2),
    yielding("iree_linalg_ext.yield"),
    op("tm_tensor.attention", OPERANDS, attention::batched),
    op("tm_tensor.scan", OPERANDS, scan::scan),
    op("tm_tensor.scatter", OPERANDS, indexing::scatter),
    op("tm_tensor.sort", OPERANDS, order::sort),
    op("tm_tensor.topk", OPERANDS, order::top_k),
    yielding("tm_tensor.yield"),
];

/// The region of an op, as a function of scalars that can be called where no error can be returned. The first error
/// is kept for [`finish`](Self::finish).
struct Callback<'a> {
    node: Node<'a>,
    error: Option<Diagnostic>,
}

impl<'a> Callback<'a> {
    fn new(node: Node<'a>) -> Callback<'a> {
        Callback { node, error: None }
    }

    /// Builds the region, which has to yield one `dtype`.
    fn call(&mut self, b: &mut Builder, arguments: &[Num], dtype: DType) -> Num {
        let result = self.node.run_scalars(b, 0, arguments).and_then(|yielded| match yielded[..] {
            [result] if result.dtype == dtype => Ok(result),
            _ => Err(self.node.error(format!("needs a region that yields one `{}`", dtype.name()))),
        });
        result.unwrap_or_else(|error| {
            self.error.get_or_insert(error);
            0.cast(dtype).emit(b)
        })
    }

    fn finish(self) -> Result<()> {
        self.error.map_or(Ok(()), Err)
    }
}

/// The axis of `tensor` that the op works along.
fn dimension(b: &Builder, node: Node, tensor: Tensor) -> Result<usize> {
    normalize_axis(node.optional("dimension", Attr::as_int)?.unwrap_or(0), tensor.rank(b))
}

/// Checks that `tensor` has these sizes.
fn check_shape(b: &mut Builder, node: Node, what: &str, tensor: Tensor, sizes: &[Value]) -> Result<()> {
    let own = tensor.sizes(b);
    node.require(own.len() == sizes.len(), &format!("needs {what} of rank {}", sizes.len()))?;
    check_equal(b, &format!("the sizes of {what} and of the other operands"), &own, sizes);
    Ok(())
}
