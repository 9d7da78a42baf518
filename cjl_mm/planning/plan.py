"""Choose a schema, splits and settings for a set of labels."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from cjl_mm.anatomy import Schema, load_schema
from cjl_mm.exceptions import DataError
from cjl_mm.imaging import Size
from cjl_mm.io import LabelledFilm, attach_films, read_labels
from cjl_mm.io.films.reader import film_size
from cjl_mm.io.labels.check import Severity, inspect
from cjl_mm.io.labels.entries import are_of_a_skull
from cjl_mm.io.labels.folder import beside
from cjl_mm.io.labels.own_schema import labelled_landmarks, schema_of_names
from cjl_mm.io.labels.shapes import mean_shape
from cjl_mm.io.labels.splits import role_of
from cjl_mm.io.labels.yolo import yolo_settings
from cjl_mm.planning import sizes
from cjl_mm.planning.shape import count_crowded, find_contours, find_pairs
from cjl_mm.planning.splits import with_splits
from cjl_mm.resources import config_path

ONE_STAGE_MODEL, TWO_STAGE_MODEL = "cjl_compact", "cjl_coarse_to_fine"
_GREY_BELOW = 4  # the mean difference between a pixel's channels, of 255
_FILMS_TO_SEE, _EPOCHS = 4000, (12, 200)
_GPU_EPOCHS_FACTOR = 5
_VALIDATIONS = 4
_ENOUGH_TO_CALIBRATE = 10  # validation films
_WITH_OUR_HEADS = re.compile("cjl_|ablations/|.*afpf")


@dataclass(frozen=True)
class Plan:
    """What to train on a set of labels.

    Args:
        films: Each with its split.
        assigned: Those of them whose split the labels did not give, so that planning chose it.
        shape: The training films' (K, 2) mean landmarks, on a film of ``film_size``.
        model: The built-in config that the project builds on.
        trusts_labels: Whether training skips the check of the labels, as planning did.
        gpu: Whether the plan is meant for a GPU.
        minutes: The time that the epochs were chosen for, if any.
    """

    labels: Path
    images: Path
    schema: Schema
    films: Sequence[LabelledFilm]
    assigned: Sequence[LabelledFilm]
    shape: np.ndarray
    film_size: Size
    input_size: Size
    epochs: int
    model: str
    trusts_labels: bool = False
    gpu: bool = False
    minutes: float | None = None

    @property
    def sigma(self) -> float:
        """The targets' width, in pixels of the network's input."""
        return sizes.choose_sigma(self.shape, self.film_size, self.input_size)

    @property
    def patches(self) -> sizes.Patches:
        """What a second stage looks at."""
        return sizes.choose_patches(self.shape, self.film_size, self.input_size)

    @property
    def validation_interval(self) -> int:
        """The epochs from one validation to the next."""
        return -(-self.epochs // _VALIDATIONS)

    @property
    def flips(self) -> bool:
        """Whether a mirrored film is as good a film as any."""
        return bool(self.schema.pairs) and None not in self.schema.mirror_indices

    @property
    def has_our_head(self) -> bool:
        """Whether the model learns from disc targets, and can be exported."""
        return bool(_WITH_OUR_HEADS.match(self.model))

    def films_of(self, split: str) -> list[LabelledFilm]:
        """Return the films of ``train``, ``val`` or ``test``."""
        return [film for film in self.films if film.split == split]

    def reasons(self) -> Iterator[str]:
        """Yield a line for each choice."""
        schema, counts = self.schema, Counter(film.split for film in self.films)
        yield f"{len(schema)} landmarks" + ", as in a built-in schema" * bool(schema.measurements)
        curves = [f"{it.name} ({'closed' if it.closed else 'open'})" for it in schema.contours]
        yield f"contours: {', '.join(curves) or 'none, as no numbered names run along a curve'}"
        pairs = sum(one != other for one, other in schema.pairs)
        partners = zip(schema.names, schema.mirror_indices, strict=True)
        unpaired = [name for name, partner in partners if partner is None]
        yield f"{pairs} left and right pairs"
        if pairs and unpaired:
            yield (
                f"no flips, as {len(unpaired)} landmarks have no partner, such as "
                f"{', '.join(unpaired[:4])}; you can add their `pairs` in schema.json"
            )
        elif pairs:
            yield "with flips"
        splits = ", ".join(f"{counts[role]} {role}" for role in ("train", "val", "test"))
        yield f"films: {splits}, {'see splits.csv' if self.assigned else 'as the labels say'}"
        if patients := {film.patient for film in self.films} - {""}:
            yield f"{len(patients)} patients, each in one split"
        elif self.assigned:
            yield "no `patient` column, so each film is taken to show a different patient"
        if counts["val"] < _ENOUGH_TO_CALIBRATE:
            yield "with so few validation films, the model's uncertainty will be a rough estimate"
        if not (schema.ruler or all(film.spacing_mm for film in self.films)):
            yield "errors will be in pixels, as the labels give no pixel spacing"
        if _is_in_colour(self.films[0].path):
            yield "the films are in colour, and the model sees them in grey"
        yield from self._reasons_for_training()

    def _reasons_for_training(self) -> Iterator[str]:
        stages = {ONE_STAGE_MODEL: ", in one stage", TWO_STAGE_MODEL: ", in two stages"}
        processor = "a GPU" if self.gpu else "a CPU"
        yield f"model: {self.model}{stages.get(self.model, '')}, sized for {processor}"
        yield "input: {} × {} px, for films of about {} × {}".format(
            *self.input_size, *self.film_size
        )
        if self.has_our_head:
            yield f"heatmap targets: σ = {self.sigma} px of the input, by the anatomy's size"
        if self.model == TWO_STAGE_MODEL:
            yield f"the second stage sees about {self.patches.film_pixels} px around each landmark"
        seen = self.epochs * len(self.films_of("train"))
        in_time = f", in about {self.minutes:g} min here with --amp" if self.minutes else ""
        epochs = f"{self.epochs} epoch" + "s" * (self.epochs > 1)
        yield f"{epochs}, or {seen:,} films counting repeats{in_time}"
        if self.minutes and seen < _FILMS_TO_SEE / 4:
            yield f"that gives a rough model; without --minutes it sees about {_FILMS_TO_SEE:,}"


def plan_training(
    labels: Path,
    images: Path | None = None,
    model: str | None = None,
    trust_labels: bool = False,
    gpu: bool = False,
) -> Plan:
    """Read labels in any format, check them, and choose how to train. Test films steer nothing.

    Args:
        model: A built-in config. By default CJL, with a second stage where the films hold more
            detail than its input, unless most landmarks are closely spaced along outlines.
        gpu: Plan a larger input and more epochs.
    """
    if model:
        config_path(model := model.removesuffix(".py"))
    if model == "cjl_two_stage":  # that config needs a trained first stage, which a project lacks
        model = TWO_STAGE_MODEL
    images = images or beside(labels)
    schema = _bare_schema(labels, images)
    labelled = [film for film in read_labels(labels, schema, images=images) if film.landmarks]
    if not labelled:
        raise DataError(f"{labels}: none of its films has a point; label some, or check the path")
    films = [replace(it, split=role_of(it.split, labels)) for it in attach_films(labelled, images)]
    inspection = inspect(films, schema)
    refused = () if trust_labels else (Severity.CERTAIN, Severity.LEAK)
    inspection.enforce(refused, "if the labels are right, pass --trust-labels")
    films, assigned = with_splits(films, inspection.copies)
    training = [film for film in films if film.split == "train"]
    if {film.split for film in films} != {"train", "val", "test"}:
        raise DataError(
            f"{labels}: has too few different films, or patients, to train, validate and test on"
        )

    film_sizes = np.array([film_size(film.path) for film in training])
    width, height = np.median(film_sizes, axis=0).round().astype(int).tolist()
    shapes = np.array([film.points(schema) for film in training])
    if (unlabelled := np.isnan(shapes).all(axis=(0, 2))).any():
        name = schema.names[unlabelled.argmax()]
        raise DataError(f"{labels}: no training film has {name}; label it, or remove it")
    shape = mean_shape(shapes * (height / film_sizes[:, 1])[:, None, None])
    if not are_of_a_skull(schema.names):
        pairs = _stated_pairs(labels, schema.names) or find_pairs(schema.names, shape)
        contours = find_contours(schema.names, shape)
        schema = replace(schema, contours=tuple(contours), pairs=tuple(pairs))

    size = width, height
    model = model or choose_model(schema, shape, size, gpu)
    epochs = int(np.clip(round(_FILMS_TO_SEE / len(training)), *_EPOCHS))
    return Plan(
        labels=labels,
        images=images,
        schema=schema,
        films=films,
        assigned=assigned,
        shape=shape,
        film_size=size,
        input_size=sizes.choose_input_size(size, model == TWO_STAGE_MODEL, gpu),
        epochs=epochs * _GPU_EPOCHS_FACTOR if gpu else epochs,
        model=model,
        trusts_labels=trust_labels,
        gpu=gpu,
    )


def choose_model(schema: Schema, shape: np.ndarray, film_size: Size, gpu: bool) -> str:
    """Add a second stage if its patches would show detail that helps to place the landmarks."""
    if not sizes.has_spare_detail(film_size, gpu):
        return ONE_STAGE_MODEL
    if are_of_a_skull(schema.names):
        return TWO_STAGE_MODEL
    # Within a patch, nothing tells a point from its close neighbours on the same outline.
    patches = sizes.choose_patches(shape, film_size, sizes.choose_input_size(film_size, True, gpu))
    crowded = count_crowded(schema, shape, within=patches.film_pixels / 2)
    return ONE_STAGE_MODEL if crowded > len(schema) / 2 else TWO_STAGE_MODEL


def _bare_schema(labels: Path, images: Path) -> Schema:
    """Return a built-in schema if the labels are its landmarks, and else one of their names."""
    if not labels.exists():
        raise DataError(f"{labels}: no such file or folder; check the path")
    names = labelled_landmarks(labels, images)
    for built_in in map(load_schema, ("isbi19", "aariz29")):
        if set(map(built_in.find, names)) == set(range(len(built_in))) or not names:
            return built_in  # without any names, reading the labels tells what is wrong
    return schema_of_names(names, images)


def _stated_pairs(labels: Path, names: Sequence[str]) -> list[tuple[str, str]]:
    """Return the pairs of YOLO's ``flip_idx``. One that swaps nothing is only a placeholder."""
    partners = yolo_settings(labels).flip_idx
    indices = list(range(len(names)))
    if sorted(partners) != indices or partners == indices:
        return []
    return [
        (names[one], names[other])
        for one, other in enumerate(partners)
        if one <= other and partners[other] == one
    ]


def _is_in_colour(film: Path) -> bool:
    with suppress(OSError), Image.open(film) as image:
        image.thumbnail((64, 64))
        return bool(np.ptp(np.asarray(image.convert("RGB")), axis=2).mean() > _GREY_BELOW)
    return False
