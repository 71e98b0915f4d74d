//! Polynomials, lowest power first. Written by `xtask/scripts/fit_polynomials.py`.

#![allow(clippy::approx_constant)]

use super::number::Polynomial;

/// `(exp(r) - 1 - r) / r^2` for `|r| <= ln(2) / 2`.
pub const EXP: Polynomial = Polynomial {
    f32: &[4.9999994e-01, 1.6666521e-01, 4.1668262e-02, 8.368689e-03, 1.382149e-03],
    f64: &[
        5.000000000000011e-01,
        1.666666666666646e-01,
        4.16666666665285e-02,
        8.333333333472654e-03,
        1.3888888943821124e-03,
        1.9841269542533895e-04,
        2.4801493018223487e-05,
        2.7557560771474407e-06,
        2.76302565539226e-07,
        2.5006740879000434e-08,
    ],
};

/// `(log(1 + f) - f) / f^2` for `sqrt(1/2) <= 1 + f <= sqrt(2)`.
pub const LOG: Polynomial = Polynomial {
    f32: &[
        -4.999999e-01,
        3.3333945e-01,
        -2.5001773e-01,
        1.9962229e-01,
        -1.6570403e-01,
        1.4916654e-01,
        -1.4307126e-01,
        8.736917e-02,
    ],
    f64: &[],
};

/// `(log((2 + u) / (2 - u)) - u) / u^3` in `u^2`, for a ratio from `sqrt(1/2)` to `sqrt(2)`.
pub const LOG_RATIO: Polynomial = Polynomial {
    f32: &[],
    f64: &[
        8.333333333333419e-02,
        1.2499999999815417e-02,
        2.2321428706010152e-03,
        4.340273130465582e-04,
        8.878697474827558e-05,
        1.8693639591367335e-05,
        4.516080911142779e-06,
    ],
};
