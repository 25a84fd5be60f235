"""Proposing where the data starts and ends: titles, a header, and totals or notes below."""

from collections.abc import Iterator

import numpy as np

from basketry.reading.context import Reading
from basketry.reading.guessing.cell_types import (
    NUMBERS,
    ORNAMENT,
    UNIT,
    is_missing,
    kind_of,
    shares_stems,
)
from basketry.reading.guessing.numerals import counting_rows, positions_fit
from basketry.reading.guessing.roles import (
    PLURAL,
    TITLE,
    TOTAL,
    is_known,
    numbered,
    role_of,
    squeezed,
)
from basketry.reading.guessing.sample import Fit, Options, Proposal, Sample, most
from basketry.reading.layouts.trimming import copies_of
from basketry.reading.tables.table import FIRST_ROWS, Row, Table, count_texts


def frames(table: Table, reading: Reading) -> Iterator[Proposal]:
    """The likeliest frame and, as its first row could also be a basket, the one that keeps it."""
    sent = reading.options
    is_literal = (sent.layout, sent.header) == ("baskets", False) or "json" in reading.format
    bare: Options = {"footer_rows": 0 if is_literal else _footer_rows(table)}
    fit = title = Fit.NONE
    may_be_bare = sent.layout in ("auto", "baskets") and not (table.header or sent.header)
    if may_be_bare and not is_literal and sent.title_rows is None:
        fit, count = counting_rows(table)
        fit = fit if fit is Fit.CLEAR or sent.header is None else Fit.NONE
    if fit:
        doubt = f"Row {table.numbers[0]} may count the baskets or the items, or be a basket"
        yield Proposal(fit, {"header": False, "title_rows": count}, bare, doubt)
        bare |= {"title_rows": 0}
    elif table.header is None:
        rows = table.take(slice(len(table) - bare["footer_rows"])).sample().rows()
        at = min(sent.title_rows or 0, len(rows) - 1)
        while sent.title_rows is None and not is_literal and at < min(FIRST_ROWS, len(rows) - 1):
            if (title := _remark_fit(table, at, rows[at], rows[at + 1 :])) < Fit.CLEAR:
                break
            at += 1
        bare |= {"header": False, "title_rows": at}
        first = at
        fit, at = (Fit.NONE, at) if sent.header is False else _header(rows, at, reading)
        is_open = sent.header is None and not is_literal
        if is_open and (of_positions := positions_fit(table, rows, first)) > fit:
            fit, at = of_positions, first
        if fit:
            doubt = f"Row {table.numbers[at]} may be a header, or data"
            yield Proposal(fit, {}, bare | _with_header(table, rows, at), doubt)
        elif title is Fit.POSSIBLE and sent.header is None:
            fit, doubt = title, f"Row {table.numbers[at]} may be a title, or a basket"
            yield Proposal(fit, {"header": False, "title_rows": at + 1}, bare, doubt)
    if not fit:
        yield Proposal(Fit.CLEAR, {}, bare)
    elif sent.header is None:
        yield Proposal(Fit.NONE if fit is Fit.CLEAR else fit, {"header": False}, bare)


def _remark_fit(table: Table, at: int, row: Row, others: list[Row]) -> Fit:
    """A title or a note has words that the data lacks. It is clear if two signs set it apart."""
    line, is_lone = " ".join(row.values()), len(row) == 1
    if ORNAMENT.fullmatch(line):
        return Fit.CLEAR
    is_text = row and kind_of(row[min(row)]) == "word" and (len(row) < 3 or TITLE.search(line))
    if not is_text or any(map((body := Sample(others)).counts.get, row.values())):
        return Fit.NONE
    gaps = np.diff(table.numbers[max(0, at - FIRST_ROWS) : at + FIRST_ROWS]) > 1
    is_apart = gaps[max(0, min(at, FIRST_ROWS) - 1) :][:2].any() and gaps.sum() < 2 + len(gaps) / 5
    is_wordy = line.count(" ") > 1 + max(text.count(" ") for text in ["", *body.counts])
    is_lower = most(text.islower() for text in body.counts if kind_of(text) == "word")
    has_figures = body.kind(min(row)) in NUMBERS and len(set(body.columns[min(row)])) > 2
    signs = 2 * (has_figures and len(others) > 9)
    signs += is_lone and len(others) > 2 and (is_wordy or (is_lower and line[:2].istitle()))
    if " " in line:
        signs += (1 + is_lone) * (int(is_apart) + has_figures) + (is_lone and body.is_rectangular)
        signs += bool(TITLE.search(line)) * (1 + (0 < at < len(others)))
    return Fit.CLEAR if signs > 1 and len(row) != len(body.columns) else Fit(min(signs, 1))


def _footer_rows(table: Table) -> int:
    """The last rows that are notes, or totals: figures beside "Total", or beside a blank id."""
    at = len(table) - 1
    for row in reversed(table.take(slice(max(2, at - 4), None)).rows()):
        words = [text for text in row.values() if kind_of(text) not in NUMBERS]
        if len(words) > 1 or (not words and min(row, default=0) == 0):
            break
        body = Sample(table.take(slice(1, at)).sample().rows())
        has_ids = body.is_full(0) and (body.counts_up(0) or body.kind(0) in ("word", "code"))
        label, figures = row[min(row)], body.columns.keys() & list(row)[len(words) :]
        is_marked = TOTAL.fullmatch(label) and label not in body.counts if words else has_ids
        is_total = is_marked and any(body.kind(column) != "word" for column in figures)
        if not is_total and (len(row) > 1 or _remark_fit(table, at, row, body.rows) < Fit.CLEAR):
            break
        at -= 1
    return len(table) - 1 - at


def _header(rows: list[Row], first: int, reading: Reading) -> tuple[Fit, int]:
    """The likeliest row. Of equals the wider wins, then the later: `Report,Sales` may top one."""
    sent, best = reading.options, (Fit.NONE, 0, first)
    named = {squeezed(name) for name in sent.column_names if not name.lstrip("#").isdigit()}
    counts = count_texts(rows)
    for at in range(first, min(len(rows), FIRST_ROWS) if sent.title_rows is None else first + 1):
        if named and named <= set(map(squeezed, rows[at].values())):
            return Fit.CLEAR, at
        row, is_widest = rows[at], False
        if row and len(row) >= max(map(len, rows[first:at]), default=0):
            # Files that were joined repeat their header.
            body = Sample([other for other in rows[at + 1 :] if other != row])
            fit = _header_fit(_aligned(row, body), body)
            is_once = len(body.rows) == len(rows) - at - 1 and "json" not in reading.format
            if fit is Fit.CLEAR or (fit and is_once and (at == first or len(rows[at - 1]) == 1)):
                best = max(best, (fit, len(row), at))
            is_widest = len(row) >= len(body.columns) and (bool(best[0]) or at > first + 2)
        if not named and (is_widest or all(counts[text] > 1 for text in row.values())):
            break
    fit, _, at = best
    if sent.header or sent.layout not in ("auto", "baskets"):
        # The options imply a header, so any row of new words will do, or else the last title.
        is_new = all(kind_of(text) == "word" and counts[text] == 1 for text in rows[at].values())
        at -= bool(sent.header) and not (fit or is_new) and at > (sent.title_rows or 0)
        fit = max(fit, Fit(is_new))
        fit = Fit.CLEAR if sent.header or (fit and sent.layout != "long") else fit
    return fit, at


def _aligned(row: Row, body: Sample) -> Row:
    """R writes no cell above its row names, which moves the other names one to the left."""
    is_short = 0 in row and len(body.columns) == len(row) + 1 and body.is_rectangular
    is_moved = is_short and body.kind(len(row)) == "flag" != body.kind(0) and body.repeating
    return {at + 1: name for at, name in row.items()} if is_moved else row


def _header_fit(row: Row, body: Sample) -> Fit:
    """A header spans the table with names: numbered, known, or unlike what stands below them."""
    names, series = list(row.values()), [row[at] for at in numbered(row)]
    known = sum(is_known(name) and not any(map(str.isdigit, name)) for name in names)
    spans = most(max(other, default=0) <= max(row) for other in body.rows)
    heads_items = known == len(row) and (PLURAL.search(names[-1]) or role_of(names[-1]) == "item")
    if not (spans or heads_items or known > 2) or 4 * len(set(names)) < 3 * len(names):
        return Fit.NONE
    # pandas' `0,1,2` may stand beside its index, which is numbers too.
    below = body.without([0] * (0 not in row)).counts if series else ()
    if below and not shares_stems(series[:1], below):
        return Fit.POSSIBLE if series[0] in ("1", "2") else Fit.CLEAR
    unlike, alike = _contrast(row, body)
    if unlike > alike * (1 if body.repeating else 3):
        return Fit.CLEAR
    is_new = not alike and most(name not in body.counts for name in names)
    is_apart = not body.shares_values or known == len(row) < 2 * len(names - body.counts.keys())
    if (heads_items or 2 * known >= len(row) > 1) and (is_new or is_apart):
        # Words for columns prove little above baskets, and nothing if items are such words too.
        is_telling = heads_items and (len(body.columns) == 1 or PLURAL.search(names[-1]))
        is_telling = is_telling and not any(map(is_known, filter(str.isalpha, body.counts)))
        is_clear = is_new and (is_telling or (spans and body.are_records))
        return Fit.CLEAR if is_clear else Fit.POSSIBLE
    if len(row) < max(2, len(body.columns)) or len({tuple(r.values()) for r in body.rows}) < 3:
        return Fit.NONE
    # A basket of things that no other has is rare where few things come only once.
    novelty = (list(body.counts.values()).count(1) + 1) / (body.counts.total() + 2)
    is_rare = novelty ** len(row) < (0.05 if body.are_records else 0.0005)
    are_marks = not body.is_packed and all(other.items() <= row.items() for other in body.rows)
    is_unseen = not alike and body.counts.keys().isdisjoint(names)
    return Fit(bool(unlike) or are_marks or (is_rare and is_unseen))


def _contrast(row: Row, body: Sample) -> tuple[int, int]:
    """How many of a row's cells are unlike the flags, figures or codes below, and like them."""
    words = {text for at in body.columns if body.kind(at) == "word" for text in body.columns[at]}
    # Beside an index, any number may be met below without being a flag.
    flags = {text for at in body.columns if body.kind(at) == "flag" for text in body.columns[at]}
    unlike = alike = 0
    for at, text in row.items():
        kind, below = body.kind(at), set(body.columns.get(at, ()))
        if is_missing(text) or not below or not below.isdisjoint(words):
            continue
        is_like = kind_of(text) == kind or kind_of(text) not in ("word", "code")
        is_met = text in (flags if flags and body.repeating else body.counts)
        if is_met if kind == "flag" else is_like:
            alike += 1
        elif kind == "flag" and (body.repeating or not body.is_packed):
            unlike += 1
        # A few letters may be flags by chance, and baskets of codes may start with one of words.
        elif len(below) > 1 and max(map(len, below)) + any(map(str.isdigit, below)) > 1:
            unlike += kind != "code" or bool(words) or not body.shares_values
    return unlike, alike


def _with_header(table: Table, rows: list[Row], at: int) -> Options:
    header, second, body = rows[at], [*rows, {}][at + 1], rows[at + 2 :]
    are_types = len(body) > 2 and len(second) > 1 and all(map(str.isalpha, second.values()))
    are_types = are_types and _contrast(second, Sample(body))[0] == len(second)
    copies = copies_of(table.take(slice(at, at + 1)), table.take(slice(at + 1, None)))
    # Where each cell repeats its column's name, a full row is no copy.
    are_marks = len(header) > 1 and most(row.items() <= header.items() for row in body[:9])
    is_moved = len(second) > len(header) and _aligned(header, Sample([second, *body])) != header
    return {
        "header": True,
        "title_rows": at,
        "subheader_rows": int(are_types or most(map(UNIT.fullmatch, second.values()))),
        "repeated_headers": bool(copies.any()) and not are_marks,
        "row_names": is_moved,
    }
