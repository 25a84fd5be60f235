"""Bytes on their way to a client, a few megabytes at a time."""

import io
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import pyarrow as pa
from isal import isal_zlib

from app.results.columns import Numbers, flatten

Stream = Iterator[bytes | memoryview]

_PART_BYTES = 4 * 2**20
_SAMPLED_ITEMS = 1000
_THREADS = min(os.cpu_count() or 1, 4)
_renderers = ThreadPoolExecutor(_THREADS, "render")


def in_parts(
    batches: Iterable[pa.RecordBatch], name_bytes: Numbers, other_bytes: int
) -> Iterator[pa.RecordBatch]:
    """Cut batches so that, however long the names, each part's text is a few megabytes.

    `other_bytes` is about what a row takes besides its names.
    """
    for batch in batches:
        size = len(batch) * other_bytes
        for sets in (column for column in batch.columns if pa.types.is_list(column.type)):
            codes, _ = flatten(sets)
            size += len(codes) * name_bytes[codes[:: len(codes) // _SAMPLED_ITEMS + 1]].mean()
        rows = -(-len(batch) // int(size // _PART_BYTES + 1))
        yield from (batch.slice(start, rows) for start in range(0, len(batch), rows))


def render_ahead(
    render: Callable[[pa.RecordBatch], memoryview], batches: Iterable[pa.RecordBatch]
) -> Stream:
    """Render the next batches on other threads while the last is being sent."""
    pending: deque[Future[memoryview]] = deque()
    for batch in batches:
        pending.append(_renderers.submit(render, batch))
        if len(pending) > _THREADS:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def gzipped(stream: Stream) -> Stream:
    # Clients ask for gzip unprompted, and zlib would be the slowest step of their downloads.
    compressor = isal_zlib.compressobj(level=1, wbits=16 + isal_zlib.MAX_WBITS)
    yield from map(compressor.compress, stream)
    yield compressor.flush()


class Outbox(io.RawIOBase):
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
