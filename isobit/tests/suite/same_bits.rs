//! Native code against the interpreter on four kernels: random sizes, every target, and 1, 2 and 7 threads.

use isobit::{CallOptions, DType, Module, Pipeline, Program, Target, Tensor};
use libtest_mimic::{Failed, Trial};
use quickcheck::{Arbitrary, Gen, QuickCheck, TestResult, Testable};

const TESTS: u64 = 30;
/// Sizes at which something changes: emptiness, a vector, a block of a sum, the first task.
const EDGES: [usize; 12] = [0, 0, 1, 1, 15, 16, 17, 64, 65, 4096, 4097, 70_001];
const MAX_ELEMENTS: usize = 150_000;

/// Each body takes a matrix `%x` and `%at`, which has a row's number for each row, and defines `%y` of the given type.
const KERNELS: [(&str, &str, &str); 4] = [
    (
        "cumsum",
        "tensor<?x?xf32>",
        "%down, %last_row = tm_tensor.scan dimension(0) inclusive(true) ins(%x : tensor<?x?xf32>)
             outs(%x, %row : tensor<?x?xf32>, tensor<?xf32>) { ADD } -> tensor<?x?xf32>, tensor<?xf32>
         %y, %last_column = tm_tensor.scan dimension(1) inclusive(true) ins(%down : tensor<?x?xf32>)
             outs(%x, %column : tensor<?x?xf32>, tensor<?xf32>) { ADD } -> tensor<?x?xf32>, tensor<?xf32>",
    ),
    (
        "scatter",
        "tensor<?x?xf32>",
        "%y = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
             ins(%x, %at : tensor<?x?xf32>, tensor<?x1xi32>) outs(%x : tensor<?x?xf32>) { ADD } -> tensor<?x?xf32>",
    ),
    (
        "reductions",
        "tensor<?xf32>",
        "%across = linalg.reduce { arith.addf } ins(%x : tensor<?x?xf32>) outs(%column : tensor<?xf32>) dimensions = [1]
         %down = linalg.reduce { arith.addf } ins(%x : tensor<?x?xf32>) outs(%row : tensor<?xf32>) dimensions = [0]
         %most = linalg.reduce { arith.maximumf } ins(%x : tensor<?x?xf32>) outs(%column : tensor<?xf32>) dimensions = [1]
         %y = tensor.concat dim(0) %across, %down, %most : (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>",
    ),
    (
        "softmax",
        "tensor<?x?xf32>",
        "%y = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>",
    ),
];

pub fn trials() -> Vec<Trial> {
    KERNELS.map(|(name, ty, body)| Trial::test(format!("same_bits/{name}"), move || check(ty, body))).into()
}

fn check(ty: &str, body: &str) -> Result<(), Failed> {
    let body =
        body.replace("ADD", "^bb0(%a: f32, %b: f32): %sum = arith.addf %a, %b : f32\n tm_tensor.yield %sum : f32");
    let text = format!(
        "func.func @kernel(%x: tensor<?x?xf32>, %at: tensor<?x1xi32>, %column: tensor<?xf32>, %row: tensor<?xf32>) -> {ty} {{
           {body}
           return %y : {ty}
         }}"
    );
    let program = Program::from_mlir("kernel", text)?;
    let compile = |target| Pipeline { target, ..Pipeline::default() }.compile(program.clone());
    let modules = Target::runnable_on_host().into_iter().map(compile).collect::<Result<_, _>>()?;
    let mut runner = QuickCheck::new().rng(Gen::from_size_and_seed(200, 1)).tests(TESTS);
    runner.quicktest(SameBits { program, modules }).map(drop).map_err(|result| format!("{result:?}").into())
}

struct SameBits {
    program: Program,
    modules: Vec<Module>,
}

impl Testable for SameBits {
    fn result(&self, random: &mut Gen) -> TestResult {
        let [rows, columns] = [(); 2].map(|()| match bool::arbitrary(random) {
            true => *random.choose(&EDGES).expect("there are some"),
            false => usize::from(u8::arbitrary(random)),
        });
        if rows * columns > MAX_ELEMENTS {
            return TestResult::discard();
        }
        let mut floats = |shape: &[usize]| {
            Tensor::from_fn(DType::F32, shape, |_| (f32::from(i16::arbitrary(random)) / 3e3).to_bits().into())
        };
        let (x, column, row) = (floats(&[rows, columns]), floats(&[rows]), floats(&[columns]));
        let at = Tensor::from_fn(DType::I32, &[rows, 1], |_| u64::arbitrary(random) % rows as u64);
        let mut arguments = [x, at, column, row].map(|tensor| tensor.expect("a small tensor"));
        let expected = self.program.interpret(None, &mut arguments, &CallOptions::default()).expect("valid arguments");
        for (module, target) in self.modules.iter().zip(Target::runnable_on_host()) {
            for threads in [1, 2, 7] {
                let options = CallOptions { threads, guarded: true, ..CallOptions::default() };
                if module.entry_at(0).call(&mut arguments, &options).as_ref() != Ok(&expected) {
                    return TestResult::error(format!("{rows}x{columns} differs on {target} with {threads} threads"));
                }
            }
        }
        TestResult::passed()
    }
}
