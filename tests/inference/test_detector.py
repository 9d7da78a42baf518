"""The default model, on the atlas and on real films."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image
from pydicom import examples
from pydicom.data import get_testdata_file

from cjl_mm import Detector, imaging
from cjl_mm.anatomy import Verdict
from cjl_mm.datasets import DegradeFilm
from cjl_mm.exceptions import FilmError, ModelError
from cjl_mm.imaging import Orientation
from cjl_mm.inference import Locator
from cjl_mm.inference.skull_search import Look, SkullSearch
from cjl_mm.io import Film, default_data_root, load_atlas, read_aariz, read_film
from cjl_mm.resources import DEFAULT_MODEL_DIR, SHIPPED_MODEL_DIR
from cjl_mm.scoring import normalised_spacing, radial_errors, summarise
from tests.helpers import AARIZ29, ROOT, needs_real_films

pytestmark = pytest.mark.slow


def lying(**how):
    def change(pixels, _):
        orientation = Orientation(**how)
        return orientation.apply(pixels), orientation.matrix(imaging.size_of(pixels))

    return change


def shifted(x, y):
    return np.array([[1, 0, x], [0, 1, y], [0, 0, 1]])


def bordered(grey):
    def change(pixels, _):
        wide = len(pixels) // 2
        return np.pad(pixels, ((wide, 40), (2 * wide, wide)), constant_values=grey), shifted(
            2 * wide, wide
        )

    return change


def cropped(pixels, points):
    margin = 0.25 * imaging.rms_radius(points)
    (left, top), (right, bottom) = np.int_([points.min(0) - margin, points.max(0) + margin]).clip(0)
    return pixels[top:bottom, left:right], shifted(-left, -top)


def viewed(height=None, degrees=0):
    def change(pixels, points):
        zoom = (height or len(pixels)) / len(pixels)
        size = round(pixels.shape[1] * zoom), round(len(pixels) * zoom)
        # About the landmarks, so that none leaves the film.
        centre = points.mean(axis=0) if degrees else imaging.centre_of(pixels.shape[::-1])
        matrix = imaging.view_matrix(centre, zoom, size, degrees)
        return imaging.warp(pixels, matrix, size).round().astype(np.uint8), matrix

    return change


def pasted(size, share, place, grey):
    """The film at a share of the height of a screen or a page, beside a bar and lines of text."""

    def change(pixels, _):
        picture = np.full(size[::-1], grey, np.uint8)
        picture[:40] = 128
        for row in range(90, size[1], 45):
            cv2.putText(picture, "Study 12, lateral " * 2, (20, row), 0, 0.8, 255 - grey, 2)
        small, to_small = imaging.shrink(pixels, share * size[1] / len(pixels))
        left, top = np.int_(np.subtract(size, imaging.size_of(small)) * place)
        picture[top : top + small.shape[0], left : left + small.shape[1]] = small
        return picture, shifted(left, top) @ to_small

    return change


# name: (change, the mean distance allowed in mm, a word of the warning)
CHANGES = {
    "16 bits": (lambda pixels, _: (pixels.astype(np.uint16) * 9 + 20_000, np.eye(3)), 0.1, None),
    "facing left": (lying(mirror=True), 0.1, "mirrored"),
    "inverted": (lying(invert=True), 0.1, "inverted"),
    "on its side": (lying(quarter_turns=1), 0.1, "90°"),
    "upside down": (lying(quarter_turns=2), 0.1, "180°"),
    "black border": (bordered(0), 0.5, None),
    "white border": (bordered(255), 0.5, None),
    "tight crop": (cropped, 0.5, None),
    "500 px": (viewed(500), 0.5, None),
    "6000 px": (viewed(6000), 0.5, None),
    "tilted up": (viewed(degrees=-15), 0.5, None),
    "tilted down": (viewed(degrees=15), 0.5, None),
}
NEED_A_SEARCH = {
    "tilted far up": (viewed(degrees=-30), 0.7, None),
    "tilted far down": (viewed(degrees=30), 0.7, None),
    "screenshot": (pasted((1920, 1080), 0.7, (0.75, 0.6), 45), 0.7, None),
    "small in a screenshot": (pasted((2560, 1440), 0.34, (0.4, 0.8), 225), 0.7, None),
    "printed page": (pasted((1654, 2339), 0.4, (0.6, 0.2), 255), 0.7, None),
}


@pytest.fixture(scope="module")
def valid_films(detector):
    return [
        (film, detector(film.path)) for film in read_aariz(default_data_root() / "aariz", "valid")
    ]


@pytest.fixture(scope="module", params=["atlas", pytest.param("real", marks=needs_real_films)])
def clean_results(request, detector):
    if request.param == "atlas":
        return [(load_atlas(), detector(load_atlas().path))]
    return request.getfixturevalue("valid_films")[::8]


@pytest.mark.parametrize("name", CHANGES | NEED_A_SEARCH)
def test_a_changed_film_gives_the_same_points(detector, clean_results, name):
    change, limit, warning = (CHANGES | NEED_A_SEARCH)[name]
    distances, lost = [], []
    # Each change gets two of the real films, and together the changes use them all.
    first = [*CHANGES, *NEED_A_SEARCH].index(name) % 5 % len(clean_results)
    for film, clean in clean_results[first::5]:
        pixels, matrix = change(read_film(film.path).pixels, clean.points)
        result = detector(pixels)
        points = imaging.transform_points(np.linalg.inv(matrix), result.points)
        spacing = normalised_spacing(clean.points, None, AARIZ29)
        distances.append(radial_errors(points, clean.points, spacing))
        lost += [
            before.seen and not after.seen
            for before, after in zip(clean.landmarks, result.landmarks, strict=True)
        ]
        others = [each for each in result.warnings[1:] if not each.startswith("not seen")]
        assert [warning in each for each in others] == ([True] if warning else [])
        if warning:
            values = [[each.value for each in found.measurements] for found in (result, clean)]
            assert values[0] == pytest.approx(values[1], abs=0.01)
    assert np.mean(distances) < limit
    assert np.mean(lost) <= 0.005


def test_a_skull_that_the_search_only_glimpses_gets_a_closer_look(detector):
    known, size = detector.manifest.likeness, detector.manifest.input_size
    estimate = imaging.Estimate(known.shape, np.zeros((len(known.shape), 2, 2)))
    nothing = Look(np.eye(3), estimate, 0, Verdict.FOREIGN, np.ones(len(known.shape), bool))
    skull = nothing._replace(correlation=1, verdict=Verdict.USUAL)
    # Two tilted views and a lead's first two steps show nothing, and its last one a tiny skull.
    first_looks = iter([nothing] * 4 + [skull._replace(matrix=np.diag([0.01, 0.01, 1]))])
    search = SkullSearch(lambda it: next(first_looks, skull._replace(matrix=it)), size, known)
    in_view = imaging.transform_points(search.anywhere(nothing, size).matrix, known.shape)
    assert imaging.rms_radius(in_view) / size[1] == pytest.approx(0.18)


def test_two_films_side_by_side_are_refused(detector, atlas_pixels):
    pair = np.hstack([atlas_pixels, atlas_pixels])
    with pytest.raises(FilmError, match="shows two films"):
        detector(pair)
    assert any("two films" in warning for warning in detector(pair, force=True).warnings)


def test_the_atlas_is_found_with_its_ellipses_and_angles(detector):
    atlas = load_atlas()
    result = detector(atlas.path, spacing=atlas.spacing_mm[0])
    assert radial_errors(result.points, atlas.points(AARIZ29), atlas.spacing_mm).mean() < 1
    assert all(each.ellipse.major >= each.ellipse.minor > 0 for each in result.landmarks)
    assert all(each.interval[0] < each.value < each.interval[1] for each in result.measurements)
    assert all(landmark.seen for landmark in result.landmarks)
    assert not result.warnings


def test_unequal_spacing_gives_the_same_angles(detector, atlas_pixels):
    squashed = cv2.resize(atlas_pixels, None, fx=1, fy=0.6, interpolation=cv2.INTER_AREA)
    found = detector.detect(Film(squashed, (0.24, 0.4))).points
    assert np.abs((found + 0.5) / [1, 0.6] - 0.5 - detector(atlas_pixels).points).mean() < 1


# The default model's stated 89.5 % is 1,275 of 1,425 points. Another CPU's rounding, which int8
# amplifies, moves a few of them across the 2 mm line, so its bound leaves room for three.
@needs_real_films
@pytest.mark.parametrize(("model", "error", "share"), [("default", 1, 89.25), ("research", 1, 90)])
def test_the_stated_accuracy_holds(valid_films, model, error, share):
    if model == "research":
        detector = Detector(SHIPPED_MODEL_DIR)
        valid_films = [(film, detector(film.path)) for film, _ in valid_films]
    errors, inside = [], []
    for film, result in valid_films:
        reference = film.points(AARIZ29)
        errors.append(
            radial_errors(result.points, reference, normalised_spacing(reference, None, AARIZ29))
        )
        inside += [
            each.ellipse.contains(*miss)
            for each, miss in zip(result.landmarks, reference - result.points, strict=True)
            if each.seen
        ]
    figures = summarise(np.array(errors)[:, :19])
    assert figures["MRE"] <= error
    assert figures["SDR@2"] >= share
    assert 0.93 <= np.mean(inside) <= 0.97  # they allow for other conventions than this clinic's


@needs_real_films
def test_the_second_stage_does_no_harm_on_noisy_films(detector, valid_films):
    first_stage = Locator(replace(detector.manifest, refinement=None), detector.locator.runtime)
    errors = []
    for film, _ in valid_films[::6]:
        clean = dict(img_path=film.path, film=read_film(film.path).pixels, film_matrix=np.eye(3))
        noisy = DegradeFilm(side=400, noise=0.3, quality=20).transform(clean)
        labels = imaging.transform_points(noisy["film_matrix"], film.points(AARIZ29))
        spacing = normalised_spacing(labels, None, AARIZ29)
        stages = first_stage, detector.locator
        found = (locate(Film(noisy["film"])).estimate.points for locate in stages)
        errors.append([radial_errors(points, labels, spacing)[:19].mean() for points in found])
    alone, refined = np.mean(errors, axis=0)
    assert refined < alone


# Refusing an image takes a whole search. Noise follows below, and tests/findings has chest films.
NO_CEPHALOGRAMS = {
    "blank": lambda: np.zeros((600, 500), np.uint8),
    "portrait": skimage.data.astronaut,
    "phantom": skimage.data.shepp_logan_phantom,
    "CT slice": lambda: examples.ct.pixel_array,
    "leg X-ray": lambda: Path(get_testdata_file("RG3_UNCR.dcm", download=False)),
}


@pytest.mark.parametrize("name", NO_CEPHALOGRAMS)
def test_other_images_are_refused(detector, name):
    with pytest.raises(FilmError, match=r"not look like a lateral cephalogram.*--force"):
        detector(NO_CEPHALOGRAMS[name]())


def test_a_forced_result_is_not_confident(detector):
    result = detector(np.random.default_rng(0).random((600, 500)), force=True)
    assert not any(contour.seen for contour in result.contours)
    assert all(each.review and each.ellipse is None for each in result.landmarks)
    assert any("do not trust" in warning for warning in result.warnings)


def test_an_unusual_film_is_set_upright_and_flagged_but_not_refused(detector, atlas_pixels):
    usual, known = detector(atlas_pixels).points, detector.manifest.likeness
    stricter = replace(known, threshold=known.of(atlas_pixels, usual) / 0.9)
    demanding = Detector()
    demanding.locator.manifest = replace(detector.manifest, likeness=stricter)
    result = demanding(~atlas_pixels)
    assert result.points == pytest.approx(usual)
    assert all(each.review and each.ellipse is None for each in result.landmarks)
    assert "check every landmark" in result.warnings[1]


def test_predicting_needs_neither_torch_nor_the_network_and_leaves_no_telemetry(tmp_path):
    code = (
        "import sys; from cjl_mm.cli.main import main; sockets = [];"
        "sys.addaudithook(lambda event, _: event.startswith('socket.') and sockets.append(event));"
        "main(sys.argv[1:]); print('torch' in sys.modules, sockets)"
    )
    (home := tmp_path / "home").mkdir()
    command = sys.executable, "-c", code, "predict", load_atlas().path, "--out", tmp_path
    printed = subprocess.check_output(command, env=dict(HOME=str(home)), cwd=ROOT, text=True)
    assert printed.splitlines()[-1] == "False []"
    assert Image.open(tmp_path / "atlas.overlay.png").height > 500
    # An audit hook cannot see ONNX Runtime's native sockets, but its device id shows on the disk.
    assert list(home.rglob("*")) == []


def test_the_default_model_has_todays_schema(detector):
    assert detector.schema == AARIZ29


def test_the_default_model_is_at_most_25_mb():
    assert sum(path.stat().st_size for path in DEFAULT_MODEL_DIR.iterdir()) <= 25e6


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("model.json", None, "not a model folder"),
        ("model.json", "{", "damaged"),
        ("model.json", json.dumps(dict(format_version=5)), "too new; upgrade"),
        ("weights.safetensors", "cut", r"weights\.safetensors: missing or damaged"),
        ("refiner.onnx", None, r"refiner\.onnx: missing or damaged"),
    ],
)
def test_a_damaged_or_newer_folder(tmp_path, name, content, cause):
    folder = shutil.copytree(DEFAULT_MODEL_DIR, tmp_path / "model")
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(ModelError, match=cause):
        Detector(folder)


def test_a_pil_image_is_read_as_its_file_is(tmp_path, atlas_pixels):
    (exif := Image.Exif())[274] = 6  # stored on its side
    Image.fromarray(np.rot90(atlas_pixels)).convert("P").save(path := tmp_path / "a.png", exif=exif)
    detector = Detector()
    with Image.open(path) as image:
        assert detector(image).points == pytest.approx(detector(atlas_pixels).points)
