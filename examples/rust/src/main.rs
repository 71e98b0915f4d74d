//! One binary with a compiled module inside it. It needs neither the compiler nor LLVM to run.

use isobit_runtime::{CallOptions, Module, Report, Tensor};

static SOFTMAX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/softmax.so"));

fn main() -> Result<(), Report> {
    let module = Module::from_bytes(SOFTMAX)?;
    let logits = Tensor::from_slice(&[2, 2], &[0.0, f32::NEG_INFINITY, 7.0, 7.0])?;
    let results = module.entry(Some("softmax"))?.call(&mut [logits], &CallOptions::default())?;
    println!("{}", results[0]);
    Ok(())
}
