"""Compiles MLIR and ONNX programs with dynamic sizes to x86-64 code that matches an interpreter bit for bit.

>>> module = isobit.compile("model.onnx")
>>> outputs = module(x, mask=mask)
"""

from ._check import check
from ._errors import CheckError, CompileError, Error, RunError
from ._module import Module, compile, interpret, load
from ._native import VERSION as __version__
from ._native import trim_memory
from ._session import InferenceSession, NodeArg, SessionOptions
from ._signature import Port, Signature

__all__ = [
    "CheckError",
    "CompileError",
    "Error",
    "InferenceSession",
    "Module",
    "NodeArg",
    "Port",
    "RunError",
    "SessionOptions",
    "Signature",
    "__version__",
    "check",
    "compile",
    "interpret",
    "load",
    "trim_memory",
]
