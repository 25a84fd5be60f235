"""What the steps of reading one file share: options, limits, and the record of dropped rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Int64s
from basketry.data.profile import Dropped, DropReason, MergedName
from basketry.data.read_options import ReadOptions
from basketry.errors import AmbiguousFileError, LimitExceededError, UnreadableFileError
from basketry.hints import Hint
from basketry.reading.tables.table import Table

_Table = TypeVar("_Table", bound=Table)

REPORTED_ROWS = 5


class AmbiguousOptionsError(AmbiguousFileError):
    """A file can be read in several `ways`, each a set of options. None has been tried yet."""

    def __init__(self, doubt: str, ways: Sequence[dict[str, Any]]) -> None:
        super().__init__(doubt)
        self.ways = ways


@dataclass(frozen=True)
class ReadLimits:
    max_unpacked_bytes: int
    max_nesting: int
    max_line_bytes: int
    threads: int

    def check_unpacked(self, size: int) -> None:
        if size > self.max_unpacked_bytes:
            raise LimitExceededError(
                f"The file unpacks to more than {self.max_unpacked_bytes:,} bytes. Send a smaller "
                "one, or raise BASKETRY_MAX_UNPACKED_BYTES.",
                limit="BASKETRY_MAX_UNPACKED_BYTES",
            )

    def check_line(self, size: int, subject: str, advice: str) -> None:
        if size > self.max_line_bytes:
            raise LimitExceededError(
                f"{subject} is longer than {self.max_line_bytes:,} bytes. {advice}, or raise "
                "BASKETRY_MAX_LINE_BYTES.",
                limit="BASKETRY_MAX_LINE_BYTES",
            )

    def check_nesting(self, depth: int) -> None:
        if depth > self.max_nesting:
            raise LimitExceededError(
                f"The file's values nest more than {self.max_nesting} levels deep. Send a list of "
                "baskets or of flat records, or raise BASKETRY_MAX_NESTING.",
                limit="BASKETRY_MAX_NESTING",
            )


def _none_typed(_column: int, texts: pa.Array) -> Flags:
    return np.zeros(len(texts), np.bool_)


@dataclass
class Reading:
    """`options` are as the user sent them, and `found` fills in the ones left out.

    `catalog_columns` may be named by options although the file lacks them.
    """

    options: ReadOptions
    limits: ReadLimits
    catalog_columns: Sequence[str] = ()
    format: str = "text"
    declared_encoding: str | None = None
    ends_midline: bool = False
    # Which of a column's texts with a decimal point the file stores as numbers.
    # It may read the file again, so it is asked only where the column leaves a doubt.
    typed_numbers: Callable[[int, pa.Array], Flags] = _none_typed
    found: dict[str, Any] = field(default_factory=dict)
    dropped: dict[DropReason, Dropped] = field(default_factory=dict)
    merged_names: list[MergedName] = field(default_factory=list)
    hints: list[Hint] = field(default_factory=list)
    # Names the step that removed the last row, if one did.
    no_rows_error: UnreadableFileError | None = None
    # The keys of the transactions that lost all their lines.
    dropped_keys: pa.LargeStringArray | None = None

    @property
    def read_as(self) -> ReadOptions:
        return self.options.model_copy(update=self.found)

    def unsent(self, options: dict[str, Any]) -> dict[str, Any]:
        """Those of the options that the user left out."""
        sent = vars(self.options)
        return {name: value for name, value in options.items() if sent[name] in (None, [], "auto")}

    def trying(self, options: dict[str, Any]) -> Self:
        """A copy with these options too, and its own record of dropped rows and hints."""
        found = self.found | options
        return replace(self, found=found, dropped={}, merged_names=[], hints=[])

    def report(self, reason: DropReason, row_numbers: Int64s, count: int = 0) -> None:
        """Records dropped rows, or `count` dropped cells whose first are in these rows."""
        if len(row_numbers):
            dropped = self.dropped.setdefault(reason, Dropped(count=0, rows=[]))
            dropped.count += count or len(row_numbers)
            rows = {*dropped.rows, *row_numbers[:REPORTED_ROWS].tolist()}
            dropped.rows = sorted(rows)[:REPORTED_ROWS]

    def drop(self, table: _Table, rows: Flags, reason: DropReason) -> _Table:
        if not rows.any():
            return table
        self.report(reason, table.row_numbers(rows))
        return table.take(np.logical_not(rows))

    def drop_blank_rows(self, table: _Table) -> _Table:
        return self.drop(table, table.blank_rows(), "blank_rows")
