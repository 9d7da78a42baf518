"""The base of our datasets, and a schema in the form that MMPose's parts read."""

from abc import ABC, abstractmethod
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.dataset import BaseDataset
from mmpose.datasets.datasets.utils import parse_pose_metainfo

from cjl_mm.anatomy import Schema, load_schema
from cjl_mm.datasets.outline_targets import add_outlines
from cjl_mm.datasets.transforms.loading import FOR_THE_METRIC, LoadFilm
from cjl_mm.exceptions import DataError
from cjl_mm.imaging import Size, size_of
from cjl_mm.io import Film, LabelledFilm, read_film, reporting_name
from cjl_mm.io.labels.check import FilmSummary

# What MMPose's own datasets copy into each sample, for its transforms.
_FOR_STOCK_STEPS = (
    "dataset_name",
    "dataset_keypoint_weights",
    "flip_indices",
    "upper_body_ids",
    "lower_body_ids",
)

_POINT_COLOUR, _LINK_COLOUR = [0, 230, 255], [190, 255, 120]
_OKS_SIGMA = 0.025  # MMPose demands one. It is COCO's for the eyes, and no metric of ours reads it.


def reference_points(labels: Any) -> np.ndarray:
    """Return the (K, 2) labels of a sample or its ``gt_instances``, with NaN for missing ones."""
    return np.where(labels["keypoints_visible"][0, :, None] > 0, labels["keypoints"][0], np.nan)


def pose_metainfo(schema: Schema) -> dict[str, Any]:
    """Return a schema as a ``dataset_info`` of MMPose, with its contours as the skeleton."""
    names = schema.names
    partners = [own if it is None else it for own, it in enumerate(schema.mirror_indices)]
    links = [
        (names[start], names[end])
        for contour in schema.contours
        for start, end in pairwise(
            schema.indices([*contour.landmarks, *contour.landmarks[: contour.closed]])
        )
    ]
    return dict(
        dataset_name=schema.name,
        keypoint_info={
            index: dict(id=index, name=name, color=_POINT_COLOUR, swap=names[partner])
            for index, (name, partner) in enumerate(zip(names, partners, strict=True))
        },
        skeleton_info={
            index: dict(id=index, link=link, color=_LINK_COLOUR) for index, link in enumerate(links)
        },
        joint_weights=[1.0] * len(names),
        sigmas=[_OKS_SIGMA] * len(names),
    )


def dataset_meta(schema: Schema) -> dict[str, Any]:
    """Return the ``dataset_meta`` that datasets, checkpoints and models carry for a schema."""
    return {**parse_pose_metainfo(pose_metainfo(schema)), "schema": schema.to_dict()}


class FilmDataset(BaseDataset, ABC):
    """The base of datasets with one sample a film. Landmarks that a film lacks are masked.

    If the schema has ``traced_targets``, the films for training are traced once, on loading.

    Args:
        schema: The name of a built-in schema, or the path of a schema file.
        **kwargs: Those of MMEngine's ``BaseDataset``, such as ``pipeline`` and ``indices``.
    """

    # MMPose's APIs fall back on this where no checkpoint names the schema.
    METAINFO = pose_metainfo(load_schema("isbi19"))

    def __init__(self, schema: str, **kwargs: Any) -> None:
        self.schema = load_schema(schema)
        self._summaries: dict[tuple[Path, str], FilmSummary] = {}
        super().__init__(metainfo=dataset_meta(self.schema), serialize_data=False, **kwargs)

    @classmethod
    def _load_metainfo(cls, metainfo: dict[str, Any]) -> dict[str, Any]:
        return metainfo  # MMEngine would take each string in it for the path of a file

    @abstractmethod
    def load_films(self) -> list[LabelledFilm]:
        """Read the labels."""

    def own_films(self) -> list[LabelledFilm]:
        """Return the films whose labels are the user's, which training checks before it starts."""
        return []

    def summary_of(self, film: LabelledFilm, decoded: Film | None = None) -> FilmSummary:
        """Return what the checks before training need of a film. It is decoded at most once."""
        if (key := (film.path, film.origin)) not in self._summaries:
            self._summaries[key] = FilmSummary.of(film, self.schema, decoded)
        return self._summaries[key]

    def forget_summaries(self) -> None:
        """Free the memory that ``summary_of`` holds."""
        self._summaries.clear()

    def describe(self, film: LabelledFilm) -> dict[str, Any]:
        """Return what the pipeline and the metric need to know about a film."""
        return dict(spacing_mm=film.spacing_mm, device=reporting_name(film), patient=film.patient)

    def load_data_list(self) -> list[dict[str, Any]]:
        """Return each film's sample, as MMEngine asks of a dataset."""
        samples, self._films = [], self.load_films()
        for index, film in enumerate(self._films):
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
        if samples and not any(sample["keypoints_visible"].any() for sample in samples):
            raise DataError(
                f"{samples[0]['img_path']}: neither it nor any other film has a landmark of the "
                f"schema {self.schema.name}; set `schema` to that of the labels"
            )
        if self.schema.traced_targets and self.pipeline.transforms and not self.test_mode:
            add_outlines(samples, self.schema)
        return samples

    def get_data_info(self, idx: int) -> dict[str, Any]:
        """Return what the pipeline's first step gets for one film."""
        sample = super().get_data_info(idx)
        sample.update({key: self._metainfo[key] for key in _FOR_STOCK_STEPS}, schema=self.schema)
        sample["transformed_outlines"] = None  # ContourHeatmap asks, but only our views fill it
        if not any(isinstance(step, LoadFilm) for step in self.pipeline.transforms):
            sample.update(
                bbox=np.array([[0, 0, *_film_size(sample["img_path"])]], np.float32),
                bbox_score=np.ones(1, np.float32),
                # Of what PackPoseInputs passes on by default, only this entry is free for our use.
                raw_ann_info={key: sample.get(key) for key in FOR_THE_METRIC},
            )
        return sample


@cache
def _film_size(path: str) -> Size:
    return size_of(read_film(path).pixels)
