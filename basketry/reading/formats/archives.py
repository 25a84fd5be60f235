"""Gzip and zip, opened only once it is known that they are whole and within the limit."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, cast

from basketry.errors import UnreadableFileError
from basketry.reading.context import ReadLimits

_STEP_BYTES = 1 << 18
_BEST_DEFLATE_RATIO = 1032
# What macOS, Windows and Office leave in folders, and the notes that come with data.
_IGNORED_FILES = re.compile(
    r"(?i)(?:^|/)(?:__MACOSX/|\.[^./]|\._|~\$|(?:thumbs\.db|desktop\.ini)$"
    r"|(?:readme|licen[cs]e)(?:\.(?:txt|md))?$)"
)
_DAMAGE_ERRORS = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)


@contextmanager
def report_damage() -> Iterator[None]:
    """An archive's damage shows only as it is read, so this surrounds all the reading."""
    try:
        yield
    except _DAMAGE_ERRORS as error:
        raise _damaged_error(error) from None


def _damaged_error(error: Exception) -> UnreadableFileError:
    return UnreadableFileError(
        f"The compressed file is cut short or damaged ({error}). Save and send it again."
    )


def open_gzip(upload: IO[bytes], limits: ReadLimits) -> IO[bytes]:
    packed_bytes = upload.seek(0, 2)
    upload.seek(0)
    stream = gzip.GzipFile(fileobj=upload, mode="rb")
    # Gzip does not state its size, and a trial run finds it in no memory.
    if packed_bytes * _BEST_DEFLATE_RATIO > limits.max_unpacked_bytes:
        while stream.read(_STEP_BYTES):
            limits.check_unpacked(stream.tell())
        stream.seek(0)
    return cast(IO[bytes], stream)


def open_zip(upload: IO[bytes], limits: ReadLimits) -> zipfile.ZipFile:
    """The archive, whose members each open, and unpack to no more than they state."""
    try:
        archive = zipfile.ZipFile(upload)
        limits.check_unpacked(sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            # Python unpacks the other methods without a bound on each step.
            deflated = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            if member.flag_bits & 1 or not deflated:
                raise UnreadableFileError(
                    "The zip has a password, or a compression method other than deflate. Zip it "
                    "again with the usual settings."
                )
            archive.open(member).close()
    except (ValueError, NotImplementedError, OverflowError, OSError) as error:
        raise _damaged_error(error) from None
    return archive


def data_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [
        member
        for member in archive.infolist()
        if member.file_size and not _IGNORED_FILES.search(member.filename)
    ]


def natural_order(member: zipfile.ZipInfo) -> list[tuple[int, str]]:
    """A sort key that goes by the numbers in a name, so that day2 comes before day10."""
    pieces = re.split("([0-9]+)", member.filename.casefold())
    words, numbers = pieces[::2], [digits.lstrip("0") for digits in pieces[1::2]]
    key = [(0, words[0])]
    for number, word in zip(numbers, words[1:], strict=True):
        key += [(len(number), number), (0, word)]
    return key


def only_member(archive: zipfile.ZipFile) -> IO[bytes]:
    members = data_files(archive)
    if len(members) != 1:
        names = "".join(f", {member.filename!r}" for member in members[:10])
        raise UnreadableFileError(
            f"The zip holds {len(members)} files with content{names}. Send a zip of exactly one."
        )
    return archive.open(members[0])
