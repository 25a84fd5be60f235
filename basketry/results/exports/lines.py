"""The formats that give each row a line: CSV, JSON Lines and SPMF's text."""

import json
from functools import partial
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from basketry.results.columns import NESTED_PREFIX, NumberArray
from basketry.results.exports.fields import (
    Part,
    Style,
    field_batches,
    fields,
    join_with_commas,
    lines,
)
from basketry.results.exports.streams import Stream
from basketry.results.exports.text import (
    Cells,
    NumberStyle,
    Texts,
    escape,
    numerals,
    render_rows,
    wrap,
)
from basketry.results.exports.used_items import recode_items, reject_unwritable_names
from basketry.results.view import View

Record = dict[str, Any]

SET_CELL_ESCAPES = {"\\": "\\\\", ",": "\\,"}
# The last three are line ends to some readers, though JSON would allow them.
_JSON_ESCAPES = {
    character: json.dumps(character)[1:-1]
    for character in ("\\", '"', *map(chr, range(32)), "\x85", "\u2028", "\u2029")
}
_PLAIN_NUMBERS = NumberStyle(infinite="inf", undefined="")
_SPMF_WORD = r"^[\pL\pN_][^\pZ\pC#]*$"
_FORMULA_START = r"^\s*[=+@-]"
_LINE_BREAK = r"[\r\n]"


def csv_texts(texts: Texts) -> Texts:
    """Quoted cells. One that a spreadsheet would run as a formula gets an apostrophe first."""
    is_formula = pc.match_substring_regex(texts, _FORMULA_START)
    is_number = pc.match_substring_regex(texts, r"^[+-]\d+(\.\d+)?$")
    inert = pc.if_else(pc.and_not(is_formula, is_number), wrap("'", texts, ""), texts)
    return wrap('"', escape(inert, {'"': '""'}), '"')


def _json_texts(texts: Texts) -> Texts:
    return wrap('"', escape(texts, _JSON_ESCAPES), '"')


CSV = Style(
    item=partial(escape, replacements=SET_CELL_ESCAPES | {'"': '""'}),
    around_sets=('"{', ",", '}"'),
    text=csv_texts,
    numbers=_PLAIN_NUMBERS,
)
_READABLE_CSV = CSV._replace(
    item=partial(escape, replacements={'"': '""'}),
    around_sets=('"', " + ", '"'),
    formula_start=_FORMULA_START,
)
_JSON = Style(
    item=_json_texts,
    around_sets=("[", ",", "]"),
    text=_json_texts,
    numbers=NumberStyle(infinite="null", undefined="null"),
    row_number=lambda digits: digits,
)


def csv(view: View, *, readable: bool = False) -> Stream:
    shown, style = view.shown_columns, _READABLE_CSV if readable else CSV
    columns = fields(view, style)
    headings = shown.readable_headings() if readable else shown.headings()
    header = [
        csv_texts(pa.array([title], pa.large_string()))[0].as_py()
        if shown.is_named_by_user(name)
        else title
        for name, title in headings.items()
    ]
    yield f"{','.join(header)}\n".encode()
    template = [*join_with_commas(columns[name] for name in headings), "\n"]
    yield from lines(template, field_batches(view, style))


def json_lines(view: View) -> Stream:
    return lines([*_json_object(view), "\n"], field_batches(view, _JSON))


def json_array(view: View, batch: pa.RecordBatch) -> bytes:
    """One or more rows, with all their stored columns, written as in JSON Lines."""
    batch, items = recode_items(batch, view.columns.sets)
    return b"[%b]" % b"".join(lines([",", *_json_object(view, items)], [batch]))[1:]


def records(view: View, rows: NumberArray) -> list[Record]:
    """A few rows, by number, as a client would get them."""
    if not len(rows):
        return []
    parsed: list[Record] = orjson.loads(json_array(view, view.fetch(rows, view.columns.stored)))
    return parsed


def _json_object(view: View, items: pa.Array | None = None) -> list[Part]:
    members: list[list[Part]] = []
    nested: list[list[Part]] = []
    for name, field in fields(view, _JSON, items).items():
        key = json.dumps(name.removeprefix(NESTED_PREFIX))
        (nested if name.startswith(NESTED_PREFIX) else members).append([f"{key}:", *field])
    if nested:
        members.append(['"columns":{', *join_with_commas(nested), "}"])
    return ["{", *join_with_commas(members), "}"]


def spmf(view: View) -> Stream:
    """Names that are not single words become numbers, which SPMF's `@ITEM` lines explain."""
    words = names = view.table.names
    listed = np.arange(len(names))
    if not _are_words(names):
        listed = np.flatnonzero(
            ~reject_unwritable_names(view, _LINE_BREAK, "a line break, which SPMF text")
        )
        words = numerals(np.arange(1, len(names) + 1))
        yield b"@CONVERTED_FROM_TEXT\n"
        yield from render_rows(["@ITEM=", Cells(words, listed), "=", Cells(names, listed), "\n"])
    if view.table.labels is not None:
        labels = pc.replace_substring_regex(view.table.labels, _LINE_BREAK, " ")
        yield from render_rows(["@LABEL=", Cells(words, listed), "=", Cells(labels, listed), "\n"])
    style = Style(lambda _: words, ("", " ", ""), csv_texts, _PLAIN_NUMBERS)
    columns = fields(view, style)
    # SPMF calls an itemset's money its utility.
    utility = [" #UTIL: ", *columns["value"]] if "value" in columns else []
    template = [*columns["items"], " #SUP: ", *columns["count"], *utility, "\n"]
    yield from lines(template, field_batches(view, style))


def _are_words(names: Texts) -> bool:
    # Compiling the pattern takes longer than the rest of a small download.
    if not pc.utf8_is_alnum(names).false_count:
        return True
    return not pc.match_substring_regex(names, _SPMF_WORD).false_count
