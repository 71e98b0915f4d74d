"""The benchmark's workloads. Each is compiled once, with dynamic sizes, and timed at several."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
MODELS = Path(os.environ.get("MODELS", "models"))
rng = np.random.default_rng(7)


@dataclass
class Workload:
    name: str
    group: str  # dynamic | dense | model | more_models
    sizes: Sequence[tuple[int, ...]]
    inputs: Callable[..., list[np.ndarray]]
    onnx: str | Path  # a graph in ONNX's text syntax, or a file
    mlir: Path | None = None  # what isobit and IREE compile instead, if given
    idioms: dict[str, Callable[..., Any]] = field(default_factory=dict)  # numpy | torch | jax: f(library, *inputs)
    random_result: bool = False
    chaotic: bool = False  # only the first size gives a result that engines can agree on


def f32(*shape: int) -> np.ndarray:
    return rng.standard_normal(shape, dtype=np.float32)


def below(limit: int, *shape: int) -> np.ndarray:
    return rng.integers(0, limit, shape, dtype=np.int64)


def mask(*shape: int) -> np.ndarray:
    return rng.random(shape) < 0.3


def tokens(batch: int, length: int) -> list[np.ndarray]:
    return [below(20000, batch, length), np.ones((batch, length), np.int64)]


def sentences(batch: int, length: int) -> list[np.ndarray]:
    return [*tokens(batch, length), np.zeros((batch, length), np.int64)]


def images(batch: int, height: int, width: int) -> list[np.ndarray]:
    return [f32(batch, 3, height, width)]


def decoder_step(new: int, past: int) -> list[np.ndarray]:
    positions = np.arange(past, past + new)[None]
    return [
        below(20000, 1, new),
        np.ones((1, past + new), np.int64),
        positions,
        *(f32(1, 12, past, 64) for _ in range(12)),
    ]


LINE = [(4099,), (262147,), (8388617,)]
GRID = [(33, 100), (1021, 384), (8191, 1000)]

WORKLOADS = [
    Workload(
        "nonzero_scan_scatter",
        "dynamic",
        LINE,
        lambda n: [mask(n)],
        "g (bool[n] m) => (int64[1,k] y) { y = NonZero(m) }",
        PROGRAMS / "nonzero.mlir",
        {"numpy": lambda np, m: np.flatnonzero(m)[None], "torch": lambda t, m: m.nonzero().T},
    ),
    Workload(
        "cumsum_loop_f64",
        "dynamic",
        LINE,
        lambda n: [rng.random((n,))],
        "g (double[n] x) => (double[n] y) <int64 a = {0}> { y = CumSum(x, a) }",
        HERE.parent / "examples/running_sum.mlir",
        {"numpy": lambda np, x: x.cumsum(), "torch": lambda t, x: x.cumsum(0), "jax": lambda j, x: x.cumsum()},
    ),
    Workload(
        "cumsum_mask",
        "dynamic",
        LINE,
        lambda n: [mask(n)],
        "g (bool[n] m) => (int64[n] y) <int64 a = {0}> { x = Cast<to=7>(m) y = CumSum(x, a) }",
        None,
        {"numpy": lambda np, m: m.cumsum(), "torch": lambda t, m: m.cumsum(0), "jax": lambda j, m: m.cumsum()},
    ),
    Workload(
        "cumsum_rows",
        "dynamic",
        GRID,
        lambda r, c: [np.abs(f32(r, c))],
        "g (float[r,c] x) => (float[r,c] y) <int64 a = {1}> { y = CumSum(x, a) }",
        None,
        {"numpy": lambda np, x: x.cumsum(1), "torch": lambda t, x: x.cumsum(1), "jax": lambda j, x: x.cumsum(1)},
    ),
    Workload(
        "scatter_add",
        "dynamic",
        LINE,
        lambda n: [f32(n // 16), below(n // 16, n), f32(n)],
        'g (float[m] d, int64[n] i, float[n] u) => (float[m] y) { y = ScatterElements<reduction="add">(d, i, u) }',
        None,
        {"torch": lambda t, d, i, u: d.scatter_add(0, i, u), "jax": lambda j, d, i, u: d.at[i].add(u)},
    ),
    Workload(
        "message_passing",
        "dynamic",
        [(67, 301), (5003, 40009), (50021, 500009)],
        lambda v, e: [f32(v, 64), below(v, e), below(v, e, 1), f32(e, 1)],
        """g (float[v,64] x, int64[e] s, int64[e,1] d, float[e,1] w) => (float[v,64] y) {
                m = Gather(x, s) p = Mul(m, w) y = ScatterND<reduction="add">(x, d, p) }""",
        None,
        {
            "torch": lambda t, x, s, d, w: x.index_add(0, d[:, 0], x[s] * w),
            "jax": lambda j, x, s, d, w: x.at[d[:, 0]].add(x[s] * w),
        },
    ),
    Workload(
        "embedding_bag",
        "dynamic",
        [(7, 13), (257, 40), (4099, 80)],
        lambda b, n: [f32(50000, 64), below(50000, b, n)],
        "g (float[v,64] e, int64[b,n] i) => (float[b,64] y) <int64[1] a = {1}> { r = Gather(e, i) y = ReduceSum<keepdims=0>(r, a) }",
        None,
        {"torch": lambda t, e, i: t.nn.functional.embedding_bag(i, e, mode="sum"), "jax": lambda j, e, i: e[i].sum(1)},
    ),
    Workload(
        "masked_select",
        "dynamic",
        LINE,
        lambda n: [f32(n)],
        "g (float[n] x) => (float[k] y) <float c = {0.5}> { m = Greater(x, c) y = Compress(x, m) }",
        None,
        {"numpy": lambda np, x: np.compress(x > 0.5, x), "torch": lambda t, x: x[x > 0.5]},
    ),
    Workload(
        "sample",
        "dynamic",
        [(67,), (16411,), (524309,)],
        lambda n: [f32(n, 6)],
        """g (float[n,6] x) => (int64[n,1] y) <int64[1] s = {0}, int64[1] e = {4}, int64[1] a = {1}> {
                c = Slice(x, s, e, a) p = Softmax(c) l = Log(p) y = Multinomial<dtype=7>(l) }""",
        None,
        {
            "torch": lambda t, x: t.multinomial(x[:, :4].softmax(-1), 1),
            "jax": lambda j, x: j.random.categorical(j.random.key(0), j.nn.log_softmax(x[:, :4]))[:, None],
        },
        random_result=True,
    ),
    Workload(
        "argmax_rows",
        "dynamic",
        GRID,
        lambda r, c: [f32(r, c)],
        "g (float[r,c] x) => (int64[r] y) { y = ArgMax<axis=1, keepdims=0>(x) }",
        None,
        {"numpy": lambda np, x: x.argmax(1), "torch": lambda t, x: x.argmax(1), "jax": lambda j, x: x.argmax(1)},
    ),
    Workload(
        "top_k",
        "dynamic",
        [(33, 100), (8, 50257), (2053, 1000)],
        lambda r, c: [f32(r, c)],
        "g (float[r,c] x) => (float[r,10] v, int64[r,10] i) <int64[1] k = {10}> { v, i = TopK(x, k) }",
        None,
        {"torch": lambda t, x: x.topk(10), "jax": lambda j, x: j.lax.top_k(x, 10)},
    ),
    Workload(
        "masked_softmax",
        "dynamic",
        GRID,
        lambda r, c: [f32(r, c), mask(r, c)],
        """g (float[r,c] x, bool[r,c] m) => (float[r,c] y) <float s = {0.125}, float low = {-1e9}> {
                a = Mul(x, s) b = Where(m, low, a) y = Softmax(b) }""",
        None,
        {
            "torch": lambda t, x, m: (x * 0.125).masked_fill(m, -1e9).softmax(-1),
            "jax": lambda j, x, m: j.nn.softmax(j.numpy.where(m, -1e9, x * 0.125)),
        },
    ),
    Workload(
        "add_layer_norm",
        "dynamic",
        GRID,
        lambda r, c: [f32(r, c), f32(r, c), f32(c), f32(c)],
        "g (float[r,c] x, float[r,c] z, float[c] w, float[c] b) => (float[r,c] y) { s = Add(x, z) y = LayerNormalization(s, w, b) }",
        None,
        {
            "torch": lambda t, x, z, w, b: t.layer_norm(x + z, w.shape, w, b),
            "jax": lambda j, x, z, w, b: j.nn.standardize(x + z) * w + b,
        },
    ),
    Workload(
        "bias_gelu",
        "dynamic",
        GRID,
        lambda r, c: [f32(r, c), f32(c)],
        "g (float[r,c] x, float[c] b) => (float[r,c] y) { s = Add(x, b) y = Gelu(s) }",
        None,
        {
            "torch": lambda t, x, b: t.nn.functional.gelu(x + b),
            "jax": lambda j, x, b: j.nn.gelu(x + b, approximate=False),
        },
    ),
    Workload(
        "transpose",
        "dynamic",
        GRID,
        lambda r, c: [f32(r, c)],
        "g (float[r,c] x) => (float[c,r] y) { y = Transpose(x) }",
        None,
        {"numpy": lambda np, x: x.T.copy(), "torch": lambda t, x: x.T.contiguous(), "jax": lambda j, x: x.T},
    ),
    Workload(
        "matmul",
        "dense",
        [(1, 768, 3072), (37, 61, 53), (127, 384, 1536), (1024, 1024, 1024)],
        lambda m, k, n: [f32(m, k), f32(k, n)],
        "g (float[m,k] a, float[k,n] b) => (float[m,n] y) { y = MatMul(a, b) }",
        None,
        {"numpy": lambda np, a, b: a @ b, "torch": lambda t, a, b: a @ b, "jax": lambda j, a, b: a @ b},
    ),
    Workload(
        "attention",
        "dense",
        [(12, 19), (12, 197), (6, 1500)],
        lambda h, s: [f32(1, h, s, 64) for _ in range(3)],
        """g (float[1,h,s,64] q, float[1,h,s,64] k, float[1,h,s,64] v) => (float[1,h,s,64] y) <float c = {0.125}> {
                t = Transpose<perm=[0,1,3,2]>(k) a = MatMul(q, t) b = Mul(a, c) p = Softmax(b) y = MatMul(p, v) }""",
        None,
        {
            "torch": lambda t, q, k, v: t.nn.functional.scaled_dot_product_attention(q, k, v),
            "jax": lambda j, q, k, v: j.nn.softmax(q @ k.swapaxes(2, 3) * 0.125) @ v,
        },
    ),
    Workload("minilm", "model", [(1, 11), (1, 128), (8, 61)], sentences, MODELS / "minilm.onnx"),
    Workload("resnet18", "model", [(1, 224, 224), (4, 160, 288)], images, MODELS / "resnet18.onnx"),
    Workload("distilgpt2", "model", [(1, 200), (48, 0)], decoder_step, MODELS / "distilgpt2.onnx"),
    Workload("whisper_encoder", "model", [(1,)], lambda b: [f32(b, 80, 3000)], MODELS / "whisper_encoder.onnx"),
    Workload("mobilenetv2", "more_models", [(1, 224, 224), (4, 160, 288)], images, MODELS / "mobilenetv2.onnx"),
    Workload("minilm_int8", "more_models", [(1, 16), (4, 100)], sentences, MODELS / "minilm_int8.onnx", chaotic=True),
    Workload("dinov2", "more_models", [(1, 224, 224), (2, 126, 182)], images, MODELS / "dinov2.onnx"),
]
