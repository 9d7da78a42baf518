"""What the page and the server say to each other. Positions are in the film's pixels.

``make page`` generates ``page/src/types.ts`` from these structs.
"""

from msgspec import Struct

from cjl_mm.reporting.analysis_rows import AnalysisRow

Point = tuple[float, float]


class _Message(Struct, rename="camel"):
    pass


class Placement(_Message):
    """Where a landmark lies, and whether it can be seen there."""

    x: float
    y: float
    seen: bool


class Ellipse(_Message):
    """The half axes of a landmark's uncertainty, and their turn in degrees."""

    major: float
    minor: float
    angle: float


class ModelPoint(Placement):
    """The model's own point. ``review`` flags it as uncertain."""

    origin: str
    review: bool
    accepted: bool
    ellipse: Ellipse | None


class Landmark(_Message):
    """A landmark, whose ``placement`` is null while the point is the model's own.

    ``is_to_place`` is true if the model lacks the landmark. ``model`` is then a proposal, and is
    not ``seen`` while there is none.
    """

    name: str
    title: str
    definition: str
    is_to_place: bool
    model: ModelPoint
    placement: Placement | None


class Ruler(_Message):
    """Two marks on a film, and the millimetres between them."""

    start: Point
    end: Point
    mm: float


class Patient(Struct):
    """A patient's details, under the names that a record gives them."""

    name: str | None
    id: str | None
    sex: str | None
    age: float | None
    birth_date: str | None
    date: str | None


class Summary(_Message):
    """A film's entry in the list, with the counts of its points in each state.

    ``unplaced`` names the landmarks that it lacks, and ``guesses`` its flagged learned ones.
    """

    id: str
    name: str
    patient_name: str | None
    patient_id: str | None
    date: str | None
    size: Point
    has_scale: bool
    reviewed: bool
    rejected: bool
    flagged: int
    unseen: int
    corrected: int
    unplaced: list[str]
    guesses: list[str]


class Learning(_Message):
    """What has been learned of the landmarks to place. Each ``round`` brings new proposals.

    ``moved`` is the mean distance by which recent proposals were moved, with its unit.
    """

    round: int
    films: int
    is_busy: bool
    moved: str
    can_train: bool


class NewMeasurement(_Message):
    """A distance or an angle between landmarks, which every film is to have."""

    name: str
    landmarks: list[str]


class Overview(_Message):
    """The whole batch.

    ``waiting`` counts the files that have appeared and are not read yet.
    ``further_columns`` are the patients table's additional columns, which go only into the sheet.
    ``optional`` are the landmarks that a schema only offers, with proposals from its atlas.
    """

    folder: str
    added_folder: str
    films: list[Summary]
    waiting: int
    refusals: list[str]
    passed_over: list[str]
    further_columns: list[str]
    learning: Learning | None
    optional: list[str]
    is_cephalometric: bool


class Row(AnalysisRow, frozen=True):
    """A measurement in words, with the lines that define it and their dashed extensions."""

    lines: list[list[Point]]
    guides: list[list[Point]]


class Sentence(_Message):
    """A sentence of the summary, and the value, the norm and the source behind it."""

    text: str
    grade: str
    basis: str


class Topic(_Message):
    """A topic of the summary."""

    topic: str
    sentences: list[Sentence]


class Outline(_Message):
    """A traced outline. One that a person has hidden has no parts."""

    name: str
    hidden: bool
    parts: list[list[Point]]


class Film(_Message):
    """All that the page shows of a film.

    ``aspect`` is a pixel's height over its width. ``spacing`` is null unless it gives true lengths.
    ``patient_conflict`` has the cells of a table that differ from what was typed on the page.
    """

    summary: Summary
    width: int
    height: int
    aspect: float
    spacing: Point | None
    scale: str
    ruler: Ruler | None
    calibration: Ruler | None
    warnings: list[str]
    awaits_confirmation: bool
    landmarks: list[Landmark]
    planes: list[list[Point]]
    outlines: list[Outline]
    patient: Patient
    patient_conflict: Patient | None
    note: str
    analyses: list[str]
    shown_analyses: list[str]
    topics: list[Topic]
    rows: list[Row]
    legend: str


class _Edit(Struct, tag_field="kind", tag=lambda name: name.removesuffix("Edit").lower()):
    """A change of one thing, with its value before and after.

    Undoing swaps the two, and a tab that is out of date is known by its value before.
    """


class LandmarkEdit(_Edit):
    """Place a landmark, or with null go back to the model's point."""

    name: str
    before: Placement | None
    after: Placement | None


class AcceptedEdit(_Edit):
    """Say that a flagged point is right where it lies."""

    name: str
    before: bool
    after: bool


class OutlineEdit(_Edit):
    """Hide an outline that is wrong, on the page and in every picture."""

    name: str
    before: bool
    after: bool


class CalibrationEdit(_Edit):
    """Calibrate the film, or with null take that back."""

    before: Ruler | None
    after: Ruler | None


class PatientEdit(_Edit):
    """Give the patient's details."""

    before: Patient
    after: Patient


class NoteEdit(_Edit):
    """Write the film's note."""

    before: str
    after: str


class AnalysesEdit(_Edit):
    """Choose the analyses that the page and the PDF show."""

    before: list[str]
    after: list[str]


class _SwitchEdit(_Edit):
    before: bool
    after: bool


class ShapeEdit(_SwitchEdit):
    """Say that an image which seems stretched or foreign can be measured."""


class ReviewedEdit(_SwitchEdit):
    """Mark the film as reviewed, or take that back."""


class RejectedEdit(_SwitchEdit):
    """Set the film aside as unfit."""


Edit = (
    LandmarkEdit
    | AcceptedEdit
    | OutlineEdit
    | CalibrationEdit
    | PatientEdit
    | NoteEdit
    | AnalysesEdit
    | ShapeEdit
    | ReviewedEdit
    | RejectedEdit
)
