"""Bytes on their way to a client, a few megabytes at a time."""

import io
from collections.abc import Iterator
from typing import Any

from isal import isal_zlib

Stream = Iterator[bytes | memoryview]


def gzipped(stream: Stream) -> Stream:
    # Clients ask for gzip unprompted, and zlib would be the slowest step of their downloads.
    compressor = isal_zlib.compressobj(level=1, wbits=16 + isal_zlib.MAX_WBITS)
    yield from map(compressor.compress, stream)
    yield compressor.flush()


class OutputBuffer(io.RawIOBase):
    """A file for a library to write to, which keeps only what has not yet been collected."""

    def __init__(self) -> None:
        self._written = bytearray()

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._written += data
        return len(data)

    def collect(self) -> memoryview:
        written, self._written = self._written, bytearray()
        return memoryview(written)
