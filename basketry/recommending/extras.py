"""What a recommender stores beside its rules, so that it serves after its data set has gone."""

from typing import Literal

from pydantic import BaseModel

from basketry.arrays import narrowed
from basketry.data.lines import Column
from basketry.data.values import ColumnMark, DateOrder
from basketry.recommending.histories import Histories
from basketry.recommending.item_columns import ItemColumns
from basketry.results.storage import ResultWriter
from basketry.results.stored_table import StoredTable

Goal = Literal["complements", "substitutes"]

_SUBJECT = "recommender"


class _Description(BaseModel):
    """The defaults are right for other jobs, and for a recommender of an earlier release."""

    goal: Goal = "complements"
    has_histories: bool = False
    # The decimal mark of each of the items' columns.
    item_columns: dict[str, ColumnMark | None] = {}
    date_order: DateOrder | None = None
    folded_column: str | None = None


def put_extras(
    writer: ResultWriter, goal: Goal, columns: ItemColumns, histories: Histories | None
) -> None:
    for number, column in enumerate(columns.columns.values()):
        writer.put_array(f"item_columns/{number}/texts", column.texts)
        writer.put_array(f"item_columns/{number}/codes", narrowed(column.codes))
    if histories:
        histories.write(writer)
    description = _Description(
        goal=goal,
        has_histories=histories is not None,
        item_columns={name: column.decimal_mark for name, column in columns.columns.items()},
        date_order=columns.date_order,
        folded_column=columns.folded_column,
    )
    writer.put_description(_SUBJECT, description)


def is_recommender(table: StoredTable) -> bool:
    return table.kind == "rules" and "weight" in table.columns


class Extras:
    def __init__(self, table: StoredTable) -> None:
        self._reader, self._description = table.reader, _Description()
        if is_recommender(table):
            _, stored = self._reader.descriptions(_SUBJECT)
            self._description = _Description.model_validate_json(stored)
        self.goal = self._description.goal

    def histories(self) -> Histories | None:
        return Histories.read(self._reader) if self._description.has_histories else None

    def item_columns(self) -> ItemColumns:
        description, columns = self._description, {}
        for number, (name, mark) in enumerate(description.item_columns.items()):
            texts = self._reader.array(f"item_columns/{number}/texts")
            codes = self._reader.array(f"item_columns/{number}/codes").to_numpy()
            columns[name] = Column("item", texts, codes, mark)
        return ItemColumns(columns, description.date_order, description.folded_column)
