//! Takes float minima and maxima on integer keys.

use isobit_ir::{Binary, Cast, Order, Predicate, Scalar, Value};

use super::{Element, Splitter, reduce};
use crate::Rewrite;

/// An exact float maximum takes several dependent instructions on x86; an integer one takes one.
pub fn extreme_by_key(
    r: &mut Splitter,
    combiner: Binary,
    order: Order,
    ty: Scalar,
    extent: Value,
    element: Element,
) -> Value {
    r.count(Rewrite::ExtremeByKey);
    let is_maximum = matches!(combiner, Binary::MaximumF | Binary::MaxNumF);
    let nan_wins = matches!(combiner, Binary::MaximumF | Binary::MinimumF);
    let (key_ty, key_combiner) = (ty.as_integer(), if is_maximum { Binary::MaxS } else { Binary::MinS });
    let nan_key = r.int(key_ty, if is_maximum == nan_wins { key_ty.signed_max() } else { key_ty.signed_min() });
    let key_of = |r: &mut Splitter, value: Value| {
        let (bits, is_nan) = (r.cast(Cast::Bits, value, key_ty), r.compare(Predicate::UnorderedF, value, value));
        let key = flip_negative(r, bits);
        r.select(is_nan, nan_key, key)
    };
    let best = reduce(r, key_combiner, order, extent, &|r, index| {
        let value = element(r, index);
        key_of(r, value)
    });
    let identity = r.constant(ty, combiner.identity(ty).expect("it is a combiner"));
    let identity = key_of(r, identity);
    let best = r.binary(key_combiner, best, identity);
    let bits = flip_negative(r, best);
    r.cast(Cast::Bits, bits, ty)
}

/// Maps a float's bits to an integer of the same order, and back.
fn flip_negative(r: &mut Splitter, bits: Value) -> Value {
    let ty = r.ty(bits).element();
    let (sign_place, magnitude) = (r.int(ty, i64::from(ty.bits()) - 1), r.int(ty, ty.signed_max()));
    let sign = r.binary(Binary::ShrS, bits, sign_place);
    let flips = r.and(sign, magnitude);
    r.binary(Binary::Xor, bits, flips)
}
