"""Read landmark labels, in the public data sets' layouts and in the formats that users keep."""

from cjl_mm.io.labels.entries import LabelledFilm
from cjl_mm.io.labels.files import read_label_file, read_one_film
from cjl_mm.io.labels.folder import attach_films, read_labels
from cjl_mm.io.labels.labelme import LABELME_ORIGIN
from cjl_mm.io.labels.official import (
    ISBI_DEVICE,
    default_data_root,
    read_aariz,
    read_isbi,
    reporting_name,
)

__all__ = [
    "ISBI_DEVICE",
    "LABELME_ORIGIN",
    "LabelledFilm",
    "attach_films",
    "default_data_root",
    "read_aariz",
    "read_isbi",
    "read_label_file",
    "read_labels",
    "read_one_film",
    "reporting_name",
]
