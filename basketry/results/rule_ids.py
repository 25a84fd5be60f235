"""A short id for a rule, so that an address can name a hundred rules however long their names are.

It is the sum of a hash of each item's name and side, so the same rule has the same id in any job.
Two different rules collide with a probability of 1 in 2**64.
"""

from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int64s
from basketry.kernels.sets import sum_item_weights
from basketry.results.columns import SIDES

_ID_TYPE = np.dtype(">i8")


def _name_hashes(names: list[str], side: str) -> Int64s:
    digests = (
        blake2b(name.encode(), digest_size=_ID_TYPE.itemsize, person=side.encode()).digest()
        for name in names
    )
    return np.frombuffer(b"".join(digests), _ID_TYPE).astype(np.int64)


class RuleHasher:
    """Hashes the rules of one table. A name is hashed when it first occurs."""

    def __init__(self, names: pa.LargeStringArray) -> None:
        self._names = names
        self._by_side = {side: np.zeros(len(names), np.int64) for side in SIDES}

    def __call__(self, batch: pa.RecordBatch) -> Int64s:
        sums = np.zeros(len(batch), np.int64)
        for side, hashes in self._by_side.items():
            used = pc.unique(batch[side].flatten()).to_numpy()
            new = used[hashes[used] == 0]
            hashes[new] = _name_hashes(self._names.take(new).to_pylist(), side)
            sums += sum_item_weights([batch[side]], hashes)
        return sums


def format_ids(hashes: Int64s) -> list[str]:
    return [f"{each:016x}" for each in hashes.view(np.uint64).tolist()]


def parse_ids(ids: list[str]) -> Int64s:
    return np.frombuffer(bytes.fromhex("".join(ids)), _ID_TYPE).astype(np.int64)
