//! Compiles a program once, and compares it with the interpreter at several sizes.

use isobit::{CallOptions, Pipeline, Program, Report, Tensor};

fn main() -> Result<(), Report> {
    let program = Program::from_mlir("softmax.mlir", include_str!("../../examples/softmax.mlir"))?;
    let module = Pipeline::default().compile(program.clone())?;
    for shape in [[1, 3], [0, 5], [40, 1001]] {
        let logits: Vec<f32> = (0..shape[0] * shape[1]).map(|position| (position as f32).sin()).collect();
        let mut arguments = [Tensor::from_slice(&shape, &logits)?];
        let native = module.entry(None)?.call(&mut arguments, &CallOptions::default())?;
        assert_eq!(native, program.interpret(None, &mut arguments, &CallOptions::default())?);
        println!("{}", native[0].abridged(3));
    }
    Ok(())
}
