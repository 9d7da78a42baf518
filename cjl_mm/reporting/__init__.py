"""Overlays, PDF reports and tables, for people to read."""

from cjl_mm.reporting.analysis_rows import LEGEND, AnalysisRow, analysis_rows, measurement_table
from cjl_mm.reporting.before_and_after import write_comparison
from cjl_mm.reporting.changes import change_table
from cjl_mm.reporting.evaluation import Evaluation, evaluate, write_bland_altman
from cjl_mm.reporting.outputs import FORMATS, Outputs
from cjl_mm.reporting.overlay import PredictedMap, draw_comparison
from cjl_mm.reporting.reports import report_labels
from cjl_mm.reporting.study_tables import SHEET
from cjl_mm.reporting.tables import (
    CsvTable,
    Table,
    agreement_table,
    markdown_table,
    score_tables,
)
from cjl_mm.reporting.tracing import planes_of
from cjl_mm.results.request import ReportOptions

__all__ = [
    "FORMATS",
    "LEGEND",
    "SHEET",
    "AnalysisRow",
    "CsvTable",
    "Evaluation",
    "Outputs",
    "PredictedMap",
    "ReportOptions",
    "Table",
    "agreement_table",
    "analysis_rows",
    "change_table",
    "draw_comparison",
    "evaluate",
    "markdown_table",
    "measurement_table",
    "planes_of",
    "report_labels",
    "score_tables",
    "write_bland_altman",
    "write_comparison",
]
