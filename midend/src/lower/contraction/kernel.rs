//! The micro-kernel: a tile of sums held in registers while the chain runs.

use isobit_ir::{Builder, Function, Op, Scalar, Type, Value, Values, VectorIsa};

use crate::CACHE_LINE;
use crate::analysis::contraction::{Shape, Widening};
use crate::lower::Lowering;

/// Rows of a full tile. With its vectors, the broadcast and the loaded row, it fills the registers.
pub const TILE_ROWS: usize = 6;
/// The fewest rows whose sums hide each other's latency in a narrow tile.
pub const SHORT_TILE_ROWS: usize = 4;
/// Time per vector, in percent, of tiles that are 1 to 4 vectors wide. The narrowest waits for its loads.
const TIMES: [usize; 4] = [145, 106, 102, 100];

#[derive(Clone, Copy)]
pub struct Tile {
    pub element: Scalar,
    pub lanes: usize,
    pub rows: usize,
    pub vectors: usize,
    /// Columns of a full tile, which is the width of a panel and of the buffer of sums.
    pub panel: usize,
    /// For a right factor that is kept in 16 bits.
    pub widening: Option<Widening>,
    pub product: Product,
    pub is_depthwise: bool,
}

#[derive(Clone, Copy, Debug)]
pub enum Product {
    Plain,
    /// [`Op::DotBytes`], with the unsigned bytes on this side.
    UnsignedLeft,
    UnsignedRight,
}

/// Elements of a buffer that start at `offset` and move by `stride` with each step of the chain.
#[derive(Clone, Copy)]
pub struct Walk {
    pub buffer: Value,
    pub offset: Value,
    pub stride: Value,
}

pub struct Arguments {
    /// Buffer and offset of each of: the left factor, its rows' offsets, its offsets along the chain, and the sums.
    pub places: [(Value, Value); 4],
    pub right: Walk,
    /// What to prefetch.
    pub ahead: Walk,
    /// Rows past these repeat the last one. Their sums are written, and never used.
    pub rows: Value,
    /// A depthwise tile reads no more of the left factor than this.
    pub columns: Value,
    pub steps: Value,
    /// Where in the buffer of sums the first row starts from, and the distance to each next row's start.
    pub start: Value,
    pub start_stride: Value,
}

impl Tile {
    /// The full tile that covers the columns in the least time.
    pub fn for_shape(func: &Function, shape: &Shape, isa: VectorIsa) -> Tile {
        let element = func.ty(shape.left).element();
        let (lanes, widest) = (isa.register_bytes() / element.bytes(), if isa == VectorIsa::Avx512 { 4 } else { 2 });
        let vectors = func.const_int(shape.column.1).map_or(widest, |columns| {
            let needed = (columns as usize).div_ceil(lanes).min(1 << 20);
            let time = |vectors: usize| {
                let whole = vectors * TIMES[vectors - 1];
                needed / vectors * whole + (needed % vectors * TIMES[0]).min(whole)
            };
            (1..=widest).rev().min_by_key(|&vectors| time(vectors)).expect("there are widths")
        });
        let product = match shape.is_of_bytes {
            true if shape.is_swapped => Product::UnsignedRight,
            true => Product::UnsignedLeft,
            false => Product::Plain,
        };
        Tile {
            element,
            lanes,
            rows: TILE_ROWS,
            vectors,
            panel: lanes * vectors,
            widening: None,
            product,
            is_depthwise: shape.is_depthwise,
        }
    }

    /// Up to this many columns are quicker one vector at a time.
    pub fn narrow_columns(self) -> usize {
        (self.vectors * TIMES[self.vectors - 1] - 1) / TIMES[0] * self.lanes
    }

    /// The type in which the right factor is kept.
    pub fn stored(self) -> Scalar {
        if self.widening.is_some() { Scalar::I16 } else { self.element }
    }

    /// How much of a right factor each step prefetches. A low tile may be the only one of its strip.
    pub fn prefetched_elements(self) -> i64 {
        let wanted = if self.rows == TILE_ROWS { self.panel / 2 } else { self.panel };
        wanted.next_multiple_of(CACHE_LINE / self.stored().bytes()) as i64
    }

    pub fn call(self, r: &mut Lowering, arguments: &Arguments) {
        let Arguments { places, right, ahead, rows, columns, steps, start, start_stride } = *arguments;
        let places = places.into_iter().flat_map(|(buffer, offset)| [buffer, offset]);
        let walks = [right, ahead].into_iter().flat_map(|walk| [walk.buffer, walk.offset, walk.stride]);
        let operands: Values = places.chain(walks).chain([rows, columns, steps, start, start_stride]).collect();
        let types = r.types(&operands);
        let Tile { element, rows: height, vectors, panel, widening, product, .. } = self;
        let widening = widening.map_or(String::new(), |widening| format!("_{widening:?}"));
        let kind = if self.is_depthwise { "depthwise" } else { "contract" };
        let name = format!("{kind}_{height}x{vectors}_of_{panel}x{element}_{product:?}{widening}");
        let kernel = r.state.helpers.get(&name, |b| {
            let params: Vec<Value> = types.into_iter().map(|ty| b.param(ty)).collect();
            let mut params = params.into_iter();
            let mut next = || params.next().expect("as in the call");
            let places = [(); 4].map(|()| (next(), next()));
            let [right, ahead] = [(); 2].map(|()| Walk { buffer: next(), offset: next(), stride: next() });
            self.build(
                b,
                &Arguments {
                    places,
                    right,
                    ahead,
                    rows: next(),
                    columns: next(),
                    steps: next(),
                    start: next(),
                    start_stride: next(),
                },
            );
        });
        r.inst(Op::Call(kernel), &operands, &[]);
    }

    pub fn build(self, b: &mut Builder, arguments: &Arguments) {
        let &Arguments { places: [left, row_offsets, step_offsets, sums], right, ahead, .. } = arguments;
        let ty = Type::Vector(self.element, self.lanes as u8);
        let read = |b: &mut Builder, (buffer, offset): (Value, Value), index: Value, ty: Type| {
            let address = b.add(offset, index);
            b.op(Op::Load, &[buffer, address], ty)
        };
        let last_row = b.add_const(arguments.rows, -1);
        let row_start = |row: usize| {
            let row = b.index(row as i64);
            let row = b.min(row, last_row);
            let offset = read(b, row_offsets, row, Type::INDEX);
            b.add(left.1, offset)
        };
        let row_starts: Values = (0..self.rows).map(row_start).collect();
        let places =
            (0..self.rows).flat_map(|row| (0..self.vectors).map(move |vector| row * self.panel + vector * self.lanes));
        let places: Values = places.map(|place| b.index(place as i64)).collect();
        let mut inits = Values::new();
        for row in 0..self.rows {
            let distance = b.mul_const(arguments.start_stride, row as i64);
            let start = (sums.0, b.add(arguments.start, distance));
            inits.extend(places[..self.vectors].iter().map(|&place| read(b, start, place, ty)));
        }
        let zero = b.index(0);
        let results = b.for_loop(zero, arguments.steps, &inits, |b, step, totals| {
            let distance = b.mul(step, ahead.stride);
            let first = b.add(ahead.offset, distance);
            for offset in (0..self.prefetched_elements()).step_by(CACHE_LINE / self.stored().bytes()) {
                let line = b.add_const(first, offset);
                b.inst(Op::Prefetch, &[ahead.buffer, line], &[]);
            }
            let (step_offset, row_offset) = (read(b, step_offsets, step, Type::INDEX), b.mul(step, right.stride));
            let right_row = (right.buffer, b.add(right.offset, row_offset));
            let columns: Values = places[..self.vectors]
                .iter()
                .map(|&place| {
                    let stored = read(b, right_row, place, ty.with_element(self.stored()));
                    self.widening.map_or(stored, |widening| widening.apply(b, stored))
                })
                .collect();
            let mut next = Values::new();
            for (&start, totals) in row_starts.iter().zip(totals.chunks(self.vectors)) {
                let address = b.add(start, step_offset);
                let factors = self.left_factors(b, (left.0, address), arguments.columns);
                for ((factor, &column), &total) in factors.into_iter().zip(&columns).zip(totals) {
                    next.push(self.multiply_add(b, factor, column, total));
                }
            }
            next
        });
        for (place, result) in places.into_iter().zip(results) {
            let address = b.add(sums.1, place);
            b.store(sums.0, address, result);
        }
    }

    /// One row's left factor in one step, for each of the tile's vectors.
    fn left_factors(self, b: &mut Builder, (buffer, address): (Value, Value), columns: Value) -> Vec<Value> {
        if !self.is_depthwise {
            let factor = b.load(buffer, address);
            return vec![b.splat(factor, self.lanes); self.vectors];
        }
        let (ty, zero) = (Type::Vector(self.element, self.lanes as u8), b.index(0));
        let load = |first: i64| {
            let (place, left) = (b.add_const(address, first), b.add_const(columns, -first));
            let count = b.max(left, zero);
            let mask = b.op(Op::FirstLanes, &[count], ty.with_element(Scalar::I1));
            b.op(Op::Load, &[buffer, place, mask], ty)
        };
        (0..self.vectors).map(|vector| (vector * self.lanes) as i64).map(load).collect()
    }

    fn multiply_add(self, b: &mut Builder, left: Value, right: Value, sum: Value) -> Value {
        match self.product {
            Product::UnsignedLeft => b.dot_bytes(left, right, sum),
            Product::UnsignedRight => b.dot_bytes(right, left, sum),
            Product::Plain if self.element.is_float() => b.fma(left, right, sum),
            Product::Plain => {
                let product = b.mul(left, right);
                b.add(sum, product)
            }
        }
    }
}
