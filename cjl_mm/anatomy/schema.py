"""The landmark schema: all that the code knows about an anatomy."""

import difflib
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import permutations
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from cjl_mm.anatomy.measurements import Line, Measurement, Topic, names_in
from cjl_mm.anatomy.norms import AGE, Number
from cjl_mm.exceptions import SchemaError
from cjl_mm.json_format import JsonFormat, parse_strictly
from cjl_mm.resources import ASSETS_DIR

_FORMAT = JsonFormat(
    "schema", 1, SchemaError, "see docs/reference/files.md", version_required=False
)
MIN_LANDMARKS_TO_TRACE = 4
_BUILT_IN_DIR = Path(__file__).parent / "schemas"


@dataclass(frozen=True)
class Landmark:
    """A landmark's short name, its full title, and other names that label files may use."""

    name: str
    title: str = ""
    synonyms: tuple[str, ...] = ()


@dataclass(frozen=True)
class Contour:
    """A curve through landmarks. It is directional if it follows a tissue edge."""

    name: str
    landmarks: tuple[str, ...]
    directional: bool = True
    closed: bool = False  # whether it goes on from its last landmark to its first


@dataclass(frozen=True)
class AtlasPoint:
    """Where a landmark lies on the picture that the outlines were drawn on."""

    name: str
    x: Number
    y: Number


@dataclass(frozen=True)
class Outline:
    """An edge of bone or skin to be traced.

    Args:
        landmarks: Those that lie on it, and take their direction from it.
        points: Its course on the atlas.
        leeway: Scales how far it may move to find its edge: less where a stronger edge is near.
    """

    name: str
    landmarks: tuple[str, ...]
    points: tuple[tuple[Number, Number], ...]
    leeway: Number = 1


@dataclass(frozen=True)
class Ruler:
    """Two landmarks whose distance is roughly known: it normalises errors and checks spacing."""

    landmarks: tuple[str, str]
    nominal_mm: float
    plausible_mm: tuple[float, float]


@dataclass(frozen=True)
class Facing:
    """Two lines that tell which way the anatomy faces, so that measurements keep their signs."""

    forward: Line
    down: Line


@dataclass(frozen=True)
class Plane:
    """A reference line that overlays draw."""

    name: str
    line: Line


@dataclass(frozen=True)
class Tooth:
    """A tooth's usual shape, which a tracing places on the landmarks.

    Args:
        at: The landmark at the origin of ``points``.
        axis: Gives the direction of their x. Their y is clockwise of it, if the face looks right.
        points: The closed outline, in lengths of ``unit``, which by default is the axis.
    """

    name: str
    at: str
    axis: Line
    points: tuple[tuple[Number, Number], ...]
    unit: Line | None = None


@dataclass(frozen=True)
class Definition:
    """Where a landmark belongs, in a sentence for whoever corrects it."""

    name: str
    text: str


@dataclass(frozen=True)
class Registration:
    """A way to superimpose two films: along a line, and at the point where it starts.

    When it is drawn beside other superimpositions, only the landmarks, outlines and teeth named in
    ``shows`` appear. If that is empty, all do.
    """

    name: str
    line: Line
    shows: tuple[str, ...] = ()


@dataclass(frozen=True)
class Schema:
    """All that the code knows about an anatomy. The manual's page on files has the fields."""

    name: str
    landmarks: tuple[Landmark, ...]
    contours: tuple[Contour, ...] = ()
    ruler: Ruler | None = None
    facing: Facing | None = None
    planes: tuple[Plane, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    atlas: tuple[AtlasPoint, ...] = ()
    outlines: tuple[Outline, ...] = ()
    traced_targets: bool = False
    definitions: tuple[Definition, ...] = ()
    registrations: tuple[Registration, ...] = ()
    pairs: tuple[tuple[str, str], ...] = ()
    teeth: tuple[Tooth, ...] = ()
    summary: tuple[Topic, ...] = ()
    common: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.landmarks:
            raise SchemaError("it lists no landmarks")
        for index, landmark in enumerate(self.landmarks):
            for spelling in _spellings(landmark):
                if self._index_by_spelling[spelling] != index:
                    raise SchemaError(f"two landmarks are called {spelling!r}")
        for contour in self.contours:
            if len(self.indices(contour.landmarks)) < 2 + contour.closed:
                least = "three" if contour.closed else "two"
                raise SchemaError(f"the contour {contour.name!r} needs {least} landmarks or more")
        paired = [index for pair in self.pairs for index in set(self.indices(pair))]
        if twice := [index for index in paired if paired.count(index) > 1]:
            raise SchemaError(f"{self.names[twice[0]]} is in two pairs")
        if self.ruler and len(set(self.indices(self.ruler.landmarks))) != 2:
            raise SchemaError("the ruler needs two different landmarks")
        # Looking a name up refuses an unknown one.
        self.indices((*self.facing.forward, *self.facing.down) if self.facing else ())
        self.indices(name for plane in self.planes for name in names_in(plane.line))
        self.indices(name for measurement in self.measurements for name in measurement.landmarks)
        self.indices(name for way in self.registrations for name in names_in(way.line))
        self.indices(definition.name for definition in self.definitions)
        self._check_conditions()
        self._check_outlines()

    def _check_conditions(self) -> None:
        earlier = set()
        for measurement in self.measurements:
            if measurement.only_if and measurement.only_if[0] not in earlier:
                raise SchemaError(
                    f"the only_if of {measurement.name!r} needs an earlier measurement"
                )
            earlier.add(measurement.name)

    def _check_outlines(self) -> None:
        placed = set(self.indices(point.name for point in self.atlas))
        if self.traced_targets and not self.outlines:
            raise SchemaError("it has traced_targets but no outlines")
        if self.outlines and len(placed) < MIN_LANDMARKS_TO_TRACE:
            raise SchemaError(f"outlines need {MIN_LANDMARKS_TO_TRACE} landmarks in the atlas")
        for outline in self.outlines:
            self.indices(outline.landmarks)
            if np.shape(outline.points)[1:] != (2,) or len(set(outline.points)) < 2:
                raise SchemaError(f"the outline {outline.name!r} needs two (x, y) points or more")
            if not outline.leeway > 0:
                raise SchemaError(f"the outline {outline.name!r} needs a leeway above 0")

    def __len__(self) -> int:
        return len(self.landmarks)

    @property
    def names(self) -> list[str]:
        """The landmarks' names, in the order of every (K, 2) array."""
        return [landmark.name for landmark in self.landmarks]

    @property
    def is_cephalometric(self) -> bool:
        """Whether it describes the side of a skull, as its sella and nasion tell."""
        return None not in (self.find("S"), self.find("N"))

    @property
    def subject(self) -> str:
        """What its films show, for a message."""
        return "a lateral cephalogram" if self.is_cephalometric else f"a film of {self.name}"

    @cached_property
    def mirror_indices(self) -> list[int | None]:
        """For each landmark, the one that takes its place in a mirrored film, if any does.

        A profile, which has a ``facing`` and no ``pairs``, keeps its landmarks when it is mirrored.
        """
        if self.facing and not self.pairs:
            return list(range(len(self)))
        partners = {one: other for pair in self.pairs for one, other in permutations(pair)}
        indices = dict(zip(self.indices(partners), self.indices(partners.values()), strict=True))
        return [indices.get(index) for index in range(len(self))]

    def find(self, name: str) -> int | None:
        """Return the position of a landmark given by name, title or synonym, or None."""
        return self._index_by_spelling.get(folded(name))

    def rank(self, name: str) -> int:
        """Return a key that sorts landmarks into the schema's order, with unknown ones last."""
        return self._index_by_spelling.get(folded(name), len(self))

    def index(self, name: str) -> int:
        """Return a landmark's position. An unknown name is an error that lists the nearest ones."""
        index = self.find(name)
        if index is None:
            close = difflib.get_close_matches(folded(name), self._index_by_spelling, n=5, cutoff=0)
            nearest = dict.fromkeys(
                self.names[self._index_by_spelling[spelling]] for spelling in close
            )
            raise SchemaError(
                f"unknown landmark {name!r} in {self.name}; the nearest are {', '.join(nearest)}"
            )
        return index

    def nearest(self, name: str, among: Collection[str]) -> str | None:
        """Return the one of some landmarks that an unknown name resembles, if it resembles any."""
        names = {spelling: self.names[at] for spelling, at in self._index_by_spelling.items()}
        own = folded(name)  # the first letter tells Basion from Nasion
        spellings = [it for it in names if names[it] in among and it[:1] == own[:1]]
        close = difflib.get_close_matches(own, spellings, n=1, cutoff=0.7)
        return names[close[0]] if close else None

    def indices(self, names: Iterable[str]) -> list[int]:
        """Return the ``index`` of each name."""
        return [self.index(name) for name in names]

    def ruler_length(self, points: np.ndarray, spacing: Sequence[float]) -> float:
        """Return the ruler's length on (K, 2) points, or NaN if it is undefined or unlabelled."""
        if self.ruler is None:
            return np.nan
        start, end = points[self.indices(self.ruler.landmarks)]
        return float(np.linalg.norm((end - start) * spacing))

    @cached_property
    def directional_contours(self) -> dict[int, int]:
        """For each landmark that lies on a directional contour, the index of the first one."""
        first: dict[int, int] = {}
        for position, contour in enumerate(self.contours):
            for index in self.indices(contour.landmarks) if contour.directional else ():
                first.setdefault(index, position)
        return first

    @property
    def target_curves(self) -> tuple[Contour, ...] | tuple[Outline, ...]:
        """What a model learns as contours: the outlines if ``traced_targets``, or the splines."""
        return self.outlines if self.traced_targets else self.contours

    @cached_property
    def directional_targets(self) -> dict[int, int]:
        """For each landmark that takes a direction from ``target_curves``, that curve's index."""
        if not self.traced_targets:
            return self.directional_contours
        first: dict[int, int] = {}
        for position, outline in enumerate(self.outlines):
            for index in self.indices(outline.landmarks):
                first.setdefault(index, position)
        return first

    @cached_property
    def _index_by_spelling(self) -> dict[str, int]:
        return {
            spelling: index
            for index, landmark in enumerate(self.landmarks)
            for spelling in _spellings(landmark)
        }

    def to_dict(self) -> dict[str, Any]:
        """Return the schema as it is stored: complete, with nothing left to inherit."""
        return _FORMAT.stamped(asdict(self))

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Schema":
        """Read a stored schema, and apply what it ``extends``."""
        try:
            return parse_strictly(_resolve(stored), cls)
        except (ValueError, msgspec.ValidationError) as error:
            raise SchemaError(str(error)) from error


def load_schema(source: str | Path | Mapping[str, Any]) -> Schema:
    """Load a built-in schema by name, such as ``isbi19``, or a JSON file, or its content."""
    if isinstance(source, Mapping):
        return Schema.from_dict(_as_the_users_own(source))
    built_in = sorted(path.stem for path in _BUILT_IN_DIR.glob("*.json"))
    if str(source) in built_in:
        return _built_in_schema(str(source))
    if not Path(source).is_file():
        raise SchemaError(f"{source}: no such schema; use {', '.join(built_in)} or a JSON file")
    with _FORMAT.reading(source) as stored:
        _check_report_fields(schema := Schema.from_dict(_as_the_users_own(stored)))
        return schema


@cache
def _built_in_schema(name: str) -> Schema:
    with _FORMAT.reading(_BUILT_IN_DIR / f"{name}.json") as stored:
        _check_report_fields(schema := Schema.from_dict(stored))
        return schema


def _as_the_users_own(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    if "measurements" not in stored:
        return stored
    return {**stored, "measurements": list(map(_with_own_norms_checked, stored["measurements"]))}


def _with_own_norms_checked(entry: Mapping[str, Any]) -> dict[str, Any]:
    """Mark a user's own norms as checked, unless they cite the source of a built-in norm."""
    marked = dict(entry)
    if "norms" in entry:
        marked["norms"] = list(map(_with_own_norms_checked, entry["norms"]))
    has_figures = any(entry.get(key) is not None for key in ("ideal", "sd", "normal", "table"))
    if has_figures and entry.get("source") not in _built_in_sources():
        marked.setdefault("checked", True)
    return marked


@cache
def _built_in_sources() -> set[str]:
    norms = (norm for it in _built_in_schema("extended39").measurements for norm in it.all_norms)
    earlier = (source for own in _earlier_norms().values() for source, *_ in own)
    return {*(norm.source for norm in norms), *earlier}


def _earlier_norms() -> dict[str, list[list[Any]]]:
    """Return the source, ideal, SD and limits of each norm that earlier releases had."""
    return dict(msgspec.json.decode((ASSETS_DIR / "norms/earlier.json").read_bytes())["norms"])


def with_report_fields(schema: Schema, other: Schema) -> Schema:
    """Return a schema whose reports have another one's teeth, summary and common set."""
    return replace(schema, teeth=other.teeth, summary=other.summary, common=other.common)


def _check_report_fields(schema: Schema) -> None:
    """Refuse a schema file whose teeth, summary or norms name something that it lacks."""
    for tooth in schema.teeth:
        schema.indices([tooth.at, *names_in(tooth.axis), *names_in(tooth.unit or tooth.axis)])
        if len(tooth.points) < 3:
            raise SchemaError(f"the tooth {tooth.name!r} needs three points or more")
    rules = [rule for topic in schema.summary for rule in topic.rules]
    named = {*schema.common, *(it for rule in rules for it in rule.of)}
    named |= {norm.by for it in schema.measurements for norm in it.norms} - {"", AGE}
    if unknown := named - {measurement.name for measurement in schema.measurements}:
        raise SchemaError(f"it names the measurement {min(unknown)!r}, but does not define it")


def _resolve(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Check the version and apply ``extends``: named entries merge, and other fields replace.

    An inherited measurement keeps its place, unless an entry of nothing but its name gives another.
    """
    if problem := _FORMAT.version_problem(stored):
        raise SchemaError(problem)
    own = dict(stored)
    fields = load_schema(own.pop("extends")).to_dict() if "extends" in own else {}
    for key, value in own.items():
        if isinstance(fields.get(key), tuple) and key not in ("pairs", "common"):
            inherited = {entry["name"]: entry for entry in fields[key]}
            # An outline need not be drawn again, nor a measurement defined again for a new norm.
            if key == "outlines":
                value = [{**inherited.get(entry["name"], {}), **entry} for entry in value]
            elif key == "measurements":
                source = own.get("name", "the schema")
                moved = {it["name"] for it in value if it.keys() == {"name"}}
                value = [_redefined(inherited.get(it["name"], {}), it, source) for it in value]
                inherited = {name: it for name, it in inherited.items() if name not in moved}
            value = list((inherited | {entry["name"]: entry for entry in value}).values())
        fields[key] = value
    if for_adults := fields.get("adult_norms"):
        fields["measurements"] = [
            _for_adults_only(it) if it["name"] in for_adults else it
            for it in fields.get("measurements", ())
        ]
    # Released versions let a schema have keys of its own at the top, such as a comment.
    return {key: value for key, value in fields.items() if key in Schema.__dataclass_fields__}


def _redefined(
    inherited: Mapping[str, Any], entry: Mapping[str, Any], source: str
) -> Mapping[str, Any]:
    """Fill in an entry that only changes an inherited measurement, such as its norm."""
    if "terms" in entry:
        return entry
    has_figures = entry.keys() & {"ideal", "sd", "normal"}
    if not has_figures:
        return {**inherited, **entry}
    completed = {**inherited, "norms": (), "source": source, **entry}
    is_half_a_mean = (completed.get("ideal") is None) != (completed.get("sd") is None)
    if is_half_a_mean and inherited.get("norms") and not {"ideal", "sd"} <= entry.keys():
        return completed | _earlier_mean(entry["name"]) | dict(entry)
    return completed


def _earlier_mean(name: str) -> dict[str, float]:
    """Return the mean and SD that version 0.2 had where norms now go by age or sex.

    A schema of that time may state only one of the two.
    """
    _, ideal, sd, _ = _earlier_norms().get(name, [[None] * 4])[-1]
    return dict(ideal=ideal, sd=sd) if sd else {}


def _for_adults_only(entry: Mapping[str, Any]) -> Mapping[str, Any]:
    """Give a general norm the scope that version 0.2 stated in the list ``adult_norms``."""
    if entry.get("ideal") is None and not entry.get("normal"):
        return entry
    keys = "source", "ideal", "sd", "normal", "enlargement", "checked"
    norm = {key: entry[key] for key in keys if key in entry} | dict(ages=(18, None))
    cleared = dict(ideal=None, sd=None, normal=None, classes=None)
    return {**entry, **cleared, "norms": [*entry.get("norms", ()), norm]}


def _spellings(landmark: Landmark) -> set[str]:
    return {
        folded(spelling)
        for spelling in (landmark.name, landmark.title, *landmark.synonyms)
        if spelling
    }


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """Normalise a name for comparison: its case, its separators, and the mark for a prime."""
    primed = unicodedata.normalize("NFKC", re.sub("[`\u00b4\u2019\u2032]", "'", name))
    return re.sub(r"[\s_-]+", "", primed).casefold()
