//! Vector ops, one lane at a time.

use isobit_ir::{InstData, Op};

use crate::datum::Datum;
use crate::frame::{Frame, compute};
use crate::stop::{Outcome, ensure};

impl Frame<'_, '_> {
    /// A scalar op on vectors.
    #[inline(never)]
    pub fn lane_by_lane(&mut self, inst: &InstData) {
        let (from, to) = (self.func.ty(inst.operands[0]).element(), self.func.ty(inst.results[0]));
        let lane = |lane| compute(&inst.op, from, to.element(), |position| self.lane(inst.operands[position], lane));
        self.set(inst.results[0], Datum::Vector((0..to.lanes()).map(lane).collect()));
    }

    pub fn vector_op(&mut self, inst: &InstData) -> Outcome {
        let ty = self.func.ty(inst.results[0]);
        let width = inst.operands.first().map_or(0, |&first| self.func.ty(first).lanes());
        let vector = |lane: &dyn Fn(usize) -> u64| Datum::Vector((0..ty.lanes()).map(lane).collect());
        let datum = match (&inst.op, &inst.operands[..]) {
            (Op::Splat, &[scalar]) => vector(&|_| self.scalar(scalar)),
            (Op::Iota, _) => vector(&|lane| ty.element().wrap(lane as u64)),
            // It may be hoisted above the test that shows its count is not negative, so that is no fault.
            (Op::FirstLanes, &[count]) => vector(&|lane| ((lane as u64) < self.scalar(count)).into()),
            (Op::MaskBits, &[mask]) => Datum::Scalar((0..width).map(|lane| self.lane(mask, lane) << lane).sum()),
            (Op::Lane, &[source, lane]) => {
                let lane = self.scalar(lane) as usize;
                ensure!(lane < width, "there is no lane {lane}");
                Datum::Scalar(self.lane(source, lane))
            }
            (Op::Shuffle(picks), sources) => vector(&|lane| {
                let pick = usize::from(picks[lane]);
                self.lane(sources[pick / width], pick % width)
            }),
            (Op::Compress, &[source, mask]) => {
                let kept = (0..width).filter(|&lane| self.lane(mask, lane) != 0).map(|lane| self.lane(source, lane));
                Datum::Vector(kept.chain(std::iter::repeat(0)).take(width).collect())
            }
            (op, _) => unreachable!("{op:?} is no vector op"),
        };
        self.set(inst.results[0], datum);
        Ok(())
    }
}
