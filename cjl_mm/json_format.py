"""The one reader and writer of the JSON formats that cjl_mm stores."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from cjl_mm.exceptions import CJLError, SchemaError
from cjl_mm.limits import LimitError, load_json, read_bounded

VERSION_KEY = "format_version"
Parsed = TypeVar("Parsed")
# What parsing raises when a field is missing or has the wrong type. Most formats hold a schema.
_MALFORMED = (AttributeError, LookupError, SchemaError, TypeError, ValueError, msgspec.MsgspecError)


@dataclass(frozen=True)
class JsonFormat:
    """A kind of JSON file that states its version.

    Args:
        what: What a file of this kind holds, as in "not a valid result".
        version: The version that is written, which is also the newest that is read.
        error: Raised for a file that cannot be read.
        remedy: What the user can do about such a file.
        indent: The spaces to a level. None writes one compact line.
        version_required: False for a format that people write by hand.
    """

    what: str
    version: int
    error: type[CJLError]
    remedy: str
    indent: int | None = None
    version_required: bool = True

    def stamped(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """Return the fields with the version in front."""
        return {VERSION_KEY: self.version, **fields}

    def dumps(self, fields: Mapping[str, Any]) -> str:
        """Return the text of a file that holds these fields."""
        separators = None if self.indent else (",", ":")
        return json.dumps(self.stamped(fields), indent=self.indent, separators=separators) + "\n"

    @contextmanager
    def reading(self, path: str | Path) -> Iterator[dict[str, Any]]:
        """Yield a file's fields. If the block fails to parse them, the error names the file."""
        try:
            stored = load_json(read_bounded(Path(path)))
            if (problem := self.version_problem(stored)) is None:
                yield stored
        except OSError as error:
            raise self.error(f"{path}: {error.strerror}; check the path") from error
        except LimitError as error:
            raise self.error(f"{path}: {error}, too much for a {self.what}") from error
        except _MALFORMED as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else error
            raise self.error(
                f"{path}: damaged, or not a valid {self.what} ({cause}); {self.remedy}"
            ) from error
        if problem:
            raise self.error(f"{path}: {problem}")

    def version_problem(self, stored: Mapping[str, Any]) -> str | None:
        """Say why this release cannot read the fields, or return None if it can."""
        version = stored[VERSION_KEY] if self.version_required else stored.get(VERSION_KEY, 1)
        if version > self.version:
            return f"its format version {version} is too new; upgrade cjl_mm"
        return None


def parse_strictly(stored: Mapping[str, Any], kind: type[Parsed]) -> Parsed:
    """Make a dataclass of fields that a person wrote, in which an unknown key is a typing error."""
    fields = msgspec.to_builtins(dict(stored), enc_hook=lambda array: array.tolist())
    fields.pop(VERSION_KEY, None)
    parsed = msgspec.convert(fields, kind)
    _require_known_keys(fields, msgspec.to_builtins(parsed))
    return parsed


def _require_known_keys(stored: Any, known: Any) -> None:
    if isinstance(stored, Mapping):
        if unknown := stored.keys() - known.keys():
            raise ValueError(f"unknown field {min(unknown)!r}")
        stored, known = list(stored.values()), [known[key] for key in stored]
    if isinstance(stored, list | tuple):
        for pair in zip(stored, known, strict=True):
            _require_known_keys(*pair)
