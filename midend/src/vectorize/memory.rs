//! The vector forms of loads and stores.

use isobit_ir::{Inst, Op, Predicate, Scalar, Value, Values};

use super::forms::{Form, Stride};
use super::lanes::{Lanes, shuffle};
use super::plan::Plan;
use crate::Rewrite;
use crate::nesting::{Nesting, one};

/// Up to this stride, whole vectors and shuffles beat a gather.
pub const MAX_SHUFFLED_STRIDE: i64 = 8;

pub enum Access {
    Contiguous,
    ContiguousOrBroadcast,
    /// A small constant stride, or a negative one.
    Shuffled(i64),
    Compressed,
    /// Through a tile that an inner loop has transposed.
    Transposed,
    Indexed,
}

impl Access {
    pub fn of(plan: &Plan, inst: Inst, address: Value) -> Access {
        match plan.forms.form(address) {
            _ if plan.compressed.contains(&inst) => Access::Compressed,
            _ if plan.transposed.values().any(|accesses| accesses.contains(&inst)) => Access::Transposed,
            Form::Strided(Stride::Const(1)) => Access::Contiguous,
            Form::Strided(Stride::ZeroOrOne) => Access::ContiguousOrBroadcast,
            Form::Strided(Stride::Const(stride))
                if (1..=MAX_SHUFFLED_STRIDE as u64).contains(&stride.unsigned_abs()) =>
            {
                Access::Shuffled(stride)
            }
            _ => Access::Indexed,
        }
    }
}

/// One vector's worth of memory in the span of a strided access.
struct Part {
    /// From the first lane's element.
    offset: i64,
    /// For each of its elements, the lane that accesses it.
    lanes: Vec<Option<usize>>,
}

impl Lanes<'_, '_> {
    pub fn load_lanes(&mut self, inst: Inst) -> Value {
        let operands = &self.r.old[inst].operands;
        let (buffer, address) = (self.r.get(operands[0]), operands[1]);
        match Access::of(self.plan, inst, address) {
            Access::Transposed => {
                let (tile, offset) = self.tile_rows[&inst];
                self.load_at(tile, offset, self.mask)
            }
            Access::Shuffled(stride) => self.load_shuffled(buffer, self.r.get(address), stride),
            access => self.by_stride(address, |lanes, is_contiguous| {
                one(if is_contiguous {
                    lanes.load_at(buffer, lanes.r.get(address), lanes.mask)
                } else if let Access::ContiguousOrBroadcast = access {
                    let only = lanes.r.get(address);
                    let element = lanes.load(buffer, only);
                    lanes.broadcast(element)
                } else {
                    let addresses = lanes.addresses(address);
                    lanes.load_at(buffer, addresses, lanes.mask)
                })
            })[0],
        }
    }

    pub fn store_lanes(&mut self, inst: Inst) {
        let operands = &self.r.old[inst].operands;
        let (buffer, address, vector) = (self.r.get(operands[0]), operands[1], self.vector(operands[2]));
        match Access::of(self.plan, inst, address) {
            Access::Transposed => {
                let (tile, offset) = self.tile_rows[&inst];
                self.store_at(tile, offset, vector, None);
            }
            Access::Shuffled(stride) => {
                self.r.count(Rewrite::ShuffledAccess);
                for part in self.parts(stride) {
                    let (start, mask) = self.part_place(self.r.get(address), &part);
                    let spread = shuffle(self, vector, vector, part.lanes.iter().map(|lane| lane.unwrap_or(0)));
                    self.store_at(buffer, start, spread, mask);
                }
            }
            Access::Compressed => {
                self.r.count(Rewrite::VectorCompress);
                let (mask, ty) = (self.mask.expect("the store is under its flag"), self.ty(vector));
                let (packed, count) = (self.op(Op::Compress, &[vector, mask], ty), self.count_of(mask));
                let filled = self.op(Op::FirstLanes, &[count], ty.with_element(Scalar::I1));
                self.store_at(buffer, self.totals[&address], packed, Some(filled));
            }
            _ => drop(self.by_stride(address, |lanes, is_contiguous| {
                let place = if is_contiguous { lanes.r.get(address) } else { lanes.addresses(address) };
                lanes.store_at(buffer, place, vector, lanes.mask);
                Values::new()
            })),
        }
    }

    /// Tells `access` whether the lanes' elements are consecutive. A stride that is not constant is tested at run time.
    fn by_stride(&mut self, address: Value, access: impl FnMut(&mut Self, bool) -> Values) -> Values {
        let (stride, unit) = (self.stride(address), self.index(1));
        let is_contiguous = self.compare(Predicate::Eq, stride, unit);
        self.branch(is_contiguous, access)
    }

    fn addresses(&mut self, address: Value) -> Value {
        self.r.count(Rewrite::GatherOrScatter);
        self.vector(address)
    }

    fn load_shuffled(&mut self, buffer: Value, first: Value, stride: i64) -> Value {
        self.r.count(Rewrite::ShuffledAccess);
        let width = self.plan.lanes;
        let nothing = self.filled(self.ty(buffer).element(), 0);
        self.parts(stride).into_iter().fold(nothing, |gathered, part| {
            let (start, mask) = self.part_place(first, &part);
            let loaded = self.load_at(buffer, start, mask);
            let source = |lane: usize| {
                part.lanes.iter().position(|&other| other == Some(lane)).map_or(lane, |place| width + place)
            };
            shuffle(self, gathered, loaded, (0..width).map(source))
        })
    }

    fn parts(&self, stride: i64) -> Vec<Part> {
        let width = self.plan.lanes as i64;
        let lane_at = |offset: i64| {
            (offset % stride == 0 && (0..width).contains(&(offset / stride))).then(|| (offset / stride) as usize)
        };
        let offsets = (0..stride.abs()).map(|part| (stride * (width - 1)).min(0) + part * width);
        let parts = offsets.map(|offset| Part { offset, lanes: (offset..offset + width).map(lane_at).collect() });
        parts.filter(|part| part.lanes.iter().any(Option::is_some)).collect()
    }

    /// Where a part starts, and the mask of its elements that belong to active lanes.
    fn part_place(&mut self, first: Value, part: &Part) -> (Value, Option<Value>) {
        let start = self.add_const(first, part.offset);
        if self.mask.is_none() && part.lanes.iter().all(Option::is_some) {
            return (start, None);
        }
        let (active, inactive) = (self.mask.unwrap_or_else(|| self.filled(Scalar::I1, 1)), self.filled(Scalar::I1, 0));
        (start, Some(shuffle(self, active, inactive, part.lanes.iter().map(|lane| lane.unwrap_or(part.lanes.len())))))
    }

    fn load_at(&mut self, buffer: Value, place: Value, mask: Option<Value>) -> Value {
        let (operands, ty): (Values, _) =
            ([buffer, place].into_iter().chain(mask).collect(), self.vector_type(self.ty(buffer).element()));
        self.op(Op::Load, &operands, ty)
    }

    fn store_at(&mut self, buffer: Value, place: Value, vector: Value, mask: Option<Value>) {
        let operands: Values = [buffer, place, vector].into_iter().chain(mask).collect();
        self.inst(Op::Store, &operands, &[]);
    }
}
