"""From a config and a checkpoint to a calibrated model folder."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from mmengine import Config, DefaultScope
from mmengine.runner.checkpoint import CheckpointLoader
from mmpose.registry import DATASETS
from safetensors.torch import load_file

import cjl_mm.plugin  # noqa: F401
from cjl_mm import __version__
from cjl_mm.anatomy import load_schema
from cjl_mm.engine import follow_checkpoint, require_trained_radius, state_of, unmatched_parameters
from cjl_mm.exceptions import ModelError
from cjl_mm.export._int8 import quantise
from cjl_mm.export._onnx import save_graph, save_weights
from cjl_mm.export._self_check import exported_steps, require_same_results
from cjl_mm.export._validation_fit import calibrated, example_inputs
from cjl_mm.inference import Locator, OnnxRuntime
from cjl_mm.io import (
    FIRST_STAGE_FILE,
    REFINER_FILE,
    WEIGHTS_FILE,
    Manifest,
    sha256_of,
    write_manifest,
)
from cjl_mm.models import FirstStageGraph, RefinerGraph, build_model, to_plain


def export(
    cfg: Config, checkpoint: str | Path, out: Path, calibrate: bool = True, int8: bool = False
) -> Manifest:
    """Write the model folder ``out``, calibrated on the config's validation films if it has any.

    The folder's results are first compared with the torch model's. A config that a folder cannot
    reproduce is refused. ``int8`` then trades a little exactness for speed: it quantises the
    stages that are CNNs, on validation films too, and has large films halved first.
    """
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise ModelError(f"{out}: exists and is not empty; choose another --out, or remove it")
    stored = CheckpointLoader.load_checkpoint(str(checkpoint), "cpu")
    follow_checkpoint(cfg, meta := stored.get("meta", {}))
    view, pack = exported_steps(cfg)
    schema = load_schema(cfg.test_dataloader.dataset.schema)
    model = build_model(cfg.model, schema)
    if unmatched := unmatched_parameters(model, stored):
        raise ModelError(
            f"{checkpoint}: does not fit {unmatched[0]}; use the config that trained it"
        )
    require_trained_radius(model, meta, view.input_size)
    model.load_state_dict(state_of(stored))
    validation = _validation_samples(cfg) if calibrate and cfg.get("val_dataloader") else []
    if int8 and not (validation and getattr(model, "refinement", None)):
        raise ModelError(f"{cfg.filename}: --int8 needs a second stage and validation films")

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as temporary:
        folder = Path(temporary, "model")
        manifest = Manifest(
            name=Path(cfg.filename).stem,
            schema=schema,
            input_size=tuple(view.input_size),
            channels=pack.get("channels", 1),
            architecture=to_plain(cfg.model),
            refinement=getattr(model, "refinement", None),
            provenance=dict(
                cjl_mm=__version__,
                torch=str(torch.__version__),
                steps=meta.get("iter"),
                resized=cfg.get("resized", False),
            ),
        )
        manifest = _write_networks(model, manifest, folder)
        locator = Locator(manifest, OnnxRuntime(folder, manifest))
        model.load_state_dict(load_file(folder / WEIGHTS_FILE))  # rounded to fp16, as the graphs'
        require_same_results(cfg, model, locator)
        if int8:
            manifest = _made_faster(locator, validation, folder)
            locator = Locator(manifest, OnnxRuntime(folder, manifest))
        if validation:
            manifest = calibrated(locator, validation)
            write_manifest(folder, manifest)
        if out.exists():
            out.rmdir()
        folder.rename(out)
    return manifest


def _write_networks(model: Any, manifest: Manifest, folder: Path) -> Manifest:
    first_stage = FirstStageGraph(model)
    weights = folder / WEIGHTS_FILE
    save_weights(model, weights)
    view = torch.zeros(1, manifest.channels, *manifest.input_size[::-1])
    save_graph(first_stage, view, folder / FIRST_STAGE_FILE, weights)
    if manifest.refinement:
        side = manifest.refinement.patch_size
        patches = torch.zeros(len(manifest.schema), side, side)
        save_graph(RefinerGraph(model), patches, folder / REFINER_FILE, weights)
    name = f"{manifest.name}-{sha256_of(weights)[:8]}"
    manifest = replace(manifest, name=name, tells_seen=first_stage.tells_seen)
    write_manifest(folder, manifest)
    return manifest


def _made_faster(locator: Locator, validation: list[dict[str, Any]], folder: Path) -> Manifest:
    manifest = locator.manifest
    views, patches = example_inputs(locator, validation)
    quantise(folder / REFINER_FILE, patches)
    # A transformer's sums span too wide a range for 8 bits.
    if manifest.architecture["first_stage"]["backbone"]["type"] == "TimmCNN":
        quantise(folder / FIRST_STAGE_FILE, views)
    return replace(manifest, halves_films=True, provenance=dict(manifest.provenance, int8=True))


def _validation_samples(cfg: Config) -> list[dict[str, Any]]:
    with DefaultScope.overwrite_default_scope("mmpose"):
        dataset = DATASETS.build(cfg.val_dataloader.dataset)
    return [dataset.get_data_info(index) for index in range(len(dataset))]
