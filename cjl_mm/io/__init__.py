"""Read and write films, labels, results and model folders."""

from cjl_mm.io._posture import orientation_by_labels, placement_fault, shape_fault
from cjl_mm.io._run_predictions import RUN_PREDICTIONS_FORMAT, film_key, read_run_predictions
from cjl_mm.io._spacing_table import SpacingTable
from cjl_mm.io._tracer_file import TRACER_FILE, read_tracer, write_tracer
from cjl_mm.io.atlas import ATLAS_IMAGE, ATLAS_LABELS, load_atlas, write_atlas_warp
from cjl_mm.io.atomic import atomic_path, remove_partial_files, write_atomically
from cjl_mm.io.comparisons import plain_points, read_comparisons, write_comparisons
from cjl_mm.io.films import (
    FILM_SUFFIXES,
    OVERLAY_SUFFIX,
    REPORT_SUFFIX,
    UNREAD_SUFFIXES,
    Film,
    film_from_array,
    find_films,
    read_film,
)
from cjl_mm.io.labels import (
    ISBI_DEVICE,
    LABELME_ORIGIN,
    LabelledFilm,
    attach_films,
    default_data_root,
    read_aariz,
    read_isbi,
    read_label_file,
    read_labels,
    read_one_film,
    reporting_name,
)
from cjl_mm.io.labels.check import check_folder
from cjl_mm.io.model_folder import (
    FIRST_STAGE_FILE,
    REFINER_FILE,
    WEIGHTS_FILE,
    Manifest,
    read_model_folder,
    sha256_of,
    write_manifest,
)
from cjl_mm.io.results import (
    NO_SPACING,
    RESULT_FORMAT,
    FoundLandmark,
    Result,
    TracedContour,
    read_result,
    write_result,
)

__all__ = [
    "ATLAS_IMAGE",
    "ATLAS_LABELS",
    "FILM_SUFFIXES",
    "FIRST_STAGE_FILE",
    "ISBI_DEVICE",
    "LABELME_ORIGIN",
    "NO_SPACING",
    "OVERLAY_SUFFIX",
    "REFINER_FILE",
    "REPORT_SUFFIX",
    "RESULT_FORMAT",
    "RUN_PREDICTIONS_FORMAT",
    "TRACER_FILE",
    "UNREAD_SUFFIXES",
    "WEIGHTS_FILE",
    "Film",
    "FoundLandmark",
    "LabelledFilm",
    "Manifest",
    "Result",
    "SpacingTable",
    "TracedContour",
    "atomic_path",
    "attach_films",
    "check_folder",
    "default_data_root",
    "film_from_array",
    "film_key",
    "find_films",
    "load_atlas",
    "orientation_by_labels",
    "placement_fault",
    "plain_points",
    "read_aariz",
    "read_comparisons",
    "read_film",
    "read_isbi",
    "read_label_file",
    "read_labels",
    "read_model_folder",
    "read_one_film",
    "read_result",
    "read_run_predictions",
    "read_tracer",
    "remove_partial_files",
    "reporting_name",
    "sha256_of",
    "shape_fault",
    "write_atlas_warp",
    "write_atomically",
    "write_comparisons",
    "write_manifest",
    "write_result",
    "write_tracer",
]
