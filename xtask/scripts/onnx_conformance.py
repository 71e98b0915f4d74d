"""Runs the node tests of the ONNX standard, as published and with every size dynamic.

Each case has to match the standard's answer in the interpreter, and the interpreter's bits in native code.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.backend.test.case.node import collect_testcases

# Their answers come from NumPy's random generator, or from a decoder of images.
LEFT_OUT = re.compile("bernoulli|training_dropout|random|image_decoder")
# Their sums cancel, so the published tolerance admits only one order of summation.
FOURIER = re.compile("test_dft|test_stft")
# The only refusals that are not failures.
UNSUPPORTED = re.compile("unsupported ONNX operators: ai.onnx.ml")


class Failure(Exception):
    def __init__(self, verdict: str, why: str) -> None:
        super().__init__(why)
        self.verdict = verdict


def as_tensor(value: object) -> onnx.TensorProto | None:
    """None for what can't be an argument or a result: strings, sequences and empty optionals."""
    if isinstance(value, (np.ndarray, np.generic)):
        value = numpy_helper.from_array(np.asarray(value))
    return value if isinstance(value, onnx.TensorProto) and value.data_type != onnx.TensorProto.STRING else None


def with_dynamic_sizes(static: onnx.ModelProto) -> onnx.ModelProto:
    """Lists of integers keep their length, since ranks depend on it."""
    model = onnx.ModelProto.FromString(static.SerializeToString())
    for number, port in enumerate([*model.graph.input, *model.graph.output]):
        ty = port.type.tensor_type
        is_integer = ty.elem_type in (onnx.TensorProto.INT32, onnx.TensorProto.INT64)
        if number >= len(model.graph.input) or not is_integer or len(ty.shape.dim) > 1:
            for axis, dim in enumerate(ty.shape.dim):
                dim.dim_param = f"n{number}_{axis}"
    del model.graph.value_info[:]
    return model


def write_cases(folder: Path) -> None:
    """Collecting the tests is slow, so they are kept. The index is written last."""
    warnings.simplefilter("ignore")
    tolerances = {}
    for test in collect_testcases(None):  # type: ignore[arg-type]
        assert test.data_sets and test.model
        inputs, outputs = ([as_tensor(value) for value in side] for side in test.data_sets[0])
        if None in inputs + outputs or LEFT_OUT.search(test.name):
            continue
        case = folder / test.name.removeprefix("test_")
        case.mkdir(parents=True, exist_ok=True)
        onnx.save(test.model, case / "static.onnx")
        onnx.save(with_dynamic_sizes(test.model), case / "dynamic.onnx")
        for role, tensors in ("input", inputs), ("output", outputs):
            for number, tensor in enumerate(filter(None, tensors)):
                onnx.save_tensor(tensor, case / f"{role}_{number:02}.pb")
        tolerances[case.name] = (test.rtol, max(test.atol, 1e-3 if FOURIER.match(test.name) else 1e-6))
    (folder / "index.json").write_text(json.dumps(tolerances))


def load(path: Path) -> np.ndarray[Any, Any]:
    return numpy_helper.to_array(onnx.load_tensor(path))


def run(isobit: Path, model: Path, engine: str, count: int) -> list[np.ndarray[Any, Any]]:
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [Path(scratch, f"{number}.pb") for number in range(count)]
        flags = [f"--input=@{path}" for path in sorted(model.parent.glob("input_*.pb"))]
        flags += [f"--output=@{path}" for path in outputs]
        command = [str(isobit), "run", str(model), f"--engine={engine}", *flags]
        try:
            done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
        except subprocess.TimeoutExpired:
            raise Failure("crashed", f"{engine}: no answer") from None
        if done.returncode:
            verdict = "unsupported" if UNSUPPORTED.search(done.stderr) else "refused"
            why = " ".join(done.stderr.split())[:240]
            raise Failure(verdict if done.returncode == 1 else "crashed", f"{engine}: {why}")
        return [load(path) for path in outputs]


def compare(what: str, got: np.ndarray[Any, Any], want: np.ndarray[Any, Any], rtol: float, atol: float) -> None:
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        raise Failure("wrong", f"{what}: got {got.dtype}{got.shape}, want {want.dtype}{want.shape}")
    if "float" not in want.dtype.name:
        same = got == want
    else:
        with np.errstate(invalid="ignore"):
            got, want = got.astype(np.float64), want.astype(np.float64)
        same = np.isclose(got, want, rtol=rtol, atol=atol, equal_nan=True)
        if rtol == atol == 0:
            same &= (np.signbit(got) == np.signbit(want)) | np.isnan(want)
    if not np.all(same):
        first = tuple(int(index) for index in np.argwhere(~np.asarray(same))[0])
        raise Failure("wrong", f"{what}: at {first} got {got[first]}, want {want[first]}")


def judge(isobit: Path, model: Path, rtol: float, atol: float, with_native: bool) -> tuple[str, str]:
    wanted = [load(path) for path in sorted(model.parent.glob("output_*.pb"))]
    try:
        interpreted = run(isobit, model, "interp", len(wanted))
        for number, (got, want) in enumerate(zip(interpreted, wanted, strict=True)):
            # The answers for 16-bit floats round after every step, and isobit rounds once for each op.
            slack = {"float16": 5e-3, "bfloat16": 4e-2}.get(want.dtype.name, 0)
            compare(f"output {number}", got, want, max(rtol, slack), max(atol, slack / 5))
        if with_native:
            for number, pair in enumerate(zip(run(isobit, model, "native", len(wanted)), interpreted, strict=True)):
                compare(f"native output {number}", *pair, 0, 0)
    except Failure as failure:
        return failure.verdict, str(failure)
    return "passed", ""


def main() -> int:
    parser = argparse.ArgumentParser(prog="cargo xtask onnx", description=__doc__)
    parser.add_argument("--isobit", type=Path, required=True, help="the command to test")
    parser.add_argument("--cases", type=Path, required=True, help="a folder to keep the cases in")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="run one case in N")
    parser.add_argument("--only", default="", metavar="PATTERN", help="run the cases whose names match")
    parser.add_argument("--no-native", action="store_true", help="run only the interpreter")
    options = parser.parse_args()
    folder = options.cases / onnx.__version__
    if not (folder / "index.json").exists():
        write_cases(folder)
    tolerances = json.loads((folder / "index.json").read_text())
    names = [name for name in sorted(tolerances) if re.search(options.only, name)][:: options.every]
    models = [folder / name / f"{kind}.onnx" for name in names for kind in ("static", "dynamic")]

    def judge_model(model: Path) -> tuple[str, str]:
        rtol, atol = tolerances[model.parent.name]
        return judge(options.isobit, model, rtol, atol, not options.no_native)

    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for model, (verdict, why) in zip(models, pool.map(judge_model, models), strict=True):
            counts[verdict] += 1
            if why:
                print(f"{verdict:12}{model.parent.name} ({model.stem}): {why}", flush=True)
    print(f"of {len(models)} programs: " + ", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return 0 if models and set(counts) <= {"passed", "unsupported"} else 1


if __name__ == "__main__":
    sys.exit(main())
