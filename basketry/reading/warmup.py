"""Tiny files that between them use every kernel and library of the reader."""

import gzip
import zipfile
from collections.abc import Iterator
from io import BytesIO

import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter

from basketry.data.read_options import ReadOptions
from basketry.reading import ReadLimits, read_lines

_INVOICES = "order,date,item,price\n1,2024-01-31,crème,1\n1,2024-01-31,tea,2\n2,2024-02-01,tea,3\n"


def warm_up() -> None:
    """Call every kernel and load every library, so that no job has to."""
    limits = ReadLimits(1 << 30, max_nesting=8, max_line_bytes=1 << 20, threads=1)
    for upload, options in sample_files():
        read_lines(upload, options, limits)


def sample_files() -> Iterator[tuple[BytesIO, ReadOptions]]:
    plain = ReadOptions()
    for content, options in [
        (b"@ITEM=1=tea\n" + " ".join(map(str, range(20_000))).encode(), plain),
        (b"1 2\n2\n", plain),
        (b"id,item,note\n1,a,x\n,A,\n2,b,\n1,c,\n", ReadOptions(fill_down=True)),
        (b"tea,jam\ntea\n", plain),
        (b"a,b\n1,0\n1,1\n", plain),
        (b"id,items\n1,\"['a', 'b\\n']\"\n", plain),
        (b'[["a"], ["a", "b"]]', plain),
        (b'{"items": ["a"]}\n{"items": ["a", "b"]}', plain),
        (b"@relation r\n@attribute a {x,y}\n@data\n{0 y}\n", ReadOptions(layout="attributes")),
        (_INVOICES.encode("cp1252"), ReadOptions(where=["price>0", "date>2024-01-01"])),
        (_INVOICES.encode(), ReadOptions(where=["price>2"])),
        (f"{_INVOICES}2,2024-02-01,tea,3\n".encode(), plain),
        (_INVOICES.encode("utf-16"), ReadOptions(bins=2)),
        (gzip.compress(_INVOICES.encode("utf-8-sig")), plain),
        (b"order,sku,product\n1,7,tea\n1,8,jam\n2,7,Tea", plain),
        (_zip(), plain),
        (_parquet(), plain),
        (_workbook(), plain),
    ]:
        yield BytesIO(content), options


def _zip() -> bytes:
    with zipfile.ZipFile(content := BytesIO(), "w") as archive:
        archive.writestr("invoices.csv", _INVOICES)
    return content.getvalue()


def _parquet() -> bytes:
    pq.write_table(pa.table({"id": [1.0], "items": [["tea"]]}), content := BytesIO())
    return content.getvalue()


def _workbook() -> bytes:
    with xlsxwriter.Workbook(content := BytesIO(), {"in_memory": True}) as workbook:
        workbook.add_worksheet().write_row(0, 0, ["tea", "jam"])
    return content.getvalue()
