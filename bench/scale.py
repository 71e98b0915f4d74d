#!/usr/bin/env python3
"""Processor time and peak memory of `isobit compile` on generated programs of growing size."""

from __future__ import annotations

import argparse
import os
import resource
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

TENSOR = "tensor<?x?xf32>"
ARITHMETIC = ["addf", "mulf", "subf"]


def binary(number: int, left: str, right: str) -> str:
    return f"%v{number} = arith.{ARITHMETIC[number % 3]} {left}, {right} : {TENSOR}"


def chain(ops: int) -> Iterator[str]:
    """Each op reads the one before it."""
    return (binary(n, f"%v{n - 1}", "%w") for n in range(1, ops + 1))


def reuse(ops: int) -> Iterator[str]:
    """Each value is read twice, so the last reaches the first by exponentially many paths."""
    return (binary(n, f"%v{n - 1}", f"%v{max(n - 2, 0)}") for n in range(1, ops + 1))


def wide(ops: int) -> Iterator[str]:
    """Many branches from one value, all alive until they are combined."""
    branches = ops // 4
    for n in range(branches):
        yield f"%k{n} = arith.constant {n + 2}.0 : f32"
        yield f"%e{n} = linalg.fill ins(%k{n} : f32) outs(%w : {TENSOR}) -> {TENSOR}"
        yield f"%m{n} = arith.mulf %w, %e{n} : {TENSOR}"
    yield from (binary(n + 1, f"%v{n}", f"%m{n}") for n in range(branches))


def layers(ops: int) -> Iterator[str]:
    """Matrix products and softmaxes, which can't fuse into one loop."""
    for n in range(ops // 3):
        yield f"%p{n} = linalg.matmul ins(%v{n}, %w : {TENSOR}, {TENSOR}) outs(%v0 : {TENSOR}) -> {TENSOR}"
        yield f"%s{n} = linalg.softmax dimension(1) ins(%p{n} : {TENSOR}) outs(%v0 : {TENSOR}) -> {TENSOR}"
        yield binary(n + 1, f"%s{n}", f"%v{n}")


def branch(ops: int) -> Iterator[str]:
    """The same layers, all inside one `if`."""
    yield "%zero = arith.constant 0 : index"
    yield f"%rows = tensor.dim %v0, %zero : {TENSOR}"
    yield "%has_rows = arith.cmpi ne, %rows, %zero : index"
    arms = f"{{ {' '.join(layers(ops))} scf.yield %v{ops // 3} : {TENSOR} }} else {{ scf.yield %v0 : {TENSOR} }}"
    yield f"%result = scf.if %has_rows -> {TENSOR} {arms}"


SHAPES: dict[str, Callable[[int], Iterator[str]]] = {
    shape.__name__: shape for shape in (chain, reuse, wide, layers, branch)
}


def program(shape: str, ops: int) -> str:
    body = list(SHAPES[shape](ops))
    head = f"func.func @main(%v0: {TENSOR}, %w: {TENSOR}) -> {TENSOR} {{"
    return "\n".join([head, *body, f"return {body[-1].split()[0]} : {TENSOR}", "}\n"])


def measure(command: list[str], limit: int) -> str:
    process = subprocess.Popen(command)
    resource.prlimit(process.pid, resource.RLIMIT_CPU, (limit, limit))
    _, status, usage = os.wait4(process.pid, 0)
    figures = f"{usage.ru_utime + usage.ru_stime:8.2f} s {usage.ru_maxrss / 1024:7.0f} MB"
    return figures + ("   did not finish" if status else "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--ops", nargs="+", type=int, default=[1000, 10_000, 100_000])
    parser.add_argument("--limit", type=int, default=300, help="seconds of processor time for each program")
    parser.add_argument("--timing", action="store_true", help="show each phase's time")
    options = parser.parse_args()
    isobit = os.environ.get("ISOBIT", "target/release/isobit")
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "program.mlir")
        command = [isobit, "compile", str(source), "-o", f"{scratch}/program.so", *["--timing"] * options.timing]
        for shape in options.shapes:
            for ops in options.ops:
                source.write_text(program(shape, ops))
                print(f"{shape:8}{ops:8} ops {measure(command, options.limit)}", flush=True)


if __name__ == "__main__":
    main()
