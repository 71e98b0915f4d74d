import pickle

import isobit.backend
import numpy as np
import onnx
import onnx.parser
import pytest
from onnx import helper, numpy_helper

import isobit

MODEL = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 20]>
    g (float[n,2] x, float[n,2] y) => (float[n,2] total, float[n,2] gap) { total = Add(x, y) gap = Sub(x, y) }""")
X, Y = np.array([[5, 7]], np.float32), np.array([[1, 2]], np.float32)


def test_inputs_by_name():
    module = isobit.compile(MODEL)
    for results in [module(X, Y), module(X, y=Y), module(y=Y, x=X), pickle.loads(pickle.dumps(module))(y=Y, x=X)]:
        assert [result.tolist() for result in results] == [[[6, 9]], [[4, 5]]]
    for positional, named in [((), {"x": X}), ((X,), {"x": X}), ((X, Y), {"z": X})]:
        with pytest.raises(isobit.RunError, match="the inputs left to give by name are"):
            module(*positional, **named)
    with pytest.raises(isobit.RunError, match="the size `n` is 1 in axis 0 of input 0"):
        module(X, Y[:0])


def test_inference_session():
    session = isobit.InferenceSession(MODEL.SerializeToString(), isobit.SessionOptions(1), ["CPUExecutionProvider"])
    assert session.get_inputs()[1] == isobit.NodeArg("y", "tensor(float)", ["n", 2])
    assert [output.name for output in session.get_outputs()] == ["total", "gap"]
    assert [result.tolist() for result in session.run(["gap"], {"x": X, "y": Y})] == [[[4, 5]]]
    assert len(session.run(None, {"x": X, "y": Y})) == 2
    with pytest.raises(isobit.RunError, match="no outputs"):
        session.run(["other"], {"x": X, "y": Y})
    with pytest.raises(isobit.CompileError, match="CPU only"):
        isobit.InferenceSession(MODEL, providers=["CUDAExecutionProvider"])


def test_backend():
    assert isobit.backend.is_compatible(MODEL) and not isobit.backend.supports_device("CUDA")
    assert isobit.backend.run_model(MODEL, [X, Y])["gap"].tolist() == [[4, 5]]
    assert isobit.backend.run_node(helper.make_node("Mul", ["a", "a"], ["b"]), [X, X])[0].tolist() == [[25, 49]]


def test_seeds():
    model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 20]>
        g (float[n] x) => (float[n] y) { y = RandomUniformLike(x) }""")
    module, x = isobit.compile(model), np.zeros(8, np.float32)
    engines = [module, module, module.with_seed(1), module.with_seed(1).interpreter()]
    draws = [engine(x)[0].tobytes() for engine in engines]
    assert len(set(draws)) == 3 and draws[2] == draws[3]


def test_the_cache_sees_a_change_in_external_weights(tmp_path):
    for weight in [2, 3]:
        model = onnx.parser.parse_model("""<ir_version: 10, opset_import: ["": 20]>
            g (float[512] x) => (float[512] y) { y = Mul(x, w) }""")
        model.graph.initializer.append(numpy_helper.from_array(np.arange(512, dtype=np.float32) * weight, "w"))
        (tmp_path / "weights").unlink(missing_ok=True)
        onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, location="weights")
        assert isobit.compile(tmp_path / "model.onnx")(np.ones(512, np.float32))[0][5] == 5 * weight
