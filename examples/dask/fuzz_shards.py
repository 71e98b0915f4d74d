"""Runs the shards of a fuzzing campaign on a Dask cluster, and merges them into one folder.

Without --scheduler, this starts two workers on this machine. Other options go to `isobit fuzz`.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import Client, LocalCluster


def fuzz(*options: str) -> list[str]:
    return [sys.executable, "-m", "isobit", "fuzz", *options]


def run_shard(shard: str, options: list[str]) -> dict[Path, bytes]:
    """Returns the files of the shard's folder, since workers need not share a disk."""
    with tempfile.TemporaryDirectory() as folder:
        command = fuzz(*options, f"--shard={shard}", "--jobs=1", f"--out={folder}")
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        # The summary is printed with findings too, but not if the campaign could not run.
        if not done.stdout:
            raise RuntimeError(done.stderr)
        return {path.relative_to(folder): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--scheduler")
    parser.add_argument("--shards", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", required=True)
    ours, options = parser.parse_known_args()

    shards = [f"{number}/{ours.shards}" for number in range(ours.shards)]
    cluster = ours.scheduler or LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with Client(cluster) as client:
        results = client.gather(client.map(run_shard, shards, options=[f"--seed={ours.seed}", *options]))

    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(number)) for number in range(ours.shards)]
        for folder, files in zip(folders, results, strict=True):
            for name, contents in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(contents)
        return subprocess.run(fuzz(f"--out={ours.out}", "--merge", *map(str, folders)), check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
