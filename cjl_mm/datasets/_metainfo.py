"""Describe a schema in the form that MMPose's datasets, transforms and visualisers use."""

from itertools import pairwise
from typing import Any

from mmpose.datasets.datasets.utils import parse_pose_metainfo

from cjl_mm.anatomy import Schema

_POINT_COLOUR, _LINK_COLOUR = [0, 230, 255], [190, 255, 120]
_OKS_SIGMA = 0.025  # MMPose demands one. It is COCO's for the eyes, and no metric of ours reads it.


def pose_metainfo(schema: Schema) -> dict[str, Any]:
    """Return a schema as a ``dataset_info`` of MMPose, with its contours as the skeleton."""
    names = schema.names
    links = [
        (names[start], names[end])
        for contour in schema.contours
        for start, end in pairwise(schema.indices(contour.landmarks))
    ]
    return dict(
        dataset_name=schema.name,
        keypoint_info={
            index: dict(id=index, name=name, color=_POINT_COLOUR)
            for index, name in enumerate(names)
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
