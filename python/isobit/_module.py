"""Compiling, loading and pickling modules."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

from . import _native
from ._errors import CompileError
from ._signature import Signature, parse_entries

_PICKLE_VERSION = 1


class ModelProto(Protocol):
    """An `onnx.ModelProto`, without the need to import `onnx`."""

    def SerializeToString(self) -> bytes: ...


Path = str | os.PathLike[str]
Source = Path | bytes | ModelProto


@dataclass(frozen=True)
class _Settings:
    function: str | None
    threads: int | None
    seed: int | None
    cache: bool = True


class Module(_native.Function):
    """A program, ready to call with positional or named arrays. It returns a tuple of NumPy arrays.

    Any number of threads may call one module at once. Make one with `compile`, `load` or `interpret`.
    """

    _executable: _native.Executable
    _settings: _Settings
    # A module that came from a pickle imports its program from the text only if it needs it.
    _source: _native.Program | str | None

    def __new__(cls, executable: _native.Executable, source: _native.Program | str | None, settings: _Settings) -> Self:
        if settings.threads is not None and settings.threads < 1:
            raise ValueError(f"threads has to be at least 1, not {settings.threads}")
        if settings.function is not None:
            executable.select(settings.function)
        module = super().__new__(cls, executable, settings.function, settings.threads or 0, settings.seed)
        module._executable, module._source, module._settings = executable, source, settings
        return module

    def __init__(self, *_: object) -> None:
        pass

    @property
    def functions(self) -> dict[str, Signature]:
        """Every public function. `module[name]` chooses one."""
        return parse_entries(self._executable.entries())

    @property
    def signature(self) -> Signature:
        return list(self.functions.values())[self._executable.select(self._settings.function)]

    def __getitem__(self, function: str) -> Module:
        return self._with(function=function)

    def with_seed(self, seed: int | None) -> Module:
        """The same code with another seed for random ops. With None, each call draws its own."""
        return self._with(seed=seed)

    def with_threads(self, threads: int | None) -> Module:
        """The same code on another number of threads. None means one for each processor."""
        return self._with(threads=threads)

    def interpreter(self) -> Module:
        """The same program in the reference interpreter."""
        program = self._program()
        return Module(program.interpreter(), program, self._settings)

    def save(self, path: Path) -> None:
        """Writes the shared library, for `load`, the command, or the C and Rust runtime."""
        self._executable.save(path)

    def __reduce__(self) -> tuple[Callable[..., Module], tuple[Any, ...]]:
        text = self._source.text() if isinstance(self._source, _native.Program) else self._source
        return _unpickle, (_PICKLE_VERSION, self._executable.library(), text, self._settings)

    def __repr__(self) -> str:
        return f"<isobit.Module {self._settings.function or ', '.join(self.functions)}>"

    def _with(self, **changes: Any) -> Module:
        return Module(self._executable, self._source, replace(self._settings, **changes))

    def _program(self) -> _native.Program:
        if self._source is None:
            raise CompileError("a loaded module has only its code; this needs the .mlir or .onnx file")
        return _import(self._source) if isinstance(self._source, str) else self._source


def compile(
    source: Source,
    *,
    function: str | None = None,
    threads: int | None = None,
    seed: int | None = None,
    target_cpu: str = "native",
    cache: bool = True,
) -> Module:
    """Compiles a program, once for all sizes.

    `source` is the path of a .mlir or .onnx file, MLIR text, an `onnx.ModelProto` or its bytes. `target_cpu` is
    "native", "x86-64-v2", "x86-64-v3" or "x86-64-v4".
    """
    program = _import(source)
    return Module(program.compile(target_cpu, cache), program, _Settings(function, threads, seed, cache))


def interpret(source: Source, *, function: str | None = None, seed: int | None = None) -> Module:
    """Like `compile`, but calls run in the reference interpreter: slowly, and to the same bits."""
    program = _import(source)
    return Module(program.interpreter(), program, _Settings(function, None, seed))


def load(path: Path, *, function: str | None = None, threads: int | None = None, seed: int | None = None) -> Module:
    """Loads what `isobit compile` or `Module.save` wrote."""
    return Module(_native.Executable.load(path), None, _Settings(function, threads, seed))


def is_text(source: str) -> bool:
    """Whether a string is MLIR text, not a path."""
    return bool(re.search(r"[{\n]", source)) and not os.path.exists(source)


def serialized(model: bytes | ModelProto) -> bytes:
    if not isinstance(model, bytes) and not hasattr(model, "SerializeToString"):
        raise TypeError(f"expected a path, MLIR text or an ONNX model, not {type(model).__name__}")
    return model if isinstance(model, bytes) else model.SerializeToString()


def _import(source: Source) -> _native.Program:
    if isinstance(source, str) and is_text(source):
        return _native.Program.from_mlir("<string>", source)
    if isinstance(source, (str, os.PathLike)):
        return _native.Program.read(source)
    return _native.Program.from_onnx("<model>", serialized(source))


def _unpickle(version: int, library: bytes | None, text: str | None, settings: _Settings) -> Module:
    if version != _PICKLE_VERSION:
        raise CompileError(f"the pickle's format is version {version}, and this isobit reads {_PICKLE_VERSION}")
    if library is None:
        return interpret(text or "", function=settings.function, seed=settings.seed)
    try:
        executable = _native.Executable.from_bytes(library)
    except CompileError:
        if text is None:
            raise
        # The code is for another processor or another release.
        executable = _import(text).compile("native", settings.cache)
    return Module(executable, text, settings)
