"""Runs one module over many batches on a Dask cluster, and checks that the bits are those of one process.

Give a scheduler's address to use your own cluster. Without one, this starts two workers on this machine.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster

import isobit

PROGRAM = Path(__file__).parent.parent / "softmax.mlir"


def infer(batch: np.ndarray, module: isobit.Module) -> np.ndarray:
    return module(batch)[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scheduler", nargs="?")
    scheduler = parser.parse_args().scheduler

    # Dask already runs a task on each core.
    module = isobit.compile(PROGRAM, threads=1)
    logits = np.random.default_rng(0).standard_normal((1000, 77), dtype=np.float32)
    cluster = scheduler or LocalCluster(n_workers=2, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with Client(cluster) as client:
        # Each worker gets the module once. One whose processor cannot run the code compiles its own.
        [shared] = client.scatter([module], broadcast=True, hash=False)
        parts = client.gather(client.map(infer, np.array_split(logits, 13), module=shared))
    if np.concatenate(parts).tobytes() != infer(logits, module).tobytes():
        raise SystemExit("the cluster's bits differ")
    print(f"{len(parts)} batches, with the same bits as one process")


if __name__ == "__main__":
    main()
