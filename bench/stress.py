#!/usr/bin/env python3
"""Checks that are too large or too long for the tests. They need 12 GB of memory and 8 GB of disk."""

from __future__ import annotations

import argparse
import resource
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

import isobit


def model(text: str) -> onnx.ModelProto:
    return onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> {text}')


def weights() -> str:
    """A table of more than 2 GB, and behind it the weights of a product, in one file of external data."""
    rows, width = 600_000, 1024
    lookup = model("g (int64[n] ids) => (y) { x = Gather(table, ids) y = MatMul(x, w) }")
    rng, offset = np.random.default_rng(0), 0
    with tempfile.TemporaryDirectory() as scratch:
        data = np.memmap(Path(scratch, "data"), np.float32, "w+", shape=(rows + width, width))
        for part in np.array_split(data, 100):
            part[:] = rng.integers(-8, 8, part.shape, np.int8)
        table, w = data[:rows], data[rows:]
        for name, array in ("table", table), ("w", w):
            tensor = lookup.graph.initializer.add(name=name, dims=array.shape, data_type=onnx.TensorProto.FLOAT)
            tensor.data_location = onnx.TensorProto.EXTERNAL
            for key, value in ("location", "data"), ("offset", offset), ("length", array.nbytes):
                tensor.external_data.add(key=key, value=str(value))
            offset += array.nbytes
        Path(scratch, "model.onnx").write_bytes(lookup.SerializeToString())
        start, ids = processor_time(), np.array([0, rows - 1, *rng.integers(0, rows, 100)])
        module = isobit.compile(Path(scratch, "model.onnx"), cache=False)
        spent = processor_time() - start
        np.testing.assert_array_equal(module(ids)[0], table[ids] @ w)
    return f"{offset / 1e9:.2f} GB of weights compile in {spent:.1f} s of processor time"


def elements() -> str:
    """Maps, reductions, a search, a compaction and a gather, each beyond element 2^32."""
    module = isobit.compile(
        model("""g (uint8[n] x, int64[k] at) => (y, sum, largest, found, picked) {
            y = Add(x, x)
            wide = Cast<to = 7>(x)
            sum = ReduceSum<keepdims = 0>(wide)
            largest = ArgMax<keepdims = 0>(x)
            found = NonZero(x)
            picked = Gather(y, at)
        }""")
    )
    x, places = np.zeros(2**32 + 1000, np.uint8), [5, 2**31 + 1, 2**32 + 1, 2**32 + 999]
    x[places] = [1, 2, 4, 3]
    for threads in 1, 2:
        y, total, largest, found, picked = module.with_threads(threads)(x, places)
        assert (total, largest, found.tolist(), picked.tolist()) == (10, places[2], [places], [2, 4, 8, 6])
        assert np.count_nonzero(y) == 4 and y[places].tolist() == [2, 4, 8, 6]
        del y
    return f"{x.size:,} elements give the right results"


def threads(seconds: float) -> str:
    """Eight threads call one module, which has threads of its own. Some calls are refused."""
    module = isobit.compile(
        model("""g (float[r,64] table, int64[n] ids, float[64,64] w) => (y, top, at, positive) <int64[1] k = {3}> {
            x = Gather(table, ids)
            scores = MatMul(x, w)
            y = Softmax(scores)
            top, at = TopK(y, k)
            kept = Relu(scores)
            positive = NonZero(kept)
        }"""),
        threads=3,
    )
    rng = np.random.default_rng(0)
    table, w = (rng.standard_normal((rows, 64), np.float32) for rows in (500, 64))
    batches = [rng.integers(0, 500, size) for size in [0, *(2 ** rng.uniform(0, 12, 60)).astype(int)]]
    expected = [[y.tobytes() for y in module.with_threads(1)(table, ids, w)] for ids in batches]
    end = time.monotonic() + seconds

    def call_until_the_end(seed: int) -> int:
        dice, calls = np.random.default_rng(seed), 0
        while time.monotonic() < end:
            choice = dice.integers(len(batches))
            assert [y.tobytes() for y in module(table, batches[choice], w)] == expected[choice]
            calls += 1
            if calls % 10 == 0:
                np.testing.assert_raises(isobit.RunError, module, table, np.append(batches[choice], 500), w)
        return calls

    with ThreadPoolExecutor(8) as pool:
        return f"{sum(pool.map(call_until_the_end, range(8))):,} calls in {seconds:.0f} s give the same bits"


def processor_time() -> float:
    usages = map(resource.getrusage, [resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN])
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def main() -> None:

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["weights", "elements", "threads"])
    parser.add_argument("--seconds", type=float, default=600, help="how long the threads go on")
    options = parser.parse_args()
    outcome = {"weights": weights, "elements": elements, "threads": lambda: threads(options.seconds)}[options.check]()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{outcome}; in all {processor_time():.0f} s of processor time, and {peak:.0f} MB at the peak")


if __name__ == "__main__":
    main()
