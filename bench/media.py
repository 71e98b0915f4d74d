"""Workloads from images, sound, and the steps before and after a model: `bench.py --suite media`."""

from __future__ import annotations

from typing import Any

import numpy as np
from workloads import PROGRAMS, Workload, below, f32, rng

IMAGE = [(28, 37), (240, 427), (1080, 1920)]
TOKENS = [(3, 384), (197, 768), (2047, 2048)]


def u8(*shape: int) -> np.ndarray:
    return below(256, *shape).astype(np.uint8)


def boxes(count: int) -> np.ndarray:
    corners = rng.random((count, 2), np.float32) * 500
    return np.hstack([corners, corners + 10 + rng.random((count, 2), np.float32) * 200])


def luma(red: Any, green: Any, blue: Any) -> Any:
    return (red * 77 + green * 150 + blue * 29) >> 8


def sobel(library: Any, x: Any) -> Any:
    down, across = x[:-2] + 2 * x[1:-1] + x[2:], x[:, :-2] + 2 * x[:, 1:-1] + x[:, 2:]
    dx, dy = down[:, 2:] - down[:, :-2], across[2:] - across[:-2]
    return library.sqrt(dx * dx + dy * dy)


def box_iou(library: Any, a: Any, b: Any) -> Any:
    def overlap(axis: int) -> Any:
        start = library.maximum(a[:, axis, None], b[:, axis])
        return (library.minimum(a[:, axis + 2, None], b[:, axis + 2]) - start).clip(0)

    def area(box: Any) -> Any:
        return (box[:, 2] - box[:, 0]) * (box[:, 3] - box[:, 1])

    shared = overlap(0) * overlap(1)
    return shared / (area(a)[:, None] + area(b) - shared)


def rotate_pairs(j: Any, x: Any, turn: Any) -> Any:
    even, odd, cos, sin = x[..., 0], x[..., 1], turn[..., 0], turn[..., 1]
    return j.numpy.stack([even * cos - odd * sin, even * sin + odd * cos], -1)


def rms_norm_f16(j: Any, x: Any, weight: Any) -> Any:
    wide = x.astype("float32")
    return (wide * j.lax.rsqrt((wide * wide).mean(1, keepdims=True) + 1e-6) * weight).astype("float16")


def depth_buffer(np: Any, far: np.ndarray, x: np.ndarray, y: np.ndarray, depth: np.ndarray) -> np.ndarray:
    result = far.copy()
    np.minimum.at(result.reshape(-1), y * far.shape[1] + x, depth)
    return result


WORKLOADS = [
    Workload(
        "image_to_planes",
        "dynamic",
        IMAGE,
        lambda h, w: [u8(h, w, 3), f32(3, 1, 1) + 120, f32(3, 1, 1)],
        """g (uint8[h,w,3] x, float[3,1,1] mean, float[3,1,1] scale) => (float[3,h,w] y) {
                t = Transpose<perm=[2,0,1]>(x) f = Cast<to=1>(t) d = Sub(f, mean) y = Mul(d, scale) }""",
        PROGRAMS / "image_to_planes.mlir",
        {
            "numpy": lambda np, x, mean, scale: (x.transpose(2, 0, 1).astype(np.float32, order="C") - mean) * scale,
            "torch": lambda t, x, mean, scale: x.permute(2, 0, 1).contiguous().float().sub_(mean).mul_(scale),
            "jax": lambda j, x, mean, scale: (x.transpose(2, 0, 1) - mean) * scale,
        },
    ),
    Workload(
        "grayscale",
        "dynamic",
        IMAGE,
        lambda h, w: [u8(h, w, 3)],
        """g (uint8[h,w,3] x) => (uint8[h,w] y) <int32[3] weights = {77, 150, 29}, int64[1] a = {2}, int32 unit = {256}> {
                wide = Cast<to=6>(x) p = Mul(wide, weights) s = ReduceSum<keepdims=0>(p, a) q = Div(s, unit) y = Cast<to=2>(q) }""",
        None,
        {
            "numpy": lambda np, x: luma(*(x[..., c].astype(np.uint16) for c in range(3))).astype(np.uint8),
            "torch": lambda t, x: luma(*(x[..., c].short() for c in range(3))).to(t.uint8),
            "jax": lambda j, x: luma(*(x[..., c].astype("uint16") for c in range(3))).astype("uint8"),
        },
    ),
    Workload(
        "segmentation_labels",
        "dynamic",
        [(3, 28, 37), (21, 129, 129), (19, 512, 683)],
        lambda c, h, w: [f32(1, c, h, w)],
        "g (float[1,c,h,w] x) => (int32[1,h,w] y) { i = ArgMax<axis=1, keepdims=0>(x) y = Cast<to=6>(i) }",
        PROGRAMS / "segmentation_labels.mlir",
        {
            "numpy": lambda np, x: x.argmax(1).astype(np.int32),
            "torch": lambda t, x: x.max(1).indices.int(),
            "jax": lambda j, x: j.lax.argmax(x, 1, "int32"),
        },
    ),
    Workload(
        "sobel",
        "dynamic",
        IMAGE,
        lambda h, w: [f32(h, w)],
        """g (float[h,w] x) => (float[r,c] y) <int64[2] front = {0, 1},
                float[2,1,3,3] taps = {-1, 0, 1, -2, 0, 2, -1, 0, 1, -1, -2, -1, 0, 0, 0, 1, 2, 1}> {
                u = Unsqueeze(x, front) d = Conv(u, taps) s = Mul(d, d) t = ReduceSum<keepdims=0>(s, front) y = Sqrt(t) }""",
        PROGRAMS / "sobel.mlir",
        {"numpy": sobel, "torch": sobel, "jax": lambda j, x: sobel(j.numpy, x)},
    ),
    Workload(
        "integral_image",
        "dynamic",
        IMAGE,
        lambda h, w: [u8(h, w)],
        """g (uint8[h,w] x) => (int32[h,w] y) <int64 down = {0}, int64 across = {1}> {
                wide = Cast<to=6>(x) rows = CumSum(wide, across) y = CumSum(rows, down) }""",
        None,
        {
            "numpy": lambda np, x: x.cumsum(1, np.int32).cumsum(0, np.int32),
            "torch": lambda t, x: x.cumsum(1, dtype=t.int32).cumsum_(0, dtype=t.int32),
            "jax": lambda j, x: x.cumsum(1, "int32").cumsum(0),
        },
    ),
    Workload(
        "stereo_to_normalized_mono",
        "dynamic",
        [(480,), (88211,), (2646007,)],
        lambda n: [(f32(n, 2) * 3000).astype(np.int16)],
        """g (int16[n,2] x) => (float[n] y) <int64 first = {0}, int64 second = {1}> {
                f = Cast<to=1>(x) left = Gather<axis=1>(f, first) right = Gather<axis=1>(f, second) mono = Add(left, right)
                level = Abs(mono) peak = ReduceMax(level) y = Div(mono, peak) }""",
        None,
        {
            "numpy": lambda np, x: (mono := np.add(x[:, 0], x[:, 1], dtype=np.float32)) / abs(mono).max(),
            "torch": lambda t, x: (mono := x[:, 0].float().add_(x[:, 1])).div_(mono.abs().max()),
            "jax": lambda j, x: (mono := x[:, 0].astype("float32") + x[:, 1]) / abs(mono).max(),
        },
    ),
    Workload(
        "log_power_spectrum",
        "dynamic",
        [(5, 201), (301, 257), (3001, 1025)],
        lambda t, f: [f32(t, f, 2)],
        """g (float[t,f,2] z) => (float[f,t] y) <int64[1] a = {2}, float floor = {1e-10}, float decibels = {4.3429448}> {
                p = ReduceSumSquare<keepdims=0>(z, a) c = Max(p, floor) l = Log(c) d = Mul(l, decibels) y = Transpose(d) }""",
        None,
        {
            "numpy": lambda np, z: (np.log((z[..., 0] ** 2 + z[..., 1] ** 2).clip(1e-10)) * 4.3429448).T.copy(),
            "torch": lambda t, z: (
                z[..., 0].square().addcmul_(z[..., 1], z[..., 1]).clamp_(1e-10).log_().mul_(4.3429448).T.contiguous()
            ),
            "jax": lambda j, z: (j.numpy.log((z[..., 0] ** 2 + z[..., 1] ** 2).clip(1e-10)) * 4.3429448).T,
        },
    ),
    Workload(
        "box_iou",
        "dynamic",
        [(13, 21), (300, 211), (2003, 1009)],
        lambda n, m: [boxes(n), boxes(m)],
        """g (float[n,4] a, float[m,4] b) => (float[n,m] y) {
                al, at, ar, ab = Split<axis=1, num_outputs=4>(a) columns = Transpose(b)
                bl, bt, br, bb = Split<num_outputs=4>(columns)
                l = Max(al, bl) t = Max(at, bt) r = Min(ar, br) bottom = Min(ab, bb) dw = Sub(r, l) dh = Sub(bottom, t)
                w = Relu(dw) h = Relu(dh) shared = Mul(w, h) aw = Sub(ar, al) ah = Sub(ab, at) bw = Sub(br, bl) bh = Sub(bb, bt)
                first = Mul(aw, ah) second = Mul(bw, bh) both = Add(first, second) union = Sub(both, shared)
                y = Div(shared, union) }""",
        None,
        {"numpy": box_iou, "torch": box_iou, "jax": lambda j, a, b: box_iou(j.numpy, a, b)},
    ),
    Workload(
        "confident_boxes",
        "dynamic",
        [(100, 20), (8400, 80), (100800, 80)],
        lambda n, c: [boxes(n), f32(n, c)],
        """g (float[n,4] boxes, float[n,c] scores) => (float[k,4] y) <int64[1] a = {1}, float least = {3}> {
                best = ReduceMax<keepdims=0>(scores, a) m = Greater(best, least) y = Compress<axis=0>(boxes, m) }""",
        None,
        {
            "numpy": lambda np, boxes, scores: boxes.compress(scores.max(1) > 3, 0),
            "torch": lambda t, boxes, scores: boxes[scores.amax(1) > 3],
        },
    ),
    Workload(
        "token_log_likelihood",
        "dynamic",
        [(32, 10), (257, 1000), (127, 50257)],
        lambda n, v: [f32(n, v), below(v, n, 1)],
        "g (float[n,v] x, int64[n,1] i) => (float[n,1] y) { l = LogSoftmax(x) y = GatherElements<axis=1>(l, i) }",
        PROGRAMS / "token_log_likelihood.mlir",
        {
            "torch": lambda t, x, i: x.log_softmax(1).gather(1, i),
            "jax": lambda j, x, i: j.numpy.take_along_axis(x, i, 1) - j.nn.logsumexp(x, 1, keepdims=True),
        },
    ),
    Workload(
        "rms_norm_f16",
        "dynamic",
        TOKENS,
        lambda n, c: [f32(n, c).astype(np.float16), f32(c)],
        """g (float16[n,c] x, float[c] w) => (float16[n,c] y) <int64[1] a = {1}, float epsilon = {1e-6}> {
                f = Cast<to=1>(x) s = Mul(f, f) m = ReduceMean(s, a) e = Add(m, epsilon) r = Sqrt(e) d = Div(f, r)
                scaled = Mul(d, w) y = Cast<to=10>(scaled) }""",
        None,
        {"torch": lambda t, x, w: t.rms_norm(x.float(), w.shape, w, 1e-6).half(), "jax": rms_norm_f16},
    ),
    Workload(
        "rotary_pairs",
        "dynamic",
        [(8, 1), (12, 197), (32, 2047)],
        lambda h, s: [f32(h, s, 32, 2), f32(s, 32, 2)],
        """g (float[h,s,32,2] x, float[s,32,2] turn) => (float[h,s,32,2] y) {
                even, odd = Split<axis=-1, num_outputs=2>(x) cos, sin = Split<axis=-1, num_outputs=2>(turn)
                ec = Mul(even, cos) os = Mul(odd, sin) es = Mul(even, sin) oc = Mul(odd, cos)
                first = Sub(ec, os) second = Add(es, oc) y = Concat<axis=-1>(first, second) }""",
        None,
        {
            "numpy": lambda np, x, turn: (x.view(np.complex64) * turn.view(np.complex64)).view(np.float32),
            "torch": lambda t, x, turn: t.view_as_real(t.view_as_complex(x) * t.view_as_complex(turn)),
            "jax": rotate_pairs,
        },
    ),
    Workload(
        "nucleus_size",
        "dynamic",
        [(1, 257), (1, 32000), (8, 50257)],
        lambda b, v: [f32(b, v) * 5],
        """g (float[b,v] x) => (int64[b] y) <int64 a = {1}, int64[1] axes = {1}, float mass = {0.9}> {
                p = Softmax(x) k = Shape<start=1>(x) sorted, order = TopK(p, k) c = CumSum(sorted, a) m = Less(c, mass)
                ones = Cast<to=7>(m) y = ReduceSum<keepdims=0>(ones, axes) }""",
        None,
        {
            "numpy": lambda np, x: (
                (c := np.exp(np.sort(x)[:, ::-1] - x.max(1, keepdims=True)).cumsum(1)) < 0.9 * c[:, -1:]
            ).sum(1),
            "torch": lambda t, x: (x.softmax(1).sort(descending=True).values.cumsum_(1) < 0.9).sum(1),
            "jax": lambda j, x: (j.nn.softmax(x).sort(descending=True, stable=False).cumsum(1) < 0.9).sum(1),
        },
    ),
    Workload(
        "route_to_experts",
        "dynamic",
        [(7, 8), (2053, 16), (32771, 64)],
        lambda n, e: [f32(n, e)],
        """g (float[n,e] x) => (float[n,2] y, int64[n,2] i) <int64[1] k = {2}> { v, i = TopK(x, k) y = Softmax(v) }""",
        None,
        {
            "torch": lambda t, x: ((best := x.topk(2)).values.softmax(1), best.indices),
            "jax": lambda j, x: (j.nn.softmax((best := j.lax.top_k(x, 2))[0]), best[1]),
        },
    ),
    Workload(
        "depth_buffer",
        "dynamic",
        [(28, 37, 503), (240, 427, 60013), (1080, 1920, 2000003)],
        lambda h, w, n: [np.full((h, w), 100, np.float32), below(w, n), below(h, n), np.abs(f32(n))],
        """g (float[h,w] far, int64[n] x, int64[n] y, float[n] depth) => (float[h,w] near) <int64[1] line = {-1}> {
                shape = Shape(far) width = Shape<start=1>(far) row = Mul(y, width) i = Add(row, x) flat = Reshape(far, line)
                least = ScatterElements<reduction="min">(flat, i, depth) near = Reshape(least, shape) }""",
        PROGRAMS / "depth_buffer.mlir",
        {
            "numpy": depth_buffer,
            "torch": lambda t, far, x, y, depth: (
                far.view(-1).scatter_reduce(0, x.add(y, alpha=far.shape[1]), depth, "amin").view_as(far)
            ),
            "jax": lambda j, far, x, y, depth: far.at[y, x].min(depth),
        },
    ),
]
