"""Overlays, PDF reports and tables, for people to read."""

from cjl_mm.reporting._analysis_rows import LEGEND, AnalysisRow, analysis_rows
from cjl_mm.reporting._before_and_after import change_table, write_comparison
from cjl_mm.reporting._bland_altman import write_bland_altman
from cjl_mm.reporting._drawing import planes_of
from cjl_mm.reporting._evaluation import Evaluation, evaluate
from cjl_mm.reporting.comparison import PredictedMap, draw_comparison
from cjl_mm.reporting.csv_table import CsvTable
from cjl_mm.reporting.outputs import FORMATS, Outputs
from cjl_mm.reporting.reports import report_labels
from cjl_mm.reporting.study_tables import SHEET
from cjl_mm.reporting.table_formats import Table, markdown_table
from cjl_mm.reporting.tables import agreement_table, measurement_table, score_tables

__all__ = [
    "FORMATS",
    "LEGEND",
    "SHEET",
    "AnalysisRow",
    "CsvTable",
    "Evaluation",
    "Outputs",
    "PredictedMap",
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
