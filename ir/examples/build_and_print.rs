//! Builds a dot product, verifies it and prints it.

use isobit_ir::{
    Binary, Builder, DType, Extent, Module, Order, Port, PortKind, Predicate, Scalar, Signature, Type, verify,
};

fn main() {
    let mut b = Builder::new("dot");
    let [x, y] = [(); 2].map(|()| b.param(Type::tensor(Scalar::F32, 1)));
    let (length, other_length) = (b.dim(x, 0), b.dim(y, 0));
    let lengths_agree = b.compare(Predicate::Eq, length, other_length);
    b.assert(lengths_agree, "the lengths {} and {} differ", &[length, other_length]);
    let sum = b.reduce(Binary::AddF, Order::Lanes, length, |b, index| {
        let (left, right) = (b.extract(x, &[index]), b.extract(y, &[index]));
        b.binary(Binary::MulF, left, right)
    });

    let port = |name: &str, kind, shape| Port { name: name.into(), dtype: DType::F32, kind, shape: Some(shape) };
    let signature = Signature {
        inputs: ["x", "y"].map(|name| port(name, PortKind::Tensor, vec![Extent::Dynamic])).into(),
        outputs: vec![port("sum", PortKind::Scalar, vec![])],
    };
    let mut module = Module::default();
    module.functions.push(b.into_function(&[sum], Some(signature)));
    verify(&module).expect("the builder makes valid IR");
    print!("{module}");
}
