//! What a task or a segment needs from around it, and when two of them can share their code.

use isobit_ir::{Function, Op, RegionData, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// A region as a routine of its own.
pub struct Outline {
    /// What it gets from its caller, in order of first use. Numbers that are constant are not among them, and constant
    /// buffers are, even those inside it: so layers that differ only in their weights have one shape.
    pub inputs: Vec<Value>,
    /// The buffers that it does more with than read and write, so that it needs their owners.
    counted: FxHashSet<Value>,
    /// Whether it calls functions, so that it needs the call depth.
    pub calls: bool,
}

impl Outline {
    /// How many parts of an input are passed: a buffer's owner only if it is needed.
    pub fn parts_of(&self, input: Value) -> usize {
        1 + usize::from(self.counted.contains(&input))
    }
}

/// A region's ops without the names of its values or the messages of its checks. Equal shapes give equal code.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Shape(Vec<Token>);

#[derive(PartialEq, Eq, Hash)]
enum Token {
    Op(Op),
    Assert,
    Yield,
    Define(Type),
    Const(Type, u64),
    /// The first use of the next input.
    Input(Type),
    /// A use of the value that was defined or input as this one in order.
    Use(usize),
}

pub fn outline(func: &Function, region: &RegionData) -> (Outline, Shape) {
    let outline = Outline { inputs: Vec::new(), counted: FxHashSet::default(), calls: false };
    let mut reader = Reader { func, numbers: FxHashMap::default(), outline, tokens: Vec::new() };
    reader.read(region);
    (reader.outline, Shape(reader.tokens))
}

/// The bits of a constant scalar, or of each lane of a splat of one.
pub fn uniform_bits(func: &Function, value: Value) -> Option<u64> {
    func.const_bits(if let Some((Op::Splat, &[scalar])) = func.definition(value) { scalar } else { value })
}

/// Whether any routine can make `value` from nothing.
pub fn is_rematerialized(func: &Function, value: Value) -> bool {
    uniform_bits(func, value).is_some() || matches!(func.definition(value), Some((Op::Constant(_), _)))
}

struct Reader<'f> {
    func: &'f Function,
    numbers: FxHashMap<Value, usize>,
    outline: Outline,
    tokens: Vec<Token>,
}

impl Reader<'_> {
    fn read(&mut self, region: &RegionData) {
        let func = self.func;
        self.define(&region.params);
        for inst in region.insts.iter().map(|&inst| &func[inst]) {
            match inst.op {
                _ if inst.results.first().is_some_and(|&result| is_rematerialized(func, result)) => continue,
                Op::Assert(_) => self.tokens.push(Token::Assert),
                _ => self.tokens.push(Token::Op(inst.op.clone())),
            }
            self.outline.calls |= matches!(inst.op, Op::Call(_));
            let only_addresses =
                matches!(inst.op, Op::Load | Op::Store | Op::Prefetch | Op::Claim | Op::SortInto | Op::Clone);
            self.use_all(&inst.operands, !only_addresses);
            inst.regions.iter().for_each(|&inner| self.read(&func[inner]));
            self.define(&inst.results);
        }
        self.tokens.push(Token::Yield);
        self.use_all(&region.yields, true);
    }

    fn define(&mut self, values: &[Value]) {
        for &value in values {
            self.numbers.insert(value, self.numbers.len());
            self.tokens.push(Token::Define(self.func.ty(value)));
        }
    }

    fn use_all(&mut self, values: &[Value], needs_owner: bool) {
        for &value in values {
            let ty = self.func.ty(value);
            if needs_owner && ty.is_buffer() {
                self.outline.counted.insert(value);
            }
            let token = if let Some(bits) = uniform_bits(self.func, value) {
                Token::Const(ty, bits)
            } else if let Some(&number) = self.numbers.get(&value) {
                Token::Use(number)
            } else {
                self.numbers.insert(value, self.numbers.len());
                self.outline.inputs.push(value);
                Token::Input(ty)
            };
            self.tokens.push(token);
        }
    }
}
