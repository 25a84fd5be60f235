"""Result tables, as the values of a bundle."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import cast

import pyarrow as pa
from pydantic import BaseModel

from app.store import Store
from app.store.bundles import Bundle, Draft
from app.store.chunks import array_names, decode_chunk, encode_chunk
from basketry.jobs.description import JobDescription
from basketry.kernels.constants import CHUNK_ROWS
from basketry.results.storage import Types

_CHUNKS_AHEAD = 8


class DraftResult:
    """Writes a result to a draft, with each column of each chunk as a value of its own."""

    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def put_array(self, name: str, array: pa.Array) -> None:
        self._draft.put_array(name, array)

    def put_description(self, subject: str, description: BaseModel) -> None:
        self._draft.put(f"{subject}/about", memoryview(description.model_dump_json().encode()))

    def put_chunks(self, table: str, chunks: Iterable[pa.RecordBatch], types: Types) -> list[int]:
        rows: list[int] = []
        for length, values in _encode_ahead(chunks, types):
            for name, array in values.items():
                self.put_array(f"{table}/{len(rows)}/{name}", array)
            rows.append(length)
        return rows


def _encode_ahead(
    chunks: Iterable[pa.RecordBatch], types: Types
) -> Iterator[tuple[int, dict[str, pa.Array]]]:
    """Each chunk's rows and values. Another thread encodes while this one waits for the disk."""
    pending: deque[tuple[int, Callable[[], dict[str, pa.Array]]]] = deque()
    with ThreadPoolExecutor(1) as encoder:
        for chunk in chunks:
            encode = partial(encode_chunk, chunk, types)
            # A small result is not worth the start of a thread.
            is_small = len(chunk) < CHUNK_ROWS
            pending.append((len(chunk), encode if is_small else encoder.submit(encode).result))
            if len(pending) > _CHUNKS_AHEAD:
                rows, values = pending.popleft()
                yield rows, values()
        for rows, values in pending:
            yield rows, values()


class RedisResult:
    """Reads the result of a job that has succeeded."""

    def __init__(self, store: Store, job: JobDescription) -> None:
        self._store, self._job = store, job
        self._bundle = Bundle.of(store, job.id, "result")

    def array(self, name: str) -> pa.Array:
        return self._bundle.get_arrays(name)[0]

    def descriptions(self, table: str) -> tuple[bytes, bytes]:
        fields = ["names/about/0", f"{table}/about/0"]
        names, own = cast(list[bytes | None], self._store.redis.hmget(self._bundle.key, fields))
        if names and own:
            return names, own
        # Unless the result has gone, it is of format 1, where the job's summary describes it.
        self._bundle.pieces(["names"], 0)
        assert self._job.result
        return b"{}", self._job.result.model_dump_json().encode()

    def chunk(self, table: str, number: int, types: Types) -> pa.RecordBatch:
        names = array_names(types)
        arrays = self._bundle.get_arrays(*(f"{table}/{number}/{name}" for name in names))
        return decode_chunk(dict(zip(names, arrays, strict=True)), types)
