"""Find the record of a film that is given without its results folder."""

from contextlib import suppress
from pathlib import Path

from cjl_mm.anatomy import Schema
from cjl_mm.exceptions import LabelError
from cjl_mm.io import sha256_of
from cjl_mm.io.films.finder import CACHE_FOLDER
from cjl_mm.io.records.reading import read_record


def record_with_work(film: Path, pixels_sha256: str, schema: Schema) -> Path | None:
    """Return a film's corrected, reviewed or calibrated record, if one lies near it or here."""
    around = sorted({Path.cwd(), *film.absolute().parents[:3]})
    patterns = CACHE_FOLDER, f"*/{CACHE_FOLDER}"
    folders = (cache.parent for it in around for pattern in patterns for cache in it.glob(pattern))
    for file in (it for folder in folders for it in sorted(folder.glob("[!.]*.json"))):
        if film.stem in file.stem:
            with suppress(LabelError, OSError):
                record = read_record(file, schema)
                facts, has_work = record.film, record.is_edited or record.calibration
                is_own = facts.pixels_sha256 == pixels_sha256 or facts.had_file(sha256_of(film))
                if is_own and has_work and not record.is_copy:
                    return file
    return None
