"""Bytes to blocks of UTF-8 text."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import filterfalse, islice
from typing import IO

import chardet

from app.domain.errors import UnreadableFileError
from workers.reading.context import Reading

BLOCK_BYTES = 1 << 19
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "gb18030", "cp950", "cp932", "cp949"),
)
_CELLS_TO_LINES = bytes.maketrans(b',;\t"', b"\n" * 4)
_JUDGED_LINES = 1000


def _not_text() -> UnreadableFileError:
    return UnreadableFileError(
        "The file is binary, and of no format that can be read. Send delimited text, FIMI, SPMF, "
        "ARFF, JSON, xlsx, xls or Parquet; text may be gzipped, or alone in a zip. If it is "
        "text, send its encoding."
    )


def _is_binary(block: bytes) -> bool:
    """Exports have the odd stray NUL, which is dropped."""
    return b"\0" in block and 100 * block.count(0) > len(block)


def _foreign_cells(block: bytes) -> Iterable[bytes]:
    lines = islice(filterfalse(bytes.isascii, block.splitlines()), _JUDGED_LINES)
    cells = b"\n".join(lines).translate(_CELLS_TO_LINES).split(b"\n")
    return dict.fromkeys(filterfalse(bytes.isascii, cells))


def _encoding_of(block: bytes) -> str:
    # Numbers, repeats and English names would drown the few cells that show the language.
    shown = block if b"\0" in block else b"\n".join(_foreign_cells(block))
    encoding = chardet.detect(
        shown, max_bytes=len(shown), include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    if encoding is None:
        raise _not_text()
    return encoding


def decoded_blocks(stream: IO[bytes], reading: Reading) -> Iterator[bytes]:
    """The stream's text as UTF-8, cut at any character."""
    decoder, asked = None, reading.options.encoding
    encoding = reading.found["encoding"] = asked or "utf-8"
    try:
        while block := stream.read(BLOCK_BYTES):
            # Plain ASCII says nothing of the encoding, and needs no decoding.
            if decoder is None and (asked or not block.isascii() or _is_binary(block)):
                block += stream.readline(BLOCK_BYTES)
                encoding = reading.found["encoding"] = asked or _encoding_of(block)
                decoder = codecs.getincrementaldecoder(encoding)()
            if decoder:
                block = decoder.decode(block).encode()
            if _is_binary(block):
                raise _not_text()
            yield block.replace(b"\0", b"")
        if decoder:
            yield decoder.decode(b"", final=True).encode()
    except UnicodeError as error:
        undecoded = len(getattr(error, "object", b"")) - getattr(error, "start", 0)
        raise UnreadableFileError(
            f"The text is not valid {encoding} at byte {stream.tell() - undecoded + 1:,}. If the "
            "file is whole, send its encoding, such as encoding=cp1252, or save it as UTF-8."
        ) from None


def whole_lines(blocks: Iterable[bytes], reading: Reading) -> Iterator[bytes]:
    """The same text, in blocks that each end in a line end."""
    pending: list[bytes | memoryview] = []
    for block in blocks:
        # A final CR may be half of a CRLF.
        cut = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        rest_of_line = (block.find(b"\n") + 1 or block.find(b"\r") + 1 or len(block) + 1) - 1
        size = sum(map(len, pending)) + rest_of_line
        reading.limits.check_line(size, "A line", "Put each transaction on a line of its own")
        if cut:
            yield b"".join([*pending, memoryview(block)[:cut]])
            pending.clear()
        pending.append(block[cut:])
    if any(pending):
        reading.ends_midline = not bytes(pending[-1]).endswith(b"\r")
        yield b"".join([*pending, b"\n"])
