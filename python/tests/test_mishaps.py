"""Ctrl-C, full disks, exhausted memory and odd names: each ends well, and nothing is lost."""

import os
import pty
import resource
import signal
import subprocess
import threading
import time

import numpy as np
import onnx
import onnx.parser
import pytest

import isobit

MIX = "%product = arith.muli %x, %x : index\n %y = arith.xori %product, %i : index"
# Each takes as long as it is told to, and gives 1 for one step.
SPINS = {
    "while": f"""%done, %end = scf.while (%i = %zero, %x = %one) : (index, index) -> (index, index) {{
          %more = arith.cmpi slt, %i, %steps : index
          scf.condition(%more) %i, %x : index, index
        }} do {{
        ^bb0(%i: index, %x: index):
          %next = arith.addi %i, %one : index
          {MIX}
          scf.yield %next, %y : index, index
        }}""",
    "for": f"""%end = scf.for %i = %zero to %steps step %one iter_args(%x = %one) -> index {{
          {MIX}
          scf.yield %y : index
        }}""",
    "nest": f"""%end = scf.for %outer = %zero to %steps step %one iter_args(%start = %one) -> index {{
          %count = arith.remui %outer, %many : index
          %inner = scf.for %i = %zero to %count step %one iter_args(%x = %start) -> index {{
            {MIX}
            scf.yield %y : index
          }}
          scf.yield %inner : index
        }}""",
    "recursion": """%more = arith.cmpi sgt, %steps, %one : index
        %end = scf.if %more -> index {
          %half = arith.shrui %steps, %one : index
          %rest = arith.subi %steps, %half : index
          %left = func.call @spin(%half) : (index) -> index
          %right = func.call @spin(%rest) : (index) -> index
          %sum = arith.addi %left, %right : index
          scf.yield %sum : index
        } else {
          scf.yield %one : index
        }""",
}
ODD_NAME = "a/../b \"c\" 'd' $(e) `f` größe 日本語 %s {} \\"


def spin(kind):
    return f"""func.func @spin(%steps: index) -> index {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %many = arith.constant 1000 : index
      {SPINS[kind]}
      return %end : index
    }}"""


def model(text):
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> {text}')


def ctrl_c_after(seconds):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    time.sleep(0.05)
    threading.Timer(seconds, os.kill, [os.getpid(), signal.SIGINT]).start()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("kind", SPINS)
@pytest.mark.parametrize("engine", [isobit.compile, isobit.interpret])
def test_other_threads_run_during_a_call_and_ctrl_c_stops_it(engine, kind):
    module = engine(spin(kind))
    for _ in range(2):
        ctrl_c_after(0.1)
        with pytest.raises(KeyboardInterrupt):
            module(1 << 62)
        assert module(1)[0] == 1


def test_ctrl_c_stops_a_compilation_before_it_is_stored(folder, monkeypatch):
    nodes = " ".join(f"x{n + 1} = Softmax<axis = {n % 2}>(x{n})" for n in range(10_000))
    program = isobit._native.Program.from_onnx(
        "m", model(f"g (float[a,b] x0) => (x10000) {{ {nodes} }}").SerializeToString()
    )
    monkeypatch.setenv("ISOBIT_CACHE_DIR", str(folder))
    ctrl_c_after(0.05)
    with pytest.raises(KeyboardInterrupt):
        program.compile("native", True)
    assert not list(folder.iterdir())


def test_a_killed_compilation_leaves_the_earlier_module(run, root, folder):
    def die_while_writing():
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    (folder / "m.so").write_text("earlier")
    command = ["isobit", "compile", root / "examples/lookup.mlir", "-o", "m.so"]
    run(*command, preexec_fn=die_while_writing, status=-signal.SIGXFSZ)
    assert (folder / "m.so").read_text() == "earlier"


@pytest.mark.parametrize(
    "words",
    [
        "compile -o out",
        "compile --emit=asm -o out",
        "opt -o out",
        "run --engine=interp --input=40x40xf32 --output=@out",
    ],
)
def test_a_full_disk_leaves_the_earlier_file(run, root, folder, words):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    (folder / "out").write_text("earlier")
    message = run("isobit", *words.split(), root / "examples/softmax.mlir", preexec_fn=little_room, status=1)
    assert "cannot write" in message and "File too large" in message
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("out", "earlier")]


def test_a_long_compilation_shows_progress_on_a_terminal(root):
    screen, terminal = pty.openpty()
    command = ["isobit", "compile", "-", "-o", "m.so"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=terminal, env={**os.environ, "TERM": "xterm"}) as job:
        os.close(terminal)
        shown, deadline = b"", time.monotonic() + 60
        while b"compiling: 0 phases done" not in shown and time.monotonic() < deadline:
            shown += os.read(screen, 4096)
        job.communicate((root / "examples/lookup.mlir").read_bytes())
    os.close(screen)
    assert b"compiling: 0 phases done" in shown and job.returncode == 0


@pytest.mark.parametrize("engine", [isobit.compile, isobit.interpret])
@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ([-1, 2], "-1 is not a valid size"),
        ([1 << 62, 4], "size|elements"),
        ([1 << 40, 1 << 40], "elements"),
        ([1 << 23, 1 << 23], "out of memory"),
    ],
)
def test_impossible_sizes_leave_the_module_working(engine, shape, message):
    zeros = engine(model("g (int64[2] shape) => (y) { y = ConstantOfShape(shape) }"))
    with pytest.raises(isobit.RunError, match=message):
        zeros(shape)
    assert zeros([1, 2])[0].tolist() == [[0, 0]]


@pytest.mark.parametrize("engine", ["native", "interp"])
def test_the_command_refuses_more_memory_than_there_is(run, engine):
    onnx.save(model("g (int64[1] shape) => (y) { y = ConstantOfShape(shape) }"), "zeros.onnx")
    words = ["zeros.onnx", f"--input=1xi64={1 << 42}", f"--engine={engine}"]
    assert "out of memory" in run("isobit", "run", *words, status=1)


def test_a_huge_filled_tensor_takes_no_memory():
    lookup = isobit.compile(
        model("""g (int64[n,2] at) => (y) <int64[2] shape = {1000000, 1000000}> {
            all = ConstantOfShape<value = float[1] {7}>(shape)
            y = GatherND(all, at)
        }""")
    )
    assert lookup([[999_999, 5]])[0].tolist() == [7]


def test_names_stay_text(run, folder):
    odd = model("g (float[n] x, int64[1] i) => (y) { y = Gather(x, i) }")
    graph, node = odd.graph, odd.graph.node[0]
    graph.name = node.name = graph.input[0].name = node.input[0] = ODD_NAME
    graph.output[0].name = node.output[0] = graph.input[0].type.tensor_type.shape.dim[0].dim_param = ODD_NAME + "\n"
    place = folder / ODD_NAME.replace("/", "-")
    place.mkdir()
    onnx.save(odd, place / "-m ü.onnx")
    run("isobit", "compile", place / "-m ü.onnx", "-o", place / "@m.so", "--dump-compilation-phases-to", place / "dump")
    for path in place / "@m.so", place / "dump/00-import.mlir":
        assert "1xf32=4" in run("isobit", "run", path, f"--input={ODD_NAME}=2xf32=3,4", "--input=1xi64=1")
    session = isobit.InferenceSession(place / "-m ü.onnx")
    assert session.run([ODD_NAME + "\n"], {ODD_NAME: np.float32([3, 4]), "i": np.int64([0])})[0].tolist() == [3]

    name = ODD_NAME.replace("\\", "\\\\").replace('"', '\\"')
    text = f'func.func @"{name}"(%x: i32) -> i32 {{ return %x : i32 }}'
    for source in text, run("isobit", "opt", "--vectorize", input=text):
        assert isobit.compile(source)[ODD_NAME](5) == (5,)
    assert [path.name for path in folder.iterdir()] == [place.name]
