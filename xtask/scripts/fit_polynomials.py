"""Writes ir/src/math/coefficients.rs to standard output. Needs mpmath; run `cargo fmt` afterwards.

Each polynomial minimizes its largest weighted error on a grid. The lowest coefficients are rounded one at a time,
and the rest are fitted again to make up for it.
"""

import struct
import sys
from collections.abc import Callable
from dataclasses import dataclass

import mpmath as mp

mp.mp.dps = 70
Function = Callable[[mp.mpf], mp.mpf]
GRID_POINTS = 400
MAX_EXCHANGES = 12
REFITS = 3


@dataclass
class Fit:
    name: str
    doc: str
    function: Function
    weight: Function
    """What an error in the polynomial is multiplied by, to give the relative error of the result."""
    start: float
    ends: tuple[float, float]
    terms: tuple[int, int]
    """Like `ends`: in f32 and in f64."""


def atanh_series(z: mp.mpf) -> mp.mpf:
    """(log((2 + u) / (2 - u)) - u) / u^3 at u^2 = z."""
    return (2 * mp.atanh(mp.sqrt(z) / 2) - mp.sqrt(z)) / z**1.5


def scaled_erfc(x: mp.mpf) -> mp.mpf:
    return (1 + 2 * x) * mp.exp(x**2) * mp.erfc(x)


HALF_LN2 = 0.3467
FITS = [
    Fit(
        "EXP",
        "`(exp(r) - 1 - r) / r^2` for `|r| <= ln(2) / 2`.",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r**2 / mp.exp(r),
        -HALF_LN2,
        (HALF_LN2, HALF_LN2),
        (5, 10),
    ),
    Fit(
        "EXP2",
        "`(2^r - 1) / r` for `|r| <= 1/2`.",
        lambda r: (2**r - 1) / r,
        lambda r: abs(r) / 2**r,
        -0.5,
        (0.5, 0.5),
        (6, 11),
    ),
    Fit(
        "LOG",
        "`(log(1 + f) - f) / f^2` for `sqrt(1/2) <= 1 + f <= sqrt(2)`.",
        lambda f: (mp.log1p(f) - f) / f**2,
        lambda f: f**2 / abs(mp.log1p(f)),
        -0.2929,
        (0.4143, 0.4143),
        (8, 0),
    ),
    Fit(
        "LOG_RATIO",
        "`(log((2 + u) / (2 - u)) - u) / u^3` in `u^2`, for a ratio from `sqrt(1/2)` to `sqrt(2)`.",
        atanh_series,
        lambda z: z,
        0,
        (0.1178, 0.1178),
        (0, 7),
    ),
    Fit(
        "LOG_RATIO_REST",
        "`(LOG_RATIO - 1/12) / u^2`, for when the first term is kept apart.",
        lambda z: (atanh_series(z) - mp.mpf(1) / 12) / z,
        lambda z: z**2,
        0,
        (0.1178, 0.1178),
        (3, 7),
    ),
    Fit(
        "SIN",
        "`(sin(r) - r) / r^3` in `r^2`, for `|r|` up to a little over `pi / 4`.",
        lambda z: (mp.sin(mp.sqrt(z)) - mp.sqrt(z)) / z**1.5,
        lambda z: z / mp.sinc(mp.sqrt(z)),
        0,
        (0.627, 0.6172),
        (3, 6),
    ),
    Fit(
        "COS",
        "`(cos(r) - 1) / r^2` in `r^2`, for `|r|` up to a little over `pi / 4`.",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.cos(mp.sqrt(z)),
        0,
        (0.627, 0.6172),
        (4, 7),
    ),
    Fit(
        "TANH",
        "`(tanh(x) - x) / x^3` in `x^2`, for `x <= 0.625`.",
        lambda z: (mp.tanh(mp.sqrt(z)) - mp.sqrt(z)) / z**1.5,
        lambda z: z**1.5 / mp.tanh(mp.sqrt(z)),
        0,
        (0.625**2, 0.625**2),
        (5, 11),
    ),
    Fit(
        "ERF",
        "`erf(x) / x - 1` in `x^2`, for `x <= 1`.",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        0,
        (1, 1),
        (7, 12),
    ),
    Fit(
        "ERFC_ROOT",
        "The fourth root of `erfc(1 + t)`, until that is too small to change 1.",
        lambda t: mp.erfc(1 + t) ** 0.25,
        lambda t: 4 * mp.erfc(1 + t) ** 0.75,
        0,
        (3, 5),
        (9, 21),
    ),
    Fit(
        "ERFC",
        "`(1 + 2x) * exp(x^2) * erfc(x) - 1` in `(x - 3) / (x + 3)`, until `erfc` underflows.",
        lambda q: scaled_erfc(3 * (1 + q) / (1 - q)) - 1,
        lambda q: mp.mpf(1),
        -1,
        (0.545, 0.803),
        (11, 23),
    ),
    Fit(
        "SINH",
        "`(sinh(x) - x) / x^3` in `x^2`, for `x <= 1`.",
        lambda z: (mp.sinh(mp.sqrt(z)) - mp.sqrt(z)) / z**1.5,
        lambda z: z,
        0,
        (1, 1),
        (4, 7),
    ),
    Fit(
        "ASIN",
        "`(asin(x) - x) / x^3` in `x^2`, for `x <= 1/2`.",
        lambda z: (mp.asin(mp.sqrt(z)) - mp.sqrt(z)) / z**1.5,
        lambda z: z,
        0,
        (0.25, 0.25),
        (5, 12),
    ),
    Fit(
        "ATAN",
        "`(atan(x) - x) / x^3` in `x^2`, for `x <= 1`.",
        lambda z: (mp.atan(mp.sqrt(z)) - mp.sqrt(z)) / z**1.5,
        lambda z: z**1.5 / mp.atan(mp.sqrt(z)),
        0,
        (1, 1),
        (9, 20),
    ),
]


def minimax(points: list[mp.mpf], values: list[mp.mpf], weights: list[mp.mpf], powers: range) -> list[mp.mpf]:
    """Remez's exchange, for the coefficients of `powers`."""
    # With the lowest power moved into the weight, the error alternates in sign also across 0.
    values = [value / x**powers.start for x, value in zip(points, values)]
    weights = [weight * abs(x) ** powers.start for x, weight in zip(points, weights)]
    count = len(powers)
    chosen = [(2 * i + 1) * len(points) // (2 * count + 2) for i in range(count + 1)]
    for _ in range(MAX_EXCHANGES):
        rows = [[points[i] ** k for k in range(count)] + [(-1) ** n / weights[i]] for n, i in enumerate(chosen)]
        *solution, level = mp.lu_solve(mp.matrix(rows), mp.matrix([values[i] for i in chosen]))
        errors = [(v - mp.polyval(solution[::-1], x)) * w for x, v, w in zip(points, values, weights)]
        if max(map(abs, errors)) <= abs(level) * 1.01:
            break
        peaks: list[int] = []
        for i, error in enumerate(errors):
            if abs(error) < abs(level) * 0.999:
                continue
            if not peaks or error * errors[peaks[-1]] < 0:
                peaks.append(i)
            elif abs(error) > abs(errors[peaks[-1]]):
                peaks[-1] = i
        while len(peaks) > count + 1:
            peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
        chosen = peaks
    return list(solution)


def nearest(value: mp.mpf, wide: bool) -> float:
    return float(value) if wide else float(struct.unpack("f", struct.pack("f", float(value)))[0])


def literal(value: float, wide: bool) -> str:
    """The shortest spelling that reads back as `value`."""
    return next(text for digits in range(17) if nearest(float(text := f"{value:.{digits}e}"), wide) == value)


def coefficients(fit: Fit, wide: bool) -> str:
    middle, radius = mp.mpf(fit.ends[wide] + fit.start) / 2, mp.mpf(fit.ends[wide] - fit.start) / 2
    points = [middle - radius * mp.cospi(mp.mpf(2 * i + 1) / (2 * GRID_POINTS)) for i in range(GRID_POINTS)]
    rest, weights = [fit.function(x) for x in points], [fit.weight(x) for x in points]
    found, pending = [], []
    for power in range(fit.terms[wide]):
        # Past 1, the high powers grow, so their rounding matters too.
        if power <= REFITS or fit.ends[wide] > 1:
            pending = minimax(points, rest, weights, range(power, fit.terms[wide]))
        found.append(nearest(pending.pop(0), wide))
        rest = [value - found[-1] * x**power for x, value in zip(points, rest)]
    if found:
        error = max(abs(value * weight) for value, weight in zip(rest, weights)) * 2 ** (53 if wide else 24)
        print(f"{fit.name} in f{64 if wide else 32}: at most {float(error):.4f} ULP", file=sys.stderr)
    return ", ".join(literal(value, wide) for value in found)


def main() -> None:
    print("//! Polynomials, lowest power first. Written by `xtask/scripts/fit_polynomials.py`.\n")
    print("#![allow(clippy::approx_constant)]\n\nuse super::number::Polynomial;")
    for fit in FITS:
        single, double = coefficients(fit, False), coefficients(fit, True)
        print(
            f"\n/// {fit.doc}\npub const {fit.name}: Polynomial = Polynomial {{ f32: &[{single}], f64: &[{double}] }};"
        )


if __name__ == "__main__":
    main()
