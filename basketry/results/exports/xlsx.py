"""An Excel workbook with one sheet.

XlsxWriter makes the workbook and its header. The rows are spliced into the sheet as text, since
a call for each cell would hold the GIL for over a minute on a full sheet.
"""

import io
import re
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from itertools import chain
from xml.etree import ElementTree
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import pyarrow as pa
import pyarrow.compute as pc
from xlsxwriter import Workbook
from xlsxwriter.utility import xl_range

from basketry.errors import UnfitFormatError
from basketry.kernels.sets import sum_item_weights
from basketry.results.columns import COUNT, NUMBER, labels_of
from basketry.results.exports.fields import Style, field_batches, fields, lines, value_field
from basketry.results.exports.lines import SET_CELL_ESCAPES
from basketry.results.exports.streams import OutputBuffer, Stream
from basketry.results.exports.text import NumberStyle, Texts, escape, wrap
from basketry.results.headings import heading
from basketry.results.paging import find_page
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
    ("count", "transactions"): "#,##0",
    ("support",): "0.00%",
    ("confidence", "confidence_change"): "0.0%",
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
    rows = find_page(view, limit=1).total
    if rows > MOST_ROWS:
        raise UnfitFormatError(
            f"This download has {rows:,} rows, and a sheet holds {MOST_ROWS:,} below its header. "
            + _OTHER_FORMATS
        )
    columns = fields(view, style)
    segments = _as_xml(pa.array(view.table.segments, pa.large_string()))
    longest_segment = int(pc.binary_length(segments).to_numpy().max(initial=0))
    size = rows * ((len(columns) + 1) * _MOST_CELL_BYTES + longest_segment)
    widths = dict.fromkeys(columns, 0) | ({"segment": longest_segment} if len(segments) else {})
    for texts, name_of in ((view.table.names, str), (view.table.labels, labels_of)):
        if texts is not None:
            text_bytes, longest = _measure_sets(view, texts, style)
            size += text_bytes
            widths |= {name_of(name): longest[name] for name in longest}
    headings = _readable_headings(view, columns) if readable else {name: name for name in columns}
    columns = {name: columns[name] for name in headings}
    workbook = _empty_workbook(view, headings, widths, rows)
    for name, index in _style_indexes(workbook, list(headings)).items():
        numbers = _STYLE.numbers._replace(before=f'<c s="{index}"><v>')
        columns[name] = [value_field(view, view.shown[name], _STYLE._replace(numbers=numbers))]
    template = ["<row>", *chain(*columns.values()), "</row>"]
    cell_range = xl_range(0, 0, rows, len(columns) - 1)
    return _splice(workbook, lines(template, field_batches(view)), size, cell_range)


def _readable_headings(view: View, names: Iterable[str]) -> dict[str, str]:
    """In their order: labels take the places of the codes, which go last."""
    sets = () if view.table.labels is None else view.columns.sets
    labels = {labels_of(name): heading(name) for name in sets}
    codes = {name: f"{heading(name)}: codes" for name in sets}
    return labels | {name: heading(name) for name in names if name not in labels | codes} | codes


def _measure_sets(view: View, texts: Texts, style: Style) -> tuple[int, Counter[str]]:
    """The size of the sets' XML, and each column's longest. Refuses one that Excel would cut."""
    # Excel counts UTF-16 units. Each name brings a separator, or the closing brace.
    shown, separator = escape(texts, SET_CELL_ESCAPES), len(style.around_sets[1])
    astral = pc.count_substring_regex(shown, r"[\x{10000}-\x{10FFFF}]")
    widths = pc.utf8_length(shown).to_numpy() + astral.to_numpy() + separator
    sizes = pc.binary_length(style.item(texts)).to_numpy() + separator
    size, longest = 0, Counter[str]()
    for batch in view.unsorted_batches(view.columns.sets):
        size += int(sum_item_weights(batch.columns, sizes).sum())
        for name in view.columns.sets:
            longest[name] = max(
                longest[name], int(sum_item_weights([batch[name]], widths).max()) + 1
            )
        if max(longest.values()) > MOST_CELL_CHARACTERS:
            raise UnfitFormatError(
                f"A set in this download takes {max(longest.values()):,} characters, and a cell "
                f"holds {MOST_CELL_CHARACTERS:,}. {_OTHER_FORMATS}"
            )
    return size, longest


def _empty_workbook(
    view: View, headings: dict[str, str], widths: dict[str, int], rows: int
) -> ZipFile:
    """A workbook with only the header. `widths` are in characters."""
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        # A fixed date, so that the same request gives the same bytes.
        workbook.set_properties({"created": datetime(1980, 1, 1)})
        sheet = workbook.add_worksheet(view.table.kind)
        sheet.write_row(0, 0, headings.values(), workbook.add_format({"bold": True}))
        formats = {
            name: workbook.add_format({"num_format": _number_format(name)})
            for name, column in view.shown.items()
            if column.type in (COUNT, NUMBER)
        }
        for position, (name, title) in enumerate(headings.items()):
            # The header shares its cell with the filter's button.
            width = min(max(widths[name] + 2, len(title) + 4, _NARROWEST), _WIDEST)
            sheet.set_column(position, position, width, formats.get(name))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, rows, len(widths) - 1)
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
