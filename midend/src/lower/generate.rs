//! Lowers `Generate`.

use isobit_ir::{Inst, Values};

use super::Lowering;
use super::nest::{axes_of, emit_nest};
use super::padding::inside_padding;
use super::place::{Place, copy_elements, is_movable, place, result_place};
use crate::Rewrite;
use crate::analysis::storage;

pub fn lower(r: &mut Lowering, inst: Inst, rank: usize) -> Vec<Place> {
    let (old, body) = (r.old, r.old.body_of(inst));
    let results: Vec<Place> = old[inst]
        .results
        .iter()
        .map(|&result| inside_padding(r, result).unwrap_or_else(|| result_place(r, result)))
        .collect();
    if super::contraction::lower(r, inst, &results).is_some() {
        return results;
    }
    emit_nest(r, inst, &axes_of(r, inst), &|r, innermost| {
        let indices = r.get_all(&body.params[..rank]);
        let addresses: Values = results.iter().map(|result| result.address(r, &indices)).collect();
        let outputs = || body.yields.iter().zip(&results).zip(addresses.iter().copied());
        for ((&row, result), address) in outputs() {
            let row = storage(old, row);
            if is_movable(r, row) && old.values[row].inst.is_some_and(|maker| innermost.own.contains(&maker)) {
                r.count(Rewrite::WriteInPlace);
                r.state.destinations.insert(row, (result.buffer, address));
            }
        }
        r.insts(innermost.own);
        for ((&value, result), address) in outputs() {
            if old.ty(value).is_scalar() {
                let element = r.get(value);
                r.store(result.buffer, address, element);
            } else if r.state.destinations.get(&storage(old, value)) != Some(&(result.buffer, address)) {
                let row = place(r, value);
                copy_elements(r, &row, result.buffer, address);
            }
        }
    });
    results
}
