"""The README.md of a model folder, which is also its page on the Hugging Face Hub."""

import re
from collections.abc import Iterator

from cjl_mm.io import Manifest
from cjl_mm.reporting import markdown_table

CARD_FILE = "README.md"

_HEAD = """\
---
library_name: cjl_mm
pipeline_tag: keypoint-detection
---

# {name}

This model finds the {count} of the schema {anatomy} in grey 2D images. It has {stages}, and an \
input of {width} × {height} pixels. It was made with cjl_mm {version}, and is not a medical device.

To use it, install cjl_mm as its manual describes. Its light package, without PyTorch, is enough.

```sh
cjl predict FILMS --out results --model THIS_FOLDER    # or: --model hf:OWNER/NAME
```
"""


def model_card(manifest: Manifest) -> str:
    """Describe a model by its landmarks and its validation errors. No film is named."""
    head = _HEAD.format(
        name=_as_text(manifest.name),
        count=f"{len(manifest.schema)} landmark" + "s" * (len(manifest.schema) > 1),
        anatomy=_as_text(manifest.schema.name),
        stages="two stages" if manifest.refinement else "one stage",
        width=manifest.input_size[0],
        height=manifest.input_size[1],
        version=manifest.provenance["cjl_mm"],
    )
    evidence, limits = " ".join(_evidence(manifest)), " ".join(_limits(manifest))
    return f"{head}\n{evidence}\n\n{limits}\n\n{_landmarks(manifest)}\n"


def _evidence(manifest: Manifest) -> Iterator[str]:
    if manifest.trained_films:
        yield f"It has learned from {len(manifest.trained_films)} films."
    if not (validation := manifest.provenance.get("validation")):
        yield "It was exported without validation films, so its error is unknown."
        return
    yield (
        f"On {manifest.provenance['calibration_films']} validation films its mean radial error is "
        f"{validation['error']:.2f} {validation['unit']}. Those films may have guided its "
        "settings, so expect a larger error on yours."
    )


def _limits(manifest: Manifest) -> Iterator[str]:
    if manifest.calibration:
        yield "Its 90 % ellipses were calibrated on those films, and may be too small on yours."
    else:
        yield "It gives no uncertainty for its points."
    if not manifest.likeness:
        yield "It cannot tell a mirrored, turned or unrelated image, and puts its points on any."


def _landmarks(manifest: Manifest) -> str:
    header, rows = ["landmark"], [[_as_text(name)] for name in manifest.schema.names]
    if validation := manifest.provenance.get("validation"):
        header.append(f"error, {validation['unit']}")
        for row, error in zip(rows, validation["by_landmark"], strict=True):
            row.append("" if error is None else f"{error:.2f}")
    return markdown_table(header, rows)


def _as_text(name: str) -> str:
    """Keep a user's name for something from being read as Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>|&#]", r"\\\g<0>", " ".join(name.split()))
