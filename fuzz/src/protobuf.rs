//! Changes one field of a protobuf message and mends the lengths around it, so that the result still decodes.

use std::sync::LazyLock;

use libfuzzer_sys::fuzzer_mutate;
use prost::encoding::{decode_varint, encode_varint};
use rand::RngExt;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

const NUMBERS: &[i64] =
    &[0, 0, 1, 1, 2, 3, 4, 5, 6, 7, 9, 11, 13, 64, -1, -2, -5, 1 << 31, 1 << 47, i64::MAX, i64::MIN];
/// The keys of `NodeProto.op_type` and `GraphProto.input`.
const OP_TYPE: u64 = 4 << 3 | 2;
const GRAPH_INPUT: u64 = 11 << 3 | 2;

static OPERATORS: LazyLock<Vec<&str>> = LazyLock::new(|| isobit_frontend::onnx_operators().collect());

#[derive(Clone)]
struct Field {
    key: u64,
    value: Content,
}

#[derive(Clone)]
enum Content {
    Number(i64),
    Bytes(Vec<u8>),
    Message(Vec<Field>),
}

/// `None` if the bytes are no message.
pub fn damage(rng: &mut StdRng, bytes: &[u8]) -> Option<Vec<u8>> {
    let mut fields = decode(bytes, 0)?;
    let mut countdown = rng.random_range(0..count(&fields));
    change_nth(rng, &mut fields, &mut countdown);
    Some(encode(&fields))
}

fn count(fields: &[Field]) -> usize {
    fields.iter().map(|field| if let Content::Message(inner) = &field.value { 1 + count(inner) } else { 1 }).sum()
}

fn change_nth(rng: &mut StdRng, fields: &mut Vec<Field>, countdown: &mut usize) -> bool {
    for at in 0..fields.len() {
        if *countdown == 0 {
            change(rng, fields, at);
            return true;
        }
        *countdown -= 1;
        if let Content::Message(inner) = &mut fields[at].value
            && change_nth(rng, inner, countdown)
        {
            return true;
        }
    }
    false
}

fn change(rng: &mut StdRng, fields: &mut Vec<Field>, at: usize) {
    let (key, other) = (fields[at].key, rng.random_range(0..fields.len()));
    match (rng.random_range(0..8), &mut fields[at].value) {
        (0, _) => drop(fields.remove(at)),
        (1, _) => fields.insert(at, fields[at].clone()),
        (2, _) => fields.swap(at, other),
        (_, Content::Number(number)) => *number = any_number(rng),
        (3..6, Content::Bytes(name)) if key == OP_TYPE => *name = OPERATORS.choose(rng).expect("ops").as_bytes().into(),
        (3, Content::Bytes(bytes)) => bytes.clear(),
        (4, Content::Bytes(bytes)) if !bytes.is_empty() && bytes.len().is_multiple_of(8) => {
            let start = rng.random_range(0..bytes.len() / 8) * 8;
            bytes[start..start + 8].copy_from_slice(&any_number(rng).to_le_bytes());
        }
        (_, Content::Bytes(bytes)) => {
            let size = bytes.len();
            let room = if key & 7 == 2 { size + 8 } else { size };
            bytes.resize(room, 0);
            let mutated = fuzzer_mutate(bytes, size, room);
            bytes.truncate(if key & 7 == 2 { mutated } else { size });
        }
        (_, Content::Message(port)) if key == GRAPH_INPUT && !port.is_empty() => {
            fields[at] = constant_named(rng, port[0].value.clone());
        }
        (_, Content::Message(_)) => drop(fields.remove(at)),
    }
}

/// An initializer of a few integers. Axes and sizes that are constants take other paths than those that are inputs.
fn constant_named(rng: &mut StdRng, name: Content) -> Field {
    let field = |tag: u64, value| Field { key: tag << 3 | if let Content::Number(_) = value { 0 } else { 2 }, value };
    let (dims, data_type, int64_data, tensor_name, initializer, int64) = (1, 2, 7, 8, 5, 7);
    let length = rng.random_range(0..5);
    let mut tensor = vec![field(tensor_name, name), field(data_type, Content::Number(int64))];
    tensor.extend((length != 1 || rng.random()).then(|| field(dims, Content::Number(length))));
    tensor.extend((0..length).map(|_| field(int64_data, Content::Number(any_number(rng)))));
    field(initializer, Content::Message(tensor))
}

fn any_number(rng: &mut StdRng) -> i64 {
    if rng.random_bool(0.2) { rng.random_range(0..30) } else { *NUMBERS.choose(rng).expect("numbers") }
}

/// With no schema at hand, whatever is not plain text and decodes as a message is taken for one.
fn decode(mut bytes: &[u8], depth: usize) -> Option<Vec<Field>> {
    if depth > 30 || bytes.iter().all(u8::is_ascii_graphic) {
        return None;
    }
    let mut fields = Vec::new();
    while !bytes.is_empty() {
        let key = decode_varint(&mut bytes).ok().filter(|key| (1..32).contains(&(key >> 3)))?;
        let value = match key & 7 {
            0 => Content::Number(decode_varint(&mut bytes).ok()? as i64),
            1 => Content::Bytes(bytes.split_off(..8)?.to_vec()),
            5 => Content::Bytes(bytes.split_off(..4)?.to_vec()),
            2 => {
                let length = decode_varint(&mut bytes).ok()? as usize;
                let inner = bytes.split_off(..length)?;
                decode(inner, depth + 1).map_or_else(|| Content::Bytes(inner.to_vec()), Content::Message)
            }
            _ => return None,
        };
        fields.push(Field { key, value });
    }
    Some(fields)
}

fn encode(fields: &[Field]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for Field { key, value } in fields {
        encode_varint(*key, &mut bytes);
        let content = match value {
            Content::Number(number) => {
                encode_varint(*number as u64, &mut bytes);
                continue;
            }
            Content::Bytes(content) => content,
            Content::Message(inner) => &encode(inner),
        };
        if key & 7 == 2 {
            encode_varint(content.len() as u64, &mut bytes);
        }
        bytes.extend(content);
    }
    bytes
}
