"""Finds the rows around the data: titles above it, and notes and totals below it."""

import re

import numpy as np
import pyarrow as pa

from basketry.data.values import parse_numbers
from basketry.reading.guessing.cell_types import NUMBERS, type_of
from basketry.reading.guessing.proposal import Fit, possible_if
from basketry.reading.guessing.roles import TOTAL
from basketry.reading.guessing.sample import SEVERAL_ROWS, Sample, most
from basketry.reading.tables.table import FIRST_ROWS, Row, Table

COMMENT_STARTS = ("# ", "% ", "// ")
# A comment, a code fence or a ruled line.
_DECORATION = re.compile(rf"(?:{'|'.join(COMMENT_STARTS)}).*|```\w*|[-=_+*~: ]{{3,}}")
_TITLE_WORDS = re.compile(
    r"\b(?:baskets?|transactions?|orders|purchases|sales|report|export|data(?:set)?|list|20\d\d)\b"
    r"|:$|: ",
    re.IGNORECASE,
)
_MAX_REMARK_CELLS = 2
_SIGNS_OF_A_CLEAR_REMARK = 2
# Where more rows than this are followed by a blank line, one more sets nothing apart.
_MAX_SHARE_OF_GAPS = 0.2
_MAX_FOOTER_ROWS = 5
# Fewer rows can add up to the next by chance.
_MIN_SUMMED_ROWS = 3


def find_titles(table: Table, rows: list[Row]) -> tuple[int, bool]:
    """How many of the first rows are clearly titles, and whether the next may be one too."""
    limit = min(FIRST_ROWS, len(rows) - 1)
    for at in range(limit):
        fit = _remark_fit(table, at, rows[at], Sample(rows[at + 1 :]))
        if fit is not Fit.CLEAR:
            return at, fit is Fit.POSSIBLE
    return limit, False


def count_footer_rows(table: Table) -> int:
    """How many of the last rows are totals or notes."""
    # A header and one row of data always stay.
    last_rows = table.take(slice(max(2, len(table) - _MAX_FOOTER_ROWS), None)).rows()
    for count, row in enumerate(reversed(last_rows)):
        if not _is_footer(table, len(table) - 1 - count, row):
            return count
    return len(last_rows)


def _is_footer(table: Table, at: int, row: Row) -> bool:
    words = [text for text in row.values() if type_of(text) not in NUMBERS]
    has_holes = len(row) <= max(row, default=-1)
    if not row or (len(words) != 1 and not has_holes):
        return False
    above = table.take(slice(1, at))
    body = Sample(above.sample().rows())
    if _is_marked_as_total(row, words, body) or _adds_up(row, words, above, body):
        return True
    return len(row) == 1 and _remark_fit(table, at, row, body) is Fit.CLEAR


def _is_marked_as_total(row: Row, words: list[str], body: Sample) -> bool:
    """Figures beside a word such as "Total", or beside a blank where other rows have an id."""
    if len(words) > 1:
        return False
    if words:
        label = row[min(row)]
        is_marked = bool(TOTAL.fullmatch(label)) and label not in body.counts
    else:
        ids = body.column(0)
        has_ids = ids.is_full and (ids.counts_up or ids.type in ("word", "code"))
        is_marked = has_ids and 0 not in row
    figures = [body.columns[at] for at in list(row)[len(words) :] if at in body.columns]
    return is_marked and any(column.type != "word" for column in figures)


def _adds_up(row: Row, words: list[str], above: Table, body: Sample) -> bool:
    """A total in any language: its figures are sums of their columns, and its words are new."""
    figures = [at for at in row if row[at] not in (*words, "0", "1")]
    # The row number 3 is also 0 + 1 + 2.
    figures = [at for at in figures if not body.column(at).counts_up]
    if not figures or len(above) < _MIN_SUMMED_ROWS or any(word in body.counts for word in words):
        return False
    sums = (_is_sum_of(row[at], above, at) for at in figures)
    if any(column.is_full and at not in row for at, column in body.columns.items()):
        return body.is_rectangular and any(sums)
    # A row that lacks nothing looks like data, so it needs a label and several sums.
    return row[min(row)] in words and len(figures) > 1 and all(sums)


def _is_sum_of(text: str, table: Table, column: int) -> bool:
    texts, positions = table.values(column)
    with_total = pa.concat_arrays([texts, pa.array([text], texts.type)])
    return any(
        abs(np.nansum(values[positions]) - values[-1]) < 0.005
        for values in parse_numbers(with_total)
    )


def _remark_fit(table: Table, at: int, row: Row, body: Sample) -> Fit:
    """Whether a row is a title or a note: a few words that the data lacks, with signs to match."""
    line = " ".join(row.values())
    if _DECORATION.fullmatch(line):
        return Fit.CLEAR
    if not row or type_of(row[min(row)]) != "word":
        return Fit.NONE
    if len(row) > _MAX_REMARK_CELLS and not _TITLE_WORDS.search(line):
        return Fit.NONE
    if any(text in body.counts for text in row.values()):
        return Fit.NONE
    signs = _signs_of_remark(table, at, row, body).count(True)
    # A row as wide as the table may be its header.
    if signs >= _SIGNS_OF_A_CLEAR_REMARK and len(row) != len(body.columns):
        return Fit.CLEAR
    return possible_if(signs)


def _signs_of_remark(table: Table, at: int, row: Row, body: Sample) -> list[bool]:
    line, below = " ".join(row.values()), body.column(min(row))
    is_one_cell, is_phrase = len(row) == 1, " " in line
    is_among_numbers = below.type in NUMBERS and len(below.distinct) > 2
    if is_among_numbers and len(body.rows) >= SEVERAL_ROWS:
        return [True] * _SIGNS_OF_A_CLEAR_REMARK
    signs = [is_one_cell and len(body.rows) > 2 and _is_spelt_unlike_items(line, body)]
    if is_phrase:
        stands_apart = _is_beside_blank_line(table, at)
        has_title_words = bool(_TITLE_WORDS.search(line))
        follows_a_title = 0 < at < len(body.rows)
        signs += [stands_apart, is_among_numbers, has_title_words]
        signs.append(has_title_words and follows_a_title)
        signs.append(is_one_cell and (stands_apart or is_among_numbers or body.is_rectangular))
    return signs


def _is_spelt_unlike_items(line: str, body: Sample) -> bool:
    """Much wordier than any cell, or with a capital where cells have none."""
    most_spaces = max((text.count(" ") for text in body.counts), default=0)
    if line.count(" ") > most_spaces + 1:
        return True
    words = (text for text in body.counts if type_of(text) == "word")
    return line[:2].istitle() and most(word.islower() for word in words)


def _is_beside_blank_line(table: Table, at: int) -> bool:
    start = max(0, at - FIRST_ROWS)
    is_gap_after = np.diff(table.row_numbers(slice(start, at + FIRST_ROWS))) > 1
    gap_before = max(0, at - start - 1)
    are_gaps_rare = is_gap_after.sum() < 2 + _MAX_SHARE_OF_GAPS * len(is_gap_after)
    return bool(are_gaps_rare and is_gap_after[gap_before : gap_before + 2].any())
