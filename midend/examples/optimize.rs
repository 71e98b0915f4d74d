//! Builds `y = x / sum(x)` for each row, and prints it after each pass.

use isobit_ir::{Binary, Builder, DType, Extent, Module, Order, Port, PortKind, Scalar, Signature, Type, VectorIsa};
use isobit_midend::{Context, optimize};

fn main() {
    let mut b = Builder::new("normalize");
    let x = b.param(Type::tensor(Scalar::F32, 2));
    let sizes = b.dims(x);
    let sums = b.generate(&sizes[..1], |b, row| {
        b.reduce(Binary::AddF, Order::Lanes, sizes[1], |b, column| b.extract(x, &[row[0], column]))
    });
    let y = b.generate(&sizes, |b, at| {
        let (element, sum) = (b.extract(x, at), b.extract(sums, &at[..1]));
        b.binary(Binary::DivF, element, sum)
    });
    let shape = Some(vec![Extent::Dynamic; 2]);
    let port = Port { name: String::new(), dtype: DType::F32, kind: PortKind::Tensor, shape };
    let mut module = Module::default();
    module.functions.push(b.into_function(&[y], Some(Signature { inputs: vec![port.clone()], outputs: vec![port] })));

    let mut context = Context::new(VectorIsa::Avx512);
    optimize(&mut module, &mut context, |pass, module| println!("// After {}: {}\n{module}", pass.name, pass.about));
    println!("// Rewrites: {:?}", context.rewrites);
}
