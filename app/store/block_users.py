"""Which data sets use each stored block, so that it is deleted with the last of them.

A block stays in the bundle of the data set that wrote it. Only shared blocks are counted, in one
hash for all the data sets that descend from one root.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from pydantic import TypeAdapter

from app.records import Dataset
from app.store import keys
from app.store.bundles import PIECE_BYTES, Bundle, Draft

if TYPE_CHECKING:
    from app.store.transaction import Transaction

BUNDLE = "baskets"


class Block(NamedTuple):
    """`length` entries of an array, in `size` bytes: a value in the bundle of `writer_id`."""

    writer_id: str
    number: int
    length: int
    size: int

    @property
    def id(self) -> str:
        return f"{self.writer_id}/{self.number}"

    @property
    def fields(self) -> list[str]:
        return [f"{self.number}/{piece}" for piece in range(self.size // PIECE_BYTES + 1)]


# The blocks of each of a data set's arrays, in order.
Manifest = dict[str, list[Block]]
_MANIFEST = TypeAdapter(Manifest)


def put_manifest(draft: Draft, manifest: Manifest) -> None:
    draft.put("manifest", memoryview(zlib.compress(_MANIFEST.dump_json(manifest))))


def parse_manifest(value: bytes | bytearray | None) -> Manifest:
    """Stored formats 1 and 2 have none."""
    return _MANIFEST.validate_json(zlib.decompress(value)) if value else {}


def share(tx: "Transaction", dataset: Dataset, blocks: Sequence[Block]) -> None:
    """Counts a new data set as a further user of these blocks of its base."""
    counts = zip(blocks, _further_users(tx, dataset, blocks), strict=True)
    _set_further_users(tx, dataset, {block: count + 1 for block, count in counts})


def release(tx: "Transaction", dataset: Dataset) -> None:
    """Deletes the blocks that only this data set uses. If others remain in its bundle, that stops
    being the record's."""
    if BUNDLE not in dataset.bundles:
        return
    bundle = Bundle.of(tx.store, dataset.id, BUNDLE)
    blocks = list(chain(*parse_manifest(*bundle.get_optional("manifest")).values()))
    counts = dict(zip(blocks, _further_users(tx, dataset, blocks), strict=True))
    shared = {block: count - 1 for block, count in counts.items() if count}
    _set_further_users(tx, dataset, shared)
    unshared = [block for block in blocks if block not in shared]
    _delete(tx, unshared)
    # Blocks that outlive their writer count against the owner until they go.
    kept = sum(block.size for block in shared if block.writer_id == dataset.id)
    freed = sum(block.size for block in unshared if block.writer_id != dataset.id)
    tx.charge(dataset, kept - freed)
    if kept:
        [fields] = tx.read(("HKEYS", bundle.key))
        tx.writes.hdel(bundle.key, *(field for field in fields if not field[:1].isdigit()))
        dataset.bundles.remove(BUNDLE)


def _counts_key(dataset: Dataset) -> str:
    return keys.block_users(dataset.root_id or dataset.id)


def _further_users(tx: "Transaction", dataset: Dataset, blocks: Sequence[Block]) -> list[int]:
    """How many data sets use each block, beyond the first."""
    if not blocks:
        return []
    [stored] = tx.read(("HMGET", _counts_key(dataset), *(block.id for block in blocks)))
    pairs = zip(blocks, stored, strict=True)
    return [tx.changed_block_users.get(block.id, int(count or 0)) for block, count in pairs]


def _set_further_users(tx: "Transaction", dataset: Dataset, counts: dict[Block, int]) -> None:
    tx.changed_block_users |= {block.id: count for block, count in counts.items()}
    shared: dict[Any, int] = {block.id: count for block, count in counts.items() if count}
    if shared:
        tx.writes.hset(_counts_key(dataset), mapping=shared)
    if unshared := [block.id for block, count in counts.items() if not count]:
        tx.writes.hdel(_counts_key(dataset), *unshared)


def _delete(tx: "Transaction", blocks: Iterable[Block]) -> None:
    fields: dict[str, list[str]] = defaultdict(list)
    for block in blocks:
        fields[block.writer_id] += block.fields
    for writer_id, names in fields.items():
        tx.writes.hdel(keys.bundle(writer_id, BUNDLE), *names)
