"""Take one record a film from a folder that ``cjl predict`` wrote and a user then corrected."""

from dataclasses import replace
from pathlib import Path

from cjl_mm.io.labels.record import LabelledFilm

_LANDMARKS_HEADER = b"image,landmark,x,y,major,minor,angle,review"
_HEADERS_WITHOUT_POINTS = {
    "measurements.csv": b"image,measurement,value,unit",
    "study.csv": b"image,reviewed,",
    "study-columns.csv": b"column,measurement,",
}


def is_measurement_table(path: Path) -> bool:
    """Tell whether a file is one of the tables of ``cjl predict`` that hold no points."""
    header = _HEADERS_WITHOUT_POINTS.get(path.name)
    return header is not None and _starts_with(path, header)


def without_superseded(films_by_file: dict[Path, list[LabelledFilm]]) -> list[LabelledFilm]:
    """Keep each film's most edited record.

    That is a result edited in ``cjl review``, else LabelMe's file, else the table, else the result.
    """
    files = dict(films_by_file)
    edited = {path for path, films in files.items() if any(map(is_edited, films))}
    for path in edited:
        files.pop(path.parent / "labelme" / path.name, None)
    for table in [path for path in files if _is_landmark_table(path)]:
        results = {
            films[0].path: path
            for path, films in files.items()
            if path.parent == table.parent and path.suffix == ".json" and len(films) == 1
        }
        # Each row moves under the name of its result file, which LabelMe's file shares.
        for film in files.pop(table):
            if (result := results.get(film.path)) is None:
                files.setdefault(table.with_name(f"{film.path.stem}.json"), []).append(film)
            elif result not in edited:
                (own,) = files[result]
                files[result] = [replace(own, landmarks=film.landmarks, origins=film.origins)]
    for path, films in list(files.items()):
        if (
            len(films) == 1
            and films[0].result
            and (copy := path.parent / "labelme" / path.name) in files
        ):
            files[copy] = [replace(film, result=films[0].result) for film in files[copy]]
    return [
        film
        for path, films in files.items()
        if path.parent / "labelme" / path.name not in files
        for film in films
    ]


def is_edited(film: LabelledFilm) -> bool:
    """Tell whether the labels are a result that a person corrected or reviewed."""
    return film.result is not None and film.result.is_edited


def _is_landmark_table(path: Path) -> bool:
    return path.name == "landmarks.csv" and _starts_with(path, _LANDMARKS_HEADER)


def _starts_with(path: Path, header: bytes) -> bool:
    with path.open("rb") as file:
        # A spreadsheet may have saved it again with other delimiters.
        first_line = file.readline(200).translate(bytes.maketrans(b";\t", b",,"), b'"')
    return header in first_line
