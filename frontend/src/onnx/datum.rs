//! The values of a graph: tensors, sequences of them, and absent optionals.

use isobit_ir::{Builder, DType, Diagnostic, MAX_RANK, Value, Values};

use super::Result;
use crate::tensor::{Arith, Expr, Span, Tensor, generate_rolled};

#[derive(Clone, Debug)]
pub enum Datum {
    Tensor(Tensor),
    Sequence(Sequence),
    /// An input that is left out, or an optional with no element. One with an element is just that element.
    Absent,
}

#[derive(Clone, Debug)]
pub enum Sequence {
    /// A sequence whose length is known, which costs nothing at run time.
    Listed(DType, Vec<Tensor>),
    Packed(Packed),
}

/// A sequence as two tensors, so that it can pass through control flow.
#[derive(Clone, Copy, Debug)]
pub struct Packed {
    /// The elements of all items, in any order.
    pub elements: Tensor,
    /// A row for each item: where its elements start, then [`MAX_RANK`] sizes, the unused ones being 1.
    pub table: Tensor,
    /// The rank of every item. `None` until there may be one.
    pub rank: Option<usize>,
}

impl Datum {
    pub fn tensor(&self) -> Option<Tensor> {
        if let Datum::Tensor(tensor) = self { Some(*tensor) } else { None }
    }

    pub fn expect_tensor(&self) -> Result<Tensor> {
        self.tensor().ok_or_else(|| Diagnostic::error(format!("a tensor is needed, and this is {}", self.describe())))
    }

    pub fn describe(&self) -> &'static str {
        match self {
            Datum::Tensor(_) => "a tensor",
            Datum::Sequence(_) => "a sequence",
            Datum::Absent => "an empty optional",
        }
    }

    /// The tensors that hold the value while it passes through control flow, and the rank of a sequence's items.
    pub fn parts(&self, b: &mut Builder) -> Result<(Vec<Tensor>, Option<usize>)> {
        Ok(match self {
            Datum::Tensor(tensor) => (vec![*tensor], None),
            Datum::Sequence(sequence) => {
                let packed = sequence.packed(b)?;
                (vec![packed.elements, packed.table], packed.rank)
            }
            Datum::Absent => (Vec::new(), None),
        })
    }

    pub fn from_parts(parts: &[Tensor], rank: Option<usize>) -> Datum {
        match *parts {
            [tensor] => Datum::Tensor(tensor),
            [elements, table] => Datum::Sequence(Sequence::Packed(Packed { elements, table, rank })),
            _ => Datum::Absent,
        }
    }
}

impl Sequence {
    pub fn dtype(&self) -> DType {
        match self {
            Sequence::Listed(dtype, _) => *dtype,
            Sequence::Packed(packed) => packed.elements.dtype,
        }
    }

    pub fn length(&self, b: &mut Builder) -> Value {
        match self {
            Sequence::Listed(_, items) => b.index(items.len() as i64),
            Sequence::Packed(packed) => packed.table.size(b, 0),
        }
    }

    pub fn packed(&self, b: &mut Builder) -> Result<Packed> {
        match self {
            Sequence::Listed(dtype, items) => {
                let empty = Packed::empty(b, *dtype);
                items.iter().try_fold(empty, |packed, &item| packed.push(b, item))
            }
            Sequence::Packed(packed) => Ok(*packed),
        }
    }
}

/// The one rank of the items of sequences that are joined.
pub fn common_rank(left: Option<usize>, right: Option<usize>) -> Result<Option<usize>> {
    ensure!(
        left.zip(right).is_none_or(|(left, right)| left == right),
        "a sequence that changes at run time needs items of one rank"
    );
    Ok(left.or(right))
}

impl Packed {
    pub fn empty(b: &mut Builder, dtype: DType) -> Packed {
        let sizes = [b.index(0), b.index(1 + MAX_RANK as i64)];
        Packed {
            elements: Tensor::from_elements(b, dtype, &[]),
            table: Tensor::splat(b, DType::I64, &sizes, 0),
            rank: None,
        }
    }

    pub fn push(self, b: &mut Builder, item: Tensor) -> Result<Packed> {
        let (one, mut row) = (b.index(1), item.sizes(b));
        let rank = common_rank(self.rank, Some(row.len()))?;
        row.resize(MAX_RANK, one);
        row.insert(0, self.elements.size(b, 0));
        let width = b.index(row.len() as i64);
        let row = Tensor::from_elements(b, DType::I64, &row).reshape(b, &[one, width]);
        let item = item.flatten(b);
        Ok(Packed { elements: self.elements.append(b, item), table: self.table.append(b, row), rank })
    }

    /// The item at a position that is in range.
    pub fn item(self, b: &mut Builder, position: Value) -> Result<Tensor> {
        let rank = self.rank.ok_or_else(|| Diagnostic::error("the rank of the sequence's items is not known here"))?;
        let mut entry = |column: usize| self.table.at(&[position, b.index(column as i64)]).value(b);
        let (start, sizes) = (entry(0), (1..=rank).map(entry).collect::<Values>());
        b.check_sizes(&sizes);
        let count = b.product(&sizes);
        let span = Span::new(b, start, count);
        Ok(self.elements.slice_axis(b, 0, span).reshape(b, &sizes))
    }

    /// The sequence of the items that `source` picks for each position below `length`.
    pub fn picked(self, b: &mut Builder, length: Value, source: impl Fn(Value) -> Expr) -> Packed {
        let sizes = [length, self.table.size(b, 1)];
        let table = generate_rolled(b, DType::I64, &sizes, |b, at| self.table.at(&[source(at[0]).value(b), at[1]]));
        Packed { table, ..self }
    }
}
