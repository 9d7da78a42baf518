"""Flags that several subcommands take."""

import argparse
import math
from pathlib import Path
from typing import TYPE_CHECKING

from cjl_mm.exceptions import CJLError, SchemaError
from cjl_mm.resources import DEFAULT_MODEL_DIR, NO_MODEL_DIR

if TYPE_CHECKING:
    from cjl_mm.anatomy import Schema
    from cjl_mm.inference import Detector
    from cjl_mm.results.request import ReportOptions, Spacing


def add_spacing(parser: argparse.ArgumentParser, or_table: bool = False) -> None:
    parser.add_argument(
        "--spacing",
        type=_spacing_or_table if or_table else _spacing,
        metavar="MM" + "|FILE.csv|ruler" * or_table,
        help="the size of a pixel in millimetres"
        + ", a table with each film's, or `ruler` to read it from the ruler on the film" * or_table,
    )


def add_pixel_aspect(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pixel-aspect",
        type=ratio,
        metavar="R",
        help="for films that were resized out of proportion: a pixel's height divided by its "
        "width, such as 1.25 for a film that is a quarter too wide",
    )


def ratio(text: str) -> float:
    """Parse ``--pixel-aspect``, a pixel's height divided by its width."""
    if not 0.2 <= (value := float(text.replace(",", "."))) <= 5:
        raise ValueError(text)
    return value


def spacing_from(args: argparse.Namespace) -> "Spacing":
    """Return the value of ``--spacing``. If it names a table, read the table."""
    from cjl_mm.io import SpacingTable

    return SpacingTable(args.spacing) if isinstance(args.spacing, Path) else args.spacing


def add_schema(
    parser: argparse.ArgumentParser, default: str | None = "aariz29", own: str = "the model's own"
) -> None:
    own = default or own
    parser.add_argument(
        "--schema",
        default=default,
        help="the set of landmarks and measurements: isbi19, aariz29, extended39 or a schema file "
        f"(default: {own})",
    )


def add_norms(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--norms",
        metavar="women|men|FILE.csv",
        help="compare with McNamara's adult norms for one sex, or with your own table of norms",
    )


def schema_from(args: argparse.Namespace, default: "Schema | None" = None) -> "Schema":
    """Return the schema that ``--schema`` and ``--norms`` ask for."""
    from cjl_mm.anatomy import load_schema
    from cjl_mm.io import with_norms

    schema = default if default and not args.schema else load_schema(args.schema)
    return with_norms(schema, args.norms) if args.norms else schema


def add_report_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--analyses",
        type=lambda text: text.split(","),
        metavar="A,B",
        help="the analyses to show in the review page and the PDF, such as steiner,tweed or all "
        "(default: common, a set of the most used measurements)",
    )
    parser.add_argument(
        "--patients",
        metavar="FILE.csv|dicom",
        help="a table with the column image and any of name, id, sex, age, birth date and date; "
        "or `dicom` to take these details from each film's header",
    )
    parser.set_defaults(refuse_call=parser.error)


def report_options_from(args: argparse.Namespace, schema: "Schema") -> "ReportOptions":
    """Return the values of ``--patients`` and ``--analyses``, with a table read."""
    from cjl_mm.io.patients import DICOM, PatientTable
    from cjl_mm.reporting.analyses import chosen_analyses
    from cjl_mm.results.request import ReportOptions

    try:
        analyses = args.analyses and chosen_analyses(args.analyses, schema)
    except SchemaError as error:
        args.refuse_call(f"argument --analyses: {error}")
    is_a_table = args.patients and args.patients.casefold() != DICOM
    return ReportOptions(
        PatientTable(Path(args.patients)) if is_a_table else args.patients, analyses
    )


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        type=lambda text: dict(default=DEFAULT_MODEL_DIR, none=NO_MODEL_DIR).get(text, Path(text)),
        metavar="MODEL",
        help="a folder written by `cjl export` or `cjl adapt`, hf:OWNER/NAME for one on the "
        "Hugging Face Hub, `default` for the bundled default model, or `none` for no model",
    )


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force",
        action="store_true",
        help="also find landmarks on images that do not look like the model's training films. "
        "Such an image, or one that looks stretched, is measured only if it is the only film given",
    )


def require_free_for_metrics(path: Path | None) -> None:
    """Refuse a ``--json`` that would overwrite anything but the metrics of an earlier call."""
    from cjl_mm.io.own_files import holds_metrics

    if path and path.is_file() and path.stat().st_size and not holds_metrics(path):
        raise CJLError(f"{path}: holds a result, labels or other work; give --json another name")


def detector_from(
    args: argparse.Namespace, device: str = "cpu", further: "Schema | None" = None
) -> "Detector":
    """Return the detector that ``--model``, ``--schema`` and ``--norms`` ask for.

    Without ``--model``, use the model that was last chosen for the ``--out`` folder. The
    detector's schema is extended by the landmarks that users added in that folder, and then by
    those of ``further``.
    """
    import cv2

    from cjl_mm.anatomy.extending import with_landmarks_of
    from cjl_mm.inference.detector import Detector, schema_of_model
    from cjl_mm.io.hub import model_folder
    from cjl_mm.io.kept_schema import kept_schema
    from cjl_mm.results.memo import model_of

    model, schema = args.model or model_of(args.out), None
    if kept := kept_schema(args.out):
        further = with_landmarks_of(kept, further or kept)
    if args.schema or args.norms:
        own = schema_of_model(model_folder(model)) or further
        schema = schema_from(args, own)
    if is_a_batch := len(args.paths) > 1 or any(path.is_dir() for path in args.paths):
        cv2.setNumThreads(1)  # each core has a film of its own
    detector = Detector(model, device, schema, further, threads=1 if is_a_batch else 0)
    detector.is_chosen = args.model is not None
    return detector


def add_formats(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--formats",
        type=_formats,
        default=default,
        metavar="A,B",
        help="the outputs to write: any of json, csv, png, pdf, svg, labelme, sheet (a CSV file "
        "with a row for each film), xlsx (the same for Excel), and patients (the sheet with the "
        "patients' details) (default: %(default)s)",
    )


def count(text: str) -> int:
    """Read a whole number of at least 1."""
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def _spacing_or_table(text: str) -> float | Path | str:
    if text.casefold() == "ruler":
        return "ruler"
    is_table = Path(text).suffix.lower() in (".csv", ".tsv", ".txt", ".xlsx")
    return Path(text) if is_table else _spacing(text)


def _spacing(text: str) -> float:
    try:
        if 0 < (spacing := float(text.replace(",", "."))) < math.inf:
            return spacing
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a spacing; give millimetres, such as 0.1")


def _formats(text: str) -> set[str]:
    from cjl_mm.reporting import FORMATS

    formats = {word.strip().lower() for word in text.split(",")}
    if not formats <= set(FORMATS):
        raise argparse.ArgumentTypeError(f"{text!r}: choose from {','.join(FORMATS)}")
    return formats
