//! What passes share: the target, and a count of the rewrites that they made.

use std::collections::BTreeMap;

use isobit_ir::{VectorIsa, named};

named! {
    /// An optional transformation. Campaigns report those that no program exercised.
    Rewrite {
        InlineProducer = "inline-producer",
    }
}

pub struct Context {
    pub isa: VectorIsa,
    pub rewrites: BTreeMap<Rewrite, u64>,
}

impl Context {
    pub fn new(isa: VectorIsa) -> Context {
        Context { isa, rewrites: BTreeMap::new() }
    }
}
