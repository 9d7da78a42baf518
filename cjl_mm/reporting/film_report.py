"""A film's PDF: a first page that stands alone, then its analyses, and the film with its points."""

import io
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from cjl_mm.anatomy import USUAL, Schema, orientation_of
from cjl_mm.findings import points_in
from cjl_mm.findings.superimposition import to_upright_mm
from cjl_mm.io import CORRECTED, Result
from cjl_mm.notices import in_a_report
from cjl_mm.reporting.analyses import Finding, findings, shown_rows
from cjl_mm.reporting.particulars import patient_lines, review_line, scale_line
from cjl_mm.reporting.pdf import (
    BOLD,
    INK,
    QUIET,
    SMALL,
    Document,
)
from cjl_mm.reporting.tables import LEGEND, NOT_LIFE_SIZE, UNCHECKED, AnalysisRow, number
from cjl_mm.reporting.tracing import seen_points, tracing_of

_HEADER = "value", "norm", "SD", "finding", "−3 … +3 SD"
_WIDTHS = 30, 52, 19, 23, 10, 22, 24
_ALIGNMENTS = "LEFT", "LEFT", "RIGHT", "RIGHT", "RIGHT", "LEFT", "CENTER"
_CHART_SDS = 3.3
_COLOURS = "#2a7f62", "#c77700", "#c0392b"  # within one SD, within two, and beyond
_ROW_HEIGHT = 5.1
_SIGNATURE = f"Checked by {'_' * 38}   Date {'_' * 16}   Signature {'_' * 36}"


def write_report(path: Path, overlay: np.ndarray, result: Result, schema: Schema) -> None:
    """Write the PDF. ``schema`` must have the film's own norms."""
    title = "Cephalometric analysis" if schema.is_cephalometric else "Landmarks"
    document = Document(title, result)
    _write_head(document, result, schema)
    if has_tracing := _can_be_traced(result, schema):
        matrix = to_upright_mm(result, schema, result.life_size)
        caption = "The outlines are traced by software."
        document.tracings([(tracing_of(result, schema, matrix), INK)], result.life_size, caption, 9)
        document.set_y(document.page_break_trigger - 5)
        document.paragraph(_SIGNATURE, 7.5, QUIET)
    if rows := shown_rows(result, schema):
        if has_tracing:
            document.add_page()
        _write_analyses(document, rows)
    _write_film(document, overlay, result)
    document.save(path)


def _can_be_traced(result: Result, schema: Schema) -> bool:
    is_oriented = orientation_of(points_in(result, schema), schema) is not None
    seen = np.isfinite(seen_points(result, schema)).all(axis=1).sum()
    return schema.is_cephalometric and is_oriented and seen > 1


def _write_head(document: Document, result: Result, schema: Schema) -> None:
    about_film = {
        "Film": result.image or "an array",
        "Landmarks": review_line(result),
        "Scale": scale_line(result),
        "Norms": _norms_line(result, schema),
    }
    pairs = zip(patient_lines(result.patient_details).items(), about_film.items(), strict=True)
    document.details([[*left, *right] for left, right in pairs], (18, 68, 18, 76))
    if found := findings(result, schema):
        styles = {(at, 0): BOLD for at in range(1, len(found) + 1)}
        styles |= {(at, 2): SMALL for at in range(1, len(found) + 1)}
        rows = [[it.topic, "\n".join(it.sentences), _evidence(it)] for it in found]
        document.grid([["Summary", "", "from"], *rows], (30, 72, 78), styles, True, v_align="TOP")
    document.warnings(list(map(in_a_report, result.warnings)))
    if result.review_note:
        document.paragraph(f"Note: {' '.join(result.review_note.split())}")


def _norms_line(result: Result, schema: Schema) -> str:
    patient = result.patient_details
    if not schema.adult_norms:
        return "as each row states" if schema.measurements else "none"
    if patient and patient.is_a_child:
        return "a child's lengths are not compared with adults'"
    return "for adults" + ", as the age is not given" * (not patient or patient.years is None)


def _evidence(finding: Finding) -> str:
    lines = []
    for row in finding.rows:
        norm = f"norm {row.norm.removesuffix(f' {UNCHECKED}')}"
        lines.append(f"{row.name} {row.value} ({row.reading if row.value == '–' else norm})")
    return "\n".join(lines) or "Its landmarks are not labelled."


def _write_analyses(document: Document, rows: Sequence[AnalysisRow]) -> None:
    for analysis, group in groupby(rows, key=lambda row: row.analysis):
        own = list(group)
        if document.will_page_break(min(_ROW_HEIGHT * (len(own) + 4), 120)):
            document.add_page()
        unusual = (at for at, row in enumerate(own, 1) if _is_unusual(row))
        styles = {(at, column): BOLD for at in unusual for column in (2, 5)}
        styles |= {(at, 1): SMALL for at in range(1, len(own) + 1)}
        table: list[Sequence[str | bytes]] = [[analysis, "", *_HEADER], *map(_cells, own)]
        document.grid(table, _WIDTHS, styles, has_header=True, text_align=_ALIGNMENTS)
        document.ln(-2)
        document.paragraph(f"Norms: {_sources(own)}.", 6.5, QUIET)
        document.ln(2)
    stand_ins = "; ".join(dict.fromkeys(row.stand_in for row in rows if row.stand_in))
    legend = f"{LEGEND} {stand_ins and f'Here: {stand_ins}.'} Bars are 90 % intervals."
    document.paragraph(legend, 6.5, QUIET)


def _is_unusual(row: AnalysisRow) -> bool:
    return row.value != "–" and row.reading not in ("", USUAL, NOT_LIFE_SIZE)


def _cells(row: AnalysisRow) -> list[str | bytes]:
    known = row.name, row.meaning, row.value, row.norm
    if row.deviation is None:
        return [*known, "", row.reading]
    chart = _chart(row.deviation, row.deviation_interval or (0, 0))
    return [*known, number(row.deviation, "SD", "+"), row.reading, chart]


def _sources(rows: Sequence[AnalysisRow]) -> str:
    names: dict[str, list[str]] = {}
    for row in rows:
        names.setdefault(row.source, []).append(row.name)
    if len(names) == 1:
        return rows[0].source
    return "; ".join(f"{source} ({', '.join(own)})" for source, own in names.items())


def _chart(deviation: float, interval: tuple[float, float]) -> bytes:
    """Return an SVG of a deviation and its interval, over bands of one and of two SDs."""
    colour = _COLOURS[(abs(deviation) > 1) + (abs(deviation) > 2)]
    low, high, at = np.clip([*interval, deviation], -_CHART_SDS, _CHART_SDS)
    return f"""<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 7.2 1" width="72" height="10">
        <rect x="1.6" y="0" width="4" height="1" fill="#f4efe2"/>
        <rect x="2.6" y="0" width="2" height="1" fill="#d9ebe1"/>
        <rect x="{3.6 + low:.2f}" y="0.46" width="{high - low:.2f}" height="0.08" fill="{colour}"/>
        <circle cx="{3.6 + at:.2f}" cy="0.5" r="0.2" fill="{colour}"/></svg>""".encode()


def _write_film(document: Document, overlay: np.ndarray, result: Result) -> None:
    """Show the points on the film, in the room that is left or else on a page of their own."""
    if document.will_page_break(100):
        document.add_page()
    document.ln(2)
    names = {
        "Placed by a person": [it.name for it in result.landmarks if it.origin == CORRECTED],
        "Flagged and not checked": [
            it.name for it in result.landmarks if it.review and it.seen and not result.reviewed
        ],
    }
    lines = [f"{label}: {', '.join(own) or 'none'}." for label, own in names.items()]
    document.paragraph(" ".join([f"Model: {result.model}.", *lines]), 7, QUIET)
    Image.fromarray(overlay).save(picture := io.BytesIO(), "JPEG", quality=85)
    height = min(document.page_break_trigger - document.y - 1, 190)
    document.image(
        picture, document.l_margin, document.y, document.epw, height, keep_aspect_ratio=True
    )
