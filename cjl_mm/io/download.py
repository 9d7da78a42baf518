"""Fetch the Aariz data set: resumable, checked, and unpacked whole or not at all."""

import hashlib
import shutil
import zipfile
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from urllib.request import Request, urlopen

from tqdm import tqdm

from cjl_mm.exceptions import DataError
from cjl_mm.io.labels.official import AARIZ_DEVICE_TABLE

_CHUNK = 1 << 20


@dataclass(frozen=True)
class Archive:
    """A file to download, with its size in bytes and its checksum."""

    url: str
    size: int
    md5: str


AARIZ = Archive(
    "https://ndownloader.figshare.com/files/51041642",
    2_098_209_792,
    "e0bd645bca6759abdae4f199d841bda6",
)


def fetch_aariz(data_root: Path, archive: Archive = AARIZ) -> Path:
    """Put the data set in ``data_root/aariz``, unless it is there already."""
    target = data_root / "aariz"
    if (target / AARIZ_DEVICE_TABLE).is_file():
        return target
    if target.exists() and any(target.iterdir()):
        raise DataError(f"{target}: holds other files than Aariz; move them away")

    zip_path = data_root / "aariz.zip"
    download(archive, zip_path)
    staging = data_root / ".aariz-unpacking"
    shutil.rmtree(staging, ignore_errors=True)
    try:
        with zipfile.ZipFile(zip_path) as zipped:
            for member in tqdm(zipped.infolist(), desc="unpacking", unit="file", disable=None):
                zipped.extract(member, staging)
        table = next(staging.rglob(AARIZ_DEVICE_TABLE), None)
        if table is None:
            raise DataError(f"{zip_path}: holds no {AARIZ_DEVICE_TABLE}; unpack it by hand")
        if target.exists():
            target.rmdir()
        table.parent.rename(target)
    except zipfile.BadZipFile as error:
        raise DataError(f"{zip_path}: {error}; delete it and fetch again") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    zip_path.unlink()
    return target


def download(archive: Archive, path: Path) -> None:
    """Complete the file at ``path`` and check it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    try:
        if path.stat().st_size < archive.size:
            _append_rest(archive, path)
        if (size := path.stat().st_size) < archive.size:
            raise ConnectionError(f"stopped at {size} of {archive.size} bytes")
    except (OSError, HTTPException) as error:
        raise DataError(f"{archive.url}: {error}; run the command again to resume") from error

    digest = hashlib.md5(usedforsecurity=False)
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            digest.update(chunk)
    if digest.hexdigest() != archive.md5:
        raise DataError(
            f"{path}: its MD5 is {digest.hexdigest()}, not {archive.md5}; delete it and fetch again"
        )


def _append_rest(archive: Archive, path: Path) -> None:
    have = path.stat().st_size
    request = Request(archive.url, headers={"Range": f"bytes={have}-", "User-Agent": "cjl_mm"})
    with urlopen(request, timeout=60) as response:
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            # Only the whole file may replace what is there, and no page that asks us to wait.
            is_whole = response.length in (None, archive.size) and response.status == HTTPStatus.OK
            if not is_whole:
                raise ConnectionError(f"the server answers {response.status} without the file")
            have = 0
        bar = tqdm(total=archive.size, initial=have, unit="B", unit_scale=True, disable=None)
        with bar, path.open("ab" if have else "wb") as file:
            while chunk := response.read1(_CHUNK):
                bar.update(file.write(chunk))
