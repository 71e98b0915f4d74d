//! Turns tensor programs into vectorized, threaded loops over buffers.
//!
//! No pass changes a bit of any result, so the interpreter can run the module after each one.

mod analysis;
mod array;
mod bytes;
mod calls;
mod constants;
mod context;
mod dead_code;
mod fuse;
mod helpers;
mod idioms;
mod layouts;
mod lower;
mod ownership;
pub mod profile;
mod reductions;
mod rewriter;
mod simplify;
mod stage_copies;
mod unroll;
mod vectorize;

pub use constants::Evaluator;
pub use context::{Context, Rewrite};
use isobit_ir::Module;

/// In bytes.
const CACHE_LINE: usize = 64;

pub struct Pass {
    pub name: &'static str,
    pub about: &'static str,
    pub run: fn(&mut Module, &mut Context),
}

const SIMPLIFY: Pass = Pass {
    name: "simplify",
    about: "fold constants, sizes and proven checks; drop dead code",
    run: simplify::simplify,
};
const FUSE: Pass = Pass { name: "fuse", about: "compute elements where they are read", run: fuse::inline_producers };

/// The whole midend, in order. Each pass expects what those before it leave.
pub const PIPELINE: &[Pass] = &[
    Pass { name: "inline-calls", about: "replace calls by their callees", run: calls::inline_calls },
    SIMPLIFY,
    Pass { name: "fold-constants", about: "compute what depends on constants alone", run: constants::fold_constants },
    Pass { name: "raise-loops", about: "hoist checks; turn loops into scans and maps", run: idioms::raise_loops },
    FUSE,
    Pass {
        name: "find-compactions",
        about: "turn a count and a scatter into a compaction",
        run: idioms::find_compactions,
    },
    Pass { name: "group-bytes", about: "multiply and add bytes four at a time", run: bytes::group_bytes },
    FUSE,
    Pass { name: "choose-layouts", about: "keep channels last between contractions", run: layouts::choose_layouts },
    Pass { name: "form-kernels", about: "run row-wise chains one row at a time", run: fuse::form_kernels },
    SIMPLIFY,
    Pass { name: "fuse-row-blocks", about: "run attention one block of rows at a time", run: fuse::fuse_row_blocks },
    Pass { name: "unroll", about: "write out short loops and small rows", run: unroll::unroll },
    Pass {
        name: "split-reductions",
        about: "give the blocks of long reductions to threads",
        run: reductions::split_reductions,
    },
    Pass { name: "collapse-axes", about: "merge axes that are walked together", run: fuse::collapse_axes },
    Pass {
        name: "bufferize",
        about: "turn tensor ops into loops over buffers, split into tasks",
        run: lower::lower_to_loops,
    },
    Pass {
        name: "count-references",
        about: "free buffers after their last use; update in place",
        run: ownership::count_references,
    },
    SIMPLIFY,
    Pass { name: "vectorize", about: "run one loop of each nest in the lanes of vectors", run: vectorize::vectorize },
];

/// A pass that only runs on request: after `bufferize`, and before `count-references`.
pub const STAGE_COPIES: Pass = Pass {
    name: "stage-copies",
    about: "on request: stage each loop nest's footprint through local buffers",
    run: stage_copies::stage_copies,
};

/// Runs [`PIPELINE`], and shows the module to `after_pass` after each pass.
pub fn optimize(module: &mut Module, context: &mut Context, mut after_pass: impl FnMut(&Pass, &mut Module)) {
    for pass in PIPELINE {
        (pass.run)(module, context);
        after_pass(pass, module);
    }
}
