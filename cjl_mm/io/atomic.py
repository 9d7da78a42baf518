"""Write files whole or not at all, and know them by their content."""

import hashlib
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any


@contextmanager
def atomic_path(path: str | Path) -> Iterator[Path]:
    """Yield a hidden sibling of ``path`` to write to; it replaces ``path`` if the block ends."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_atomically(path: str | Path, content: bytes | str) -> None:
    """Write a file whole or not at all. Text is encoded as UTF-8."""
    with atomic_file(path, "wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def atomic_file(path: str | Path, mode: str, **settings: Any) -> Iterator[IO[Any]]:
    """Yield an open file, which is on the disk whole before it takes the place of ``path``."""
    with atomic_path(path) as partial, partial.open(mode, **settings) as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def remove_partial_files(folder: str | Path) -> None:
    """Clear away what a killed writer left behind."""
    for path in Path(folder).glob(".partial-*"):
        path.unlink(missing_ok=True)


def sha256_of(path: Path) -> str:
    """Return the SHA-256 digest of a file, in hexadecimal."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
