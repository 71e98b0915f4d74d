//! Builds an op twice where it is quicker on memrefs that don't overlap, and only a call can tell whether they do.

use isobit_ir::nesting::Nesting;
use isobit_ir::{Builder, Op, Type, Values};

use super::{Context, MemRef, try_if};
use crate::mlir::syntax::Result;

/// What is known, in the code being built, of the buffers that the op around it has tested.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Aliasing {
    #[default]
    Untested,
    Apart,
    Overlapping,
}

/// Collects the pairs of memrefs that an op needs to be apart.
pub struct Separations {
    known: Aliasing,
    untested: Vec<[MemRef; 2]>,
}

impl Separations {
    pub fn new(cx: &Context) -> Separations {
        Separations { known: cx.aliasing.get(), untested: Vec::new() }
    }

    /// Whether two views share no memory, provided that the tests of [`Separations::build`] pass.
    pub fn add(&mut self, b: &Builder, x: &MemRef, y: &MemRef) -> bool {
        if !x.may_alias(b, y) {
            return true;
        }
        let can_test = x.buffer != y.buffer && self.known != Aliasing::Overlapping;
        let is_listed = self.untested.iter().any(|[a, b]| [a.buffer, b.buffer] == [x.buffer, y.buffer]);
        if can_test && self.known == Aliasing::Untested && !is_listed {
            self.untested.push([x.clone(), y.clone()]);
        }
        can_test
    }

    pub fn needs_test(&self) -> bool {
        !self.untested.is_empty()
    }

    /// Runs `op` in both arms of a test of the pairs. What it holds may need no other pairs than these.
    pub fn build(&self, mut b: &mut Builder, cx: &Context, op: impl Fn(&mut Builder) -> Result<()>) -> Result<()> {
        let test = |[x, y]: &[MemRef; 2]| b.op(Op::Apart, &[x.buffer, x.capacity, y.buffer, y.capacity], Type::BOOL);
        let tests: Values = self.untested.iter().map(test).collect();
        let arm = |b: &mut Builder, known| {
            cx.aliasing.set(known);
            op(b).map(|()| Values::new())
        };
        let are_apart = b.all(&tests);
        try_if(b, are_apart, |b| arm(b, Aliasing::Apart), |b| arm(b, Aliasing::Overlapping))?;
        cx.aliasing.set(self.known);
        Ok(())
    }
}
