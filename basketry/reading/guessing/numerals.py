"""Proposing that numbers which look like items are counts, a header, or items written as floats."""

import re
from collections import Counter

import pyarrow.compute as pc

from basketry.reading.context import Reading
from basketry.reading.guessing.sample import MANY_ROWS, Fit, Options, Sample
from basketry.reading.tables.codes import BLANK
from basketry.reading.tables.table import Row, Table

# Of transactions, of items and of all their cells.
_MOST_COUNTS = 3
_COUNT = re.compile("[0-9]{1,10}")
_FIRST_TEXTS = 500
_WHOLE = re.compile(r"[0-9]+(?:[.,]0)?")


def counting_rows(table: Table) -> tuple[Fit, int]:
    """The first rows, if they are a few numbers that count the baskets below, or their items."""
    best, stated = (Fit.NONE, 0), list[str]()
    if table.stops[0] - table.starts[0] > _MOST_COUNTS + 1:
        return best
    for count, row in enumerate(table.take(slice(_MOST_COUNTS)).rows(), 1):
        stated += row.values()
        if 0 not in row or len(stated) > _MOST_COUNTS or not all(map(_COUNT.fullmatch, stated)):
            break
        if fit := _counts_fit(list(map(int, stated)), table.take(slice(count, None))):
            best = fit, count
            if str(len(table) - count) in stated:
                break
    return best


def _counts_fit(numbers: list[int], body: Table) -> Fit:
    """The fewer the baskets, the likelier it is that an item's number is their count by chance."""
    baskets, unused = len(body), range(len(numbers) + 1)
    may_count_items = any(len(body.texts) - 1 - number in unused for number in numbers)
    if baskets < 3 or not (baskets in numbers or may_count_items):
        return Fit.NONE
    texts, _ = body.distinct(body.filled()[2])
    items = len(texts) - 1
    counts_both = Counter([baskets, items]) <= Counter(numbers)
    is_item = {n: pc.index(texts, str(n)).as_py() > 0 for n in (baskets, items + 1)}
    # Few baskets, or one lone item, can be their own count by chance.
    if is_item[baskets] and (numbers == [baskets] or baskets < MANY_ROWS):
        return Fit.NONE
    # Above nothing but 0 and 1, numbers name the columns.
    if baskets in numbers and baskets >= MANY_ROWS and (items > 2 or len(numbers) == 1):
        is_narrow = len(numbers) < body.width() or len(numbers) == 1
        return Fit.CLEAR if counts_both or (is_narrow and not is_item[baskets]) else Fit.POSSIBLE
    counts_items = numbers == [items] and items >= MANY_ROWS and not is_item[items + 1]
    return Fit(counts_both or counts_items or numbers == [baskets])


def positions_fit(table: Table, rows: list[Row], at: int) -> Fit:
    """pandas heads unnamed columns `0,1,2`, which above numbers could also be a basket."""
    row = rows[at]
    if len(rows) < at + 3 or list(row.values()) != list(map(str, range(max(2, len(row))))):
        return Fit.NONE
    # It fills every row out to the header's width, and writes no name above its index.
    sample = table.take(slice(at, None)).sample()
    widths, is_padded = sample.widths, sample.cells[sample.stops - 1] <= BLANK
    # An editor may have cut the padding off. Then only a long count is unlikely as a basket.
    is_long = len(row) > 5 and len(rows) > 10 and row not in rows[at + 1 :]
    if widths.max() > widths[0] or not (is_long or all(is_padded | (widths == widths[0]))):
        return Fit.NONE
    return Fit.POSSIBLE if 0 in row else Fit.CLEAR


def decimals(table: Table, reading: Reading) -> Options:
    """pandas makes floats of the columns that short baskets leave blanks in, and so writes an item
    as `7` in the first columns and as `7.0` in the others."""
    first_texts = table.texts[:_FIRST_TEXTS]
    has_floats = any(pc.ends_with(first_texts, ending).true_count for ending in (".0", ",0"))
    if not has_floats or reading.format != "text":
        return {}
    rows = table.sample().rows()
    # Titles have words, and the header has no floats.
    numeric = [row for row in rows if all(map(_WHOLE.fullmatch, row.values()))][1:]
    if 2 * len(numeric) <= len(rows):
        return {}
    body = Sample(numeric)
    forms = [{not text.isdecimal() for text in texts} for texts in body.columns.values()]
    plain = forms.count({False})
    is_so = 0 < plain < len(forms) and forms[plain:] == [{True}] * (len(forms) - plain)
    return {"strip_decimals": True} if is_so and not body.is_full(max(body.columns)) else {}
