"""Workbooks: xlsx and xls, through fastexcel."""

import re
import zipfile
from collections.abc import Callable, Sequence
from functools import cache
from typing import IO

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags
from basketry.data.column_names import columns_named
from basketry.data.read_options import as_list, one_or_several
from basketry.errors import UnreadableFileError
from basketry.reading.context import AmbiguousOptionsError, Reading, ReadLimits
from basketry.reading.formats.columnar import table_of
from basketry.reading.tables.row_table import RowTable
from basketry.suggestions import quote_names

_WORKBOOK_MEMBERS = ("xl/workbook.xml", "xl/workbook.bin", "content.xml")
_DIMENSION = re.compile(rb'dimension ref="(?:[A-Z]+[0-9]+:)?([A-Z]{1,3})([0-9]{1,9})"')
# fastexcel holds every cell up to the farthest one, blank or not.
_CELL_BYTES = 32
_HEADER_ROWS = 20


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return not set(_WORKBOOK_MEMBERS).isdisjoint(archive.namelist())


def check_size(archive: zipfile.ZipFile, limits: ReadLimits) -> None:
    for member in archive.infolist():
        with archive.open(member) as part:
            if dimension := _DIMENSION.search(part.read(4096)):
                columns = sum(
                    (letter - 64) * 26**at for at, letter in enumerate(dimension[1][::-1])
                )
                limits.check_unpacked(columns * int(dimension[2]) * _CELL_BYTES)
            # A part that is larger than it states fails its checksum at the end.
            while part.read(1 << 20):
                pass


def read_workbook(upload: IO[bytes], reading: Reading) -> RowTable:
    reading.format = "excel"
    upload.seek(0)
    try:
        workbook = fastexcel.read_excel(upload.read())
        named = [_named_sheet(workbook, name) for name in as_list(reading.options.sheet)]
        sheets = named or [_only_sheet(workbook)]
        columns = _stacked_columns([sheet.to_arrow() for sheet in sheets])
    except BaseException as error:
        # A panic in the reader's Rust code is not an Exception.
        if not isinstance(error, fastexcel.FastExcelError) and "Panic" not in type(error).__name__:
            raise
        cause = str(error).partition("\n")[0][:200]
        raise UnreadableFileError(
            f"The workbook is truncated or damaged, or has a password ({cause}). Save and send it "
            "again."
        ) from None
    reading.found["sheet"] = one_or_several([sheet.name for sheet in sheets])
    reading.typed_numbers = _typed_numbers(upload, sheets[0].name)
    return reading.drop_blank_rows(table_of(columns))


def _typed_numbers(upload: IO[bytes], sheet: str) -> Callable[[int, pa.Array], Flags]:
    @cache
    def load(dtypes: fastexcel.DType) -> pa.RecordBatch:
        upload.seek(0)
        workbook = fastexcel.read_excel(upload.read())
        return workbook.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtypes).to_arrow()

    def are_typed(column: int, texts: pa.Array) -> Flags:
        if column >= load("string").num_columns:
            return np.zeros(len(texts), np.bool_)
        # Read as booleans, cells of text are null and numbers are not.
        typed = load("string").column(column).filter(load("boolean").column(column).is_valid())
        return np.asarray(pc.is_in(texts, typed.cast(texts.type)))

    return are_typed


def _load(workbook: fastexcel.ExcelReader, position: int) -> fastexcel.ExcelSheet:
    return workbook.load_sheet(position, header_row=None, skip_rows=0, dtypes="string")


def _named_sheet(workbook: fastexcel.ExcelReader, wanted: str) -> fastexcel.ExcelSheet:
    names = workbook.sheet_names
    positions = [str(position + 1) for position in range(len(names))]
    if matches := columns_named(names, wanted) or columns_named(positions, wanted):
        return _load(workbook, matches[0])
    raise UnreadableFileError(
        f"The workbook has no sheet {wanted!r}. Its sheets are {quote_names(names)}.",
        sheets=names,
    )


def _only_sheet(workbook: fastexcel.ExcelReader) -> fastexcel.ExcelSheet:
    """If several hold data, the question first offers those that are one table, together."""
    only, filled = None, []
    by_header: dict[frozenset[str], list[str]] = {}
    for position in range(len(workbook.sheet_names)):
        sheet = _load(workbook, position)
        if sheet.height and sheet.visible == "visible":
            only = sheet
            filled.append(sheet.name)
            if len(workbook.sheet_names) > 1:
                row, header = _find_header(sheet.to_arrow())
                if len(header) > 1 and row + 1 < sheet.height:
                    by_header.setdefault(frozenset(header), []).append(sheet.name)
    if len(filled) > 1:
        together = [names for names in by_header.values() if len(names) > 1]
        doubt = f"Several sheets hold data: {quote_names(filled)}"
        raise AmbiguousOptionsError(doubt, [{"sheet": each} for each in [*together, *filled]])
    return only or _load(workbook, 0)


def _find_header(batch: pa.RecordBatch) -> tuple[int, dict[str, int]]:
    """The first of the fullest rows near the top, and the column of each of its folded texts."""
    rows = zip(*(column[:_HEADER_ROWS].to_pylist() for column in batch.columns), strict=True)
    cells = [
        {text.strip().casefold(): at for at, text in enumerate(row) if text and text.strip()}
        for row in rows
    ]
    return max(enumerate(cells), key=lambda row: len(row[1]), default=(0, {}))


def _stacked_columns(batches: Sequence[pa.RecordBatch]) -> list[pa.Array]:
    """The first sheet's columns, with the rows below the other sheets' headers under them.

    Only a question's preview has several. A data set reads each sheet as a file of its own.
    """
    first, *others = batches
    if not others:
        return list(first.columns)
    parts = [[column] for column in first.columns]
    names = {at: name for name, at in _find_header(first)[1].items()}
    for batch in others:
        row, header = _find_header(batch)
        for at, part in enumerate(parts):
            own = header.get(names.get(at, ""))
            cells = pa.nulls(len(batch), part[0].type) if own is None else batch.column(own)
            part.append(cells[row + 1 :])
    return [pa.concat_arrays(part) for part in parts]
