"""`cargo xtask test` builds what these tests need first: the command, the extension and the runtime's libraries."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import isobit

ROOT = Path(__file__).parents[2]
BUILT = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "debug"


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ISOBIT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("PYTHONPATH", str(Path(isobit.__file__).parents[1]))
        patch.setenv("PATH", f"{BUILT}:{Path(sys.executable).parent}", prepend=":")
        yield


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def built():
    return BUILT


@pytest.fixture(scope="session")
def example():
    return lambda name, **options: isobit.compile(ROOT / "examples" / f"{name}.mlir", **options)


@pytest.fixture(scope="session")
def run():
    """Runs a command, checks its exit status, and gives what it printed: on standard error if it is to fail."""

    def run(*command, status=0, **options):
        done = subprocess.run(
            list(map(str, command)), capture_output=True, text=True, timeout=600, check=False, **options
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status else done.stdout

    return run
