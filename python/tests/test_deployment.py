"""Modules in C and Rust programs that have only the runtime, and on a cluster."""

import shutil
import sys

import pytest


@pytest.fixture
def c_program(run, root, built, tmp_path):
    def build_and_run(source, example, library):
        run("isobit", "compile", root / "examples" / example, "-o", tmp_path / "module.so")
        flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", f"-I{root}/runtime/include", f"-Wl,-rpath,{built}"]
        run("cc", *flags, root / source, built / library, "-lm", "-o", tmp_path / "program")
        return run(tmp_path / "program", tmp_path / "module.so")

    return build_and_run


@pytest.mark.parametrize("library", ["libisobit_runtime.a", "libisobit_runtime.so"])
def test_the_c_example(c_program, library):
    printed = c_program("examples/c/softmax.c", "softmax.mlir", library)
    assert printed == "0.0321 0.0871 0.2369 0.6439\n0.2500 0.2500 0.2500 0.2500\n"


def test_memory_stays_flat_in_c(c_program):
    printed = c_program("python/tests/stress.c", "lookup.mlir", "libisobit_runtime.so")
    refused, warm_kb, later_kb = map(int, printed.split())
    assert refused == 10_000 and later_kb - warm_kb < 1024


def test_the_rust_example(run, root, built):
    # With the workspace's versions, nothing is downloaded and little is compiled again.
    shutil.copy(root / "Cargo.lock", root / "examples/rust")
    printed = run("cargo", "run", "--quiet", "--target-dir", built.parent, cwd=root / "examples/rust")
    assert printed == "2x2xf32=[1 0][0.5 0.5]\n"


def test_batch_inference_on_dask(run, root):
    assert "same bits" in run(sys.executable, root / "examples/dask/batch_inference.py")


def test_fuzz_shards_on_dask(run, root, tmp_path):
    options = ["--seed=3", "--programs=12", "--plant=swapped-operands", "--shrinks-per-kind=100"]
    run(
        sys.executable,
        root / "examples/dask/fuzz_shards.py",
        "--shards=3",
        "--out",
        tmp_path / "all",
        *options,
        status=1,
    )
    run("isobit", "fuzz", *options, "--out", tmp_path / "one", status=1)
    findings = [sorted(path.name for path in (tmp_path / name / "findings").iterdir()) for name in ("all", "one")]
    assert findings[0] == findings[1] != []
