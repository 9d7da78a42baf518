"""Propose the landmarks that the model lacks, and learn them while a person places them.

Proposals are never stored. A record gets a landmark only once a person has put it somewhere, so
a proposal can become neither a label nor a value.
"""

import logging
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cjl_mm.exceptions import CJLError, FilmError
from cjl_mm.findings.outlines import as_scaled
from cjl_mm.imaging import transform_points
from cjl_mm.inference.learning.features import FeatureNetwork, PreparedFilm
from cjl_mm.inference.learning.fitting import Example, choose_training_data, learn
from cjl_mm.inference.learning.locating import locate
from cjl_mm.inference.learning.shapes import LEAST_FOR_A_POSE, bending, pose_of
from cjl_mm.io import Result, orientation_by_labels, read_film
from cjl_mm.io.lesson import Regressors
from cjl_mm.results import ResultsFolder
from cjl_mm.review import messages

_FILMS_TO_TRAIN = 20  # `cjl init` sets 30 % of them aside
_RECENT_FILMS = 3
_log = logging.getLogger(__name__)

Points = dict[str, tuple[float, float]]


class _Learned(NamedTuple):
    labels: dict[str, Points]  # by digest: what it was learned from
    names: Sequence[str] = ()
    regressors: Regressors | None = None


class Proposer:
    """Learn from a folder's reviewed films in the background. Threads may share it.

    Args:
        names: The landmarks to place.
        anchors: The landmarks that the model's networks find, from which the others are guessed.
    """

    def __init__(self, folder: ResultsFolder, names: Sequence[str], anchors: Sequence[str]) -> None:
        self.names, self._folder, self._anchors = names, folder, anchors
        self._learned, self._round, self._is_closed = _Learned({}), 0, False
        self._shown: dict[str, Points] = {}
        self._rounds_shown: dict[str, int] = {}
        self._tried: dict[str, Points] = {}  # the labels of the last learning, even if it failed
        self._wake = threading.Event()
        self._worker = threading.Thread(target=self._work, daemon=True)
        self._worker.start()
        self.notice_changes()

    def notice_changes(self) -> None:
        """Learn again soon, if the labels of the reviewed films have changed."""
        if self.names:
            self._wake.set()

    def close(self) -> None:
        """Stop, once any learning that is under way has ended."""
        self._is_closed = True
        self._wake.set()
        self._worker.join()

    def propose(self, digest: str) -> None:
        """Bring a film's proposals up to date, but for those that a person has acted on."""
        record, turn = self._folder.entries[digest].record, self._round
        waiting = [name for name in self.names if name not in record.given.corrections]
        if waiting and self._rounds_shown.get(digest) != turn:
            found = self._from_the_atlas(record) | self._from_the_films(digest, record)
            new = {it: found[it] for it in waiting if it in found and record.shows(*found[it])}
            self._shown[digest], self._rounds_shown[digest] = self.shown(digest) | new, turn

    def shown(self, digest: str) -> Points:
        """Return the proposals that a film has got so far."""
        return self._shown.get(digest, {})

    def progress(self) -> messages.Learning | None:
        """Tell what has been learned, unless there is nothing to place."""
        if not self.names:
            return None
        is_busy = (labels := self._labels()) != self._tried  # first, so that the round is not older
        complete = sum(len(own) == len(self.names) for own in labels.values())
        return messages.Learning(
            round=self._round,
            films=len(self._learned.labels),
            is_busy=is_busy,
            moved=self._recent_moves(labels),
            can_train=complete >= _FILMS_TO_TRAIN,
        )

    @cached_property
    def _network(self) -> FeatureNetwork:
        return FeatureNetwork()

    def _work(self) -> None:
        while self._wake.wait() and not self._is_closed:
            self._wake.clear()
            if (labels := self._labels()) == self._tried:
                continue
            try:
                self._learned = self._learn(labels)
                self._round += 1
            except CJLError as error:
                _log.warning(f"warning: nothing new was learned: {error}")
            finally:
                self._tried = labels

    def _labels(self) -> dict[str, Points]:
        """Return what a person has placed on each reviewed film that can be learned from."""
        labels = {}
        for digest, entry in list(self._folder.entries.items()):
            record, placed = entry.record, entry.record.given.corrections
            own = {it: placed[it][:2] for it in self.names if it in placed and placed[it].seen}
            is_usable = entry.is_there and self._anchors_of(record) is not None
            if own and record.reviewed and not record.rejected and is_usable:
                labels[digest] = own
        return labels

    def _learn(self, labels: dict[str, Points]) -> _Learned:
        names, digests, missing = list(self.names), list(labels), (np.nan, np.nan)
        rows = [[own.get(name, missing) for name in names] for own in labels.values()]
        points = np.reshape(rows, (len(labels), len(names), 2))
        films, landmarks = choose_training_data(
            np.isfinite(points).all(axis=2), bool(self._anchors)
        )
        if not len(films):
            return _Learned(labels)
        examples = [Example(self._picture(digests[at]), points[at, landmarks]) for at in films]
        return _Learned(labels, [names[at] for at in landmarks], learn(self._network, examples)[0])

    def _anchors_of(self, record: Result) -> np.ndarray | None:
        """Return the model's own points on a film, unless another model gave it others."""
        own = {it.name: (it.x, it.y) for it in record.prediction.landmarks}
        if not own.keys() >= set(self._anchors):
            return None
        return np.reshape([own[name] for name in self._anchors], (-1, 2))

    def _picture(self, digest: str) -> PreparedFilm:
        if not (entry := self._folder.entries.get(digest)) or not entry.film:
            raise FilmError("a film has left the folder meanwhile")
        film, anchors = (
            as_scaled(read_film(entry.film), entry.record),
            self._anchors_of(entry.record),
        )
        if anchors is not None and len(anchors):
            schema = self._folder.schema
            further = ((0, len(schema) - len(anchors)), (0, 0))
            points = np.pad(anchors, further, constant_values=np.nan)
            if orientation_by_labels(film.pixels, points, schema).invert:
                film = replace(film, pixels=~film.pixels)
        return PreparedFilm.of(film, anchors)

    def _from_the_films(self, digest: str, record: Result) -> Points:
        _, names, regressors = self._learned
        if regressors is None or self._anchors_of(record) is None:
            return {}
        return _named(names, locate(self._network, regressors, self._picture(digest)).points)

    def _from_the_atlas(self, record: Result) -> Points:
        """Propose the points that the schema marks on the atlas, warped onto this film."""
        drawn = {it.name: (it.x, it.y) for it in self._folder.schema.atlas}
        shared = [it for it in record.prediction.landmarks if it.name in drawn]
        names = [name for name in self.names if name in drawn]
        if not names or len(shared) < LEAST_FOR_A_POSE:
            return {}
        shape, places = (
            np.array([drawn[it.name] for it in shared]),
            np.array([*map(drawn.get, names)]),
        )
        points = np.array([(it.x, it.y) for it in shared]) * record.pixel_shape
        pose = pose_of(points, shape, may_mirror=True)
        bent = places + bending(shape, transform_points(pose, points), places)
        return _named(names, transform_points(np.linalg.inv(pose), bent) / record.pixel_shape)

    def _recent_moves(self, labels: dict[str, Points]) -> str:
        """Say how far the proposals were moved on the last reviewed films that had any."""
        moves = {
            digest: np.array([np.subtract(labels[digest][name], own[name]) for name in names])
            for digest, own in list(self._shown.items())
            if (names := own.keys() & labels.get(digest, {}).keys())
        }
        if not (recent := list(moves)[-_RECENT_FILMS:]):
            return ""
        spacings = [self._folder.entries[digest].record.spacing_mm for digest in recent]
        has_mm = all(spacings)
        scaled = [
            moves[it] * (mm if has_mm else 1) for it, mm in zip(recent, spacings, strict=True)
        ]
        return f"{np.linalg.norm(np.vstack(scaled), axis=1).mean():.1f} {'mm' if has_mm else 'px'}"


def _named(names: Sequence[str], points: np.ndarray) -> Points:
    return {name: (x, y) for name, (x, y) in zip(names, points.round(2).tolist(), strict=True)}
