//! Attention in its forms, and rotary embeddings. Tensors are [batch, heads, sequence, features] unless it says otherwise.

use isobit_ir::MathFn::{Exp, Tanh};
use isobit_ir::{Builder, DType, Value};

use super::Import::{Many, One};
use super::iterate::{Step, iterate};
use super::{Datum, Node, Result, Table};
use crate::tensor::{
    Arith, Combiner, Expr, Tensor, check_equal, checked_index, computed_as, concat, contract, exact_quotient,
    generate_rolled, guarded, ix, map, replaced, select,
};

pub const OPS: Table = &[
    ("Attention", Many(attention)),
    ("LinearAttention", Many(linear_attention)),
    ("RotaryEmbedding", One(rotary_embedding)),
    ("ai.onnx.preview.FlexAttention", One(flex_attention)),
];

const HEADS_AFTER_SEQUENCE: &[usize] = &[0, 2, 1, 3];

/// An input of rank 4, or one of [batch, sequence, heads * features] with the number of heads in an attribute.
fn with_heads(b: &mut Builder, node: &Node, position: usize, attribute: &str) -> Result<Tensor> {
    node.ignore(&[attribute]);
    if node.input(position)?.rank(b) != 3 {
        return Ok(node.ranked::<4>(b, position)?.0);
    }
    let (x, [batch, length, width]) = node.ranked(b, position)?;
    let heads = b.index(node.positive(attribute, None)?);
    let features = exact_quotient(b, "the features", width, heads);
    x.reshape(b, &[batch, length, heads, features]).transpose(b, HEADS_AFTER_SEQUENCE)
}

/// `y` in the layout of the first input.
fn like_first_input(b: &mut Builder, node: &Node, y: Tensor) -> Result<Tensor> {
    if node.input(0)?.rank(b) != 3 {
        return Ok(y);
    }
    let own = y.sizes(b);
    let sizes = [own[0], own[2], b.mul(own[1], own[3])];
    Ok(y.transpose(b, HEADS_AFTER_SEQUENCE)?.reshape(b, &sizes))
}

/// The head of `shared` that serves head `head` of `heads`.
fn sharing(b: &mut Builder, heads: Value, shared: Tensor) -> impl Fn(&mut Builder, Value) -> Value + use<> {
    let own = shared.size(b, 1);
    let group = exact_quotient(b, "the heads", heads, own);
    move |b, head| (ix(head) / group.larger(1)).value(b)
}

fn scale(b: &mut Builder, given: Option<f32>, query: Tensor) -> Expr {
    given.map_or(1.expr() / query.size(b, 3).square_root(), Arith::expr).cast(computed_as(query.dtype))
}

/// The scaled products of queries and keys.
fn scores(b: &mut Builder, node: &Node, [query, key, value]: [Tensor; 3]) -> Result<Tensor> {
    let (own, keys, values) = (query.sizes(b), key.sizes(b), value.sizes(b));
    check_equal(b, "the sizes of the queries and the keys", &[own[0], own[3]], &[keys[0], keys[3]]);
    check_equal(b, "the sizes of the keys and the values", &keys[..3], &values);
    let (head, scale) = (sharing(b, own[1], key), scale(b, node.attr("scale")?, query).emit(b));
    let sizes = replaced(&own, 3, keys[2]);
    b.check_sizes(&sizes);
    Ok(generate_rolled(b, scale.dtype, &sizes, |b, at| {
        let head = head(b, at[1]);
        let factors =
            |_: &mut Builder, k: &[Value]| (query.at(&replaced(at, 3, k[0])), key.at(&[at[0], head, at[3], k[0]]));
        contract(b, 0.cast(scale.dtype), &own[3..], factors) * scale
    }))
}

fn weighted_values(b: &mut Builder, weights: Tensor, value: Tensor, dtype: DType) -> Tensor {
    let own = weights.sizes(b);
    let (head, sizes) = (sharing(b, own[1], value), replaced(&own, 3, value.size(b, 3)));
    generate_rolled(b, dtype, &sizes, |b, at| {
        let head = head(b, at[1]);
        contract(b, 0.cast(dtype), &own[3..], |_, k| {
            (weights.at(&replaced(at, 3, k[0])), value.at(&[at[0], head, k[0], at[3]]))
        })
    })
}

fn attention(b: &mut Builder, node: &Node) -> Result<Vec<Tensor>> {
    let query = with_heads(b, node, 0, "q_num_heads")?;
    let mut cached = |position: usize| -> Result<Tensor> {
        let new = with_heads(b, node, position, "kv_num_heads")?;
        node.optional(position + 3).map_or(Ok(new), |past| concat(b, &[past, new], 2))
    };
    let (key, value) = (cached(1)?, cached(2)?);
    let raw = scores(b, node, [query, key, value])?;
    let capped = match node.attr_or("softcap", 0.0_f32)? {
        cap if cap > 0.0 => map(b, raw.dtype, [raw], |_, [x]| (x / cap).math(Tanh) * cap),
        _ => raw,
    };
    let masked = masked(b, node, capped)?;
    let widened =
        if node.dtype("softmax_precision")? == Some(DType::F64) { masked.cast(b, DType::F64) } else { masked };
    let weights = softmax_or_zeros(b, widened);
    let y = weighted_values(b, weights, value, query.dtype);
    let stage = usize::try_from(node.attr_or("qk_matmul_output_mode", 0_i64)?).unwrap_or(usize::MAX);
    ensure!(stage < 4, "attribute `qk_matmul_output_mode` has to be from 0 to 3");
    Ok(vec![like_first_input(b, node, y)?, key, value, [raw, capped, masked, weights][stage].cast(b, query.dtype)])
}

/// The scores plus the mask, and minus infinity for each key that a query may not see.
fn masked(b: &mut Builder, node: &Node, scores: Tensor) -> Result<Tensor> {
    let sizes = scores.sizes(b);
    let (lengths, past) = (node.optional_sized(b, 6, &sizes[..1])?, node.optional(4).map(|past| past.size(b, 2)));
    let (before, mut after) = (node.attr_or("left_window_size", -1_i64)?, node.attr_or("right_window_size", -1_i64)?);
    if node.attr_or("is_causal", false)? {
        after = 0;
    }
    // A mask may stop short of the last keys.
    let mut mask = None;
    if node.optional(3).is_some() {
        let (given, own) = node.of_rank_from(b, 3, 1)?;
        ensure!(own.len() <= 4, "the mask has rank {}, and needs at most 4", own.len());
        let covered = replaced(&sizes, 3, own[own.len() - 1]);
        covered[3].at_most(sizes[3]).check(b, "the mask covers {} of {} keys", &[covered[3], sizes[3]]);
        given.check_broadcasts_to(b, &covered);
        mask = Some((given, covered));
    }
    Ok(generate_rolled(b, scores.dtype, &sizes, |_, at| {
        let length = lengths.map(|lengths| lengths.at(&at[..1]).cast(DType::I64));
        let first_query = past.map(ix).or(length.as_ref().map(|length| length - sizes[2])).unwrap_or(0.expr());
        let ahead = ix(at[3]) - at[2] - first_query;
        let is_near = ((&ahead).at_most(after) | (after < 0)) & ((-&ahead).at_most(before) | (before < 0));
        let mut is_seen = length.map_or(is_near.clone(), |length| is_near & at[3].less(length));
        let mut score = scores.at(at);
        match &mask {
            Some((mask, covered)) if mask.dtype == DType::Bool => {
                is_seen = is_seen & guarded(at[3].less(covered[3]), mask.broadcast_at(covered, at), false);
            }
            Some((mask, covered)) => {
                let bias = mask.broadcast_at(covered, at).cast(scores.dtype);
                score = score + guarded(at[3].less(covered[3]), bias, f64::NEG_INFINITY);
            }
            None => {}
        }
        select(is_seen, score, f64::NEG_INFINITY)
    }))
}

/// A query that sees no key has no weights.
fn softmax_or_zeros(b: &mut Builder, scores: Tensor) -> Tensor {
    let largest = scores.reduce_keeping(b, Combiner::MaxNumber, &[3]);
    let powers = map(b, scores.dtype, [scores, largest], |_, [x, largest]| {
        (x - select(largest.equals(f64::NEG_INFINITY), 0, largest)).math(Exp)
    });
    let total = powers.reduce_keeping(b, Combiner::Sum, &[3]);
    let scale = map(b, total.dtype, [total], |_, [total]| select(total.equals(0), 0, 1.expr() / total));
    map(b, scores.dtype, [powers, scale], |_, [power, scale]| power * scale)
}

fn flex_attention(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let operands = [node.ranked::<4>(b, 0)?.0, node.ranked::<4>(b, 1)?.0, node.ranked::<4>(b, 2)?.0];
    let scores = scores(b, node, operands)?;
    let scores = scores.cast(b, node.dtype("softmax_precision")?.unwrap_or(scores.dtype));
    let modified = |b: &mut Builder, name: &str, x: Tensor| -> Result<Tensor> {
        let Some(modifier) = node.optional_subgraph(name)? else { return Ok(x) };
        let (outputs, sizes) = (modifier.call(b, vec![Datum::Tensor(x)])?, x.sizes(b));
        let output = outputs.first().unwrap_or(&Datum::Absent).expect_tensor()?;
        ensure!(output.rank(b) == 4, "`{name}` has to give a tensor of rank 4");
        Ok(output.broadcast_to(b, &sizes))
    };
    let weights = modified(b, "score_mod", scores)?.softmax(b, 3);
    let weights = modified(b, "prob_mod", weights)?;
    Ok(weighted_values(b, weights, operands[2], operands[2].dtype))
}

/// The state is [batch, value heads, key features, value features].
fn linear_attention(b: &mut Builder, node: &Node) -> Result<Vec<Tensor>> {
    let rules =
        [("gated_delta", (true, true)), ("gated", (true, false)), ("delta", (false, true)), ("linear", (false, false))];
    let (decays, corrects) = node.choice("update_rule", &rules)?;
    node.ignore(&["chunk_size"]);
    let value_heads = if node.attr_or("v_num_heads", 0_i64)? == 0 { "kv_num_heads" } else { "v_num_heads" };
    let (query, key) = (with_heads(b, node, 0, "q_num_heads")?, with_heads(b, node, 1, "kv_num_heads")?);
    let value = with_heads(b, node, 2, value_heads)?;
    let (queries, keys, values) = (query.sizes(b), key.sizes(b), value.sizes(b));
    let (batch, length, depth, heads, dtype) =
        (queries[0], queries[2], queries[3], values[1], computed_as(query.dtype));
    let (expected, found) = ([batch, length, depth, batch, length], [keys[0], keys[2], keys[3], values[0], values[2]]);
    check_equal(b, "the sizes of the queries, keys and values", &expected, &found);
    let (sizes, output_heads) = ([batch, heads, depth, values[3]], b.max(queries[1], heads));
    let (key_head, query_head, state_head) =
        (sharing(b, heads, key), sharing(b, output_heads, query), sharing(b, output_heads, value));
    let scale = scale(b, node.attr("scale")?.filter(|&scale| scale != 0.0), query).emit(b);
    let decay = decays.then(|| per_head(b, node, 4, heads, &[batch, length, heads, depth])).transpose()?;
    let rate = corrects
        .then(|| node.ranked::<3>(b, 5))
        .transpose()?
        .map(|(rate, _)| rate.broadcast_to(b, &[batch, length, heads]));
    let given = node.optional_sized(b, 3, &sizes)?;
    let first = given.unwrap_or_else(|| Tensor::splat(b, query.dtype, &sizes, 0));
    let states = [Datum::Tensor(first.cast(b, dtype))];
    let (last, collected) = iterate(b, length, &states, &|b, time, states| {
        let mut state = states[0].expect_tensor()?;
        if let Some(decay) = decay {
            state = generate_rolled(b, dtype, &sizes, |_, at| {
                state.at(at) * decay.at(&[at[0], time, at[1], at[2]]).math(Exp)
            });
        }
        // The product of one head's features of `x` with one head's state.
        let read = |b: &mut Builder, x: Tensor, state: Tensor, [x_head, head]: [Value; 2], at: &[Value]| {
            contract(b, 0.cast(dtype), &[depth], |_, k| {
                (x.at(&[at[0], x_head, time, k[0]]), state.at(&[at[0], head, k[0], at[2]]))
            })
        };
        let written = generate_rolled(b, dtype, &[batch, heads, values[3]], |b, at| {
            let (new, heads) = (value.at(&[at[0], at[1], time, at[2]]), [key_head(b, at[1]), at[1]]);
            rate.map_or(new.clone(), |rate| (new - read(b, key, state, heads, at)) * rate.at(&[at[0], time, at[1]]))
        });
        let state = generate_rolled(b, dtype, &sizes, |b, at| {
            key.at(&[at[0], key_head(b, at[1]), time, at[2]]).fused(written.at(&[at[0], at[1], at[3]]), state.at(at))
        });
        let output = generate_rolled(b, query.dtype, &[batch, output_heads, values[3]], |b, at| {
            let heads = [query_head(b, at[1]), state_head(b, at[1])];
            read(b, query, state, heads, at) * scale
        });
        let collected = [output].into_iter().chain(node.wants(2).then(|| state.cast(b, first.dtype))).collect();
        Ok(Step { goes_on: b.bool(true), states: vec![Datum::Tensor(state)], collected })
    })?;
    let y = collected[0].transpose(b, &[1, 2, 0, 3])?;
    let mut outputs = vec![like_first_input(b, node, y)?, last[0].expect_tensor()?.cast(b, first.dtype)];
    outputs.extend(collected.get(1).map(|states| states.transpose(b, &[1, 0, 2, 3, 4])).transpose()?);
    Ok(outputs)
}

/// An input of [batch, sequence, heads], or with features for each head, stretched to `sizes`.
fn per_head(b: &mut Builder, node: &Node, position: usize, heads: Value, sizes: &[Value]) -> Result<Tensor> {
    let (x, [batch, length, width]) = node.ranked(b, position)?;
    let features = exact_quotient(b, "the features", width, heads);
    Ok(x.reshape(b, &[batch, length, heads, features]).broadcast_to(b, sizes))
}

fn rotary_embedding(b: &mut Builder, node: &Node) -> Result<Tensor> {
    let x = with_heads(b, node, 0, "num_heads")?;
    let (sizes, two) = (x.sizes(b), b.index(2));
    let rotated = match node.attr_or("rotary_embedding_dim", 0)? {
        0 => sizes[3],
        count => b.index(count),
    };
    rotated.inside(ix(sizes[3]) + 1).check(b, "can't rotate {} of {} features", &[rotated, sizes[3]]);
    let half = exact_quotient(b, "the rotated features", rotated, two);
    let positions = node.optional_sized(b, 3, &[sizes[0], sizes[2]])?;
    let table_sizes = match positions {
        Some(_) => vec![node.ranked::<2>(b, 1)?.1[0], half],
        None => vec![sizes[0], sizes[2], half],
    };
    let (cosines, sines) = (node.sized(b, 1, &table_sizes)?, node.sized(b, 2, &table_sizes)?);
    let is_interleaved = node.attr_or("interleaved", false)?;
    let turned = generate_rolled(b, x.dtype, &replaced(&sizes, 3, rotated), |b, at| {
        let feature = ix(at[3]);
        let is_second = if is_interleaved { (&feature & 1).equals(1) } else { at[3].at_least(half) }.emit(b);
        let (pair, partner) = match is_interleaved {
            true => (&feature >> 1, &feature ^ 1),
            false => {
                (select(is_second, &feature - half, &feature), select(is_second, &feature - half, &feature + half))
            }
        };
        let mut entry = match positions {
            Some(positions) => vec![checked_index(b, positions.at(&[at[0], at[2]]), table_sizes[0])],
            None => vec![at[0], at[2]],
        };
        entry.push(pair.value(b));
        let cross = x.at(&replaced(at, 3, partner.value(b))) * sines.at(&entry);
        x.at(at) * cosines.at(&entry) + select(is_second, &cross, -&cross)
    });
    let y = generate_rolled(b, x.dtype, &sizes, |_, at| guarded(at[3].less(rotated), turned.at(at), x.at(at)));
    like_first_input(b, node, y)
}
