"""The results folder, in which each film has one record, and what a call asks of it.

Only this package changes a folder's records. The record itself and its file are in ``io.records``.
"""

from cjl_mm.results.folder import ResultsFolder
from cjl_mm.results.layout import distinct_names

__all__ = ["ResultsFolder", "distinct_names"]
