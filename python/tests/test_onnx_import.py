"""What the ONNX standard's node tests leave out: files, functions, control flow, run-time axes and random ops."""

import math
import os
import random

import ml_dtypes
import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import isobit

RNG = np.random.default_rng(0)


def model(text, opset=25):
    return onnx.parser.parse_model(f'<ir_version: 12, opset_import: ["": {opset}, "local": 1]> {text}')


def engines(source):
    """A function that calls both engines, which have to agree, and gives their results."""
    native = isobit.compile(model(source) if isinstance(source, str) else source, seed=1)

    def call(*inputs):
        results, references = (engine(*inputs) for engine in (native, native.interpreter()))
        for result, reference in zip(results, references, strict=True):
            assert_same(result, reference)
        return results[0] if len(results) == 1 else results

    return call


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if "float" in actual.dtype.name:
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
        assert ((np.signbit(actual) == np.signbit(expected)) | np.isnan(expected)).all()
    np.testing.assert_array_equal(actual, expected)


def with_external_weights(folder, location, **entries):
    weighted = model("g (float[2] x) => (float[2] y) <float[2] w = {0, 0}> { y = Add(x, w) }")
    weights = weighted.graph.initializer[0]
    del weights.float_data[:]
    weights.data_location = TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        weights.external_data.add(key=key, value=str(value))
    (folder / "model.onnx").write_bytes(weighted.SerializeToString())
    return folder / "model.onnx"


def test_external_data_stays_in_the_folder(tmp_path):
    folder, data = tmp_path / "model", b"x" + np.array([1, 2], np.float32).tobytes()
    (folder / "data").mkdir(parents=True)
    for path in folder / "data/w", tmp_path / "outside":
        path.write_bytes(data)
    (folder / "link").symlink_to(tmp_path / "outside")
    os.mkfifo(folder / "pipe")
    assert engines(with_external_weights(folder, "data/w", offset=1))([10, 20]).tolist() == [11, 22]
    for location in "../outside", tmp_path / "outside", "link", "pipe", "data":
        with pytest.raises(isobit.CompileError, match="is not a file in the model's folder"):
            isobit.interpret(with_external_weights(folder, location, offset=1))
    for entries in {"offset": 10}, {"offset": 2, "length": 8}, {"offset": -1}, {"length": 2**64 - 1, "offset": 1}:
        with pytest.raises(isobit.CompileError, match="is not within the 9 bytes"):
            isobit.interpret(with_external_weights(folder, "data/w", **entries))


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_weights(indices):
    sparse = model("g () => (float[2,3] w) {}")
    values, positions = numpy_helper.from_array(np.float32([7, 8]), "w"), numpy_helper.from_array(np.array(indices))
    sparse.graph.sparse_initializer.append(helper.make_sparse_tensor(values, positions, [2, 3]))
    assert engines(sparse)().tolist() == [[0, 7, 0], [0, 0, 8]]


@pytest.mark.parametrize("name", ["int4", "uint4", "int2", "float4_e2m1fn", "float6_e3m2fn"])
def test_packed_weights(name):
    weights = RNG.integers(-2, 2, (7, 11)).astype(getattr(ml_dtypes, name))
    packed = model("g () => (float[7,11] y) { y = Cast<to = 1>(w) }")
    packed.graph.initializer.append(numpy_helper.from_array(weights, "w"))
    assert_same(engines(packed)(), weights.astype(np.float32))


@pytest.mark.parametrize("code", [10, 16, 17, 18, 19, 20, 23, 27, 28])
def test_small_floats_round_as_numpy_does(code):
    dtype = helper.tensor_dtype_to_np_dtype(code)
    halves = np.arange(1 << 16, dtype=np.uint16).view(np.float16)
    numbers = halves[~np.isnan(halves)].astype(np.float32)[::8]
    x = np.concatenate([numbers, np.nextafter(numbers, np.inf), np.nextafter(numbers, -np.inf)])
    cast = engines(f"g (float[n] x) => (y, z) {{ y = Cast<to = {code}, saturate = 0>(x) z = Cast<to = 1>(y) }}")
    with np.errstate(over="ignore"):
        for result, expected in zip(cast(x), [x.astype(dtype), x.astype(dtype).astype(np.float32)], strict=True):
            assert_same(result, expected)


BLOCK_BYTES = {"q4_0": 18, "q4_1": 20, "q5_0": 22, "q5_1": 24, "q8_0": 34, "q8_1": 36, "iq4_nl": 18, "mxfp4": 17}
LARGE_BLOCK_BYTES = {"q2_k": 84, "q3_k": 110, "q4_k": 144, "q5_k": 176, "q6_k": 210, "q8_k": 292, "iq4_xs": 136}


@pytest.mark.parametrize("name", BLOCK_BYTES | LARGE_BLOCK_BYTES)
def test_gguf_blocks(name):
    x = RNG.integers(0, 256, 2 * (LARGE_BLOCK_BYTES.get(name) or 8 * BLOCK_BYTES[name]), np.uint8)
    packed = model(f'g (uint8[n] x) => (y) {{ y = DequantizePacked<format = "gguf:{name}", shape = [2, 256]>(x) }}', 29)
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(engines(packed)(x), ReferenceEvaluator(packed).run(None, {"x": x})[0])


def test_wide_numbers_round_once():
    cast = engines("g (double[n] x, int64[m] i) => (y, z) { y = Cast<to = 10>(x) z = Cast<to = 16>(i) }")
    halves, brains = cast(
        [1 + 2**-11 + 2**-40, 1 + 2**-11], [2**60 + 2**52 + 1, -(2**60) - 2**52, -(2**60) - 2**52 - 1]
    )
    assert halves.tolist() == [1 + 2**-10, 1]
    assert brains.tolist() == [2**60 + 2**53, -(2**60), -(2**60) - 2**53]


def test_functions_take_attributes_and_leave_inputs_out():
    call = engines("""g (float[n] x) => (y, z) { y = local.twice<slope = 0.5>(x) z = local.leak(x) }
        <domain: "local", opset_import: ["": 25]>
        leak<alpha: float = 0.25>(x, low) => (y) { t = LeakyRelu<alpha: float = @alpha>(x) y = Clip(t, low) }
        <domain: "local", opset_import: ["": 25, "local": 1]>
        twice<slope>(x) => (y) { t = local.leak<alpha: float = @slope>(x) y = local.leak<alpha: float = @slope>(t) }""")
    assert [result.tolist() for result in call([-16, 3])] == [[-4, 3], [-4, 3]]


def test_nodes_need_not_be_sorted():
    assert engines("g (float[n] x) => (y) { y = Neg(t) t = Add(x, x) }")([2]).tolist() == [-4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("g (float[n] x) => (y) { t = StringConcat(x, x) u = local.f(t) y = Nope(u) }", "Nope, StringConcat, local.f"),
        ("g (string[n] x) => (y) { y = Identity(x) }", 'input "x" is a tensor of strings'),
        ("g (float[] x) => (y) { y = Neg(x) }", "has no declared rank"),
        ("g (float[n] x) => (y) { y = Relu<alpha = 1.0>(x) }", 'Relu: attribute "alpha" is not supported'),
        ("g (float[n] x, int64[m] s) => (y) { y = Reshape(x, s) }", "is not known before the model runs"),
        ("g (float[n] x) => (y) { y = Neg(t) t = Neg(y) }", "nothing before this defines"),
        ('g (float[n] x) => (y) { y = local.f(x) } <domain: "local"> f (x) => (y) { y = local.f(x) }', "nest more"),
    ],
)
def test_refusals(text, message):
    with pytest.raises(isobit.CompileError, match=message):
        isobit.interpret(model(text))


def test_functions_cannot_explode():
    head = '<domain: "local", opset_import: ["": 25, "local": 1]>'
    doubling = "".join(f"{head} f{n} (x) => (y) {{ t = local.f{n + 1}(x) y = local.f{n + 1}(t) }}" for n in range(30))
    text = f"g (float[a,b] x) => (y) {{ y = local.f0(x) }} {doubling} {head} f30 (x) => (y) {{ y = Softmax(x) }}"
    with pytest.raises(isobit.CompileError, match=r"expands to more than \d+ instructions"):
        isobit.interpret(model(text))


def test_axes_given_at_run_time():
    call = engines("""g (int64[a,b,c] x, int64[2] axes, int64[1] one) => (sums, lifted, sliced, padded)
        <int64[2] starts = {1, -1}, int64[2] ends = {9, 0}, int64[2] steps = {1, -1}, int64[2] pads = {1, 2}> {
            sums = ReduceSum<keepdims = 0>(x, axes)
            lifted = Unsqueeze(x, axes)
            sliced = Slice(x, starts, ends, axes, steps)
            padded = Pad(x, pads, , one)
        }""")
    for shape in (2, 3, 4), (3, 1, 2), (2, 0, 1):
        x = RNG.integers(-(2**60), 2**60, shape)
        for first, second in (0, 1), (2, 0), (-1, 1):
            spans, pads = [slice(None)] * 3, [(0, 0)] * 3
            spans[first], spans[second], pads[first] = slice(1, 9), slice(-1, 0, -1), (1, 2)
            expected = x.sum((first, second)), np.expand_dims(x, (first, second)), x[tuple(spans)], np.pad(x, pads)
            for result, wanted in zip(call(x, [first, second], [first]), expected, strict=True):
                assert_same(result, wanted)
    with pytest.raises(isobit.RunError, match="axis 2 is given twice"):
        call(x, [2, -1], [0])


def test_a_loop_grows_a_state_and_a_sequence():
    call = engines("""g (int64[n] x, int64 trips) => (grown, sums, joined, int64 count) {
        none = SequenceEmpty<dtype = 7>()
        grown, all, sums = Loop(trips, , x, none) <body = step (i, go, state, seen) => (go, next, more, sum) {
            next = Concat<axis = 0>(state, x)
            more = SequenceInsert(seen, state)
            sum = ReduceSum(next)
        }>
        last = SequenceInsert(all, x)
        joined = ConcatFromSequence<axis = 0>(last)
        count = SequenceLength(all)
    }""")
    assert [result.tolist() for result in call([1, 2], 2)] == [[1, 2] * 3, [[6], [9]], [1, 2] * 4, 2]
    assert [result.shape for result in call([1, 2], 0)] == [(2,), (0, 1), (2,), ()]


def test_sequences_of_run_time_length():
    call = engines("""g (float[n,m] x, int64[k] lengths, int64 at) => (item, joined) {
        parts = SplitToSequence<axis = 1>(x, lengths)
        negated = SequenceMap(parts) <body = each (part) => (out) { out = Neg(part) }>
        item = SequenceAt(parts, at)
        fewer = SequenceErase(negated, at)
        swapped = SequenceInsert(fewer, item, at)
        joined = ConcatFromSequence<axis = 1>(swapped)
    }""")
    item, joined = call([[1, 2, 3, 4], [5, 6, 7, 8]], [1, 2, 0, 1], 1)
    assert (item.tolist(), joined.tolist()) == ([[2, 3], [6, 7]], [[-1, 2, 3, -4], [-5, 6, 7, -8]])
    with pytest.raises(isobit.RunError, match="index 2 is out of range"):
        call([[1, 2]], [1, 1], 2)


def test_branches_that_differ_in_rank():
    squeezed = """size = Shape<start = 1>(x) is_one = Equal(size, one)
        t = If(is_one) <then_branch = a () => (s) { s = Squeeze(x, one) }, else_branch = b () => (s) { s = Neg(x) }>"""
    agreeing = engines(f"g (float[n,m] x) => (y) <int64[1] one = {{1}}> {{ {squeezed} y = Flatten(t) }}")
    assert (agreeing([[1], [2]]).tolist(), agreeing([[1, 2]]).tolist()) == ([[1], [2]], [[-1, -2]])
    declared = engines(f"g (float[n,m] x) => (float[n] t) <int64[1] one = {{1}}> {{ {squeezed} }}")
    assert declared([[1], [2]]).tolist() == [1, 2]
    with pytest.raises(isobit.RunError, match="does not have the declared rank"):
        declared([[1, 2]])


def test_sizes_stay_symbolic_through_reshapes():
    reshaped = model("""g (float[batch,past,8] cache, float[batch,new,8] x) => (y)
        <int64[1] open = {-1}, int64[1] four = {4}, int64[1] two = {2}> {
            all = Concat<axis = 1>(cache, x)
            total = Shape<start = 1, end = 2>(all)
            split = Concat<axis = 0>(open, total, four)
            rows = Reshape(all, split)
            joined = Concat<axis = 0>(open, two, total, four)
            y = Reshape(rows, joined)
        }""")
    assert isobit.InferenceSession(reshaped).get_outputs()[0].shape == ["batch", 2, None, 4]


@pytest.mark.parametrize("length", [1, 2, 12, 17, 60, 256])
def test_fourier_transforms_of_any_length(length):
    x = RNG.standard_normal((2, length, 2))
    expected = np.fft.fft(x[..., 0] + 1j * x[..., 1])
    result = engines("g (double[b,n,2] x) => (y) { y = DFT(x) }")(x)
    np.testing.assert_allclose(result[..., 0] + 1j * result[..., 1], expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("node", "distribution"),
    [
        ("RandomUniformLike<low = -1.0, high = 3.0>(x)", lambda y: (y + 1) / 4),
        ("RandomUniformLike<dtype = 11>(x)", lambda y: y),
        ("RandomNormalLike<mean = 1.0, scale = 2.0>(x)", np.vectorize(lambda y: math.erfc((1 - y) / 2 / 2**0.5) / 2)),
    ],
)
def test_continuous_distributions(node, distribution):
    """By the Kolmogorov-Smirnov test, at the 0.1% level. Two nodes, and neighbouring elements, are uncorrelated."""
    count = 20_000
    first, second = engines(f"g (float[n] x) => (y, z) {{ y = {node} z = {node} }}")(np.zeros(count, np.float32))
    assert abs(np.sort(distribution(first)) - np.linspace(0, 1, count)).max() < 1.95 / count**0.5
    for pair in (first, second), (first[1:], first[:-1]):
        assert abs(np.corrcoef(*pair)[0, 1]) < 3.3 / count**0.5


@pytest.mark.parametrize(("rows", "draws"), [(20_000, 1), (4, 5_000)])
def test_multinomial(rows, draws):
    """By the chi-squared test, at the 0.1% level."""
    logits = np.tile(np.float32([-np.inf, 50, 50 + math.log(3), -np.inf, 50 + math.log(6), -np.inf]), (rows, 1))
    drawn = engines(f"g (float[n,c] x) => (y) {{ y = Multinomial<sample_size = {draws}>(x) }}")(logits)
    counts, expected = np.bincount(drawn.ravel(), minlength=6), np.array([2_000, 6_000, 12_000])
    assert not counts[[0, 3, 5]].any() and ((counts[[1, 2, 4]] - expected) ** 2 / expected).sum() < 13.8


def test_bernoulli_and_dropout():
    call = engines("""g (float[n] x, bool train) => (coins, y, mask) <float ratio = {0.75}> {
        coins = Bernoulli(x) y, mask = Dropout(x, ratio, train) }""")
    x = np.full(20_000, 0.25, np.float32)
    coins, y, mask = call(x, True)
    assert abs(coins.mean() - 0.25) < 0.01 and abs(mask.mean() - 0.25) < 0.01 and (y == mask).all()
    assert_same(call(x, False)[1], x)


def test_a_random_op_in_a_loop_draws_anew():
    draws = engines("""g (int64 trips) => (all) {
        all = Loop(trips, ) <body = step (i, go) => (go, y) { y = RandomUniform<shape = [2], seed = 3.0>() }> }""")(50)
    assert len(np.unique(draws)) == 100


def test_damaged_files_are_refused_or_read():
    whole = model("""g (float[n,2,h,w] x, int64[2] axes) => (y) <float[2,1,1,2] k = {1, 2, 3, 4}, int64[1] i = {1}> {
        c = Conv<group = 2, pads = [0, 1, 0, 1], strides = [1, 2]>(x, k)
        t = Transpose<perm = [0, 2, 1, 3]>(c)
        v, p = TopK<axis = 2>(t, i)
        s = Scan(v) <num_scan_inputs = 1, body = b (row) => (out) { out = Softmax<axis = 1>(row) }>
        y = ReduceMean<keepdims = 0>(s, axes)
    }""").SerializeToString()
    dice, refused = random.Random(0), 0
    for _ in range(1000):
        damaged = bytearray(whole)
        damaged[dice.randrange(len(whole))] = dice.choice([0, 1, 2, 3, 7, 127, dice.randrange(256)])
        try:
            isobit.interpret(bytes(damaged))
        except isobit.CompileError as error:
            assert "bug in isobit" not in str(error)
            refused += 1
    assert 300 < refused < 1000


def weighted(text, **weights):
    source = model(text)
    source.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return source


def test_weights_are_worked_out_at_compile_time(run, tmp_path):
    packed, scales = RNG.integers(-99, 99, (300, 200), np.int8), RNG.integers(1, 4, 200).astype(np.float32) / 4
    text = "g (float[n,300] x) => (y) { w = DequantizeLinear(packed, scales) y = MatMul(x, w) }"
    source, x = weighted(text, packed=packed, scales=scales), RNG.integers(-3, 3, (2, 300)).astype(np.float32)
    assert_same(engines(source)(x), x @ (packed * scales))
    onnx.save(source, tmp_path / "model.onnx")
    assert run("isobit", "opt", tmp_path / "model.onnx", "--fold-constants").count("isobit.generate") == 1


def test_a_failing_constant_fails_in_the_call():
    text = "g (float[n] x) => (y) { w = Gather(table, ids) v = Exp(w) y = Add(x, v) }"
    module = isobit.compile(weighted(text, table=RNG.random(90_000, np.float32), ids=np.arange(1, 90_001)))
    with pytest.raises(isobit.RunError, match="90000"):
        module(np.ones(90_000, np.float32))
