"""isobit as an `onnx.backend`. The module itself can be given to `onnx.backend.test.BackendTest`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from ._errors import CompileError
from ._module import Module, compile, interpret


class BackendRep(base.BackendRep):
    def __init__(self, module: Module) -> None:
        self.module = module
        self._outputs = base.namedtupledict("Outputs", [port.name for port in module.signature.outputs])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a list of arrays, a dictionary of them, or one array. Outputs can be read by position or by name."""
        if isinstance(inputs, Mapping):
            return self._outputs(*self.module(**inputs))
        return self._outputs(*self.module(*(inputs if isinstance(inputs, (list, tuple)) else [inputs])))


class Backend(base.Backend):
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> bool:
        try:
            interpret(model)
        except CompileError:
            return False
        return cls.supports_device(device)

    @classmethod
    def prepare(cls, model: onnx.ModelProto, device: str = "CPU", **kwargs: Any) -> BackendRep:
        """Takes `threads`, `seed`, `target_cpu` and `cache`, as `isobit.compile` does."""
        if not cls.supports_device(device):
            raise CompileError(f"isobit runs on the CPU only, not on {device}")
        options = {name: kwargs[name] for name in ("threads", "seed", "target_cpu", "cache") if name in kwargs}
        return BackendRep(compile(model, **options))

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Sequence[tuple[np.dtype[Any], tuple[int, ...]]] | None = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        names = [name for name in node.input if name]
        given = inputs if isinstance(inputs, Mapping) else dict(zip(names, inputs, strict=True))
        arrays = {name: np.asarray(given[name]) for name in names}
        graph = helper.make_graph(
            [node],
            node.op_type,
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)
                for name, array in arrays.items()
            ],
            [helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        opset = helper.make_opsetid("", kwargs.get("opset_version", onnx.defs.onnx_opset_version()))
        return cls.run_model(helper.make_model(graph, opset_imports=[opset]), arrays, device, **kwargs)


is_compatible = Backend.is_compatible
prepare = Backend.prepare
run_model = Backend.run_model
run_node = Backend.run_node
supports_device = Backend.supports_device
