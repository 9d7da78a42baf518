"""Take one record a film from a folder that ``cjl predict`` wrote and a user then corrected."""

from dataclasses import replace
from pathlib import Path

from cjl_mm.io.labels.record import LabelledFilm

_LANDMARKS_HEADER = b"image,landmark,x,y,major,minor,angle,review"
_MEASUREMENTS_HEADER = b"image,measurement,value,unit"


def is_measurement_table(path: Path) -> bool:
    """Tell whether a file is the ``measurements.csv`` of ``cjl predict``, which holds no points."""
    return path.name == "measurements.csv" and _starts_with(path, _MEASUREMENTS_HEADER)


def without_superseded(films_by_file: dict[Path, list[LabelledFilm]]) -> list[LabelledFilm]:
    """Keep each film's most edited record: LabelMe's, else that of the table, else the result's."""
    files = dict(films_by_file)
    for table in [path for path in files if _is_landmark_table(path)]:
        results = {
            films[0].path: path
            for path, films in files.items()
            if path.parent == table.parent and path.suffix == ".json" and len(films) == 1
        }
        # Each row moves under the name of its result file, which LabelMe's file shares.
        for film in files.pop(table):
            if result := results.get(film.path):
                files[result] = [replace(film, spacing_mm=files[result][0].spacing_mm)]
            else:
                files.setdefault(table.with_name(f"{film.path.stem}.json"), []).append(film)
    return [
        film
        for path, films in files.items()
        if path.parent / "labelme" / path.name not in files
        for film in films
    ]


def _is_landmark_table(path: Path) -> bool:
    return path.name == "landmarks.csv" and _starts_with(path, _LANDMARKS_HEADER)


def _starts_with(path: Path, header: bytes) -> bool:
    with path.open("rb") as file:
        # A spreadsheet may have saved it again with other delimiters.
        first_line = file.readline(200).translate(bytes.maketrans(b";\t", b",,"), b'"')
    return header in first_line
