//! Single tensors as `.pb` files hold them.

use std::path::Path;

use bytes::Bytes;
use isobit_ir::{DType, Report};
use prost::Message;

use super::literal::{DATA_TYPES, TensorReader, map_file};
use super::model::Literal;
use super::proto;

/// Reads a serialized `TensorProto`. Its layout is dense.
pub fn read_tensor_file(path: &Path) -> Result<Literal, Report> {
    let bytes = map_file(path).map_err(|error| Report::new(error.message))?;
    let tensor = proto::Tensor::decode(bytes).map_err(|error| Report::new(format!("not an ONNX tensor: {error}")))?;
    TensorReader::new(None).dense(tensor).map_err(|error| Report::new(error.message))
}

/// Serializes little-endian elements as a `TensorProto`.
pub fn encode_tensor(dtype: DType, shape: Vec<i64>, elements: Bytes) -> Vec<u8> {
    let code = DATA_TYPES.iter().find(|&&(_, known)| known == dtype).map_or(0, |&(code, _)| code as i32);
    proto::Tensor { dims: shape, data_type: code, raw_data: elements, ..Default::default() }.encode_to_vec()
}
