//! Resampling, one axis at a time.

use isobit_ir::{Builder, DType, Value, Values};

use super::{
    Arith, Combiner, Expr, Num, Tensor, computed_as, contract, generate_rolled, ix, known, map, replaced, select,
};

/// Up to this many taps are added without a loop.
const MAX_UNROLLED_TAPS: i64 = 4;

/// The curve that weighs the elements around a position.
#[derive(Clone, Copy, Debug)]
pub enum Curve {
    Linear,
    /// Keys' cubic, with its slope at a distance of 1.
    Cubic(f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Interpolation {
    pub curve: Curve,
    /// The ratio of the new size to the old, if the curve is to widen when that is below 1, against aliasing.
    pub antialias: Option<Num>,
    /// Whether places outside the tensor get no weight. Otherwise they hold the nearest element.
    pub excludes_outside: bool,
}

impl Curve {
    /// The distance beyond which the weight is 0.
    pub fn radius(self) -> i64 {
        match self {
            Self::Linear => 1,
            Self::Cubic(_) => 2,
        }
    }

    pub fn weight(self, b: &mut Builder, distance: impl Arith) -> Expr {
        let x = distance.magnitude().emit(b);
        match self {
            Self::Linear => (1.expr() - x).larger(0),
            Self::Cubic(slope) => {
                let near = (x * (slope + 2.0) - (slope + 3.0)) * x * x + 1;
                let far = (((x - 5) * x + 8) * x - 4) * slope;
                select(x.at_most(1), near, select(x.less(2), far, 0))
            }
        }
    }
}

impl Tensor {
    /// Gives `axis` a new `size`. `source` maps each new index to an old one, which is clamped to the axis.
    pub fn resample<E: Arith>(
        self,
        b: &mut Builder,
        axis: usize,
        size: Value,
        source: impl FnOnce(&mut Builder, Value) -> E,
    ) -> Tensor {
        let (sizes, last) = self.resized(b, axis, size);
        let sources =
            generate_rolled(b, DType::I64, &[size], |b, at| source(b, at[0]).cast(DType::I64).clamped(0, last));
        generate_rolled(b, self.dtype, &sizes, |b, at| {
            let index = sources.at(&[at[axis]]).value(b);
            self.at(&replaced(at, axis, index))
        })
    }

    /// Gives `axis` a new size, with elements that are weighted sums of neighbouring old ones, in the type of the
    /// weights. `weights` has a row for each new index, and `firsts` the old index of each row's first tap. Taps
    /// outside the axis read its nearest element.
    pub fn blend(self, b: &mut Builder, axis: usize, firsts: Tensor, weights: Tensor) -> Tensor {
        let (size, taps, dtype) = (weights.size(b, 0), weights.size(b, 1), weights.dtype);
        let (sizes, last) = self.resized(b, axis, size);
        generate_rolled(b, dtype, &sizes, |b, at| {
            let factors = |b: &mut Builder, tap: Value| {
                let index = (firsts.at(&[at[axis]]) + tap).clamped(0, last).value(b);
                (self.at(&replaced(at, axis, index)).cast(dtype), weights.at(&[at[axis], tap]))
            };
            let Some(count) = known(b, taps).filter(|&count| count <= MAX_UNROLLED_TAPS) else {
                return contract(b, 0.cast(dtype), &[taps], |b, tap| factors(b, tap[0])).expr();
            };
            let terms = (0..count).map(|tap| {
                let tap = b.index(tap);
                let (element, weight) = factors(b, tap);
                element * weight
            });
            terms.reduce(|sum, term| sum + term).unwrap_or(0.expr())
        })
    }

    /// Gives `axis` a new `size`. `position` maps each new index to a float on the scale of the old ones. The result
    /// is f64 if the tensor is, or has integers of more than 16 bits, and f32 otherwise.
    pub fn interpolate<E: Arith>(
        self,
        b: &mut Builder,
        axis: usize,
        size: Value,
        how: Interpolation,
        position: impl FnOnce(&mut Builder, Value) -> E,
    ) -> Tensor {
        let old_size = self.size(b, axis);
        let positions = generate_rolled(b, DType::F64, &[size], |b, at| position(b, at[0]));
        let scale = how.antialias.map_or(1.0.expr(), |scale| scale.cast(DType::F64).lesser(1)).emit(b);
        let radius = (how.curve.radius().expr() / scale).round_up().index(b);
        b.check_sizes(&[size, radius]);
        let taps = b.mul_const(radius, 2);
        let firsts = map(b, DType::I64, [positions], |_, [at]| at.round_down().cast(DType::I64) - radius + 1);
        let mut weights = generate_rolled(b, DType::F64, &[size, taps], |b, at| {
            let index = (firsts.at(&at[..1]) + at[1]).emit(b);
            let weight = how.curve.weight(b, (index - positions.at(&at[..1])) * scale);
            select(index.inside(old_size) | !how.excludes_outside, weight, 0)
        });
        if how.antialias.is_some() || how.excludes_outside {
            let totals = weights.reduce_keeping(b, Combiner::Sum, &[1]);
            weights = map(b, DType::F64, [weights, totals], |_, [weight, total]| weight / total);
        }
        let is_narrow = computed_as(self.dtype) == DType::F32 || self.dtype.bytes() <= 2;
        let weights = weights.cast(b, if is_narrow { DType::F32 } else { DType::F64 });
        self.blend(b, axis, firsts, weights)
    }

    /// The sizes with a new one for `axis`, and the last old index there.
    fn resized(self, b: &mut Builder, axis: usize, size: Value) -> (Values, Value) {
        let old = self.sizes(b);
        let sizes = replaced(&old, axis, size);
        b.check_sizes(&sizes);
        (old[axis].greater(0) | size.equals(0)).check(b, "an empty axis can't be resized to {}", &[size]);
        (sizes, (ix(old[axis]) - 1).value(b))
    }
}
