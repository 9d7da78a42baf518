"""One check of labelled films, of any anatomy, for ``cjl data check``, ``init`` and training."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import DataError, FilmError
from cjl_mm.io.films.film import Film
from cjl_mm.io.films.finder import find_films
from cjl_mm.io.films.identity import are_the_same, fingerprint
from cjl_mm.io.films.reader import read_film
from cjl_mm.io.labels.entries import LabelledFilm
from cjl_mm.io.labels.folder import attach_films, beside, read_labels
from cjl_mm.io.labels.likeness import Thumbnail, ignore_their_films, misreading, unlike_the_others
from cjl_mm.io.labels.official import labels_without_a_film
from cjl_mm.io.labels.placement import placement_fault
from cjl_mm.io.labels.shapes import reordered, strays

_ENOUGH_TO_COMPARE = 8  # films
_ENOUGH_TO_BE_SURE = 3  # landmarks
_RARE = 0.125  # of the films
_MOST_SHOWN = 10


class Severity(Enum):
    """What a fault means for training."""

    CERTAIN = auto()  # no model can learn well from such labels
    LEAK = auto()  # a model would be scored on what it has learned
    DOUBTFUL = auto()  # worth a look


class Fault(NamedTuple):
    """One line that names a file, the cause and mostly the remedy."""

    text: str
    severity: Severity = Severity.DOUBTFUL


class FilmSummary(NamedTuple):
    """All that the checks need of a labelled film's pixels, so that it is decoded only once."""

    placement_fault: str | None
    thumbnail: Thumbnail
    fingerprint: np.ndarray
    spacing_mm: tuple[float, float] | None  # as the film's file states it

    @classmethod
    def of(cls, film: LabelledFilm, schema: Schema, decoded: Film | None = None) -> "FilmSummary":
        """Summarise a film, which is read unless it is given as ``decoded``."""
        decoded = decoded or read_film(film.path)
        return cls(
            placement_fault(film, decoded.pixels, schema),
            Thumbnail.of(decoded.pixels, film.points(schema)),
            fingerprint(decoded.pixels),
            decoded.spacing_mm,
        )


@dataclass(frozen=True)
class Inspection:
    """The faults of some films, and the pairs of them that show one and the same picture."""

    faults: list[Fault]
    copies: list[tuple[Path, Path]]

    def enforce(self, refused: Iterable[Severity], way_out: str, warn: bool = True) -> None:
        """Raise ``DataError`` for the first fault of a refused kind, or else warn of the doubts."""
        if fatal := [fault.text for fault in self.faults if fault.severity in set(refused)]:
            more = f"; `cjl data check` lists {len(fatal) - 1} more" * (len(fatal) > 1)
            raise DataError(f"{fatal[0]}{more}; {way_out}")
        doubts = [fault.text for fault in self.faults if fault.severity is not Severity.LEAK]
        if (unshown := len(doubts) - _MOST_SHOWN) > 0:
            doubts[_MOST_SHOWN:] = [f"`cjl data check` lists {unshown} more doubts"]
        for doubt in doubts if warn else ():
            logging.getLogger(__name__).warning(f"warning: {doubt}")


def check_folder(labels: Path, schema: Schema, images: Path | None = None) -> tuple[int, list[str]]:
    """Return the number of labelled films in a folder or file, and one line for each fault."""
    faults: list[str] = []
    images = images or beside(labels)
    labelled = read_labels(labels, schema, faults.append, images=images)
    films = attach_films(labelled, images, faults.append)
    known = {film.path.resolve() for film in films if film.landmarks}
    unlabelled = [it for it in find_films(images) if it.resolve() not in known]
    if faults and len(unlabelled) > _MOST_SHOWN:  # one broken table may have held them all
        faults.append(
            f"{images}: {len(unlabelled)} films have no labels, such as {unlabelled[0].name}; "
            "mend the faults above, and check again"
        )
    else:
        faults += [f"{it}: has no labels" for it in unlabelled]
    faults += [f"{path}: has no film" for path in labels_without_a_film(labels)]
    return len(films), faults + [fault.text for fault in inspect(films, schema).faults]


def inspect(
    films: Sequence[LabelledFilm],
    schema: Schema,
    summarise: Callable[[LabelledFilm], FilmSummary] | None = None,
) -> Inspection:
    """Read each film once, and compare it with its labels and with the other films.

    Args:
        summarise: For a caller that may have read the films already.
    """
    faults, readable, thumbnails, fingerprints = [], [], [], []
    lengths, misplaced = defaultdict(list), []
    for film in tqdm(films, desc="checking", unit="film", disable=None, leave=False):
        try:
            summary = summarise(film) if summarise else FilmSummary.of(film, schema)
        except FilmError as error:
            faults.append(Fault(str(error), Severity.CERTAIN))
            continue
        points = film.points(schema)
        if summary.placement_fault:
            misplaced.append(Fault(summary.placement_fault, Severity.CERTAIN))
        elif np.isfinite(points).any():
            thumbnails.append((film, summary.thumbnail))
        readable.append(film)
        fingerprints.append(summary.fingerprint)
        if spacing := film.spacing_mm or summary.spacing_mm:
            lengths[film.device].append((schema.ruler_length(points, spacing), film.path))

    pairs = np.argwhere(np.triu(are_the_same(*[np.array(fingerprints)] * 2), 1)) if readable else ()
    copies = [(readable[one], readable[other]) for one, other in pairs]
    # A fault of the whole set explains those of its films.
    faults += list(_misread(thumbnails)) or [
        *misplaced,
        *_off_the_film(thumbnails, schema),
        *(list(_mixed_up(thumbnails)) or _strays(thumbnails, schema)),
    ]
    faults += _misspelt(films, schema)
    faults += [*_repeats(copies), *_parted_patients(films), *_implausible_spacing(lengths, schema)]
    return Inspection(faults, [(one.path, other.path) for one, other in copies])


_Labelled = Sequence[tuple[LabelledFilm, Thumbnail]]


def _misread(labelled: _Labelled) -> Iterator[Fault]:
    if not labelled:
        return
    source = labelled[0][0].label_file or labelled[0][0].path
    thumbnails = [thumbnail for _, thumbnail in labelled]
    if max(np.nanmax(abs(film.points)) for film in thumbnails) <= 1.5:
        yield Fault(
            f"{source}: the coordinates are shares from 0 to 1; multiply them by each film's "
            "width and height",
            Severity.CERTAIN,
        )
    elif len(labelled) >= _ENOUGH_TO_COMPARE and (how := misreading(thumbnails)):
        is_sure = np.median([len(film.landmarks) for film, _ in labelled]) >= _ENOUGH_TO_BE_SURE
        yield Fault(
            f"{source}: the labels fit their films only {how}; convert them to pixels of the "
            "films as they are, counted from the top left",
            Severity.CERTAIN if is_sure else Severity.DOUBTFUL,
        )


def _mixed_up(labelled: _Labelled) -> Iterator[Fault]:
    if len(labelled) >= _ENOUGH_TO_COMPARE and ignore_their_films([it for _, it in labelled]):
        yield Fault(
            f"{labelled[0][0].label_file}: the labels fit other films as well as their own; check "
            "that no column of the table was sorted or shifted by itself"
        )


def _misspelt(films: Sequence[LabelledFilm], schema: Schema) -> Iterator[Fault]:
    """Name a rare landmark that stands in for a common one of nearly its name."""
    counts = Counter(name for film in films for name in film.landmarks)
    common = {name for name in counts if counts[name] > (1 - 2 * _RARE) * len(films)}
    for name in (name for name in counts if counts[name] <= _RARE * len(films)):
        # A record's names come from a schema, and it may hold only its few checked points.
        own = [film for film in films if name in film.landmarks and not film.result]
        absent = common.difference(*(film.landmarks for film in own))
        if own and (meant := schema.nearest(name, absent)):
            yield Fault(
                f"{own[0].origins.get(name, own[0].origin)}: {name} is on {len(own)} of "
                f"{len(films)} films, and only where {meant} is missing; correct its spelling",
                Severity.CERTAIN,
            )


def _off_the_film(labelled: _Labelled, schema: Schema) -> Iterator[Fault]:
    """Name each point off its film. A few may be estimates of what lies just out of view."""
    beyond = np.array([abs(film.shares - 0.5).max(axis=1) - 0.5 for _, film in labelled])
    are_many = (beyond > 0).sum() > np.isfinite(beyond).sum() / 4
    for index, landmark in np.argwhere(beyond > 0):
        (film, thumbnail), name = labelled[index], schema.names[landmark]
        (x, y), (width, height) = thumbnail.points[landmark], thumbnail.film_size
        yield Fault(
            f"{film.origins.get(name, film.origin)}: {name} at ({x:g}, {y:g}) is off the "
            f"{width}×{height} film",
            Severity.CERTAIN if are_many or beyond[index, landmark] > 0.5 else Severity.DOUBTFUL,
        )


def _strays(labelled: _Labelled, schema: Schema) -> Iterator[Fault]:
    if len(labelled) < _ENOUGH_TO_COMPARE:
        return
    thumbnails = [thumbnail for _, thumbnail in labelled]
    shapes = np.array([thumbnail.points for thumbnail in thumbnails])
    # Training sets a profile upright by its labels, so a turned or mirrored one is no fault.
    has_any_orientation = schema.facing is not None
    causes = dict.fromkeys(
        unlike_the_others(thumbnails),
        "does not show at its labels what the other films show; check that they are this film's, "
        "at its size",
    )
    for index, landmark in strays(shapes, has_any_orientation).items():
        name = schema.names[landmark]
        causes[index] = f"has another shape than the other films, most of all at {name}; check it"
    for index, landmarks in ({} if has_any_orientation else reordered(shapes)).items():
        names = ", ".join(schema.names[landmark] for landmark in landmarks)
        causes[index] = f"has {names} in another order than other films; keep one order"
    for index in sorted(causes):
        film = labelled[index][0]
        yield Fault(f"{film.origin}: {film.path} {causes[index]}")


def _repeats(copies: Iterable[tuple[LabelledFilm, LabelledFilm]]) -> Iterator[Fault]:
    for first, second in copies:
        if first.split.casefold() != second.split.casefold():
            where = f"{second.path} ({second.split}): the same film as {first.path} ({first.split})"
            yield Fault(f"{where}; keep it in one split", Severity.LEAK)
        elif first.path == second.path:
            yield Fault(
                f"{first.path}: is labelled twice, in {first.origin} and in {second.origin}; "
                "keep one",
                Severity.CERTAIN,
            )
        elif first.fold != second.fold:
            where = f"{second.path} (fold {second.fold}): the same film as {first.path}"
            yield Fault(f"{where} (fold {first.fold}); keep it in one fold", Severity.LEAK)
        else:
            yield Fault(f"{second.path}: the same film as {first.path}; keep one")


def _parted_patients(films: Iterable[LabelledFilm]) -> Iterator[Fault]:
    for column in ("split", "fold"):
        by_patient: dict[str, dict[str, LabelledFilm]] = defaultdict(dict)
        for film in films:
            if film.patient and (part := getattr(film, column)):
                by_patient[film.patient].setdefault(part.casefold(), film)
        for patient, parts in by_patient.items():
            if len(parts) > 1:
                yield Fault(
                    f"{[*parts.values()][-1].origin}: the patient {patient!r} has films in the "
                    f"{column}s {' and '.join(parts)}; keep each patient in one",
                    Severity.LEAK,
                )


def _implausible_spacing(
    lengths: dict[str, list[tuple[float, Path]]], schema: Schema
) -> Iterator[Fault]:
    if schema.ruler is None:
        return
    (low, high), ruler = schema.ruler.plausible_mm, "–".join(schema.ruler.landmarks)
    for device, measured in lengths.items():
        if odd := [(length, path) for length, path in measured if length < low or length > high]:
            yield Fault(
                f"{odd[0][1]}: the spacing makes {ruler} {odd[0][0]:.0f} mm; it is outside "
                f"{low:g}–{high:g} mm on {len(odd)} of {len(measured)} films of the device {device}"
            )
