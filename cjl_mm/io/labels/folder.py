"""Find the labels in a folder, whichever layout it has."""

from pathlib import Path

from cjl_mm.exceptions import LabelError
from cjl_mm.io.labels import official
from cjl_mm.io.labels.film_files import read_label_file
from cjl_mm.io.labels.record import LabelledFilm


def read_label_folder(folder: Path) -> list[LabelledFilm]:
    """Read the public data sets in or under ``folder``, or else its label files, one a film."""
    if not folder.is_dir():
        raise LabelError(f"{folder}: no such folder; check the path")
    films = []
    for root in (folder, folder / "isbi2015", folder / "aariz"):
        films += [
            film for split in official.ISBI_SPLITS for film in official.read_isbi(root, split)
        ]
        films += [
            film for split in official.AARIZ_SPLITS for film in official.read_aariz(root, split)
        ]
    if (folder / "Cephalograms").is_dir():
        films += official.read_aariz(folder.resolve().parent, folder.resolve().name)
    films = films or [
        read_label_file(path)
        for path in sorted(folder.iterdir())
        if path.suffix.lower() in (".txt", ".json") and not path.name.startswith(".")
    ]
    if not films:
        raise LabelError(f"{folder}: holds no labels; docs/data.md shows the layouts")
    return films
