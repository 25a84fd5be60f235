"""A view's columns as text, in the style of one format."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.kernels.masks import MASK_ITEMS
from basketry.results.columns import FLAG, MASK_SUFFIX, Expression, flatten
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
from basketry.results.shown_columns import SetColumn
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
    row_number: Callable[[Texts], Texts] | None = None
    """Writes the ids of transactions that have no key, if not as `text` does."""
    formula_start: str = ""
    """A set that starts with a match of this pattern gets an apostrophe before it."""


def fields(view: View, style: Style, items: pa.Array | None = None) -> dict[str, list[Part]]:
    """Every column that the rows show, in order. The codes stand for these `items`, if given."""
    shown, suffix = view.shown_columns, _set_suffix(view, style) if items is None else ""
    opening, separator, closing = style.around_sets
    # Both sides of a rule show the same texts, which are escaped only once.
    pieces_by_texts: dict[int, Texts] = {}

    def set_field(column: SetColumn) -> list[Part]:
        texts = column.texts if items is None else column.texts.take(items)
        if (pieces := pieces_by_texts.get(id(column.texts))) is None:
            pieces = wrap("", style.item(texts), separator)
            pieces = mask_byte_pieces(pieces) if suffix else pieces
            pieces_by_texts[id(column.texts)] = pieces
        guard = [_formula_guard(column.source, texts, style)] if style.formula_start else []
        cells = partial(Cells, pieces, trim=len(separator))
        return [opening, *guard, lambda batch: cells(batch[column.source + suffix]), closing]

    return {
        name: set_field(shown.sets[name])
        if name in shown.sets
        else [value_field(view.shown[name], style)]
        for name in shown.names
    }


def field_batches(view: View, style: Style) -> Iterator[pa.RecordBatch]:
    """The view's rows, as its `fields` take them."""
    if view.table.weights is not None:
        return view.listed_batches()
    sets, suffix = view.columns.sets, _set_suffix(view, style)
    return view.batches([name + suffix if name in sets else name for name in view.columns.stored])


def _set_suffix(view: View, style: Style) -> str:
    """MASK_SUFFIX if the sets are quicker to write from masks, and otherwise nothing."""
    table = view.table
    if style.formula_start or not table.reads_masks:
        return ""
    if view.chunk_starts[-1] < _MIN_ROWS_FOR_MASKS or len(table.names) > MASK_ITEMS:
        return ""
    shown = (table.names, table.labels, *view.shown_columns.item_columns.values())
    size = sum(texts.nbytes for texts in shown if texts is not None)
    return MASK_SUFFIX if size <= _MAX_TEXT_BYTES_FOR_MASKS else ""


def _formula_guard(source: str, texts: Texts, style: Style) -> Part:
    """An apostrophe for each set that a spreadsheet would run, or else nothing."""
    alone, before_others = (
        np.asarray(pc.match_substring_regex(start, style.formula_start), np.bool_)
        for start in (texts, wrap("", texts, style.around_sets[1]))
    )

    def cells(batch: pa.RecordBatch) -> Cells:
        codes, offsets = flatten(batch[source])
        sizes = np.diff(offsets)
        is_formula, has_items = np.zeros(len(batch), np.bool_), sizes > 0
        first = codes[offsets[:-1][has_items]]
        is_formula[has_items] = np.where(sizes[has_items] > 1, before_others[first], alone[first])
        return Cells(pa.array(["", "'"], pa.large_string()), is_formula)

    return cells


def value_field(column: Expression, style: Style) -> Callable[[pa.RecordBatch], Cells]:
    if column.texts:
        return partial(_text_cells, column, style)
    if column.type == FLAG:
        words = pa.array(style.flags, pa.large_string())
        return lambda batch: Cells(words, column.compute(batch))
    return lambda batch: number_cells(column.compute(batch), style.numbers)


def _text_cells(column: Expression, style: Style, batch: pa.RecordBatch) -> Cells:
    texts, picks = column.distinct_texts(batch)
    write = (pa.types.is_integer(texts.type) and style.row_number) or style.text
    return Cells(write(texts.cast(pa.large_string())).fill_null(style.numbers.undefined), picks)


def lines(template: Sequence[Part], batches: Iterable[pa.RecordBatch]) -> Stream:
    def fill_template(batch: pa.RecordBatch) -> list[str | Cells]:
        return [part if isinstance(part, str) else part(batch) for part in template]

    return render_batches(map(fill_template, batches))


def join_with_commas(fields: Iterable[Sequence[Part]]) -> list[Part]:
    return [part for field in fields for part in (",", *field)][1:]
