//! ONNX's numbers for the element types.

use isobit_ir::{DType, Diagnostic};

use super::Result;

const DATA_TYPES: &[(i64, DType)] = &[
    (1, DType::F32),
    (2, DType::U8),
    (3, DType::I8),
    (4, DType::U16),
    (5, DType::I16),
    (6, DType::I32),
    (7, DType::I64),
    (9, DType::Bool),
    (10, DType::F16),
    (11, DType::F64),
    (12, DType::U32),
    (13, DType::U64),
    (16, DType::BF16),
    (17, DType::F8E4M3FN),
    (18, DType::F8E4M3FNUZ),
    (19, DType::F8E5M2),
    (20, DType::F8E5M2FNUZ),
    (21, DType::U4),
    (22, DType::I4),
    (23, DType::F4E2M1),
    (24, DType::F8E8M0),
    (25, DType::U2),
    (26, DType::I2),
    (27, DType::F6E2M3),
    (28, DType::F6E3M2),
];

pub fn data_type(code: i64) -> Result<DType> {
    let found = DATA_TYPES.iter().find(|&&(known, _)| known == code);
    found.map(|&(_, dtype)| dtype).ok_or_else(|| Diagnostic::error(format!("{} are not supported", describe(code))))
}

pub fn type_code(dtype: DType) -> i32 {
    DATA_TYPES.iter().find(|&&(_, known)| known == dtype).map_or(0, |&(code, _)| code as i32)
}

/// What tensors of an element type that we lack are called.
pub fn describe(code: i64) -> String {
    match code {
        8 => "strings".into(),
        14 | 15 => "complex numbers".into(),
        _ => format!("elements of ONNX type {code}"),
    }
}
