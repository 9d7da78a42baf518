"""ISBI 2015 and Aariz, mixed as a protocol says."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from mmpose.registry import DATASETS

from cjl_mm.datasets.base import FilmDataset
from cjl_mm.datasets.protocols import PROTOCOLS, select_films
from cjl_mm.io import ISBI_DEVICE, LabelledFilm, default_data_root


@DATASETS.register_module()
class ProtocolDataset(FilmDataset):
    """The public films of one split of a protocol.

    Args:
        protocol: ``cross-device``, ``all-devices`` or ``isbi2015``.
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
        unseen = film.device in PROTOCOLS[self.protocol].targets
        return {**super().describe(film), "domain": "target" if unseen else "source"}

    def _relabel(self, film: LabelledFilm) -> LabelledFilm:
        junior = {name: film.by_labeller["junior"][name] for name in self.isbi_junior_landmarks}
        return replace(film, landmarks={**film.landmarks, **junior})
