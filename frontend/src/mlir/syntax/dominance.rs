//! Which blocks dominate which, and the check that definitions dominate their uses.

use isobit_ir::{Diagnostic, Location};

use super::{Document, Operation, Region, Result};

/// The dominator tree of the blocks that a region's entry reaches.
pub struct Dominators {
    /// In reverse postorder, so that a block comes after those that dominate it.
    pub order: Vec<usize>,
    /// Each block's place in `order`, if it is reached.
    pub rank: Vec<Option<usize>>,
    /// The blocks that each one immediately dominates, in `order`.
    pub children: Vec<Vec<usize>>,
}

impl Dominators {
    /// The iterative algorithm of Cooper, Harvey and Kennedy.
    pub fn of(region: &Region) -> Dominators {
        let count = region.blocks.len();
        let order = reverse_postorder(region);
        let (mut rank, mut predecessors) = (vec![None; count], vec![Vec::new(); count]);
        for (position, &block) in order.iter().enumerate() {
            rank[block] = Some(position);
            region.blocks[block].successors().iter().for_each(|&next| predecessors[next].push(block));
        }
        let mut parents: Vec<Option<usize>> = (0..count).map(|block| (block == 0).then_some(0)).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &block in order.iter().skip(1) {
                let known = predecessors[block].iter().copied().filter(|&from| parents[from].is_some());
                let parent = known.reduce(|mut a, mut b| {
                    while a != b {
                        let later = if rank[a] > rank[b] { &mut a } else { &mut b };
                        *later = parents[*later].unwrap_or(0);
                    }
                    a
                });
                has_changed |= std::mem::replace(&mut parents[block], parent) != parent;
            }
        }
        let mut children = vec![Vec::new(); count];
        order.iter().skip(1).for_each(|&block| children[parents[block].unwrap_or(0)].push(block));
        Dominators { order, rank, children }
    }
}

fn reverse_postorder(region: &Region) -> Vec<usize> {
    let mut is_seen: Vec<bool> = (0..region.blocks.len()).map(|block| block == 0).collect();
    let mut path = Vec::from_iter(region.blocks.first().map(|entry| (0, entry.successors().iter())));
    let mut order = Vec::new();
    while let Some((block, successors)) = path.last_mut() {
        match successors.rfind(|&&next| !is_seen[next]) {
            Some(&next) => {
                is_seen[next] = true;
                path.push((next, region.blocks[next].successors().iter()));
            }
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

pub(super) fn check(document: &Document) -> Result<()> {
    let mut is_defined = vec![false; document.values.len()];
    document.parts.iter().try_for_each(|part| check_ops(document, &part.ops, &mut is_defined))
}

fn check_ops(document: &Document, ops: &[Operation], is_defined: &mut [bool]) -> Result<()> {
    for op in ops {
        if let Some(operand) = op.operands.iter().find(|operand| !is_defined[operand.value.0]) {
            return Err(not_dominated(operand.location, document.values[operand.value.0].location));
        }
        op.regions.iter().try_for_each(|region| check_region(document, region, is_defined))?;
        op.results.iter().for_each(|result| is_defined[result.0] = true);
    }
    Ok(())
}

/// Walks the dominator tree, so that what is defined at each point is just what dominates it.
fn check_region(document: &Document, region: &Region, is_defined: &mut [bool]) -> Result<()> {
    let dominators = Dominators::of(region);
    let mut pending = Vec::from_iter(dominators.order.first().map(|&entry| (entry, true)));
    while let Some((position, is_entering)) = pending.pop() {
        let block = &region.blocks[position];
        block.arguments.iter().for_each(|argument| is_defined[argument.0] = is_entering);
        if is_entering {
            check_ops(document, &block.ops, is_defined)?;
            pending.push((position, false));
            pending.extend(dominators.children[position].iter().map(|&child| (child, true)));
        } else {
            block.ops.iter().flat_map(|op| &op.results).for_each(|result| is_defined[result.0] = false);
        }
    }
    Ok(())
}

pub(super) fn not_dominated(used: Location, defined: Location) -> Diagnostic {
    Diagnostic::error("the value's definition does not dominate this use")
        .label(used, "used here")
        .label(defined, "defined here")
}
