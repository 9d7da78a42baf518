"""From a checkpoint to a calibrated model folder that gives the torch model's results."""

import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine import Config, DefaultScope
from mmengine.dataset import Compose, pseudo_collate
from mmengine.runner.checkpoint import CheckpointLoader
from mmpose.registry import DATASETS
from safetensors.torch import load_file
from tqdm import tqdm

import cjl_mm.plugin  # noqa: F401
from cjl_mm import __version__
from cjl_mm.anatomy import AverageFilm, Schema, load_schema
from cjl_mm.datasets import LoadFilm, reference_points
from cjl_mm.engine import follow_checkpoint, require_trained_radius, state_of
from cjl_mm.engine.checkpoints import CONFIG_NAME, load_fitting, unmatched_tensors
from cjl_mm.engine.leaks import require_no_leak, trained_films
from cjl_mm.engine.trained_model import require_trained_model, require_trained_schema
from cjl_mm.exceptions import ConfigError, ModelError
from cjl_mm.export.int8 import quantise
from cjl_mm.export.model_card import CARD_FILE, model_card
from cjl_mm.export.onnx_graphs import save_graph, save_weights
from cjl_mm.imaging import Estimate, refine, rms_radius, shrink, transform_points
from cjl_mm.inference import Locator, OnnxRuntime
from cjl_mm.io import (
    ATLAS_IMAGE,
    FIRST_STAGE_FILE,
    REFINER_FILE,
    WEIGHTS_FILE,
    Film,
    Manifest,
    read_film,
    sha256_of,
    write_atomically,
    write_manifest,
)
from cjl_mm.io.films.identity import FilmIdentity
from cjl_mm.models import FirstStageGraph, RefinerGraph, build_model, to_plain
from cjl_mm.scoring import Calibration, Comparison, cross_validate, score

_VIEW_TOLERANCE = 0.05  # the mean difference, in the view's standard deviations
_POINT_TOLERANCE = 0.25  # the median distance, in the view's pixels
_FOLDS = 5
_EXAMPLE_FILMS = 10
_ENOUGH_TO_AVERAGE = 10  # films, and landmarks to align them by


def export(
    cfg: Config, checkpoint: str | Path, out: Path, calibrate: bool = True, int8: bool = False
) -> Manifest:
    """Export a checkpoint as the model folder ``out``, which runs without torch.

    The export is refused if the folder would give other points than the torch model does.

    Args:
        calibrate: Fit the uncertainty ellipses on the config's validation films, if it has any.
        int8: Trade a little accuracy for speed: quantise the stages that are CNNs, and halve large
            films before resizing them. This needs a second stage and validation films.
    """
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise ModelError(f"{out}: exists and is not empty; choose another --out, or remove it")
    stored = CheckpointLoader.load_checkpoint(str(checkpoint), "cpu")
    follow_checkpoint(cfg, meta := stored.get("meta", {}))
    view, pack = exported_steps(cfg)
    schema = load_schema(cfg.test_dataloader.dataset.schema)
    model = build_model(cfg.model, schema)
    require_trained_schema(schema, meta)
    if unmatched := unmatched_tensors(model, stored):
        raise ModelError(
            f"{checkpoint}: does not fit {unmatched[0]}; use the config that trained it"
        )
    require_trained_radius(model, meta, view.input_size)
    load_fitting(model, state_of(stored))
    require_trained_model(model, cfg.model, meta, _atlas_sample(cfg, schema))
    trained = trained_films(meta)
    validation = _validation_samples(cfg, trained) if calibrate else []
    if int8 and not (validation and getattr(model, "refinement", None)):
        raise ModelError(f"{_source(cfg)}: --int8 needs a second stage and validation films")

    out.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.parent) as temporary:
        folder = Path(temporary, "model")
        manifest = Manifest(
            name=_name_of(cfg, meta, schema),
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
            trained_films=tuple(sorted(trained)),
        )
        manifest = _write_networks(model, manifest, folder)
        locator = Locator(manifest, OnnxRuntime(folder, manifest))
        model.load_state_dict(load_file(folder / WEIGHTS_FILE))  # rounded to fp16, as the graphs'
        require_same_results(cfg, model, locator)
        if int8:
            manifest = _quantised(locator, validation, folder)
            locator = Locator(manifest, OnnxRuntime(folder, manifest))
        if validation:
            manifest = calibrated(locator, validation)
            write_manifest(folder, manifest)
        write_atomically(folder / CARD_FILE, model_card(manifest))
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


def _quantised(locator: Locator, validation: list[dict[str, Any]], folder: Path) -> Manifest:
    manifest = locator.manifest
    views, patches = example_inputs(locator, validation)
    quantise(folder / REFINER_FILE, patches)
    # A transformer's sums span too wide a range for 8 bits.
    if manifest.architecture["first_stage"]["backbone"]["type"] == "TimmCNN":
        quantise(folder / FIRST_STAGE_FILE, views)
    return replace(manifest, halves_films=True, provenance=dict(manifest.provenance, int8=True))


def _validation_samples(cfg: Config, trained: set[FilmIdentity]) -> list[dict[str, Any]]:
    if not cfg.get("val_dataloader"):
        return []
    with DefaultScope.overwrite_default_scope("mmpose"):
        dataset = DATASETS.build(cfg.val_dataloader.dataset)
    if not cfg.get("allow_leaks"):  # or the ellipses would come out too small
        require_no_leak(trained, dataset, "val")
    return [dataset.get_data_info(index) for index in range(len(dataset))]


def exported_steps(cfg: Config) -> tuple[Any, Any]:
    """Return the ``FitView`` and the ``PackFilm`` of the test pipeline, which a folder stores."""
    steps = {step["type"]: step for step in cfg.test_dataloader.dataset.get("pipeline", ())}
    if not {"LoadFilm", "FitView", "PackFilm"} <= steps.keys():
        raise ConfigError(
            f"{_source(cfg)}: a model folder prepares films by LoadFilm, FitView and PackFilm; "
            "train and test with those steps"
        )
    return steps["FitView"], steps["PackFilm"]


@torch.no_grad()
def require_same_results(cfg: Config, model: Any, locator: Locator) -> None:
    """Run the atlas through the config's test pipeline and torch model, and through the folder."""
    atlas, sample = read_film(ATLAS_IMAGE), _atlas_sample(cfg, locator.manifest.schema)
    batch = model.data_preprocessor(pseudo_collate([sample]), False)
    view, to_view = locator.view_of(atlas.pixels)
    expected_view = batch["inputs"][0].numpy()
    if (
        expected_view.shape[1:] != view.shape
        or np.abs(expected_view - view).mean() > _VIEW_TOLERANCE
    ):
        raise ConfigError(
            f"{_source(cfg)}: its test pipeline or data_preprocessor changes the input in a way "
            "that a model folder cannot store; train with only LoadFilm, FitView and PackFilm there"
        )
    (expected,) = model(**batch, mode="predict")
    # The detector runs a second pass if landmarks are hidden, which the test loop does not.
    single_pass = Locator(replace(locator.manifest, tells_seen=False), locator.runtime)
    errors = single_pass(atlas).estimate.points - expected.pred_instances.keypoints[0]
    # The median, because rounding may tip the choice between two equal peaks of one landmark.
    distance = np.median(np.linalg.norm(errors, axis=1)) * to_view[0, 0]
    if not distance <= _POINT_TOLERANCE:
        raise ModelError(
            f"{_source(cfg)}: the exported graphs miss the torch model's points by {distance:.1f} "
            "input pixels; check for a custom predict() or test_cfg, which export cannot keep"
        )


def _atlas_sample(cfg: Config, schema: Schema) -> dict[str, Any]:
    with DefaultScope.overwrite_default_scope("mmpose"):
        pipeline = Compose(cfg.test_dataloader.dataset.pipeline)
    labels = dict(
        keypoints=np.zeros((1, len(schema), 2), np.float32),
        keypoints_visible=np.zeros((1, len(schema)), np.float32),
    )
    return pipeline(dict(img_path=str(ATLAS_IMAGE), schema=schema, **labels))


def _source(cfg: Config) -> str:
    return cfg.filename or "the checkpoint's config"


def _name_of(cfg: Config, meta: dict[str, Any], schema: Schema) -> str:
    """Name a model after its config, or after its schema where ``cjl init`` wrote the config."""
    stem = Path(cfg.filename).stem if cfg.filename else meta.get(CONFIG_NAME)
    return schema.name if stem in (None, "config") else stem


def example_inputs(
    locator: Locator, samples: list[dict[str, Any]]
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Return what the first and the second stage get as input on a few of the films."""
    manifest, views, patches = locator.manifest, [], []
    assert manifest.refinement is not None

    def recording_refiner(batch: np.ndarray) -> Estimate:
        patches.append(batch)
        return locator.runtime.refiner(batch)

    for sample in samples[:: max(len(samples) // _EXAMPLE_FILMS, 1)]:
        film = LoadFilm()(dict(sample))["film"]
        views.append(locator.view_of(film)[0][None, None].repeat(manifest.channels, axis=1))
        refine(film, locator(Film(film)).estimate.points, recording_refiner, manifest.refinement)
    return views, patches


def _mean_errors(films: list[Comparison], schema: Schema) -> dict[str, Any]:
    """Return the mean radial errors, overall and by landmark, in the best unit that all have."""
    scores = {it.group: it for it in score(films, schema)}
    if scores["all"].pixels:
        field, unit = "pixels", "px"
    elif scores["all"].normalised:
        field, unit = "normalised", "mm, normalised"
    else:
        field, unit = "stated", "mm"
    errors = {group: getattr(it, field).get("MRE") for group, it in scores.items()}
    by_landmark = [errors.get(f"landmark/{name}") for name in schema.names]
    return dict(unit=unit, error=errors["all"], by_landmark=by_landmark)


def calibrated(locator: Locator, samples: list[dict[str, Any]]) -> Manifest:
    """Return the manifest with calibrated ellipses and, given enough films, an average film."""
    errors, covariances, thumbnails, shapes, films = [], [], [], [], []
    for sample in tqdm(samples, desc="calibrating", unit="film", disable=None):
        upright = LoadFilm()(sample)
        points, spread = locator(Film(upright["film"])).estimate
        radius = rms_radius(points)
        errors.append((points - reference_points(upright)) / radius)
        films.append(Comparison(points, reference_points(upright), upright["spacing_mm"], ""))
        covariances.append(spread / radius**2)
        thumbnail, matrix = shrink(upright["film"], 64 / radius)
        thumbnails.append(thumbnail)
        shapes.append(transform_points(matrix, points))

    evidence = np.array(errors), np.array(covariances)
    provenance = dict(locator.manifest.provenance, calibration_films=len(samples))
    provenance["validation"] = _mean_errors(films, locator.manifest.schema)
    if len(samples) >= _FOLDS:
        provenance["cross_validation"] = cross_validate(*evidence, folds=_FOLDS)
    enough = min(len(samples), len(locator.manifest.schema)) >= _ENOUGH_TO_AVERAGE
    return replace(
        locator.manifest,
        calibration=Calibration.fit(*evidence),
        likeness=AverageFilm.fit(thumbnails, shapes) if enough else None,
        provenance=provenance,
    )
