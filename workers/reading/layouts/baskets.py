"""A transaction a row: ragged or padded, perhaps after columns such as an id or a date."""

import numpy as np

from app.domain.baskets import Baskets
from workers.reading.assembly import NO_ITEM, assemble, texts_as_items
from workers.reading.columns import chosen_columns
from workers.reading.context import Reading
from workers.reading.doubts import Choice
from workers.reading.headers import numbered_columns
from workers.reading.roles import role_of
from workers.reading.sample import kind_of_most, stem
from workers.reading.survey import Survey
from workers.reading.table import Table

_FEWEST_ROWS = 4
_NUMERIC = ("integer", "decimal")


def read(table: Table, reading: Reading) -> Baskets:
    of_column = np.where(chosen_columns(table, reading.read_as), 0, NO_ITEM).astype(np.int32)
    return assemble(table, texts_as_items(table, of_column), table.texts, reading)


def settle(survey: Survey) -> Choice:
    """The user says that these are baskets, so only what is surely no item is skipped."""
    options = survey.options
    if options.columns or options.header is False or survey.format == "spmf":
        return {}
    return survey.skipping(
        [column for column in _other_columns(survey) if _is_no_item(survey, column)]
    )


def recognise(survey: Survey) -> Choice | None:
    others = [] if survey.options.columns or survey.format == "spmf" else _other_columns(survey)
    items = [column for column in survey.columns if column not in others]
    if not (_have_item_names if survey.header else _hold_items)(survey, items):
        return None
    found: Choice = {"layout": "baskets", **survey.skipping(others)}
    if unsure := [column for column in others if not _is_no_item(survey, column)]:
        if survey.sample.is_rectangular and not survey.header and len(unsure) > 1:
            return None
        raise survey.doubt(
            f"The column {survey.labels[unsure[0]]!r} may hold items, or something else",
            {"to leave it out": found},
            any_layout=True,
        )
    return found


def _other_columns(survey: Survey) -> list[int]:
    """The columns that do not look like the item columns beside them."""
    if len(survey.columns) < 2:
        return []
    if not survey.header:
        leading = survey.columns[:3]
        filled = survey.sample.columns
        return [
            at
            for at in leading
            if len(filled[at]) == len(survey.sample.rows) and _stands_out(survey, at)
        ]
    named = {column: name for column in survey.columns if (name := survey.name(column))}
    series = numbered_columns(named) if named else []
    return [
        column
        for column, role in survey.roles.items()
        if survey.is_index(column)
        or (column in named and column not in series and (series or role not in ("item", "")))
        or (column == 0 and not series and not role and _stands_out(survey, column))
        or (column == 0 and _is_size(survey, column))
    ]


def _stands_out(survey: Survey, column: int) -> bool:
    sample = survey.sample
    kind, own = sample.kind(column), sample.columns.get(column, [])
    if kind in ("word", "flag") or len(sample.rows) < 2:
        return False
    rest = [text for row in sample.rows for at, text in row.items() if at != column]
    if column == 0 and kind == "integer" and kind_of_most(rest) == "integer":
        return len(sample.rows) >= 10 and (_is_size(survey, column) or _numbers_rows(survey))
    if not set(own).isdisjoint(rest) or len(set(rest)) < 2:
        return False
    is_id = column == 0 and survey.is_unique(column)
    if kind == "code":
        return is_id and set(map(stem, own)).isdisjoint(map(stem, rest))
    unlike = kind_of_most(rest) not in (_NUMERIC if kind in _NUMERIC else (kind,))
    return unlike and (is_id or kind not in _NUMERIC or len(sample.rows) >= _FEWEST_ROWS)


def _numbers_rows(survey: Survey) -> bool:
    """Whether the first of several integers is each row's own, while the others recur."""
    rest = survey.sample.only(survey.columns[1:]).counts
    return survey.is_unique(0) and 2 * len(rest) < rest.total()


def _is_size(survey: Survey, column: int) -> bool:
    """Whether the column counts the cells after it."""
    rows = survey.sample.rows
    return not survey.sample.is_rectangular and all(
        row.get(column) == str(sum(at > column for at in row)) for row in rows
    )


def _is_no_item(survey: Survey, column: int) -> bool:
    role, kind = survey.roles[column], survey.sample.kind(column)
    if survey.header:
        if role == "transaction" or (not role and kind in ("integer", "code")):
            return survey.is_unique(column)
        described = role in ("id", "party", "date", "time", "measure") or kind in ("date", "time")
        return described or survey.is_index(column) or _is_size(survey, column)
    if kind == "code":
        prefix = stem(survey.sample.columns[column][0]).rstrip("0-_#: ")
        return prefix in ("", "T", "t") or role_of(prefix) in ("transaction", "id", "party")
    after = survey.sample.only(survey.columns[1:])
    words = kind_of_most(after.counts) not in _NUMERIC
    return (
        column == 0 and kind == "integer" and words and (survey.is_unique(0) or _is_size(survey, 0))
    )


def _have_item_names(survey: Survey, columns: list[int]) -> bool:
    sample = survey.sample.only(columns)
    named = {column: name for column in columns if (name := survey.name(column))}
    if not columns or (sample.repeats_in_rows and len(sample.rows) >= _FEWEST_ROWS):
        return False
    if len(survey.columns) == 1 or (named and numbered_columns(named)):
        return sample.is_packed or sample.shares_values or len(columns) == 1
    if len(named) < len(columns) and len(named) <= 1:
        return True
    all_items = all(survey.roles[column] == "item" for column in named)
    ragged = sample.is_packed and not sample.is_rectangular
    return len(columns) > 1 and sample.shares_values and (ragged or all_items)


def _hold_items(survey: Survey, columns: list[int]) -> bool:
    """Rows without a header are baskets, unless they are plainly records."""
    sample = survey.sample if columns == survey.columns else survey.sample.only(columns)
    if len(sample.rows) < _FEWEST_ROWS or not columns:
        return bool(columns)
    if not sample.is_rectangular:
        return not (
            sample.repeats_in_rows and kind_of_most(list(sample.counts.elements())[-40:]) == "flag"
        )
    if survey.format == "spmf":
        return True
    kinds = {sample.kind(column) for column in columns if len(sample.counts) > 2} - {"flag"}
    has_figures = not kinds.isdisjoint(("date", "time", *_NUMERIC))
    constant = len(columns) == 2 and any(len(set(texts)) == 1 for texts in sample.columns.values())
    mixed = has_figures and len(kinds) > 1 and not constant
    return not (mixed or sample.repeats_in_rows)
