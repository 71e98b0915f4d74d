//! Flat storage that knows which of its elements have been written.

use bytemuck::allocation::try_zeroed_vec;
use bytes::Bytes;
use isobit_ir::Scalar;
use isobit_runtime::physical_bytes;

use crate::stop::{Outcome, Stop, ensure};

pub struct Array {
    element: Scalar,
    len: usize,
    storage: Storage,
    /// Not 0 for each element that has a value. `None` if all have.
    written: Option<Vec<u8>>,
}

enum Storage {
    Owned(Vec<u8>),
    Constant(Bytes),
}

impl Array {
    pub fn owning(element: Scalar, bytes: Vec<u8>) -> Array {
        Array { element, len: bytes.len() / element.bytes(), storage: Storage::Owned(bytes), written: None }
    }

    pub fn constant(element: Scalar, bytes: Bytes) -> Array {
        Array { element, len: bytes.len() / element.bytes(), storage: Storage::Constant(bytes), written: None }
    }

    pub fn zeros(element: Scalar, len: usize) -> Outcome<Array> {
        Ok(Array::owning(element, zeroed(len.saturating_mul(element.bytes()))?))
    }

    pub fn undefined(element: Scalar, len: usize) -> Outcome<Array> {
        Ok(Array { written: Some(zeroed(len)?), ..Array::zeros(element, len)? })
    }

    pub fn element(&self) -> Scalar {
        self.element
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get(&self, index: u64) -> Outcome<u64> {
        let index = self.position(index)?;
        ensure!(self.written.as_ref().is_none_or(|written| written[index] != 0), "element {index} is undefined");
        let bytes = self.bytes();
        Ok(match self.element {
            Scalar::I1 => (bytes[index] != 0).into(),
            Scalar::I8 => bytes[index].into(),
            Scalar::I16 => u16::from_le_bytes(bytes.as_chunks().0[index]).into(),
            Scalar::I32 | Scalar::F32 => u32::from_le_bytes(bytes.as_chunks().0[index]).into(),
            Scalar::I64 | Scalar::F64 => u64::from_le_bytes(bytes.as_chunks().0[index]),
        })
    }

    #[inline]
    pub fn set(&mut self, index: u64, bits: u64) -> Outcome {
        let (index, element) = (self.position(index)?, self.element);
        let bytes = self.bytes_mut()?;
        match element {
            Scalar::I1 | Scalar::I8 => bytes[index] = bits as u8,
            Scalar::I16 => bytes.as_chunks_mut().0[index] = (bits as u16).to_le_bytes(),
            Scalar::I32 | Scalar::F32 => bytes.as_chunks_mut().0[index] = (bits as u32).to_le_bytes(),
            Scalar::I64 | Scalar::F64 => bytes.as_chunks_mut().0[index] = bits.to_le_bytes(),
        }
        if let Some(written) = &mut self.written {
            written[index] = 1;
        }
        Ok(())
    }

    /// Copies the first `count` elements of `source` to position `start`. Undefined ones stay undefined.
    pub fn copy_from(&mut self, start: usize, source: &Array, count: usize) -> Outcome {
        ensure!(count <= source.len && start + count <= self.len, "a copy of {count} elements is out of range");
        let width = self.element.bytes();
        self.bytes_mut()?[start * width..][..count * width].copy_from_slice(&source.bytes()[..count * width]);
        match source.written.as_ref().map(|written| &written[..count]).filter(|written| written.contains(&0)) {
            Some(written) => {
                self.written.get_or_insert_with(|| vec![1; self.len])[start..][..count].copy_from_slice(written)
            }
            None => self.written.iter_mut().for_each(|written| written[start..][..count].fill(1)),
        }
        Ok(())
    }

    /// Adds `count` elements for the caller to write, in amortized time proportional to `count`.
    pub fn grow(&mut self, count: usize) -> Outcome {
        let width = self.element.bytes();
        extend(self.bytes_mut()?, count * width)?;
        self.len += count;
        self.written.as_mut().map_or(Ok(()), |written| extend(written, count))
    }

    /// A copy that can be written.
    pub fn duplicate(&self) -> Outcome<Array> {
        let mut copy = Array::zeros(self.element, self.len)?;
        copy.copy_from(0, self, self.len)?;
        Ok(copy)
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.storage, Storage::Constant(_))
    }

    #[inline]
    fn position(&self, index: u64) -> Outcome<usize> {
        ensure!(index < self.len as u64, "index {} is outside the {} elements", index as i64, self.len);
        Ok(index as usize)
    }

    #[inline]
    fn bytes(&self) -> &[u8] {
        match &self.storage {
            Storage::Owned(bytes) => bytes,
            Storage::Constant(bytes) => bytes,
        }
    }

    #[inline]
    fn bytes_mut(&mut self) -> Outcome<&mut Vec<u8>> {
        match &mut self.storage {
            Storage::Owned(bytes) => Ok(bytes),
            Storage::Constant(_) => Err(Stop::fault(format_args!("it writes read-only memory"))),
        }
    }
}

/// Some allocators grant any size, and the process is then killed when it uses the memory.
fn check_room(bytes: usize) -> Outcome {
    if bytes <= physical_bytes() { Ok(()) } else { Err(Stop::out_of_memory()) }
}

fn zeroed(bytes: usize) -> Outcome<Vec<u8>> {
    check_room(bytes)?;
    try_zeroed_vec(bytes).map_err(|()| Stop::out_of_memory())
}

fn extend(bytes: &mut Vec<u8>, more: usize) -> Outcome {
    check_room(bytes.len().saturating_add(more))?;
    bytes.try_reserve(more).map_err(|_| Stop::out_of_memory())?;
    bytes.resize(bytes.len() + more, 0);
    Ok(())
}
