"""What a results folder remembers between commands, beside its records."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from cjl_mm.io import write_atomically
from cjl_mm.io.films.finder import CACHE_FOLDER
from cjl_mm.io.films.index import Digests

_MEMO_FILE, _MODEL_FILE = "memo", "model"


@dataclass
class Memo:
    """What was up to date when the last command ended. Losing it costs only time.

    Args:
        rules: A digest of the release and the schema with which films were measured and drawn.
        films: The digests of the films, by their paths.
        measured: By a film's stem, the state in which its record was brought up to date.
        drawn: Likewise for its pictures.
        tables: By a table's name, a digest of its file and of the states that it was made from.
    """

    rules: str
    films: dict[str, Digests] = field(default_factory=dict)
    measured: dict[str, str] = field(default_factory=dict)
    drawn: dict[str, str] = field(default_factory=dict)
    tables: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls, folder: Path, rules: str) -> "Memo":
        """Read a folder's memo. Under other ``rules``, only the digests of the films are kept."""
        with suppress(OSError, ValueError, msgspec.MsgspecError):
            memo = msgspec.json.decode((folder / CACHE_FOLDER / _MEMO_FILE).read_bytes(), type=cls)
            return memo if memo.rules == rules else cls(rules, memo.films)
        return cls(rules)

    def save(self, folder: Path) -> None:
        """Write the memo, unless the disk is full or a film's name is no text."""
        with suppress(OSError, UnicodeError):
            write_if_changed(folder / CACHE_FOLDER / _MEMO_FILE, msgspec.json.encode(self))


def keep_model(folder: Path, model: Path) -> None:
    """Note the model that a results folder's new films are to get."""
    write_if_changed(
        folder / CACHE_FOLDER / _MODEL_FILE, os.fsencode(way_to(model.resolve(), folder.resolve()))
    )


def model_of(folder: Path) -> Path | None:
    """Return the model that was last chosen for a results folder, if that is still there."""
    with suppress(OSError, ValueError):
        way = os.fsdecode((folder / CACHE_FOLDER / _MODEL_FILE).read_bytes())
        return (folder / way).resolve(strict=True)
    return None


def way_to(target: Path, folder: Path) -> str:
    """Return the path from a folder to a file, so that the two can be moved together."""
    try:
        return os.path.relpath(target, folder).replace(os.sep, "/")
    except ValueError:  # on another drive
        return target.as_posix()


def write_if_changed(path: Path, content: bytes) -> None:
    """Write a file, unless it has that content already."""
    if not (path.exists() and path.read_bytes() == content):
        write_atomically(path, content)
