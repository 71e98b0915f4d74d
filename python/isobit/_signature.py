"""What a function takes and returns."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import numpy as np


@dataclass(frozen=True)
class Port:
    """An input or an output."""

    name: str
    """Empty if the program gives none."""
    dtype: np.dtype[Any]
    shape: tuple[int | str | None, ...] | None
    """Each size is a number, a name, or None if it is dynamic. None as a whole if the rank is open."""
    is_memref: bool
    """Whether the function may write to the argument."""


@dataclass(frozen=True)
class Signature:
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]


def parse_entries(text: str) -> dict[str, Signature]:
    """Reads the JSON of `Executable.entries`."""
    return {
        name: Signature(tuple(map(_port, ports["inputs"])), tuple(map(_port, ports["outputs"])))
        for name, ports in json.loads(text)
    }


def _port(port: dict[str, Any]) -> Port:
    # Importing NumPy takes longer than most compilations, so the command does without it.
    from ._arrays import numpy_dtype

    shape = None if port["shape"] is None else tuple(map(_size, port["shape"]))
    return Port(port["name"], numpy_dtype(port["dtype"]), shape, port["kind"] == "MemRef")


def _size(extent: str | dict[str, int | str]) -> int | str | None:
    return next(iter(extent.values())) if isinstance(extent, dict) else None
