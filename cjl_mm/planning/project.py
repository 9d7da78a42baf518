"""Choose a schema, splits and settings for a set of labels, and write them as files to edit."""

import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from cjl_mm.anatomy import Landmark, Schema, load_schema
from cjl_mm.anatomy.schema import folded
from cjl_mm.exceptions import DataError
from cjl_mm.imaging import Size, rms_radius
from cjl_mm.io import LabelledFilm, attach_films, read_labels, sha256_of, write_atomically
from cjl_mm.io.films.reader import film_size
from cjl_mm.io.labels.folder import landmark_names
from cjl_mm.io.labels.splits import name_in, role_of
from cjl_mm.planning.shape import draw_mean_shape, find_contours, find_pairs, mean_shape
from cjl_mm.reporting.tables import as_csv
from cjl_mm.resources import CONFIGS_DIR

_HELD_OUT = 0.15  # of the films, for validation and for testing each
_INPUT_PIXELS, _STRIDE = 256 * 256, 32
_SIGMA_PER_RMS_RADIUS, _LEAST_SIGMA, _RADIUS_PER_SIGMA = 0.04, 2, 3.5
_FILMS_TO_SEE, _EPOCHS = 4000, (12, 200)

_CONFIG = """\
# Written by `cjl init`. Train it with `cjl train`, and change whatever you like.
_base_ = [{base!r}]
from cjl_mm.engine import set_variables

input_size = {plan.input_size}  # width and height; a GPU can take twice as much
# The targets' width in pixels, which keeps its share of the input at any size.
_sigma = {plan.sigma} * input_size[1] / {plan.input_size[1]}
set_variables(
    _base_,
    schema="{{{{fileDirname}}}}/schema.json",
    protocol="{{{{fileDirname}}}}/protocol.json",
    input_size=input_size,
    codec=dict(sigma=_sigma, radius={radius} * _sigma),
{flips})
{no_contours}train_cfg = dict(max_epochs={plan.epochs}, val_interval={interval})
work_dir = "{{{{fileDirname}}}}/run"
"""
_FLIPS = "    view_geometry=dict(flip_prob=0.5),\n"
_NO_CONTOURS = "model = dict(head=dict(contour_branch=None))\n"


@dataclass(frozen=True)
class Plan:
    """What to train on a set of labels.

    Args:
        films: Each with its split.
        dealt: Those of them whose split the labels did not give.
        shape: The training films' (K, 2) mean landmarks, on a film of ``film_size``.
        sigma: The targets' width, in pixels of the network's input.
    """

    labels: Path
    images: Path
    schema: Schema
    films: Sequence[LabelledFilm]
    dealt: Sequence[LabelledFilm]
    shape: np.ndarray
    film_size: Size
    input_size: Size
    sigma: float
    epochs: int

    @property
    def flips(self) -> bool:
        """Whether a mirrored film is as good a film as any."""
        return bool(self.schema.pairs) and None not in self.schema.mirror_indices

    def reasons(self) -> Iterator[str]:
        """Yield a line for each choice."""
        schema, counts = self.schema, Counter(film.split for film in self.films)
        yield f"{len(schema)} landmarks" + ", as in a built-in schema" * schema.is_cephalometric
        curves = [f"{it.name} ({'closed' if it.closed else 'open'})" for it in schema.contours]
        yield f"contours: {', '.join(curves) or 'none, as no numbered names run along a curve'}"
        pairs, unpaired = sum(a != b for a, b in schema.pairs), schema.mirror_indices.count(None)
        yield f"{pairs} left and right pairs, by their names and by the mean shape"
        if pairs:
            yield f"no flips, as {unpaired} landmarks have no partner" if unpaired else "with flips"
        splits = ", ".join(f"{counts[role]} {role}" for role in ("train", "val", "test"))
        source = "dealt in splits.csv: keep each patient in one" if self.dealt else "as labelled"
        yield f"films: {splits}, {source}"
        yield "input: {} × {} px, for films of about {} × {}".format(
            *self.input_size, *self.film_size
        )
        yield f"targets: σ = {self.sigma} px, in proportion to the anatomy's size in the input"
        yield f"{self.epochs} epochs, to see about {self.epochs * counts['train']:,} films"


def plan_training(labels: Path, images: Path | None = None) -> Plan:
    """Read labels in any format, and choose how to train on them. Test films steer nothing."""
    images = images or (labels.parent if labels.is_file() else labels)
    schema = _bare_schema(labels, images)
    films = attach_films([it for it in read_labels(labels, schema) if it.landmarks], images)
    films, dealt = _with_splits([replace(it, split=role_of(it.split, labels)) for it in films])
    training = [film for film in films if film.split == "train"]
    if {film.split for film in films} != {"train", "val", "test"}:
        raise DataError(f"{labels}: has too few different films to train, validate and test on")

    sizes = np.array([film_size(film.path) for film in training])
    width, height = np.median(sizes, axis=0).round().astype(int).tolist()
    shapes = np.array([film.points(schema) for film in training])
    if (unlabelled := np.isnan(shapes).all(axis=(0, 2))).any():
        name = schema.names[unlabelled.argmax()]
        raise DataError(f"{labels}: no training film has {name}; label it, or remove it")
    shape = mean_shape(shapes * (height / sizes[:, 1])[:, None, None])
    if not schema.is_cephalometric:
        contours, pairs = find_contours(schema.names, shape), find_pairs(schema.names, shape)
        schema = replace(schema, contours=tuple(contours), pairs=tuple(pairs))

    zoom = (_INPUT_PIXELS / (width * height)) ** 0.5
    columns, rows = (max(round(zoom * side / _STRIDE), 2) * _STRIDE for side in (width, height))
    radius = np.nan_to_num(rms_radius(shape)) * min(columns / width, rows / height)
    sigma = round(max(_SIGMA_PER_RMS_RADIUS * float(radius), _LEAST_SIGMA), 1)
    epochs = int(np.clip(round(_FILMS_TO_SEE / len(training)), *_EPOCHS))
    return Plan(
        labels, images, schema, films, dealt, shape, (width, height), (columns, rows), sigma, epochs
    )


def write_project(plan: Plan, out: Path) -> None:
    """Write a plan's files. Those that are there already, and differ, are never overwritten."""
    files = {"schema.json": _schema_file(plan.schema), "protocol.json": _protocol_file(plan, out)}
    if plan.dealt:
        rows = [(name_in(film, plan.images), film.split) for film in plan.dealt]
        files["splits.csv"] = as_csv([("image", "split"), *rows])
    files["config.py"] = _CONFIG.format(
        base=(CONFIGS_DIR / "cjl_compact.py").resolve().as_posix(),
        plan=plan,
        radius=_RADIUS_PER_SIGMA,
        interval=max(plan.epochs // 4, 1),
        flips=_FLIPS * plan.flips,
        no_contours=_NO_CONTOURS * (not plan.schema.contours),
    ).encode()
    for name, content in files.items():
        if (path := out / name).exists() and path.read_bytes() != content:
            raise DataError(f"{path}: differs from what would be written; give another --out")
    for name, content in files.items():
        write_atomically(out / name, content)
    training = [film for film in plan.films if film.split == "train"]
    draw_mean_shape(out / "mean_shape.png", training, plan.schema, plan.shape, plan.film_size)


def _bare_schema(labels: Path, images: Path) -> Schema:
    """Return a built-in schema if the labels are its landmarks, and else one of their names."""
    if not labels.exists():
        raise DataError(f"{labels}: no such file or folder; check the path")
    names = landmark_names(labels)
    for built_in in map(load_schema, ("isbi19", "aariz29")):
        if set(map(built_in.find, names)) == set(range(len(built_in))) or not names:
            return built_in  # without any names, reading the labels tells what is wrong
    unique = {folded(name): name for name in reversed(names)}
    landmarks = tuple(Landmark(name) for name in names if name in unique.values())
    return Schema(images.resolve().name or "anatomy", landmarks)


def _with_splits(films: list[LabelledFilm]) -> tuple[list[LabelledFilm], list[LabelledFilm]]:
    """Deal training films to the splits that the labels lack. Returns all, and those dealt.

    They go by their content, so that copies stay together and a second call deals alike.
    """
    lacking = [role for role in ("val", "test") if all(it.split != role for it in films)]
    if not lacking:
        return films, []
    digests = {film.path: sha256_of(film.path) for film in films if film.split == "train"}
    order = sorted(set(digests.values()))
    share = max(round(_HELD_OUT * len(order)), 1)
    roles = dict(zip(order, np.repeat(lacking, share).tolist(), strict=False))
    films = [replace(it, split=roles.get(digests.get(it.path, ""), it.split)) for it in films]
    return films, [film for film in films if film.path in digests]


def _schema_file(schema: Schema) -> bytes:
    """Lay a schema out for editing, with a line for each landmark, contour and pair."""
    if schema.is_cephalometric and schema.measurements:
        return json.dumps(dict(format_version=1, name=schema.name, extends=schema.name)).encode()
    lists: dict[str, list[object]] = dict(
        landmarks=[dict(name=name) for name in schema.names],
        contours=list(map(asdict, schema.contours)),
        pairs=list(schema.pairs),
    )
    lines = [f' "format_version": 1,\n "name": {json.dumps(schema.name)}']
    for key, entries in lists.items():
        members = ",".join(f"\n  {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
        lines.append(f' "{key}": [{members}\n ]')
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _protocol_file(plan: Plan, out: Path) -> bytes:
    source = {key: _way_from(out, getattr(plan, key)) for key in ("labels", "images")}
    devices = sorted({film.device for film in plan.films})
    if devices == ["unknown"]:
        devices = [source.setdefault("device", plan.images.resolve().name or "own")]
    if plan.dealt:
        source["splits"] = "splits.csv"
    stored = dict(format_version=1, schema="schema.json", films=[source], sources=devices)
    return json.dumps(stored, indent=1).encode() + b"\n"


def _way_from(folder: Path, path: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return path.resolve().as_posix()
