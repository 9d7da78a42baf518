"""What a folder of results remembers between calls, in a hidden folder of its own."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from cjl_mm.exceptions import CJLError, LabelError
from cjl_mm.io import RESULT_FORMAT, Result, read_result, sha256_of, write_atomically


class Record(NamedTuple):
    """Which film a stem's files show, and how they were made."""

    path: str | None
    image_sha256: str | None
    settings: str  # empty until all the files are written
    formats: frozenset[str]


class Ledger:
    """The record of each stem, a lock against a second writer, and the files that were replaced."""

    def __init__(self, results: Path) -> None:
        self.results = results
        self.folder = results / ".cjl"
        self.records: dict[str, Record] = {}
        self._lock = FileLock(self.folder / "lock", timeout=0)

    def open(self) -> None:
        """Take the lock, and read the records. A damaged record counts as none."""
        self.folder.mkdir(exist_ok=True)
        try:
            self._lock.acquire()
        except Timeout as error:
            raise CJLError(
                f"{self.results}: another call is writing here; wait for it, or give another --out"
            ) from error
        for path in self.folder.glob("[!.]*.json"):
            with suppress(LabelError), RESULT_FORMAT.reading(path) as stored:
                self.records[path.stem] = Record(
                    stored["path"],
                    stored["image_sha256"],
                    stored["settings"],
                    frozenset(stored["formats"]),
                )

    def close(self) -> None:
        """Let another call write."""
        self._lock.release()

    def write(
        self, stem: str, result: Result, formats: Collection[str], settings: str = ""
    ) -> None:
        """Record a stem. Its result is kept too, since the tables need it without a JSON file."""
        fields = replace(result, contours=()).to_dict()
        text = RESULT_FORMAT.dumps(dict(fields, settings=settings, formats=sorted(formats)))
        write_atomically(self.folder / f"{stem}.json", text)
        self.records[stem] = Record(result.path, result.image_sha256, settings, frozenset(formats))

    def all_results(self) -> Iterator[Result]:
        """Yield the folder's results by stem, also those that an earlier release wrote."""
        files = {
            stem: self.folder / f"{stem}.json"
            for stem, record in list(self.records.items())
            if "json" not in record.formats
        }
        files |= {path.stem: path for path in self.results.glob("[!.]*.json")}
        for stem in sorted(files):
            with suppress(LabelError):  # a JSON file of the user's own
                yield read_result(files[stem])

    def set_aside(self, file: Path, digest: str) -> Path:
        """Move a file that is about to be replaced into a folder named by a digest."""
        kept = self.folder / "superseded" / digest[:12] / file.relative_to(self.results)
        kept.parent.mkdir(parents=True, exist_ok=True)
        return file.replace(kept)

    def sign(self, table: Path) -> None:
        """Note a table's digest, by which ``was_edited`` knows it."""
        write_atomically(self.folder / f"{table.name}.sha256", sha256_of(table))

    def was_edited(self, table: Path) -> bool:
        """Tell whether a table exists that is not as it was signed."""
        signature = self.folder / f"{table.name}.sha256"
        return table.exists() and not (
            signature.exists() and signature.read_text() == sha256_of(table)
        )
