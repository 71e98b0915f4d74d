"""Workloads from tables, time series, graphs and statistics: `bench.py --suite analytics`."""

from __future__ import annotations

from typing import Any

import numpy as np
from workloads import PROGRAMS, Workload, below, f32, rng

COLUMN = [(1531,), (150001,), (4000037,)]


def i32(limit: int, *shape: int) -> np.ndarray:
    return below(limit, *shape).astype(np.int32)


def on_grid(*shape: int) -> np.ndarray:
    """Values whose squared distances are exact, so that every engine finds the same nearest one."""
    return below(1024, *shape).astype(np.float32) / 64


def window_mean(totals: Any) -> Any:
    return (totals[20:] - totals[:-20]) * 0.05


def is_discounted(day: Any, quantity: Any, discount: Any) -> Any:
    return (day >= 365) & (day < 730) & (quantity < 24) & (discount > 0.05)


def group_max(np: Any, start: np.ndarray, keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    result = start.copy()
    np.maximum.at(result, keys, values)
    return result


WORKLOADS = [
    Workload(
        "drawdown",
        "dynamic",
        [(61, 9), (1259, 101), (5003, 503)],
        lambda t, a: [np.exp(0.01 * rng.standard_normal((t, a)).cumsum(0))],
        """g (double[t,a] p) => (double[t,a] y) <int64 first = {0}, double one = {1}> {
                start = Gather(p, first)
                last, peaks = Scan<num_scan_inputs=1, body = step (double[a] peak, double[a] row) =>
                    (double[a] higher, double[a] kept) { higher = Max(peak, row) kept = Identity(higher) }>(start, p)
                share = Div(p, peaks) y = Sub(share, one) }""",
        PROGRAMS / "drawdown.mlir",
        {
            "numpy": lambda np, p: p / np.maximum.accumulate(p) - 1,
            "torch": lambda t, p: (p / p.cummax(0).values).sub_(1),
            "jax": lambda j, p: p / j.lax.cummax(p) - 1,
        },
    ),
    Workload(
        "moving_average",
        "dynamic",
        COLUMN,
        lambda n: [rng.random((n,))],
        """g (double[n] x) => (double[m] y) <int64 a = {0}, int64[1] zero = {0}, int64[1] w = {20}, int64[1] back = {-20},
                int64[1] end = {9223372036854775807}, double share = {0.05}> {
                c = CumSum(x, a) late = Slice(c, w, end) early = Slice(c, zero, back) d = Sub(late, early) y = Mul(d, share) }""",
        None,
        {
            "numpy": lambda np, x: window_mean(x.cumsum()),
            "torch": lambda t, x: window_mean(x.cumsum(0)),
            "jax": lambda j, x: window_mean(x.cumsum()),
        },
    ),
    Workload(
        "histogram",
        "dynamic",
        COLUMN,
        lambda n: [f32(n)],
        """g (float[n] x) => (int64[128] y) <float shift = {4}, float scale = {16}, float low = {0}, float high = {127},
                int64[1] bins = {128}> {
                a = Add(x, shift) b = Mul(a, scale) c = Clip(b, low, high) i = Cast<to=7>(c) length = Shape(x)
                ones = ConstantOfShape<value = int64[1] {1}>(length) zeros = ConstantOfShape<value = int64[1] {0}>(bins)
                y = ScatterElements<reduction="add">(zeros, i, ones) }""",
        PROGRAMS / "histogram.mlir",
        {
            "numpy": lambda np, x: np.bincount(((x + 4) * 16).clip(0, 127).astype(np.intp), minlength=128),
            "torch": lambda t, x: (x + 4).mul_(16).clamp_(0, 127).to(t.uint8).bincount(minlength=128),
            "jax": lambda j, x: j.numpy.bincount(((x + 4) * 16).clip(0, 127).astype("int32"), length=128),
        },
    ),
    Workload(
        "group_max",
        "dynamic",
        [(1531, 12), (150001, 1000), (4000037, 100003)],
        lambda n, k: [np.zeros(k), below(k, n), rng.random((n,))],
        'g (double[k] d, int64[n] i, double[n] u) => (double[k] y) { y = ScatterElements<reduction="max">(d, i, u) }',
        None,
        {
            "numpy": group_max,
            "torch": lambda t, d, i, u: d.scatter_reduce(0, i, u, "amax"),
            "jax": lambda j, d, i, u: d.at[i].max(u),
        },
    ),
    Workload(
        "filter_rows",
        "dynamic",
        [(211, 5), (30011, 12), (500009, 20)],
        lambda n, c: [f32(n, c)],
        """g (float[n,c] x) => (float[k,c] y) <int64 first = {0}, int64 third = {2}, float low = {0}, float high = {0.5}> {
                a = Gather<axis=1>(x, first) b = Gather<axis=1>(x, third) p = Greater(a, low) q = Less(b, high)
                m = And(p, q) y = Compress<axis=0>(x, m) }""",
        None,
        {
            "numpy": lambda np, x: x.compress((x[:, 0] > 0) & (x[:, 2] < 0.5), 0),
            "torch": lambda t, x: x.index_select(0, ((x[:, 0] > 0) & (x[:, 2] < 0.5)).nonzero()[:, 0]),
        },
    ),
    Workload(
        "filtered_revenue",
        "dynamic",
        COLUMN,
        lambda n: [i32(2555, n), i32(50, n), rng.random((n,)) * 0.1, rng.random((n,)) * 1000],
        """g (int32[n] day, int32[n] quantity, double[n] discount, double[n] price) => (double y)
                <int32 from = {365}, int32 until = {730}, int32 few = {24}, double least = {0.05}, double zero = {0}> {
                a = GreaterOrEqual(day, from) b = Less(day, until) c = Less(quantity, few) d = Greater(discount, least)
                ab = And(a, b) abc = And(ab, c) m = And(abc, d) r = Mul(price, discount) k = Where(m, r, zero)
                y = ReduceSum<keepdims=0>(k) }""",
        PROGRAMS / "filtered_revenue.mlir",
        {
            "numpy": lambda np, day, q, d, p: p[i := np.flatnonzero(is_discounted(day, q, d))] @ d[i],
            "torch": lambda t, day, q, d, p: p[i := is_discounted(day, q, d).nonzero()[:, 0]] @ d[i],
            "jax": lambda j, day, q, d, p: j.numpy.where(is_discounted(day, q, d), p * d, 0).sum(),
        },
    ),
    Workload(
        "min_max_scale_columns",
        "dynamic",
        [(150, 4), (20011, 30), (100003, 54)],
        lambda n, c: [f32(n, c)],
        """g (float[n,c] x) => (float[n,c] y) <int64[1] a = {0}> {
                low = ReduceMin(x, a) high = ReduceMax(x, a) span = Sub(high, low) d = Sub(x, low) y = Div(d, span) }""",
        PROGRAMS / "min_max_scale_columns.mlir",
        {
            "numpy": lambda np, x: (x - (low := x.min(0))) / (x.max(0) - low),
            "torch": lambda t, x: (x - (low := x.amin(0))).div_(x.amax(0) - low),
            "jax": lambda j, x: (x - (low := x.min(0))) / (x.max(0) - low),
        },
    ),
    Workload(
        "nearest_centroid",
        "dynamic",
        [(101, 5), (10007, 16), (100003, 50)],
        lambda n, k: [on_grid(n, 3), on_grid(k, 3)],
        """g (float[n,3] x, float[k,3] c) => (int64[n] y) <int64[1] one = {1}, int64[1] two = {2}> {
                u = Unsqueeze(x, one) d = Sub(u, c) s = ReduceSumSquare<keepdims=0>(d, two) y = ArgMin<axis=1, keepdims=0>(s) }""",
        PROGRAMS / "nearest_centroid.mlir",
        {
            "numpy": lambda np, x, c: (x @ (-2 * c.T) + (c * c).sum(1)).argmin(1),
            "torch": lambda t, x, c: t.addmm((c * c).sum(1), x, c.T, alpha=-2).argmin(1),
            "jax": lambda j, x, c: ((x[:, None] - c) ** 2).sum(2).argmin(1),
        },
    ),
    Workload(
        "sparse_matvec",
        "dynamic",
        [(97, 701), (10007, 120011), (200003, 3000017)],
        lambda n, e: [np.sort(below(n, e)), below(n, e), rng.random((e,)), rng.random((n,))],
        """g (int64[e] r, int64[e] c, double[e] v, double[n] x) => (double[n] y) {
                length = Shape(x) zeros = ConstantOfShape<value = double[1] {0}>(length) picked = Gather(x, c)
                p = Mul(v, picked) y = ScatterElements<reduction="add">(zeros, r, p) }""",
        PROGRAMS / "sparse_matvec.mlir",
        {
            "numpy": lambda np, r, c, v, x: np.bincount(r, v * x.take(c), len(x)),
            "torch": lambda t, r, c, v, x: t.zeros_like(x).scatter_add_(0, r, x.index_select(0, c).mul_(v)),
            "jax": lambda j, r, c, v, x: j.ops.segment_sum(v * x[c], r, len(x)),
        },
    ),
    Workload(
        "sort_column",
        "dynamic",
        [(307,), (30011,), (1000003,)],
        lambda n: [rng.standard_normal((n,))],
        "g (double[n] x) => (double[n] y) { k = Shape(x) y, order = TopK<largest=0>(x, k) }",
        None,
        {"numpy": lambda np, x: np.sort(x), "torch": lambda t, x: x.sort(), "jax": lambda j, x: x.sort(stable=False)},
    ),
    Workload(
        "run_starts",
        "dynamic",
        COLUMN,
        lambda n: [np.sort(i32(n // 10, n))],
        """g (int32[n] x) => (int64[1,k] y) <int64[1] zero = {0}, int64[1] one = {1}, int64[1] back = {-1},
                int64[1] end = {9223372036854775807}> {
                late = Slice(x, one, end) early = Slice(x, zero, back) same = Equal(late, early) m = Not(same)
                i = NonZero(m) y = Add(i, one) }""",
        None,
        {
            "numpy": lambda np, x: np.flatnonzero(x[1:] != x[:-1])[None] + 1,
            "torch": lambda t, x: (x[1:] != x[:-1]).nonzero().T.add_(1),
        },
    ),
    Workload(
        "kernel_density",
        "dynamic",
        [(32, 53), (200, 1009), (512, 8009)],
        lambda q, n: [np.linspace(-3, 3, q), rng.standard_normal((n,))],
        """g (double[q] at, double[n] x) => (double[q] y) <int64[1] a = {1}, double c = {-8}> {
                u = Unsqueeze(at, a) d = Sub(u, x) s = Mul(d, d) z = Mul(s, c) e = Exp(z) y = ReduceMean<keepdims=0>(e, a) }""",
        None,
        {
            "numpy": lambda np, at, x: np.exp((at[:, None] - x) ** 2 * -8).mean(1),
            "torch": lambda t, at, x: (at[:, None] - x).square_().mul_(-8).exp_().mean(1),
            "jax": lambda j, at, x: j.numpy.exp((at[:, None] - x) ** 2 * -8).mean(1),
        },
    ),
    Workload(
        "cheapest_offer",
        "dynamic",
        [(7, 301), (23, 10007), (61, 100003)],
        lambda s, n: [i32(100000, s, n), i32(1000, s, 1)],
        """g (int32[s,n] price, int32[s,1] shipping) => (int64[n] y) {
                total = Add(price, shipping) y = ArgMin<axis=0, keepdims=0>(total) }""",
        None,
        {
            "numpy": lambda np, p, s: (p + s).argmin(0),
            "torch": lambda t, p, s: (p + s).min(0).indices,
            "jax": lambda j, p, s: (p + s).argmin(0),
        },
    ),
    Workload(
        "quantized_distances",
        "dynamic",
        [(101, 8), (20011, 16), (300007, 32)],
        lambda n, m: [below(256, n, m).astype(np.uint8), rng.random((m, 256), np.float32)],
        """g (uint8[n,m] codes, float[m,256] table) => (float[n] y) <int64[1] a = {1}> {
                i = Cast<to=7>(codes) columns = Transpose(table) d = GatherElements(columns, i) y = ReduceSum<keepdims=0>(d, a) }""",
        None,
        {
            "numpy": lambda np, codes, table: table.take(codes + np.arange(0, table.size, 256)).sum(1),
            "torch": lambda t, codes, table: table.gather(1, codes.T.long()).sum(0),
            "jax": lambda j, codes, table: table[j.numpy.arange(len(table)), codes].sum(1),
        },
    ),
    Workload(
        "nearest_neighbours",
        "dynamic",
        [(3, 211), (16, 5003), (32, 20011)],
        lambda q, n: [f32(q, 8), f32(n, 8)],
        """g (float[q,8] at, float[n,8] x) => (float[q,5] y, int64[q,5] i) <int64[1] one = {1}, int64[1] two = {2},
                int64[1] k = {5}> {
                u = Unsqueeze(at, one) d = Sub(u, x) s = ReduceL1<keepdims=0>(d, two) y, i = TopK<largest=0>(s, k) }""",
        None,
        {
            "torch": lambda t, at, x: t.cdist(at, x, 1).topk(5, largest=False),
            "jax": lambda j, at, x: (-(best := j.lax.top_k(-abs(at[:, None] - x).sum(2), 5))[0], best[1]),
        },
    ),
]
