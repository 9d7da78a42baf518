"""The results folder, in which each film has one record: identity, edits and migration."""

from cjl_mm.results.edits import ConflictError, EditError, edited, patient_fields, placement
from cjl_mm.results.folder import ResultsFolder
from cjl_mm.results.layout import distinct_names

__all__ = [
    "ConflictError",
    "EditError",
    "ResultsFolder",
    "distinct_names",
    "edited",
    "patient_fields",
    "placement",
]
