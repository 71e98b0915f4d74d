import os
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import isobit

TWO_FUNCTIONS = """
func.func @same(%x: i32) -> i32 { return %x : i32 }
func.func @"two × x"(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}"""


def adding(number):
    return f"""func.func @add(%x: i32) -> i32 {{
      %c = arith.constant {number} : i32
      %y = arith.addi %x, %c : i32
      return %y : i32
    }}"""


def test_choosing_a_function():
    module = isobit.compile(TWO_FUNCTIONS)
    assert list(module.functions) == ["same", "two × x"]
    assert (module["same"](4), module["two × x"](4)) == ((4,), (8,))
    with pytest.raises(isobit.RunError, match="several public functions"):
        module(4)
    with pytest.raises(isobit.RunError, match="choose from: same, two × x"):
        module["other"]


def test_signature(example):
    ports = (isobit.Port("", np.dtype("i4"), (None,), False), isobit.Port("", np.dtype("i8"), (None,), True))
    assert example("histogram").signature == isobit.Signature(ports, ())


def test_compile_errors_carry_the_diagnostic():
    with pytest.raises(isobit.CompileError, match="no.such_op") as caught:
        isobit.compile('func.func @f() {\n  "no.such_op"() : () -> ()\n  return\n}')
    assert (caught.value.file, caught.value.line) == ("<string>", 2)
    assert pickle.loads(pickle.dumps(caught.value)).line == 2
    with pytest.raises(isobit.CompileError, match="absent.onnx"):
        isobit.compile("absent.onnx")
    with pytest.raises(isobit.CompileError, match="x86-64-v3"):
        isobit.compile(adding(1), target_cpu="arm")


def test_saving_over_a_loaded_module(tmp_path):
    loaded = []
    for number in range(5):
        isobit.compile(adding(number)).save(tmp_path / "add.so")
        loaded.append(isobit.load(tmp_path / "add.so"))
    assert [module(10)[0] for module in loaded] == [10, 11, 12, 13, 14]


def test_pickles(tmp_path):
    module = isobit.compile(TWO_FUNCTIONS, function="two × x")
    module.save(tmp_path / "two.so")
    for original in [module, module.interpreter(), isobit.load(tmp_path / "two.so")["two × x"]]:
        assert pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(original))))(21) == (42,)


def test_a_pickle_for_another_processor_is_compiled_again(tmp_path):
    def for_another_processor(module):
        data = pickle.dumps(module)
        assert b'"popcnt"' in data
        return data.replace(b'"popcnt"', b'"future"')

    module = isobit.compile(adding(1))
    assert pickle.loads(for_another_processor(module))(1) == (2,)
    module.save(tmp_path / "add.so")
    with pytest.raises(isobit.CompileError, match="needs future, which this processor lacks"):
        pickle.loads(for_another_processor(isobit.load(tmp_path / "add.so")))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("ISOBIT_CACHE_DIR", str(tmp_path))
    return tmp_path


def test_the_cache_is_read_for_the_same_program_and_target_only(cache):
    isobit.compile(adding(1))
    [entry] = cache.iterdir()
    isobit.compile(adding(5), cache=False).save(entry)
    assert isobit.compile(adding(1))(1) == (6,)
    assert isobit.compile(adding(2))(1) == (3,)
    assert isobit.compile(adding(1), cache=False)(1) == (2,)
    assert isobit.compile(adding(1), target_cpu="x86-64-v2")(1) == (2,)


def test_compiling_needs_no_other_program(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert isobit.compile(adding(1), cache=False)(1) == (2,)


def test_a_damaged_entry_is_replaced(cache):
    isobit.compile(adding(1))
    [entry] = cache.iterdir()
    whole = entry.stat().st_size
    os.truncate(entry, whole // 2)
    assert isobit.compile(adding(1))(1) == (2,)
    assert entry.stat().st_size == whole


def test_the_cache_is_bounded_and_removes_only_its_own(cache, monkeypatch):
    monkeypatch.setenv("ISOBIT_CACHE_MB", "1")
    old, recent, foreign, abandoned = (
        cache / name for name in ["0" * 32 + ".so", "1" * 32 + ".so", "my.so", ".isobit-x"]
    )
    abandoned.mkdir()
    for path in [old, recent, foreign]:
        path.write_bytes(bytes(600_000))
    for path in [old, foreign, abandoned]:
        os.utime(path, (0, 0))
    isobit.compile(adding(1))
    assert [path.exists() for path in (old, recent, foreign, abandoned)] == [False, True, True, False]


def test_concurrent_compiles_share_the_cache(cache):
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda number: isobit.compile(adding(number % 2))(0)[0], range(12))) == [0, 1] * 6
    assert len(list(cache.iterdir())) == 2


def test_the_package_has_the_command(run, root):
    command = [sys.executable, "-m", "isobit", "run", root / "examples/running_sum.mlir"]
    assert run(*command, "--input=3xf64=1") == "result[0]: 3xf64=1 2 3\n"
    assert "unexpected argument" in run(*command, "--wrong", status=2)


def test_check(root):
    assert "5" in isobit.check(root / "examples/running_sum.mlir", runs=5, seed=1)
    never = """func.func @never(%x: i1) {
      %false = arith.constant false
      cf.assert %false, "no input will do"
      return
    }"""
    with pytest.raises(isobit.CheckError, match="no input will do"):
        isobit.check(never, runs=3)
    with pytest.raises(isobit.CompileError, match="absent.mlir"):
        isobit.check("absent.mlir")
