"""Tell films from the clutter beside them."""

from pathlib import Path

OVERLAY_SUFFIX = ".overlay.png"
_SUFFIXES = {".bmp", ".dcm", ".dicom", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


def find_films(folder: Path) -> list[Path]:
    """The films in and under a folder, sorted. Hidden files and our own overlays are skipped."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and not path.name.endswith(OVERLAY_SUFFIX)
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    )
