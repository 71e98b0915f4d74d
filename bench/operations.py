"""How many operations the products and convolutions of each dense workload take, at its sizes.

A multiply-add counts as two. Norms, activations and softmax are left out.
"""

from __future__ import annotations

from collections.abc import Callable


def transformer(layers: int, width: int, tokens: int, keys: int) -> float:
    """Each layer has four square projections, two to and from four times the width, and attention over `keys`."""
    return 2 * layers * tokens * (12 * width**2 + 2 * keys * width)


def minilm(batch: int, length: int) -> float:
    return transformer(6, 384, batch * length, length)


def dinov2(batch: int, height: int, width: int) -> float:
    patches = (height // 14) * (width // 14)
    return batch * (2 * patches * 3 * 14**2 * 384 + transformer(12, 384, patches + 1, patches + 1))


def whisper_encoder(batch: int) -> float:
    convolutions = 2 * 3 * 384 * (3000 * 80 + 1500 * 384)
    return batch * (convolutions + transformer(4, 384, 1500, 1500))


def convolutional(multiply_adds: float) -> Callable[[int, int, int], float]:
    """For a network with this many on an image of 224 by 224 pixels."""
    return lambda batch, height, width: 2 * multiply_adds * batch * height * width / 224**2


OPERATIONS: dict[str, Callable[..., float]] = {
    "matmul": lambda m, k, n: 2 * m * k * n,
    "attention": lambda heads, length: 4 * heads * length**2 * 64,
    "minilm": minilm,
    "minilm_int8": minilm,
    "resnet18": convolutional(1.814e9),
    "mobilenetv2": convolutional(0.301e9),
    "distilgpt2": lambda new, past: transformer(6, 768, new, past + new) + 2 * new * 768 * 50257,
    "whisper_encoder": whisper_encoder,
    "dinov2": dinov2,
}
