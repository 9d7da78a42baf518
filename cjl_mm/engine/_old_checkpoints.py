"""Bring a checkpoint of an earlier release up to date as it is loaded."""

from typing import Any

import torch

from cjl_mm.anatomy import Schema
from cjl_mm.compat import NORMALISES_TWICE
from cjl_mm.datasets import dataset_meta


def upgrade_checkpoint(checkpoint: dict[str, Any]) -> None:
    """Change a loaded checkpoint in place. Current ones and other projects' stay as they are."""
    meta = checkpoint.get("meta", {})
    stored = meta.get("dataset_meta", {})
    if "schema" not in stored or "skeleton_links" in stored:
        return
    stored.update(dataset_meta(Schema.from_dict(stored["schema"])))
    config_text = meta.get("cfg", "")
    if "DataPreprocessor" in config_text and "mean=" in config_text:
        checkpoint["state_dict"][f"data_preprocessor.{NORMALISES_TWICE}"] = torch.tensor(True)
