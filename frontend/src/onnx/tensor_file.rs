//! `.pb` files: one serialized tensor each, as in the ONNX model zoo's test data.

use std::path::Path;

use bytes::Bytes;
use isobit_ir::{DType, Report};
use prost::Message;

use super::data_type::type_code;
use super::model::Layout;
use super::proto;
use super::tensor_reader::{TensorReader, map_file};

/// The element type, the shape and the elements. Those of fewer than eight bits get a byte each.
pub fn read_tensor_file(path: &Path) -> Result<(DType, Vec<usize>, Bytes), Report> {
    let bytes = map_file(path).map_err(|error| Report::new(error.message))?;
    let proto = proto::Tensor::decode(bytes).map_err(|error| Report::new(format!("not an ONNX tensor: {error}")))?;
    let literal = TensorReader::beside(path).dense(proto).map_err(|error| Report::new(error.message))?;
    let (dtype, shape): (_, Vec<usize>) = (literal.dtype, literal.shape.iter().map(|&size| size as usize).collect());
    if !matches!(literal.layout, Layout::Packed) {
        return Ok((dtype, shape, literal.data));
    }
    let width = dtype.bits() as usize;
    let bit = |position: usize| literal.data[position / 8] >> (position % 8) & 1;
    let elements = (0..shape.iter().product()).map(|element: usize| {
        let code = (0..width).fold(0, |code, place| code | bit(element * width + place) << place);
        if dtype.is_float() { code } else { dtype.byte_value(code) as i8 as u8 }
    });
    Ok((dtype, shape.clone(), elements.collect()))
}

/// The reverse of [`read_tensor_file`].
pub fn encode_tensor(dtype: DType, shape: &[usize], elements: &[u8]) -> Vec<u8> {
    let width = dtype.bits() as usize;
    let raw_data = if width < 8 {
        let bit = |position: usize| elements.get(position / width).map_or(0, |code| code >> (position % width) & 1);
        let byte = |at: usize| (0..8).fold(0, |byte, place| byte | bit(at * 8 + place) << place);
        (0..(elements.len() * width).div_ceil(8)).map(byte).collect()
    } else {
        Bytes::copy_from_slice(elements)
    };
    let dims = shape.iter().map(|&size| size as i64).collect();
    proto::Tensor { dims, data_type: type_code(dtype), raw_data, ..Default::default() }.encode_to_vec()
}
