#!/usr/bin/env python3
"""Writes large.onnx and 4 GiB of external data into a folder: 64 dense layers of 4096 by 4096."""

import sys
from pathlib import Path

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

WIDTH = 4096
LAYERS = 64


def external(name: str, offset: int) -> TensorProto:
    tensor = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=[WIDTH, WIDTH], data_location=TensorProto.EXTERNAL)
    for key, value in (("location", "large.data"), ("offset", offset), ("length", 4 * WIDTH * WIDTH)):
        tensor.external_data.add(key=key, value=str(value))
    return tensor


def write(folder: Path) -> None:
    random = np.random.default_rng(0)
    nodes: list[NodeProto] = []
    weights: list[TensorProto] = []
    x = "x"
    folder.mkdir(parents=True, exist_ok=True)
    with open(folder / "large.data", "wb") as data:
        for i in range(LAYERS):
            weights.append(external(f"w{i}", data.tell()))
            # This spread keeps the values of all layers near 1.
            data.write(((random.random((WIDTH, WIDTH), np.float32) - 0.5) * (24 / WIDTH) ** 0.5).tobytes())
            weights.append(numpy_helper.from_array((random.random(WIDTH, np.float32) - 0.5) / 10, f"b{i}"))
            y = "y" if i == LAYERS - 1 else f"r{i}"
            nodes.append(helper.make_node("MatMul", [x, f"w{i}"], [f"m{i}"]))
            nodes.append(helper.make_node("Add", [f"m{i}", f"b{i}"], [f"a{i}"]))
            nodes.append(helper.make_node("Relu", [f"a{i}"], [y]))
            x = y
    rows = [helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", WIDTH]) for name in "xy"]
    graph = helper.make_graph(nodes, "large", rows[:1], rows[1:], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (folder / "large.onnx").write_bytes(model.SerializeToString())


if __name__ == "__main__":
    write(Path(sys.argv[1]))
