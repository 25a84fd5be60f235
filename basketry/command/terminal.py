"""A result's first rows, for a person at a terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from basketry.interface.display import printable
from basketry.report.formatting import column_value
from basketry.results.columns import labels_of

_SETS = ("items", "antecedent", "consequent")
_RULE_NUMBERS = ("count", "excess", "confidence", "lift", "value")
_ITEMSET_NUMBERS = ("count", "support", "value")


def print_rows(rows: Sequence[dict[str, Any]], also_shown: Iterable[str]) -> None:
    """Long sets are wrapped, and a number is never cut."""
    usual = _ITEMSET_NUMBERS if "items" in rows[0] else _RULE_NUMBERS
    wanted = {*usual, *also_shown}
    sets = [name for name in rows[0] if name in _SETS]
    numbers = [
        name for name, value in rows[0].items() if name in wanted and not isinstance(value, tuple)
    ]
    table = Table(
        *(Column(name, overflow="fold") for name in sets),
        *(Column(name, justify="right", no_wrap=True) for name in numbers),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        collapse_padding=True,
    )
    for row in rows:
        # As `Text`, a name is never taken for rich's markup.
        table.add_row(
            *(Text(_set_text(row, name)) for name in sets),
            *(Text(column_value(row[name], name)) for name in numbers),
        )
    console = Console(color_system=None)
    console.width = max(console.width, _least_width(table))
    console.print(table)


def _set_text(row: dict[str, Any], name: str) -> str:
    items = row[name]
    labels = row.get(labels_of(name)) or items
    names = (str(label or item) for item, label in zip(items, labels, strict=True))
    return printable(" + ".join(names))


def _least_width(table: Table) -> int:
    """With less room than this, rich would cut the numbers or leave columns out."""
    gap = 2
    return sum(
        gap + max(map(len, map(str, [column.header, *(column.cells if column.no_wrap else ())])))
        for column in table.columns
    )
