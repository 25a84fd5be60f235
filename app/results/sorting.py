"""Putting a whole result in another order, with only its sort keys in memory.

Once each row's place is known, one pass deals the rows into piles of neighbouring places in a
temporary file. Each pile is then small enough to be put in order by itself.
"""

import errno
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from app.domain.abandonment import stop_if_abandoned
from app.domain.errors import StorageFullError
from app.domain.significance import Floats
from app.domain.tables import CHUNK_ROWS

PILE_ROWS = 2 * CHUNK_ROWS
_SPILL_BYTES = 4 * 2**20


def places_in_order(keys_by_chunk: Iterable[Floats]) -> NDArray[np.int32]:
    """Where each row goes, given keys of shape (keys, rows). Ties keep their order."""
    chunks = list(keys_by_chunk)
    order = np.arange(sum(keys.shape[1] for keys in chunks), dtype=np.int32)
    for key in reversed(range(len(chunks[0]) if chunks else 0)):
        stop_if_abandoned()
        order = order[_stable_order(np.concatenate([keys[key] for keys in chunks])[order])]
    return _inverse(order)


def _stable_order(values: Floats) -> NDArray[np.int64]:
    """NumPy's two unstable sorts are vectorised, and take a third of the time of its stable one."""
    order = np.argsort(values)
    values = values[order]
    is_greater = values[1:] != values[:-1]
    # The values are no longer needed, and their memory holds each one's rank among them.
    ranks = values.view(np.int64)
    ranks[:1] = 0
    np.cumsum(is_greater, out=ranks[1:])
    ranks <<= 32
    order |= ranks
    order.sort()
    order &= 2**32 - 1
    return order


def in_order(
    batches: Iterable[pa.RecordBatch], places: NDArray[np.int32]
) -> Iterator[pa.RecordBatch]:
    extents: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    with _temporary_file() as file:
        for pile, part in _deal(batches, places):
            schema = part.schema
            extents[pile].append((file.tell(), file.write(part.serialize())))
        del places
        for pile in sorted(extents):
            stop_if_abandoned()
            parts = []
            for start, size in extents[pile]:
                file.seek(start)
                parts.append(pa.ipc.read_record_batch(pa.py_buffer(file.read(size)), schema))
            rows = pa.concat_batches(parts)
            order = _inverse(rows["place"].to_numpy() % PILE_ROWS)
            for start in range(0, len(order), CHUNK_ROWS):
                yield rows.drop_columns("place").take(order[start : start + CHUNK_ROWS])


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


def _deal(
    batches: Iterable[pa.RecordBatch], places: NDArray[np.int32]
) -> Iterator[tuple[int, pa.RecordBatch]]:
    for batch in batches:
        own, places = places[: len(batch)], places[len(batch) :]
        piles = (own // PILE_ROWS).astype(np.uint16)  # 16 bits get NumPy's radix sort.
        by_pile = batch.append_column("place", pa.array(own)).take(np.argsort(piles, kind="stable"))
        sizes = np.bincount(piles)
        starts = np.cumsum(sizes) - sizes
        for pile in np.flatnonzero(sizes).tolist():
            yield pile, by_pile.slice(starts[pile], sizes[pile])


def _inverse(permutation: NDArray[np.integer]) -> NDArray[np.int32]:
    inverse = np.empty(len(permutation), np.int32)
    inverse[permutation] = np.arange(len(permutation), dtype=np.int32)
    return inverse
