//! Upstream MLIR: `mlir-opt`, then `mlir-runner` on a harness that holds the arguments and prints the results' bits.

use std::fs;

use isobit_ir::{DType, Extent, Module, Port, PortKind, Report, Signature};
use isobit_runtime::Tensor;

use super::{Session, Trial, scratch_folder, tool};
use crate::judge::{Precision, refusal, signature_of};
use crate::program::join;
use crate::{Mismatch, Symptom};

pub const DEFAULT_MLIR_PIPELINE: &str = "builtin.module(\
    func.func(tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale=true},tosa-to-tensor),\
    lower-affine,convert-elementwise-to-linalg,canonicalize,empty-tensor-to-alloc-tensor,\
    one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops},\
    convert-bufferization-to-memref,convert-linalg-to-loops,scf-forall-to-for,expand-strided-metadata,lower-affine,\
    convert-scf-to-cf,arith-expand,convert-math-to-llvm,convert-math-to-libm,convert-to-llvm,\
    reconcile-unrealized-casts)";

const MAIN: &str = "isobit_harness";

impl Session<'_> {
    pub fn compare_mlir(&mut self, module: &Module, pipeline: &str, trials: &[Trial]) -> Result<(), Mismatch> {
        let (place, folder) = (self.begin("mlir-opt"), scratch_folder());
        let (source, lowered) = (folder.path().join("program.mlir"), folder.path().join("lowered.mlirbc"));
        // Next to a function is inside the module, whether or not the text spells that out.
        let (before, after) = module.source.text.split_at(module.source.text.find("func.func ").unwrap_or(0));
        fs::write(&source, format!("{before}{}{after}", harness(module, trials))).expect("room for a temporary file");
        let mut optimize = tool::command("mlir-opt");
        optimize
            .arg(&source)
            .arg(format!("--pass-pipeline={pipeline}"))
            .args(["--mlir-disable-threading", "--emit-bytecode", "-o"])
            .arg(&lowered);
        tool::run(&mut optimize, &place, Symptom::CompileError)?;

        let mut place = self.begin("mlir-runner");
        // One run makes all the calls, so a failure can be told apart only when there is one.
        place.call = if let [only] = trials { Some(only.at.1) } else { None };
        let runner = tool::find("mlir-runner").and_then(|path| path.canonicalize().ok()).unwrap_or_default();
        let mut run = tool::command("mlir-runner");
        run.arg(&lowered).args(["-e", MAIN, "--entry-point-result=void", "--shared-libs"]);
        let output = tool::run(
            run.arg(runner.with_file_name("../lib/libmlir_c_runner_utils.so")),
            &place,
            Symptom::CompileError,
        )?;
        let mut lines = output.lines();
        let printed: Vec<_> = trials.iter().map(|trial| (trial.at, lines.next().unwrap_or_default())).collect();
        self.compare("mlir-runner", trials, Precision::Rounded, |trial, _| {
            let (_, line) = printed.iter().find(|(at, _)| *at == trial.at).expect("every trial has a line");
            let results = read_results(signature_of(module, trial.name), line);
            Ok(results.ok_or_else(|| refusal(Report::new("it printed no well-formed results"))))
        });
        Ok(())
    }
}

/// Prints a line for each call, with the sizes and then the elements of each result.
fn harness(module: &Module, trials: &[Trial]) -> String {
    let mut printers = std::collections::BTreeMap::new();
    let mut body = String::new();
    for (number, trial) in trials.iter().enumerate() {
        let Signature { inputs, outputs } = signature_of(module, trial.name);
        for (position, (port, argument)) in inputs.iter().zip(&trial.call.arguments).enumerate() {
            body += &define_argument(&format!("%a{number}_{position}"), port, argument);
        }
        let arguments = join((0..inputs.len()).map(|position| format!("%a{number}_{position}")));
        let [input_types, output_types] = [inputs, outputs].map(|ports| join(ports.iter().map(spell)));
        let results = if outputs.is_empty() { String::new() } else { format!("%r{number}:{} = ", outputs.len()) };
        body += &format!("{results}call @\"{}\"({arguments}) : ({input_types}) -> ({output_types})\n", trial.name);
        for (position, port) in outputs.iter().enumerate() {
            let ty = spell(port);
            body += &format!("call @\"print {ty}\"(%r{number}#{position}) : ({ty}) -> ()\n");
            printers.entry(ty).or_insert_with(|| printer(port));
        }
        body += "call @printNewline() : () -> ()\n";
    }
    let printers: String = printers.into_values().collect();
    format!(
        "func.func private @printI64(i64)\nfunc.func private @printComma()\nfunc.func private @printNewline()\n\
         {printers}func.func @{MAIN}() {{\n{body}return\n}}\n"
    )
}

fn define_argument(name: &str, port: &Port, argument: &Tensor) -> String {
    let dtype = argument.dtype();
    let literal = |position| match (dtype, argument.bits(position)) {
        (DType::Bool, bits) => (bits != 0).to_string(),
        (_, bits) if dtype.is_float() => format!("{bits:#X}"),
        (_, bits) => dtype.storage().signed(bits).to_string(),
    };
    if port.kind == PortKind::Scalar {
        let ty = if dtype == DType::Bool { String::new() } else { format!(" : {}", dtype.name()) };
        return format!("{name} = arith.constant {}{ty}\n", literal(0));
    }
    let definition = if argument.is_empty() {
        "tensor.empty()".to_owned()
    } else {
        let nest =
            |items: Vec<String>, &size: &usize| items.chunks(size).map(|row| format!("[{}]", join(row))).collect();
        format!(
            "arith.constant dense<{}>",
            argument.shape().iter().rev().fold((0..argument.len()).map(literal).collect(), nest)[0]
        )
    };
    let ty = format!("tensor<{}>", argument.type_name());
    format!("{name}_data = {definition} : {ty}\n{name} = tensor.cast {name}_data : {ty} to {}\n", spell(port))
}

fn printer(port: &Port) -> String {
    let (ty, rank, dtype) = (spell(port), port.shape.as_ref().map_or(0, Vec::len), port.dtype);
    let print =
        |value: &str| format!("func.call @printI64({value}) : (i64) -> ()\nfunc.call @printComma() : () -> ()\n");
    let mut text = format!(
        "func.func private @\"print {ty}\"(%x: {ty}) {{\n%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n"
    );
    for axis in 0..rank {
        text += &format!("%axis{axis} = arith.constant {axis} : index\n%n{axis} = tensor.dim %x, %axis{axis} : {ty}\n");
        text += &format!("%size{axis} = arith.index_cast %n{axis} : index to i64\n{}", print(&format!("%size{axis}")));
    }
    text.extend((0..rank).map(|axis| format!("scf.for %i{axis} = %zero to %n{axis} step %one {{\n")));
    let (mut value, bits) = ("%x", dtype.storage().as_integer());
    if port.kind != PortKind::Scalar {
        text += &format!("%element = tensor.extract %x[{}] : {ty}\n", join((0..rank).map(|axis| format!("%i{axis}"))));
        value = "%element";
    }
    text += &format!("%bits = arith.bitcast {value} : {} to {bits}\n", dtype.name());
    text += &if dtype.bytes() == 8 {
        print("%bits")
    } else {
        format!("%wide = arith.extui %bits : {bits} to i64\n{}", print("%wide"))
    };
    text + &"}\n".repeat(rank) + "return\n}\n"
}

fn spell(port: &Port) -> String {
    let extent = |extent: &Extent| if let Extent::Fixed(size) = extent { format!("{size}x") } else { "?x".to_owned() };
    let ty = port.shape.iter().flatten().map(extent).collect::<String>() + port.dtype.name();
    if port.kind == PortKind::Scalar { ty } else { format!("tensor<{ty}>") }
}

fn read_results(signature: &Signature, line: &str) -> Option<Vec<Tensor>> {
    let numbers = line.split_terminator(", ").map(|word| word.parse::<i64>().ok()).collect::<Option<Vec<_>>>()?;
    let mut rest = &numbers[..];
    let read = |port: &Port| {
        let shape: Vec<usize> =
            rest.split_off(..port.shape.as_ref()?.len())?.iter().map(|&size| size as usize).collect();
        let elements = rest.split_off(..shape.iter().try_fold(1, |count: usize, &size| count.checked_mul(size))?)?;
        Tensor::from_fn(port.dtype, &shape, |position| elements[position] as u64).ok()
    };
    signature.outputs.iter().map(read).collect()
}
