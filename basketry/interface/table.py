"""A table of rules, itemsets, items or transactions."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from basketry.interface import conversion, display
from basketry.interface.backend import Json, Rows
from basketry.interface.saving import replacing

ITEM_COLUMNS = frozenset({"item", "items", "antecedent", "consequent"})
_ROWS_PER_STEP = 10_000


class Table:
    """The rows that passed a call's filters. They are fetched each time that they are asked for."""

    def __init__(self, name: str, rows: Rows, has_integer_items: bool) -> None:
        self._name, self._rows = name, rows
        self._integer_columns = ITEM_COLUMNS if has_integer_items else frozenset()

    def to_arrow(self) -> pa.Table:
        """A set is a list, whose names are dictionary-encoded."""
        return conversion.to_arrow(self._rows.to_arrow(), self._integer_columns)

    def to_pandas(self) -> Any:
        """A `pandas.DataFrame`. A set is a tuple, so it can be grouped by and merged on."""
        return conversion.to_pandas(self._rows.to_arrow(), self._integer_columns)

    def to_polars(self) -> Any:
        """A `polars.DataFrame`. A set is a list."""
        polars = conversion.import_optional("polars")
        rows = self._rows.to_arrow()
        return polars.from_arrow(
            conversion.to_arrow(rows, self._integer_columns, encodes_sets=False)
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the API's download in the format that the extension names, such as `.csv`."""
        with replacing(path) as file:
            self.write(file, Path(path).suffix.removeprefix(".").lower())

    def write(self, file: IO[bytes], extension: str = "csv") -> None:
        """As `save`, to a file that is open for writing bytes."""
        self._rows.write(extension, file)

    def __len__(self) -> int:
        return self._rows.count()

    def __iter__(self) -> Iterator[Json]:
        """Each row as a dictionary. A set is a tuple."""
        for batch in self._rows.to_arrow().to_batches(_ROWS_PER_STEP):
            some = conversion.to_arrow(pa.table(batch), self._integer_columns, encodes_sets=False)
            for row in some.to_pylist():
                yield {
                    name: tuple(value) if isinstance(value, list) else value
                    for name, value in row.items()
                }

    def __repr__(self) -> str:
        return display.as_text(self._card())

    def _repr_html_(self) -> str:
        return display.as_html(self._card())

    def _card(self) -> display.Card:
        rows, total = self._rows.to_arrow(display.SHOWN_ROWS).to_pylist(), len(self)
        title = f"{total:,} {self._name.removesuffix('s') if total == 1 else self._name}"
        return display.Card(
            f"The first {len(rows)} of {title}" if len(rows) < total else title, rows
        )
