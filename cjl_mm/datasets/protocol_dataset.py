"""The films of a protocol: those of ISBI 2015 and Aariz, a user's own, or both."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmpose.registry import DATASETS

from cjl_mm.datasets.base import FilmDataset
from cjl_mm.datasets.label_dataset import find_orientation
from cjl_mm.datasets.outline_targets import fit_tracer
from cjl_mm.datasets.protocols import load_protocol, select_films
from cjl_mm.datasets.teachers import check_against_outlines, labelled_by_teacher, toward_teachers
from cjl_mm.datasets.variants import UNLABELLED
from cjl_mm.exceptions import ConfigError
from cjl_mm.io import ISBI_DEVICE, LabelledFilm, default_data_root


@DATASETS.register_module()
class ProtocolDataset(FilmDataset):
    """The films of one split of a protocol.

    Args:
        protocol: A built-in one such as ``cross-device``, or the path of a file.
        split: ``train``, ``val`` or ``test``.
        data_root: The folder that holds ``isbi2015/`` and ``aariz/``. Defaults to ``$CJL_DATA``.
        isbi_junior_landmarks: Landmarks to take from ISBI's junior doctor alone, where the
            senior's convention differs from that of Aariz.
        pseudo_labels: A benchmark run's ``test-predictions.json``. Its points label the training
            films that the variant ``unlabelled`` adds.
        outline_tolerance: Check those points against the traced outlines. A point within this
            distance of its outline is moved onto it, and any other is masked. The unit is the
            landmarks' root mean square distance from their centre.
        teachers: Folders of results that ``cjl predict`` wrote for these films. Each label moves
            toward their mean, which distils the models that wrote them.
        teachers_share: How far a label moves, from 0 to 1. A missing label becomes that mean.
    """

    def __init__(
        self,
        protocol: str,
        split: str,
        data_root: str | None = None,
        isbi_junior_landmarks: Sequence[str] = (),
        *,
        pseudo_labels: str | None = None,
        outline_tolerance: float | None = None,
        teachers: Sequence[str] = (),
        teachers_share: float = 0.75,
        **kwargs: Any,
    ) -> None:
        self.protocol = protocol
        self.devices = load_protocol(protocol)
        self.split = split
        self.isbi_junior_landmarks = isbi_junior_landmarks
        self.pseudo_labels = pseudo_labels
        self.outline_tolerance = outline_tolerance
        self.teachers = [Path(folder).expanduser() for folder in teachers]
        self.teachers_share = teachers_share
        super().__init__(data_root=data_root or str(default_data_root()), **kwargs)

    def load_films(self) -> list[LabelledFilm]:
        """Read the labels of the protocol's split."""
        films, self._absent = select_films(Path(self.data_root), self.protocol, self.split)
        labelled = [self._relabel(film) for film in films if not self._lacks_labels(film)]
        if self.teachers:
            labelled = toward_teachers(labelled, self.teachers, self.teachers_share, self.schema)
        unlabelled = [film for film in films if self._lacks_labels(film)]
        self._labelled_count = len(labelled)
        if not unlabelled:
            if self.pseudo_labels or self.outline_tolerance:
                raise ConfigError(
                    f"the {self.split} split of {self.protocol} has no unlabelled films for "
                    f"self-training; add the variant :{UNLABELLED}=1/2, or remove pseudo_labels "
                    "and outline_tolerance"
                )
            return labelled
        if not self.pseudo_labels:
            raise ConfigError(
                f"{self.protocol} has unlabelled films; set the training dataset's pseudo_labels, "
                "or in a benchmark the row's teacher"
            )
        return [*labelled, *labelled_by_teacher(unlabelled, Path(self.pseudo_labels), self.schema)]

    def load_data_list(self) -> list[dict[str, Any]]:
        """Return each film's sample, with any pseudo-labels checked against the outlines."""
        samples = super().load_data_list()
        if self.outline_tolerance and self.pipeline.transforms:
            tracer = fit_tracer(samples[: self._labelled_count], self.schema)
            for sample in samples[self._labelled_count :]:
                check_against_outlines(sample, tracer, self.schema, self.outline_tolerance)
        return samples

    def own_films(self) -> list[LabelledFilm]:
        """Return the films that the protocol file lists, without those that a teacher labels."""
        own_devices = self.devices.own_devices
        return [it for it in self._films[: self._labelled_count] if it.device in own_devices]

    def describe(self, film: LabelledFilm) -> dict[str, Any]:
        """Add the film's ``domain``, and the parts of its split that are ``absent``."""
        facts = dict(super().describe(film), absent=self._absent)
        facts["domain"] = "target" if film.device in self.devices.targets else "source"
        if film.device in self.devices.own_devices:
            facts["orientation"] = find_orientation(film, self)
        return facts

    def _lacks_labels(self, film: LabelledFilm) -> bool:
        return self.split == "train" and film.device in self.devices.targets and not film.landmarks

    def _relabel(self, film: LabelledFilm) -> LabelledFilm:
        if film.device != ISBI_DEVICE:
            return film
        junior = {name: film.by_labeller["junior"][name] for name in self.isbi_junior_landmarks}
        return replace(film, landmarks={**film.landmarks, **junior})
