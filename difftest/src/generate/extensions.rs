//! Recipes for ops that gather, scatter or search in one step, and for arithmetic on indices.

use isobit_ir::DType;

use super::Generator;
use super::sizes::Dim;
use super::types::{Ty, Val, typed, types};
use crate::program::join;

impl Generator {
    /// Picks rows by a list of indices, and perhaps puts them back elsewhere.
    pub fn row_gather(&mut self) {
        let (table, picks) = (self.tensor(1, 3), self.dim());
        let rows = table.ty.with_dim(0, picks);
        let result = if self.dice.percent(40) {
            let (ins, out) = ([table, self.indices(&[picks], table.ty.shape[0])], self.empty(rows));
            self.op(
                rows,
                format!("iree_linalg_ext.gather dimension_map = [0] ins({}) outs({out:#}) -> {rows}", typed(&ins)),
            )
        } else {
            let [from, to] = [(); 2].map(|()| self.indices(&[picks, Dim::Fixed(1)], table.ty.shape[0]));
            let picked = self.op(
                rows,
                format!("tensor.gather {table}[{from}] gather_dims([0]) : ({}) -> {rows}", types(&[table, from])),
            );
            let signature = format!("({}) -> {}", types(&[picked, table, to]), table.ty);
            self.op(
                table.ty,
                format!("tensor.scatter {picked} into {table}[{to}] scatter_dims([0]) unique : {signature}"),
            )
        };
        self.offer(result);
    }

    pub fn arg_compare(&mut self) {
        let (keys, axis) = self.tensor_and_axis();
        let keys = self.restricted(keys, &[DType::F32, DType::I32]);
        let results = [keys.ty.element, DType::I32].map(|element| keys.ty.without_axis(axis).with_element(element));
        let outs = results.map(|ty| self.initial(ty));
        let body =
            self.body(&[Ty::scalar(keys.ty.element); 2], &keys.ty.shape, |g, pair| vec![g.compare(pair[0], pair[1])]);
        let text = format!(
            "iree_linalg_ext.arg_compare dimension({axis}) ins({keys:#}) outs({}) {} -> {}",
            typed(&outs),
            body.labelled("iree_linalg_ext.yield"),
            types(&outs)
        );
        self.statement(&results, text, vec![body]).into_iter().for_each(|result| self.offer(result));
    }

    pub fn attention_op(&mut self) {
        let queries = self.tensor(3, 3);
        let queries = self.restricted(queries, &[DType::F32, DType::F16]);
        let (length, width) = (self.dim(), self.dim());
        let keys = self.like(queries.ty.with_dim(1, length));
        let (values, ty) = (self.like(keys.ty.with_dim(2, width)), queries.ty.with_dim(2, width));
        [queries.ty, ty].iter().for_each(|ty| self.charge(&[&ty.shape[..], &[length]].concat(), 8));
        let (ins, out) = (typed(&[queries, keys, values]), self.empty(ty));
        let result = self.op(ty, format!("tm_tensor.attention ins({ins}) outs({out:#}) -> {ty}"));
        self.offer_rounded(result);
    }

    /// A tensor of sums, products and quotients of indices and sizes, which the builder reasons about symbolically.
    pub fn index_arithmetic(&mut self) {
        let shape = self.shape(1, 3);
        let mut terms: Vec<Val> = shape.iter().map(|&dim| self.size(dim)).collect();
        let result = self.tabulate(Ty::tensor(DType::I64, &shape), |g, indices| {
            terms.extend(indices);
            for _ in 0..g.dice.between(2, 8) {
                let constant = g.dice.pick(&[0, 1, 1, 2, 3, 16, 1 << 31, 1 << 62]);
                let (a, constant, other) =
                    (g.dice.recent(&terms).unwrap_or(terms[0]), g.index(constant), g.dice.pick(&terms));
                let b = g.dice.pick(&[constant, other, other]);
                terms.push(g.index_op(a, b, other));
            }
            g.convert(terms[terms.len() - 1], DType::I64)
        });
        self.offer(result);
    }

    fn index_op(&mut self, a: Val, mut b: Val, other: Val) -> Val {
        let name = match self.dice.below(20) {
            0..7 => self.dice.pick(&["add", "sub", "mul"]),
            7..10 => self.dice.pick(&["maxs", "mins", "maxu", "minu", "and", "or", "xor", "shl", "shrs", "shru"]),
            10..14 => {
                let one = self.index(1);
                b = self.op(a.ty, format!("index.maxs {b}, {one}"));
                self.dice.pick(&["divs", "divu", "rems", "remu", "ceildivs", "ceildivu", "floordivs"])
            }
            14..18 => {
                let predicate = self.dice.pick(&["eq", "ne", "slt", "sle", "sgt", "ult", "ule", "uge"]);
                let condition = self.op(Ty::scalar(DType::Bool), format!("index.cmp {predicate}({a}, {b})"));
                let choices = self.dice.pick(&[[a, b], [b, a], [other, a], [b, other]]);
                return self.select(condition, choices[0], choices[1]);
            }
            18 => {
                let parts = self.statement(
                    &[a.ty; 2],
                    format!("affine.delinearize_index {a} into (3) : index, index"),
                    Vec::new(),
                );
                return self.op(a.ty, format!("affine.linearize_index [{}] by (5) : index", join(parts)));
            }
            _ => {
                return self
                    .op(a.ty, format!("affine.max affine_map<(i, j) -> (i floordiv 4 - j, j mod 3)>({a}, {b})"));
            }
        };
        self.op(a.ty, format!("index.{name} {a}, {b}"))
    }
}
