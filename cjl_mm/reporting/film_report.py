"""A film's PDF: a first page that stands alone, then its analyses, and the film with its points."""

import io
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image

from cjl_mm.anatomy import Schema, orientation_of
from cjl_mm.anatomy.grading import Grade
from cjl_mm.findings import points_in
from cjl_mm.findings.superimposition import to_upright_mm
from cjl_mm.io import CORRECTED, Result
from cjl_mm.notices import in_a_report
from cjl_mm.reporting.analyses import shown_rows
from cjl_mm.reporting.analysis_rows import ABOUT_UNCHECKED, LEGEND, UNCHECKED, AnalysisRow
from cjl_mm.reporting.pdf import BOLD, INK, QUIET, SMALL, Document
from cjl_mm.reporting.report_header import is_unfit, patient_lines, review_line, scale_line
from cjl_mm.reporting.summary import summary_of
from cjl_mm.reporting.tables import number
from cjl_mm.reporting.tracing import seen_points, tracing_of

_HEADER = "value", "norm", "SD", "finding", "± 3 SD"
_WIDTHS = 31, 46, 19, 27, 9, 32, 16
_ALIGNMENTS = "LEFT", "LEFT", "RIGHT", "CENTER", "RIGHT", "LEFT", "CENTER"
_CHART_SDS = 3.3
_COLOURS = "#2a7f62", "#c77700", "#c0392b"  # within one SD, within two, and beyond
_ROW_HEIGHT = 5.5
_SIGNATURE = f"Checked by {'_' * 38}   Date {'_' * 16}   Signature {'_' * 36}"


def write_report(path: Path, overlay: np.ndarray, result: Result, schema: Schema) -> None:
    """Write the PDF. ``schema`` must have the film's own norms."""
    title = "Cephalometric analysis" if schema.is_cephalometric else "Landmarks"
    document = Document(title, result)
    _write_head(document, result, schema)
    if is_unfit(result):
        document.banner("REJECTED FILM" if result.rejected else "NOT MEASURED")
        _write_remarks(document, result)
    else:
        _write_findings(document, result, schema)
    _write_film(document, overlay, result)
    document.save(path)


def _write_findings(document: Document, result: Result, schema: Schema) -> None:
    """Write the summary, the tracing and the line to sign, and then the analyses."""
    _write_summary(document, result, schema)
    _write_remarks(document, result)
    if has_tracing := _can_be_traced(result, schema):
        matrix = to_upright_mm(result, schema, result.life_size)
        caption = "The outlines are traced by software."
        layers = [(tracing_of(result, schema, matrix), INK)]
        document.tracings({"": layers}, result.life_size, caption, 7)
        document.set_y(document.page_break_trigger - 5)
        document.paragraph(_SIGNATURE, 7.5, QUIET)
    if rows := shown_rows(result, schema):
        if has_tracing:
            document.add_page()
        _write_analyses(document, rows)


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
    if is_unfit(result):
        about_film |= dict.fromkeys(("Scale", "Norms"), "not used")
    pairs = zip(patient_lines(result.patient_details).items(), about_film.items(), strict=True)
    document.details([[*left, *right] for left, right in pairs], (18, 68, 18, 76))


def _write_summary(document: Document, result: Result, schema: Schema) -> None:
    rows = [["Summary", "", "value and norm"]]
    for topic, sentences in summary_of(result, schema):
        for at, sentence in enumerate(sentences):
            basis = sentence.basis or "Its landmarks are not labelled."
            rows.append(["" if at else topic, sentence.text, basis])
    if below := range(1, len(rows)):
        styles = {(at, column): it for at in below for column, it in ((0, BOLD), (2, SMALL))}
        tight = dict(borders_layout="NONE", padding=(0.15, 1), v_align="TOP")
        document.grid(rows, (28, 68, 84), styles, has_header=True, **tight)
        document.ln(-2.5)
        if any(UNCHECKED in basis for *_, basis in rows):
            document.paragraph(ABOUT_UNCHECKED, 6.5, QUIET)
        document.ln(1)


def _write_remarks(document: Document, result: Result) -> None:
    document.warnings(list(map(in_a_report, result.warnings)))
    if lines := [line for line in map(str.strip, result.review_note.splitlines()) if line]:
        document.paragraph("Note: " + "\n".join(lines))


def _norms_line(result: Result, schema: Schema) -> str:
    norms = [norm for it in schema.measurements for norm in it.all_norms]
    if not any(norm.ages for norm in norms):
        return "as each row states" if norms else "none"
    if result.patient_details and result.patient_details.years is not None:
        return "by age where the source has it, as each row states"
    if any(norm.presumed for norm in norms):
        return "as each row states; the age is not given"
    return "only those for all ages, as the age is not given"


def _write_analyses(document: Document, rows: Sequence[AnalysisRow]) -> None:
    for analysis, group in groupby(rows, key=lambda row: row.analysis):
        own = list(group)
        if document.will_page_break(min(_ROW_HEIGHT * (len(own) + 4), 120)):
            document.add_page()
        unusual = (at for at, row in enumerate(own, 1) if row.grade in (Grade.SLIGHT, Grade.MARKED))
        styles = {(at, column): BOLD for at in unusual for column in (2, 5)}
        styles |= {(at, 1): SMALL for at in range(1, len(own) + 1)}
        styles |= {(at, 5): SMALL for at, row in enumerate(own, 1) if row.reason}
        table: list[Sequence[str | bytes]] = [[analysis, "", *_HEADER], *map(_cells, own)]
        document.grid(table, _WIDTHS, styles, has_header=True, text_align=_ALIGNMENTS)
        document.ln(-2)
        document.paragraph(_sources(own), 6.5, QUIET)
        document.ln(2)
    stand_ins = "; ".join(dict.fromkeys(row.stand_in for row in rows if row.stand_in))
    legend = f"{LEGEND} {stand_ins and f'Here: {stand_ins}.'} Bars are 90 % intervals."
    document.paragraph(legend, 6.5, QUIET)


def _cells(row: AnalysisRow) -> list[str | bytes]:
    known = row.name, row.marked_meaning, row.value, row.norm
    if row.deviation is None:
        return [*known, "", row.reason or row.reading]
    chart = _chart(row.deviation, row.deviation_interval or (row.deviation,) * 2)
    return [*known, number(row.deviation, "SD", "+"), row.reading, chart]


def _sources(rows: Sequence[AnalysisRow]) -> str:
    names: dict[str, list[str]] = {}
    for row in (it for it in rows if it.has_norm):
        names.setdefault(row.source, []).append(row.name)
    sources = [
        it if len(own) == len(rows) else f"{it} ({', '.join(own)})" for it, own in names.items()
    ]
    return f"Norms: {'; '.join(sources) or 'none'}."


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
        "Flagged and not checked": [it.name for it in result.landmarks if result.is_flagged(it)],
    }
    lines = [f"{label}: {', '.join(own) or 'none'}." for label, own in names.items()]
    document.paragraph(" ".join([f"Model: {result.model}.", *lines]), 7, QUIET)
    Image.fromarray(overlay).save(picture := io.BytesIO(), "JPEG", quality=85)
    height = min(document.page_break_trigger - document.y - 1, 190)
    document.image(
        picture, document.l_margin, document.y, document.epw, height, keep_aspect_ratio=True
    )
