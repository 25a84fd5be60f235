"""Bytes to blocks of UTF-8 text."""

import codecs
import io
from collections.abc import Iterable, Iterator
from typing import IO, Any

import chardetng_py  # type: ignore[import-untyped]
import numpy as np
import webencodings  # type: ignore[import-untyped]

from basketry.errors import UnreadableFileError
from basketry.reading.context import Reading

BLOCK_BYTES = 1 << 19
_DETECTION_BYTES = 1 << 13
_LAST_ASCII = 127
_NOT_TEXT = (
    "The file is binary, and of no format that can be read. If it is text, send its encoding, such "
    "as encoding=utf-16-le. Otherwise save it as CSV."
)


class FileWithEncoding(io.BufferedReader):
    """A file whose sender named its encoding. The option `encoding` overrules that."""

    def __init__(self, file: Any, encoding: str) -> None:
        super().__init__(file)
        self.encoding = encoding


def _without_nuls(block: bytes) -> bytes:
    """Exports have the odd stray NUL, and binary files have many."""
    if 100 * block.count(0) > len(block):
        raise UnreadableFileError(_NOT_TEXT)
    return block.replace(b"\0", b"")


def _decoder(start: bytes) -> webencodings.IncrementalDecoder:
    """A decoder for the likeliest encoding, which a byte order mark overrules."""
    # With no hint, a lone £ is taken for Ł. The Turkish code page agrees with the Western one on
    # such signs, and its hint costs the fewest other languages.
    name = chardetng_py.detect(start, allow_utf8=True, tld=b"tr")
    encoding = webencodings.lookup(name) or webencodings.Encoding(name, codecs.lookup(name))
    return webencodings.IncrementalDecoder(encoding, errors="strict")


def _encoding_name(decoder: webencodings.IncrementalDecoder) -> str:
    return str(decoder.encoding.codec_info.name)


def decode_blocks(stream: IO[bytes], reading: Reading) -> Iterator[bytes]:
    """The stream's text as UTF-8, cut at any character."""
    asked = reading.options.encoding or reading.declared_encoding
    decoder = codecs.getincrementaldecoder(asked)() if asked else None
    reading.found["encoding"] = asked or "utf-8"
    try:
        while block := stream.read(BLOCK_BYTES):
            # Plain ASCII says nothing of the encoding, and needs no decoding.
            if not decoder and not block.isascii():
                first = int((np.frombuffer(block, np.uint8) > _LAST_ASCII).argmax())
                block += stream.read(_DETECTION_BYTES) + stream.readline(BLOCK_BYTES)
                decoder = _decoder(block[: block.find(b"\n", first + _DETECTION_BYTES) + 1 or None])
            if decoder:
                block = decoder.decode(block).encode()
            yield _without_nuls(block) if b"\0" in block else block
        if decoder:
            yield decoder.decode(b"", final=True).encode()
            reading.found["encoding"] = asked or _encoding_name(decoder)
    except UnicodeError as error:
        undecoded = len(getattr(error, "object", b"")) - getattr(error, "start", 0)
        encoding = asked or _encoding_name(decoder)
        raise UnreadableFileError(
            f"The text is not valid {encoding} at byte {stream.tell() - undecoded + 1:,}. If the "
            "file is text, and whole, send its encoding, such as encoding=cp1252, or save it as "
            "UTF-8. If it is binary, it is of no format that can be read."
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
