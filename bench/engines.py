"""How each engine prepares a workload. Every peer gets its fastest f32 settings known to us."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from workloads import Workload

# Bind(inputs) returns the call to time; converting inputs to the engine's own type is not timed.
Bind = Callable[[list[np.ndarray]], Callable[[], Any]]
ISOBIT = os.environ.get("ISOBIT", "isobit")


def onnx_file(work: Workload, scratch: Path) -> Path:
    if isinstance(work.onnx, Path):
        return work.onnx
    import onnx

    onnx.save(onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 20]>' + work.onnx), scratch / "model.onnx")
    return scratch / "model.onnx"


def isobit(work: Workload, threads: int, scratch: Path) -> Bind:
    import isobit

    module = isobit.compile(work.mlir or onnx_file(work, scratch), threads=threads, cache=False)
    return lambda inputs: lambda: module(*inputs)


class SelfTimed:
    """A call that `isobit bench` has timed itself, without Python's overhead of a microsecond or so."""

    def __init__(self, command: list[str], scratch: Path) -> None:
        self.command, self.scratch = command, scratch
        report = subprocess.run([ISOBIT, "bench", "--json", *command], check=True, stdout=subprocess.PIPE).stdout
        self.seconds = json.loads(report)["median_ns"] * 1e-9

    def __call__(self) -> np.ndarray:
        subprocess.run(
            [ISOBIT, "run", *self.command, f"--output=@{self.scratch}/out.npy"], check=True, stdout=subprocess.DEVNULL
        )
        return np.load(self.scratch / "out.npy")


def isobit_cli(work: Workload, threads: int, scratch: Path) -> Bind:
    subprocess.run([ISOBIT, "compile", work.mlir or onnx_file(work, scratch), "-o", scratch / "model.so"], check=True)

    def bind(inputs: list[np.ndarray]) -> SelfTimed:
        for i, x in enumerate(inputs):
            np.save(scratch / f"in{i}.npy", x)
        flags = [f"--input=@{scratch}/in{i}.npy" for i in range(len(inputs))]
        return SelfTimed([f"{scratch}/model.so", f"--threads={threads}", *flags], scratch)

    return bind


def ort(work: Workload, threads: int, scratch: Path) -> Bind:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(onnx_file(work, scratch), options)

    def bind(inputs: list[np.ndarray]) -> Callable[[], Any]:
        feed = {port.name: x for port, x in zip(session.get_inputs(), inputs)}
        return lambda: session.run(None, feed)

    return bind


def reference(work: Workload, threads: int, scratch: Path) -> Bind:
    """One thread, since ONNX Runtime's ScatterND loses updates on several."""
    return ort(work, 1, scratch)


def openvino(work: Workload, threads: int, scratch: Path) -> Bind:
    import openvino

    # Without the precision hint it computes in bf16 where the processor can.
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32", "PERFORMANCE_HINT": "LATENCY"}
    request = openvino.Core().compile_model(onnx_file(work, scratch), "CPU", settings).create_infer_request()
    return lambda inputs: lambda: request.infer(inputs, share_inputs=True, share_outputs=True).to_tuple()


def iree_compile(model: Path, scratch: Path) -> list[str]:
    """The command that compiles `model`, less `-o`: the native program, without its Python launcher."""
    from iree.compiler.tools.binaries import find_tool

    if model.suffix == ".onnx":
        import onnx

        too_old = onnx.load(model).opset_import[0].version < 17
        subprocess.run(
            ["iree-import-onnx", model, *["--opset-version=17"] * too_old, "-o", scratch / "model.mlir"], check=True
        )
        model = scratch / "model.mlir"
    return [
        find_tool("iree-compile"),
        "--iree-hal-target-backends=llvm-cpu",
        "--iree-llvmcpu-target-cpu=host",
        "--iree-input-demote-f64-to-f32=false",
        str(model),
    ]


def iree(work: Workload, threads: int, scratch: Path) -> Bind:
    from iree import runtime

    command = [*iree_compile(work.mlir or onnx_file(work, scratch), scratch), "-o", str(scratch / "model.vmfb")]
    # Its tuned flags fail on some programs that its defaults compile.
    if subprocess.run([*command, "--iree-opt-level=O3", "--iree-opt-data-tiling"], check=False).returncode:
        subprocess.run(command, check=True)
    runtime.flags.parse_flags(f"--task_topology_group_count={threads}")
    module = runtime.load_vm_flatbuffer_file(
        str(scratch / "model.vmfb"), driver="local-task" if threads > 1 else "local-sync"
    )
    function = module[next(name for name in module.vm_module.function_names if "$" not in name and name != "__init")]

    def bind(inputs: list[np.ndarray]) -> Callable[[], Any]:
        resident = [runtime.asdevicearray(function._device, x) for x in inputs]
        return lambda: function(*resident)

    return bind


def numpy(work: Workload, threads: int, scratch: Path) -> Bind:
    idiom = work.idioms["numpy"]
    return lambda inputs: lambda: idiom(np, *inputs)


def torch(work: Workload, threads: int, scratch: Path, compiled: bool = False) -> Bind:
    import torch

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    idiom = torch.compile(work.idioms["torch"], dynamic=True) if compiled else work.idioms["torch"]

    def bind(inputs: list[np.ndarray]) -> Callable[[], Any]:
        tensors = [torch.from_numpy(x) for x in inputs]
        return lambda: idiom(torch, *tensors)

    return bind


def inductor(work: Workload, threads: int, scratch: Path) -> Bind:
    return torch(work, threads, scratch, compiled=True)


def xla(work: Workload, threads: int, scratch: Path) -> Bind:
    """XLA compiles again for every size; that is not timed."""
    import jax

    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_cpu_enable_async_dispatch", False)
    function = jax.jit(lambda *inputs: work.idioms["jax"](jax, *inputs))

    def bind(inputs: list[np.ndarray]) -> Callable[[], Any]:
        resident = jax.device_put(inputs)
        return lambda: jax.block_until_ready(function(*resident))

    return bind


ENGINES = {
    engine.__name__: engine
    for engine in (isobit, isobit_cli, reference, ort, openvino, iree, xla, torch, inductor, numpy)
}
IDIOM_NEEDED = {"numpy": "numpy", "torch": "torch", "inductor": "torch", "xla": "jax"}
