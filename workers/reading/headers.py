"""Finding a table's header, and dropping what surrounds its data: titles, totals and notes."""

import re
from collections import Counter
from dataclasses import replace
from math import prod

import numpy as np

from app.domain.errors import UnreadableFileError
from app.domain.reading import ReadOptions
from workers.reading.columns import folded
from workers.reading.context import Reading
from workers.reading.doubts import AS_ATTRIBUTES, AS_BASKETS, ambiguous
from workers.reading.roles import PLURAL, TOTAL, is_known, role_of
from workers.reading.sample import Row, Sample, most, stem
from workers.reading.table import Table
from workers.reading.values import is_flag, kind_of

_MOST_TITLES = 30
_MOST_FOOTERS = 5
_SERIES_STEM = re.compile(r"(?i)(?:v|x|c|col|column|var|field|spalte|unnamed:)?[ _.]?0")
# How strongly a row is shown to be the header.
_NONE, _UNUSUAL, _UNLIKE_ITS_COLUMNS, _KNOWN_NAMES, _NAMED_IN_OPTIONS = range(5)


def take_header(table: Table, sample: Sample, reading: Reading) -> Table:
    """The rows below the header, with its names; or all the data, if there is no header."""
    header = None if reading.options.header is False else _find_header(table, sample, reading)
    reading.found["header"] = header is not None
    titles = _count_titles(table, sample) if header is None else header
    reading.report("title_rows", table.numbers[:titles])
    if header is None:
        return replace(table.take(slice(titles, None)), header=())
    row = sample.rows[header]
    names = [row.get(column, "") for column in range(max(row, default=0) + 1)]
    body = replace(table.take(slice(header + 1, None)), header=names)
    if len(body):
        body = _without_copies(body, table.take(slice(header, header + 1)), row, reading)
    if not len(body):
        raise UnreadableFileError(
            "The file has a header and no rows below it. If that row is data, send header=false."
        )
    return _without_footers(body, reading)


def numbered_columns(row: Row) -> list[int]:
    """The columns named like `Item 1`, `Item 2` and so on."""
    common, _ = Counter(map(stem, row.values())).most_common(1)[0]
    if common.count("0") != 1 or not (_SERIES_STEM.fullmatch(common) or role_of(common) == "item"):
        return []
    columns = [column for column, name in row.items() if stem(name) == common]
    numbers = [int(re.sub(r"\D", "", row[column])[:9]) for column in columns]
    counts_up = numbers[0] <= 2 and numbers == list(range(numbers[0], numbers[0] + len(numbers)))
    return columns if counts_up and len(columns) > 1 else []


def _find_header(table: Table, sample: Sample, reading: Reading) -> int | None:
    options = reading.options
    best, evidence = 0, (_NONE, 0)
    for at, row in enumerate(sample.rows[:_MOST_TITLES]):
        # Data ends the search. Later rows win ties, as `Report,Sales` may stand above a header.
        found = (_evidence(row, sample, at, options), len(row))
        if found[0] and found >= evidence and (found[0] > _UNUSUAL or not evidence[0]):
            best, evidence = at, found
        elif evidence[0] >= _KNOWN_NAMES or _is_data(row, sample):
            break
    if evidence[0] > _UNUSUAL:
        return best
    if not evidence[0]:
        wanted = options.header or (
            _expects_names(options) and not _is_data(sample.rows[0], sample)
        )
        return _first_wide_row(sample) if wanted else None
    if options.header or options.layout not in ("auto", "baskets"):
        return best
    if reading.format in ("json", "jsonl"):
        return None
    raise ambiguous(
        f"Row {table.numbers[best]} may be a header or a basket",
        {
            **AS_ATTRIBUTES,
            "if it is a header above baskets": {"layout": "baskets", "header": True},
            "if each row is one item of a transaction": {
                "transaction_column": "COLUMN",
                "item_column": "COLUMN",
            },
            **AS_BASKETS,
        },
        list(sample.rows[best].values()),
    )


def _expects_names(options: ReadOptions) -> bool:
    return options.layout in ("onehot", "attributes")


def _is_data(row: Row, sample: Sample) -> bool:
    return all(sample.counts[text] > 1 for text in row.values())


def _first_wide_row(sample: Sample) -> int:
    """Only a table that is rectangular below them shows its titles by their width."""
    below = Sample(sample.rows[len(sample.rows) // 2 :])
    narrow = (below.is_rectangular and 2 * len(row) <= len(below.columns) for row in sample.rows)
    return next((at for at, title in enumerate(narrow) if not title), 0)


def _evidence(row: Row, sample: Sample, at: int, options: ReadOptions) -> int:
    if not row:
        return _NONE
    named = {folded(name) for name in options.column_names if not name.lstrip("#").isdigit()}
    if named and named <= set(map(folded, row.values())):
        return _NAMED_IN_OPTIONS
    body = Sample([other for other in sample.rows[at + 1 :] if other != row])
    new = [text for text in row.values() if text not in body.counts]
    covers = most(max(other, default=0) <= max(row) for other in body.rows)
    if not most(text in new for text in row.values()):
        return _UNUSUAL if covers and _heads_familiar_cells(row, body) else _NONE
    known = [text for text in new if is_known(text) and kind_of(text) == "word"]
    if len(known) == len(row) and _names_baskets(row, body):
        return _KNOWN_NAMES
    if len(row) > 1 and 2 * len(known) >= len(row) and _has_only_names(row):
        # Rows that are wider than such a header are refused later.
        if covers or len(known) > 2:
            return _KNOWN_NAMES
    if not covers or 2 * len(row) <= max(row):
        return _NONE
    stems = set(map(stem, body.counts))
    if (series := numbered_columns(row)) and _is_new_series(row, series, body, stems):
        return _KNOWN_NAMES
    if _heads_flags(row, body) or (_has_only_names(row) and _heads_other_kinds(row, body, stems)):
        return _UNLIKE_ITS_COLUMNS
    return _UNUSUAL if _has_only_names(row) and _is_unusual(row, body) else _NONE


def _has_only_names(row: Row) -> bool:
    return most(kind_of(text) in ("word", "code") for text in row.values())


def _names_baskets(row: Row, body: Sample) -> bool:
    """`items` or `id,items`, above rows of any length."""
    *others, last = row.values()
    is_list = bool(PLURAL.search(last)) or role_of(last) == "item"
    return (is_list or (not others and role_of(last) == "transaction")) and (
        bool(others) or not any(map(is_known, body.rows[0].values() if body.rows else ()))
    )


def _is_new_series(row: Row, series: list[int], body: Sample, stems: set[str]) -> bool:
    if stem(row[series[0]]) != "0":
        return stem(row[series[0]]) not in stems
    # pandas numbers its columns from 0.
    return row[series[0]] == "0" and body.kind(series[0]) in ("word", "code")


def _heads_flags(row: Row, body: Sample) -> bool:
    filled = [column for column in row if column in body.columns]
    flags = [column for column in filled if body.kind(column) == "flag"]
    return len(flags) >= max(2, len(filled) - 1) and not all(map(is_flag, row.values()))


def _heads_other_kinds(row: Row, body: Sample, stems: set[str]) -> bool:
    kinds = {column: body.kind(column) for column in body.columns}
    plain = ("word", "code") if set(kinds.values()) == {"code"} else ("word",)
    return (
        len(body.rows) > 1
        and any(
            kind not in plain
            and len(body.columns[column]) > 1
            and (column not in row or stem(row[column]) not in stems)
            and (kind != "flag" or len(set(body.columns[column])) > 1)
            for column, kind in kinds.items()
        )
        and not any(
            kind_of(row[column]) == kind != "word" and stem(row[column]) in stems
            for column, kind in kinds.items()
            if column in row
        )
    )


def _is_unusual(row: Row, body: Sample) -> bool:
    """Whether a row of data is unlikely to be new in every cell, going by the other rows."""
    if len({tuple(other.values()) for other in body.rows}) < 3 or len(row) < 2:
        return False
    chance = prod(
        (sum(body.counts[text] == 1 for text in texts) + 1) / (len(texts) + 2)
        for texts in body.columns.values()
    )
    return chance < (0.05 if body.is_rectangular and not body.shares_values else 0.001)


def _heads_familiar_cells(row: Row, body: Sample) -> bool:
    """Two headers look like data: pandas' 0, 1, 2, and names that their own columns repeat."""
    if len(row) > 5 and list(row.values()) == [str(number) for number in range(len(row))]:
        return len(body.rows) > 10 and most(len(other) < len(row) for other in body.rows)
    copies = all(row.get(column) == text for other in body.rows for column, text in other.items())
    return copies and not body.is_packed


def _count_titles(table: Table, sample: Sample) -> int:
    """Without a header, a title is a comment, or a sentence that a blank row sets apart."""
    numbers = table.numbers[:_MOST_TITLES].tolist()
    titles = 0
    for at, row in enumerate(sample.rows[: len(numbers) - 1]):
        line = " ".join(row.values())
        if len(row) > 3 and not line.startswith("# "):
            break
        if _is_data(row, sample) or not (" " in row[min(row)] or line.startswith("# ")):
            break
        set_apart = numbers[at + 1] > numbers[at] + 1 and numbers[-1] - numbers[at + 1] < 1.2 * (
            len(numbers) - at - 1
        )
        if line.startswith("# ") or (set_apart and (len(line.split()) > 2 or ":" in line)):
            titles = at + 1
    return titles


def _without_copies(body: Table, header: Table, row: Row, reading: Reading) -> Table:
    """Files joined end to end repeat their header."""
    if not row or all(
        len(set(other.values()) - set(row.values())) == 0 for other in body.take(slice(20)).rows()
    ):
        return body
    rows = np.flatnonzero(body.column(min(row)) == header.column(min(row)))
    for column in list(row)[1:8]:
        rows = rows[body.take(rows).column(column) == header.column(column)]
    copies = np.zeros(len(body), np.bool_)
    copies[rows] = True
    return reading.drop(body, copies, "repeated_headers")


def _without_footers(body: Table, reading: Reading) -> Table:
    """Drops all from a totals row on, or lone cells that a blank row sets apart at the end."""
    first = max(1, len(body) - _MOST_FOOTERS)
    rows = body.take(slice(first, None)).rows()
    for at, row in enumerate(rows, first):
        rest = rows[at - first + 1 :]
        if not row or any(len(other) > 1 and not _is_total(other) for other in rest):
            continue
        column = min(row)
        is_note = (
            len(row) == 1 and body.numbers[at] > body.numbers[at - 1] + 1 and " " in row[column]
        )
        if is_note or _is_total(row):
            codes = body.column(column)
            if (codes == codes[at]).sum() == 1:
                reading.report("footer_rows", body.numbers[at:])
                return body.take(slice(at))
    return body


def _is_total(row: Row) -> bool:
    label, *figures = row.values()
    return bool(TOTAL.fullmatch(label.rstrip(": "))) and all(
        re.search(r"\d", text) for text in figures
    )
