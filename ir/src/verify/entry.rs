//! Whether an entry's parameters and results match its signature.

use std::iter::repeat_n;

use crate::print::join;
use crate::{Function, MAX_RANK, Port, PortKind, Signature, Type, Value};

pub(super) fn check(func: &Function, signature: &Signature) -> Result<(), String> {
    let body = &func[func.body];
    check_ports(func, &signature.inputs, &body.params, "parameters")?;
    check_ports(func, &signature.outputs, &body.yields, "results")
}

fn check_ports(func: &Function, ports: &[Port], values: &[Value], what: &str) -> Result<(), String> {
    let found = func.types(values);
    let mut expected = Vec::new();
    for port in ports {
        let rank = port.shape.as_ref().map(Vec::len);
        if rank > Some(MAX_RANK) {
            return Err(format!("the signature has a rank above {MAX_RANK}"));
        }
        let element = port.dtype.storage();
        let is_bufferized = found.get(expected.len()).is_some_and(|ty| ty.is_buffer());
        let (first, integers) = match (port.kind, rank) {
            (PortKind::Scalar, _) => (element.into(), 0),
            (PortKind::Tensor, Some(rank)) if is_bufferized => (Type::Buffer(element), rank),
            (PortKind::Tensor, Some(rank)) => (Type::tensor(element, rank), 0),
            (PortKind::Tensor, None) if is_bufferized => (Type::Buffer(element), 2 + MAX_RANK),
            (PortKind::Tensor, None) => (Type::tensor(element, 1), 1 + MAX_RANK),
            (PortKind::MemRef, Some(rank)) => (Type::Buffer(element), 2 + 2 * rank),
            (PortKind::MemRef, None) => (Type::Buffer(element), 3 + 2 * MAX_RANK),
        };
        expected.push(first);
        expected.extend(repeat_n(Type::INDEX, integers));
    }
    if found[..] == expected[..] {
        return Ok(());
    }
    Err(format!("the {what} are ({}), but the signature calls for ({})", join(found), join(expected)))
}
