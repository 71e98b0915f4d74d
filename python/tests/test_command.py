"""The command, with files that NumPy and ONNX themselves write and read."""

import json
import resource

import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import numpy_helper

ARGMAX = """func.func @main(%x: tensor<1xi1>) -> tensor<i32> {
  %at = "tosa.argmax"(%x) {axis = 0 : i64} : (tensor<1xi1>) -> tensor<i32>
  return %at : tensor<i32>
}"""
TABLE, IDS = "--input=3x2xf32=1,2,3,4,5,6", "--input=2xi64=2,0"
ROWS = "result[0]: 2x2xf32=[5 6][1 2]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, root):
    monkeypatch.chdir(tmp_path)
    for example in (root / "examples").glob("*.mlir"):
        (tmp_path / example.name).write_text(example.read_text())
    return tmp_path


@pytest.fixture
def isobit(run):
    return lambda *words, **options: run("isobit", *words, **options)


def test_every_way_to_give_a_program(isobit, folder):
    isobit("compile", "lookup.mlir", "-o", "a module ü.so")
    for program in [["lookup.mlir"], ["lookup.mlir", "--engine=interp"], ["a module ü.so"], ["-"]]:
        assert isobit("run", *program, TABLE, IDS, input=(folder / "lookup.mlir").read_text()) == ROWS
    assert "already compiled" in isobit("run", "a module ü.so", "--engine=interp", status=1)


def test_irees_command_lines(isobit, folder):
    flags = ["--iree-llvmcpu-target-cpu=host", "softmax.mlir", "-o", "m.vmfb", "--dump-compilation-phases-to=phases"]
    isobit("compile", "--iree-hal-target-backends=llvm-cpu", *flags)
    call = ["run", "--module=m.vmfb", "--function=softmax", "--device=local-task", "--input=1x3xf32=[0 0 0]"]
    assert "as expected" in isobit(*call, "--expected_output=1x3xf32=0.3333")
    assert "mismatch" in isobit(*call, "--expected_output=1x3xf32=0.333", status=1)
    assert (folder / "phases/00-import.mlir").exists()
    assert "`cuda` is not supported" in isobit("compile", "--iree-hal-target-backends=cuda", *flags, status=1)


@pytest.mark.parametrize(
    ("name", "inputs"),
    [
        ("lookup", [TABLE, IDS]),
        ("softmax", ["--input=2x3xf32=1,2,3,4,5,9"]),
        ("above", ["--input=3xf32=1,5,7", "--input=2"]),
        ("histogram", ["--input=3xi32=1,1,0", "--input=2xi64=0"]),
    ],
)
def test_every_phase_reads_back_and_runs(isobit, folder, name, inputs):
    isobit("compile", f"{name}.mlir", "-o", "m.so", "--dump-compilation-phases-to=phases")
    expected = isobit("run", "m.so", *inputs)
    for phase in (folder / "phases").iterdir():
        for engine in ["interp", "native"]:
            assert isobit("run", phase, f"--engine={engine}", *inputs) == expected, phase


def test_expected_outputs(isobit):
    call = ["run", "lookup.mlir", TABLE, IDS]
    assert "as expected" in isobit(*call, "--expected-output=2x2xf32=5,6,1,2")
    near = "--expected-output=2x2xf32=5,6,1.0000001,2"
    assert "differs in 1 of 4 elements; at [1, 0] it is 1, but 1.0000001" in isobit(*call, near, status=1)
    assert "as expected" in isobit(*call, near, "--tolerance=1e-6")
    assert "is a 2x2xf32, but a 4xf32 was expected" in isobit(*call, "--expected-output=4xf32=5,6,1,2", status=1)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ([], 2, "required"),
        (["lookup.mlir", "--threads=0"], 2, "--threads"),
        (["lookup.mlir", "--output=y.npy"], 2, "follows an @"),
        (["lookup.mlir", "--target-cpu=arm"], 2, "x86-64-v3"),
        (["absent.mlir"], 1, "absent.mlir"),
        (["lookup.mlir", "--function=other"], 1, "choose from: lookup"),
        (["lookup.mlir", TABLE], 1, "takes 2 inputs"),
        (["lookup.mlir", TABLE, IDS, IDS], 1, "but got 3"),
        (["lookup.mlir", TABLE, "--input=2xi32=0"], 1, "input 1 has to be ?xi64, but is 2xi32"),
        (["lookup.mlir", TABLE, "--input=3xi64=0,1"], 1, "input 1: a 3xi64 has 3 elements, but 2 were given"),
        (["lookup.mlir", TABLE, "--input=@absent.npy"], 1, "input 1: `absent.npy`: No such file"),
        (["lookup.mlir", TABLE, "--input=@lookup.mlir"], 1, "not a .npy array"),
        (["lookup.mlir", TABLE, "--input=ids=1xi64=0"], 1, "no input called `ids`"),
        (["lookup.mlir", TABLE, "--input=1xi64=3"], 1, "%element = tensor.extract %table"),
        (["lookup.mlir", TABLE, IDS, "--output=-", "--output=-"], 1, "has 2 outputs, but the function has 1"),
        (["lookup.mlir", TABLE, IDS, "--output=@/dev/full"], 1, "No space left"),
        (["lookup.mlir", "--input=0x100000000000000xf32", "--input=1xi64=0"], 1, "error"),
    ],
)
def test_refusals(isobit, words, status, message):
    assert message in isobit("run", *words, status=status)


def test_cut_foreign_and_outdated_modules_are_refused(isobit, folder):
    isobit("compile", "lookup.mlir", "-o", "m.so")
    whole = (folder / "m.so").read_bytes()
    cases = [(whole[:length], "cut short") for length in (0, 10, 100, len(whole) // 2, len(whole) - 1)] + [
        (whole.replace(b".isobit.metadata", b".others.metadata"), "isobit did not compile"),
        (whole.replace(b'"abi_version":1', b'"abi_version":0'), "version 0"),
        (whole.replace(b'"popcnt"', b'"future"'), "needs future, which this processor lacks"),
    ]
    for contents, message in cases:
        (folder / "bad.so").write_bytes(contents)
        assert message in isobit("run", "bad.so", TABLE, IDS, status=1)


def test_array_files(isobit):
    table, ids = np.arange(1, 7, dtype=np.float32).reshape(3, 2), np.array([2, 0])
    np.save("table.npy", np.asfortranarray(table.astype(">f4")))
    ids.tofile("ids.bin")
    onnx.save_tensor(numpy_helper.from_array(ids), "ids.pb")
    np.savez_compressed("both.npz", table, ids)
    np.savez("call.npz", output_0=table[ids], input_1=ids, input_0=table)
    for inputs in [["@table.npy", "@ids.pb"], ["@table.npy", "2xi64=@ids.bin"], ["@both.npz"], ["@call.npz"]]:
        flags = [f"--input={value}" for value in inputs]
        assert isobit("run", "lookup.mlir", *flags, "--expected-output=@call.npz").startswith(ROWS)
    readers = {
        "y.npy": np.load,
        "y.npz": lambda name: np.load(name)["output_0"],
        "y.pb": lambda name: numpy_helper.to_array(onnx.load_tensor(name)),
        "y.bin": lambda name: np.fromfile(name, np.float32).reshape(2, 2),
    }
    for name, read in readers.items():
        assert isobit("run", "lookup.mlir", TABLE, IDS, f"--output=@{name}") == ""
        np.testing.assert_array_equal(read(name), table[ids], strict=True)


def test_names(isobit):
    text = """<ir_version: 10, opset_import: ["": 20]>
        g (float[n,2] x, float[2] y) => (float[n,2] gap) { gap = Sub(x, y) }"""
    onnx.save(onnx.parser.parse_model(text), "m.onnx")
    np.savez("named.npz", y=np.ones(2, np.float32), x=np.full((1, 2), 5, np.float32))
    assert "input 0 x: [n]x2xf32\n  input 1 y: 2xf32\n  output 0 gap: [n]x2xf32" in isobit("info", "m.onnx")
    for inputs in [["y=2xf32=1", "x=1x2xf32=5"], ["2xf32=1", "x=1x2xf32=5"], ["@named.npz"]]:
        assert isobit("run", "m.onnx", *[f"--input={value}" for value in inputs]) == "result[0] (gap): 1x2xf32=[4 4]\n"
    assert "no value for the input `x`" in isobit("run", "m.onnx", "--input=y=2xf32=1", status=1)
    assert "given twice" in isobit("run", "m.onnx", "--input=y=2xf32=1", "--input=y=2xf32=1", status=1)


def test_a_small_stack_is_enough(isobit):
    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))

    call = ["run", "running_sum.mlir", "--no-cache", "--input=1000000xf64=1", "--output=@y.npy"]
    isobit(*call, preexec_fn=limit)
    assert np.load("y.npy")[-1] == 1_000_000


def test_emitted_text(isobit):
    for emit, expected in [("asm", "%ymm"), ("llvm", "<8 x float>"), ("ir", "vector<")]:
        assert expected in isobit("compile", "softmax.mlir", "-o", "-", f"--emit={emit}", "--target-cpu=x86-64-v3")


def test_bench(isobit):
    report = json.loads(isobit("bench", "lookup.mlir", TABLE, IDS, "--json", "--time=0.01"))
    assert 0 < report["min_ns"] <= report["median_ns"] <= report["max_ns"] and report["calls"] >= 5
    assert "index 3" in isobit("bench", "lookup.mlir", TABLE, "--input=1xi64=3", status=1)


def test_a_profile_counts_each_kernels_work(isobit):
    graph = """<ir_version: 10, opset_import: ["": 20]>
        g (float[m,k] a, float[k,n] b, double[c] x) => (float[m,n] y, double[c] z) <int64 axis = {0}> {
            y = MatMul(a, b) z = CumSum(x, axis) }"""
    onnx.save(onnx.parser.parse_model(graph), "two.onnx")
    inputs = ["--input=300x200xf32=1", "--input=200x100xf32=1", "--input=5xf64=1"]
    words = ["bench", "two.onnx", *inputs, "--profile", "--time=0.05"]
    product, scan = json.loads(isobit(*words, "--json", "--threads=2"))["kernels"]
    assert [[op["name"] for op in kernel["ops"]] for kernel in (product, scan)] == [["MatMul"], ["CumSum"]]
    assert (product["operations"], product["bytes"]) == (2 * 300 * 200 * 100, 4 * (300 * 200 + 200 * 100 + 300 * 100))
    assert product["vectorized"] and product["parallel"] and product["median_ns"] > 0
    assert (scan["runs"], scan["bytes"], scan["parallel"]) == (1, 80, False)
    assert not json.loads(isobit(*words, "--json", "--threads=1"))["kernels"][0]["parallel"]
    assert isobit(*words).splitlines()[2].endswith("MatMul")


def test_a_profile_follows_loops_and_recursion(isobit):
    program = """func.func @halve(%x: tensor<?xf32>, %times: index, %again: i1) -> tensor<?xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %no = arith.constant false
      %roots = scf.for %i = %c0 to %times step %c1 iter_args(%y = %x) -> tensor<?xf32> {
        %z = math.sqrt %y : tensor<?xf32>
        scf.yield %z : tensor<?xf32>
      }
      %result = scf.if %again -> tensor<?xf32> {
        %more = func.call @halve(%roots, %times, %no) : (tensor<?xf32>, index, i1) -> tensor<?xf32>
        scf.yield %more : tensor<?xf32>
      } else {
        scf.yield %roots : tensor<?xf32>
      }
      return %result : tensor<?xf32>
    }"""
    for again, count in [(0, 1), (1, 2)]:
        inputs = ["--input=100xf32=2", "--input=3", f"--input={again}"]
        report = isobit("bench", "-", *inputs, "--profile", "--json", "--time=0.01", input=program)
        kernels = json.loads(report)["kernels"]
        assert len(kernels) == count and (kernels[0]["runs"], kernels[0]["operations"]) == (3, 300)
        assert kernels[0]["ops"] == [{"line": 6, "name": "math.sqrt"}]


def test_a_profile_needs_the_source(isobit):
    isobit("compile", "lookup.mlir", "-o", "lookup.so")
    isobit("compile", "softmax.mlir", "-o", "lowered.mlir", "--emit=ir")
    assert "already compiled" in isobit("bench", "lookup.so", TABLE, IDS, "--profile", status=1)
    assert "interpreter" in isobit("bench", "lookup.mlir", TABLE, IDS, "--profile", "--engine=interp", status=1)
    assert "already lowered" in isobit("bench", "lowered.mlir", "--input=2x2xf32", "--profile", status=1)


def test_opt(isobit, run):
    imported = isobit("opt", "lookup.mlir", "-generate-runtime-verification")
    assert "assert" in imported and isobit("opt", input=imported) == imported
    assert "memref" in isobit("opt", "lookup.mlir", "--bufferize") and "memref" not in imported
    assert "no pass `other`" in isobit("opt", "lookup.mlir", "--pass-pipeline=cse,other", status=1)
    assert "--other" in isobit("opt", "lookup.mlir", "-other", status=2)
    log = run("sh", "-c", "isobit opt lookup.mlir -cse --print-after-all -mlir-timing -o out.mlir 2>&1")
    assert "IR Dump After simplify" in log and "ms  simplify" in log


@pytest.mark.parametrize("dma", ["true", "false"])
def test_mlir_opts_pipelines(isobit, dma):
    linalg = isobit("opt", "-pass-pipeline=func.func(tosa-to-linalg)", input=ARGMAX)
    passes = ["-linalg-bufferize", "-linalg-fold-unit-extent-dims", "-convert-linalg-to-affine-loops"]
    staged = isobit("opt", *passes, f"-affine-data-copy-generate=generate-dma={dma} fast-mem-space=0", input=linalg)
    for engine in ["interp", "native"]:
        assert isobit("run", "-", f"--engine={engine}", "--input=1xi1=1", input=staged) == "result[0]: i32=0\n"


def test_completions(isobit):
    assert "--dump-compilation-phases-to" in isobit("completions", "bash")
