"""Putting a whole result in another order, in memory that does not grow with it.

A sample of the rows tells where to cut the order into piles of about equal size. One pass deals the
rows into those piles, in a temporary file. Each pile is then small enough to be sorted by itself.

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

PILE_ROWS = 3 * CHUNK_ROWS // 4
# A prime, so that the sample does not fall in step with a pattern in the rows.
ROWS_PER_SAMPLE = 251
_SPILL_BYTES = 4 * 2**20


def in_order(
    batches: Iterable[tuple[pa.RecordBatch, Floats]], sample: Floats
) -> Iterator[pa.RecordBatch]:
    """The rows of these batches, each with its ranks, given the ranks of a sample of them all."""
    per_pile = PILE_ROWS // ROWS_PER_SAMPLE
    cuts = sample[:, _order(sample[:-1])[per_pile::per_pile]]
    keys = [f"key {key}" for key in range(len(sample) - 1)]
    piles: list[list[tuple[int, int]]] = [[] for _ in range(cuts.shape[1] + 1)]
    with _temporary_file() as file:
        for batch, ranks in batches:
            for name, values in zip(keys, ranks, strict=False):
                batch = batch.append_column(name, pa.array(values))
            schema = batch.schema
            for pile, part in zip(piles, _deal(batch, ranks, cuts), strict=True):
                if len(part):
                    pile.append((file.tell(), file.write(part.serialize())))
        for pile in filter(None, piles):
            stop_if_abandoned()
            rows = pa.concat_batches([_read(file, *extent, schema) for extent in pile])
            order = _order([rows[name].to_numpy() for name in keys])
            rows = rows.drop_columns(keys)
            for part in np.array_split(order, -(-len(order) // CHUNK_ROWS)):
                yield rows.take(part)


def after(ranks: Floats, rank: Floats) -> Flags:
    later = np.zeros(ranks.shape[1], np.bool_)
    for values, value in zip(ranks[::-1], rank[::-1], strict=True):
        later = (values > value) | ((values == value) & later)
    return later


def _deal(batch: pa.RecordBatch, ranks: Floats, cuts: Floats) -> list[pa.RecordBatch]:
    """The batch's rows in each pile. Ties keep their order."""
    if not cuts.size:
        return [batch]
    both = np.hstack([cuts, ranks])
    by_number = np.argsort(both[-1], kind="stable")
    order = by_number[_order(both[:-1, by_number])] - cuts.shape[1]
    ends = np.flatnonzero(order < 0) - np.arange(cuts.shape[1])
    batch = batch.take(order[order >= 0])
    return [batch[start:stop] for start, stop in pairwise([0, *ends.tolist(), len(batch)])]


def _order(keys: Floats | list[Floats]) -> Int64s:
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
