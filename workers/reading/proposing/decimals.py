"""Proposing that whole numbers were written as floats."""

import re

import pyarrow.compute as pc

from workers.reading.proposing.sample import Options, Sample
from workers.reading.table import Table

_FIRST_TEXTS = 500
_WHOLE = re.compile(r"[0-9]+(\.0)?")


def decimals(table: Table) -> Options:
    """pandas makes floats of the columns that short baskets leave blanks in, and so writes an item
    as `7` in the first columns and as `7.0` in the others."""
    if not pc.ends_with(table.texts[:_FIRST_TEXTS], ".0").true_count or len(table) < 3:
        return {}
    body = Sample(table.take(slice(1, None)).sample().rows())
    if not body.counts or not all(map(_WHOLE.fullmatch, body.counts)):
        return {}
    forms = [{"." in text for text in texts} for texts in body.columns.values()]
    plain = forms.count({False})
    is_so = 0 < plain < len(forms) and forms[plain:] == [{True}] * (len(forms) - plain)
    return {"strip_decimals": True} if is_so and not body.is_full(max(body.columns)) else {}
