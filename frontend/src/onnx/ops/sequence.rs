//! Sequences of tensors.

use isobit_ir::{Builder, DType, Diagnostic, Op, Value, Values};

use super::Import::General;
use super::iterate::{Step, iterate};
use super::slicing::split_into;
use super::{Datum, Node, Result, Table};
use crate::onnx::datum::{Packed, Sequence};
use crate::tensor::{
    Arith, Combiner, Span, Tensor, check_equal, concat, generate, ix, known, normalize_axis, replaced, select, spliced,
    wrapped_index,
};

pub const OPS: Table = &[
    ("ConcatFromSequence", General(concatenate)),
    ("SequenceAt", General(at)),
    ("SequenceConstruct", General(|_, node| node.variadic().map(|items| one(Sequence::Listed(items[0].dtype, items))))),
    (
        "SequenceEmpty",
        General(|_, node| Ok(one(Sequence::Listed(node.dtype("dtype")?.unwrap_or(DType::F32), Vec::new())))),
    ),
    ("SequenceErase", General(erase)),
    ("SequenceInsert", General(insert)),
    ("SequenceLength", General(length)),
    ("SequenceMap", General(map_items)),
    ("SplitToSequence", General(split)),
];

/// The longest split that is done at import.
const MAX_LISTED: usize = 256;

fn one(sequence: Sequence) -> Vec<Datum> {
    vec![Datum::Sequence(sequence)]
}

fn first_input<'a>(node: &'a Node) -> Result<&'a Sequence> {
    match node.data.first() {
        Some(Datum::Sequence(sequence)) => Ok(sequence),
        _ => Err(Diagnostic::error("input 0 has to be a sequence")),
    }
}

fn length(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    let length = first_input(node)?.length(b);
    Ok(vec![Datum::Tensor(Tensor::from_scalar(b, length))])
}

/// The items, and the position among them, if both are known and the position is at most `slack` past the last.
fn listed_at(b: &Builder, sequence: &Sequence, position: Value, slack: usize) -> Option<(Vec<Tensor>, usize)> {
    let Sequence::Listed(_, items) = sequence else { return None };
    let position = usize::try_from(known(b, position)?).ok().filter(|&position| position < items.len() + slack)?;
    Some((items.clone(), position))
}

fn item(b: &mut Builder, sequence: &Sequence, position: Value) -> Result<Tensor> {
    match listed_at(b, sequence, position, 0) {
        Some((items, position)) => Ok(items[position]),
        None => sequence.packed(b)?.item(b, position),
    }
}

fn at(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    let sequence = first_input(node)?;
    let (position, length) = (node.scalar(b, 1)?, sequence.length(b));
    let position = wrapped_index(b, position, length);
    Ok(vec![Datum::Tensor(item(b, sequence, position)?)])
}

fn insert(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    let (sequence, new) = (first_input(node)?, node.input(1)?);
    ensure!(new.dtype == sequence.dtype(), "a sequence of {} can't hold {}", sequence.dtype().name(), new.dtype.name());
    let length = sequence.length(b);
    let given = node.optional_scalar(b, 2).map_or(length, |position| position.index(b));
    let position = select(given.less(0), ix(given) + length, given).value(b);
    position.inside(ix(length) + 1).check(b, "position {} is outside a sequence of length {}", &[given, length]);
    if let Some((mut items, position)) = listed_at(b, sequence, position, 1) {
        items.insert(position, new);
        return Ok(one(Sequence::Listed(new.dtype, items)));
    }
    let mut packed = sequence.packed(b)?.push(b, new)?;
    if position != length {
        let longer = b.add_const(length, 1);
        packed = packed.picked(b, longer, |at| select(at.equals(position), length, ix(at) - at.greater(position)));
    }
    Ok(one(Sequence::Packed(packed)))
}

fn erase(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    let sequence = first_input(node)?;
    let (given, length) = (node.optional_scalar(b, 1).map_or((-1).expr(), Arith::expr), sequence.length(b));
    let position = wrapped_index(b, given, length);
    if let Some((mut items, position)) = listed_at(b, sequence, position, 0) {
        items.remove(position);
        return Ok(one(Sequence::Listed(sequence.dtype(), items)));
    }
    let shorter = b.add_const(length, -1);
    Ok(one(Sequence::Packed(sequence.packed(b)?.picked(b, shorter, |at| ix(at) + at.at_least(position)))))
}

/// Sequences of these types, of the tensors that `items` makes for each position below `length`.
fn tabulate(
    b: &mut Builder,
    dtypes: &[DType],
    length: Value,
    items: impl Fn(&mut Builder, Value) -> Result<Vec<Tensor>>,
) -> Result<Vec<Datum>> {
    let empty = dtypes.iter().map(|&dtype| Datum::Sequence(Sequence::Packed(Packed::empty(b, dtype))));
    let empty: Vec<Datum> = empty.collect();
    let results = iterate(b, length, &empty, &|b, position, mut states| {
        for (state, item) in states.iter_mut().zip(items(b, position)?) {
            if let Datum::Sequence(Sequence::Packed(packed)) = state {
                *packed = packed.push(b, item)?;
            }
        }
        Ok(Step { goes_on: b.bool(true), states, collected: Vec::new() })
    });
    Ok(results?.0)
}

fn map_items(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    let (body, length) = (node.subgraph("body")?, first_input(node)?.length(b));
    for datum in &node.data {
        if let Datum::Sequence(sequence) = datum {
            let own = sequence.length(b);
            check_equal(b, "the lengths of the sequences", &[own], &[length]);
        }
    }
    let items = |b: &mut Builder, position: Value| -> Result<Vec<Tensor>> {
        let arguments = node.data.iter().map(|datum| match datum {
            Datum::Sequence(sequence) => item(b, sequence, position).map(Datum::Tensor),
            other => Ok(other.clone()),
        });
        let arguments = arguments.collect::<Result<_>>()?;
        body.call(b, arguments)?.iter().map(Datum::expect_tensor).collect()
    };
    let trial = b.begin(Op::Parallel, &[length]);
    let dtypes: Vec<DType> = items(b, trial.params[0])?.iter().map(|item| item.dtype).collect();
    b.abandon(trial);
    tabulate(b, &dtypes, length, items)
}

fn split(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    let x = node.input(0)?;
    let own = x.sizes(b);
    let (axis, keeps_axis) = (node.axis(0, own.len())?, node.attr_or("keepdims", true)? || node.optional(1).is_some());
    let finish = |b: &mut Builder, part: Tensor| match keeps_axis {
        true => part,
        false => part.reshape(b, &spliced(&own, axis..axis + 1, &[])),
    };
    let lengths = match node.optional(1) {
        Some(lengths) if lengths.rank(b) > 0 => lengths.flatten(b).cast(b, DType::I64),
        chunk => {
            let chunk = chunk.map_or(1.expr(), |chunk| chunk.at(&[])).index(b);
            chunk.greater(0).check(b, "can't split into parts of {}", &[chunk]);
            let count = (-(-ix(own[axis])).floor_div(chunk)).value(b);
            generate(b, DType::I64, &[count], |_, at| (ix(own[axis]) - ix(at[0]) * chunk).lesser(chunk))
        }
    };
    if let Some(lengths) = lengths.elements(b, MAX_LISTED) {
        let parts = split_into(b, x, axis, &lengths.iter().map(|length| length.value).collect::<Values>());
        return Ok(one(Sequence::Listed(x.dtype, parts.into_iter().map(|part| finish(b, part)).collect())));
    }
    let (count, starts) = (lengths.size(b, 0), lengths.scan(b, Combiner::Sum, 0, false, true));
    let total = lengths.reduce(b, Combiner::Sum, &[0]).at(&[]).value(b);
    total.equals(own[axis]).check(b, "the parts add up to {}, and the size is {}", &[total, own[axis]]);
    tabulate(b, &[x.dtype], count, |b, position| {
        let [start, length] = [starts, lengths].map(|list| list.at(&[position]).value(b));
        let span = Span::new(b, start, length);
        span.check(b, own[axis]);
        let part = x.slice_axis(b, axis, span);
        Ok(vec![finish(b, part)])
    })
}

fn concatenate(b: &mut Builder, node: &Node) -> Result<Vec<Datum>> {
    let (sequence, adds_axis) = (first_input(node)?, node.attr_or("new_axis", false)?);
    let (zero, unit, length) = (b.index(0), b.index(1), sequence.length(b));
    length.greater(0).check(b, "there is nothing to concatenate", &[]);
    let rank = item(b, sequence, zero)?.rank(b) + usize::from(adds_axis);
    let axis = normalize_axis(node.required("axis")?, rank)?;
    let part = |b: &mut Builder, position: Value| -> Result<Tensor> {
        let item = item(b, sequence, position)?;
        ensure!(item.rank(b) + usize::from(adds_axis) == rank, "the items differ in rank");
        let sizes = spliced(&item.sizes(b), axis..axis, if adds_axis { std::slice::from_ref(&unit) } else { &[] });
        Ok(item.reshape(b, &sizes))
    };
    if let Sequence::Listed(_, items) = sequence {
        let positions: Values = (0..items.len() as i64).map(|position| b.index(position)).collect();
        let parts = positions.into_iter().map(|position| part(b, position)).collect::<Result<Vec<_>>>()?;
        return Ok(vec![Datum::Tensor(concat(b, &parts, axis)?)]);
    }
    // A tensor grows along its first axis, so the axes are swapped meanwhile.
    let mut swap: Vec<usize> = (0..rank).collect();
    swap.swap(0, axis);
    let sizes = replaced(&part(b, zero)?.transpose(b, &swap)?.sizes(b), 0, zero);
    let empty = Datum::Tensor(Tensor::splat(b, sequence.dtype(), &sizes, 0));
    let (whole, _) = iterate(b, length, &[empty], &|b, position, whole| {
        let more = part(b, position)?.transpose(b, &swap)?;
        let whole = Datum::Tensor(whole[0].expect_tensor()?.append(b, more));
        Ok(Step { goes_on: b.bool(true), states: vec![whole], collected: Vec::new() })
    })?;
    Ok(vec![Datum::Tensor(whole[0].expect_tensor()?.transpose(b, &swap)?)])
}
