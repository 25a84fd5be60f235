"""Workbooks: xlsx and xls, through fastexcel."""

import re
import zipfile
from collections.abc import Callable
from functools import cache
from typing import IO

import fastexcel
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags
from basketry.data.column_names import columns_named
from basketry.errors import UnreadableFileError
from basketry.reading.context import AmbiguousOptionsError, Reading, ReadLimits
from basketry.reading.formats.columnar import add_columns
from basketry.reading.formats.table_builder import TableBuilder
from basketry.reading.tables.table import Table
from basketry.suggestions import quote_names

_WORKBOOK_MEMBERS = ("xl/workbook.xml", "xl/workbook.bin", "content.xml")
_DIMENSION = re.compile(rb'dimension ref="(?:[A-Z]+[0-9]+:)?([A-Z]{1,3})([0-9]{1,9})"')
# fastexcel holds every cell up to the farthest one, blank or not.
_CELL_BYTES = 32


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


def read_workbook(upload: IO[bytes], reading: Reading) -> Table:
    reading.format = "excel"
    upload.seek(0)
    try:
        sheet = _choose_sheet(fastexcel.read_excel(upload.read()), reading.options.sheet)
        batch = sheet.to_arrow()
    except BaseException as error:
        # A panic in the reader's Rust code is not an Exception.
        if not isinstance(error, fastexcel.FastExcelError) and "Panic" not in type(error).__name__:
            raise
        cause = str(error).partition("\n")[0][:200]
        raise UnreadableFileError(
            f"The workbook is truncated or damaged, or has a password ({cause}). Save and send it "
            "again."
        ) from None
    reading.found["sheet"] = sheet.name
    reading.typed_numbers = _typed_numbers(upload, sheet.name)
    builder = TableBuilder()
    add_columns(builder, batch.columns, np.arange(len(batch)) + 1)
    return reading.drop_blank_rows(builder.build())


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


def _choose_sheet(workbook: fastexcel.ExcelReader, wanted: str | None) -> fastexcel.ExcelSheet:
    def load(position: int) -> fastexcel.ExcelSheet:
        return workbook.load_sheet(position, header_row=None, skip_rows=0, dtypes="string")

    names = workbook.sheet_names
    if wanted is not None:
        positions = [str(position + 1) for position in range(len(names))]
        if matches := columns_named(names, wanted) or columns_named(positions, wanted):
            return load(matches[0])
        raise UnreadableFileError(
            f"The workbook has no sheet {wanted!r}. Its sheets are {quote_names(names)}.",
            sheets=names,
        )
    only, filled = None, []
    for position in range(len(names)):
        sheet = load(position)
        if sheet.height and sheet.visible == "visible":
            only = sheet
            filled.append(sheet.name)
    if len(filled) > 1:
        doubt = f"Several sheets hold data: {quote_names(filled)}"
        raise AmbiguousOptionsError(doubt, [{"sheet": name} for name in filled])
    return only or load(0)
