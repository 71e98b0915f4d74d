//! Other releases' names for ops and attributes. Importers see only the current ones.

use isobit_ir::MAX_SIZE;

use super::{Attr, Kind, Operation, Shaped, Syntax, Ty};

/// An old name, and the current one.
const OPS: &[(&str, &str)] = &[
    ("builtin.func", "func.func"),
    ("linalg.init_tensor", "tensor.empty"),
    ("linalg.pad_tensor", "tensor.pad"),
    ("linalg.tensor_collapse_shape", "tensor.collapse_shape"),
    ("linalg.tensor_expand_shape", "tensor.expand_shape"),
    ("linalg.collapse_shape", "memref.collapse_shape"),
    ("linalg.expand_shape", "memref.expand_shape"),
    ("tensor.pack", "linalg.pack"),
    ("tensor.unpack", "linalg.unpack"),
    ("arith.maxf", "arith.maximumf"),
    ("arith.minf", "arith.minimumf"),
    ("maxf", "arith.maximumf"),
    ("minf", "arith.minimumf"),
    ("arith.addui_carry", "arith.addui_extended"),
    ("math.abs", "math.absf"),
    ("bufferization.to_memref", "bufferization.to_buffer"),
    ("memref.buffer_cast", "bufferization.to_buffer"),
    ("memref.tensor_load", "bufferization.to_tensor"),
    ("memref.clone", "bufferization.clone"),
    ("scf.foreach_thread", "scf.forall"),
    ("scf.foreach_thread.perform_concurrently", "scf.forall.in_parallel"),
    ("util.do_not_optimize", "util.optimization_barrier"),
    ("tosa.div", "tosa.intdiv"),
    ("tosa.int_div", "tosa.intdiv"),
    ("tosa.reduce_prod", "tosa.reduce_product"),
    ("tosa.variable.read", "tosa.variable_read"),
    ("tosa.variable.write", "tosa.variable_write"),
];

/// An op (or `*`, or a dialect), an old name of one of its attributes, and the current one.
const ATTRIBUTES: &[(&str, &str, &str)] = &[
    ("*", "operand_segment_sizes", "operandSegmentSizes"),
    ("*", "odsOperandSegmentSizes", "operandSegmentSizes"),
    ("arith", "overflow", "overflowFlags"),
    ("arith", "exact", "isExact"),
    ("ml_program.global", "value", "initial_value"),
    ("ml_program.global", "mutable", "is_mutable"),
    ("util.global", "mutable", "is_mutable"),
    ("cf.cond_br", "weights", "branch_weights"),
    ("func.func", "type", "function_type"),
    ("affine.for", "lower_bound", "lowerBoundMap"),
    ("affine.for", "upper_bound", "upperBoundMap"),
    ("tosa.const", "value", "values"),
    ("tosa.const_shape", "value", "values"),
    ("tosa.variable", "name", "sym_name"),
    ("tosa.variable_read", "name", "global"),
    ("tosa.variable_write", "name", "global"),
];

/// Where an op without a dialect is looked for. The standard dialect was split into these.
const IMPLIED_DIALECTS: &[&str] = &["builtin", "arith", "func", "cf", "math", "memref", "tensor"];

/// `next` is the token after the name.
pub(super) fn current_name(written: &str, next: Kind, syntax_of: fn(&str) -> Option<Syntax>) -> String {
    if written == "constant" && next == Kind::Symbol {
        return "func.constant".to_owned();
    }
    let name = written.strip_prefix("std.").unwrap_or(written);
    if let Some((_, current)) = OPS.iter().find(|(old, _)| *old == name) {
        return (*current).to_owned();
    }
    let dialects = if name.contains('.') { &[] } else { IMPLIED_DIALECTS };
    let mut candidates = dialects.iter().map(|dialect| format!("{dialect}.{name}"));
    candidates.find(|name| syntax_of(name).is_some()).unwrap_or_else(|| written.to_owned())
}

pub(super) fn respell(op: &mut Operation) {
    // Since 1.0, a `tosa.variable` keeps the sizes of its type apart.
    if let Some(sizes) = op.attrs.get("var_shape").and_then(Attr::as_ints)
        && let Some(element) = op.attrs.get("type").and_then(Attr::as_type).cloned()
    {
        let shape = Some(sizes.into_iter().map(|size| (0..=MAX_SIZE).contains(&size).then_some(size)).collect());
        op.attrs.set("type", Attr::Type(Ty::Tensor(Shaped { shape, element, layout: None, space: 0 }.into())));
    }
    let dialect = op.name.split('.').next();
    for &(owner, old, current) in ATTRIBUTES {
        if owner == "*" || owner == &*op.name || Some(owner) == dialect {
            op.attrs.rename(old, current);
        }
    }
}
