//! What the midend needs to know of a processor.

/// The vector instructions that code may be shaped for. No result depends on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum VectorIsa {
    Sse,
    Avx2,
    Avx512,
}

impl VectorIsa {
    pub fn register_bytes(self) -> usize {
        match self {
            Self::Sse => 16,
            Self::Avx2 => 32,
            Self::Avx512 => 64,
        }
    }
}
