"""An Excel workbook with one sheet.

XlsxWriter makes the workbook and its header. The rows are spliced into the sheet as text, since
a call for each cell would hold the GIL for over a minute on a full sheet.
"""

import io
from collections.abc import Iterator
from datetime import datetime
from zipfile import ZIP64_LIMIT, ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow.compute as pc
from xlsxwriter import Workbook

from app.domain.errors import UnfitFormatError
from app.results.columns import flatten
from app.results.exports.lines import SET_CELL_ESCAPES, Field, Line
from app.results.exports.streams import Outbox, Stream
from app.results.exports.text import NumberStyle, SetStyle, Texts, escape
from app.results.paging import find_page
from app.results.view import View

MOST_ROWS = 1_048_575  # A sheet's rows, less the header.
MOST_CELL_CHARACTERS = 32_767

_SHEET = "xl/worksheets/sheet1.xml"
_ROWS_END = b"</sheetData>"
_OTHER_FORMATS = "Narrow it with filters, or download csv, jsonl or parquet."
_MOST_CELL_BYTES = 64  # A number, or a set's markup.
# Excel spells a character that XML lacks as _xHHHH_.
_XML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"} | {
    chr(code): f"_x{code:04X}_"
    for code in (*range(32), 0xFFFE, 0xFFFF)
    if chr(code) not in "\t\n\r"
}
_NUMBERS = NumberStyle(
    infinite='<c t="inlineStr"><is><t>inf</t></is></c>',
    undefined="<c/>",
    before="<c><v>",
    after="</v></c>",
)


def xlsx(view: View) -> Stream:
    rows = find_page(view, limit=1).total
    if rows > MOST_ROWS:
        raise UnfitFormatError(
            f"This download has {rows:,} rows, and a sheet holds {MOST_ROWS:,} below its header. "
            + _OTHER_FORMATS
        )
    texts = escape(view.table.names, SET_CELL_ESCAPES)
    literal = pc.replace_substring_regex(texts, "_(x[0-9A-Fa-f]{4})", r"_x005F_\1")
    sets = SetStyle(escape(literal, _XML_ESCAPES), ",")
    size = _check_cells(view, texts, sets)
    template = ["<row>", *_cell_templates(view), "</row>"]
    line = Line(view, template, sets, _NUMBERS)
    return _splice(_empty_workbook(view, rows), line.stream(), size)


def _cell_templates(view: View) -> Iterator[str | Field]:
    for name in view.columns.sets:
        yield from ('<c t="inlineStr"><is><t>{', Field(name), "}</t></is></c>")
    yield from map(Field, view.shown)


def _check_cells(view: View, texts: Texts, sets: SetStyle) -> int:
    """Refuse a set that Excel would cut short. Returns a bound on the size of the rows' XML."""
    # Excel counts UTF-16 units. Each name brings a comma, or the closing brace.
    astral = pc.count_substring_regex(texts, r"[\x{10000}-\x{10FFFF}]")
    widths = pc.utf8_length(texts).to_numpy() + astral.to_numpy() + 1
    size = 0
    for batch in view.unsorted_batches():
        size += len(batch) * (len(view.shown) + 3) * _MOST_CELL_BYTES
        for name in view.columns.sets:
            codes, offsets = flatten(batch[name])
            size += int(sets.label_bytes[codes].sum()) + len(codes)
            longest = np.add.reduceat(widths[codes], offsets[:-1]).max() + 1
            if longest > MOST_CELL_CHARACTERS:
                raise UnfitFormatError(
                    f"A set in this download takes {longest:,} characters, and a cell holds "
                    f"{MOST_CELL_CHARACTERS:,}. {_OTHER_FORMATS}"
                )
    return size


def _empty_workbook(view: View, rows: int) -> ZipFile:
    sets, header = view.columns.sets, [*view.columns.sets, *view.shown]
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        # A fixed date, so that the same request gives the same bytes.
        workbook.set_properties({"created": datetime(1980, 1, 1)})
        sheet = workbook.add_worksheet(view.table.kind)
        sheet.write_row(0, 0, header, workbook.add_format({"bold": True}))
        for position, name in enumerate(header):
            sheet.set_column(position, position, 40 if name in sets else max(len(name) + 4, 12))
        sheet.freeze_panes(1, 0)
        sheet.autofilter(0, 0, rows, len(header) - 1)
        sheet.dim_rowmax = rows  # Some readers stop where the sheet says that it ends.
    return ZipFile(file)


def _splice(workbook: ZipFile, rows: Stream, size: int) -> Stream:
    outbox = Outbox()
    with ZipFile(outbox, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name in workbook.namelist():
            head, rows_end, tail = workbook.read(name).partition(_ROWS_END)
            # Not every spreadsheet program opens ZIP64, so only a sheet that may need it gets it.
            with archive.open(name, "w", force_zip64=name == _SHEET and size > ZIP64_LIMIT) as part:
                part.write(head)
                for text in rows if name == _SHEET else ():
                    part.write(text)
                    yield outbox.collect()
                part.write(rows_end + tail)
    yield outbox.collect()
