//! An entry's `isobit.inputs` and `isobit.outputs`.

use isobit_ir::{DType, Extent, Port, PortKind, Signature};

use super::attribute;
use crate::mlir::syntax::{Attr, Operation, Result};

/// `None` for a private function.
pub(super) fn read(function: &Operation) -> Result<Option<Signature>> {
    if function.attrs.get("sym_visibility").and_then(Attr::as_str) == Some("private") {
        return Ok(None);
    }
    let ports = |name| attribute(function, name, |attr| attr.as_array()?.iter().map(port).collect());
    Ok(Some(Signature { inputs: ports("isobit.inputs")?, outputs: ports("isobit.outputs")? }))
}

fn port(attr: &Attr) -> Option<Port> {
    let fields = attr.as_dict()?;
    let text = |name| fields.get(name).and_then(Attr::as_str);
    let shape: Option<Vec<Extent>> = match fields.get("shape") {
        Some(shape) => Some(shape.as_array()?.iter().map(extent).collect::<Option<_>>()?),
        None => None,
    };
    let kind = match text("kind")? {
        "scalar" if shape.as_ref().is_some_and(Vec::is_empty) => PortKind::Scalar,
        "tensor" => PortKind::Tensor,
        "memref" => PortKind::MemRef,
        _ => return None,
    };
    Some(Port {
        name: text("name").unwrap_or_default().to_owned(),
        dtype: DType::from_name(text("dtype")?)?,
        kind,
        shape,
    })
}

fn extent(attr: &Attr) -> Option<Extent> {
    match attr.as_int() {
        Some(-1) => Some(Extent::Dynamic),
        Some(size) => (size >= 0).then_some(Extent::Fixed(size)),
        None => Some(Extent::Named(attr.as_str()?.to_owned())),
    }
}
