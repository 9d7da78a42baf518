"""A film's record: its parts, a person's edits, its file, and what earlier releases stored.

A record lies in ``io`` because two layers below ``results`` need it: ``read_labels`` reads it as
labels, and ``findings`` computes with it. What adds, renames or repairs records is in ``results``.
"""
