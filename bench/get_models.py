#!/usr/bin/env python3
"""Write pretrained models as DIR/NAME.onnx: one file each, with dynamic batch and sequence or image axes.

Needs: pip install torch==2.16.0 transformers==5.27.1 onnxscript==0.7.2 onnx timm torchvision huggingface_hub
Other versions export other graphs.
"""

from __future__ import annotations

import argparse
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

import timm
import torch
import transformers
from huggingface_hub import hf_hub_download
from torch import Tensor, nn
from torch.export import Dim

Writer = Callable[[Path], None]
Inputs = Mapping[str, tuple[Tensor, dict[int, str]]]  # name -> (example, names of its dynamic axes)


class Positional(nn.Module):
    """Lets a transformers model take its inputs in order and return one tensor."""

    def __init__(self, model: nn.Module, inputs: list[str], output: str) -> None:
        super().__init__()
        self.model, self.inputs, self.output = model, inputs, output

    def forward(self, *tensors: Tensor) -> Tensor:
        return self.model(**dict(zip(self.inputs, tensors)))[self.output]


class WithCache(nn.Module):
    """Lets a causal language model take and return its key/value cache as plain tensors."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *tensors: Tensor) -> tuple[Tensor, ...]:
        ids, mask, positions, *past = tensors
        cache = transformers.DynamicCache()
        for layer, (key, value) in enumerate(zip(past[::2], past[1::2])):
            cache.update(key, value, layer)
        logits = self.model(
            ids, attention_mask=mask, position_ids=positions, past_key_values=cache, use_cache=True
        ).logits
        return logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))


def export(module: nn.Module, inputs: Inputs, outputs: list[str], path: Path) -> None:
    examples = tuple(example for example, _ in inputs.values())
    shapes = torch.export.ShapesCollection()
    for example, axes in inputs.values():
        shapes[example] = dict.fromkeys(axes, Dim.DYNAMIC)
    program = torch.onnx.export(
        module.eval(),
        examples,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_shapes=shapes.dynamic_shapes(module, examples),
        verbose=False,
    )
    ports = zip(program.model.graph.inputs, inputs.values())
    program.rename_axes({port.shape[axis].value: name for port, (_, axes) in ports for axis, name in axes.items()})
    program.save(path, external_data=False)


def export_transformer(model: nn.Module, inputs: Inputs, output: str, path: Path) -> None:
    export(Positional(model.float(), list(inputs), output), inputs, [output], path)


def tokens(length: int = 8, axis: str = "sequence") -> tuple[Tensor, dict[int, str]]:
    return torch.ones(2, length, dtype=torch.int64), {0: "batch", 1: axis}


def images() -> tuple[Tensor, dict[int, str]]:
    return torch.zeros(2, 3, 224, 252), {0: "batch", 2: "height", 3: "width"}


def minilm(path: Path) -> None:
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), path)


def resnet18(path: Path) -> None:
    model = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
    export(model, {"pixel_values": images()}, ["logits"], path)


def distilgpt2(path: Path) -> None:
    """One graph for prefill (past length 0) and decode. The mask covers the past and the new tokens."""
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").float()
    layers, heads, width = model.config.n_layer, model.config.n_head, model.config.n_embd
    slots = [f"{layer}.{part}" for layer in range(layers) for part in ("key", "value")]
    inputs = {"input_ids": tokens(8), "attention_mask": tokens(5 + 8, "total"), "position_ids": tokens(8)}
    for slot in slots:
        inputs[f"past_key_values.{slot}"] = torch.zeros(2, heads, 5, width // heads), {0: "batch", 2: "past"}
    export(WithCache(model), inputs, ["logits", *(f"present.{slot}" for slot in slots)], path)


def whisper_encoder(path: Path) -> None:
    """Whisper always takes 3000 frames (30 s), so only the batch is dynamic."""
    model = transformers.WhisperModel.from_pretrained("openai/whisper-tiny").get_encoder()
    export_transformer(model, {"input_features": (torch.zeros(2, 80, 3000), {0: "batch"})}, "last_hidden_state", path)


def mobilenetv2(path: Path) -> None:
    model = timm.create_model("hf_hub:timm/mobilenetv2_100.ra_in1k", pretrained=True)
    export(model, {"pixel_values": images()}, ["logits"], path)


def minilm_int8(path: Path) -> None:
    """The weights are int8, and each product quantizes its other operand at run time."""
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"), path)


def dinov2(path: Path) -> None:
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    export_transformer(model, {"pixel_values": images()}, "last_hidden_state", path)


def main(*writers: Writer) -> None:
    known = {writer.__name__: writer for writer in writers}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("names", metavar="NAME", nargs="*", help=f"any of {', '.join(known)} (default: all)")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"unknown model: {', '.join(unknown)}")
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.names or known:
        path = options.folder / f"{name}.onnx"
        known[name](path)
        print(path, flush=True)


if __name__ == "__main__":
    main(minilm, resnet18, distilgpt2, whisper_encoder, mobilenetv2, minilm_int8, dinov2)
