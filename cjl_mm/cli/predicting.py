"""The commands that write a results folder: ``predict``, ``review`` and ``report``."""

import argparse
import sys
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cjl_mm.cli.arguments import (
    add_force,
    add_formats,
    add_model,
    add_norms,
    add_pixel_aspect,
    add_report_options,
    add_schema,
    add_spacing,
    detector_from,
    report_options_from,
    schema_from,
    spacing_from,
)
from cjl_mm.cli.failure import exiting_when_terminated
from cjl_mm.exceptions import CJLError
from cjl_mm.resources import NO_MODEL_DIR

if TYPE_CHECKING:
    from cjl_mm.anatomy import Schema
    from cjl_mm.inference import Detector
    from cjl_mm.results.request import ReportOptions, Spacing

_REVIEW_FOLDER = "~/cjl-review"
_FILMS_HELP = "X-rays as image or DICOM files, or folders of them"


def add_predict(commands: Any) -> None:
    parser = commands.add_parser("predict", help="find landmarks and measurements on films")
    add = parser.add_argument
    add("paths", nargs="+", type=Path, metavar="PATH", help=_FILMS_HELP)
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    add_model(parser)
    add_spacing(parser, or_table=True)
    add_pixel_aspect(parser)
    add(
        "--device",
        default="cpu",
        help="cpu (the default, with ONNX Runtime), cuda, cuda:N, or torch for PyTorch on the CPU",
    )
    add_schema(parser, default=None)
    add_norms(parser)
    add_report_options(parser)
    add_formats(parser, "json,csv,png")
    add_force(parser)
    parser.set_defaults(run=run_predict)


def run_predict(args: argparse.Namespace) -> int:
    from cjl_mm.inference import predict_files

    detector = detector_from(args, args.device)
    with exiting_when_terminated():
        done, refused = predict_files(
            detector, args.paths, args.out, args.formats, *_settings(args, detector)
        )
    if names := ", ".join(detector.to_place):
        print(f"hint: the model does not find {names}; place them in `cjl review`", file=sys.stderr)
    print(f"{done} done, {refused} refused. Results are in {args.out}")
    return 1 if refused else 0


def add_review(commands: Any) -> None:
    parser = commands.add_parser("review", help="check and correct landmarks in the browser")
    add = parser.add_argument
    add("paths", nargs="*", type=Path, metavar="FILMS", help=_FILMS_HELP)
    add(
        "--out",
        type=Path,
        metavar="DIR",
        help="the folder for the results and your corrections "
        f"(default: FILMS-results, or {_REVIEW_FOLDER} if no films are given)",
    )
    add_model(parser)
    add(
        "--landmarks",
        type=lambda text: [name.strip() for name in text.split(",") if name.strip()],
        metavar="A,B",
        help="the names of additional landmarks, which you will place yourself",
    )
    add(
        "--blind",
        action="store_true",
        help="for a reliability study: place every landmark by hand, with the films shuffled and "
        "their names hidden (default --out: FILMS-blind)",
    )
    add(
        "--port",
        type=_port,
        default=0,
        metavar="P",
        help="the page's port (default: as last time, or any free one)",
    )
    add("--no-browser", action="store_true", help="print the page's address without opening it")
    add_spacing(parser, or_table=True)
    add_pixel_aspect(parser)
    add_schema(parser, default=None)
    add_norms(parser)
    add_report_options(parser)
    add_force(parser)
    parser.set_defaults(run=run_review)


def run_review(args: argparse.Namespace) -> int:
    from cjl_mm.io.labels.own_schema import schema_of_names
    from cjl_mm.review import ReviewServer, open_review

    out = args.out = args.out or _default_results(args.paths, "blind" if args.blind else "results")
    further = schema_of_names(args.landmarks, out) if args.landmarks else None
    detector = _blind_detector(args, further) if args.blind else detector_from(args, "cpu", further)
    with (
        exiting_when_terminated(),
        open_review(detector, args.paths, out, *_settings(args, detector), args.blind) as session,
        ReviewServer(session, args.port) as server,
    ):
        print(f"Review {len(session.digests)} films at {server.address}")
        print(f"Every change is saved at once, in {out}. Press Ctrl+C here to finish.", flush=True)
        if not args.no_browser:
            webbrowser.open(server.address)
        with suppress(KeyboardInterrupt):
            server.serve()
    return 1 if session.refusals else 0


def _blind_detector(args: argparse.Namespace, further: "Schema | None") -> "Detector":
    """Return a detector without a model, whose landmarks are the model's or ``--schema``'s."""
    from cjl_mm.anatomy.extending import with_landmarks_of
    from cjl_mm.inference.detector import schema_of_model
    from cjl_mm.io.hub import model_folder
    from cjl_mm.io.kept_schema import kept_schema
    from cjl_mm.io.records.reading import stored_results

    if args.patients:
        args.refuse_call("argument --patients: a blind tracing shows no patients")
    for _, it in stored_results(args.out):
        if not isinstance(it, CJLError) and (it.prediction.landmarks or it.patient_details):
            raise CJLError(
                f"{args.out}: holds a model's points or patients; give --blind another --out"
            )
    if not (args.schema or kept_schema(args.out)):
        own = schema_of_model(model_folder(args.model))
        further = with_landmarks_of(own, further or own) if own else further
    args.model = NO_MODEL_DIR
    return detector_from(args, "cpu", further)


def _default_results(paths: Sequence[Path], ending: str) -> Path:
    if not paths:
        return Path(_REVIEW_FOLDER).expanduser()
    first = paths[0].resolve()
    return first.parent / f"{first.stem if first.is_file() else first.name}-{ending}"


def _settings(
    args: argparse.Namespace, detector: "Detector"
) -> tuple["Spacing", bool, float | None, "ReportOptions"]:
    options = report_options_from(args, detector.schema)
    return spacing_from(args), args.force, args.pixel_aspect, options


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port; give a number up to 65535")
    return int(text)


def add_report(commands: Any) -> None:
    parser = commands.add_parser("report", help="write PDF reports and a table for statistics")
    add = parser.add_argument
    add("labels", type=Path, metavar="LABELS", help="a results folder, or label files")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the reports")
    add("--images", type=Path, metavar="DIR", help="the films' folder, if they are not with LABELS")
    add_spacing(parser, or_table=True)
    add_pixel_aspect(parser)
    add_formats(parser, "json,csv,png,pdf,sheet")
    add_schema(parser, None, "the results' own, or else aariz29")
    add_norms(parser)
    add_report_options(parser)
    parser.set_defaults(run=run_report)


def run_report(args: argparse.Namespace) -> int:
    from cjl_mm.io.labels.own_schema import schema_of_labels
    from cjl_mm.reporting import report_labels

    schema = schema_from(args, schema_of_labels(args.labels, args.images))
    done, refused = report_labels(
        args.labels,
        args.out,
        schema,
        args.formats,
        args.images,
        spacing_from(args),
        args.pixel_aspect,
        report_options_from(args, schema),
    )
    print(f"{done} done, {refused} refused. Results are in {args.out}")
    return 1 if refused else 0
