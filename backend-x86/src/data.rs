//! All of a module that is not code: the constants, the table of entries and the metadata.
//!
//! LLVM never sees these bytes, and constants go from where they are straight to the file.

use std::mem::offset_of;

use isobit_runtime::abi::{ISOBIT_ABI_VERSION, isobit_table};
use isobit_runtime::{EntryMetadata, Metadata};

use crate::Target;
use crate::link::{Kind, Parts, Place};
use crate::plan::Plan;

/// An array with the address of each of [`Plan::constants`]. They may lie further from the code than an instruction
/// can reach.
pub const CONSTANT_TABLE: &str = "isobit_constants";

const CACHE_LINE: u64 = 64;

pub fn add_data<'m>(parts: &mut Parts<'m>, plan: &Plan<'m>, target: &Target) {
    add_constants(parts, plan);
    add_entries(parts, plan);
    parts.add(Kind::Metadata, serde_json::to_vec(&metadata(plan, target)).expect("the metadata is plain data"), 1);
}

fn metadata(plan: &Plan, target: &Target) -> Metadata {
    let entries = plan.module.entries();
    Metadata {
        abi_version: ISOBIT_ABI_VERSION,
        cpu_features: target.features().iter().map(|&feature| feature.into()).collect(),
        entries: entries
            .map(|(_, func, signature)| EntryMetadata { name: func.name.clone(), signature: signature.clone() })
            .collect(),
        sites: plan.module.source.reports(plan.sites.clone()),
    }
}

fn add_constants<'m>(parts: &mut Parts<'m>, plan: &Plan<'m>) {
    let places = plan.constants.iter().map(|data| {
        // Even an empty constant needs an address.
        let bytes: &[u8] = if data.0.is_empty() { &[0] } else { &data.0 };
        Place::Part(parts.add(Kind::Large, bytes, (bytes.len() as u64).next_power_of_two().min(CACHE_LINE)))
    });
    let places = places.collect();
    let table = parts.add_array(places);
    parts.symbols.insert(CONSTANT_TABLE.into(), table);
}

fn add_entries(parts: &mut Parts, plan: &Plan) {
    let entries = parts.add_array(plan.entries.iter().map(|&routine| Place::Symbol(plan.symbol(routine))).collect());
    let mut table = vec![0; size_of::<isobit_table>()];
    let mut set = |offset: usize, value: u32| table[offset..][..4].copy_from_slice(&value.to_le_bytes());
    set(offset_of!(isobit_table, abi_version), ISOBIT_ABI_VERSION);
    set(offset_of!(isobit_table, entry_count), plan.entries.len() as u32);
    let table = parts.add_pointers(table, [(offset_of!(isobit_table, entries), Place::Part(entries.part))]);
    parts.export_table(table);
}
