"""Telling rows of baskets, and the columns beside their items: an id, a date, a count."""

import re
from itertools import takewhile

from workers.reading.detection.doubts import AS_BASKETS, Choice, ambiguous
from workers.reading.detection.roles import is_known, numbered_columns, role_of
from workers.reading.detection.sample import Row, Sample, kind_of_most, stem
from workers.reading.detection.survey import COUNTABLE, Survey
from workers.reading.values import is_flag, kind_of

# Fewer rows than this show no pattern.
_FEWEST_ROWS = 4
_NUMERIC = ("integer", "decimal")
_LEADING_ID = re.compile(r"[A-Za-z#]*\d+(?=:? \S|:[^\d\s])")
_OPENING = re.compile(r"[\[{]")


def settle(survey: Survey) -> Choice:
    """The user says that these are baskets, so only what is surely no item is skipped."""
    others = [] if survey.options.header is False else _other_columns(survey)
    return survey.skipping([column for column in others if _is_no_item(survey, column)])


def recognise(survey: Survey) -> Choice | None:
    others = _other_columns(survey)
    items = [column for column in survey.columns if column not in others]
    if not items or not (_are_named_items if survey.header else _are_bare_items)(survey, items):
        return None
    found: Choice = {"layout": "baskets", **survey.skipping(others)}
    unsure = [column for column in others if not _is_no_item(survey, column)]
    if len(unsure) > 1 and survey.sample.is_rectangular and not survey.header:
        return None
    if unsure:
        subject = f"The column {survey.labels[unsure[0]]!r} may hold items, or something else"
        raise survey.doubt(subject, {"to leave it out": found})
    if not survey.header:
        _check_row_ends(survey.sample.rows)
    return found


def _other_columns(survey: Survey) -> list[int]:
    """The columns that do not look like the item columns beside them."""
    if len(survey.columns) < 2 or survey.options.columns:
        return []
    if survey.format == "spmf":
        return [0] if 0 in survey.columns and survey.counts_up(0) and _stands_out(survey, 0) else []
    if not survey.header:
        return [column for column in survey.columns[:3] if _stands_out(survey, column)]
    names = survey.names(survey.columns)
    if series := numbered_columns(names):
        return [at for at in survey.columns if survey.is_index(at) or at in names.keys() - series]
    return [
        column
        for column, role in survey.roles.items()
        if survey.is_index(column)
        or role not in ("item", "")
        or (column == survey.columns[0] and _stands_out(survey, column))
    ]


def _stands_out(survey: Survey, column: int) -> bool:
    sample = survey.sample
    own = [row.get(column, "") for row in sample.rows]
    if len(own) < 2 or "" in own or (kind := kind_of_most(own)) in ("word", "flag"):
        return False
    rest = [text for row in sample.rows for at, text in row.items() if at != column]
    is_first = column == survey.columns[0]
    if len(set(rest)) < 2:
        return False
    if kind == "integer" == kind_of_most(rest):
        is_own = 2 * len(set(rest)) < len(rest) and survey.is_unique(column)
        return is_first and len(own) >= 10 and (is_own or _is_size(survey, column))
    is_id = is_first and survey.is_unique(column)
    if kind == "code":
        is_common_id = is_first and len(set(own)) >= 10 and kind_of_most(rest) == "word"
        return (is_id or is_common_id) and set(map(stem, own)).isdisjoint(map(stem, rest))
    is_unlike = kind_of_most(rest) not in (_NUMERIC if kind in _NUMERIC else (kind,))
    is_shown = is_id or kind not in _NUMERIC or len(own) >= _FEWEST_ROWS
    return is_unlike and is_shown and set(own).isdisjoint(rest)


def _is_size(survey: Survey, column: int) -> bool:
    """Whether the column counts the cells after it."""
    return not survey.sample.is_rectangular and all(
        row.get(column) == str(sum(at > column for at in row)) for row in survey.sample.rows
    )


def _is_no_item(survey: Survey, column: int) -> bool:
    role, kind = survey.roles[column], survey.sample.kind(column)
    if survey.header and role == "transaction":
        return survey.is_unique(column)
    if role in ("id", "party", "date", "time", "measure") or survey.is_index(column):
        return True
    if kind == "code":
        prefix = stem(survey.sample.columns[column][0]).rstrip("0-_#: ")
        is_id = prefix in ("", "T", "t") or role_of(prefix) in ("transaction", "id", "party")
        return (is_id or bool(survey.header)) and survey.is_unique(column)
    if survey.header:
        return (
            kind in ("date", "time")
            or _is_size(survey, column)
            or (kind == "integer" and (role == "item" or survey.is_unique(column)))
        )
    before_words = kind_of_most(survey.sample.only(survey.columns[1:]).counts) not in _NUMERIC
    is_counter = column == survey.columns[0] and kind == "integer" and before_words
    return is_counter and (survey.is_unique(column) or _is_size(survey, column))


def _are_named_items(survey: Survey, columns: list[int]) -> bool:
    sample, names = survey.sample.only(columns), survey.names(columns)
    if _are_answers(sample):
        return False
    if len(survey.columns) == 1 or len(names) <= 1 < len(columns):
        return True
    are_item_names = set(names) <= set(survey.having("item"))
    if numbered_columns(names):
        return are_item_names or sample.is_packed or sample.shares_values
    is_ragged = sample.is_packed and not sample.is_rectangular
    # Numbers under names such as `tea,jam` may be quantities.
    are_numbers = kind_of_most(sample.counts) in COUNTABLE and len(names) == len(columns)
    if are_numbers and not all(map(is_known, names.values())):
        return False
    return sample.shares_values and (is_ragged or are_item_names)


def _are_bare_items(survey: Survey, columns: list[int]) -> bool:
    """Rows without a header are baskets, unless they are plainly records."""
    sample = survey.sample.only(columns)
    if len(sample.rows) < _FEWEST_ROWS or survey.format == "spmf":
        return True
    if not sample.is_rectangular:
        flags = sum(count for text, count in sample.counts.items() if is_flag(text))
        return not (2 * flags > sample.counts.total() and _are_answers(sample))
    # One item in every basket, beside another that varies, is no record.
    if len(columns) == 2 and any(len(set(texts)) == 1 for texts in sample.columns.values()):
        return True
    kinds = set(map(sample.kind, columns)) - {"flag"}
    is_mixed = len(kinds) > 1 and not kinds <= {"word", "code"}
    return not (is_mixed or _are_answers(sample))


def _are_answers(sample: Sample) -> bool:
    """Whether rows say the same few things many times, as those of a survey do."""
    repeating = sum(len(set(row.values())) < len(row) for row in sample.rows)
    are_few = len(sample.counts) <= 2 * len(sample.columns) + 2
    return 2 * repeating > len(sample.rows) >= _FEWEST_ROWS and are_few


def _check_row_ends(rows: list[Row]) -> None:
    """No column can be skipped for the id in `T1: a,b`, the braces in `1,{a,b}` or a last sum."""
    if len(rows) < 2 or not all(rows):
        return
    firsts, lasts = [row[min(row)] for row in rows], [row[max(row)] for row in rows]
    if all(text[-1] in "]}" for text in lasts) and not all(map(_OPENING.search, lasts)):
        subject = f"Each row ends a list, as with {lasts[0]!r}. Put the lists in quotes"
        raise ambiguous(subject, AS_BASKETS)
    if len(rows) < _FEWEST_ROWS and not all(":" in text for text in firsts):
        return
    inner = (text for row in rows for text in list(row.values())[1:-1])
    if (
        all(kind_of(text) in ("decimal", "date") for text in lasts)
        and kind_of_most(firsts) == "word"
    ):
        subject = f"Each row ends in a value like {lasts[0]!r}. If that is no item, remove it"
        raise ambiguous(subject, AS_BASKETS)
    ids = {match[0] for match in takewhile(bool, map(_LEADING_ID.match, firsts)) if match}
    if len(ids) == len(rows) and not any(map(_LEADING_ID.match, inner)):
        subject = f"Each row starts like {firsts[0]!r}. If that has an id, put a delimiter after it"
        raise ambiguous(subject, AS_BASKETS)
