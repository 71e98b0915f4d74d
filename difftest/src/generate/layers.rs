//! Recipes for the products that neural networks are made of, which have lowerings of their own.

use isobit_ir::DType;

use super::Generator;
use super::sizes::Dim;
use super::types::{Ty, Val};

impl Generator {
    /// A product with constant weights, as wide as the edges of vectors and panels.
    pub fn dense_layer(&mut self) {
        let (depth, columns) = (self.dice.between(5, 12), self.dice.pick(&[8, 15, 16, 17, 33, 49, 64, 65]));
        let (element, rows) = (self.dice.pick(&[DType::F32, DType::F32, DType::F64, DType::I32]), self.dim());
        let input = self.like(Ty::tensor(element, &[rows, Dim::Fixed(depth)]));
        let weights = self.literal_tensor(Ty::tensor(element, &[depth, columns].map(Dim::Fixed)), depth * columns);
        let result = self.product("matmul", input, weights);
        self.offer_rounded(result);
    }

    pub fn attention(&mut self) {
        let queries = self.tensor(3, 3);
        let queries = self.restricted(queries, &[DType::F32, DType::F64]);
        let (batch, length, width) = (queries.ty.shape[0], self.dim(), self.dim());
        let keys = self.like(queries.ty.with_shape(&[batch, queries.ty.shape[2], length]));
        let mut scores = self.product("batch_matmul", queries, keys);
        if self.dice.percent(80) {
            scores = self.softmax(scores, 2);
        }
        let values = self.like(queries.ty.with_shape(&[batch, length, width]));
        let result = self.product("batch_matmul", scores, values);
        self.offer_rounded(result);
    }

    fn product(&mut self, name: &str, left: Val, right: Val) -> Val {
        let last = left.ty.rank() - 1;
        self.charge(&[&left.ty.shape[..], &[right.ty.shape[last]]].concat(), 4);
        let out = self.initial(left.ty.with_dim(last, right.ty.shape[last]));
        self.named(name, &[left, right], out)
    }
}
