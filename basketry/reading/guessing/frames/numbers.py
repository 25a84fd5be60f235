"""Finds first rows of numbers that look like a basket but are counts, or pandas' header."""

import re
from collections import Counter

import pyarrow.compute as pc

from basketry.reading.context import Reading
from basketry.reading.guessing.proposal import Fit, clear_if, possible_if
from basketry.reading.guessing.sample import FEW_ROWS, MANY_ROWS, SEVERAL_ROWS, Sample
from basketry.reading.tables.codes import BLANK
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import Row

# A file may state the numbers of its baskets, of its items and of all its cells.
_MAX_COUNTS = 3
_COUNT = re.compile("[0-9]{1,10}")
_MIN_COUNTED_BASKETS = 3
# With fewer baskets, an item's number is too often their count by chance to ask about it.
_MIN_BASKETS_IF_COUNT_IS_ITEM = 5
# A first basket is seldom as long a run as `0,1,2,3,4,5`.
_LONG_RUN = 6


def find_count_rows(table: RowTable) -> tuple[Fit, int]:
    """How well the first rows fit as counts of the baskets or items below, and how many do."""
    best = Fit.NONE, 0
    if table.stops[0] - table.starts[0] > _MAX_COUNTS + 1:
        return best
    stated: list[str] = []
    for count, row in enumerate(table.take(slice(_MAX_COUNTS)).rows(), 1):
        stated += row.values()
        if 0 not in row or len(stated) > _MAX_COUNTS or not all(map(_COUNT.fullmatch, stated)):
            break
        body = table.take(slice(count, None))
        if fit := _counts_fit(list(map(int, stated)), body):
            best = fit, count
            if str(len(body)) in stated:
                break
    return best


def _counts_fit(numbers: list[int], body: RowTable) -> Fit:
    baskets = len(body)
    # The table's texts are the blank, the items, and perhaps these numbers.
    may_count_items = any(0 <= len(body.texts) - 1 - number <= len(numbers) for number in numbers)
    if baskets < _MIN_COUNTED_BASKETS or not (baskets in numbers or may_count_items):
        return Fit.NONE
    texts, _ = body.distinct(body.filled()[2])
    items = len(texts) - 1

    def is_item(number: int) -> bool:
        return bool(pc.index(texts, str(number)).as_py() > 0)

    if baskets not in numbers:
        return possible_if(numbers == [items] and items >= MANY_ROWS and not is_item(items + 1))
    is_alone, counts_both = len(numbers) == 1, Counter([baskets, items]) <= Counter(numbers)
    if is_item(baskets) and baskets < _MIN_BASKETS_IF_COUNT_IS_ITEM:
        return Fit.NONE
    # Above nothing but 0 and 1, several numbers name the columns.
    may_be_header = items <= 2 and not is_alone
    if baskets < MANY_ROWS or may_be_header:
        return possible_if(counts_both or is_alone)
    is_narrow = is_alone or len(numbers) < body.width()
    return clear_if(counts_both or (is_narrow and not is_item(baskets)))


def is_pandas_header(row: Row) -> bool:
    """pandas heads unnamed columns `0,1,2`."""
    return len(row) > 1 and list(row.values()) == list(map(str, range(len(row))))


def may_start_with_pandas_header(table: RowTable) -> bool:
    """For a file of nothing but numbers and spaces, where items too are often numbered from 0.
    pandas' header is as wide as the widest basket, and one less than that beside an index."""
    first = table.take(slice(1)).rows()[0]
    if not is_pandas_header(first) or len(table) <= FEW_ROWS:
        return False
    body = table.take(slice(1, None))
    sample = Sample(body.sample().rows())
    # Between spaces there are no blanks, so a row's length is its width.
    narrowest, widest = int(body.lengths.min()), int(body.lengths.max())
    if has_pandas_index(sample):
        return widest == len(first) + 1
    is_a_basket_too = any(set(row.values()) == set(first.values()) for row in sample.rows)
    return narrowest < widest == len(first) and not is_a_basket_too


def has_pandas_index(sample: Sample) -> bool:
    return sample.column(0).counts_up and sample.column(0).texts[0] == "0"


def pandas_header_fit(table: RowTable, rows: list[Row], at: int, reading: Reading) -> Fit:
    """Above numbers, pandas' header could also be a basket. The rows' widths tell them apart."""
    row, below = rows[at], rows[at + 1 :]
    if len(below) < 2 or not is_pandas_header(row):
        return Fit.NONE
    sample = table.take(slice(at + 1, None)).sample()
    width, widest = max(row) + 1, sample.widths.max()
    # Between spaces, the blank above the index and the padding of short rows cannot be seen.
    is_spaced = reading.read_as.delimiter == " "
    if is_spaced and has_pandas_index(Sample(below)) and table.width() == width + 1:
        return clear_if(len(below) >= FEW_ROWS)
    if widest > width:
        return Fit.NONE
    is_padded = (sample.cells[sample.stops - 1] <= BLANK) | (sample.widths == width)
    if is_padded.all():
        return clear_if(0 not in row)
    is_long_run = len(row) >= _LONG_RUN and len(rows) > SEVERAL_ROWS and row not in below
    if is_long_run or (is_spaced and table.take(slice(at + 1, None)).width() == width):
        return clear_if(0 not in row)
    return Fit.NONE
