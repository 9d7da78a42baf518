"""The one reader of users' tables: patients, spacings, norms, splits and labels.

A kind of table declares its columns in a ``Layout``. ``read_table`` finds the sheet, the header,
the decimal mark and the dates' order, and gives rows. A faulty row can be skipped alone.
"""
