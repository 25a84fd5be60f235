"""A view's columns as text, in the style of one format."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from app.domain.tables import FLAG, SEGMENT
from app.results.columns import Column, labels_of
from app.results.exports.streams import Stream
from app.results.exports.text import (
    Cells,
    NumberStyle,
    Texts,
    number_cells,
    spelt,
    with_pairs,
    wrap,
)
from app.results.view import View

# A batch as its columns by name, so that two fields of one column get the same array.
Batch = dict[str, pa.Array]
Part = str | Callable[[Batch], Cells]

# A table of all pairs of names pays if it is used often, and stays in the processor's cache.
_ROWS_PER_PAIR = 32
_MOST_PAIRS = 2**13


class Style(NamedTuple):
    item: Callable[[Texts], Texts]
    """Writes the names or labels within a set."""
    around_sets: tuple[str, str, str]
    """What opens a set, separates its items, and closes it."""
    text: Callable[[Texts], Texts]
    """Writes whole cells of text."""
    numbers: NumberStyle
    flags: tuple[str, str] = ("false", "true")


def fields(view: View, style: Style, items: pa.Array | None = None) -> dict[str, list[Part]]:
    """Every column that the rows show, in order. The codes stand for these `items`, if given."""
    most_pairs = min(view.chunk_starts[-1] // _ROWS_PER_PAIR, _MOST_PAIRS) if items is None else 0

    def sets(texts: Texts, name_of: Callable[[str], str]) -> dict[str, list[Part]]:
        opening, separator, closing = style.around_sets
        pieces = wrap("", style.item(texts if items is None else texts.take(items)), separator)
        paired = len(pieces) if len(pieces) ** 2 <= most_pairs else 0
        pieces = with_pairs(pieces) if paired else pieces
        cells = partial(Cells, pieces, trim=len(separator), paired=paired)
        return {
            name_of(name): [opening, _set_field(name, cells), closing] for name in view.columns.sets
        }

    labels = view.table.labels
    return {
        **sets(view.table.names, str),
        **{name: [value_field(view, column, style)] for name, column in view.shown.items()},
        **({} if labels is None else sets(labels, labels_of)),
    }


def _set_field(name: str, cells: Callable[[pa.ListArray], Cells]) -> Part:
    return lambda batch: cells(batch[name])


def value_field(view: View, column: Column, style: Style) -> Callable[[Batch], Cells]:
    if column.type == FLAG:
        words = pa.array(style.flags, pa.large_string())
    elif column.type == SEGMENT:
        words = style.text(pa.array(view.table.segments, pa.large_string()))
    else:
        return lambda batch: number_cells(column.compute(batch), style.numbers)
    return lambda batch: Cells(words, column.compute(batch))


def lines(template: Sequence[Part], batches: Iterable[pa.RecordBatch]) -> Stream:
    for batch in batches:
        columns = dict(zip(batch.column_names, batch.columns, strict=True))
        yield from spelt([part if isinstance(part, str) else part(columns) for part in template])


def separated(fields: Iterable[Sequence[Part]]) -> list[Part]:
    return [part for field in fields for part in (",", *field)][1:]
