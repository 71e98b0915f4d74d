//! Constant tensors: their element types, the places that a file keeps their data in, and their IR.

use std::collections::hash_map::Entry;
use std::fs::File;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use isobit_ir::{Builder, DType, Data, Diagnostic, MAX_SIZE, Scalar, Value, Values};
use rustc_hash::FxHashMap;

use super::model::{Layout, Literal};
use super::{Result, proto};
use crate::tensor::{Arith, Expr, Tensor, Update, check_rank, generate, indices, ix, scatter};

/// ONNX's numbers for the element types.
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

/// The contents of a file, which stay on disk until they are read.
#[allow(unsafe_code)]
pub fn map_file(path: &Path) -> Result<Bytes> {
    // SAFETY: the mapping is only read. Like a linker, we take it that inputs don't change while they are compiled.
    let mapped = File::open(path).and_then(|file| unsafe { memmap2::Mmap::map(&file) });
    mapped.map(Bytes::from_owner).map_err(|error| Diagnostic::error(format!("can't read {}: {error}", path.display())))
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
    let unreadable = |error| Diagnostic::error(format!("can't read the external data {location:?}: {error}"));
    let folder = folder.canonicalize().map_err(unreadable)?;
    let path = folder.join(location).canonicalize().map_err(unreadable)?;
    ensure!(
        path.starts_with(&folder) && path.is_file(),
        "the external data {location:?} is not a file in the model's folder"
    );
    Ok(path)
}

fn narrowed<T>(elements: Vec<T>, dtype: DType, bits: impl Fn(T) -> u64) -> Bytes {
    let mut bytes = Vec::with_capacity(elements.len() * dtype.bytes());
    elements.into_iter().for_each(|element| bytes.extend(&bits(element).to_le_bytes()[..dtype.bytes()]));
    bytes.into()
}

fn element_count(shape: &[i64]) -> Result<i64> {
    check_rank(shape.len())?;
    let room = shape.iter().try_fold(1_i64, |count, &size| count.checked_mul(size.max(1)).filter(|_| size >= 0));
    ensure!(room.is_some_and(|room| room <= MAX_SIZE), "{shape:?} is not a valid shape");
    Ok(shape.iter().product())
}

/// The packed data stays as it is, and each element is taken out where it is read.
fn unpacked(b: &mut Builder, dtype: DType, data: Bytes, sizes: &[Value]) -> Tensor {
    let (length, width) = (data.len() as i64, i64::from(dtype.bits()));
    let bytes = Tensor::constant(b, DType::U8, &[length], data);
    generate(b, dtype, sizes, |b, at| {
        let start = (ix(b.linearize(at, sizes)) * width).emit(b);
        let mut byte = |index: Expr| bytes.at(&[index.value(b)]).cast(DType::I32);
        let spill = if 8 % width == 0 { 0.expr() } else { byte(((start >> 3) + 1).lesser(length - 1)) << 8 };
        let code = (((byte(start >> 3) | spill) >> (start & 7).cast(DType::I32)) & ((1 << width) - 1)).cast(DType::U8);
        if dtype.is_float() { code.reinterpret(dtype) } else { code }
    })
}

impl Literal {
    pub fn of_ints(values: &[i64]) -> Literal {
        Literal::of_rank_1(DType::I64, values.iter().map(|&value| value as u64).collect())
    }

    pub fn of_floats(values: &[f32]) -> Literal {
        Literal::of_rank_1(DType::F32, values.iter().map(|value| value.to_bits().into()).collect())
    }

    fn of_rank_1(dtype: DType, bits: Vec<u64>) -> Literal {
        Literal { dtype, shape: vec![bits.len() as i64], data: narrowed(bits, dtype, |x| x), layout: Layout::Dense }
    }

    fn integers(&self) -> Vec<i64> {
        let data = Data(self.data.clone());
        (0..).map_while(|position| data.element(Scalar::I64, position)).map(|bits| bits as i64).collect()
    }

    fn check(&self) -> Result<()> {
        let count = element_count(&self.shape)?;
        let stored = match &self.layout {
            Layout::Dense => count as usize,
            Layout::Packed => (count as usize * self.dtype.bits() as usize).div_ceil(8),
            Layout::Splat => 1,
            Layout::Sparse(positions) => {
                ensure!(positions.iter().all(|at| (0..count).contains(at)), "a sparse index is outside the tensor");
                positions.len()
            }
        };
        let (wanted, found) = (stored * self.dtype.bytes(), self.data.len());
        ensure!(found == wanted, "a constant of shape {:?} needs {wanted} bytes, and has {found}", self.shape);
        Ok(())
    }

    pub fn build(&self, b: &mut Builder) -> Result<Tensor> {
        self.check()?;
        let (dtype, data, sizes) = (self.dtype, self.data.clone(), indices(b, &self.shape));
        Ok(match &self.layout {
            Layout::Dense => Tensor::constant(b, dtype, &self.shape, data),
            Layout::Packed => unpacked(b, dtype, data, &sizes),
            Layout::Splat => {
                let element = Tensor::constant(b, dtype, &[], data).at(&[]);
                Tensor::splat(b, dtype, &sizes, element)
            }
            Layout::Sparse(positions) => {
                let values = Tensor::constant(b, dtype, &[positions.len() as i64], data);
                let positions = Literal::of_ints(positions).build(b)?;
                let (zeros, extents) = (Tensor::splat(b, dtype, &sizes, 0).flatten(b), values.sizes(b));
                let update = |b: &mut Builder, at: &[_]| {
                    Update::new(values.at(at), Values::from_slice(&[positions.at(at).value(b)]))
                };
                scatter(b, zeros, &extents, false, update, |_, _, update| update).reshape(b, &sizes)
            }
        })
    }
}
