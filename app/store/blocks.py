"""A data set's arrays, stored in blocks.

A block of the base is used again wherever the new array has the same entries in the same place.
So adding lines stores only those, and a data set holds on to nothing that is not its own data.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.store import Store, keys
from app.store.block_users import BUNDLE, Block, Manifest
from app.store.bundles import PIECE_BYTES, Bundle, Draft, parse_array, require_pieces
from basketry.cancellation import stop_if_abandoned

# So many two-byte codes fill a piece.
BLOCK_LENGTH = 500_000
_BYTES_AT_ONCE = 2 * PIECE_BYTES
_BATCHES_AHEAD = 2
# Small blocks are slow to read for their size, so a run of them is written again as one.
_SMALL_BYTES = 16 * 1024
_MOST_SMALL_BLOCKS = 16


class ArrayReader:
    """Each array is fetched once. Without a manifest, it is one value of the bundle."""

    def __init__(self, store: Store, dataset_id: str, manifest: Manifest) -> None:
        self._store, self.manifest = store, manifest
        self._bundle = Bundle.of(store, dataset_id, BUNDLE)
        self._fetched: dict[str, pa.Array] = {}

    def get(self, *names: str) -> list[pa.Array]:
        if new := [name for name in names if name not in self._fetched]:
            arrays = self._fetch(new) if self.manifest else self._bundle.get_arrays(*new)
            self._fetched.update(zip(new, arrays, strict=True))
        return [self._fetched[name] for name in names]

    def _fetch(self, names: Sequence[str]) -> list[pa.Array]:
        wanted = [self.manifest[name] for name in names]
        parts = self._each_block(chain(*wanted))
        return [_join(islice(parts, len(blocks)), blocks) for blocks in wanted]

    def _each_block(self, blocks: Iterable[Block]) -> Iterator[pa.Array]:
        """While one batch is copied, the next ones are on their way."""
        first, *others = _batches(blocks)
        coming = (self._store.threads.submit(self._fetch_blocks, batch) for batch in others)
        pending = deque(islice(coming, _BATCHES_AHEAD))
        stop_if_abandoned()
        yield from self._fetch_blocks(first)
        while pending:
            stop_if_abandoned()
            pending.extend(islice(coming, 1))
            yield from pending.popleft().result()

    def _fetch_blocks(self, blocks: Sequence[Block]) -> list[pa.Array]:
        with self._store.redis.pipeline(transaction=False) as pipeline:
            for block in blocks:
                pipeline.hmget(keys.bundle(block.writer_id, BUNDLE), block.fields)
            return [parse_array(b"".join(require_pieces(each))) for each in pipeline.execute()]


def _batches(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    batch, size = list[Block](), 0
    for block in blocks:
        if size >= _BYTES_AT_ONCE:
            yield batch
            batch, size = [], 0
        batch.append(block)
        size += block.size
    yield batch


def _join(parts: Iterator[pa.Array], blocks: Sequence[Block]) -> pa.Array:
    first = next(parts)
    if len(blocks) == 1:
        return first
    if not pa.types.is_primitive(first.type):
        return pa.concat_arrays([first, *parts])
    # Numbers are copied as they arrive, so that they are never held twice.
    whole, start = np.empty(sum(block.length for block in blocks), first.to_numpy().dtype), 0
    for part in map(np.asarray, chain([first], parts)):
        whole = whole.astype(np.promote_types(whole.dtype, part.dtype), copy=False)
        whole[start : start + len(part)] = part
        start += len(part)
    return pa.array(whole)


class ArrayWriter:
    def __init__(self, draft: Draft, dataset_id: str, base: ArrayReader | None) -> None:
        self._draft, self._dataset_id, self._base = draft, dataset_id, base
        self.manifest: Manifest = {}
        self._written = 0

    @property
    def shared_blocks(self) -> list[Block]:
        blocks = chain(*self.manifest.values())
        return [block for block in blocks if block.writer_id != self._dataset_id]

    def put(self, name: str, array: pa.Array) -> None:
        blocks, done = list[Block](), 0
        for start, block in self._reusable_blocks(name, array):
            blocks += [*self._write(array[done:start]), block]
            done = start + block.length
        blocks += self._write(array[done:])
        self.manifest[name] = blocks or [self._write_block(array)]

    def _reusable_blocks(self, name: str, array: pa.Array) -> list[tuple[int, Block]]:
        """Each with the place where it starts."""
        if not self._base or name not in self._base.manifest:
            return []
        [earlier], reusable, start = self._base.get(name), [], 0
        for block in self._base.manifest[name]:
            place = slice(start, start + block.length)
            if block.length and _are_equal(array[place], earlier[place]):
                reusable.append((start, block))
            start += block.length
        small = len(list(takewhile(lambda each: each[1].size < _SMALL_BYTES, reversed(reusable))))
        return reusable[:-small] if small >= _MOST_SMALL_BLOCKS else reusable

    def _write(self, array: pa.Array) -> list[Block]:
        starts = range(0, len(array), BLOCK_LENGTH)
        return [self._write_block(array.slice(start, BLOCK_LENGTH)) for start in starts]

    def _write_block(self, array: pa.Array) -> Block:
        self._written += 1
        # Arrow would write a slice with some of the bytes that follow it, which are not its own.
        own = pa.concat_arrays([array])
        # One changed label has all of them written again, which may happen every day.
        tightly = bool(self._base) and pa.types.is_large_string(array.type)
        size = self._draft.put_array(str(self._written), own, tightly=tightly)
        return Block(self._dataset_id, self._written, len(array), size)


def _are_equal(some: pa.Array, others: pa.Array) -> bool:
    """Integers may be of different widths."""
    if some.type == others.type or len(some) != len(others):
        return bool(some.equals(others))
    return not pc.equal(some, others).false_count
