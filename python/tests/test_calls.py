import ctypes
import gc
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import isobit

rng = np.random.default_rng(1)
TYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "ui16": np.uint16,
    "i32": np.int32,
    "ui64": np.uint64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
}


def identity(type_):
    return f"func.func @identity(%x: {type_}) -> {type_} {{ return %x : {type_} }}"


@pytest.mark.parametrize("name", TYPES)
@pytest.mark.parametrize("engine", [isobit.compile, isobit.interpret])
def test_every_type_and_layout_comes_through(engine, name):
    module = engine(identity(f"tensor<?x?x{name}>"))
    x = rng.integers(0, 100, (6, 8)).astype(TYPES[name])
    unaligned = np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
    for view in [x, x.T, x[::-1, ::3], x[2:4], x[:0], np.broadcast_to(x[0], (3, 8)), unaligned]:
        (y,) = module(view)
        assert (y.dtype, y.shape, y.tobytes()) == (view.dtype, view.shape, view.tobytes())
        assert not np.shares_memory(y, view)


def test_other_kinds_of_argument(example):
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    above, x = example("above"), np.array([3, -1, 4], np.float32)
    for arguments in [([3, -1, 4], 2), (Foreign(x), np.float32(2)), (x.astype(">f4"), 2.0)]:
        assert above(*arguments)[0].tolist() == [3, 4]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), r"takes 2 inputs \(\?x\?xf32, \?xi64\), but got 0"),
        ((np.ones((1, 1)), [0]), r"input 0 has to be \?x\?xf32, but is 1x1xf64"),
        (([[1]], [0.5]), "input 1: its values are not all of type int64"),
        (([[1]], "text"), "input 1: the type <U4 is not supported"),
        (([[1]], None), "input 1: the type object is not supported"),
    ],
)
def test_wrong_arguments_are_named(example, arguments, message):
    with pytest.raises(isobit.RunError, match=message):
        example("lookup")(*arguments)


def test_a_failed_check_carries_its_place(example, root):
    lookup = example("lookup")
    with pytest.raises(isobit.RunError, match="tensor.extract %table") as caught:
        lookup([[1, 2]], [5])
    error = caught.value
    assert "index 5" in error.message
    assert "tensor.extract %table" in (root / error.file).read_text().splitlines()[error.line - 1]
    assert lookup([[1, 2]], [0])[0].tolist() == [[1, 2]]


def test_memrefs_are_updated_in_place(example):
    for histogram in [example("histogram"), example("histogram").interpreter()]:
        bins = np.zeros(6, np.int64)
        assert histogram([0, 2, 2], bins[:3]) == ()
        histogram([0, 0, 1], bins[::-2])
        assert bins.tolist() == [1, 0, 2, 1, 0, 2]
        bins.flags.writeable = False
        with pytest.raises(isobit.RunError, match="writable"):
            histogram([0], bins)


def test_a_tensor_keeps_its_value_when_a_memref_shares_its_memory(example):
    bins = np.array([1, 0])
    example("histogram")(bins.view(np.int32), bins)
    assert bins.tolist() == [4, 1]


def test_results_outlive_their_module_and_go_back_to_the_pool(example):
    softmax, x = example("softmax"), np.zeros((300, 1024), np.float32)
    address = softmax(x)[0].ctypes.data
    (y,) = softmax(x)
    del softmax
    gc.collect()
    assert y.ctypes.data == address and y.flags.writeable and (y == 1 / 1024).all()


def test_a_foreign_rounding_mode_changes_no_bit_and_stays():
    text = """func.func @f(%x: tensor<?xf32>) -> (tensor<?xf32>, f32) {
      %y = math.sqrt %x : tensor<?xf32>
      %two = arith.constant 2.0 : f32
      %folded = math.sqrt %two : f32
      return %y, %folded : tensor<?xf32>, f32
    }"""
    libm, upward, x = ctypes.CDLL("libm.so.6"), 0x800, np.full(300_000, 2, np.float32)
    nearest = np.sqrt(x[0])
    libm.fesetround(upward)
    try:
        results = [*isobit.compile(text, threads=3, cache=False)(x), *isobit.interpret(text)(x[:5])]
        assert np.sqrt(x[0]) > nearest
    finally:
        libm.fesetround(0)
    assert all((result == nearest).all() for result in results)


def test_many_threads_call_one_module(example):
    softmax = example("softmax", threads=3)
    batches = [rng.standard_normal((rows, 300), dtype=np.float32) for rows in rng.integers(0, 600, 200)]
    alone = [softmax.with_threads(1)(batch)[0].tobytes() for batch in batches]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda batch: softmax(batch)[0].tobytes(), batches)) == alone


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_it_works_after_fork(example):
    softmax, x = example("softmax", threads=2), rng.standard_normal((2000, 500), dtype=np.float32)
    expected = softmax(x)[0].tobytes()
    if (child := os.fork()) == 0:
        signal.alarm(60)
        os._exit(int(softmax(x)[0].tobytes() != expected))
    assert os.waitpid(child, 0)[1] == 0


def test_memory_stays_flat(run, root):
    script = """
import resource, sys, numpy as np, isobit
lookup, rng = isobit.compile(sys.argv[1]), np.random.default_rng(0)
table, ids = np.ones((50, 16), np.float32), rng.integers(0, 50, 3000)
for calls in [10_000, 100_000]:
    refused = 0
    for call, size in enumerate(rng.integers(500, 3000, 10_000).tolist() * (calls // 10_000)):
        try:
            lookup(table[: 50 if call % 10 else 1], ids[:size])
        except isobit.RunError:
            refused += 1
    print(refused, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
"""
    _, warm_kb, refused, later_kb = map(int, run(sys.executable, "-c", script, root / "examples/lookup.mlir").split())
    assert refused == 10_000 and later_kb - warm_kb < 2048


def test_plain_types_do_not_wait_for_ml_dtypes(run, root):
    script = "import sys, isobit; isobit.compile(sys.argv[1])([1.0, 2.0]); print('ml_dtypes' in sys.modules)"
    assert run(sys.executable, "-c", script, root / "examples/running_sum.mlir") == "False\n"
