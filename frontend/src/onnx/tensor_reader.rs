//! Reads constant tensors from the places that a file keeps their data in.

use std::collections::hash_map::Entry;
use std::fs::File;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use isobit_ir::{DType, Diagnostic};
use rustc_hash::FxHashMap;

use super::data_type::data_type;
use super::literal::{element_count, narrowed};
use super::model::{Layout, Literal};
use super::{Result, proto};

/// The contents of a file, which stay on disk until they are read.
#[allow(unsafe_code)]
pub fn map_file(path: &Path) -> Result<Bytes> {
    // SAFETY: the mapping is only read. Like a linker, we take it that inputs don't change while they are compiled.
    let mapped = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    mapped
        .map(Bytes::from_owner)
        .map_err(|error| Diagnostic::error(format!("cannot read `{}`: {error}", path.display())))
}

/// Reads tensors, and the files of external data in a model's folder.
pub struct TensorReader {
    folder: Option<PathBuf>,
    mapped: FxHashMap<String, Bytes>,
}

impl TensorReader {
    pub fn new(folder: Option<&Path>) -> TensorReader {
        TensorReader { folder: folder.map(Path::to_owned), mapped: FxHashMap::default() }
    }

    /// A reader for the tensors in the file at `path`.
    pub fn beside(path: &Path) -> TensorReader {
        TensorReader::new(Some(folder_of(path)))
    }

    pub fn dense(&mut self, tensor: proto::Tensor) -> Result<Literal> {
        let dtype = data_type(tensor.data_type.into())?;
        // In `int32_data`, elements that divide a byte are packed too.
        let is_packed = dtype.bits() < 8 && (tensor.int32_data.is_empty() || dtype.bits() != 6);
        let layout = if is_packed { Layout::Packed } else { Layout::Dense };
        let data = match dtype {
            _ if tensor.is_external => self.external(&tensor)?,
            _ if !tensor.raw_data.is_empty() => tensor.raw_data,
            DType::F32 => narrowed(tensor.float_data, dtype, |x| x.to_bits().into()),
            DType::F64 => narrowed(tensor.double_data, dtype, f64::to_bits),
            DType::I64 => narrowed(tensor.int64_data, dtype, |x| x as u64),
            DType::U32 | DType::U64 => narrowed(tensor.uint64_data, dtype, |x| x),
            _ => narrowed(tensor.int32_data, dtype, |x| x as u64),
        };
        let literal = Literal { dtype, shape: tensor.dims, data, layout };
        literal.check().map_err(|error| Diagnostic::error(format!("tensor {:?}: {}", tensor.name, error.message)))?;
        Ok(literal)
    }

    pub fn sparse(&mut self, tensor: proto::SparseTensor) -> Result<Literal> {
        let (values, places) = (self.dense(tensor.values)?, self.dense(tensor.indices)?);
        ensure!(places.dtype == DType::I64, "the indices of a sparse tensor have to be int64");
        ensure!(matches!(values.layout, Layout::Dense), "a sparse tensor can't have packed elements");
        let mut positions: Vec<i64> = places.integers();
        if places.shape.len() == 2 {
            let is_inside = |(index, size): (&i64, &i64)| (0..*size).contains(index);
            let rank = tensor.dims.len();
            element_count(&tensor.dims)?;
            ensure!(
                rank > 0
                    && places.shape[1] == rank as i64
                    && positions.iter().zip(tensor.dims.iter().cycle()).all(is_inside),
                "the indices of a sparse tensor are outside its shape"
            );
            let linear = |at: &[i64]| at.iter().zip(&tensor.dims).fold(0, |outer, (index, size)| outer * size + index);
            positions = positions.chunks(rank).map(linear).collect();
        }
        Ok(Literal { shape: tensor.dims, layout: Layout::Sparse(positions), ..values })
    }

    fn external(&mut self, tensor: &proto::Tensor) -> Result<Bytes> {
        let entry = |key: &str| tensor.external_data.iter().find(|entry| entry.key == key).map(|entry| &entry.value);
        let location = entry("location").cloned().unwrap_or_default();
        let file = match self.mapped.entry(location.clone()) {
            Entry::Occupied(mapped) => mapped.into_mut(),
            Entry::Vacant(slot) => slot.insert(map_file(&resolve_inside(self.folder.as_deref(), &location)?)?),
        };
        let number = |key: &str, default: usize| entry(key).map_or(Some(default), |text| text.parse().ok());
        let range = number("offset", 0).and_then(|start| {
            let end = start.checked_add(number("length", file.len().checked_sub(start)?)?)?;
            (end <= file.len()).then_some(start..end)
        });
        let past_the_end =
            || format!("the data of tensor {:?} is not within the {} bytes of {location:?}", tensor.name, file.len());
        Ok(file.slice(range.ok_or_else(|| Diagnostic::error(past_the_end()))?))
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A model may come from anyone, so it gets to read no file outside its own folder, through a link either.
fn resolve_inside(folder: Option<&Path>, location: &str) -> Result<PathBuf> {
    let folder = folder.ok_or_else(|| Diagnostic::error("a model with external data has to be read from a file"))?;
    let unreadable = |error| Diagnostic::error(format!("cannot read the external data {location:?}: {error}"));
    let folder = folder.canonicalize().map_err(unreadable)?;
    let path = folder.join(location).canonicalize().map_err(unreadable)?;
    ensure!(
        path.starts_with(&folder) && path.is_file(),
        "the external data {location:?} is not a file in the model's folder"
    );
    Ok(path)
}
