#!/usr/bin/env python3
"""Time isobit and its peers on the same inputs, one process per engine and workload.

A cell is the median time of one call. A result that differs from single-threaded ONNX Runtime's is not counted.
The last line is the geometric mean, over all rows, of (fastest peer of that row) / (isobit).
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from engines import ENGINES, IDIOM_NEEDED, SelfTimed
from scores import PREPARATION, mean_ratio, score, summary
from workloads import HERE, Workload


def median_seconds(call: Callable[[], Any], budget_s: float) -> float:
    times: list[float] = []
    end = time.perf_counter() + budget_s
    while time.perf_counter() < end or (len(times) < 5 and sum(times) < 10 * budget_s):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def worker(engine: str, work: Workload, threads: int, budget_s: float, folder: Path) -> None:
    """Print the seconds spent preparing, then a line per size; leave each first result in `folder`."""
    (folder / engine).mkdir()
    start = time.perf_counter()
    bind = ENGINES[engine](work, threads, folder / engine)
    print("=", time.perf_counter() - start, flush=True)
    for i, size in enumerate(work.sizes):
        call = bind(work.inputs(*size))
        result = call()
        np.save(
            folder / engine / f"result{i}.npy", np.asarray(result[0] if isinstance(result, (list, tuple)) else result)
        )
        if engine != "reference":
            print("=", call.seconds if isinstance(call, SelfTimed) else median_seconds(call, budget_s), flush=True)


def agrees(folder: Path, engine: str, i: int) -> bool:
    got, want = (np.load(folder / name / f"result{i}.npy") for name in (engine, "reference"))
    if got.shape != want.shape or want.dtype.kind != "f":
        return np.array_equal(got, want)
    return bool(np.allclose(got, want, rtol=1e-3, atol=1e-4 * np.abs(want).max()))


def measure(engine: str, work: Workload, options: argparse.Namespace, folder: Path) -> list[float | str]:
    """Seconds to prepare, then per size the seconds of a call or the reason that there are none."""
    if engine in IDIOM_NEEDED and IDIOM_NEEDED[engine] not in work.idioms:
        return ["-"] * (1 + len(work.sizes))
    command = [sys.executable, __file__, *sys.argv[1:], "--worker", engine, work.name, str(folder)]
    environment = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    done = subprocess.run(
        ["timeout", str(options.limit), *command],
        capture_output=True,
        check=False,
        text=True,
        env=environment,
    )
    if done.returncode and engine.startswith(("isobit", "reference")):
        print(done.stderr[-1500:], file=sys.stderr)
    cells: list[float | str] = [float(line[2:]) for line in done.stdout.splitlines() if line.startswith("= ")]
    for i in range(len(cells) - 1):
        if not work.random_result and not agrees(folder, engine, 0 if work.chaotic else i):
            cells[i + 1] = "wrong"
    return cells + ["timeout" if done.returncode == 124 else "fails"] * (1 + len(work.sizes) - len(cells))


def export_if_missing(work: Workload) -> None:
    if isinstance(work.onnx, Path) and not work.onnx.exists():
        command = [sys.executable, str(HERE / "get_models.py"), str(work.onnx.parent), work.onnx.stem]
        subprocess.run(command, check=True, stdout=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "names", nargs="*", help="workloads or groups (dynamic, dense, model, more_models); default: all"
    )
    parser.add_argument("--engines", default="isobit,ort,openvino,xla,torch,numpy", help=f"of {', '.join(ENGINES)}")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--budget", type=float, default=0.3, help="seconds of timing per cell")
    parser.add_argument("--limit", type=int, default=180, help="seconds for one engine on one workload")
    parser.add_argument("--goal", type=float, default=0, help="fail if the geometric mean is lower")
    parser.add_argument("--suite", default="workloads", help="the module that defines WORKLOADS")
    parser.add_argument("--json", type=Path)
    parser.add_argument("--worker", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    suite: list[Workload] = importlib.import_module(options.suite).WORKLOADS
    if options.worker:
        engine, name, folder = options.worker
        worker(engine, next(w for w in suite if w.name == name), options.threads, options.budget, Path(folder))
        return 0

    if unknown := set(options.names) - {name for work in suite for name in (work.name, work.group)}:
        parser.error(f"the suite `{options.suite}` has no workload or group {', '.join(sorted(unknown))}")
    suite = [work for work in suite if not options.names or {work.name, work.group} & set(options.names)]
    for work in suite:
        export_if_missing(work)

    # Workers inherit this. Set in a worker, it would miss the threads that importing NumPy starts.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    engines = options.engines.split(",")
    print(f"{'microseconds':42}" + "".join(f"{engine:>11}" for engine in engines) + "   best peer / isobit")
    rows, scores = {}, []
    for work in suite:
        with tempfile.TemporaryDirectory() as folder:
            measure("reference", work, options, Path(folder))
            columns = [measure(engine, work, options, Path(folder)) for engine in engines]
        for label, cells in zip([PREPARATION, *("x".join(map(str, size)) for size in work.sizes)], zip(*columns)):
            row = rows[f"{work.name} {label}"] = dict(zip(engines, cells))
            line = f"{work.name + ' ' + label:42}" + "".join(
                f"{c:>11}" if isinstance(c, str) else f"{c * 1e6:11.1f}" for c in cells
            )
            if label != PREPARATION and (result := score(row)):
                scores.append(result)
                line += f"{result.ratio:10.2f}"
            print(line, flush=True)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))
    if not scores:
        return 0
    print(f"{next(engine for engine in engines if engine.startswith('isobit'))}: {summary(scores)}")
    mean = mean_ratio(scores)
    return int(mean == 0 or mean < options.goal)


if __name__ == "__main__":
    sys.exit(main())
