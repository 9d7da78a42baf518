"""Quantise a stage's convolutions to 8 bits, in which a CPU runs them faster."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from cjl_mm.export._shared_weights import share_weights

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
