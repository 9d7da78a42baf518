"""Let a quantised graph derive its kernels from the weights file, so that a folder holds each once.

ONNX Runtime computes them when it loads the graph, so they cost nothing on a film.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def share_weights(path: Path, original: onnx.ModelProto) -> None:
    """Rewrite a quantised graph, given the graph before, which points into the weights file."""
    model = onnx.load(path)
    graph = model.graph
    own, kernels = _stored_kernels(graph), _stored_kernels(original.graph)
    for name, integers in own.items():
        if integers.data_type != TensorProto.INT8:
            continue
        source = TensorProto()
        source.CopyFrom(kernels[name])  # reading a tensor would pull its data into it
        factors = _factors(numpy_helper.to_array(source, str(path.parent)), integers)
        if factors is None:
            continue
        stem = integers.name
        graph.initializer.remove(integers)
        graph.initializer.extend([kernels[name], numpy_helper.from_array(factors, f"{stem}/by")])
        steps = [
            helper.make_node("Cast", [source.name], [f"{stem}/wide"], to=TensorProto.FLOAT),
            helper.make_node("Mul", [f"{stem}/wide", f"{stem}/by"], [f"{stem}/scaled"]),
            helper.make_node("Round", [f"{stem}/scaled"], [f"{stem}/whole"]),
            helper.make_node("Cast", [f"{stem}/whole"], [stem], to=TensorProto.INT8),
        ]
        for step in reversed(steps):
            graph.node.insert(0, step)
    onnx.save(model, path)


def _stored_kernels(graph: onnx.GraphProto) -> dict[str, TensorProto]:
    """Return the tensor that each convolution casts or dequantises to its kernel, by its name."""
    tensors = {tensor.name: tensor for tensor in graph.initializer}
    sources = {node.output[0]: tensors.get(node.input[0]) for node in graph.node if node.input}
    convolutions = (node for node in graph.node if node.op_type == "Conv")
    return {it.name: tensor for it in convolutions if (tensor := sources.get(it.input[1]))}


def _factors(kernel: np.ndarray, quantised: TensorProto) -> np.ndarray | None:
    """Return the factor for each output channel that rounds a kernel to its integers, if any."""
    weights = kernel.reshape(len(kernel), -1).astype(np.float32)
    integers = numpy_helper.to_array(quantised).reshape(weights.shape)
    largest = np.arange(len(weights)), np.abs(weights).argmax(axis=1)
    factors = integers[largest] / np.where(weights[largest] == 0, 1, weights[largest])
    # A weight midway between two integers may round either way.
    fits = np.abs(weights * factors[:, None] - integers).max() < 0.501
    return factors.reshape(-1, 1, 1, 1) if fits else None
