//! `linalg.pack` and `linalg.unpack`: a reshape into tiles and a transposition, or the reverse.

use isobit_ir::{Builder, Value, Values};

use super::{as_axes, destination};
use crate::mlir::import::{Item, Node};
use crate::mlir::syntax::{Result, Use};
use crate::tensor::{Arith, PadMode, Span, Tensor, check_equal, ix};

/// How the axes of a packed tensor make up those of the plain one.
struct Tiling {
    /// The packed axes in the plain tensor's order: each outer axis, and then its tile's if it has one.
    order: Vec<usize>,
    /// For each plain axis, its size with whole tiles.
    covered: Values,
}

pub fn pack(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (source, packed) =
        (destination::read(b, node, node.operand(0)?)?, destination::read(b, node, node.operand(1)?)?);
    let (padding, tiles) = (node.op.segment(2)?, node.op.segment(3)?);
    let Tiling { order, covered } = Tiling::of(b, node, source, packed, tiles)?;
    let (sizes, packed_sizes) = (source.sizes(b), packed.sizes(b));
    let padded = if padding.is_empty() {
        check_equal(b, "without a padding value, the sizes of the source and of its tiles", &sizes, &covered);
        source
    } else {
        let high: Values = covered.iter().zip(&sizes).map(|(&covered, &size)| b.sub(covered, size)).collect();
        let (low, fill) = (vec![b.index(0); sizes.len()], node.num(2)?);
        source.pad(b, &low, &high, &PadMode::Constant(fill.expr()))
    };
    let split: Values = order.iter().map(|&axis| packed_sizes[axis]).collect();
    let result = padded.reshape(b, &split).transpose(b, &inverse(&order))?;
    destination::write(b, node, &[node.operand(1)?], &[result])
}

pub fn unpack(b: &mut Builder, node: Node) -> Result<Vec<Item>> {
    let (packed, plain) =
        (destination::read(b, node, node.operand(0)?)?, destination::read(b, node, node.operand(1)?)?);
    let Tiling { order, covered } = Tiling::of(b, node, plain, packed, node.operands_from(2))?;
    let spans: Vec<Span> = plain.sizes(b).into_iter().map(|size| Span::whole(b, size)).collect();
    let result = packed.transpose(b, &order)?.reshape(b, &covered).slice(b, &spans);
    destination::write(b, node, &[node.operand(1)?], &[result])
}

impl Tiling {
    fn of(b: &mut Builder, node: Node, plain: Tensor, packed: Tensor, tiles: &[Use]) -> Result<Tiling> {
        let (sizes, packed_sizes) = (plain.sizes(b), packed.sizes(b));
        let rank = sizes.len();
        let (tiled, tiles) =
            (node.required("inner_dims_pos", |attr| as_axes(attr, rank))?, node.mixed(b, "static_inner_tiles", tiles)?);
        let outer = node.optional("outer_dims_perm", |attr| as_axes(attr, rank))?.filter(|axes| !axes.is_empty());
        let outer = outer.unwrap_or((0..rank).collect());
        let fits = outer.len() == rank && tiles.len() == tiled.len() && packed_sizes.len() == rank + tiled.len();
        node.require(fits, "has ranks that disagree with its attributes")?;
        check_equal(b, "the tile sizes of the op and of the packed tensor", &tiles, &packed_sizes[rank..]);
        let mut tiling = Tiling { order: Vec::new(), covered: Values::new() };
        for (axis, place) in inverse(&outer).into_iter().enumerate() {
            let tile = tiled.iter().position(|&other| other == axis).map(|tile| rank + tile);
            tiling.order.extend([place].into_iter().chain(tile));
            let covered: Value =
                tile.map_or(ix(packed_sizes[place]), |tile| ix(packed_sizes[place]) * packed_sizes[tile]).value(b);
            let fits = if tile.is_some() { sizes[axis].at_most(covered) } else { sizes[axis].equals(covered) };
            fits.check(b, "a dimension of size {} does not fit its {} packed elements", &[sizes[axis], covered]);
            tiling.covered.push(covered);
        }
        Ok(tiling)
    }
}

fn inverse(permutation: &[usize]) -> Vec<usize> {
    let mut places: Vec<usize> = (0..permutation.len()).collect();
    places.sort_by_key(|&place| permutation[place]);
    places
}
