#!/usr/bin/env python
"""Write the frozen network from whose features `cjl adapt` learns landmarks.

It is the first two stages of the ResNet-18 in the refiner of release 0.2's research model, which is
the folder cjl_mm/assets/model of that release. The weights are rounded to 8 bits, so that every
model folder with learned landmarks can hold its own copy. Another refiner gives other features,
with which benchmarks/few_films.py has not been run.
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from cjl_mm.io import WEIGHTS_FILE
from cjl_mm.resources import FEATURES_NETWORK

_PREFIX = "refiner.backbone.model."


class Graph:
    """The nodes and constants of an ONNX graph, as it is built from a ResNet's tensors."""

    def __init__(self, tensors: dict[str, np.ndarray]) -> None:
        self.tensors = tensors
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, kind: str, *inputs: str, **attributes: object) -> str:
        name = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], name, None, None, **attributes))  # type: ignore[arg-type]
        return name

    def constant(self, values: np.ndarray) -> str:
        self.constants.append(numpy_helper.from_array(values, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def convolution(self, source: str, name: str, norm: str, stride: int = 1) -> str:
        """Add a convolution, with its batch norm folded in."""
        kernels, gain, bias, mean, variance = (
            self.tensors[_PREFIX + key].astype(np.float32)
            for key in (
                f"{name}.weight",
                *(f"{norm}.{it}" for it in ("weight", "bias", "running_mean", "running_var")),
            )
        )
        gain = gain / np.sqrt(variance + 1e-5)
        steps = np.abs(kernels).max(axis=(1, 2, 3), keepdims=True).clip(1e-12) / 127
        rounded = self.constant(np.round(kernels / steps).astype(np.int8))
        weights = self.node(
            "Mul",
            self.node("Cast", rounded, to=TensorProto.FLOAT),
            self.constant(steps * gain[:, None, None, None]),
        )
        shift, pads = self.constant(bias - gain * mean), [kernels.shape[-1] // 2] * 4
        return self.node("Conv", source, weights, shift, strides=[stride] * 2, pads=pads)

    def block(self, source: str, name: str, stride: int) -> str:
        inner = self.node("Relu", self.convolution(source, f"{name}.conv1", f"{name}.bn1", stride))
        inner = self.convolution(inner, f"{name}.conv2", f"{name}.bn2")
        if stride > 1:
            source = self.convolution(source, f"{name}.downsample.0", f"{name}.downsample.1", 2)
        return self.node("Relu", self.node("Add", inner, source))


def feature_network(model: Path) -> onnx.ModelProto:
    """Return the graph from a (1, 1, H, W) view to (1, h, w, C) maps of strides 4 and 8."""
    graph, stages = Graph(load_file(model / WEIGHTS_FILE)), []
    last = graph.node("Relu", graph.convolution("input", "conv1", "bn1", 2))
    last = graph.node("MaxPool", last, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for stage, stride in ((1, 1), (2, 2)):
        last = graph.block(graph.block(last, f"layer{stage}.0", stride), f"layer{stage}.1", 1)
        stages.append(graph.node("Transpose", last, perm=[0, 2, 3, 1]))
    view = helper.make_tensor_value_info("input", TensorProto.FLOAT, [1, 1, "height", "width"])
    maps = [helper.make_tensor_value_info(it, TensorProto.FLOAT, [None] * 4) for it in stages]
    whole = helper.make_graph(graph.nodes, "features", [view], maps, graph.constants)
    return helper.make_model(whole, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a model folder whose refiner is a ResNet-18")
    parser.add_argument("--out", type=Path, default=FEATURES_NETWORK)
    args = parser.parse_args()
    onnx.save(feature_network(args.model), args.out)
