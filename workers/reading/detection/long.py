"""Telling, under a header, which columns name the transaction and the item."""

import numpy as np
import pyarrow.compute as pc

from app.domain.errors import AmbiguousFileError
from workers.jit import Int32s
from workers.reading.columns import find_column
from workers.reading.detection.doubts import SOME_COLUMN, Choice
from workers.reading.detection.roles import is_known
from workers.reading.detection.survey import KEY_ROLES, Survey
from workers.reading.table import BLANK, Table

# An export may carry a few transactions past midnight, or to another till.
_TOLERATED_SPLITS = 0.05
_OFFERED = 3


def recognise(survey: Survey) -> Choice | None:
    keys, items = _key_columns(survey), _item_columns(survey)
    return settle(survey) if keys and items and _is_long(survey, keys[0], items) else None


def settle(survey: Survey) -> Choice:
    """The key and the item column: those the user named, or the only plausible ones."""
    keys, items = _key_columns(survey), _item_columns(survey)
    if not survey.options.transaction_column:
        if not _are_alike(survey, keys):
            raise doubt(survey, "It is not clear which column tells transactions apart")
        _check_key(survey, keys[0])
    if not survey.options.item_column and not _are_alike(survey, items):
        raise doubt(survey, "It is not clear which column names the item")
    found: Choice = {"layout": "long", **choice(survey, keys[:1], items[:1])}
    named = [name for name in survey.header if name.lower() in ("quantity", "qty")]
    if len(named) == 1 and not survey.options.quantity_column:
        found["quantity_column"] = named[0]
    return found


def choice(survey: Survey, key: list[int], item: list[int]) -> Choice:
    key_labels, item_labels = ([survey.labels[at] for at in ats] for ats in (key, item))
    return {
        "transaction_column": survey.options.transaction_column or key_labels or [SOME_COLUMN],
        "item_column": survey.options.item_column or [*item_labels, SOME_COLUMN][0],
    }


def doubt(survey: Survey, subject: str, keys: list[list[int]] | None = None) -> AmbiguousFileError:
    """An error that offers each likely key, and each likely item column."""
    keys = keys or [[key] for key in _key_columns(survey)[:_OFFERED]] or [[]]
    items = [[item] for item in _item_columns(survey)]
    items = items if 0 < len(items) <= _OFFERED else [[]]
    choices = {}
    for key, item in [(key, items[0]) for key in keys] + [(keys[0], item) for item in items[1:]]:
        per = " and ".join(survey.labels[column] for column in key) or "transaction"
        what = survey.labels[item[0]] if item else "items"
        choices[f"for a basket of {what} per {per}"] = choice(survey, key, item)
    return survey.doubt(subject, choices)


def _free_columns(survey: Survey) -> list[int]:
    options = survey.options
    named = [("transaction_column", name) for name in options.transaction_column]
    named += [("item_column", options.item_column)] if options.item_column else []
    taken = [find_column(survey.table, name, option) for option, name in named]
    free = [column for column in survey.sample.columns if column not in taken]
    # pandas' index is a key only where nothing else can be.
    return [at for at in free if not survey.is_index(at) or len(free) + len(taken) < 3]


def _best_named(survey: Survey, columns: list[int]) -> list[int]:
    return [column for column in columns if is_known(survey.name(column))] or columns


def _key_columns(survey: Survey) -> list[int]:
    """The candidates: by name if any has a key's, and else those that hold ids."""
    if survey.options.transaction_column:
        return []
    roles, kind = survey.roles, survey.sample.kind
    free = [column for column in _free_columns(survey) if kind(column) not in ("date", "time")]
    named = [column for column in free if roles[column] in KEY_ROLES]
    if named := [column for column in named if roles[column] == "transaction"] or named:
        return _best_named(survey, [at for at in named if not survey.is_unique(at)] or named)
    # Shopify has the order's number under "Name".
    ids = [at for at in free if roles[at] in ("", "name") and kind(at) in ("integer", "code")]
    return ids or ([at for at in free if not roles[at]][:1] if len(free) <= 2 else [])


def _item_columns(survey: Survey) -> list[int]:
    """The candidates, with names before codes."""
    if survey.options.item_column:
        return []
    key, roles, kind = _key_columns(survey)[:1], survey.roles, survey.sample.kind
    free = [column for column in _free_columns(survey) if column not in key]
    named = _best_named(survey, [column for column in free if roles[column] in ("item", "name")])
    words = [column for column in free if roles[column] in ("", "id") and kind(column) == "word"]
    return sorted(named or (free if len(free) == 1 else words), key=lambda at: kind(at) != "word")


def _is_long(survey: Survey, key: int, items: list[int]) -> bool:
    """The less that the names say, the more the rows must show."""
    key_role, item_role = survey.roles[key], survey.roles[items[0]]
    has_item_columns = len(items) > 1 and survey.sample.only(items).shares_values
    if has_item_columns or item_role in ("measure", "date", "time") or key >= len(survey.header):
        return False
    is_named = key_role == "transaction" and item_role == "item"
    is_pair = len(_free_columns(survey)) - len(survey.having("measure", "date", "time")) <= 2
    if survey.is_unique(key):
        is_one_item = len(items) == 1 and survey.columns[-1] < len(survey.header)
        return is_one_item and (is_named or (is_pair and bool(key_role)))
    if key_role:
        has_item_name = item_role == "item" or (item_role == "name" and key_role == "transaction")
        return is_pair or (has_item_name and (is_named or is_known(survey.name(key))))
    is_id = survey.sample.kind(key) in ("integer", "code") and key == survey.columns[0]
    is_shown = is_id and survey.sample.is_grouped(key) and not survey.sample.shares_values
    return is_pair and (item_role == "item" or is_shown)


def _are_alike(survey: Survey, columns: list[int]) -> bool:
    """Whether there is a column, and the rest only rename its values, as codes do names."""
    for column in columns[1:]:
        first, other = survey.table.column(columns[0]), survey.table.column(column)
        is_fuller = ((first == BLANK) & (other != BLANK)).any()
        if is_fuller or survey.split_share(first, other) or survey.split_share(other, first):
            return False
    return bool(columns)


def _check_key(survey: Survey, key: int) -> None:
    """A key that spans days, stores or customers may be only part of a transaction's."""
    table, label = survey.table, survey.labels[key]
    free = [column for column in _free_columns(survey) if column != key]
    dates = [at for at in free if "date" in (survey.roles[at], survey.sample.kind(at))]
    parties = [column for column in survey.having("party") if column in free]
    if parties and len(table) > 10 and survey.is_unique(key):
        subject = f"No two rows have the same {label!r}, so it may only number the rows"
        raise doubt(survey, subject, [[parties[0], *dates[:1]], [key]])

    keys = table.column(key)

    def splits(codes: Int32s) -> bool:
        return survey.split_share(keys, codes) > _TOLERATED_SPLITS

    owners = [column for column in survey.having("party", "place") if column in free]
    splitting = [column for column in owners if splits(table.column(column))]
    # One steady date is enough: the lines of an order may be shipped on different days.
    if all(splits(table.column(column)) and splits(_days(table, column)) for column in dates):
        splitting += dates[:1]
    if splitting:
        subject = (
            f"Rows with the same {label!r} differ in {survey.labels[splitting[0]]!r}, so it is "
            "not clear what one transaction is"
        )
        raise doubt(survey, subject, [[key, *splitting], [key]])


def _days(table: Table, column: int) -> Int32s:
    """A code for each row's date, without its time."""
    texts, positions = table.values(column)
    days = pc.replace_substring_regex(texts, r"[T ]\d\d?:.*", "")
    codes = pc.dictionary_encode(days).indices.to_numpy() + 1
    return np.where(np.asarray(pc.equal(days, "")), BLANK, codes)[positions]
