"""Read predictions, and find the labels of the same films: by content, and then by path."""

import logging
import operator
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import FilmError
from cjl_mm.imaging import Size
from cjl_mm.io import (
    FoundLandmark,
    LabelledFilm,
    find_films,
    holds_run_predictions,
    placement_fault,
    read_film,
    read_labels,
    read_run_predictions,
    reporting_name,
    shape_fault,
)
from cjl_mm.io.films.index import FilmIndex
from cjl_mm.io.labels.folder import with_checked_points, without_unreviewed
from cjl_mm.io.tables.films import name_parts

Item = TypeVar("Item")

_log = logging.getLogger(__name__)


class PredictedFilm(NamedTuple):
    """One film's points from a model, or from a second set of labels."""

    origin: str
    film: Path  # for a benchmark's run, the key under which the run stores it
    landmarks: Sequence[FoundLandmark]
    spacing_mm: tuple[float, float] | None = None
    size: Size | None = None
    digest: str | None = None
    is_a_training_film: bool = False
    subfolder: str = ""  # the last one in its name


def pair_with_labels(
    predictions: Path, labels: Path, schema: Schema
) -> tuple[list[tuple[PredictedFilm, LabelledFilm]], list[str]]:
    """Return each prediction with its film's labels, and a line for each that cannot be scored."""
    skipped: list[str] = []
    all_labels = read_labels(labels, schema, unreviewed=True)
    reviewed = without_unreviewed(labels, all_labels)
    checked = dict(zip(map(id, reviewed), with_checked_points(labels, reviewed), strict=True))
    found = list(_read(predictions, labels, schema, skipped))
    paired = list(_pair_films(found, all_labels, labels))
    # Records know their films by content, so an absent film is untraced rather than misnamed.
    is_a_subset = any(paired) and all(film.result for film in all_labels)
    if is_a_subset and (count := paired.count(None)):
        _log.warning(f"hint: {predictions}: left out {count} films that {labels} does not have")
    pairs = []
    for prediction, film in zip(found, paired, strict=True):
        if film is None:
            if not is_a_subset:
                name = Path(prediction.subfolder, prediction.film.name)
                skipped.append(
                    f"{prediction.origin}: {labels} has no labels for {name}; "
                    "label that film, or leave it out of the predictions"
                )
        elif isinstance(film, str):
            skipped.append(f"{prediction.origin}: {film}")
        elif id(film) not in checked:
            continue  # a result that nobody has reviewed is no label, and is not missing either
        elif fault := _label_fault(film, prediction, schema):
            skipped.append(fault)
        else:
            pairs.append((prediction, checked[id(film)]))
    return pairs, skipped


def _pair_films(
    predictions: Sequence[PredictedFilm], films: Sequence[LabelledFilm], labels: Path
) -> Iterator[LabelledFilm | str | None]:
    """Yield the labels of each prediction's film, None if it has none, or why they are unclear."""
    digests = _digests(films, labels) if any(it.digest for it in predictions) else {}
    by_digest, by_stem, namesakes = defaultdict(list), defaultdict(list), defaultdict(list)
    for film in films:
        by_digest[digests.get(id(film))].append(film)
        by_stem[film.path.stem].append(film)
    for prediction in predictions:
        namesakes[prediction.film.stem].append(prediction)
    paired = set()
    for prediction in predictions:
        name = prediction.film.stem
        candidates = by_digest[prediction.digest] if prediction.digest else []
        # A copy in another format is the same film. Other content under the same name is not.
        candidates = candidates or [
            film
            for film in by_stem[name]
            if not (prediction.digest and digests.get(id(film)))
            or film.path.suffix.lower() != prediction.film.suffix.lower()
            if digests.get(id(film)) or not _is_for_another_folder(film, prediction)
            if _best(namesakes[name], partial(_shared_parts, film=film)) == [prediction]
        ]
        best = _best(candidates, partial(_shared_parts, prediction))
        if not best:
            yield None
        elif len(best) > 1:
            yield f"{labels} has {len(best)} films that match {prediction.film.name}; it needs one"
        elif id(best[0]) in paired:
            yield f"a second result for {name}; keep one"
        else:
            paired.add(id(best[0]))
            yield best[0]


def _is_for_another_folder(film: LabelledFilm, prediction: PredictedFilm) -> bool:
    """Keep the labels of ``Smith/T1.jpg`` from ``Jones/T1.jpg``, where no film tells them apart."""
    stated, folder = _subfolder_of(film), prediction.film.parent
    if name_parts(stated) in ((), name_parts(folder.name)):
        return False
    return bool(prediction.subfolder) or (folder.parent / stated / prediction.film.name).exists()


def _subfolder_of(film: LabelledFilm) -> str:
    is_beside = not film.label_file or film.label_file.parent == film.path.parent
    return "" if is_beside else film.path.parent.name


def _best(candidates: Sequence[Item], rank: Callable[[Item], int]) -> list[Item]:
    highest = max(map(rank, candidates), default=0)
    return [candidate for candidate in candidates if rank(candidate) == highest]


def _shared_parts(prediction: PredictedFilm, film: LabelledFilm) -> int:
    """Count the parts in which two paths agree from their ends. A run's has its device in front."""
    own = _parts_from_the_end(prediction.film)
    paths = film.located_at or film.path, Path(reporting_name(film), film.path.name)
    matches = (map(operator.eq, own, _parts_from_the_end(path)) for path in paths)
    return max(len(list(takewhile(bool, match))) for match in matches)


def _parts_from_the_end(film: Path) -> tuple[str, ...]:
    return name_parts(str(film.with_suffix("")))[::-1]


def _digests(films: Sequence[LabelledFilm], source: Path) -> dict[int, str | None]:
    """Return the digest of each labelled film that is at hand, by the identity of its labels."""
    index, folder = FilmIndex(), source.parent if source.is_file() else source
    digests = {id(film): film.image_sha256 or index.digest(film.path) for film in films}
    unknown = [film for film in films if digests[id(film)] is None]
    # Labels such as ISBI's name no file, so their film is found beside them.
    beside = {path.with_suffix(""): path for path in find_films(folder)} if unknown else {}
    for film in unknown:
        if path := beside.get(film.path.with_suffix("")):
            digests[id(film)] = index.digest(path)
    return digests


def _label_fault(film: LabelledFilm, prediction: PredictedFilm, schema: Schema) -> str | None:
    """Check the labels against their film, or by their shape alone if that is not at hand."""
    if fault := film.size_fault(prediction.size):
        return fault
    if prediction.size:  # a benchmark's run states none, and keeps the films of its own report
        with suppress(FilmError):
            return placement_fault(film, read_film(film.path).pixels, schema)
    return shape_fault(film, schema)


def _read(
    source: Path, labels: Path, schema: Schema, skipped: list[str]
) -> Iterator[PredictedFilm]:
    of_a_run = [source, *(source / f"{it}-predictions.json" for it in ("test", "val"))]
    if file := next((path for path in of_a_run if holds_run_predictions(path)), None):
        films, names = read_run_predictions(file)
        for key, points in films.items():
            # A diverged model's NaN must count as an error, not as a landmark that it lacks.
            rows = np.where(np.isnan(points), np.inf, points).tolist()
            named = zip(names or schema.names, rows, strict=False)
            landmarks = [FoundLandmark(name, *xy) for name, xy in named]
            yield PredictedFilm(str(file), Path(f"{key}.film"), landmarks)
        return
    # Records that stand on both sides compare the model's own points with their corrections.
    is_both = source.resolve() == labels.resolve()
    labelled = read_labels(source, schema, skipped.append, unreviewed=True)
    labelled = labelled if is_both else without_unreviewed(source, labelled)
    digests = _digests(labelled, source)
    for film in labelled:
        landmarks = [FoundLandmark(name, x, y) for name, (x, y) in film.landmarks.items()]
        if film.result:
            own = film.result.prediction.landmarks if is_both else film.result.landmarks
            landmarks = [point for point in own if schema.find(point.name) is not None]
            if is_both and not landmarks:
                skipped.append(
                    f"{film.origin}: has no points from a model; give a second tracing as --labels"
                )
                continue
        place, size = film.located_at or film.path, film.declared_size
        is_known = bool(film.result and film.result.prediction.trained_on_film)
        about = digests[id(film)], is_known, _subfolder_of(film)
        yield PredictedFilm(film.origin, place, landmarks, film.spacing_mm, size, *about)
