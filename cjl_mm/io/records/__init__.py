"""A film's record: its parts, a person's edits, its file, and what earlier releases stored.

A record lies in ``io`` because it is one of the formats that ``read_labels`` reads. The folder
around the records, with everything that adds, renames or repairs them, is ``cjl_mm.results``.
"""
