//! A program and the calls to make.

use bytes::Bytes;
use isobit_ir::DType;
use isobit_runtime::Tensor;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Program;

#[derive(Clone)]
pub struct Case {
    pub program: Program,
    pub calls: Vec<Call>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    #[serde(with = "tensors")]
    pub arguments: Vec<Tensor>,
    pub threads: usize,
    pub seed: u64,
}

impl Call {
    pub fn element_count(&self) -> usize {
        self.arguments.iter().map(Tensor::len).sum()
    }
}

pub(crate) mod tensors {
    use super::*;

    pub fn serialize<S: Serializer>(tensors: &[Tensor], serializer: S) -> Result<S::Ok, S::Error> {
        let parts =
            tensors.iter().map(|tensor| (tensor.dtype(), tensor.shape(), Bytes::copy_from_slice(tensor.bytes())));
        serializer.collect_seq(parts)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Tensor>, D::Error> {
        let parts = Vec::<(DType, Vec<usize>, Bytes)>::deserialize(deserializer)?;
        parts
            .iter()
            .map(|(dtype, shape, bytes)| Tensor::from_bytes(*dtype, shape, bytes).map_err(de::Error::custom))
            .collect()
    }
}
