"""What tests of several areas share."""

import csv
import json
import os
import runpy
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from cjl_mm.anatomy import load_schema
from cjl_mm.cli.main import main
from cjl_mm.io import Result, load_atlas, write_atlas_warp
from cjl_mm.io.records.edits import scaling
from cjl_mm.io.records.record import FilmFacts, Prediction

ROOT = Path(__file__).parents[1]
DEMO = ROOT / "configs" / "cjl_demo.py"
PAPER = ROOT / "configs" / "cjl_vitb_vgg19.py"
MODEL_CONFIGS = sorted(
    path.relative_to(ROOT / "configs").as_posix()
    for path in (ROOT / "configs").rglob("*.py")
    if path.parent.name not in ("_base_", "suites")
)
ISBI19, AARIZ29 = load_schema("isbi19"), load_schema("aariz29")
SHORT_RUN = {"train_dataloader.dataset.num_films": 8, "train_cfg.max_epochs": 1}

needs_real_films = pytest.mark.skipif(not os.environ.get("CJL_DATA"), reason="CJL_DATA is not set")


def cjl(*words):
    """Run a command of cjl in this process, and return its exit status."""
    return main(list(map(str, words)))


def script(path, *words):
    """Run a script in this process, which spares its imports, and return its exit status."""
    with patch.object(sys, "argv", list(map(str, (path, *words)))):
        try:
            runpy.run_path(str(ROOT / path), run_name="__main__")
        except SystemExit as end:
            return end.code or 0
    return 0


def result_of(landmarks, size=(1000, 1000), spacing=None, image="a.png", digest=None):
    """A model's result with these landmarks, which is not measured yet."""
    result = Result(FilmFacts(image, *size, digest), Prediction("model", tuple(landmarks)))
    return result.apply(scaling(spacing)) if spacing else result


def changed(result, **attributes):
    """A result with other values for some of its attributes, which is not measured again."""
    for name, value in attributes.items():
        part = next(
            it
            for it in ("given", "findings", "film", "prediction")
            if hasattr(getattr(result, it), name)
        )
        result = replace(result, **{part: replace(getattr(result, part), **{name: value})})
    return result


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def pdf_pages(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def with_a_ruler(pixels, tick_mm=1, spacing=0.23, count=30):
    """The atlas with a notched bar before its forehead, as if it had that spacing."""
    along = (np.arange(8 * 240) + 0.5) / 8 * spacing - 3
    notched = (along % tick_mm < 0.4 * min(tick_mm, 2)) & (along > 0) & (along < count * tick_mm)
    film = pixels.copy()
    film[20:260, 620:650] = 170
    film[20:260, 620:632] = (170 - 120 * notched.reshape(-1, 8).mean(axis=1))[:, None]
    return film


def cfg_options(options):
    return ["--cfg-options", *(f"{key}={value}" for key, value in options.items())]


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def run(*command, env=None, status=0, cwd=ROOT):
    """Run a command on the CPU and check its exit status."""
    env = {**os.environ, "CUDA_VISIBLE_DEVICES": "", **(env or {})}
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, env=env, cwd=cwd, timeout=900
    )
    assert done.returncode == status, done.stdout[-2000:] + done.stderr[-4000:]
    return done


def write_isbi(root, folder, stem, suffix=".bmp"):
    """One film in the official layout; the junior's labels lie (2, 4) from the senior's."""
    _write_film(root / "RawImage" / folder / f"{stem}{suffix}")
    for who, shift in (("senior", (0, 0)), ("junior", (2, 4))):
        lines = [f"{x},{y}" for x, y in load_atlas().points(ISBI19).astype(int) + shift]
        (root / f"400_{who}").mkdir(exist_ok=True)
        (root / f"400_{who}" / f"{stem}.txt").write_text("\r\n".join(lines + ["1"] * 8))


def write_aariz(root, split, stem, device):
    """Likewise, with the landmarks in reverse order and under the data set's own symbols."""
    _write_film(root / split / "Cephalograms" / f"{stem}.png")
    symbols = dict(L1="LIT", U1="UIT", LL="Li", UL="Ls", SoftN="N`", SoftPog="Pog`")
    for who, (dx, dy) in (("Senior", (0, 0)), ("Junior", (2, 4))):
        landmarks = [
            dict(symbol=symbols.get(name, name), value=dict(x=int(x) + dx, y=int(y) + dy))
            for name, (x, y) in reversed(load_atlas().landmarks.items())
        ]
        folder = root / split / "Annotations" / "Cephalometric Landmarks" / f"{who} Orthodontists"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{stem}.json").write_text(json.dumps(dict(landmarks=landmarks)))
    table = root / "cephalogram_machine_mappings.csv"
    rows = (
        table.read_text() if table.exists() else "cephalogram_id,machine,pixel_size,image_format\n"
    )
    table.write_text(f"{rows}{stem},{device},0.139,bmp\n")


def write_labelled_warps(folder, seeds):
    """Warps of the atlas with a table of their ISBI landmarks. Returns the folder as text."""
    rows = ["image,landmark,x,y"]
    for seed in seeds:
        points = write_atlas_warp(folder / f"own{seed}.png", seed).points(ISBI19)
        rows += [
            f"own{seed}.png,{name},{x},{y}"
            for name, (x, y) in zip(ISBI19.names, points, strict=True)
        ]
    (folder / "labels.csv").write_text("\n".join(rows))
    return str(folder)


def _write_film(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.zeros((32, 32), np.uint8)).save(path)
