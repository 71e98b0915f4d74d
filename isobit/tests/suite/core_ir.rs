//! Printed core IR: it reads back at every stage, and the verifier refuses what breaks its rules.

use isobit::{CallOptions, Pipeline, Program, Target};
use isobit_difftest::{Language, generate};
use isobit_midend::PIPELINE;
use libtest_mimic::{Failed, Trial};

const PROGRAMS: u64 = 40;

/// The body of a function of `%n: i64, %x: f32, %t: tensor<?xf32>, %b: memref<?xf32>`, and what is wrong with it.
const INVALID: &[(&str, &str)] = &[
    ("%0 = arith.addi %x, %x : f32", "f32 is not an integer scalar or vector, at `%4 = arith.addi %1, %1 : f32`"),
    (
        r#"%0 = "isobit.extract"(%t) : (tensor<?xf32>) -> f32"#,
        "the operands are (tensor<?xf32>), not (tensor<?xf32>, i64)",
    ),
    (r#"%0 = "isobit.load"(%b, %n) : (memref<?xf32>, i64) -> f64"#, "not (memref<?xf64>, i64)"),
    (r#"%0 = "isobit.dim"(%t) <{axis = 1}> : (tensor<?xf32>) -> i64"#, "the operand has no such axis"),
    (r#"%0 = "isobit.dim"(%t) <{axis = 999}> : (tensor<?xf32>) -> i64"#, "needs a valid `axis`"),
    (r#"%0 = "isobit.stack_alloc"() <{count = 1000000}> : () -> memref<?xf32>"#, "too large for the stack"),
    (r#"%0 = "isobit.empty"(%n) : (i64) -> tensor<4xf32>"#, "core IR has no type `tensor<4xf32>`"),
    (r#"%0 = "isobit.generate"(%n) <{rank = 1}> : (i64) -> tensor<?xf32>"#, "the wrong number of regions"),
    ("%0 = arith.trunci %n : i64 to i64", "it does not convert between these types"),
    ("%0 = arith.addi %1, %n : i64\n%1 = arith.addi %n, %n : i64", "does not dominate"),
    (
        r#"%0 = "isobit.argmax"(%n) ({ ^bb0(%i: i64):
             "isobit.store"(%b, %i, %x) : (memref<?xf32>, i64, f32) -> ()
             "isobit.yield"(%i) : (i64) -> () }) : (i64) -> i64"#,
        "it writes memory that outlives the element being computed",
    ),
    (
        r#""isobit.parallel"(%n) ({ ^bb0(%i: i64):
             %0 = "isobit.tick"() : () -> i64
             "isobit.yield"() : () -> () }) : (i64) -> ()"#,
        "it ticks inside a tensor op or a parallel loop",
    ),
    (
        r#"} func.func @"entry \22"(%n: i64) attributes {isobit.inputs = [], isobit.outputs = []} {"#,
        "@entry \": the parameters are (i64), but the signature calls for ()",
    ),
];

pub fn trials() -> Vec<Trial> {
    let round_trips = [Language::Mlir, Language::Onnx].map(|language| {
        Trial::test(format!("core_ir/round_trip_{}", language.name()), move || {
            (0..PROGRAMS).try_for_each(|number| round_trip(language, number))
        })
    });
    round_trips.into_iter().chain([Trial::test("core_ir/invalid", invalid)]).collect()
}

fn round_trip(language: Language, number: u64) -> Result<(), Failed> {
    let (case, targets) = (generate(3, number, language), Target::runnable_on_host());
    let pipeline = Pipeline { target: targets[number as usize % targets.len()].clone(), ..Pipeline::default() };
    let call = case.calls.iter().min_by_key(|call| call.element_count().abs_diff(30)).ok_or("no call")?;
    let run = |program: &Program| {
        let mut arguments = call.arguments.clone();
        let results = program.interpret(None, &mut arguments, &CallOptions { seed: Some(0), ..CallOptions::default() });
        results.ok().map(|results| (results, arguments))
    };
    let mut program = Program::from_mlir("generated", case.program.function("main"))?;
    for pass in [None].into_iter().chain(PIPELINE.iter().map(Some)) {
        pipeline.run_passes(&mut program, pass.as_slice())?;
        let (text, stage) = (program.to_string(), pass.map_or("import", |pass| pass.name));
        let read_back = Program::from_mlir(format!("program {number} after {stage}"), text.clone())?;
        assert_eq!(read_back.to_string(), text, "program {number} after {stage}");
        assert_eq!(run(&read_back), run(&program), "program {number} after {stage}");
    }
    Ok(())
}

fn invalid() -> Result<(), Failed> {
    for (body, problem) in INVALID {
        let header = "func.func private @f(%n: i64, %x: f32, %t: tensor<?xf32>, %b: memref<?xf32>)";
        let text = format!("module attributes {{isobit.core = 1}} {{\n{header} {{\n{body}\nreturn\n}}\n}}");
        let report = Program::from_mlir("invalid", text).err().ok_or(format!("accepted: {body}"))?;
        assert!(report.to_string().contains(problem), "`{problem}` is missing from: {report}");
    }
    Ok(())
}
