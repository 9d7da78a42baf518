"""Quantise a refiner's backbone to 8 bits, in which a CPU runs it faster."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

_BACKBONE = "model.refiner.backbone."
_OPERATORS = ["Conv", "Add", "Relu", "MaxPool"]


class _Examples(CalibrationDataReader):
    def __init__(self, batches: Iterable[np.ndarray]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({"input": batch} for batch in self._batches), None)


def quantise_refiner(path: Path, examples: Iterable[np.ndarray]) -> None:
    """Rewrite a refiner's graph, given (K, P, P) patches that show the range of its activations.

    The new graph holds its own weights. The decoder stays in fp32, as it sets the precision.
    """
    nodes = list(onnx.load(path, load_external_data=False).graph.node)
    decoder = {node.name for node in nodes[_end_of_backbone(nodes) :]}
    with tempfile.TemporaryDirectory() as scratch:
        folded = _fold_constants(path, Path(scratch, path.name))
        logging.disable(logging.WARNING)  # the quantiser advises the folding that was just done
        try:
            quantize_static(
                folded,
                path,
                _Examples(examples),
                op_types_to_quantize=_OPERATORS,
                nodes_to_exclude=list(decoder),
                per_channel=True,
                activation_type=QuantType.QUInt8,
                # With full 8-bit weights, sums overflow on a CPU without VNNI.
                reduce_range=True,
            )
        finally:
            logging.disable(logging.NOTSET)


def _end_of_backbone(nodes: list[onnx.NodeProto]) -> int:
    """Return the position of the first convolution that is not the backbone's."""
    return next(
        position
        for position, node in enumerate(nodes)
        if node.op_type == "Conv" and not node.input[1].startswith(_BACKBONE)
    )


def _fold_constants(path: Path, out: Path) -> Path:
    """Write a graph with its weights inside, and each normalisation joined to its convolution."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(out)
    options.log_severity_level = 3
    onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return out
