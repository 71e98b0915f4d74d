"""The everyday part of ONNX Runtime's interface."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ._errors import CompileError, RunError
from ._module import Source, compile
from ._signature import Port

if TYPE_CHECKING:
    import numpy as np

_PROVIDER = "CPUExecutionProvider"
_ONNX_TYPE_NAMES = {"float32": "float", "float64": "double"}


@dataclass
class SessionOptions:
    """`onnxruntime.SessionOptions` is accepted as well. Only the number of threads has an effect."""

    intra_op_num_threads: int = 0


@dataclass(frozen=True)
class NodeArg:
    name: str
    type: str
    shape: list[int | str | None]


class InferenceSession:
    """Stands in for `onnxruntime.InferenceSession`."""

    def __init__(
        self,
        path_or_bytes: Source,
        sess_options: SessionOptions | None = None,
        providers: Sequence[str | tuple[str, Mapping[str, Any]]] | None = None,
        provider_options: Sequence[Mapping[str, Any]] | None = None,
    ) -> None:
        names = [provider if isinstance(provider, str) else provider[0] for provider in providers or [_PROVIDER]]
        if _PROVIDER not in names:
            raise CompileError(f"isobit runs on the CPU only, so the providers have to include {_PROVIDER}")
        threads = sess_options.intra_op_num_threads if sess_options else 0
        self.module = compile(path_or_bytes, threads=threads or None)
        self._signature = self.module.signature
        self._positions = {port.name: position for position, port in enumerate(self._signature.outputs)}

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any], run_options: object = None
    ) -> list[np.ndarray]:
        """The outputs of these names, or all of them."""
        if not output_names:
            return list(self.module(**input_feed))
        if unknown := [name for name in output_names if name not in self._positions]:
            raise RunError(f"the model has no outputs {unknown}; it has {list(self._positions)}")
        outputs = self.module(**input_feed)
        return [outputs[self._positions[name]] for name in output_names]

    def get_inputs(self) -> list[NodeArg]:
        return [_node_arg(port) for port in self._signature.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [_node_arg(port) for port in self._signature.outputs]

    def get_providers(self) -> list[str]:
        return [_PROVIDER]


def _node_arg(port: Port) -> NodeArg:
    element = _ONNX_TYPE_NAMES.get(port.dtype.name, port.dtype.name)
    return NodeArg(port.name, f"tensor({element})", list(port.shape or ()))
