use isobit_backend_x86::{Format, Target, compile};
use isobit_ir::{Builder, DType, Extent, Function, Module, Port, PortKind, Scalar, Signature, Type, Value};
use isobit_runtime::{CallError, CallOptions, Tensor};

/// An entry whose ports are scalars and tensors of rank 1.
pub struct Entry {
    pub b: Builder,
    signature: Signature,
    results: Vec<Value>,
}

impl Entry {
    pub fn new() -> Entry {
        Entry { b: Builder::new("test"), signature: Signature::default(), results: Vec::new() }
    }

    pub fn scalar(&mut self, ty: Scalar) -> Value {
        self.signature.inputs.push(port(ty, PortKind::Scalar));
        self.b.param(ty.into())
    }

    /// The buffer and its size.
    pub fn tensor(&mut self, element: Scalar) -> (Value, Value) {
        self.signature.inputs.push(port(element, PortKind::Tensor));
        (self.b.param(Type::Buffer(element)), self.b.size_param())
    }

    pub fn return_scalar(&mut self, value: Value) {
        self.signature.outputs.push(port(self.b.ty(value).element(), PortKind::Scalar));
        self.results.push(value);
    }

    pub fn return_tensor(&mut self, buffer: Value, size: Value) {
        self.signature.outputs.push(port(self.b.ty(buffer).element(), PortKind::Tensor));
        self.results.extend([buffer, size]);
    }

    /// A new buffer that is a result.
    pub fn output(&mut self, element: Scalar, size: Value) -> Value {
        let buffer = self.b.alloc(element, &[size]);
        self.return_tensor(buffer, size);
        buffer
    }

    pub fn finish(self) -> Function {
        self.b.into_function(&self.results, Some(self.signature))
    }
}

fn port(ty: Scalar, kind: PortKind) -> Port {
    let shape = if kind == PortKind::Scalar { vec![] } else { vec![Extent::Dynamic] };
    Port { name: String::new(), dtype: dtype(ty), kind, shape: Some(shape) }
}

fn dtype(ty: Scalar) -> DType {
    DType::from_name(&ty.to_string()).unwrap()
}

pub fn module(functions: impl IntoIterator<Item = Function>) -> Module {
    Module { functions: functions.into_iter().collect(), ..Module::default() }
}

pub fn load(module: &Module, target: &Target) -> isobit_runtime::Module {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("test.so");
    compile(module, target, Format::SharedLibrary, &path).unwrap();
    isobit_runtime::Module::load(path).unwrap()
}

pub fn text(module: &Module, target: &str, format: Format) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    compile(module, &target.parse().unwrap(), format, file.path()).unwrap();
    std::fs::read_to_string(file.path()).unwrap()
}

/// Guarded, so an access past a buffer's end or a leak fails.
pub fn call(
    module: &isobit_runtime::Module,
    entry: usize,
    mut arguments: Vec<Tensor>,
) -> Result<Vec<Vec<u64>>, CallError> {
    let options = CallOptions { threads: 3, seed: Some(77), guarded: true, ..CallOptions::default() };
    let results = module.entry_at(entry).call(&mut arguments, &options)?;
    Ok(results.iter().map(|result| (0..result.len()).map(|position| result.bits(position)).collect()).collect())
}

pub fn tensor(element: Scalar, bits: &[u64]) -> Tensor {
    Tensor::from_fn(dtype(element), &[bits.len()], |position| bits[position]).unwrap()
}

pub fn index(value: i64) -> Tensor {
    Tensor::from_fn(DType::I64, &[], |_| value as u64).unwrap()
}

/// A scalar type for one lane.
pub fn with_lanes(element: Scalar, lanes: usize) -> Type {
    if lanes == 1 { element.into() } else { Type::Vector(element, lanes as u8) }
}
