"""Calling the reader, and writing the files that it reads."""

import io
import zipfile
from itertools import pairwise

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
import xlwt

from basketry.data.parameters import Selection
from basketry.data.read_options import ReadOptions
from basketry.data.selection import SelectedLines
from basketry.errors import BasketryError
from basketry.reading import ReadLimits, read_lines

LIMITS = ReadLimits(max_unpacked_bytes=1 << 26, max_nesting=16, max_line_bytes=1 << 22, threads=2)


def read(content, limits=LIMITS, **options):
    """The baskets, as sets of names, and the profile."""
    content = content.encode() if isinstance(content, str) else content
    lines, profile, *_ = read_lines(io.BytesIO(content), ReadOptions(**options), limits)
    baskets = SelectedLines(lines, Selection()).baskets
    names, items = baskets.names.to_pylist(), baskets.items.tolist()
    listed = [[names[item] for item in items[a:b]] for a, b in pairwise(baskets.offsets)]
    assert all(len(set(basket)) == len(basket) for basket in listed)
    times = [1] * len(listed) if baskets.weights is None else baskets.weights.tolist()
    return [set(basket) for basket, n in zip(listed, times, strict=True) for _ in range(n)], profile


def baskets_of(content, **options):
    """The baskets, having checked that sending `read_as` back gives the same."""
    baskets, profile = read(content, **options)
    assert read(content, **profile.read_as.model_dump())[0] == baskets
    return baskets


def refusal(content, **options):
    with pytest.raises(BasketryError) as caught:
        read(content, **options)
    return caught.value


def lines(text):
    """`a,b / c` as a file of two lines."""
    return text.replace(" / ", "\n") + "\n"


def sets(text):
    """`a b / c` as two baskets. `-` is an empty one, and `_` a space."""
    return [
        {item.replace("_", " ") for item in basket.split()} - {"-"} for basket in text.split("/")
    ]


def parquet(columns, **options):
    pq.write_table(pa.table(columns), content := io.BytesIO(), **options)
    return content.getvalue()


def workbook(**sheets):
    options = {"in_memory": True, "default_date_format": "dd/mm/yyyy"}
    with xlsxwriter.Workbook(content := io.BytesIO(), options) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def old_workbook(rows):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for number, row in enumerate(rows):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    book.save(content := io.BytesIO())
    return content.getvalue()


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()
