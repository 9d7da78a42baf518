"""The types and helpers that the readers of all label formats share."""

import glob
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np

from cjl_mm.anatomy import Schema, load_schema
from cjl_mm.exceptions import FilmError, LabelError, SchemaError
from cjl_mm.imaging import Size
from cjl_mm.io.films.finder import FILM_SUFFIXES, real_place
from cjl_mm.io.films.reader import film_size
from cjl_mm.io.records.record import Result
from cjl_mm.limits import LimitError

ISBI_NAMES = load_schema("isbi19").names
GIVE_A_FORMAT = "give CSV, TPS, YOLO pose, COCO keypoints, LabelMe, Aariz JSON or ISBI text"
ONE_INSTANCE = "a model finds one instance on a film, so keep one, or crop the film to each"
NUMBERED = re.compile(r"(?:p|pt|point)?[ _]?([0-9]{1,8})", re.I)
# What a parser raises on a damaged file. XML's ``ParseError`` is a ``SyntaxError``.
_MALFORMED = ArithmeticError, AttributeError, LookupError, SyntaxError, TypeError, ValueError

Point = tuple[float, float]
# Is called with each fault, as one line. If it returns, reading goes on without the faulty part.
Report = Callable[[str], None]


def refuse(fault: str) -> NoReturn:
    """Raise ``LabelError``. This is the ``Report`` that stops at the first fault."""
    raise LabelError(fault)


@dataclass(frozen=True)
class LabelledFilm:
    """A film and its reference landmarks, by their names in the schema that read them."""

    path: Path
    landmarks: dict[str, Point]
    spacing_mm: tuple[float, float] | None = None
    device: str = "unknown"
    split: str = ""
    by_labeller: dict[str, dict[str, Point]] = field(default_factory=dict, compare=False)
    origins: dict[str, str] = field(default_factory=dict, compare=False)  # file and line
    declared_size: Size | None = None  # the film's (width, height), if its labels state one
    left_out: tuple[str, ...] = ()  # what the file marks beside the schema's landmarks
    pixel_aspect_ratio: float = 1
    result: Result | None = field(default=None, compare=False)  # if read from a result's file
    label_file: Path | None = field(default=None, compare=False)
    image_sha256: str | None = field(default=None, compare=False)  # if the labels state it
    patient: str = ""  # any text that the films of one person share
    fold: str = ""  # the film's part in a cross-validation, if the labels choose it

    @property
    def located_at(self) -> Path | None:
        """Where the film was last seen, if the labels are a result that tells."""
        if self.label_file and self.result and self.result.path:
            return real_place(self.label_file.parent / self.result.path)
        return None

    @property
    def origin(self) -> str:
        """Where the film's labels start, for a message."""
        return next(iter(self.origins.values()), str(self.path))

    def size_fault(self, size: Size | None) -> str | None:
        """Say so if the labels were made on a film of another size than this."""
        if size is None or self.declared_size in (None, size):
            return None
        declared, actual = ("{}×{}".format(*sides) for sides in (self.declared_size or size, size))
        return (
            f"{self.origin}: labels a film of {declared}, but {self.path.name} is {actual}; "
            "give the film that was labelled, or scale the labels"
        )

    def points(self, schema: Schema) -> np.ndarray:
        """Return the (K, 2) landmarks in a schema's order, with NaN where one is not labelled."""
        points = np.full((len(schema), 2), np.nan)
        for name, point in self.landmarks.items():
            if (index := schema.find(name)) is not None:
                points[index] = point
        return points


def are_of_a_skull(names: Sequence[str]) -> bool:
    """Tell whether most names are cephalometric. One or two, such as A or N, prove nothing."""
    skull = load_schema("aariz29")
    known = sum(skull.find(name) is not None for name in names)
    return known > max(len(names) / 2, 2) or known >= len(ISBI_NAMES)


def fold_names(films: Iterable[LabelledFilm]) -> list[str]:
    """Return the values of the films' ``fold`` column in order, with 10 after 9."""
    return sorted({film.fold for film in films} - {""}, key=lambda name: (len(name), name))


class Mark(NamedTuple):
    """A point under the name that the file gives it."""

    name: str
    x: float
    y: float
    origin: str

    @classmethod
    def of(cls, name: Any, x: Any, y: Any, origin: str, shift: float = 0) -> "Mark":
        """Make a mark of values from a JSON file, in which a missing coordinate is null."""
        x, y = (float("nan" if value is None else value) - shift for value in (x, y))
        return cls(str(name), x, y, origin)


@dataclass
class ParsedLabels:
    """One film's labels as a file has them, before they are matched with a schema.

    ``image`` is relative to that file. The fields after ``marks`` are those of ``LabelledFilm``.
    """

    image: str
    marks: list[Mark]
    spacing_mm: tuple[float, float] | None = None
    device: str = "unknown"
    split: str = ""
    declared_size: Size | None = None
    left_out: tuple[str, ...] = ()
    pixel_aspect_ratio: float = 1
    result: Result | None = None
    image_sha256: str | None = None
    patient: str = ""
    fold: str = ""

    def to_film(self, label_file: Path, schema: Schema, report: Report) -> LabelledFilm:
        """Match the points with a schema's landmarks, and report those that cannot be used."""
        landmarks: dict[str, Point] = {}
        origins: dict[str, str] = {}
        marks, left_out = _named(self.marks, schema, report), list(self.left_out)
        # If no name is known, the schema is the wrong one.
        is_our_anatomy = any(schema.find(mark.name) is not None for mark in marks)
        for spelling, x, y, origin in marks:
            if is_our_anatomy and schema.find(spelling) is None:
                left_out.append(spelling)
                continue
            try:
                name = schema.names[schema.index(spelling)]
            except SchemaError as error:
                report(f"{origin}: {error}")
                continue
            if name in landmarks:
                report(f"{origin}: {name} is given twice for {self.image}; {ONE_INSTANCE}")
            elif np.isinf([x, y]).any():
                report(f"{origin}: {name} has no finite position; correct or remove it")
            # Tools write the origin, or (-1, -1), for a landmark that is not set.
            elif not np.isnan([x, y]).any() and (x, y) not in ((0, 0), (-1, -1)):
                landmarks[name], origins[name] = (x, y), origin
        path = label_file.parent / self.image.replace("\\", "/")
        stated = {name: it for name, it in vars(self).items() if name not in ("image", "marks")}
        stated["left_out"] = tuple(left_out)
        return LabelledFilm(path, landmarks, origins=origins, label_file=label_file, **stated)


def labels_of_record(file: Path, result: Result) -> ParsedLabels:
    """Return a record as a film's labels. An unseen landmark is missing."""
    return ParsedLabels(
        result.image or file.name,
        [Mark(it.name, it.x, it.y, str(file)) for it in result.landmarks if it.seen],
        result.spacing_mm,
        declared_size=(result.width, result.height),
        pixel_aspect_ratio=result.pixel_aspect_ratio,
        result=result.without_outlines(),
        image_sha256=result.image_sha256,
    )


@contextmanager
def malformed_labels(path: Path) -> Iterator[None]:
    """Raise ``LabelError`` if the block finds a file's fields missing or malformed."""
    try:
        yield
    except LimitError:
        raise
    except _MALFORMED as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise LabelError(
            f"{path}: malformed labels ({cause}); correct or export them again"
        ) from error


def stated_spacing(stored: Any) -> tuple[float, float] | None:
    """Read a JSON file's spacing, which is one number or two."""
    if not stored:
        return None
    x, y = map(float, stored if isinstance(stored, list) else [stored] * 2)
    if not (0 < x < math.inf and 0 < y < math.inf):
        raise ValueError(f"{stored} is not a spacing")
    return x, y


def stated_size(width: Any, height: Any) -> Size | None:
    """Read the size that a JSON file gives its film."""
    return (int(width), int(height)) if width and height else None


def numbered(points: Iterable[Sequence[float]], origin: str) -> list[Mark]:
    """Return the marks of points that a file gives in order, without names."""
    return [Mark(str(number), x, y, origin) for number, (x, y) in enumerate(points, start=1)]


def _named(marks: list[Mark], schema: Schema, report: Report) -> list[Mark]:
    """Give numbered marks the names of the schema's landmarks, or of ISBI's 19 at its start."""
    found = [NUMBERED.fullmatch(mark.name) for mark in marks]
    if not marks or not all(found) or any(schema.find(mark.name) is not None for mark in marks):
        return marks
    marks = [mark._replace(name=it[1]) for mark, it in zip(marks, filter(None, found), strict=True)]
    counts = {len(schema)}
    if schema.names[: len(ISBI_NAMES)] == ISBI_NAMES:
        counts.add(len(ISBI_NAMES))
    numbers = sorted(int(mark.name) for mark in marks)
    first = min(numbers[0], 1)
    if len(marks) not in counts or numbers != list(range(first, first + len(marks))):
        wanted = " or ".join(map(str, sorted(counts)))
        report(
            f"{marks[0].origin}: has {len(marks)} points without names, and {schema.name} needs "
            f"{wanted}, numbered from 0 or 1; name the landmarks, or give another schema"
        )
        return []
    return [mark._replace(name=schema.names[int(mark.name) - first]) for mark in marks]


def film_beside(labels: Path, image: str, images: Path | None = None) -> tuple[Path, Size]:
    """Return a film and its size, for labels that need it.

    It lies beside its labels, in a folder ``images`` beside ``labels``, or under ``images``.
    """
    folder = labels.absolute().parent
    folders = [folder, folder / "images"]
    for above in (folder, *folder.parents):
        if above.name.casefold() == "labels":
            folders.append(above.with_name("images") / folder.relative_to(above))
    stem = Path(image).stem
    names = [stem + spelling for suffix in FILM_SUFFIXES for spelling in (suffix, suffix.upper())]
    if image != labels.name:
        names.insert(0, image)
    try:
        for film in chain((it / name for it in folders for name in names), _under(images, stem)):
            if film.is_file():
                return film, film_size(film)
    except (FilmError, OSError) as error:
        raise LabelError(f"{labels}: needs its film's size, but {error}") from error
    raise LabelError(
        f"{labels}: needs the size of the film {stem}; put that beside it, or give its folder"
    )


def _under(images: Path | None, stem: str) -> Iterator[Path]:
    for path in images.rglob(f"{glob.escape(stem)}.*") if images else ():
        if path.stem == stem and path.suffix.lower() in FILM_SUFFIXES:
            yield path
