//! Cuts the long regions of an entry into segments, about one for each kernel, that become routines of their own.
//!
//! LLVM's time grows faster than a function's length, and one function cannot be shared among threads. Besides, the
//! segments of a model's layers are mostly of one shape, so their code is generated once.

use isobit_ir::{Function, Inst, InstData, Op, RegionData, Value};
use rustc_hash::FxHashSet;

use crate::outline::is_rematerialized;

/// With fewer, the calls cost more to compile than they save.
const MIN_SEGMENTS: usize = 16;
const MAX_OPS: usize = 400;

/// Whether the body of a loop or a branch calls the runtime so often that a call for each segment adds little.
pub fn is_worth_cutting(func: &Function, region: &RegionData) -> bool {
    let is_costly = |inst: &&Inst| matches!(func[**inst].op, Op::Alloc | Op::Clone | Op::Parallel);
    region.insts.iter().filter(is_costly).count() >= MIN_SEGMENTS
}

/// The segments of `region`, which yield what later ones use, or none if it is best left whole.
///
/// A stack buffer may outlive its segment, so those ops are left out, for the caller to make first.
pub fn cut(func: &Function, region: &RegionData) -> Vec<RegionData> {
    let is_work = |inst: &InstData| matches!(inst.op, Op::For(_) | Op::While | Op::Parallel | Op::Call(_));
    let is_kernel = |inst: &InstData| is_work(inst) || inst.regions.iter().any(|&inner| func.contains(inner, &is_work));
    let insts: Vec<Inst> =
        region.insts.iter().copied().filter(|&inst| !matches!(func[inst].op, Op::StackAlloc(_))).collect();
    let pieces = insts.split_inclusive(|&inst| is_kernel(&func[inst])).flat_map(|piece| piece.chunks(MAX_OPS));
    let mut segments: Vec<_> =
        pieces.map(|insts| RegionData { insts: insts.into(), ..RegionData::default() }).collect();
    if segments.len() < MIN_SEGMENTS {
        return Vec::new();
    }
    let mut used_later: FxHashSet<Value> = region.yields.iter().copied().collect();
    for segment in segments.iter_mut().rev() {
        let results = segment.insts.iter().flat_map(|&inst| func[inst].results.iter().copied());
        segment.yields =
            results.filter(|&value| used_later.contains(&value) && !is_rematerialized(func, value)).collect();
        for &inst in &segment.insts {
            func.for_each_use(inst, &mut |value| _ = used_later.insert(value));
        }
    }
    segments
}
