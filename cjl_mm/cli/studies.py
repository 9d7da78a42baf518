"""The commands that read landmarks: ``measure``, ``compare``, ``evaluate`` and ``adapt``."""

import argparse
import sys
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cjl_mm.cli.arguments import (
    add_model,
    add_norms,
    add_pixel_aspect,
    add_schema,
    add_spacing,
    require_free_for_metrics,
    schema_from,
    spacing_from,
)
from cjl_mm.exceptions import CJLError, FilmError, LabelError
from cjl_mm.resources import NO_MODEL_DIR

if TYPE_CHECKING:
    from cjl_mm.anatomy import Schema
    from cjl_mm.inference import Adaptation
    from cjl_mm.io import LabelledFilm, Result

_SAME_POINT = 0.01  # mm; results are rounded


def add_measure(commands: Any) -> None:
    parser = commands.add_parser("measure", help="print the measurements of labelled films")
    parser.add_argument(
        "labels", type=Path, metavar="LABELS", help="a label file, a result, or a folder of them"
    )
    add_spacing(parser)
    add_pixel_aspect(parser)
    add_schema(parser, None, "the results' own, or else aariz29")
    add_norms(parser)
    parser.add_argument(
        "--json", type=Path, metavar="FILE", help="also write the values to this file"
    )
    parser.set_defaults(run=run_measure)


def run_measure(args: argparse.Namespace) -> int:
    from cjl_mm.anatomy import load_schema
    from cjl_mm.io import RESULT_FORMAT, read_labels, write_atomically
    from cjl_mm.io.labels.own_schema import schema_kept_with
    from cjl_mm.reporting import LEGEND
    from cjl_mm.results import distinct_names

    require_free_for_metrics(args.json)
    schema = schema_from(args, schema_kept_with(args.labels) or load_schema("aariz29"))
    stored, tables = [], []
    films = read_labels(args.labels, schema, unreviewed=True)
    is_one_file = len(films) == 1 and args.labels.is_file()
    names = distinct_names([film.path for film in films])
    names |= {it.path: it.result.image for it in films if it.result and it.result.image}
    for film in films:
        name = args.labels if is_one_file else names[film.path]
        try:
            table, fields = _measure(film, schema, args, name)
        except LabelError as error:
            print(f"error: {error}", file=sys.stderr)
            continue
        tables.append(table if is_one_file else f"{name}\n\n{table}")
        stored.append(fields if is_one_file else dict(image=name, **fields))
        for warning in fields["warnings"]:
            print(f"warning: {name}: {warning}", file=sys.stderr)
    if not films:
        raise LabelError(f"{args.labels}: holds the labels of no film; give those of one or more")
    if stored and args.json:
        write_atomically(
            args.json, RESULT_FORMAT.dumps(stored[0] if is_one_file else dict(films=stored))
        )
    if tables:
        print(*tables, LEGEND, sep="\n\n")
    return int(len(stored) < len(films))


def _measure(
    labels: "LabelledFilm", schema: "Schema", args: argparse.Namespace, name: object
) -> tuple[str, dict[str, Any]]:
    """Return a film's table, and the fields of its JSON."""
    from cjl_mm.findings import measured_with, schema_of, split_schema, with_findings
    from cjl_mm.findings.labelled import record_of_labels
    from cjl_mm.io import read_film
    from cjl_mm.notices import code_of
    from cjl_mm.reporting import measurement_table
    from cjl_mm.results.request import EditPlan, Request

    placed = labels.result.landmarks if labels.result else ()
    needed = [*schema.facing.forward, *schema.facing.down] if schema.facing else []
    if absent := [it for it in needed if it not in {*labels.landmarks, *(p.name for p in placed)}]:
        raise LabelError(
            f"{name}: lacks {absent[0]}, which is needed to tell which way the face looks; label it"
        )
    film = None
    if not labels.result and labels.path != labels.label_file:
        with suppress(FilmError):  # labels can be measured without their film
            film = read_film(labels.path)
    if film and (fault := labels.size_fault(film.pixels.shape[::-1])):
        raise LabelError(fault)
    plain, definitions = split_schema(schema)
    request = Request(
        args.spacing,
        args.pixel_aspect,
        definitions=definitions or None,
        named_alone=labels.path if args.labels.is_file() else None,
        is_for_copies=True,
    )
    plan = EditPlan(request, {}, (), plain, str)
    result = plan.edited(labels.path, record_of_labels(labels, film, plain))
    plan.sum_up(set(), set())
    result = measured_with(with_findings(result, plain, None, film), plain, None)
    for warning in result.warnings:
        if code_of(warning) == "misplaced_labels":
            raise LabelError(f"{name}: {warning}")
    if not result.measurements:
        raise LabelError(f"{name}: too few landmarks for any measurement of {schema.name}")
    table = measurement_table(result.measurements, schema_of(result, plain), result.patient_details)
    return table, dict(
        spacing_mm=result.spacing_mm,
        measurements=[measurement.to_dict() for measurement in result.measurements],
        warnings=result.warnings,
    )


def add_compare(commands: Any) -> None:
    parser = commands.add_parser("compare", help="superimpose two films of one patient")
    add = parser.add_argument
    add("before", type=Path, metavar="BEFORE", help="the earlier film, or its result or labels")
    add("after", type=Path, metavar="AFTER", help="the later film, or its result or labels")
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the PDF and tables")
    add(
        "--on",
        default="cranial-base",
        help="what to superimpose on: cranial-base (the default), maxilla, mandible or all",
    )
    add(
        "--analyses",
        type=lambda text: text.split(","),
        default=["all"],
        metavar="A,B",
        help="the analyses whose changes are shown, such as common or steiner,tweed (default: all)",
    )
    add_model(parser)
    add_spacing(parser, or_table=True)
    add_schema(parser, None, "aariz29, with the further landmarks of the results or the model")
    parser.set_defaults(run=run_compare, refuse_call=parser.error)


def run_compare(args: argparse.Namespace) -> None:
    from cjl_mm.exceptions import SchemaError
    from cjl_mm.findings import superimpose
    from cjl_mm.findings.superimposition import superimpose_on_all
    from cjl_mm.reporting import change_table, write_comparison
    from cjl_mm.reporting.analyses import ALL, chosen_analyses
    from cjl_mm.reporting.changes import schema_of_both

    schema = _schema_to_compare(args)
    ways = [way.name for way in schema.registrations]
    if not ways or args.on not in (*ways, ALL):
        args.refuse_call(
            f"argument --on: {schema.name} has {', '.join(ways) or 'no registrations'}"
        )
    before, after = (_result(path, schema, args) for path in (args.before, args.after))
    try:
        analyses = chosen_analyses(args.analyses, schema_of_both(before, after, schema))
    except SchemaError as error:
        args.refuse_call(f"argument --analyses: {error}")
    if args.on == ALL:
        laid = superimpose_on_all(before, after, schema)
    else:
        laid = [superimpose(before, after, schema, args.on)]
    write_comparison(args.out, laid, schema, analyses)
    print(
        change_table(laid[0], schema, analyses), f"The superimposition is in {args.out}", sep="\n\n"
    )
    for warning in laid[0].warnings:
        print(f"warning: {warning}", file=sys.stderr)


def _schema_to_compare(args: argparse.Namespace) -> "Schema":
    """Return ``--schema``, or else one with the landmarks of both results, or of the model."""
    from cjl_mm.anatomy import load_schema
    from cjl_mm.anatomy.extending import with_landmarks_of
    from cjl_mm.inference.detector import schema_of_model
    from cjl_mm.io.hub import model_folder
    from cjl_mm.io.labels.entries import are_of_a_skull
    from cjl_mm.io.labels.formats import LABEL_SUFFIXES
    from cjl_mm.io.labels.own_schema import schema_kept_with

    if args.schema:
        return load_schema(args.schema)
    schemas = []
    for path in (args.before, args.after):
        is_a_film = path.suffix.lower() not in LABEL_SUFFIXES
        own = schema_of_model(model_folder(args.model)) if is_a_film else schema_kept_with(path)
        schemas += [own] if own else []
    if all(are_of_a_skull(own.names) for own in schemas):
        schemas.insert(0, load_schema("aariz29"))
    return reduce(with_landmarks_of, schemas)


def _result(path: Path, schema: "Schema", args: argparse.Namespace) -> "Result":
    from cjl_mm.findings import tracer_for, with_findings
    from cjl_mm.findings.labelled import record_of_labels
    from cjl_mm.inference import Detector
    from cjl_mm.io import SpacingTable, attach_films, read_film, read_one_film
    from cjl_mm.io.labels.entries import refuse
    from cjl_mm.io.labels.formats import LABEL_SUFFIXES
    from cjl_mm.io.records.edits import scaling
    from cjl_mm.io.records.reading import read_record
    from cjl_mm.results.nearby import record_with_work

    def spacing_of(film: Path) -> Any:
        return (
            spacing.of(film) if isinstance(spacing := spacing_from(args), SpacingTable) else spacing
        )

    if path.suffix.lower() not in LABEL_SUFFIXES:
        record = (
            None if args.model else record_with_work(path, read_film(path).pixels_sha256, schema)
        )
        if record:
            raise FilmError(
                f"{path}: has corrections or other edits in {record}; give that file in its place"
            )
        print(
            f"hint: {path}: the model finds its landmarks again; if you have reviewed it, "
            "give its JSON file instead",
            file=sys.stderr,
        )
        return Detector(args.model)(path, spacing_of(path))
    labels = read_one_film(path, schema)
    # A record holds its outlines, so the film is needed only to trace moved points again.
    found = attach_films([labels], path.parent, (lambda _: None) if labels.result else refuse)
    film = read_film(found[0].path) if found else None
    labels = found[0] if found else labels
    result = read_record(path, schema) if labels.result else record_of_labels(labels, film, schema)
    if args.spacing:
        result = result.apply(scaling(spacing_of(labels.path)))
    return with_findings(result, schema, tracer_for(None, schema), film)


def add_evaluate(commands: Any) -> None:
    parser = commands.add_parser("evaluate", help="score predictions against labels")
    add = parser.add_argument
    add(
        "--predictions",
        type=Path,
        required=True,
        metavar="DIR",
        help="a results folder, a benchmark's run, or a second set of labels",
    )
    add(
        "--labels",
        type=Path,
        required=True,
        metavar="DIR",
        help="the reference: label files, reviewed results, or a public data set",
    )
    add("--json", type=Path, metavar="FILE", help="also write all metrics to this file")
    add("--csv", type=Path, metavar="FILE", help="write each measurement's bias, ICC and so on")
    add(
        "--plots",
        type=Path,
        metavar="FILE.pdf",
        help="draw a Bland–Altman plot of each measurement",
    )
    add_schema(parser, None, "the results' own, or else aariz29")
    add("--without", nargs="+", default=[], metavar="LANDMARK", help="do not score these landmarks")
    parser.set_defaults(run=run_evaluate, refuse_call=parser.error)


def run_evaluate(args: argparse.Namespace) -> int:
    from cjl_mm.anatomy import load_schema
    from cjl_mm.io import RESULT_FORMAT, write_atomically
    from cjl_mm.io.labels.own_schema import schema_of_labels
    from cjl_mm.io.own_files import titles_in
    from cjl_mm.reporting import agreement_table, evaluate, score_tables, write_bland_altman
    from cjl_mm.reporting.evaluation import write_agreement
    from cjl_mm.scoring import flatten

    require_free_for_metrics(args.json)
    if args.csv and args.csv.is_file() and "ICC_lower" not in titles_in(args.csv):
        raise CJLError(f"{args.csv}: holds other work; give --csv another name")
    if args.plots and args.plots.suffix.lower() != ".pdf":
        args.refuse_call("argument --plots: give a file that ends in .pdf")
    schema = load_schema(args.schema) if args.schema else schema_of_labels(args.predictions)
    left_out = schema.indices(args.without)
    names = [name for index, name in enumerate(schema.names) if index not in left_out]
    evaluation = evaluate(args.predictions, args.labels, schema, names)
    if (args.csv or args.plots) and not evaluation.agreement:
        raise LabelError(
            f"{args.labels}: has no measurement in common with {args.predictions}, so there is "
            "nothing for --csv or --plots; "
            + (
                "; ".join(evaluation.left_out)
                or "place all the landmarks of a measurement in both, and give lengths a spacing"
            )
        )

    # The files come first, because a reader such as `head` may cut the printing short.
    metrics = flatten(evaluation.scores) | dict(training_films=evaluation.training_films)
    metrics["identical_points"] = evaluation.identical_points
    groups = {"": evaluation.agreement}
    groups |= {f"device/{device}/": own for device, own in evaluation.agreement_by_device.items()}
    for prefix, agreement in groups.items():
        for name, own in agreement.items():
            metrics |= {f"{prefix}measurement/{name}/{key}": value for key, value in own.items()}
    for device, coverage in evaluation.coverage.items():
        metrics[f"device/{device}/coverage"] = coverage
    if args.json:
        write_atomically(args.json, RESULT_FORMAT.dumps(metrics))
    if args.csv:
        write_agreement(args.csv, evaluation, schema)
    if args.plots:
        write_bland_altman(args.plots, evaluation.pairs, schema)

    print(score_tables(evaluation.scores), end="\n\n")
    for device, agreement in evaluation.agreement_by_device.items():
        if agreement:
            title = f"{device}: predictions minus labels, with lengths at the labels' own spacing"
            print(title, agreement_table(agreement, schema), sep="\n\n", end="\n\n")
    for device, coverage in evaluation.coverage.items():
        print(f"{device}: {coverage:.1f} % of the labels lie inside their 90 % ellipse")
    for line in (*evaluation.warnings, *evaluation.left_out):
        print(f"warning: {line}", file=sys.stderr)
    for line in evaluation.skipped:
        print(f"error: {line}", file=sys.stderr)
    return 1 if evaluation.skipped else 0


def add_adapt(commands: Any) -> None:
    parser = commands.add_parser(
        "adapt", help="learn where you place landmarks, and new ones, from a few films"
    )
    add = parser.add_argument
    add("labels", type=Path, metavar="LABELS", help="a reviewed results folder, or label files")
    add(
        "--out",
        type=Path,
        required=True,
        metavar="MODEL_DIR",
        help="the folder for the adapted model: a new one, or one that `cjl adapt` wrote before",
    )
    add_model(parser)
    add("--images", type=Path, metavar="DIR", help="the films' folder, if they are not with LABELS")
    add("--schema", help="a schema with the new landmarks to learn, and their measurements")
    parser.set_defaults(run=run_adapt)


def run_adapt(args: argparse.Namespace) -> None:
    from cjl_mm.inference import Detector, adapt
    from cjl_mm.io import attach_films, read_labels
    from cjl_mm.io.kept_schema import kept_schema
    from cjl_mm.io.labels.entries import are_of_a_skull
    from cjl_mm.io.labels.folder import beside

    images = args.images or beside(args.labels)
    if not args.model and (kept := kept_schema(beside(args.labels))):
        args.model = None if are_of_a_skull(kept.names) else NO_MODEL_DIR
    detector = Detector(args.model, further=_further_landmarks(args, images))
    labelled = read_labels(args.labels, detector.schema, images=args.images)
    films = attach_films(labelled, images, report_gone=_leave_out)
    found = adapt(detector, films, args.out)

    is_corrected = (found.before >= _SAME_POINT).any()
    if is_corrected:
        _print_convention(found, detector.network_landmarks)
    if found.learned:
        _print_learned(found)
    if found.helps or found.learned:
        print(f"The adapted model is in {args.out}. Give that to `cjl predict --model`.")
        return
    print(f"Adapting would not help, so {args.out} holds the model unchanged.")
    if all(film.result for film in films) and not is_corrected:
        print("These labels are the model's own points; correct them in `cjl review` first.")


def _further_landmarks(args: argparse.Namespace, images: Path) -> "Schema | None":
    """Return ``--schema``, or else the results folder's schema, or one made of the labels."""
    from cjl_mm.anatomy import load_schema
    from cjl_mm.io.kept_schema import kept_schema
    from cjl_mm.io.labels.entries import NUMBERED
    from cjl_mm.io.labels.folder import beside, landmark_names
    from cjl_mm.io.labels.own_schema import schema_of_names

    if not args.labels.exists():
        raise LabelError(f"{args.labels}: no such file or folder; check the path")
    if schema := load_schema(args.schema) if args.schema else kept_schema(beside(args.labels)):
        return schema
    names = landmark_names(args.labels, args.images)
    if args.model != NO_MODEL_DIR:  # numbered points stand for the model's own
        names = [name for name in names if not NUMBERED.fullmatch(name)]
    return schema_of_names(names, images) if names else None


def _print_convention(found: "Adaptation", names: list[str]) -> None:
    import numpy as np

    from cjl_mm.reporting import markdown_table

    errors = np.stack([found.before, found.after])
    groups = {name: errors[..., index] for index, name in enumerate(names)}
    rows = [
        [name, *(f"{np.nanmean(own):.2f}" for own in pair)]
        for name, pair in (groups | {"all": errors}).items()
        if (pair >= _SAME_POINT).any()  # nobody has moved the others
    ]
    print(f"Mean errors on {len(found.before)} films, in {found.unit}\n")
    print(markdown_table(["landmark", "before", "after, cross-validated"], rows), end="\n\n")


def _print_learned(found: "Adaptation") -> None:
    import numpy as np

    from cjl_mm.reporting import markdown_table

    rows = []
    for name, errors in found.learned.items():
        known = errors[np.isfinite(errors)]
        mean = f"{known.mean():.2f}" if len(known) else "unknown"
        rows.append([name, str(len(errors)), mean, str(len(known))])
    titles = ["new landmark", "films", f"cross-validated error, {found.unit}", "measured on"]
    print(markdown_table(titles, rows), end="\n\n")
    if any(films != measured for _, films, _, measured in rows):
        print(
            "An error needs the landmark placed by hand on two films; accepted points do not count."
        )


def _leave_out(fault: str) -> None:
    print(f"warning: left out {fault}", file=sys.stderr)
