"""PNG files that say which film they show."""

from pathlib import Path

from PIL import Image
from PIL.PngImagePlugin import PngInfo

from cjl_mm.io import Result, atomic_path


def write_png(path: Path, picture: Image.Image, result: Result) -> None:
    """Write a picture, with the digest of its film as a text chunk."""
    notes = PngInfo()
    notes.add_text("image_sha256", result.image_sha256 or "")
    with atomic_path(path) as partial:
        picture.save(partial, compress_level=1, pnginfo=notes)
