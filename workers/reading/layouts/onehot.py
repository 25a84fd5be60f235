"""An item a column, whose cells are flags or quantities."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.baskets import Baskets
from app.domain.errors import UnreadableFileError
from workers.reading.assembly import NO_ITEM, Meaning, assemble
from workers.reading.columns import cell_error, chosen_columns, labels
from workers.reading.context import Reading
from workers.reading.doubts import Choice
from workers.reading.headers import numbered_columns
from workers.reading.roles import TOTAL, is_known
from workers.reading.sample import most
from workers.reading.survey import KEY_ROLES, Survey
from workers.reading.table import Table
from workers.reading.values import FALSE, MISSING, TRUE, among, numbers

_COUNTABLE = ("flag", "integer", "decimal")


def read(table: Table, reading: Reading) -> Baskets:
    """A cell that is true, or above 0, puts its column's name in the basket."""
    width = max(len(table.header or ()), int(table.widths().max()))
    chosen = chosen_columns(table, reading.read_as)
    chosen = chosen[np.minimum(np.arange(width), len(chosen) - 1)]
    quantities = numbers(table.texts)[0]
    present = among(table.texts, TRUE) | (quantities > 0)
    unread = np.isnan(quantities) & ~among(table.texts, TRUE | FALSE | MISSING)
    if (column := table.first_column_with(unread, chosen)) >= 0:
        label = labels(table.header or (), width)[column]
        problem = f"which is no flag or quantity. Correct it, or send skip_columns={label}"
        raise cell_error(table, column, unread[table.column(column)], problem)

    names = [*(table.header or labels((), width))]
    names += [""] * (width - len(names))
    unnamed = chosen & np.array([not name for name in names])
    if (column := table.first_column_with(present, unnamed)) >= 0:
        raise UnreadableFileError(
            f"Column {column + 1} has no name to give its item. Name it, or send "
            f"skip_columns=#{column + 1}."
        )
    encoded = pc.dictionary_encode(pa.array(names, pa.large_string()))
    meaning = Meaning(
        of_text=np.where(present, 0, NO_ITEM).astype(np.int32),
        of_column=np.where(chosen, encoded.indices.to_numpy(), NO_ITEM).astype(np.int32),
    )
    return assemble(table, meaning, encoded.dictionary, reading)


def settle(survey: Survey) -> Choice:
    return {} if survey.options.columns else survey.skipping(_id_columns(survey))


def recognise(survey: Survey) -> Choice | None:
    sample = survey.sample
    if not survey.header and not sample.is_rectangular:
        return None
    ids = [] if survey.options.columns else _id_columns(survey)
    columns = [column for column in survey.columns if column not in ids]
    others = [column for column in columns if sample.kind(column) != "flag"]
    found: Choice = {"layout": "onehot", **survey.skipping(ids)}
    cells = sample.only(columns)
    if not survey.header:
        spelt_out = all(len(text) > 1 for text in cells.counts)
        repeating = any(len(set(row.values())) < len(row) for row in cells.rows)
        return found if not others and len(cells.counts) > 1 and (repeating or spelt_out) else None
    if not cells.counts or (
        len(cells.columns) == 1 and survey.roles[columns[0]] in ("item", "name")
    ):
        return None
    if others and not are_quantities(survey, columns):
        if (
            len(columns) - len(others) < 2
            or not most(sample.kind(at) in _COUNTABLE for at in columns)
            or _looks_long(survey)
        ):
            return None
        if 2 * len(others) > len(columns):
            return None
        raise survey.doubt(
            f"Most columns hold flags, but {survey.labels[others[0]]!r} does not",
            {
                "to take only the flags as items": {
                    "layout": "onehot",
                    **survey.skipping(ids + others),
                }
            },
            any_layout=True,
        )
    for column in ids:
        if survey.roles[column] == "transaction" and not survey.is_unique(column):
            raise survey.doubt(
                f"Several rows have the same {survey.labels[column]!r}, and are not joined",
                {"to take each row as a transaction": found},
            )
    return found


def _looks_long(survey: Survey) -> bool:
    return bool(survey.having(*KEY_ROLES)) and any(
        survey.sample.kind(column) != "flag" for column in survey.having("item", "name")
    )


def are_quantities(survey: Survey, columns: list[int]) -> bool:
    """Numbers are quantities if half are zero or blank, and no name says something else."""
    sample = survey.sample.only(columns)
    if not all(sample.kind(column) in _COUNTABLE for column in columns) or _looks_long(survey):
        return False
    names = {column: survey.name(column) for column in columns}
    described = any(
        is_known(names[at]) and survey.roles[at] != "item" and sample.kind(at) != "flag"
        for at in columns
    )
    zeros = sum(count for text, count in sample.counts.items() if not text.strip("0.,"))
    if described or (not zeros and sample.is_packed) or (numbered_columns(names) and not zeros):
        return False
    return 2 * (sample.counts.total() - zeros) <= len(columns) * len(sample.rows)


def _id_columns(survey: Survey) -> list[int]:
    """The columns that name, date or add up a row."""
    sample, ids = survey.sample, []
    for column, role in survey.roles.items():
        kind, name = sample.kind(column), survey.name(column)
        named = role in KEY_ROLES and is_known(name)
        if kind == "flag":
            is_id = survey.is_index(column) or (named and column == 0 and survey.is_unique(column))
        else:
            is_id = (
                named
                or survey.is_index(column)
                or kind in ("date", "time")
                or bool(TOTAL.fullmatch(name))
            )
        if not is_id and column == 0 and kind != "flag" and survey.is_unique(column):
            rows = len(sample.rows)
            is_id = kind not in _COUNTABLE or rows >= 20 or (rows >= 4 and survey.counts_up(column))
        if is_id:
            ids.append(column)
    return ids
