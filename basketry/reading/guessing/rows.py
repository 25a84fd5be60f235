"""Proposing the layouts in which a row is a transaction: lists, baskets and one-hot."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise

from basketry.data.values import MISSING
from basketry.reading.guessing import cell_types
from basketry.reading.guessing.cell_types import COUNTS, FALSE, TRUE, ZERO, is_flag, kind_of_most
from basketry.reading.guessing.roles import FIGURES, KEYS, PLURAL, TOTAL, is_known, role_of
from basketry.reading.guessing.sample import MANY_ROWS, Fit, Options, Proposal, Sample, Survey
from basketry.reading.guessing.separators import list_syntax

# A customer, a transaction, a date and a size.
_MOST_BEFORE_ITEMS = 4


def lists(survey: Survey) -> Iterator[Proposal]:
    keys = survey.having("transaction") or survey.having(*KEYS) or [survey.first]
    is_pair = len(survey.columns) < 3 and bool(survey.header or survey.kind(0) != "word")
    is_bare = survey.is_rectangular and (len(survey.columns) == 2 or survey.has_kinds)
    for at, texts in survey.columns.items() if survey.header or is_bare else ():
        is_plural, role = bool(PLURAL.search(survey.names.get(at, ""))), survey.roles[at]
        is_text = is_plural or not survey.header or survey.kind(at) in ("word", "code")
        rank = 2 if is_plural or role == "item" else int(role in ("name", "transaction") or is_pair)
        is_beside_key = at not in keys and (is_pair or not survey.header)
        is_expected = (rank == 2 or is_beside_key) and at not in survey.series
        sign, syntax = list_syntax(texts if is_text else [], is_expected=is_expected)
        # With one row for each order, a mere separator says more than with several.
        is_alone = sign and all(survey.is_unique(key) for key in keys if key != at)
        is_told = sign == "tight" or (is_plural and sign != "unusual")
        is_likely = sign == "mixed" or (is_alone and is_told)
        if sign and (is_plural or is_pair or sign != "spaced"):
            is_rival = is_alone and is_expected and (is_likely or sign == "unusual")
            fit = Fit.RIVAL if is_rival else Fit.POSSIBLE
            fit = Fit.CLEAR if sign == "marked" or (rank and is_likely) else fit
            options, details = {"items_column": survey.labels[at]}, {"layout": "baskets", **syntax}
            yield Proposal(fit, options, details, f"{survey.labels[at]!r} may hold baskets", rank)


def cells(survey: Survey) -> Iterator[Proposal]:
    """Baskets and one-hot, both with and without the columns that may hold something else."""
    sent, edges = survey.sent, list(survey.columns)[: None if survey.header else 3]
    is_literal = sent.columns or (sent.layout, sent.header) == ("baskets", False) or len(edges) < 2
    edges = edges[:1] if survey.reading.format == "spmf" else edges
    is_literal = is_literal or _are_lone_items(survey)
    aside = {} if is_literal else {at: _aside(survey, at) for at in edges}
    for at, fit in [] if is_literal else _up_to_size(survey):
        aside[at] = max(fit, aside.get(at, Fit.NONE))
    # The first column of a transposed table names the items.
    naming = edges[:1] if sent.transposed else []
    aside = {at: fit for at, fit in aside.items() if at not in naming}
    sure, unsure = ([at for at in aside if aside[at] is fit] for fit in (Fit.CLEAR, Fit.POSSIBLE))
    is_doubted = bool(unsure) and sent.layout == "auto"
    doubt = f"The column {survey.labels[unsure[0]]!r} may hold no items" if is_doubted else ""
    greatest = Fit.POSSIBLE if is_doubted else Fit.CLEAR
    for skipped in [sure + unsure, sure] if is_doubted else [sure]:
        pool, names = (
            survey.without(skipped + naming),
            [survey.labels[at] for at in sorted(skipped)],
        )
        skipping = {"skip_columns": sent.skip_columns + names} if names else {}
        for layout, propose in ("baskets", _baskets), ("onehot", _onehot):
            found = propose(pool, survey) if sent.layout in ("auto", layout) else ()
            for fit, options, details in found:
                own = Fit.GIVEN if sent.layout == layout else min(fit, greatest)
                yield Proposal(own, {"layout": layout, **skipping, **options}, details, doubt, fit)


def _are_lone_items(survey: Survey) -> bool:
    """Most rows are one cell. Were those the ids of empty baskets, longer rows would have one."""
    lone = [row[0] for row in survey.rows if 0 in row and len(row) == 1]
    leading = [row[0] for row in survey.rows if 0 in row and len(row) > 1]
    are_most = not survey.header and 2 * len(lone) > len(survey.rows)
    return are_most and kind_of_most(leading) == "word" != kind_of_most(lone)


def _up_to_size(survey: Survey) -> list[tuple[int, Fit]]:
    """A column that counts the cells after it, and the ids before it, as IBM's generator writes."""
    columns = list(survey.columns)[:_MOST_BEFORE_ITEMS]
    for count, column in enumerate(columns, 1):
        if all(row.get(column) == str(len(row) - count) for row in survey.rows):
            sizes, rows = len(set(survey.columns[column])), len(survey.rows)
            has_ids = any(map(survey.is_unique, columns[: count - 1]))
            if rows > 2 and (sizes > 1 or (has_ids and survey.columns[column][0] != "0")):
                is_clear = sizes > 1 and rows > 3 if has_ids else sizes > 2 and rows > 9
                return [(at, Fit.CLEAR if is_clear else Fit.POSSIBLE) for at in columns[:count]]
    return []


def _aside(survey: Survey, column: int) -> Fit:
    """How clear it is that a column tells of its row, as an id, a date or a total does."""
    own, kind, role = survey.columns[column], survey.kind(column), survey.roles[column]
    is_id = (role in KEYS or (column == survey.first and len(own) > 1)) and survey.is_unique(column)
    if column in survey.index or (role == "id" and is_id):
        return Fit.CLEAR
    heads_items = column == max(survey.names, default=-1) < max(survey.columns)
    if column in survey.series or heads_items or (kind == "flag" and not survey.series):
        return Fit(kind == "flag" and role in KEYS and is_id)
    # An item's quantity would be 0 in some row that has other things.
    lacking = (list(row.values())[1:] for row in survey.rows[1:] if row.get(column, "0") == "0")
    is_always = kind not in COUNTS or all(set(rest) <= {"0"} for rest in lacking)
    if role in KEYS + FIGURES and (is_known(survey.names[column]) or kind not in COUNTS):
        is_shown = is_id or kind not in COUNTS or len(own) > 9 or TOTAL.match(survey.names[column])
        is_clear = ((is_always and is_shown) or survey.series) and (is_id or role != "transaction")
        return Fit.CLEAR if is_clear else Fit.POSSIBLE
    tally, is_full = Counter(own), survey.is_full(column)
    rest = list(islice((text for text, n in survey.counts.items() if n > tally.get(text, 0)), 500))
    others, sizes = kind_of_most(rest), (str(len(row) - 1) for row in survey.rows)
    is_size = len(tally) > 1 and is_full and all(map(str.__eq__, own, sizes))
    # Beside values that recur, one that never does is an id.
    recur = is_id and len(own) >= MANY_ROWS and 2 < 2 * len(rest) < survey.counts.total() - len(own)
    recur = recur and 2 * len(survey.counts) < survey.counts.total() + len(own)
    if (kind in COUNTS and others in COUNTS) or kind == others == "word":
        is_counter = len(own) > (3 if survey.header else 5) and survey.counts_up(column)
        is_counter &= bool(survey.header) or 1 < len(rest) < survey.counts.total() - len(own)
        if (is_id and is_counter) or recur or (is_size and len(own) > 9):
            return Fit.CLEAR if survey.header or others == "flag" else Fit.POSSIBLE
        if kind in COUNTS and survey.header and is_always and survey.counts["0"] > len(own) > 5:
            return Fit.POSSIBLE
    elif is_full and len(rest) > (others != "flag") and not cell_types.shares_stems(tally, rest):
        if kind == "word" and (others != "flag" or (not survey.header and survey.is_ragged)):
            return Fit(column in survey.names)
        prefix, is_date = cell_types.stem(own[0]).rstrip("0-_#: ").lower(), kind in ("date", "time")
        is_plain = survey.header or prefix in ("", "t") or role_of(prefix) in KEYS
        if is_size or (is_id and is_plain) or (is_date and survey.header):
            return Fit.CLEAR
        if is_id or is_date or (len(own) > 3 and len(tally) > (9 if kind == "code" else 1)):
            return Fit.POSSIBLE
    is_odd = survey.series or role not in ("", "item") or (kind == "word" and others in COUNTS)
    return Fit(bool(is_odd and column in survey.names))


def _baskets(pool: Sample, survey: Survey) -> Iterator[tuple[Fit, Options, Options]]:
    """Baskets draw on one vocabulary, and are of any size. Records have a kind for each column."""
    # R and pandas fill rows out with `NA`, `NaN` or 0: at their ends only, and often twice.
    last = pool.columns[max(pool.columns)] if pool.is_rectangular else []
    filler = next((text for text in last if text.lower() in MISSING or ZERO.fullmatch(text)), None)
    after = {b for row in pool.rows if filler for a, b in pairwise(row.values()) if a == filler}
    is_shown = after or (survey.series and (filler != "0" or 4 * last.count("0") > len(last) > 9))
    is_padded = is_shown and after <= {filler} and not all(map(is_flag, pool.counts))
    pool = pool.without([], padding := filler if is_padded else None)
    are_few = len(pool.counts) < 2 * len(pool.columns) + 3 and not pool.is_ragged
    are_answers = are_few and 2 * pool.repeating > len(pool.rows) > 3
    is_clear, is_possible = not pool.has_kinds, True
    if survey.header:
        names = [at for at in pool.columns if at in survey.names]
        are_items = all(survey.roles[at] == "item" for at in names)
        are_known = are_items and all(map(is_known, survey.names.values()))
        are_counts = kind_of_most(pool.counts) in COUNTS and not are_known
        is_series = names == survey.series and not (are_counts and pool.repeating)
        is_shown = pool.shares_values and (pool.is_ragged or are_items) and not are_counts
        is_sole = len(names) <= 1 and (len(pool.columns) > 1 or len(survey.names) == 1)
        is_mixed = pool.has_kinds or pool.are_records
        is_possible = len(pool.columns) > 1 and (len(pool.rows) < 9 or is_series or not is_mixed)
        is_clear = is_sole or (is_shown and is_clear) or (is_series and (are_items or not is_mixed))
    fit = Fit.CLEAR if is_clear and pool.columns and not are_answers else Fit(is_possible)
    yield fit, {}, {"padding": padding}


def _onehot(pool: Sample, survey: Survey) -> Iterator[tuple[Fit, Options, Options]]:
    """Each cell is a flag, one of two words, or a quantity that is mostly 0."""
    marks = set(map(str.lower, pool.counts)) - MISSING
    present, sent = {"present": sorted(marks & TRUE - {"1"})}, survey.sent
    if sent.layout == "onehot":
        is_pair = len(marks) == 2 and not marks <= TRUE
        others = marks - set(map(str.lower, sent.present)) if is_pair else set()
        yield Fit.GIVEN, {}, present | {"absent": list(others) if len(others) == 1 else []}
    elif all(map(is_flag, marks)) and 2 * len(pool.columns) >= len(survey.columns):
        # Items may be named 0 and 1, or x and y, but no basket says one twice.
        is_shown = pool.repeating or (pool.is_rectangular and min(map(len, marks), default=0) > 1)
        is_clear = len(pool.columns) > 1 if survey.header else is_shown and pool.is_rectangular
        are_bits = marks == {"0", "1"} and len(pool.rows) > 9
        fit = Fit.CLEAR if is_clear else Fit.RIVAL if are_bits else Fit.POSSIBLE
        yield fit, {}, present
    elif survey.header and 2 * len(pool.columns) >= len(survey.columns) > 1:
        are_two_words = len(marks) <= 2 and pool.repeating
        for mark in sorted(marks & TRUE - {"1"} or marks - FALSE) if are_two_words else ():
            fit = Fit.CLEAR if mark in TRUE - {"1"} else Fit.RIVAL
            yield fit, {"present": [mark]}, {"absent": list(marks - {mark})}
        zeros = sum(count for text, count in pool.counts.items() if ZERO.fullmatch(text))
        absent = 1 - (pool.counts.total() - zeros) / len(pool.rows) / len(pool.columns)
        is_sparse = absent > 0.2 or len(pool.rows) < 9
        if is_sparse and all(pool.kind(at) in COUNTS for at in pool.columns):
            may_be_items = pool.is_packed and (survey.series or 4 * zeros < pool.counts.total())
            yield Fit.CLEAR if absent >= 0.5 and not may_be_items else Fit.POSSIBLE, {}, {}
