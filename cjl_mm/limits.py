"""How large a text file may be. Past a limit it is refused before its parts fill the memory."""

import json
from itertools import chain
from pathlib import Path
from typing import Any

MAX_TEXT_BYTES = 200_000_000
MAX_VALUES = 10_000_000
MAX_DEPTH = 32
_CONTAINERS = dict, list


class LimitError(ValueError):
    """A file is past a limit. Whoever reads the file adds its name and a remedy."""


def read_bounded(path: Path) -> bytes:
    """Return the bytes of a text file, unless there are too many."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise LimitError(f"is larger than {MAX_TEXT_BYTES // 10**6} MB")
    return path.read_bytes()


def require_few_values(text: str, separators: str) -> None:
    """Refuse a text that these characters would split into too many values."""
    if sum(map(text.count, set(separators))) > MAX_VALUES:
        raise LimitError(f"has more than {MAX_VALUES:,} values")


def load_json(content: str | bytes) -> Any:
    """Parse JSON, unless it has too many values or levels."""
    require_few_values(content if isinstance(content, str) else content.decode("latin-1"), ",[{")
    too_deep = LimitError(f"is nested more than {MAX_DEPTH} levels deep")
    try:
        stored = json.loads(content)
    except RecursionError:
        raise too_deep from None
    level: list[Any] = [[stored]]
    for _ in range(MAX_DEPTH + 1):
        contents = (node.values() if isinstance(node, dict) else node for node in level)
        level = [it for it in chain.from_iterable(contents) if isinstance(it, _CONTAINERS)]
        if not level:
            return stored
    raise too_deep
