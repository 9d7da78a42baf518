"""The films of a protocol: those of ISBI 2015 and Aariz, a user's own, or both."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmpose.registry import DATASETS

from cjl_mm.datasets._own_films import find_orientation
from cjl_mm.datasets.base import FilmDataset
from cjl_mm.datasets.protocols import load_protocol, select_films
from cjl_mm.io import ISBI_DEVICE, LabelledFilm, default_data_root


@DATASETS.register_module()
class ProtocolDataset(FilmDataset):
    """The films of one split of a protocol.

    Args:
        protocol: A built-in one such as ``cross-device``, or a file. See ``docs/protocols.md``.
        split: ``train``, ``val`` or ``test``.
        data_root: The folder that holds ``isbi2015/`` and ``aariz/``. Defaults to ``$CJL_DATA``.
        isbi_junior_landmarks: Landmarks to take from ISBI's junior doctor alone, where the
            senior's convention differs from that of Aariz.
    """

    def __init__(
        self,
        protocol: str,
        split: str,
        data_root: str | None = None,
        isbi_junior_landmarks: Sequence[str] = (),
        **kwargs: Any,
    ) -> None:
        self.protocol = protocol
        self.devices = load_protocol(protocol)
        self.split = split
        self.isbi_junior_landmarks = isbi_junior_landmarks
        super().__init__(data_root=data_root or str(default_data_root()), **kwargs)

    def load_films(self) -> list[LabelledFilm]:
        """Read the labels of the protocol's split."""
        films, self._metainfo["absent"] = select_films(
            Path(self.data_root), self.protocol, self.split
        )
        return [self._relabel(film) if film.device == ISBI_DEVICE else film for film in films]

    def describe(self, film: LabelledFilm) -> dict[str, Any]:
        """Add the film's ``domain``, which is ``source`` or ``target``."""
        facts = super().describe(film)
        facts["domain"] = "target" if film.device in self.devices.targets else "source"
        if film.device in self.devices.own_devices:
            facts["orientation"] = find_orientation(film, self.schema)
        return facts

    def _relabel(self, film: LabelledFilm) -> LabelledFilm:
        junior = {name: film.by_labeller["junior"][name] for name in self.isbi_junior_landmarks}
        return replace(film, landmarks={**film.landmarks, **junior})
