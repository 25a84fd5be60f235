"""An Excel workbook with one sheet.

XlsxWriter makes the workbook and its header. The rows are spliced into the sheet as text, since
a call for each cell would hold the GIL for over a minute on a full sheet.
"""

import io
import re
from collections import Counter
from datetime import datetime
from itertools import chain
from xml.etree import ElementTree
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range

from basketry.arrays import Int64s
from basketry.errors import UnfitFormatError
from basketry.kernels.sets import sum_item_weights
from basketry.results.columns import COUNT, NUMBER, needed_columns
from basketry.results.exports.fields import Style, field_batches, fields, lines, value_field
from basketry.results.exports.lines import SET_CELL_ESCAPES
from basketry.results.exports.streams import OutputBuffer, Stream
from basketry.results.exports.text import NumberStyle, Texts, escape, wrap
from basketry.results.view import View

MOST_ROWS = 1_048_575  # A sheet's rows, less the header.
MOST_CELL_CHARACTERS = 32_767

_SHEET = "xl/worksheets/sheet1.xml"
_ROWS_END = b"</sheetData>"
_DIMENSION = re.compile(rb"<dimension [^>]*/>")
_OTHER_FORMATS = "Narrow it with filters, or download csv, jsonl or parquet."
_MOST_CELL_BYTES = 64  # A number, or a set's markup.
# Excel writes a character that XML lacks as _xHHHH_.
_XML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"} | {
    chr(code): f"_x{code:04X}_"
    for code in (*range(32), 0xFFFE, 0xFFFF)
    if chr(code) not in "\t\n\r"
}
_NARROWEST, _WIDEST = 12, 60
# By the end of a column's name. They only change how a number is shown.
_NUMBER_FORMATS = {
    ("count", "transactions", "customers", "alone", "length"): "#,##0",
    ("days",): "0.0",
    ("support",): "0.00%",
    ("confidence", "change"): "0.0%",
    ("p_value",): "0.0E+00",
    ("leverage", "weight"): "0.0000",
}
_OPEN_TEXT, _CLOSE_TEXT = '<c t="inlineStr"><is><t>', "</t></is></c>"


def _as_xml(texts: Texts) -> Texts:
    literal = pc.replace_substring_regex(texts, "_(x[0-9A-Fa-f]{4})", r"_x005F_\1")
    return escape(literal, _XML_ESCAPES)


_STYLE = Style(
    item=lambda texts: _as_xml(escape(texts, SET_CELL_ESCAPES)),
    around_sets=(_OPEN_TEXT + "{", ",", "}" + _CLOSE_TEXT),
    text=lambda texts: wrap(_OPEN_TEXT, _as_xml(texts), _CLOSE_TEXT),
    numbers=NumberStyle(f"{_OPEN_TEXT}inf{_CLOSE_TEXT}", "<c/>", "<c><v>", "</v></c>"),
    flags=('<c t="b"><v>0</v></c>', '<c t="b"><v>1</v></c>'),
)
_READABLE = _STYLE._replace(item=_as_xml, around_sets=(_OPEN_TEXT, " + ", _CLOSE_TEXT))


def xlsx(view: View, *, readable: bool = False) -> Stream:
    style = _READABLE if readable else _STYLE
    rows = view.count()
    if rows > MOST_ROWS:
        raise UnfitFormatError(
            f"This download has {rows:,} rows, and a sheet holds {MOST_ROWS:,} below its header. "
            + _OTHER_FORMATS
        )
    shown = view.shown_columns
    headings = shown.readable_headings() if readable else shown.headings()
    columns = fields(view, style)
    text_bytes, widths = _measure_text(view, style)
    workbook = _empty_workbook(view, headings, widths, rows)
    for name, index in _style_indexes(workbook, list(headings)).items():
        numbers = _STYLE.numbers._replace(before=f'<c s="{index}"><v>')
        columns[name] = [value_field(view.shown[name], _STYLE._replace(numbers=numbers))]
    template = ["<row>", *chain(*(columns[name] for name in headings)), "</row>"]
    size = text_bytes + rows * (len(columns) + 1) * _MOST_CELL_BYTES
    cell_range = xl_range(0, 0, rows, len(columns) - 1)
    return _splice(workbook, lines(template, field_batches(view, style)), size, cell_range)


def _measure_text(view: View, style: Style) -> tuple[int, Counter[str]]:
    """The size of the text's XML, and each column's longest cell. Refuses one that Excel cuts."""
    shown, separator = view.shown_columns, len(style.around_sets[1])
    texts = {name: column for name, column in view.shown.items() if column.texts}
    # Each item brings a separator, or the closing brace.
    by_item = {
        name: (
            _characters(escape(column.texts, SET_CELL_ESCAPES)) + separator,
            pc.binary_length(style.item(column.texts)).to_numpy() + separator,
        )
        for name, column in shown.sets.items()
    }

    def measure(name: str, batch: pa.RecordBatch) -> tuple[Int64s, Int64s]:
        """Each cell's characters and bytes."""
        if name in texts:
            cells, picks = texts[name].distinct_texts(batch)
            cells = cells.cast(pa.large_string()).fill_null("")
            return _characters(cells)[picks], pc.binary_length(_as_xml(cells)).to_numpy()[picks]
        sets, (widths, sizes) = [batch[shown.sets[name].source]], by_item[name]
        return sum_item_weights(sets, widths) + 1, sum_item_weights(sets, sizes)

    size, longest = 0, Counter[str]()
    for batch, weights in view.weighted_batches(needed_columns(texts.values(), view.columns.sets)):
        for name in (*shown.sets, *texts):
            widths, sizes = measure(name, batch)
            size += int(sizes @ weights)
            longest[name] = max(longest[name], int(widths.max()))
            if longest[name] > MOST_CELL_CHARACTERS:
                raise UnfitFormatError(
                    f"A {'text' if name in texts else 'set'} in this download takes "
                    f"{longest[name]:,} characters, and a cell holds {MOST_CELL_CHARACTERS:,}. "
                    + _OTHER_FORMATS
                )
    return size, longest


def _characters(texts: Texts) -> Int64s:
    """As Excel counts them, in UTF-16 units."""
    astral = pc.count_substring_regex(texts, r"[\x{10000}-\x{10FFFF}]")
    lengths: Int64s = pc.utf8_length(texts).to_numpy() + astral.to_numpy()
    return lengths


def _empty_workbook(
    view: View, headings: dict[str, str], widths: dict[str, int], rows: int
) -> ZipFile:
    """A workbook with only the header. `widths` are in characters."""
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        # A fixed date, so that the same request gives the same bytes.
        workbook.set_properties({"created": datetime(1980, 1, 1)})
        sheet = workbook.add_worksheet(view.table.kind)
        bold = workbook.add_format({"bold": True})
        formats = {
            name: workbook.add_format({"num_format": _number_format(name)})
            for name, column in view.shown.items()
            if column.type in (COUNT, NUMBER)
        }
        for position, (name, title) in enumerate(headings.items()):
            sheet.write_string(0, position, title, bold)
            # The header shares its cell with the filter's button.
            width = min(max(widths[name] + 2, len(title) + 4, _NARROWEST), _WIDEST)
            sheet.set_column(position, position, width, formats.get(name))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, rows, len(headings) - 1)
    return ZipFile(file)


def _style_indexes(workbook: ZipFile, names: list[str]) -> dict[str, str]:
    """The style of each column that has one. A cell does not inherit it, and so must repeat it."""
    styles: dict[str, str] = {}
    for span in ElementTree.fromstring(workbook.read(_SHEET)).iterfind(".//{*}col[@style]"):
        first, last = int(span.attrib["min"]), int(span.attrib["max"])
        styles |= dict.fromkeys(names[first - 1 : last], span.attrib["style"])
    return styles


def _number_format(name: str) -> str:
    return next((code for ends, code in _NUMBER_FORMATS.items() if name.endswith(ends)), "#,##0.00")


def _splice(workbook: ZipFile, rows: Stream, size: int, cell_range: str) -> Stream:
    output = OutputBuffer()
    with ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name in workbook.namelist():
            head, rows_end, tail = workbook.read(name).partition(_ROWS_END)
            if name == _SHEET:
                # Some readers stop where the sheet says that it ends.
                head = _DIMENSION.sub(f'<dimension ref="{cell_range}"/>'.encode(), head)
            # Not every spreadsheet program opens ZIP64, so only a sheet that may need it gets it.
            with archive.open(name, "w", force_zip64=name == _SHEET and size > ZIP64_LIMIT) as part:
                part.write(head)
                for text in rows if name == _SHEET else ():
                    part.write(text)
                    yield output.collect()
                part.write(rows_end + tail)
    yield output.collect()
