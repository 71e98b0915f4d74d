#!/usr/bin/env python3
"""Time `isobit compile` beside `iree-compile`, as whole processes. IREE's ONNX import is not counted."""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from engines import ISOBIT, iree_compile


def seconds(command: list[str]) -> float | None:
    """The better of two runs, or None if the command fails."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        if subprocess.run(["timeout", "120", *command], capture_output=True, check=False).returncode:
            return None
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", type=Path, help=".mlir or .onnx files")
    parser.add_argument("--goal", type=float, default=0, help="fail if the geometric mean is lower")
    options = parser.parse_args()
    ratios, failures = [], 0
    for program in options.programs:
        with tempfile.TemporaryDirectory() as scratch:
            theirs = seconds([*iree_compile(program, Path(scratch)), "-o", f"{scratch}/model.vmfb"])
            ours = seconds([ISOBIT, "compile", str(program), "-o", f"{scratch}/model.so"])
        cells = (f"{t * 1e3:8.0f} ms" if t else "      fails" for t in (theirs, ours))
        print("{:50} iree {}   isobit {}".format(f"{program.parent.name}/{program.name}", *cells), flush=True)
        failures += ours is None
        if theirs and ours:
            ratios.append(theirs / ours)
    mean = statistics.geometric_mean(ratios) if ratios else 0.0
    print(f"isobit compiles {mean:.1f}x as fast as IREE over {len(ratios)} programs; {failures} fail to compile")
    return int(failures > 0 or mean == 0 or mean < options.goal)


if __name__ == "__main__":
    sys.exit(main())
