"""Finds the header: a row of names that are numbered, known, or unlike the cells below them."""

import re
from typing import NamedTuple

from basketry.reading.context import Reading
from basketry.reading.guessing.cell_types import is_missing, share_a_stem, type_of
from basketry.reading.guessing.frames.numbers import has_pandas_index, is_pandas_header
from basketry.reading.guessing.proposal import Fit, Options, clear_if, possible_if
from basketry.reading.guessing.roles import PLURAL, is_known, numbered_columns, role_of
from basketry.reading.guessing.sample import SEVERAL_ROWS, Sample, ValueFacts, most
from basketry.reading.layouts.trimming import copies_of
from basketry.reading.tables.table import FIRST_ROWS, Row, Table, count_texts

# What may stand below a column's name: a ruled line, or a unit such as `[kg]`.
_UNIT = re.compile(r"[-=_+: ]+|[\[(](?:[a-z]{1,3}|[$€£%#-]|EUR|USD|GBP)[\])]")
_MIN_DISTINCT_NAMES = 0.75
# With this many known names, a row may be a header even if the rows below are wider.
_MANY_KNOWN_NAMES = 3
# How many cells must be unlike their columns for each that is like its column.
_MIN_UNLIKE_PER_ALIKE = 3
# The first row this far down that spans the table ends the search.
_MAX_ROWS_ABOVE_HEADER = 3
# A row of texts found nowhere else is suspicious if its chance as data is below this.
_MAX_CHANCE_AS_RECORD = 0.05
_MAX_CHANCE_AS_BASKET = 0.0005
_MIN_DISTINCT_ROWS = 3


class _Candidate(NamedTuple):
    """Of equal fits the wider wins, then the later, since `Report,Sales` may top a header."""

    fit: Fit
    width: int
    at: int


class _Contrast(NamedTuple):
    """How many of a row's cells are unlike the flags, numbers or codes below, and how many like."""

    unlike: int
    alike: int


def find_header(rows: list[Row], first: int, reading: Reading) -> tuple[Fit, int]:
    """The row from `first` on that is likeliest to be the header, and how well it fits."""
    sent = reading.options
    stop = min(len(rows), FIRST_ROWS) if sent.title_rows is None else first + 1
    named = {_fold(name) for name in sent.column_names if not name.lstrip("#").isdigit()}
    for at in range(first, stop) if named else ():
        if named <= set(map(_fold, rows[at].values())):
            return Fit.CLEAR, at
    fit, _, at = _best_candidate(rows, range(first, stop), reading)
    if not sent.header and sent.layout in ("auto", "baskets"):
        return fit, at

    # The options imply a header, so any row of new words will do.
    counts = count_texts(rows)
    if all(type_of(text) == "word" and counts[text] == 1 for text in rows[at].values()):
        fit = max(fit, Fit.POSSIBLE)
    if sent.header:
        # With no such row, the last title is the header.
        is_last_title = fit is Fit.NONE and at > (sent.title_rows or 0)
        return Fit.CLEAR, at - 1 if is_last_title else at
    return Fit.CLEAR if fit and sent.layout != "long" else fit, at


def header_options(table: Table, rows: list[Row], at: int) -> Options:
    """The options that read a table whose header is `rows[at]`."""
    header, below = rows[at], rows[at + 1 :]
    copies = copies_of(table.take(slice(at, at + 1)), table.take(slice(at + 1, None)))
    # Where each cell repeats its column's name, a full row is data and no copy.
    cells_are_names = len(header) > 1 and most(
        row.items() <= header.items() for row in below[1:SEVERAL_ROWS]
    )
    is_narrow = any(len(row) > len(header) for row in below)
    return {
        "header": True,
        "title_rows": at,
        "subheader_rows": 1 if below and _is_subheader(below[0], below[1:]) else 0,
        "repeated_headers": bool(copies.any()) and not cells_are_names,
        "row_names": is_narrow and _lacks_first_name(header, Sample(below)),
    }


def _fold(name: str) -> str:
    return "".join(name.casefold().split())


def _is_subheader(row: Row, below: list[Row]) -> bool:
    """A row of units, or of the columns' types."""
    if most(map(_UNIT.fullmatch, row.values())):
        return True
    may_be_types = len(below) > 2 and len(row) > 1 and all(map(str.isalpha, row.values()))
    return may_be_types and _contrast(row, Sample(below)).unlike == len(row)


def _best_candidate(rows: list[Row], searched: range, reading: Reading) -> _Candidate:
    first, counts = searched.start, count_texts(rows)
    best, widest = _Candidate(Fit.NONE, 0, first), 1
    for at in searched:
        row = rows[at]
        if len(row) >= widest:
            widest = len(row)
            # Files that were joined repeat their header.
            body = Sample([other for other in rows[at + 1 :] if other != row])
            fit = _header_fit(row, body)
            # Weak evidence counts only at the top or below a title, and for a row that occurs once.
            is_at_top = at == first or len(rows[at - 1]) == 1
            occurs_once = row not in rows[at + 1 :]
            if fit is Fit.CLEAR or (
                fit and is_at_top and occurs_once and "json" not in reading.format
            ):
                best = max(best, _Candidate(fit, len(row), at))
            spans_table = len(row) >= len(body.columns)
            if spans_table and (best.fit or at >= first + _MAX_ROWS_ABOVE_HEADER):
                break
        # A row of texts that all recur is data.
        if all(counts[text] > 1 for text in row.values()):
            break
    return best


def _lacks_first_name(row: Row, body: Sample) -> bool:
    """R writes no cell above its row names, and pandas' blank one is lost among spaces."""
    if 0 not in row or len(body.columns) != len(row) + 1:
        return False
    first, last = body.column(0), body.column(len(row))
    if has_pandas_index(body):
        is_table = body.is_rectangular and not _names_items(row[max(row)])
        if is_table or is_pandas_header(row):
            return True
    are_flags = last.type == "flag" and body.rows_with_repeats > 0
    return body.is_rectangular and are_flags and first.type != "flag"


def _names_items(name: str) -> bool:
    return bool(PLURAL.search(name))


def _header_fit(row: Row, body: Sample) -> Fit:
    if _lacks_first_name(row, body):
        row = {at + 1: name for at, name in row.items()}
    names = list(row.values())
    known = [name for name in names if is_known(name) and not any(map(str.isdigit, name))]
    last_position = max(row)
    spans_table = most(max(other, default=0) <= last_position for other in body.rows)
    # As `id,items` does, above rows of any length.
    heads_items = known == names and (_names_items(names[-1]) or role_of(names[-1]) == "item")
    if not (spans_table or heads_items or len(known) >= _MANY_KNOWN_NAMES):
        return Fit.NONE
    if len(set(names)) < _MIN_DISTINCT_NAMES * len(names):
        return Fit.NONE
    if fit := _fit_of_numbered_names(row, body):
        return fit

    unlike, alike = _contrast(row, body)
    # Rows with repeats are no baskets, so a plain majority is enough above them.
    if unlike > alike * (1 if body.rows_with_repeats else _MIN_UNLIKE_PER_ALIKE):
        return Fit.CLEAR
    if heads_items or (len(names) > 1 and 2 * len(known) >= len(names)):
        new_names = [name for name in names if name not in body.counts]
        if not alike and most(name in new_names for name in names):
            heads_records = spans_table and body.looks_like_records
            return clear_if(heads_records or (heads_items and _clearly_heads_items(names, body)))
        if not body.shares_vocabulary or (known == names and 2 * len(new_names) > len(names)):
            return Fit.POSSIBLE
    return possible_if(_is_odd_as_data(row, body, _Contrast(unlike, alike)))


def _fit_of_numbered_names(row: Row, body: Sample) -> Fit:
    """`Item 1,Item 2` is a header, unless the cells below are spelt like that too."""
    numbered = numbered_columns(row)
    if not numbered:
        return Fit.NONE
    first_name = row[min(numbered)]
    # pandas' `0,1,2` may stand beside its unnamed index, which holds numbers too.
    below = body.counts if 0 in row else body.without_columns([0]).counts
    if not below or share_a_stem([first_name], below):
        return Fit.NONE
    return clear_if(first_name not in ("1", "2"))


def _clearly_heads_items(names: list[str], body: Sample) -> bool:
    """Words for columns prove little above baskets, and nothing if items are such words too."""
    if any(is_known(text) for text in body.counts if text.isalpha()):
        return False
    return len(body.columns) == 1 or _names_items(names[-1])


def _is_odd_as_data(row: Row, body: Sample, contrast: _Contrast) -> bool:
    """Whether a row of unknown names is unlike the others enough to ask about it."""
    distinct_rows = {tuple(other.values()) for other in body.rows}
    if len(row) < max(2, len(body.columns)) or len(distinct_rows) < _MIN_DISTINCT_ROWS:
        return False
    if contrast.unlike:
        return True
    cells_are_names = all(other.items() <= row.items() for other in body.rows)
    if cells_are_names and not body.is_left_aligned:
        return True
    if contrast.alike or any(name in body.counts for name in row.values()):
        return False
    # The share of cells whose text occurs once estimates the chance that a cell is new.
    chance_of_new = (list(body.counts.values()).count(1) + 1) / (body.counts.total() + 2)
    limit = _MAX_CHANCE_AS_RECORD if body.looks_like_records else _MAX_CHANCE_AS_BASKET
    return chance_of_new ** len(row) < limit


def _contrast(row: Row, body: Sample) -> _Contrast:
    words, flags = _texts_of_type(body, "word"), _texts_of_type(body, "flag")
    # Beside an index, a number may occur below without being a flag.
    like_flags = flags if flags and body.rows_with_repeats else body.counts
    unlike = alike = 0
    for at, text in row.items():
        column = body.column(at)
        # Above words, a name looks like any other cell.
        if is_missing(text) or not column.texts or not column.distinct.isdisjoint(words):
            continue
        if column.type == "flag":
            is_alike = text in like_flags
        else:
            is_alike = type_of(text) == column.type or type_of(text) not in ("word", "code")
        if is_alike:
            alike += 1
        elif _has_telling_type(column, body, has_words=bool(words)):
            unlike += 1
    return _Contrast(unlike, alike)


def _texts_of_type(body: Sample, wanted: str) -> set[str]:
    return {text for each in body.columns.values() if each.type == wanted for text in each.distinct}


def _has_telling_type(column: ValueFacts, body: Sample, *, has_words: bool) -> bool:
    """Whether a word above this column is likelier its name than one more item."""
    if column.type == "flag" and (body.rows_with_repeats or not body.is_left_aligned):
        return True
    # Single letters may be flags by chance.
    are_letters = all(len(text) == 1 and not text.isdigit() for text in column.distinct)
    if are_letters or len(column.distinct) == 1:
        return False
    # Baskets of codes may start with a basket of words.
    return column.type != "code" or has_words or not body.shares_vocabulary
