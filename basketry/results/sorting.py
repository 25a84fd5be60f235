"""An external sample sort, which orders a whole result in memory that does not grow with it.

A sample of the rows gives splitters, which divide the order into buckets of about equal size. One
pass distributes the rows to the buckets, in a temporary file. Each is then sorted by itself.

A rank is a column of floats: a row's sort keys, and last its number, which breaks ties.
"""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Floats, Int64s
from basketry.cancellation import stop_if_abandoned
from basketry.errors import StorageFullError
from basketry.kernels.constants import CHUNK_ROWS

BUCKET_ROWS = 3 * CHUNK_ROWS // 4
# A prime, so that the sample does not fall in step with a pattern in the rows.
ROWS_PER_SAMPLE = 251
_SPILL_BYTES = 4 * 2**20


def external_sort(
    batches: Iterable[tuple[pa.RecordBatch, Floats]], sample: Floats
) -> Iterator[pa.RecordBatch]:
    """Sorts batches that come with their ranks. `sample` has the ranks of a sample of the rows."""
    per_bucket = BUCKET_ROWS // ROWS_PER_SAMPLE
    splitters = sample[:, _stable_order(sample[:-1])[per_bucket::per_bucket]]
    keys = [f"key {key}" for key in range(len(sample) - 1)]
    buckets: list[list[tuple[int, int]]] = [[] for _ in range(splitters.shape[1] + 1)]
    with _temporary_file() as file:
        for batch, ranks in batches:
            for name, values in zip(keys, ranks, strict=False):
                batch = batch.append_column(name, pa.array(values))
            schema = batch.schema
            for bucket, part in zip(buckets, _partition(batch, ranks, splitters), strict=True):
                if len(part):
                    bucket.append((file.tell(), file.write(part.serialize())))
        for bucket in filter(None, buckets):
            stop_if_abandoned()
            rows = pa.concat_batches([_read(file, *extent, schema) for extent in bucket])
            order = _stable_order([rows[name].to_numpy() for name in keys])
            rows = rows.drop_columns(keys)
            for part in np.array_split(order, -(-len(order) // CHUNK_ROWS)):
                yield rows.take(part)


def ranks_after(ranks: Floats, rank: Floats) -> Flags:
    later = np.zeros(ranks.shape[1], np.bool_)
    for values, value in zip(ranks[::-1], rank[::-1], strict=True):
        later = (values > value) | ((values == value) & later)
    return later


def _partition(batch: pa.RecordBatch, ranks: Floats, splitters: Floats) -> list[pa.RecordBatch]:
    """The batch's rows in each bucket. Ties keep their order."""
    if not splitters.size:
        return [batch]
    both = np.hstack([splitters, ranks])
    by_number = np.argsort(both[-1], kind="stable")
    order = by_number[_stable_order(both[:-1, by_number])] - splitters.shape[1]
    ends = np.flatnonzero(order < 0) - np.arange(splitters.shape[1])
    batch = batch.take(order[order >= 0])
    return [batch[start:stop] for start, stop in pairwise([0, *ends.tolist(), len(batch)])]


def _stable_order(keys: Floats | list[Floats]) -> Int64s:
    """Sorts by each key in turn, and keeps the order of ties.

    NumPy's unstable sorts are vectorised. Two of them take a third of the time of a stable one.
    """
    order = np.arange(len(keys[0]))
    for key in reversed(keys):
        values = key[order]
        places = np.argsort(values)
        values = values[places]
        places[1:] |= np.cumsum(values[1:] != values[:-1]) << 32
        order = order[np.sort(places) & (2**32 - 1)]
    return order


def _read(file: IO[bytes], start: int, size: int, schema: pa.Schema) -> pa.RecordBatch:
    file.seek(start)
    return pa.ipc.read_record_batch(pa.py_buffer(file.read(size)), schema)


@contextmanager
def _temporary_file() -> Iterator[IO[bytes]]:
    try:
        with SpooledTemporaryFile(_SPILL_BYTES) as file:
            yield file
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise StorageFullError(
            "The API's temporary folder has no room to sort this many rows. Download them without "
            "sort, or narrow them with filters."
        ) from error
