"""Adapt a model folder from a few labelled films: to their convention, and their new landmarks."""

import hashlib
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from cjl_mm.anatomy import Convention, Schema, Verdict
from cjl_mm.exceptions import DataError, LabelError, ModelError
from cjl_mm.findings.outlines import as_scaled
from cjl_mm.imaging import rms_radius
from cjl_mm.inference.detector import Detector, prepare_film
from cjl_mm.inference.learning.features import FeatureNetwork, PreparedFilm
from cjl_mm.inference.learning.fitting import Example, choose_training_data, learn
from cjl_mm.io import (
    CORRECTED,
    TRACER_FILE,
    WEIGHTS_FILE,
    LabelledFilm,
    Manifest,
    atomic_path,
    read_film,
    remove_partial_files,
    sha256_of,
    write_manifest,
)
from cjl_mm.io.films.finder import SUPERSEDED_FOLDER
from cjl_mm.io.films.identity import FilmIdentity
from cjl_mm.io.lesson import LESSON_FILES, Lesson, write_lesson
from cjl_mm.io.model_folder import MANIFEST_FILE
from cjl_mm.resources import FEATURES_NETWORK
from cjl_mm.results.layout import keep_a_copy
from cjl_mm.scoring import Calibration, normalised_spacing

MIN_FILMS = 3
_MOST_FOLDS = 20
_MISPLACED_ABOVE = 0.15  # the median error in RMS radii: about 7 mm, which no convention explains
_UNTOUCHED_WITHIN = 0.1  # pixels from the model's own point
_MOST_UNTOUCHED = 0.1  # of the labels; with more, the errors understate the truth
_ADAPTED = "-adapted-"


@dataclass(frozen=True)
class Adaptation:
    """The outcome of ``adapt``, with cross-validated errors on the labelled films.

    Args:
        manifest: Describes the adapted networks, or is None for a model that has none.
        before: The networks' (N, K) errors before adapting, NaN where unlabelled.
        after: Their cross-validated errors after adapting.
        unit: The unit of all the errors, such as mm or px.
        learned: For each new landmark, its cross-validated error on every film that has it. The
            error is NaN unless a person placed it by hand, both there and on another film.
    """

    manifest: Manifest | None
    before: np.ndarray
    after: np.ndarray
    unit: str
    learned: Mapping[str, np.ndarray] = field(default_factory=dict)

    @property
    def helps(self) -> bool:
        """Whether adapting lowers the networks' mean error by more than one standard error."""
        if len(self.before) < MIN_FILMS:
            return False
        gains = np.nanmean(self.before - self.after, axis=1)
        return bool(gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)))


class _ExaminedFilm(NamedTuple):
    points: np.ndarray
    covariances: np.ndarray
    labels: np.ndarray
    spacing_mm: tuple[float, float] | None
    picture: PreparedFilm | None  # of a film that teaches new landmarks
    identity: FilmIdentity


def adapt(detector: Detector, films: Sequence[LabelledFilm], out: str | Path) -> Adaptation:
    """Adapt a detector's model to labelled films, and write it to the model folder ``out``.

    Each landmark that the model already finds is shifted to where these labels usually put it, if
    that lowers the cross-validated error. That takes at least three films. Any other landmark of
    the detector's schema is learned from the labels, for which one film is enough.
    """
    out, schema, count = Path(out), detector.schema, len(detector.network_landmarks)
    _require_free_folder(out, detector.folder)
    films = [film for film in films if np.isfinite(film.points(schema)).any()]
    labels = np.array([film.points(schema) for film in films]).reshape(-1, len(schema), 2)
    known = np.isfinite(labels).all(axis=2)
    is_checked = np.array([not it.result or it.result.is_edited for it in films], bool)
    training, new = choose_training_data(known[:, count:] & is_checked[:, None], count > 0)
    names = [schema.names[count + at] for at in new]
    _require_enough(detector, len(films), names)

    progress = enumerate(tqdm(films, unit="film", disable=None))
    examined = [_examine(detector, film, at in training) for at, film in progress]
    scales, unit = _error_scales(examined, detector.manifest.schema if count else None)
    adaptation, lesson = Adaptation(None, np.empty((0, count)), np.empty((0, count)), unit), None
    if count:
        (usable,) = np.nonzero(known[:, :count].any(axis=1))
        adaptation = replace(adaptation, manifest=detector.manifest)
        if len(usable) >= MIN_FILMS:
            own = [examined[at] for at in usable]
            adaptation = _learn_convention(detector.manifest, own, scales[usable], unit)
    if names:
        taught = labels[training][:, count + new]
        pictures = [it.picture for it in examined if it.picture]
        by_hand = (_placed_by_hand(films[at], schema)[count + new] for at in training)
        examples = list(map(Example, pictures, taught, by_hand))
        regressors, held_out = learn(FeatureNetwork(), examples)
        errors = np.linalg.norm((held_out - taught) * scales[training], axis=2).T
        having = zip(names, errors, known[training][:, count + new].T, strict=True)
        adaptation = replace(adaptation, learned={name: it[mask] for name, it, mask in having})
        base = adaptation.manifest.name if adaptation.manifest else schema.name
        name = _adapted_name(base, regressors.cascades)
        identities = tuple(examined[at].identity for at in training)
        lesson = Lesson(name, detector.plain_schema, tuple(names), regressors, identities)
    _write(out, detector.folder, adaptation.manifest, lesson)
    return adaptation


def _placed_by_hand(film: LabelledFilm, schema: Schema) -> np.ndarray:
    """Return a mask of the landmarks, which is false for a record's predicted or proposed ones."""
    points = film.result.landmarks if film.result else ()
    others = [schema.rank(it.name) for it in points if it.origin != CORRECTED]
    return ~np.isin(np.arange(len(schema)), others)


def _require_enough(detector: Detector, films: int, new: Sequence[str]) -> None:
    if lost := [
        it for it in (detector.lesson.landmarks if detector.lesson else ()) if it not in new
    ]:
        raise DataError(
            f"{detector.folder}: has learned {', '.join(lost)}, which these labels lack; "
            "label them, or adapt the model that this one was made from"
        )
    if not (new or detector.network_landmarks):
        raise DataError("no film has labels to learn from; place some in `cjl review` first")
    if not new and films < MIN_FILMS:
        raise DataError(f"adapting needs {MIN_FILMS} labelled films or more, and got {films}")


def _write(out: Path, source: Path, manifest: Manifest | None, lesson: Lesson | None) -> None:
    remove_partial_files(out)
    for earlier in (out / name for name in (MANIFEST_FILE, *LESSON_FILES)):
        if earlier.is_file():
            keep_a_copy(out, earlier)
    if manifest:
        for name in (*manifest.files, TRACER_FILE):
            if (source / name).is_file():
                with atomic_path(out / name) as partial:
                    shutil.copyfile(source / name, partial)
        write_manifest(out, manifest)
    if lesson:
        write_lesson(out, lesson, FEATURES_NETWORK)
    else:
        for name in LESSON_FILES:
            (out / name).unlink(missing_ok=True)


def _adapted_name(name: str, learned: np.ndarray) -> str:
    digest = hashlib.sha256(learned.tobytes()).hexdigest()[:8]
    return name.partition(_ADAPTED)[0] + _ADAPTED + digest


def _require_free_folder(out: Path, source: Path) -> None:
    """Accept a new folder, or one that holds the same networks, as after an earlier adapting."""
    if out.resolve() == source.resolve():
        raise ModelError(f"{out}: is the model to be adapted; give --out another folder")
    for path in out.glob("[!.]*"):
        twin = source / path.name
        is_copy = path.is_file() and twin.is_file() and sha256_of(path) == sha256_of(twin)
        is_beside_copies = (
            path.name in (MANIFEST_FILE, SUPERSEDED_FOLDER) and (out / WEIGHTS_FILE).exists()
        )
        is_of_a_lesson = path.name in (*LESSON_FILES, SUPERSEDED_FOLDER) and any(
            (out / name).exists() for name in LESSON_FILES
        )
        if not (is_copy or is_beside_copies or is_of_a_lesson):
            raise ModelError(f"{out}: is not empty; give --out a new folder")


def _examine(detector: Detector, labelled: LabelledFilm, teaches: bool) -> _ExaminedFilm:
    film = read_film(labelled.path)
    identity = FilmIdentity.of(labelled.path, official=False, pixels=film.pixels)
    film = as_scaled(film, labelled.result) if labelled.result else film
    spacing = labelled.spacing_mm or film.spacing_mm
    if not detector.network_landmarks:
        nothing, picture = np.empty((0, 2)), prepare_film(film, None) if teaches else None
        return _ExaminedFilm(nothing, nothing, nothing, spacing, picture, identity)
    (points, covariances), _, verdict = location = detector.locator(film)
    labels = labelled.points(detector.schema)[: len(points)]
    if verdict is Verdict.FOREIGN:
        subject = detector.schema.subject
        raise DataError(
            f"{labelled.path}: does not look like {subject}; leave it out, or for another anatomy "
            "give --model none"
        )
    misses = np.linalg.norm(labels - points, axis=1)
    error = np.nanmedian(misses) if np.isfinite(misses).any() else 0
    # A record is known to be this film's, and its few labels may all be large corrections.
    if error > _MISPLACED_ABOVE * rms_radius(points) and not labelled.result:
        raise LabelError(
            f"{labelled.path}: its labels lie {error:.0f} px from the landmarks that the model "
            "finds, as if made on another film or size; correct them, or leave the film out"
        )
    picture = prepare_film(film, location) if teaches else None
    return _ExaminedFilm(points, covariances, labels, spacing, picture, identity)


def _learn_convention(
    manifest: Manifest, examined: Sequence[_ExaminedFilm], scales: np.ndarray, unit: str
) -> Adaptation:
    points, covariances, labels = (np.array([it[part] for it in examined]) for part in range(3))
    before = np.array(list(map(manifest.convention, points))) if manifest.convention else points
    after = _cross_validated(points, labels)
    errors = (np.linalg.norm((found - labels) * scales, axis=2) for found in (before, after))
    adaptation = Adaptation(manifest, next(errors), next(errors), unit)
    if not adaptation.helps:
        return adaptation

    distances = np.linalg.norm(before - labels, axis=2)
    untouched = np.mean(distances[np.isfinite(distances)] < _UNTOUCHED_WITHIN)
    radii = np.array(list(map(rms_radius, points)))[:, None, None]
    calibration = manifest.calibration or Calibration((1,) * len(manifest.schema), np.inf)
    convention = Convention.fit(points, labels)
    adapted = replace(
        manifest,
        name=_adapted_name(manifest.name, convention.offsets),
        convention=convention,
        convention_films=tuple(film.identity for film in examined),
        calibration=calibration.refit(
            (after - labels) / radii,
            covariances / radii[..., None] ** 2,
            least_factor=float(untouched > _MOST_UNTOUCHED),
        ),
        provenance=dict(manifest.provenance, adaptation_films=len(examined)),
    )
    return replace(adaptation, manifest=adapted)


def _cross_validated(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Move each film's points by a convention that was learned on other films."""
    moved, folds = np.empty_like(points), np.arange(len(points)) % _MOST_FOLDS
    for fold in set(folds):
        held = folds == fold
        moved[held] = list(map(Convention.fit(points[~held], labels[~held]), points[held]))
    return moved


def _error_scales(
    examined: Sequence[_ExaminedFilm], schema: Schema | None
) -> tuple[np.ndarray, str]:
    """Return the (N, 1, 2) size of each film's pixels, in the best unit that all films have."""
    stated = [film.spacing_mm for film in examined]
    normalised = [
        schema and normalised_spacing(film.points, film.spacing_mm, schema) for film in examined
    ]
    for spacings, unit in ((stated, "mm"), (normalised, "normalised mm")):
        if all(spacings):
            return np.array(spacings)[:, None], unit
    return np.ones((len(examined), 1, 2)), "px"
