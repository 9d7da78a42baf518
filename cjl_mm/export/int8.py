"""Quantise a graph to 8 bits, with kernels that derive from the folder's one weights file.

ONNX Runtime computes the kernels when it loads the graph, so they cost nothing on a film.
"""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

_BACKBONE = ".backbone."
_OPERATORS = ["Conv", "Add", "Relu", "MaxPool"]


class _Examples(CalibrationDataReader):
    def __init__(self, batches: Iterable[np.ndarray]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"input": batch} for batch in self._batches), None)


def quantise(path: Path, examples: Iterable[np.ndarray]) -> None:
    """Rewrite the graph of a stage with a CNN, given inputs that show its activations' range."""
    original = onnx.load(path, load_external_data=False)
    with tempfile.TemporaryDirectory() as scratch:
        folded = _fold_constants(path, Path(scratch, path.name))
        logging.disable(logging.WARNING)  # the quantiser advises the folding that was just done
        try:
            quantize_static(
                folded,
                path,
                _Examples(examples),
                op_types_to_quantize=_OPERATORS,
                nodes_to_quantize=_nodes_to_quantise(list(original.graph.node)),
                per_channel=True,
                activation_type=QuantType.QUInt8,
                # With full 8-bit weights, sums overflow on a CPU without VNNI.
                reduce_range=True,
                # The films' mean range, as one extreme film would coarsen the steps for all.
                extra_options=dict(CalibMovingAverage=True),
            )
        finally:
            logging.disable(logging.NOTSET)
    share_weights(path, original)


def _nodes_to_quantise(nodes: list[onnx.NodeProto]) -> list[str]:
    """Name the backbone's nodes, and the later convolutions up to the last that is normalised.

    The read-out stays in fp32, as it sets the precision. So does the stem: on one channel it is
    slower in 8 bits, and a view with a white page or a bright border would lose its faint skin.
    """
    convolutions = {index: it for index, it in enumerate(nodes) if it.op_type == "Conv"}
    start = list(convolutions)[1]
    neck = next(index for index, it in convolutions.items() if _BACKBONE not in it.input[1])
    # A convolution has no bias, its third input, where a normalisation follows.
    last = max((index for index, it in convolutions.items() if len(it.input) == 2), default=0)
    backbone = [it.name for it in nodes[start:neck] if it.op_type in _OPERATORS]
    return backbone + [it.name for index, it in convolutions.items() if neck <= index <= last]


def _fold_constants(path: Path, out: Path) -> Path:
    """Write a graph with its weights inside, and each normalisation joined to its convolution."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(out)
    options.log_severity_level = 3
    onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return out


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
