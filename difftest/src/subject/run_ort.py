"""Runs the calls of a JSON request in ONNX Runtime.

A call leaves `STEM.outputN.npy` files, a `STEM.error` or a `STEM.skipped`. Without a model file, the request's text
has to be laid out as the generator writes it: one `torch.operator` a line.
"""

import functools
import itertools
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

DTYPES = {"i1": "bool", "si32": "int32", "si64": "int64", "f32": "float32"}
SERIALS = itertools.count()
NAME = r"%v\d+"
TYPE = r"!torch.vtensor<\[(.*?)\],(\w+)>"


def declare(names: str, types: str) -> list[onnx.ValueInfoProto]:
    return [
        helper.make_tensor_value_info(
            name,
            helper.np_dtype_to_tensor_dtype(np.dtype(DTYPES[element])),
            [None if size == "?" else int(size) for size in sizes.split(",") if size],
        )
        for name, (sizes, element) in zip(re.findall(NAME, names), re.findall(TYPE, types), strict=True)
    ]


def attribute(text: str) -> Any:
    if dense := re.match(r"dense<(.*)> : tensor<(?:\d+x)*(\w+)>", text):
        return numpy_helper.from_array(np.array(json.loads(dense[1]), DTYPES[dense[2]]))
    return json.loads(text.replace(" : si64", ""))


def graph(parameters: str, lines: Iterator[str]) -> onnx.GraphProto:
    """Reads up to the line that closes the block."""
    nodes = []
    for line in lines:
        if line.startswith("^bb0"):
            parameters = line
        elif found := re.match(r'(.*) = torch.operator "onnx.(\w+)"\((.*?)\)(?: \{(.*)\})? : ', line):
            pairs = (entry.rstrip(", ").split(" = ") for entry in (found[4] or "").split("torch.onnx.")[1:])
            attributes = {name: attribute(value) for name, value in pairs}
            for region in {"If": ["else_branch", "then_branch"], "Loop": ["body"]}.get(found[2], []):
                attributes[region] = graph("", lines)
            inputs, outputs = re.findall(NAME, found[3]), re.findall(NAME, found[1])
            nodes.append(helper.make_node(found[2], inputs, outputs, **attributes))
        elif line.startswith(("return", "torch.operator_terminator")):
            next(lines)
            # A graph may not return one value twice, or one that it does not compute.
            results = declare(line, line)
            for result in results:
                nodes.append(helper.make_node("Identity", [result.name], [f"result{next(SERIALS)}"]))
                result.name = nodes[-1].output[0]
            return helper.make_graph(nodes, "graph", declare(parameters, parameters), results)
        else:
            break
    sys.exit("error: ONNX Runtime takes .onnx files and generated programs, and no other text")


def model_of(text: str, function: str) -> bytes:
    header, *lines = text.partition(f"func.func @{function}(")[2].splitlines() or [""]
    body = graph(header.partition(") -> ")[0], map(str.strip, lines))
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
    return bytes(model.SerializeToString())


def main() -> None:
    request = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4

    @functools.cache
    def session_of(function: str) -> Any:
        model = request["model"] or model_of(request["text"], function)
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    for call in request["calls"]:
        try:
            session = session_of(call["function"])
            ports = zip(session.get_inputs(), call["inputs"], strict=True)
            results = session.run(None, {port.name: np.load(path) for port, path in ports})
        except Exception as error:  # noqa: BLE001 - ONNX Runtime's errors have no common base.
            suffix = "skipped" if "NOT_IMPLEMENTED" in str(error) else "error"
            cause = re.sub(r"^.*(Status Message: |\] : \d+ : )", "", str(error).splitlines()[0])
            Path(f"{call['stem']}.{suffix}").write_text(f"{cause}\n{error}", encoding="utf-8")
            continue
        for position, result in enumerate(results):
            np.save(f"{call['stem']}.output{position}.npy", result)


if __name__ == "__main__":
    main()
