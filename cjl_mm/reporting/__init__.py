"""Overlays, PDF reports and tables, for people to read."""

from cjl_mm.reporting._evaluation import Evaluation, evaluate
from cjl_mm.reporting.comparison import PredictedMap, draw_comparison
from cjl_mm.reporting.csv_table import CsvTable
from cjl_mm.reporting.results_folder import FORMATS, ResultsFolder
from cjl_mm.reporting.table_formats import Table, markdown_table
from cjl_mm.reporting.tables import agreement_table, measurement_table, score_tables

__all__ = [
    "FORMATS",
    "CsvTable",
    "Evaluation",
    "PredictedMap",
    "ResultsFolder",
    "Table",
    "agreement_table",
    "draw_comparison",
    "evaluate",
    "markdown_table",
    "measurement_table",
    "score_tables",
]
