"""The schema of labels or results that come without one."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from cjl_mm.anatomy import Landmark, Schema, load_schema
from cjl_mm.anatomy.extending import with_landmarks_of
from cjl_mm.anatomy.schema import folded
from cjl_mm.exceptions import LabelError
from cjl_mm.io.kept_schema import kept_schema
from cjl_mm.io.labels.entries import ISBI_NAMES, NUMBERED, are_of_a_skull
from cjl_mm.io.labels.folder import beside, landmark_names, read_labels
from cjl_mm.io.labels.placement import shape_fault
from cjl_mm.io.records.reading import stored_results
from cjl_mm.io.records.record import Result

_log = logging.getLogger(__name__)


def schema_of_labels(source: Path, images: Path | None = None) -> Schema:
    """Return the schema that a folder keeps, ``aariz29`` for skulls, or else one of bare names."""
    if kept := schema_kept_with(source):
        return kept
    names: list[str] = []
    with suppress(LabelError):  # without any names, reading the labels tells what is wrong
        names = _names_in_a_record(source) or labelled_landmarks(source, images)
    if not names or are_of_a_skull(names):
        return load_schema("aariz29")
    return schema_of_names(names, images or beside(source))


def labelled_landmarks(source: Path, images: Path | None = None) -> list[str]:
    """Return the names of the labels' points. Numbered points that form a skull get its names."""
    names, skull = landmark_names(source, images), load_schema("aariz29")
    numbers = [name for name in names if NUMBERED.fullmatch(name)]
    if len(numbers) == len(names) and len(names) in (len(ISBI_NAMES), len(skull)):
        with suppress(LabelError):
            films = read_labels(source, skull, unreviewed=True, images=images)
            if sum(shape_fault(film, skull) is None for film in films) > len(films) / 2:
                return skull.names[: len(names)]
            _log.warning(
                f"hint: {source}: its {len(names)} numbered points form no skull, and are taken "
                "for another anatomy; if they are cephalometric, check their order"
            )
    return names


def schema_kept_with(source: Path) -> Schema | None:
    """Return the schema that a folder of results keeps, with today's ``aariz29`` for a skull."""
    kept = kept_schema(beside(source))
    is_a_skull = kept and are_of_a_skull(kept.names)
    return with_landmarks_of(load_schema("aariz29"), kept) if kept and is_a_skull else kept


def schema_of_names(names: Sequence[str], images: Path) -> Schema:
    """Return a schema of bare landmarks, which is named after the folder of their films."""
    unique = {folded(name): name for name in reversed(names)}
    landmarks = tuple(Landmark(name) for name in names if name in unique.values())
    return Schema(images.resolve().name or "anatomy", landmarks)


def _names_in_a_record(source: Path) -> list[str]:
    """A model gives every film the same landmarks, so one record spares reading the others."""
    stored = (it for _, it in stored_results(source)) if source.is_dir() else ()
    predicted = (it for it in stored if isinstance(it, Result) and it.prediction.landmarks)
    return next(([point.name for point in it.landmarks] for it in predicted), [])
