"""What all our datasets share: labelled films as MMPose's top-down samples."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset

from cjl_mm.anatomy import load_schema
from cjl_mm.io import LabelledFilm, reporting_name


def reference_points(labels: Any) -> np.ndarray:
    """The (K, 2) labels of a sample or of its ``gt_instances``, with NaN for the masked."""
    return np.where(labels["keypoints_visible"][0, :, None] > 0, labels["keypoints"][0], np.nan)


class FilmDataset(BaseDataset, ABC):
    """One sample a film. Landmarks of the schema that a film lacks are masked.

    Args:
        schema: The name of a built-in schema, or the path of a schema file.
        **kwargs: Those of MMEngine's ``BaseDataset``, such as ``pipeline`` and ``indices``.
    """

    def __init__(self, schema: str, **kwargs: Any) -> None:
        self.schema = load_schema(schema)
        names = self.schema.names
        metainfo = dict(
            num_keypoints=len(names),
            keypoint_id2name=dict(enumerate(names)),
            keypoint_name2id={name: index for index, name in enumerate(names)},
            flip_indices=list(range(len(names))),
            schema=self.schema.to_dict(),
        )
        super().__init__(metainfo=metainfo, serialize_data=False, **kwargs)
        # Set afterwards, because MMEngine takes any string in metainfo for the path of a file.
        self._metainfo["dataset_name"] = self.schema.name

    @abstractmethod
    def load_films(self) -> list[LabelledFilm]:
        """Read the labels."""

    def describe(self, film: LabelledFilm) -> dict[str, Any]:
        """What the pipeline and the metric need to know about a film."""
        return dict(spacing_mm=film.spacing_mm, device=reporting_name(film))

    def load_data_list(self) -> list[dict[str, Any]]:
        samples = []
        for index, film in enumerate(self.load_films()):
            points = film.points(self.schema)[None].astype(np.float32)
            samples.append(
                dict(
                    id=index,
                    img_id=index,
                    img_path=str(film.path),
                    # Stock codecs cannot skip NaN; the mask is what marks a missing landmark.
                    keypoints=np.nan_to_num(points),
                    keypoints_visible=np.isfinite(points[..., 0]).astype(np.float32),
                    **self.describe(film),
                )
            )
        return samples

    def get_data_info(self, idx: int) -> dict[str, Any]:
        return {**super().get_data_info(idx), "schema": self.schema}
