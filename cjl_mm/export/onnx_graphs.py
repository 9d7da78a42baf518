"""ONNX graphs that hold no weights of their own, but point into a safetensors file."""

import json
import struct
from pathlib import Path
from typing import Any

import onnx
import onnxscript.optimizer
import torch
from onnx import TensorProto, helper
from safetensors.torch import save
from torch import Tensor, nn

from cjl_mm.io import write_atomically

_ONNX_TYPES = {"F16": TensorProto.FLOAT16, "F32": TensorProto.FLOAT}
_WRAPPER_PREFIX = "model."


def save_weights(model: nn.Module, path: Path) -> None:
    """Save a model's tensors in fp16, except any that would overflow it."""

    def compact(tensor: Tensor) -> Tensor:
        fits = tensor.is_floating_point() and bool(tensor.half().isfinite().all())
        return (tensor.half() if fits else tensor).contiguous()

    write_atomically(
        path, save({name: compact(tensor) for name, tensor in model.state_dict().items()})
    )


def save_graph(graph: nn.Module, example: Tensor, path: Path, weights_path: Path) -> None:
    """Export a graph to ONNX. Its ``model`` is the module that was saved to ``weights_path``."""
    program = torch.onnx.export(
        graph.eval(),
        (example,),
        input_names=["input"],
        output_names=["points", "covariances", *["seen"] * getattr(graph, "tells_seen", False)],
        opset_version=21,
        dynamo=True,
        optimize=False,
        verbose=False,
    )
    assert program is not None
    model = program.model_proto
    stored = _locate_tensors(weights_path)

    # While the optimiser runs the weights are inputs, so that it folds none into a copy.
    weights = [weight for weight in model.graph.initializer if weight.name in stored]
    for weight in weights:
        model.graph.input.append(
            helper.make_tensor_value_info(weight.name, weight.data_type, weight.dims)
        )
        model.graph.initializer.remove(weight)
    model = onnxscript.optimizer.optimize(model)
    del model.graph.input[1:]
    for weight in weights:
        model.graph.initializer.append(stored[weight.name])
        cast = helper.make_node(
            "Cast", [stored[weight.name].name], [weight.name], to=weight.data_type
        )
        model.graph.node.insert(0, cast)

    _drop_debug_notes(model)
    write_atomically(path, model.SerializeToString())


def _locate_tensors(path: Path) -> dict[str, TensorProto]:
    """Point into a safetensors file, which is a length, a JSON header and the raw tensors."""
    with path.open("rb") as file:
        (header_size,) = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(header_size))
    tensors = {}
    for name, entry in header.items():
        if entry.get("dtype") in _ONNX_TYPES:
            start, end = entry["data_offsets"]
            tensor = TensorProto(
                name=name, dims=entry["shape"], data_type=_ONNX_TYPES[entry["dtype"]]
            )
            tensor.data_location = TensorProto.EXTERNAL
            where = dict(location=path.name, offset=8 + header_size + start, length=end - start)
            for key, value in where.items():
                tensor.external_data.add(key=key, value=str(value))
            tensors[_WRAPPER_PREFIX + name] = tensor
    return tensors


def _drop_debug_notes(model: onnx.ModelProto) -> None:
    """Remove the exporter's notes, which are most of the file and name this machine's paths."""
    graph = model.graph
    del graph.value_info[:]
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
