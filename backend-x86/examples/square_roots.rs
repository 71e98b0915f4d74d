//! Builds a masked vector loop by hand, compiles it and calls it.
//!
//! Run with `cargo run -p isobit-backend-x86 --example square_roots`.

use isobit_backend_x86::{Format, Target, compile};
use isobit_ir::{
    Builder, DType, Extent, Function, LoopKind, Module, Op, Port, PortKind, Scalar, Signature, Type, Unary, Values,
};
use isobit_runtime::{CallOptions, Tensor};

const LANES: u8 = 16;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = Module::default();
    module.functions.push(square_roots());
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("square_roots.so");
    compile(&module, &Target::native(), Format::SharedLibrary, &path)?;

    let loaded = isobit_runtime::Module::load(&path)?;
    let mut arguments = [Tensor::from_slice(&[4], &[1.0f32, 2.0, 9.0, 100.0])?];
    let results = loaded.entry(None)?.call(&mut arguments, &CallOptions::default())?;
    println!("{}", results[0]);
    Ok(())
}

fn square_roots() -> Function {
    let mut b = Builder::new("square_roots");
    let (input, size) = (b.param(Type::Buffer(Scalar::F32)), b.size_param());
    let output = b.alloc(Scalar::F32, &[size]);
    let bounds = [b.index(0), size, b.index(LANES.into())];
    b.with_region(Op::For(LoopKind::Independent), &bounds, |b, index| {
        let remaining = b.sub(size, index[0]);
        let mask = b.op(Op::FirstLanes, &[remaining], Type::Vector(Scalar::I1, LANES));
        let values = b.op(Op::Load, &[input, index[0], mask], Type::Vector(Scalar::F32, LANES));
        let roots = b.unary(Unary::Sqrt, values);
        b.inst(Op::Store, &[output, index[0], roots, mask], &[]);
        Values::new()
    });
    let port =
        Port { name: String::new(), dtype: DType::F32, kind: PortKind::Tensor, shape: Some(vec![Extent::Dynamic]) };
    b.into_function(&[output, size], Some(Signature { inputs: vec![port.clone()], outputs: vec![port] }))
}
