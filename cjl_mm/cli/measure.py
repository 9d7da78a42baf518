"""The command ``cjl measure``, which computes measurements from labels."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cjl_mm.cli.arguments import (
    add_norms,
    add_schema,
    add_spacing,
    require_free_for_figures,
    schema_from,
)
from cjl_mm.exceptions import LabelError

if TYPE_CHECKING:
    from cjl_mm.anatomy import Schema
    from cjl_mm.io import LabelledFilm


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("measure", help="angles and lengths from labels")
    parser.add_argument(
        "labels", type=Path, metavar="LABELS", help="a label file, a result, or a folder of them"
    )
    add_spacing(parser)
    add_schema(parser)
    add_norms(parser)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the values here")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    from cjl_mm.io import RESULT_FORMAT, read_labels, write_atomically
    from cjl_mm.reporting import LEGEND
    from cjl_mm.results import distinct_names

    require_free_for_figures(args.json)
    schema, stored, tables = schema_from(args), [], []
    films = read_labels(args.labels, schema, unreviewed=True)
    is_one_file = len(films) == 1 and args.labels.is_file()
    names = distinct_names([film.path for film in films])
    names |= {it.path: it.result.image for it in films if it.result and it.result.image}
    for film in films:
        name = args.labels if is_one_file else names[film.path]
        try:
            table, fields = _measure(film, schema, args.spacing, name)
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
    film: "LabelledFilm", schema: "Schema", given: float | None, name: object
) -> tuple[str, dict[str, Any]]:
    """Return a film's table, and the fields of its JSON."""
    from cjl_mm.anatomy import analyse, spacing_warnings
    from cjl_mm.findings import (
        calibrated,
        points_in,
        schema_of,
        split_schema,
        unseen_reasons,
        with_definitions,
    )
    from cjl_mm.notices import Notice
    from cjl_mm.reporting import measurement_table

    points, ratio, unseen = film.points(schema), film.pixel_aspect_ratio, {}
    spacing = (given, given * ratio) if given else film.spacing_mm
    if result := film.result:
        points, unseen = points_in(result, schema), unseen_reasons(result, schema)
        plain, definitions = split_schema(schema)
        schema = schema_of(with_definitions(result, definitions, plain), plain)
        if result.calibration or not given:
            spacing = calibrated(result, result.calibration).spacing_mm
    needed = [*schema.facing.forward, *schema.facing.down] if schema.facing else []
    if absent := [landmark for landmark in needed if landmark not in {*film.landmarks, *unseen}]:
        raise LabelError(f"{name}: lacks {absent[0]}, which tells the signs; label it")
    if not (measurements := analyse(schema, points, spacing, None, ratio, unseen)):
        raise LabelError(f"{name}: too few landmarks for any measurement of {schema.name}")
    warnings = spacing_warnings(schema, points, spacing) if spacing else [Notice.of("no_spacing")]
    return measurement_table(measurements, schema), dict(
        spacing_mm=spacing,
        measurements=[measurement.to_dict() for measurement in measurements],
        warnings=warnings,
    )
