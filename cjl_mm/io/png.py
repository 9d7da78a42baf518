"""Write PNG files quickly.

The zlib inside Pillow and OpenCV takes as long over one overlay as both networks take over its
film. ISA-L deflates it four times as fast, and no worse.
"""

import struct
from pathlib import Path

import numpy as np
from isal import isal_zlib

from cjl_mm.io.atomic import atomic_path

_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_GREY, _RGB = 0, 2  # PNG's colour types
_FILTER_UP = 2  # a row is stored as its difference from the one above


def write_png(path: Path, picture: np.ndarray) -> None:
    """Write (H, W) grey or (H, W, 3) RGB bytes, whole or not at all."""
    height, width = picture.shape[:2]
    rows = picture.reshape(height, -1)
    filtered = np.full((height, 1 + rows.shape[1]), _FILTER_UP, np.uint8)
    filtered[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=filtered[1:, 1:])
    header = struct.pack(">IIBB3x", width, height, 8, _GREY if picture.ndim == 2 else _RGB)
    chunks = b"IHDR" + header, b"IDAT" + isal_zlib.compress(filtered.data, 1), b"IEND"
    with atomic_path(path) as partial:
        partial.write_bytes(_SIGNATURE + b"".join(map(_framed, chunks)))


def _framed(chunk: bytes) -> bytes:
    """Put a chunk, which starts with its type of four letters, between its length and checksum."""
    return struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", isal_zlib.crc32(chunk))
