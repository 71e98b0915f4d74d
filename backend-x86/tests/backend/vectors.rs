//! Masks, masked and indexed accesses, and ops across lanes.

use isobit_backend_x86::{Format, Target};
use isobit_ir::{Binary, Builder, Function, Op, Predicate, Scalar, Type, Unary, Value, Values};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::{Entry, call, index, load, module, tensor, text};

/// A function's arguments.
struct Inputs<T, Count> {
    data: T,
    flags: T,
    indices: T,
    count: Count,
}

/// What the op under test can use: `vector`, `flags` and `indices` are loaded from the arguments.
struct Operands {
    data: Value,
    vector: Value,
    flags: Value,
    indices: Value,
    count: Value,
    /// Holds `vector` reversed.
    output: Value,
    zero: Value,
    ty: Type,
}

fn function(ty: Type, body: impl Fn(&mut Builder, &Operands)) -> Function {
    let mut entry = Entry::new();
    let [data, flags, indices] = [ty.element(), Scalar::I1, Scalar::I64].map(|element| entry.tensor(element).0);
    let count = entry.scalar(Scalar::I64);
    let (zero, size) = (entry.b.index(0), entry.b.index(ty.lanes() as i64));
    let (output, b) = (entry.output(ty.element(), size), &mut entry.b);
    let [vector, flags, indices] =
        [data, flags, indices].map(|buffer| b.op(Op::Load, &[buffer, zero], ty.with_element(b.ty(buffer).element())));
    let reversed = b.op(Op::Shuffle((0..ty.lanes() as u8).rev().collect()), &[vector, vector], ty);
    b.store(output, zero, reversed);
    body(b, &Operands { data, vector, flags, indices, count, output, zero, ty });
    entry.finish()
}

/// `expected` edits the output, which starts as the data reversed.
fn check(body: impl Fn(&mut Builder, &Operands), expected: impl Fn(&Inputs<Vec<u64>, usize>, &mut Vec<u64>)) {
    let widths = |element| [2, 5, 8, 16, if element < Scalar::I32 { 64 } else { 32 }].map(|n| Type::Vector(element, n));
    let types: Vec<_> = Scalar::ALL.into_iter().flat_map(widths).collect();
    let module = module(types.iter().map(|&ty| function(ty, &body)));
    for target in Target::runnable_on_host() {
        let (loaded, mut random) = (load(&module, &target), StdRng::seed_from_u64(1));
        for (entry, &ty) in types.iter().enumerate() {
            let lanes = ty.lanes();
            for (round, count) in [0, lanes, 1, lanes - 1, lanes / 2, 64, 256, 1 << 32].into_iter().enumerate() {
                let density = [0.0, 1.0, 0.2, 0.8].get(round).unwrap_or(&0.5);
                let inputs = Inputs {
                    data: (0..lanes).map(|_| ty.element().wrap(random.random())).collect::<Vec<_>>(),
                    flags: (0..lanes).map(|_| random.random_bool(*density).into()).collect(),
                    indices: (0..lanes).map(|_| random.random_range(0..lanes as u64)).collect(),
                    count,
                };
                let mut output = inputs.data.iter().rev().copied().collect();
                expected(&inputs, &mut output);
                let arguments = vec![
                    tensor(ty.element(), &inputs.data),
                    tensor(Scalar::I1, &inputs.flags),
                    tensor(Scalar::I64, &inputs.indices),
                    index(count as i64),
                ];
                assert_eq!(call(&loaded, entry, arguments).unwrap()[0], output, "{ty} on {target}, round {round}");
            }
        }
    }
}

fn put(b: &mut Builder, o: &Operands, op: Op, operands: &[Value]) {
    let vector = b.op(op, operands, o.ty);
    b.store(o.output, o.zero, vector);
}

/// The mask of the first `count` lanes, and the index at which they are a buffer's last.
fn tail(b: &mut Builder, o: &Operands) -> (Value, Value) {
    let size = b.index(o.ty.lanes() as i64);
    let length = b.min(o.count, size);
    (b.op(Op::FirstLanes, &[o.count], o.ty.with_element(Scalar::I1)), b.sub(size, length))
}

/// Indices at which a disabled lane would fault.
fn wild_indices(b: &mut Builder, o: &Operands) -> Value {
    let far = b.index(1 << 50);
    let far = b.splat(far, o.ty.lanes());
    b.select(o.flags, o.indices, far)
}

#[test]
fn masked_load() {
    check(
        |b, o| put(b, o, Op::Load, &[o.data, o.zero, o.flags]),
        |i, output| *output = i.data.iter().zip(&i.flags).map(|(bits, flag)| bits * flag).collect(),
    );
}

#[test]
fn masked_store() {
    check(
        |b, o| drop(b.inst(Op::Store, &[o.output, o.zero, o.vector, o.flags], &[])),
        |i, output| (0..i.data.len()).filter(|&n| i.flags[n] == 1).for_each(|n| output[n] = i.data[n]),
    );
}

#[test]
fn load_at_the_end_of_a_buffer() {
    check(
        |b, o| {
            let (mask, start) = tail(b, o);
            put(b, o, Op::Load, &[o.data, start, mask]);
        },
        |i, output| {
            *output = i.data[i.data.len().saturating_sub(i.count)..].into();
            output.resize(i.data.len(), 0);
        },
    );
}

#[test]
fn store_at_the_end_of_a_buffer() {
    check(
        |b, o| {
            let (mask, start) = tail(b, o);
            b.inst(Op::Store, &[o.output, start, o.vector, mask], &[]);
        },
        |i, output| {
            let length = i.count.min(i.data.len());
            output[i.data.len() - length..].copy_from_slice(&i.data[..length]);
        },
    );
}

#[test]
fn gather() {
    let at = |i: &Inputs<Vec<u64>, usize>, lane: usize| i.data[i.indices[lane] as usize];
    check(
        |b, o| put(b, o, Op::Load, &[o.data, o.indices]),
        |i, output| *output = (0..i.data.len()).map(|lane| at(i, lane)).collect(),
    );
    check(
        |b, o| {
            let indices = wild_indices(b, o);
            put(b, o, Op::Load, &[o.data, indices, o.flags]);
        },
        |i, output| *output = (0..i.data.len()).map(|lane| at(i, lane) * i.flags[lane]).collect(),
    );
}

#[test]
fn scatter_lets_the_last_lane_win() {
    check(
        |b, o| b.store(o.output, o.indices, o.vector),
        |i, output| (0..i.data.len()).for_each(|n| output[i.indices[n] as usize] = i.data[n]),
    );
    check(
        |b, o| {
            let indices = wild_indices(b, o);
            b.inst(Op::Store, &[o.output, indices, o.vector, o.flags], &[]);
        },
        |i, output| {
            (0..i.data.len()).filter(|&n| i.flags[n] == 1).for_each(|n| output[i.indices[n] as usize] = i.data[n]);
        },
    );
}

#[test]
fn store_of_the_kept_lanes() {
    check(
        |b, o| {
            let (kept, bits) =
                (b.op(Op::Compress, &[o.vector, o.flags], o.ty), b.op(Op::MaskBits, &[o.flags], Type::INDEX));
            let count = b.unary(Unary::Popcount, bits);
            let mask = b.op(Op::FirstLanes, &[count], o.ty.with_element(Scalar::I1));
            b.inst(Op::Store, &[o.output, o.zero, kept, mask], &[]);
        },
        |i, output| {
            (0..i.data.len()).filter(|&n| i.flags[n] == 1).enumerate().for_each(|(to, n)| output[to] = i.data[n])
        },
    );
}

/// The mask is flipped `count % 4` times by a loop, and then given to a task.
#[test]
fn masks_pass_through_loops_and_tasks() {
    check(
        |b, o| {
            let (one, three, set) = (b.index(1), b.index(3), b.bool(true));
            let (flips, all) = (b.and(o.count, three), b.splat(set, o.ty.lanes()));
            let flip = |b: &mut Builder, _, mask: &[Value]| Values::from([b.binary(Binary::Xor, mask[0], all)]);
            let mask = b.for_loop(o.zero, flips, &[o.flags], flip)[0];
            b.with_region(Op::Parallel, &[one], |b, _| b.inst(Op::Store, &[o.output, o.zero, o.vector, mask], &[]));
        },
        |i, output| (0..i.data.len()).filter(|&n| i.flags[n] != i.count as u64 % 2).for_each(|n| output[n] = i.data[n]),
    );
}

#[test]
fn a_carried_mask_stays_in_vector_registers() {
    let body = |b: &mut Builder, o: &Operands| {
        let all = b.for_loop(o.zero, o.count, &[o.flags], |b, index, mask| {
            let more = b.op(Op::Load, &[o.data, index], o.ty);
            Values::from([b.and(mask[0], more)])
        });
        b.store(o.output, o.zero, all[0]);
    };
    let assembly = text(&module([function(Type::Vector(Scalar::I1, 64), body)]), "x86-64-v3", Format::Assembly);
    assert!(assembly.contains("vpand") && !assembly.contains("vpinsrb"), "{assembly}");
}

#[test]
fn compress() {
    check(
        |b, o| put(b, o, Op::Compress, &[o.vector, o.flags]),
        |i, output| {
            *output = (0..i.data.len()).filter(|&n| i.flags[n] == 1).map(|n| i.data[n]).collect();
            output.resize(i.data.len(), 0);
        },
    );
}

/// Splats the lane whose number is the mask's bits, modulo the width, over the lanes from `count` on.
#[test]
fn mask_bits_lanes_and_iota() {
    check(
        |b, o| {
            let (bits, size) = (b.op(Op::MaskBits, &[o.flags], Type::INDEX), b.index(o.ty.lanes() as i64 - 1));
            let lane = b.binary(Binary::RemU, bits, size);
            let element = b.op(Op::Lane, &[o.vector, lane], o.ty.element().into());
            let (splat, counts) = (b.splat(element, o.ty.lanes()), b.splat(o.count, o.ty.lanes()));
            let iota = b.op(Op::Iota, &[], o.ty.with_element(Scalar::I64));
            let is_early = b.compare(Predicate::LtS, iota, counts);
            put(b, o, Op::Select, &[is_early, o.vector, splat]);
        },
        |i, output| {
            let bits = i.flags.iter().rev().fold(0, |bits, flag| bits << 1 | flag) as usize;
            *output =
                (0..i.data.len()).map(|n| i.data[if n < i.count { n } else { bits % (i.data.len() - 1) }]).collect();
        },
    );
}

#[test]
fn wide_targets_do_not_branch_on_lanes() {
    let body = |b: &mut Builder, o: &Operands| {
        let gathered = b.op(Op::Load, &[o.data, o.indices, o.flags], o.ty);
        put(b, o, Op::Compress, &[gathered, o.flags]);
    };
    let module = module([function(Type::Vector(Scalar::F32, 16), body)]);
    for (target, instructions) in [("x86-64-v3", ["vgather", "vperm"]), ("x86-64-v4", ["vgather", "vcompressps\t%zmm"])]
    {
        let assembly = text(&module, target, Format::Assembly);
        assert!(instructions.iter().all(|instruction| assembly.contains(instruction)), "{assembly}");
        assert!(assembly.matches("\tj").count() <= 2, "only the allocation is tested:\n{assembly}");
    }
}

#[test]
fn a_store_of_the_first_lanes_branches_once_for_each_bit_of_their_count_at_most() {
    let body = |b: &mut Builder, o: &Operands| {
        let (mask, start) = tail(b, o);
        b.inst(Op::Store, &[o.output, start, o.vector, mask], &[]);
    };
    let module = module([function(Type::Vector(Scalar::F32, 16), body)]);
    let branches = |target| text(&module, target, Format::LlvmIr).matches("br i1 ").count();
    assert_eq!(branches("x86-64-v4"), 1, "only the allocation is tested");
    assert_eq!(branches("x86-64-v3"), 1 + 16_u32.bit_width() as usize);
    assert!(text(&module, "x86-64-v4", Format::Assembly).contains("bzhi"));
    assert!(!text(&module, "x86-64-v3", Format::Assembly).contains("vmaskmov"));
}
