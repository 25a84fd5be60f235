"""An item a row, beside the columns that name its transaction. Rows come in any order."""

from itertools import groupby

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.baskets import Baskets
from app.domain.errors import AmbiguousFileError, InvalidParameterError, UnreadableFileError
from workers.jit import Int32s
from workers.reading.assembly import assemble, texts_as_items
from workers.reading.columns import find_column
from workers.reading.context import Reading
from workers.reading.doubts import Choice
from workers.reading.roles import is_known
from workers.reading.survey import KEY_ROLES, Survey
from workers.reading.table import BLANK, Table, group

# An export may carry a few transactions past midnight, or to another till.
_TOLERATED_SPLITS = 0.05


def read(table: Table, reading: Reading) -> Baskets:
    options = reading.read_as
    keys = [find_column(table, name, "transaction_column") for name in options.transaction_column]
    item = find_column(table, options.item_column or "", "item_column")
    if item in keys:
        raise InvalidParameterError("item_column and transaction_column name the same column.")
    for reason, columns in ("blank_keys", keys), ("blank_items", [item]):
        blank = np.logical_or.reduce([table.column(column) == BLANK for column in columns])
        table = reading.drop(table, blank, reason)  # type: ignore[arg-type]
    if not len(table):
        raise UnreadableFileError("Every row has a blank transaction or item. Check the columns.")

    groups = np.zeros(len(table), np.int32)
    for key in keys:
        pairs = groups.astype(np.int64) << 32 | table.column(key)
        groups = pc.dictionary_encode(pairs).indices.to_numpy().copy()
    offsets, order = group(groups)
    numbers = table.numbers[order]
    cells = table.column(item)[order]
    grouped = Table(offsets[:-1], offsets[1:], numbers[offsets[:-1]], cells, table.texts)
    return assemble(grouped, texts_as_items(table), table.texts, reading, numbers)


def recognise(survey: Survey) -> Choice | None:
    if not survey.header:
        return _recognise_without_names(survey)
    keys, items = _key_columns(survey), _item_columns(survey)
    if not keys or not items or _holds_baskets(survey, keys, items):
        return None
    return settle(survey)


def settle(survey: Survey) -> Choice:
    """The key and the item column: those the user named, or the only plausible ones."""
    options = survey.options
    keys, items = _key_columns(survey), _item_columns(survey)
    if not options.transaction_column:
        _check_key(survey, keys)
    if not options.item_column and not _are_alike(survey, items):
        raise doubt(survey, "It is not clear which column names the item")
    return {"layout": "long", **_choice(survey, keys[:1], items[0] if items else None)}


def doubt(survey: Survey, subject: str, keys: list[list[int]] | None = None) -> AmbiguousFileError:
    """An error that offers each likely key with each likely item column."""
    keys = keys or [[key] for key in _key_columns(survey)[:3]] or [[]]
    items: list[int | None] = [*_item_columns(survey)[:3]] or [None]
    choices = {}
    for key, item in [(key, items[0]) for key in keys] + [(keys[0], item) for item in items[1:]]:
        choice = _choice(survey, key, item)
        per = " and ".join(choice["transaction_column"])  # type: ignore[arg-type]
        choices[f"for a basket of {choice['item_column']} values per {per}"] = choice
    return survey.doubt(subject, choices, any_layout=True)


def _choice(survey: Survey, keys: list[int], item: int | None) -> Choice:
    options, labels = survey.options, survey.labels
    return {
        "transaction_column": options.transaction_column
        or [labels[key] for key in keys]
        or ["COLUMN"],
        "item_column": options.item_column or ("COLUMN" if item is None else labels[item]),
    }


def _free_columns(survey: Survey) -> list[int]:
    options = survey.options
    taken = [
        find_column(survey.table, name, "transaction_column") for name in options.transaction_column
    ]
    if options.item_column:
        taken.append(find_column(survey.table, options.item_column, "item_column"))
    free = [column for column in survey.sample.columns if column not in taken]
    return [column for column in free if not survey.is_index(column) or len(free) + len(taken) < 3]


def _best_named(survey: Survey, columns: list[int]) -> list[int]:
    return [column for column in columns if is_known(survey.name(column))] or columns


def _key_columns(survey: Survey) -> list[int]:
    if survey.options.transaction_column:
        return []
    free, kind = _free_columns(survey), survey.sample.kind
    named = [
        column for column in survey.having(*KEY_ROLES) if column in free and kind(column) != "date"
    ]
    repeating = [column for column in named if not survey.is_unique(column)]
    strong = [column for column in named if survey.roles[column] == "transaction"]
    if named:
        return _best_named(
            survey,
            [column for column in strong if column in repeating] or strong or repeating or named,
        )
    others = [
        column
        for column in free
        if survey.roles[column] not in ("item", "name", "measure", "detail")
    ]
    ids = [column for column in others if kind(column) in ("integer", "code", "flag")]
    return (ids if len(others) > 1 else others)[:3]


def _item_columns(survey: Survey) -> list[int]:
    """The candidates, with names before codes."""
    if survey.options.item_column:
        return []
    keys, kind = _key_columns(survey)[:1], survey.sample.kind
    free = [column for column in _free_columns(survey) if column not in keys]
    named = _best_named(
        survey, [column for column in free if survey.roles[column] in ("item", "name")]
    )
    others = [column for column in free if survey.roles[column] in ("", "id")]
    words = [column for column in others if kind(column) == "word"]
    return sorted(named or (free if len(free) == 1 else words), key=lambda at: kind(at) != "word")


def _are_alike(survey: Survey, columns: list[int]) -> bool:
    """Whether there is a column, and the rest only rename its values, as codes do names."""
    if not columns:
        return False
    first = survey.table.column(columns[0])
    for column in columns[1:]:
        other = survey.table.column(column)
        if survey.split_share(column, first) or survey.split_share(columns[0], other):
            return False
        if ((first == BLANK) & (other != BLANK)).any():
            return False
    return True


def _holds_baskets(survey: Survey, keys: list[int], items: list[int]) -> bool:
    """Whether each row is a transaction of its own, or has several cells for items."""
    if len(items) > 1 and survey.sample.only(items).shares_values:
        return True
    if not survey.is_unique(keys[0]):
        unnamed = not survey.having(*KEY_ROLES) or not survey.having("item", "name")
        measures = survey.having("measure", "date", "time")
        return (unnamed and len(survey.columns) - len(measures) > 2) or survey.roles[items[0]] in (
            "measure",
            "date",
            "time",
        )
    named = survey.roles[keys[0]] == "transaction" and survey.roles[items[0]] == "item"
    too_wide = survey.columns[-1] >= len(survey.header)
    return too_wide or len(items) > 1 or not (named or len(survey.columns) == 2)


def _check_key(survey: Survey, keys: list[int]) -> None:
    subject = "It is not clear which column tells transactions apart"
    if not _are_alike(survey, keys):
        raise doubt(survey, subject)
    key, free = keys[0], _free_columns(survey)
    others = [
        column for column in survey.having("party", "place") if column != key and column in free
    ]
    dates = [
        at
        for at in free
        if at != key and (survey.roles[at] == "date" or survey.sample.kind(at) == "date")
    ]
    if (
        survey.is_unique(key)
        and len(survey.table) > 10
        and (parties := survey.having("party"))
        and key not in parties
    ):
        subject = f"No two rows have the same {survey.labels[key]!r}, so it may number the rows"
        raise doubt(survey, subject, [[parties[0], *dates[:1]], [key]])
    splitting = [
        at for at in others if survey.split_share(key, survey.table.column(at)) > _TOLERATED_SPLITS
    ]
    # One steady date is enough: the lines of an order may be shipped on different days.
    if all(survey.split_share(key, _days(survey.table, at)) > _TOLERATED_SPLITS for at in dates):
        splitting += dates[:1]
    if splitting:
        subject = (
            f"Rows with the same {survey.labels[key]!r} differ in {survey.labels[splitting[0]]!r}, "
            "so it is not clear what one transaction is"
        )
        raise doubt(survey, subject, [[key, *splitting], [key]])


def _days(table: Table, column: int) -> Int32s:
    """A code for each row's date, without its time."""
    texts, positions = table.values(column)
    days = pc.replace_substring_regex(texts, r"[T ]\d\d?:.*", "")
    codes: Int32s = pc.dictionary_encode(days).indices.to_numpy() + 1
    codes[np.asarray(pc.equal(days, pa.scalar("", days.type)))] = BLANK
    return codes[positions]


def _recognise_without_names(survey: Survey) -> Choice | None:
    """Only an id beside a word is plain. Other rows that group like this raise a doubt."""
    sample = survey.sample
    if not sample.is_rectangular:
        return None
    first, second, *more = survey.columns
    keys = [row.get(first) for row in sample.rows]
    if len(set(keys)) < 2 or survey.is_unique(first):
        return None
    kinds = sample.kind(first), sample.kind(second)
    choice = _choice(survey, [first], second)
    if not more and not sample.shares_values:
        is_id = kinds[0] in ("integer", "code") and kinds[1] == "word"
        if is_id or (kinds[0] == "integer" and kinds[1] == "code"):
            return {"layout": "long", **choice}
    distinct = len(set(keys)), len({row.get(second) for row in sample.rows})
    varied = survey.split_share(first, survey.table.column(second)) * distinct[0] >= 2 - 1e-9
    ascending = kinds == ("integer", "integer") and all(
        (len(row.get(first, "")), row.get(first, ""))
        < (len(row.get(second, "")), row.get(second, ""))
        for row in sample.rows
    )
    grouped = (
        kinds[0] in ("integer", "code")
        and len(list(groupby(keys))) == distinct[0] >= 4
        and not (ascending and sample.shares_values)
    )
    apart = (
        not more
        and survey.format in ("text", "excel")
        and (not sample.shares_values or (len(keys) > 50 and distinct[0] > 3 * distinct[1]))
    )
    if varied and (apart or (grouped and len(more) <= 2)):
        purpose = "if the first column names a transaction and the second an item"
        raise survey.doubt(
            "Each row may be a basket, or one item of a transaction",
            {purpose: choice},
            any_layout=True,
        )
    return None
