"""The formats that give each row a line: CSV, JSON Lines and SPMF's text."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.results.columns import Numbers
from app.results.exports.names import refuse_names, with_own_names
from app.results.exports.streams import Stream, in_parts, render_ahead
from app.results.exports.text import (
    Cells,
    NumberStyle,
    SetStyle,
    Texts,
    escape,
    join_rows,
    number_cells,
    numerals,
)
from app.results.view import View

Record = dict[str, Any]

SET_CELL_ESCAPES = {"\\": "\\\\", ",": "\\,"}
# The last three are line ends to some readers, though JSON would allow them.
_JSON_ESCAPES = {
    character: json.dumps(character)[1:-1]
    for character in ("\\", '"', *map(chr, range(32)), "\x85", "\u2028", "\u2029")
}
_PLAIN_NUMBERS = NumberStyle(infinite="inf", undefined="")
_NUMBER_BYTES = 12  # On average.
_SPMF_WORD = r"^[\pL\pN_][^\pZ\pC#]*$"


@dataclass(frozen=True)
class Field:
    """The place of a column in a line."""

    name: str


@dataclass(frozen=True)
class Line:
    """How a view's rows are written: fixed text, with fields in between."""

    view: View
    template: Sequence[str | Field]
    sets: SetStyle
    numbers: NumberStyle = _PLAIN_NUMBERS

    def render(self, batch: pa.RecordBatch) -> memoryview:
        return join_rows(
            [part if isinstance(part, str) else self._cells(part, batch) for part in self.template]
        )

    def stream(self) -> Stream:
        other_bytes = sum(len(p) if isinstance(p, str) else _NUMBER_BYTES for p in self.template)
        parts = in_parts(self.view.batches(), self.sets.label_bytes, other_bytes)
        return render_ahead(self.render, parts)

    def _cells(self, field: Field, batch: pa.RecordBatch) -> Cells:
        if field.name in self.view.columns.sets:
            return self.sets.cells(batch[field.name])
        return number_cells(self.view.shown[field.name].compute(batch), self.numbers)


def csv(view: View) -> Stream:
    sets, numbers = view.columns.sets, view.shown
    fields = [
        *(('"{', Field(name), '}"') for name in sets),
        *((Field(name),) for name in numbers),
    ]
    labels = escape(view.table.names, SET_CELL_ESCAPES | {'"': '""'})
    line = Line(view, [*_separated(fields), "\n"], SetStyle(labels, ","))
    return chain([f"{','.join([*sets, *numbers])}\n".encode()], line.stream())


def json_lines(view: View) -> Stream:
    return _json_line(view, view.table.names, end="\n").stream()


def json_array(view: View, rows: Numbers) -> bytes:
    """Some rows, by number, written as in JSON Lines."""
    if not len(rows):
        return b"[]"
    batch, names = with_own_names(
        view.fetch(rows, view.columns.stored),
        view.columns.sets,
        view.table.names,
    )
    return b"[" + _json_line(view, names, end=",").render(batch)[:-1] + b"]"


def records(view: View, rows: Numbers) -> list[Record]:
    """A few rows, by number, as a client would get them."""
    parsed: list[Record] = json.loads(json_array(view, rows))
    return parsed


def spmf(view: View) -> Stream:
    """Names that are not single words become numbers, which SPMF's `@ITEM` lines explain."""
    labels, legend = view.table.names, []
    if not pc.all(pc.match_substring_regex(labels, _SPMF_WORD), min_count=0).as_py():
        unfit = refuse_names(view, r"[\r\n]", "a line break, which SPMF text")
        names, labels = labels, numerals(np.arange(1, len(labels) + 1))
        codes = np.flatnonzero(~unfit)
        legend = [
            memoryview(b"@CONVERTED_FROM_TEXT\n"),
            join_rows(["@ITEM=", Cells(labels, codes), "=", Cells(names, codes), "\n"]),
        ]
    template: list[str | Field] = [Field("items"), " #SUP: ", Field("count"), "\n"]
    return chain(legend, Line(view, template, SetStyle(labels, " ")).stream())


def _json_line(view: View, names: Texts, end: str) -> Line:
    fields = [
        *((f'"{name}":["', Field(name), '"]') for name in view.columns.sets),
        *((f'"{name}":', Field(name)) for name in view.shown),
    ]
    return Line(
        view,
        ["{", *_separated(fields), "}", end],
        SetStyle(escape(names, _JSON_ESCAPES), '","'),
        NumberStyle(infinite="null", undefined="null"),
    )


def _separated(fields: Sequence[Sequence[str | Field]]) -> list[str | Field]:
    return [part for field in fields for part in (",", *field)][1:]
