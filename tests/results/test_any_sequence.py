"""Random sequences of what users do, against a plain model of the work that they have done.

``CJL_SEQUENCES=2000 pytest tests/results/test_any_sequence.py`` tries many more, with new seeds.
"""

import copy
import os
import shutil
import tempfile
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import pytest
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from cjl_mm.anatomy import Verdict
from cjl_mm.exceptions import LabelError
from cjl_mm.imaging import UPRIGHT, Estimate
from cjl_mm.inference import Location, predict_files
from cjl_mm.inference.locator import Detection
from cjl_mm.io import ATLAS_IMAGE, PatientTable, load_atlas, read_film, read_result
from cjl_mm.io.records.patient_edits import cells_of
from cjl_mm.io.records.reading import read_record
from cjl_mm.io.records.stems import name_in_stem
from cjl_mm.reporting import report_labels
from cjl_mm.results.request import ReportOptions
from cjl_mm.review import open_review
from cjl_mm.review.views import placement_of
from tests.helpers import AARIZ29, rows
from tests.results.steps import default_detector, move_in_json, move_in_labelme

pytestmark = pytest.mark.slow

POINTS = (load_atlas().points(AARIZ29) / 4).round()
FORMATS = ("csv", "patients", "svg", "labelme")
patients = st.integers(1, 4)
places = st.sampled_from(["a.png", "b.png", "c.png", "later/a.png"])
landmarks = st.sampled_from(["A", "B"])
picks = st.integers(0, 11)
kills = st.none() | st.none() | st.integers(0, 40)


class Killed(BaseException):
    pass


@contextmanager
def killed_after(steps):
    """Let the disk take that many more changes. As after SIGKILL, no clean-up can write either."""
    left = [steps]

    def counted(operation):
        def run(*args, **kwargs):
            left[0] -= 1
            if left[0] < 0:
                raise Killed
            return operation(*args, **kwargs)

        return run

    with ExitStack() as stack, suppress(Killed):
        for name in ("replace", "unlink", "write_bytes") if steps is not None else ():
            stack.enter_context(patch.object(Path, name, counted(getattr(Path, name))))
        yield


@cache
def film_of(patient, compression=1):
    """The atlas, with the patient's number in its first pixel."""
    pixels = cv2.resize(read_film(ATLAS_IMAGE).pixels, None, fx=0.25, fy=0.25, interpolation=3)
    pixels[0, 0] = patient
    return cv2.imencode(".png", pixels, [cv2.IMWRITE_PNG_COMPRESSION, compression])[1].tobytes()


class StandIn:
    """Takes the networks' place. Its points tell the patient by y, and the model by x."""

    def __init__(self, shift):
        self.shift = shift

    def locate(self, film):
        estimate = Estimate(
            POINTS + np.array([self.shift, film.pixels[0, 0]]), np.tile(np.eye(2) / 9, (29, 1, 1))
        )
        return Detection(Location(estimate, UPRIGHT, Verdict.USUAL), np.ones(29, bool), False)


def detector(model):
    stand_in = copy.copy(default_detector())
    stand_in.locator, stand_in.is_chosen = StandIn(model or 0), model is not None
    stand_in.sha256 = str(model or 0)
    return stand_in


def patient_of(result):
    return round(result["S"].y - POINTS[0, 1])


def name_of(patient):
    return f"Person{patient}"


def what_was_reviewed(result):
    return result.points.tolist(), result.spacing_mm, result.given_aspect, result.shown_analyses


@dataclass
class Work:
    """What a person has done to one patient's film."""

    points: dict = field(default_factory=dict)
    ruler_mm: int | None = None
    reviewed: bool = False

    @classmethod
    def of(cls, result):
        points = {it.name: it.x for it in result.landmarks if it.origin == "corrected"}
        return cls(points, result.calibration and result.calibration.mm, result.reviewed)


class Clinic(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root = Path(tempfile.mkdtemp())
        self.films, self.out = self.root / "films", self.root / "results"
        self.on_disk = {}  # the patient of each file, by its place under `films`
        self.work = defaultdict(Work)
        self.spacings = {}
        self.table = {}  # each row's patient, by the name that the film had then
        self.named, self.cleared = set(), set()
        self.is_settled = False  # whether a command has run through since the last outside change
        self.next_x = 100

    def teardown(self):
        shutil.rmtree(self.root)

    def pick(self, among, pick):
        return sorted(among)[pick % len(among)]

    def records(self):
        return sorted(self.out.glob("[!.]*.json"))

    def new_x(self):
        self.next_x += 0.25
        return self.next_x

    @initialize()
    def start(self):
        self.put_a_film("a.png", 1)
        self.put_a_film("b.png", 2)
        self.predict(None, None, None, None, False, None, None)
        self.list_a_film(0)

    @rule(place=places, patient=patients)
    def put_a_film(self, place, patient):
        """Add a film, replace one, copy one, or bring one back."""
        (self.films / place).parent.mkdir(parents=True, exist_ok=True)
        (self.films / place).write_bytes(film_of(patient))
        self.on_disk[place] = patient

    @rule(pick=picks, compression=st.integers(2, 4))
    def save_a_film_again(self, pick, compression):
        place = self.pick(self.on_disk, pick)
        (self.films / place).write_bytes(film_of(self.on_disk[place], compression))

    @rule(pick=picks)
    def list_a_film(self, pick):
        """Write a true row for a film, and give the table. Renaming films will make it stale."""
        patient = self.on_disk[place := self.pick(self.on_disk, pick)]
        self.table[place] = patient
        self.predict(None, None, None, None, True, None, None)
        (record,) = (it for it in self.readable(self.records()) if patient_of(it) == patient)
        if place not in record.given.patient_rows:
            del self.table[place]  # as a person does, on being told that it was not applied
        elif patient not in self.cleared:
            self.named.add(patient)

    @rule(pick=picks)
    def clear_a_name(self, pick):
        patient = self.on_disk[place := self.pick(self.on_disk, pick)]
        with open_review(detector(None), [self.films / place], self.out) as session:
            (record,) = (it for it in map(read_result, self.records()) if patient_of(it) == patient)
            before = cells_of(record.patient_details)
            session.edit(
                session.digests[0], dict(kind="patient", before=before, after=dict.fromkeys(before))
            )
        self.is_settled = True
        self.named.discard(patient)
        if before["name"]:
            self.cleared.add(patient)

    @precondition(lambda self: len(self.on_disk) > 1)
    @rule(pick=picks)
    def delete_a_film(self, pick):
        (self.films / (place := self.pick(self.on_disk, pick))).unlink()
        del self.on_disk[place]

    @rule(pick=picks, new=places)
    def rename_or_move_a_film(self, pick, new):
        (self.films / new).parent.mkdir(exist_ok=True)
        (self.films / (old := self.pick(self.on_disk, pick))).replace(self.films / new)
        self.on_disk[new] = self.on_disk.pop(old)

    @rule()
    def rename_the_folder(self):
        self.films = self.films.rename(self.films.with_name(f"{self.films.name}_"))

    @rule()
    def lose_the_cache(self):
        if not self.damaged():  # an emptied record and its backup cannot both be lost without loss
            shutil.rmtree(self.out / ".cjl", ignore_errors=True)
            self.is_settled = False

    @precondition(lambda self: self.is_settled)
    @rule(pick=picks, share=st.floats(0, 0.99))
    def damage_a_file(self, pick, share):
        path = self.pick([*self.records(), self.out / "landmarks.csv"], pick)
        if path.suffix == ".json":
            self.spacings.pop(patient_of(read_result(path)), None)  # it may be cut off
        header = 200 * (path.suffix == ".csv")  # without it, the table would be taken for a user's
        path.write_bytes((content := path.read_bytes())[: header + int(share**4 * len(content))])
        self.is_settled = False

    @precondition(lambda self: self.is_settled)
    @rule(pick=picks, name=landmarks, in_labelme=st.booleans())
    def move_a_point_in_another_program(self, pick, name, in_labelme):
        record, x = self.pick(self.records(), pick), self.new_x()
        if in_labelme and (offered := self.out / "labelme" / record.name).exists():
            move_in_labelme(offered, name, x)
        else:
            move_in_json(record, name, x)
        self.work[patient_of(read_result(record))].points[name] = x
        self.is_settled = False

    @rule(
        pick=st.none() | picks,
        spacing=st.sampled_from([None, None, 0.9, 1.1]),
        model=st.sampled_from([None, None, 0, 1]),
        kill=kills,
        with_table=st.booleans(),
        aspect=st.sampled_from([None, None, None, 1.02]),
        analyses=st.sampled_from([None, None, ("Tweed",), ("Steiner",)]),
    )
    def predict(self, pick, spacing, model, kill, with_table, aspect, analyses):
        """Give the folder, or name one film alone."""
        given = list(self.on_disk) if pick is None else [self.pick(self.on_disk, pick)]
        path = self.films if pick is None else self.films / given[0]
        named = {self.on_disk[it] for it in given}
        settled = {it for it, work in self.work.items() if work.reviewed or work.ruler_mm}
        reached = named - settled if pick is None else named
        reviewed = self.reviewed_films(but=reached)
        lines = [f"{place},{name_of(patient)},{patient}" for place, patient in self.table.items()]
        (table := self.root / "patients.csv").write_text("\n".join(["image,name,id", *lines]))
        options = ReportOptions(PatientTable(table) if with_table and lines else None, analyses)
        self.is_settled = False
        for patient in reached if spacing else ():
            self.spacings.pop(patient, None)
        with killed_after(kill):
            flags = spacing, False, aspect, options
            done, _ = predict_files(detector(model), [path], self.out, FORMATS, *flags)
            assert done == len(named)
            self.spacings |= dict.fromkeys(reached if spacing else (), spacing)
            self.is_settled = True
        now = self.reviewed_films()
        assert all(now.get(patient, it) == it for patient, it in reviewed.items())
        if self.is_settled:
            assert named <= self.check_outputs(self.out)

    @rule(
        pick=picks,
        kind=st.sampled_from(["correct", "correct", "restore", "calibrate", "review"]),
        name=landmarks,
        kill=kills,
    )
    def review(self, pick, kind, name, kill):
        patient = self.on_disk[place := self.pick(self.on_disk, pick)]
        after, self.is_settled = copy.deepcopy(self.work[patient]), False
        with (
            killed_after(kill),
            open_review(detector(None), [self.films / place], self.out) as session,
        ):
            (record,) = (it for it in map(read_result, self.records()) if patient_of(it) == patient)
            (digest,) = session.digests
            session.edit(digest, self.edit_for(kind, name, record, session.details(digest), after))
            self.work[patient] = after
        if after in self.stored_work(patient):  # a kill may come just after the saving
            self.work[patient] = after
        if kill is None:
            self.is_settled = True
            assert patient in self.check_outputs(self.out)

    def edit_for(self, kind, name, record, shown, work):
        if kind == "review":
            work.reviewed = not work.reviewed
            return dict(kind="reviewed", before=record.reviewed, after=work.reviewed)
        if kind == "calibrate":
            work.ruler_mm = None if work.ruler_mm else 105
            ruler = dict(start=[10, 20], end=[10, 120], mm=105)
            before = shown.calibration and ruler
            return dict(kind="calibration", before=before, after=work.ruler_mm and ruler)
        work.points.pop(name, None)
        after = None
        if kind == "correct":
            work.points[name] = self.new_x()
            after = dict(x=work.points[name], y=record[name].y, seen=True)
        return dict(kind="landmark", name=name, before=placement_of(record[name]), after=after)

    @precondition(lambda self: self.records())
    @rule(kill=kills)
    def report(self, kill):
        done = 0
        with killed_after(kill):
            done, _ = report_labels(self.out, self.root / "reports", AARIZ29, FORMATS, self.films)
        if done:
            recorded = {patient_of(it) for it in self.readable(self.records())}
            assert self.check_outputs(self.root / "reports") == recorded & {*self.on_disk.values()}

    def check_outputs(self, folder):
        """Compare a folder's tables and pictures with the work. Return the patients in them."""
        sheet, points = rows(folder / "study.csv"), rows(folder / "landmarks.csv")
        records = [(path, read_result(path)) for path in folder.glob("[!.]*.json")]
        shown = []
        for position, row in enumerate(sheet):
            own = {it["landmark"]: it for it in points[29 * position : 29 * (position + 1)]}
            shown.append(patient := round(float(own["S"]["y"]) - POINTS[0, 1]))
            ((path, record),) = (it for it in records if patient_of(it[1]) == patient)
            work = self.work[patient]
            assert (Work.of(record), record.measured_from) == (work, record.basis)
            assert [float(it["x"]) for it in own.values()] == record.points[:, 0].tolist()
            assert (row["image"], row["reviewed"]) == (record.image, str(int(work.reviewed)))
            assert row["patient_name"] == name_of(patient) or patient not in self.named
            assert (float(row["ANB"]) if row["ANB"] else None) == next(
                it.value for it in record.measurements if it.name == "ANB"
            )
            if work.ruler_mm:  # which stands upright
                assert float(row["spacing_y_mm"]) == pytest.approx(work.ruler_mm / 100, abs=1e-5)
            elif spacing := self.spacings.get(patient):
                assert float(row["spacing_x_mm"]) == spacing
            if "no longer" not in row["warnings"]:
                namesakes = (
                    it for it in self.on_disk if f"/{self.films / it}".endswith(f"/{record.image}")
                )
                assert patient in map(self.on_disk.get, namesakes)
                assert name_in_stem(path.stem, record.image)
                if (drawing := path.with_suffix(".tracing.svg")).exists():
                    text = drawing.read_text()
                    assert all(f'cx="{it.x}" cy="{it.y}"' in text for it in record.landmarks)
        assert len(shown) == len(set(shown)) == len(points) / 29
        return set(shown)

    def readable(self, files):
        for file in files:
            with suppress(LabelError):
                yield read_record(file, AARIZ29)

    def all_records(self):
        return self.readable([*self.records(), *self.out.glob("superseded/*/[!.]*.json")])

    def reviewed_films(self, but=()):
        whole = (it for it in self.all_records() if it.reviewed and len(it.landmarks) == 29)
        return {patient_of(it): what_was_reviewed(it) for it in whole if patient_of(it) not in but}

    def damaged(self):
        return len(list(self.readable(self.records()))) < len(self.records())

    def stored_work(self, patient):
        files = [*self.records(), *self.out.glob("superseded/*/[!.]*.json")]
        files += self.out.glob(".cjl/backup/[!.]*.json") if self.damaged() else ()
        whole = (it for it in self.readable(files) if len(it.landmarks) == 29)
        return [Work.of(it) for it in whole if patient_of(it) == patient]

    @invariant()
    def no_film_has_anothers_patient_and_a_cleared_name_is_gone(self):
        for record in self.all_records():
            if record.landmarks and (details := record.patient_details):
                assert details.name == name_of(patient_of(record))
        for path in self.out.rglob("*.*") if self.cleared else ():
            content = path.read_bytes() if path.is_file() else b""
            assert not any(name_of(it).encode() in content for it in self.cleared), path

    @invariant()
    def no_work_is_lost_and_no_film_has_two_records(self):
        for patient, work in list(self.work.items()):
            assert work == Work() or work in self.stored_work(patient)
        assert set(Counter(map(patient_of, self.readable(self.records()))).values()) <= {1}


_sequences = int(os.environ.get("CJL_SEQUENCES", 0))
TestAnySequence = Clinic.TestCase
TestAnySequence.settings = settings(
    max_examples=_sequences or 10,
    derandomize=not _sequences,
    stateful_step_count=25,
    suppress_health_check=list(HealthCheck),
    phases=[Phase.generate],  # shrinking a sequence would take minutes
)
