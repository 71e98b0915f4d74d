//! Tests a user's program on arguments that are drawn to fit it.
//!
//! Nothing here knows how ops relate sizes. A refused call says which numbers disagree, and those are made to agree.

use isobit_ir::{DType, Extent, Module, Report, Signature};
use isobit_reference_interp::{Error, Options};
use isobit_runtime::select_entry;

use crate::dice::Dice;
use crate::draw::{self, Mood};
use crate::job::{Job, Mode};
use crate::judge::{run_interpreter, signature_of};
use crate::subject::require_tools;
use crate::{Call, Counts, Mismatch, Setup, Source, Subject, Worker};

/// A probe that takes more steps is too large, unless the program does so at any size.
const PROBE: Options =
    Options { seed: 0, threads: 1, step_limit: 8_000_000, element_limit: 1 << 24, forbids_leaks: false };
/// Sizes to try for all axes at once, until one is accepted.
const UNIFORM_SIZES: [usize; 12] = [2, 1, 4, 3, 8, 16, 6, 32, 12, 64, 224, 0];
const REPAIRS: usize = 12;
const MAX_ELEMENTS: usize = 1 << 20;
const RUNS: usize = 100;
const HEAVY_RUNS: usize = 4;

pub struct Checked {
    pub counts: Counts,
    /// The first one, with its call.
    pub mismatch: Option<(Mismatch, Option<Call>)>,
    /// Why the last call that could not be repaired was refused.
    pub refusal: Option<Report>,
}

/// Compares the subject with the interpreter on `runs` calls of one function; by default 100, or 4 of a heavy one.
pub fn check(
    worker: &mut Worker,
    source: Source,
    function: Option<&str>,
    setup: Setup,
    runs: Option<usize>,
    seed: u64,
) -> Result<Checked, Report> {
    require_tools(&setup.subject)?;
    let module = source.import()?;
    let names: Vec<&str> = module.entries().map(|(_, func, _)| func.name.as_str()).collect();
    let name = names[select_entry(names.iter().copied(), function)?];
    let mut search = Search::new(&module, name, seed, setup.subject != Subject::Native);
    let calls = search.draw_calls(runs);
    let mut job =
        Job { source, entries: vec![(name.to_owned(), calls)], setup, mode: Mode::Subject, is_bounded: false };
    let mut answer = worker.run(&job)?;
    let mismatch =
        answer.mismatches.pop().map(|mismatch| worker.narrow(&mut job, mismatch, Mode::Explain)).transpose()?;
    let with_call = |mismatch: Mismatch| (mismatch.place.call.and_then(|_| job.entries[0].1.pop()), mismatch);
    let mismatch = mismatch.map(with_call).map(|(call, mismatch)| (mismatch, call));
    Ok(Checked { counts: answer.counts, mismatch, refusal: search.refusal })
}

/// Everything about a call but its values.
#[derive(Clone)]
struct Point {
    shapes: Vec<Vec<usize>>,
    /// For each integer argument, the range of its elements if that is limited.
    ranges: Vec<Option<(usize, usize)>>,
}

struct Search<'a> {
    module: &'a Module,
    name: &'a str,
    signature: &'a Signature,
    dice: Dice,
    /// The dynamic axes, as positions of an argument and an axis.
    axes: Vec<(usize, usize)>,
    accepted: Vec<Point>,
    /// Whether even the smallest call is too long for a probe.
    is_heavy: bool,
    is_portable: bool,
    refusal: Option<Report>,
}

impl<'a> Search<'a> {
    fn new(module: &'a Module, name: &'a str, seed: u64, is_portable: bool) -> Search<'a> {
        let signature = signature_of(module, name);
        let extents = signature.inputs.iter().enumerate().flat_map(|(argument, port)| {
            declared(&port.shape).iter().enumerate().map(move |(axis, extent)| (argument, axis, extent))
        });
        let axes = extents
            .filter(|(.., extent)| !matches!(extent, Extent::Fixed(_)))
            .map(|(argument, axis, _)| (argument, axis))
            .collect();
        Search {
            module,
            name,
            signature,
            dice: Dice::new(seed, 0),
            axes,
            accepted: Vec::new(),
            is_heavy: false,
            is_portable,
            refusal: None,
        }
    }

    fn draw_calls(&mut self, runs: Option<usize>) -> Vec<Call> {
        let mut calls = Vec::new();
        for size in UNIFORM_SIZES.repeat(3) {
            if self.accepted.is_empty() {
                calls.extend(self.repair(self.uniform(size)));
            }
        }
        let runs = runs.unwrap_or(if self.is_heavy { HEAVY_RUNS } else { RUNS });
        while calls.len() < runs {
            let base = self
                .accepted
                .get(self.dice.below(self.accepted.len().max(1)))
                .cloned()
                .unwrap_or_else(|| self.uniform(2));
            let varied = self.vary(base.clone());
            // Some calls are left as they come, and some get an index out of range, to test the checks.
            let call = match self.dice.below(100) {
                _ if self.accepted.is_empty() => None,
                0..6 if !self.is_heavy => {
                    Some(self.call(&varied, false)).filter(|call| !matches!(self.probe(call), Err(Error::StepLimit)))
                }
                6..12 => Some(self.call(&base, true)),
                _ => self.repair(varied),
            };
            calls.push(call.unwrap_or_else(|| self.call(&base, false)));
        }
        calls.truncate(runs);
        calls
    }

    fn uniform(&self, size: usize) -> Point {
        let size_of = |extent: &Extent| if let Extent::Fixed(fixed) = extent { *fixed as usize } else { size };
        let shapes =
            self.signature.inputs.iter().map(|port| declared(&port.shape).iter().map(size_of).collect()).collect();
        Point { shapes, ranges: vec![None; self.signature.inputs.len()] }
    }

    /// Changes some axes, each alone or with all that have its size.
    fn vary(&mut self, mut point: Point) -> Point {
        for _ in 0..self.dice.between(1, 3).min(self.axes.len()) {
            let (argument, axis) = self.dice.pick(&self.axes);
            let (old, mut varied) = (point.shapes[argument][axis], point.clone());
            let new = match self.dice.below(100) {
                _ if self.is_heavy => (old + self.dice.between(0, 4)).saturating_sub(1),
                0..10 if !self.is_portable => draw::large_size(&mut self.dice),
                _ => draw::small_size(&mut self.dice),
            };
            varied.shapes[argument][axis] = new;
            if self.dice.percent(30) {
                self.change_axes(&mut varied, 100, |size| (size == old).then_some(new));
            }
            let limit = if self.is_portable { MAX_ELEMENTS >> 9 } else { MAX_ELEMENTS };
            if elements(&varied) <= limit.max(elements(&self.uniform(4))) {
                point = varied;
            }
        }
        point
    }

    /// A call near `point` that the interpreter accepts.
    fn repair(&mut self, mut point: Point) -> Option<Call> {
        for _ in 0..REPAIRS {
            let call = self.call(&point, false);
            match self.probe(&call) {
                Err(Error::Program { report, .. }) => {
                    self.adjust(&mut point, &report.message);
                    self.refusal = Some(report);
                }
                Err(Error::StepLimit) if !self.is_heavy && !self.accepted.is_empty() => return None,
                outcome => {
                    self.is_heavy |= outcome == Err(Error::StepLimit);
                    self.accepted.push(point);
                    return Some(call);
                }
            }
        }
        None
    }

    fn adjust(&mut self, point: &mut Point, message: &str) {
        let words = message.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        let numbers: Vec<i64> = words.filter_map(|word| word.parse().ok()).collect();
        let sizes: Vec<usize> =
            numbers.iter().filter_map(|&number| number.try_into().ok()).filter(|&size| size <= MAX_ELEMENTS).collect();
        if message.contains("index")
            && let Some(&size) = sizes.last().filter(|&&size| size > 0)
            && self.dice.percent(80)
        {
            for range in &mut point.ranges {
                if range.is_none_or(|(_, end)| end > size) && self.dice.percent(75) {
                    *range = Some((0, size));
                }
            }
        } else if sizes.len() >= 2 && !self.axes.is_empty() && self.dice.percent(85) {
            let order = self.dice.permutation(sizes.len());
            let (from, to, mut adjusted) = (sizes[order[0]], sizes[order[1]], point.clone());
            if !self.change_axes(&mut adjusted, 80, |size| (size == from).then_some(to)) {
                let scaled = |size: usize| (from > 0 && (size * to).is_multiple_of(from)).then(|| size * to / from);
                let scales = self.dice.percent(50);
                self.change_axes(
                    &mut adjusted,
                    35,
                    |size| if scales { scaled(size) } else { (size + to).checked_sub(from) },
                );
            }
            if elements(&adjusted) <= MAX_ELEMENTS.max(elements(point)) {
                *point = adjusted;
            }
        } else if !point.ranges.is_empty() {
            let argument = self.dice.below(point.ranges.len());
            point.ranges[argument] = Some(self.dice.pick(&[(0, 1), (0, 2), (1, 2), (1, 4), (1, 9)]));
            self.change_axes(point, 25, |size| Some(size.max(1)));
        }
    }

    /// Tells whether `change` applied to any axis. It takes effect with this chance.
    fn change_axes(&mut self, point: &mut Point, percent: usize, change: impl Fn(usize) -> Option<usize>) -> bool {
        let mut applies = false;
        for &(argument, axis) in &self.axes {
            let new = change(point.shapes[argument][axis]);
            applies |= new.is_some();
            if let Some(new) = new.filter(|_| self.dice.percent(percent)) {
                point.shapes[argument][axis] = new;
            }
        }
        applies
    }

    fn call(&mut self, point: &Point, strays: bool) -> Call {
        let dice = &mut self.dice;
        let mood = if self.is_portable {
            Mood::Plain
        } else if self.is_heavy {
            Mood::Rough
        } else {
            Mood::draw(dice)
        };
        let ports = self.signature.inputs.iter().zip(&point.shapes).zip(&point.ranges);
        let arguments = ports.map(|((port, shape), &range)| match range {
            _ if port.dtype.is_float() || port.dtype.is_tiny() || port.dtype == DType::Bool => {
                draw::values(dice, port.dtype, shape, mood)
            }
            Some((0, end)) => draw::indices(dice, port.dtype, shape, end, strays),
            Some((start, end)) => draw::tensor(port.dtype, shape, || dice.between(start, end - 1) as u64),
            // A lone integer is likely to be a size or a trip count.
            None => draw::values(dice, port.dtype, shape, if shape.is_empty() { Mood::Plain } else { mood }),
        });
        Call { arguments: arguments.collect(), threads: self.dice.pick(&[1, 2, 3, 7]), seed: self.dice.bits() }
    }

    fn probe(&self, call: &Call) -> Result<(), Error> {
        run_interpreter(self.module, self.name, call, &PROBE).map(drop)
    }
}

/// An open rank is tried as rank 2.
fn declared(shape: &Option<Vec<Extent>>) -> &[Extent] {
    const OPEN: &[Extent] = &[Extent::Dynamic, Extent::Dynamic];
    shape.as_deref().unwrap_or(OPEN)
}

fn elements(point: &Point) -> usize {
    let count = |shape: &Vec<usize>| shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size.max(1)));
    point.shapes.iter().map(count).fold(0, usize::saturating_add)
}
