"""Write a plan as a project: a schema, a protocol, a config and a suite, all of them to edit."""

import json
import os
from dataclasses import asdict
from pathlib import Path

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import DataError
from cjl_mm.io import write_atomically
from cjl_mm.io.labels.splits import name_in
from cjl_mm.planning.plan import ONE_STAGE_MODEL, TWO_STAGE_MODEL, Plan
from cjl_mm.planning.shape import draw_mean_shape
from cjl_mm.reporting.tables import as_csv

CONFIG_FILE, SUITE_FILE = "config.py", "suite.py"

_CONFIG = """\
# Written by `cjl init`. Train it with `cjl train`, and change whatever you like.
# The base may be any built-in config, such as cjl_hrnet or baselines/compact/simple_baseline.
_base_ = [__import__("cjl_mm").config_path("{plan.model}")]
from cjl_mm.engine import fit_to_labels

input_size = {plan.input_size}  # width and height, in multiples of 32
fit_to_labels(
    _base_,
    schema="{{{{fileDirname}}}}/schema.json",
    protocol="{{{{fileDirname}}}}/protocol.json",
    input_size=input_size,
    # The width of the heatmap targets, in input pixels. MMPose's own heads keep theirs.
    sigma={plan.sigma} * input_size[1] / {plan.input_size[1]},
    flips={plan.flips},  # these need a partner in schema.json for every landmark
    # For a second stage: a patch's `side`, in units of the landmarks' RMS radius or of the film's
    # size; the `count` of patches from each training film; the pixels to which films are shrunk.
    patches=dict(side={patches.side}, unit="{patches.unit}", count={patches.count}, \
cache_side={patches.cache_side}),
)
train_cfg = dict(max_epochs={plan.epochs}, val_interval={plan.validation_interval})
work_dir = "{{{{fileDirname}}}}/run"
"""
_LOADER_FOR_A_GPU = "train_dataloader = dict(num_workers=6, persistent_workers=True)\n"

_SUITE = """\
# Written by `cjl init`. `cjl benchmark` trains each row on your films, and compares them.
# A row is config.py on another base, so it follows your changes to that file, except the epochs.
# A list of two bases applies the first, which is an ablation, to the second.
protocol = "{{{{fileDirname}}}}/protocol.json"
epochs = {plan.epochs}
reference = "CJL"
rows = [
{rows}]
"""
_RIVALS = {
    "CJL": ONE_STAGE_MODEL,
    "CNN alone": ["ablations/cnn_only", ONE_STAGE_MODEL],
    "SimpleBaseline": "baselines/compact/simple_baseline",
    "HRNet-W18 + DARK": "baselines/compact/hrnet_w18_dark",
}


def write_project(plan: Plan, out: Path) -> None:
    """Write a plan's files. Those that are there already, and differ, are never overwritten."""
    files = project_files(plan, out)
    for name, content in files.items():
        if (path := out / name).exists() and path.read_bytes() != content:
            raise DataError(f"{path}: differs from what would be written; give another --out")
    for name, content in files.items():
        write_atomically(out / name, content)
    training = plan.films_of("train")
    draw_mean_shape(out / "mean_shape.png", training, plan.schema, plan.shape, plan.film_size)


def project_files(plan: Plan, out: Path) -> dict[str, bytes]:
    """Return the content of a project's text files by their names."""
    files = {"schema.json": _schema_file(plan.schema), "protocol.json": _protocol_file(plan, out)}
    if plan.assigned:
        rows = [(name_in(film, plan.images), film.split) for film in plan.assigned]
        files["splits.csv"] = as_csv([("image", "split"), *rows])
    return files | {CONFIG_FILE: _config_file(plan), SUITE_FILE: _suite_file(plan)}


def _config_file(plan: Plan) -> bytes:
    config = _CONFIG.format(plan=plan, patches=plan.patches)
    if plan.gpu:
        config += _LOADER_FOR_A_GPU
    if plan.trusts_labels:
        config += "trust_labels = True\n"
    if plan.minutes:
        config += f"# The epochs were chosen for {plan.minutes:g} minutes.\n"
    return config.encode()


def _suite_file(plan: Plan) -> bytes:
    bases = dict(_RIVALS)
    if plan.model not in bases.values():
        name = "CJL + second stage" if plan.model == TWO_STAGE_MODEL else plan.model
        bases = {name: plan.model, **bases}
    rows = "".join(
        f'    dict(name="{name}", config="{CONFIG_FILE}", base={json.dumps(base)}),\n'
        for name, base in bases.items()
    )
    return _SUITE.format(plan=plan, rows=rows).encode()


def _schema_file(schema: Schema) -> bytes:
    """Lay a schema out for editing, with a line for each landmark, contour and pair."""
    if schema.measurements:
        return json.dumps(dict(format_version=1, name=schema.name, extends=schema.name)).encode()
    lists: dict[str, list[object]] = dict(
        landmarks=[dict(name=name) for name in schema.names],
        contours=list(map(asdict, schema.contours)),
        pairs=list(schema.pairs),
    )
    lines = [f' "format_version": 1,\n "name": {json.dumps(schema.name)}']
    for key, entries in lists.items():
        members = ",".join(f"\n  {json.dumps(entry, ensure_ascii=False)}" for entry in entries)
        lines.append(f' "{key}": [{members}\n ]')
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _protocol_file(plan: Plan, out: Path) -> bytes:
    source = {key: _way_from(out, getattr(plan, key)) for key in ("labels", "images")}
    devices = sorted({film.device for film in plan.films})
    if devices == ["unknown"]:
        devices = [source.setdefault("device", plan.images.resolve().name or "own")]
    if plan.assigned:
        source["splits"] = "splits.csv"
    stored = dict(format_version=1, schema="schema.json", films=[source], sources=devices)
    return json.dumps(stored, indent=1).encode() + b"\n"


def _way_from(folder: Path, path: Path) -> str:
    try:
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    except ValueError:  # on another drive
        return path.resolve().as_posix()
