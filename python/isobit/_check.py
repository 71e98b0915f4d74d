"""Comparing native code with the interpreter."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from ._errors import CheckError
from ._module import Source, interpret, is_text, serialized

# How to start the `isobit` command of this very package, whatever is in the working directory or on the path.
COMMAND = [sys.executable, "-P", "-m", "isobit"]


def check(
    source: Source,
    *,
    function: str | None = None,
    runs: int | None = None,
    seed: int | None = None,
    target_cpu: str = "native",
) -> str:
    """Compares a program's native code with the interpreter on random sizes and values, as `isobit check` does.

    Returns the summary. The code runs in another process, so that a crash is a `CheckError` like any mismatch.
    """
    # A program that does not import gets the same exception as from `compile`.
    interpret(source, function=function)
    options = {"function": function, "runs": runs, "seed": seed, "target-cpu": target_cpu}
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    with tempfile.TemporaryDirectory() as folder:
        command = [*COMMAND, "check", *flags, "--", _as_file(source, Path(folder))]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", check=False)
    if done.returncode:
        raise CheckError((done.stdout + done.stderr).strip())
    return done.stdout.strip()


def _as_file(source: Source, folder: Path) -> str:
    if isinstance(source, str) and is_text(source):
        path, contents = folder / "program.mlir", source.encode()
    elif isinstance(source, (str, os.PathLike)):
        return os.fspath(source)
    else:
        path, contents = folder / "model.onnx", serialized(source)
    path.write_bytes(contents)
    return str(path)
