//! Attention: `softmax(query . key * scale + mask) . value`.

use isobit_ir::{Builder, DType, MathFn, Value, Values};

use super::Callback;
use crate::mlir::import::{Item, Node, supported_dtype};
use crate::mlir::linalg::{as_maps, destination};
use crate::mlir::syntax::{AffineMap, Attr, Result};
use crate::tensor::{
    Arith, Combiner, Expr, Num, Tensor, check_rank, computed_as, contract, generate_rolled, map, select,
};

/// A tensor with the loop that indexes each of its axes.
struct Indexed {
    tensor: Tensor,
    loops: Vec<usize>,
}

struct Attention {
    query: Indexed,
    key: Indexed,
    value: Indexed,
    mask: Option<Indexed>,
    output: Indexed,
    scale: Option<Num>,
}

/// IREE's op. Releases before it had maps took the layouts of [`batched`].
pub fn with_maps(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let loops = |attr: &Attr| as_maps(attr)?.iter().map(AffineMap::picked_dims).collect::<Option<Vec<_>>>();
    let Some(mut loops) = node.optional("indexing_maps", loops)? else { return batched(b, node) };
    node.op.attrs.get("decomposition_config");
    // The scale got its own, empty map later.
    if loops.len() == node.op.operands.len() && loops.len() > 3 {
        loops.remove(3);
    }
    let (tensors, scale) = operands(b, node)?;
    Attention::new(node, tensors, loops, scale)?.build(b, node)
}

/// Every operand has the same batch axes, and then two more. The scale defaults to one over the root of the depth.
pub fn batched(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (mut tensors, scale) = operands(b, node)?;
    let scale = scale.or(node.optional("scale", Attr::as_float)?.map(|scale| scale.emit(b)));
    let rank = tensors.first().map_or(0, |query| query.rank(b));
    let batch = rank.checked_sub(2).ok_or_else(|| node.error("needs operands of rank 2 or more"))?;
    let [row, depth, position, column] = [0, 1, 2, 3].map(|offset| batch + offset);
    let value = if node.flag("transpose_v")? { [column, position] } else { [position, column] };
    let mut matrices = vec![[row, depth], [position, depth], value, [row, column]];
    if let [query, key, _, mask, _] = &mut tensors[..]
        && key.rank(b) == rank
        && mask.rank(b) <= rank
    {
        let mut sizes = query.sizes(b);
        sizes[rank - 1] = key.size(b, batch);
        b.check_sizes(&sizes);
        *mask = mask.broadcast_to(b, &sizes);
        matrices.insert(3, [row, position]);
    }
    let loops = matrices.into_iter().map(|matrix| (0..batch).chain(matrix).collect()).collect();
    Attention::new(node, tensors, loops, scale)?.build(b, node)
}

/// The shaped operands, and the scalar one.
fn operands(b: &mut Builder, node: Node) -> Result<(Vec<Tensor>, Option<Num>)> {
    let mut shaped = node.op.operands.clone();
    let scale = node.num(3).ok().inspect(|_| _ = shaped.remove(3));
    Ok((destination::read_all(b, node, &shaped)?, scale))
}

impl Attention {
    fn new(node: Node, tensors: Vec<Tensor>, loops: Vec<Vec<usize>>, scale: Option<Num>) -> Result<Attention> {
        node.require(tensors.len() == loops.len(), "needs one indexing map for each operand")?;
        let mut operands: Vec<Indexed> =
            tensors.into_iter().zip(loops).map(|(tensor, loops)| Indexed { tensor, loops }).collect();
        let mask = (operands.len() == 5).then(|| operands.remove(3));
        let Ok([query, key, value, output]) = <[Indexed; 4]>::try_from(operands) else {
            return Err(node.error("needs a query, a key, a value, an optional mask and an output"));
        };
        node.require(
            [&query, &key, &value, &output].iter().all(|operand| operand.tensor.dtype.is_float()),
            "needs floats",
        )?;
        Ok(Attention { query, key, value, mask, output, scale })
    }

    fn build(&self, b: &mut Builder, node: Node) -> Result<Vec<Item>> {
        let Attention { query, key, value, mask, output, .. } = self;
        let extents = self.extents(b, node)?;
        let sizes = |loops: &[usize]| loops.iter().map(|&dim| extents[dim]).collect::<Values>();
        let loops_where =
            |test: &dyn Fn(usize) -> bool| (0..extents.len()).filter(|&dim| test(dim)).collect::<Vec<_>>();
        let is_scored = |dim| query.has(dim) || key.has(dim) || mask.as_ref().is_some_and(|mask| mask.has(dim));
        let depths = loops_where(&|dim| query.has(dim) && key.has(dim) && !value.has(dim) && !output.has(dim));
        let positions = loops_where(&|dim| !output.has(dim) && !depths.contains(&dim));
        let rows: Vec<usize> = output.loops.iter().copied().filter(|&dim| is_scored(dim)).collect();
        let masks_depth = mask.as_ref().is_some_and(|mask| depths.iter().any(|&dim| mask.has(dim)));
        node.require(!masks_depth, "can't mask the contracted dimensions")?;
        let score_loops = [&rows[..], &positions].concat();
        check_rank(score_loops.len())?;
        b.check_sizes(&sizes(&score_loops));

        let dtype = computed_as(query.tensor.dtype);
        let depth = b.product(&sizes(&depths));
        let scale = self.scale.map_or(1.expr() / depth.cast(DType::F64).square_root(), Num::expr).cast(dtype).emit(b);
        let adjusted = node.op.regions.first().and_then(|region| region.blocks.first()?.arguments.first());
        let adjusted = adjusted.map(|&score| supported_dtype(node.cx.document.ty(score))).transpose()?;
        let (mut point, mut region) = (extents.clone(), Callback::new(node));
        let scores = generate_rolled(b, dtype, &sizes(&score_loops), |b, at| {
            set(&mut point, &score_loops, at);
            let product = contract(b, 0.cast(dtype), &sizes(&depths), |_, steps| {
                let mut point = point.clone();
                set(&mut point, &depths, steps);
                (query.at(&point), key.at(&point))
            });
            let score = adjusted.map_or(product * scale, |own| {
                let score = (product * scale).cast(own).emit(b);
                node.cx.with_loop_indices(&point, || region.call(b, &[score], own)).cast(dtype)
            });
            match mask {
                Some(mask) if mask.tensor.dtype.is_float() => score + mask.at(&point).cast(dtype),
                Some(mask) => select(mask.at(&point), score, f64::NEG_INFINITY),
                None => score,
            }
        });
        region.finish()?;

        let weights = Indexed { tensor: weights(b, scores, rows.len()), loops: score_loops };
        let result = generate_rolled(b, output.tensor.dtype, &sizes(&output.loops), |b, at| {
            set(&mut point, &output.loops, at);
            contract(b, 0.cast(dtype), &sizes(&positions), |_, steps| {
                set(&mut point, &positions, steps);
                (weights.at(&point), value.at(&point))
            })
        });
        destination::write(b, node, node.operands_from(node.op.operands.len() - 1), &[result])
    }

    /// Each loop's extent, on which all operands have to agree. A loop that none of them uses has one step.
    fn extents(&self, b: &mut Builder, node: Node) -> Result<Values> {
        let mut extents: Vec<Option<Value>> = Vec::new();
        for operand in [&self.query, &self.key, &self.value, &self.output].into_iter().chain(&self.mask) {
            let (sizes, loops) = (operand.tensor.sizes(b), &operand.loops);
            let is_distinct = loops.iter().enumerate().all(|(axis, dim)| !loops[..axis].contains(dim));
            node.require(
                sizes.len() == loops.len() && is_distinct,
                "needs one dimension for each axis of each operand",
            )?;
            for (&dim, size) in loops.iter().zip(sizes) {
                extents.resize(extents.len().max(dim + 1), None);
                let extent = *extents[dim].get_or_insert(size);
                size.equals(extent).check(b, "the sizes of attention's operands differ: {} and {}", &[extent, size]);
            }
        }
        let one = b.index(1);
        Ok(extents.into_iter().map(|extent| b.resolve(extent.unwrap_or(one))).collect())
    }
}

impl Indexed {
    fn has(&self, dim: usize) -> bool {
        self.loops.contains(&dim)
    }

    fn at(&self, point: &[Value]) -> Expr {
        self.tensor.at(&self.loops.iter().map(|&dim| point[dim]).collect::<Values>())
    }
}

fn set(point: &mut [Value], loops: &[usize], indices: &[Value]) {
    loops.iter().zip(indices).for_each(|(&dim, &index)| point[dim] = index);
}

/// The softmax over all axes after the first `rows`. A row that is wholly masked gets zeros, as in PyTorch.
fn weights(b: &mut Builder, scores: Tensor, rows: usize) -> Tensor {
    let (sizes, dtype) = (scores.sizes(b), scores.dtype);
    let length = b.product(&sizes[rows..]);
    let scores = scores.reshape(b, &[&sizes[..rows], &[length]].concat());
    let largest = scores.reduce_keeping(b, Combiner::MaxNumber, &[rows]);
    let powers = map(b, dtype, [scores, largest], |_, [score, largest]| {
        (score - select(largest.equals(f64::NEG_INFINITY), 0, largest)).math(MathFn::Exp)
    });
    let totals = powers.reduce_keeping(b, Combiner::Sum, &[rows]);
    let scales = map(b, dtype, [totals], |_, [total]| select(total.equals(0), 0, 1.expr() / total));
    map(b, dtype, [powers, scales], |_, [power, scale]| power * scale).reshape(b, &sizes)
}
