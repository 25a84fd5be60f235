"""Detects a file's format from its content, never from its name, and reads it to a table."""

from collections.abc import Iterator
from itertools import chain
from typing import IO

from basketry.errors import UnreadableFileError
from basketry.reading.context import Reading, ReadLimits
from basketry.reading.formats import archives, arff, decoding, delimited, excel, parquet
from basketry.reading.formats.frames import BasketsFile, FrameFile
from basketry.reading.formats.json import parsing as json
from basketry.reading.tables.table import Table

_GZIP, _ZIP, _XLS, _PARQUET = b"\x1f\x8b", (b"PK\3\4", b"PK\5\6"), b"\xd0\xcf\x11\xe0", b"PAR1\x15"


def read_table(upload: IO[bytes], reading: Reading) -> Table:
    """The file's rows, without the blank ones."""
    if isinstance(upload, decoding.FileWithEncoding):
        reading.declared_encoding = upload.encoding
    if isinstance(upload, FrameFile | BasketsFile):
        table = upload.to_table(reading)
    else:
        with archives.report_damage():
            table = _read(upload, reading, is_unpacked=False)
    if not len(table) or len(table.texts) == 1:
        raise UnreadableFileError("The file is empty: it has no row with anything in it.")
    return table


def members(upload: IO[bytes], limits: ReadLimits) -> Iterator[tuple[str, IO[bytes]]]:
    """The files of a zip, in the order of their names; or else the upload, without a name.

    A file must be read before the next is asked for.
    """
    is_zip = upload.read(4).startswith(_ZIP)
    upload.seek(0)
    with archives.report_damage():
        archive = archives.open_zip(upload, limits) if is_zip else None
        if archive is None or excel.is_workbook(archive) or not archives.data_files(archive):
            upload.seek(0)
            yield "", upload
            return
        for member in sorted(archives.data_files(archive), key=archives.natural_order):
            yield member.filename, archive.open(member)


def _read(stream: IO[bytes], reading: Reading, *, is_unpacked: bool) -> Table:
    magic = stream.read(8)
    stream.seek(0)
    if magic.startswith(b"%PDF-"):
        raise UnreadableFileError("The file is a PDF, which cannot be read. Send CSV or xlsx.")
    if not magic.startswith((_GZIP, *_ZIP, _XLS, _PARQUET)):
        return _read_text(stream, reading)
    if is_unpacked:
        raise UnreadableFileError(
            "The compressed file holds another archive, or some other file that is not text. Send "
            "that inner file itself."
        )
    if magic.startswith(_GZIP):
        return _read(archives.open_gzip(stream, reading.limits), reading, is_unpacked=True)
    if magic.startswith(_PARQUET):
        return parquet.read_parquet(stream, reading)
    if magic.startswith(_ZIP):
        archive = archives.open_zip(stream, reading.limits)
        if not excel.is_workbook(archive):
            return _read(archives.only_member(archive), reading, is_unpacked=True)
        excel.check_size(archive, reading.limits)
    return excel.read_workbook(stream, reading)


def _read_text(stream: IO[bytes], reading: Reading) -> Table:
    blocks = decoding.decode_blocks(stream, reading)
    head = next(blocks, b"").removeprefix("\ufeff".encode())
    blocks = chain([head], blocks)
    if reading.options.delimiter is None:
        if json.is_json(head):
            reading.typed_numbers = json.typed_numbers(stream, reading)
            return json.read_json(blocks, reading)
        json.refuse_misplaced_json(head)
    if head[:100].lstrip().lower().startswith((b"<?xml", b"<!doctype", b"<html")):
        raise UnreadableFileError(
            "The file is HTML or XML, neither of which can be read. Save it as CSV or xlsx."
        )
    read = arff.read_arff if arff.is_arff(head) else delimited.read_delimited
    return read(decoding.whole_lines(blocks, reading), reading)
