"""Checks a long table's key: whether it is the whole key, and whether it is filled down."""

import numpy as np

from basketry.reading.guessing.cell_types import ID_TYPES
from basketry.reading.guessing.sample import SEVERAL_ROWS
from basketry.reading.guessing.survey import ColumnFacts, Survey
from basketry.reading.tables.codes import BLANK, split_share

# The columns that together tell transactions apart.
Key = tuple[ColumnFacts, ...]

# An export may carry a few transactions past midnight, or to another till.
_MAX_SHARE_SPLIT = 0.05
# A finer key must put different items together in this share of its groups, and this often.
_MIN_SHARE_WITH_SEVERAL_ITEMS = 0.1
_MIN_GROUPS_WITH_SEVERAL_ITEMS = 2
# The share of keys that must stand on one row only, for them to be filled down.
_MIN_SHARE_WRITTEN_ONCE = 0.9


def better_keys(key: ColumnFacts, item: ColumnFacts, survey: Survey) -> list[Key]:
    """Keys that may be the true one instead. If there are any, the user is asked."""
    others = [column for column in survey.columns.values() if column not in (key, item)]
    dates = [column for column in others if column.type == "date"]
    dates = dates or [column for column in others if column.role == "date"]
    parties = [column for column in others if column.role == "party"]
    if key.is_unique and key.is_full:
        # It may only number the lines of a customer's visits.
        is_long_enough = len(survey.table) > SEVERAL_ROWS
        return [(parties[0], *dates[:1])] if parties and is_long_enough else []

    keys: list[Key] = [(column,) for column in others if _is_finer_key(column, key, item)]
    owners = parties + [column for column in others if column.role == "place"]
    parts = [column for column in owners if key.share_split_by(column) > _MAX_SHARE_SPLIT]
    # One steady date is enough, since the lines of an order may be shipped on different days.
    if dates and all(_spans_days(key, date, survey) for date in dates):
        parts.append(dates[0])
    if parts:
        keys.append((key, *parts))
    return keys


def _spans_days(key: ColumnFacts, date: ColumnFacts, survey: Survey) -> bool:
    # The first test is the quicker.
    if key.share_split_by(date) <= _MAX_SHARE_SPLIT:
        return False
    return split_share(key.codes, survey.table.days(date.position)) > _MAX_SHARE_SPLIT


def _is_finer_key(column: ColumnFacts, key: ColumnFacts, item: ColumnFacts) -> bool:
    """Whether it divides the key's groups into smaller ones that still hold several items."""
    has_more_values = len(key.distinct) < len(column.distinct)
    if column.type not in ID_TYPES or not column.is_full or not has_more_values:
        return False
    if column.is_unique or column.share_split_by(key) > _MAX_SHARE_SPLIT:
        return False
    if key.share_split_by(column) <= _MAX_SHARE_SPLIT:
        return False
    share = column.share_split_by(item)
    groups = round(share * len(column.distinct))
    return share >= _MIN_SHARE_WITH_SEVERAL_ITEMS and groups >= _MIN_GROUPS_WITH_SEVERAL_ITEMS


def is_filled_down(key: Key, item: ColumnFacts) -> bool:
    """Whether each key stands on one row only, above rows that have an item and no key."""
    if all(column.is_full for column in key):
        return False
    codes = max((column.codes for column in key), key=np.count_nonzero)
    distinct, filled = np.count_nonzero(np.bincount(codes)[1:]), np.count_nonzero(codes)
    if codes[0] == BLANK or distinct < _MIN_SHARE_WRITTEN_ONCE * filled:
        return False
    return bool(item.codes[codes == BLANK].any())


def name_the_same(first: ColumnFacts, second: ColumnFacts) -> bool:
    """Whether two columns match one to one, and the first is filled wherever the second is."""
    are_one_to_one = not first.share_split_by(second) and not second.share_split_by(first)
    return are_one_to_one and is_filled_wherever(first, second)


def is_filled_wherever(first: ColumnFacts, second: ColumnFacts) -> bool:
    return not second.codes[first.codes == BLANK].any()
