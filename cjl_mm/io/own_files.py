"""Tell the files that cjl wrote from a user's own, which may lie in the same folder."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from cjl_mm.exceptions import LabelError
from cjl_mm.io.films.finder import CACHE_FOLDER, OVERLAY_SUFFIX, SUPERSEDED_FOLDER, walk
from cjl_mm.io.tables.sheets import read_sheets
from cjl_mm.limits import load_json

_CLUTTER = re.compile(
    r"(readme|licen[cs]es?)([\W_].*)?|(classes|labels)\.txt|notes\.json|~\$.*", re.I
)
_START_OF_A_RECORD = re.compile(rb'\s*\{\s*"format_version":\s*\d+,\s*"image"')
# The titles that only our own tables have together, wherever a person has moved the columns.
_OWN_COLUMNS = (
    {"landmark", "major", "minor", "review"},
    {"measurement", "value", "class", "in_doubt"},
    {"reviewed", "corrected_points"},
    {"column", "measurement", "norm_checked"},
    {"measurement", "change", "verdict"},
    {"measurement", "ICC_lower", "Dahlberg"},
    {"forward_mm", "down_margin_mm"},
)


def label_folders(
    source: Path, on_unreadable: Callable[[OSError], None] | None = None
) -> Iterator[tuple[Path, list[Path]]]:
    """Yield the folders in which labels or current records may lie, each with its files."""
    for folder, subfolders, files in walk(source, on_unreadable):
        subfolders[:] = [name for name in subfolders if not _CLUTTER.fullmatch(name)]
        if SUPERSEDED_FOLDER in subfolders and _holds_results(folder):
            subfolders.remove(SUPERSEDED_FOLDER)
        yield folder, [path for path in files if not _CLUTTER.fullmatch(path.name)]


def _holds_results(folder: Path) -> bool:
    return (folder / CACHE_FOLDER).is_dir() or any(map(is_a_record, folder.glob("[!.]*.json")))


def is_a_record(file: Path) -> bool:
    """Tell a record from a user's own JSON file, even if it is damaged."""
    with suppress(OSError):
        content = file.read_bytes()
        if _START_OF_A_RECORD.match(content):
            return True
        with suppress(TypeError, ValueError):
            return {"format_version", "image_sha256"} <= set(load_json(content))
        if b'{"format_version":1,"image"'.startswith(b"".join(content.split())):
            return (file.parent / CACHE_FOLDER).is_dir() or _has_an_overlay(file)
        traces = (file.parent / CACHE_FOLDER).glob("**/*.json")
        return _has_an_overlay(file) or any(trace.name == file.name for trace in traces)
    return False


def _has_an_overlay(file: Path) -> bool:
    return file.with_name(file.stem + OVERLAY_SUFFIX).exists()


def is_our_table(path: Path) -> bool:
    """Tell whether a file is a table that cjl wrote, even if a spreadsheet has saved it again."""
    titles = titles_in(path)
    return not path.stat().st_size or any(columns <= titles for columns in _OWN_COLUMNS)


def titles_in(path: Path) -> set[str]:
    """Return the words in the first line of a table."""
    with path.open("rb") as file:
        header = file.readline(10_000)
    if header and path.suffix.lower() == ".xlsx":
        with suppress(IndexError, LabelError):
            header = ",".join(read_sheets(path)[0].lines[0][1]).encode()
    return set(re.findall(r"\w+", header.replace(b"\0", b"").decode("latin-1"), re.ASCII))


def holds_metrics(path: Path) -> bool:
    """Tell whether a file is what ``--json`` writes for ``cjl measure`` or ``cjl evaluate``."""
    with suppress(AttributeError, OSError, ValueError):
        stored = load_json(path.read_bytes())
        has_metrics = "measurements" in stored or isinstance(stored.get("films"), int | list)
        is_another_format = stored.keys() & {"landmarks", "name", "schema", "sources"}
        return "format_version" in stored and has_metrics and not is_another_format
    return False
