"""What the layouts ask of a table, to tell whether it is theirs."""

from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from app.domain.errors import AmbiguousFileError, UnreadableFileError
from workers.jit import Int32s
from workers.reading.columns import chosen_columns, labels
from workers.reading.context import Reading
from workers.reading.detection.doubts import AS_ATTRIBUTES, AS_BASKETS, Choice, ambiguous
from workers.reading.detection.roles import Role, role_of
from workers.reading.detection.sample import Row, Sample
from workers.reading.table import BLANK, Table

KEY_ROLES: tuple[Role, ...] = ("transaction", "id", "party")
COUNTABLE = ("flag", "integer", "decimal")


class Survey:
    """`columns` and `sample` cover only the columns that the options leave to give items."""

    def __init__(self, table: Table, sample: Sample, reading: Reading) -> None:
        self.table, self.options, self.format = table, reading.options, reading.format
        self.header = table.header or ()
        present = sorted({*sample.columns, *(at for at, name in enumerate(self.header) if name)})
        self.labels = labels(self.header, max(present, default=0) + 1)
        chosen = chosen_columns(table, self.options).tolist()
        self.columns = [column for column in present if chosen[min(column, len(chosen) - 1)]]
        self.sample = sample.only(self.columns)
        if not self.sample.columns:
            raise UnreadableFileError("No item is left in the columns that the options choose.")

    @cached_property
    def roles(self) -> dict[int, Role]:
        return {column: role_of(self.name(column)) for column in self.columns}

    def name(self, column: int) -> str:
        return self.header[column] if column < len(self.header) else ""

    def names(self, columns: list[int]) -> Row:
        return {column: name for column in columns if (name := self.name(column))}

    def having(self, *roles: Role) -> list[int]:
        return [column for column, role in self.roles.items() if role in roles]

    def is_unique(self, column: int) -> bool:
        """Whether no value comes twice in the whole column."""
        texts = self.sample.columns.get(column, [])
        if len(set(texts)) < len(texts):
            return False
        return bool(np.bincount(self.table.column(column))[BLANK + 1 :].max(initial=0) == 1)

    def is_index(self, column: int) -> bool:
        """Whether it is the first column, left unnamed by pandas or R."""
        name = self.name(column)
        return bool(self.header) and column == 0 and (not name or name.startswith("Unnamed: "))

    def counts_up(self, column: int) -> bool:
        """Whether the first rows are numbered one by one."""
        texts = [row.get(column, "") for row in self.sample.rows[:20]]
        if not all(text.isdecimal() and len(text) < 19 for text in texts):
            return False
        return [int(text) - int(texts[0]) for text in texts] == list(range(len(texts)))

    def split_share(self, keys: Int32s, codes: Int32s) -> float:
        """The share of distinct keys whose rows differ in `codes`, leaving blanks aside."""
        filled = (keys != BLANK) & (codes != BLANK)
        keys, codes = keys[filled], codes[filled]
        last = np.zeros(len(self.table.texts), np.int32)
        last[keys] = codes
        split = len(pc.unique(keys[last[keys] != codes]))
        return split / max(1, int(np.count_nonzero(last)))

    def skipping(self, columns: list[int]) -> Choice:
        skipped = [self.labels[column] for column in columns]
        return {"skip_columns": [*self.options.skip_columns, *skipped]}

    def doubt(self, doubt: str, choices: dict[str, Choice]) -> AmbiguousFileError:
        """An error that offers these choices, and the layouts that fit any table."""
        if self.options.layout == "auto":
            headed: dict[str, Choice] = {"if each row is a basket": {"layout": "baskets"}}
            if self.header and all(self.sample.kind(at) in COUNTABLE for at in self.columns[1:]):
                choices = {**choices, "if each column is an item": {"layout": "onehot"}}
            choices = {**choices, **AS_ATTRIBUTES, **(headed if self.header else AS_BASKETS)}
        if not self.header:
            first = ", ".join(repr(text[:40]) for text in list(self.sample.rows[0].values())[:8])
            doubt += f". No header was found, and the first row is {first}"
        return ambiguous(doubt, choices, self.labels)
