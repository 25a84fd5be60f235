"""Finds item numbers that pandas has written as floats."""

import re

import pyarrow.compute as pc

from basketry.reading.context import Reading
from basketry.reading.guessing.proposal import Options
from basketry.reading.guessing.sample import Sample
from basketry.reading.tables.table import Table

_SEARCHED_TEXTS = 500
_WHOLE_NUMBER = re.compile(r"[0-9]+(?:[.,]0)?")


def float_options(table: Table, reading: Reading) -> Options:
    """pandas makes floats of the columns that short baskets leave blanks in. So it writes an item
    as `7` in the first columns, and as `7.0` in the others."""
    texts = table.texts[:_SEARCHED_TEXTS]
    has_floats = any(pc.ends_with(texts, ending).true_count for ending in (".0", ",0"))
    if not has_floats or reading.format != "text":
        return {}
    rows = table.sample().rows()
    # Titles have words, and the first row of numbers may be the header, which has no floats.
    numeric_rows = [row for row in rows if all(map(_WHOLE_NUMBER.fullmatch, row.values()))][1:]
    if 2 * len(numeric_rows) <= len(rows):
        return {}
    columns = list(Sample(numeric_rows).columns.values())
    integers = [column for column in columns if all(map(str.isdecimal, column.texts))]
    floats = [column for column in columns if not any(map(str.isdecimal, column.texts))]
    if integers and floats and integers + floats == columns and not floats[-1].is_full:
        return {"strip_decimals": True}
    return {}
