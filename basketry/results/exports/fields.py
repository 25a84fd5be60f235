"""A view's columns as text, in the style of one format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from basketry.kernels.masks import MASK_ITEMS
from basketry.results.columns import FLAG, MASK_SUFFIX, SEGMENT, Expression, labels_of
from basketry.results.exports.streams import Stream
from basketry.results.exports.text import (
    Cells,
    NumberStyle,
    Texts,
    mask_byte_pieces,
    number_cells,
    render_batches,
    wrap,
)
from basketry.results.view import View

Part = str | Callable[[pa.RecordBatch], Cells]

# The tables for writing masks take as long to make as they save on this many rows.
_MIN_ROWS_FOR_MASKS = 10_000
# Those tables hold each name 128 times.
_MAX_TEXT_BYTES_FOR_MASKS = 2**14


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
    suffix = _set_suffix(view) if items is None else ""

    def sets(texts: Texts, name_of: Callable[[str], str]) -> dict[str, list[Part]]:
        opening, separator, closing = style.around_sets
        pieces = wrap("", style.item(texts if items is None else texts.take(items)), separator)
        cells = partial(Cells, mask_byte_pieces(pieces) if suffix else pieces, trim=len(separator))
        return {
            name_of(name): [opening, _set_field(name + suffix, cells), closing]
            for name in view.columns.sets
        }

    labels = view.table.labels
    return {
        **sets(view.table.names, str),
        **{name: [value_field(view, column, style)] for name, column in view.shown.items()},
        **({} if labels is None else sets(labels, labels_of)),
    }


def field_batches(view: View) -> Iterator[pa.RecordBatch]:
    """The view's rows, as its `fields` take them."""
    sets, suffix = view.columns.sets, _set_suffix(view)
    return view.batches([name + suffix if name in sets else name for name in view.columns.stored])


def _set_suffix(view: View) -> str:
    """MASK_SUFFIX if the sets are quicker to write from masks, and otherwise nothing."""
    table = view.table
    if view.chunk_starts[-1] < _MIN_ROWS_FOR_MASKS or len(table.names) > MASK_ITEMS:
        return ""
    size = sum(texts.nbytes for texts in (table.names, table.labels) if texts is not None)
    return MASK_SUFFIX if size <= _MAX_TEXT_BYTES_FOR_MASKS else ""


def _set_field(name: str, cells: Callable[[pa.Array], Cells]) -> Part:
    return lambda batch: cells(batch[name])


def value_field(view: View, column: Expression, style: Style) -> Callable[[pa.RecordBatch], Cells]:
    if column.type == FLAG:
        words = pa.array(style.flags, pa.large_string())
    elif column.type == SEGMENT:
        words = style.text(pa.array(view.table.segments, pa.large_string()))
    else:
        return lambda batch: number_cells(column.compute(batch), style.numbers)
    return lambda batch: Cells(words, column.compute(batch))


def lines(template: Sequence[Part], batches: Iterable[pa.RecordBatch]) -> Stream:
    def fill_template(batch: pa.RecordBatch) -> list[str | Cells]:
        return [part if isinstance(part, str) else part(batch) for part in template]

    return render_batches(map(fill_template, batches))


def join_with_commas(fields: Iterable[Sequence[Part]]) -> list[Part]:
    return [part for field in fields for part in (",", *field)][1:]
