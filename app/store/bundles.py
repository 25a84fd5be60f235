"""Bulk data. A bundle is one Redis hash of named values, so it appears and goes as a whole.

It is written as a draft, which expires by itself, and renamed when its record takes it over.
"""

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, BinaryIO, Self, cast

import pyarrow as pa

from app.domain.errors import NotFoundError
from app.settings import MIB
from app.store import Store, keys
from app.store.capacity import require_room
from app.store.erasure import note_deletion

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# Redis takes values near this size fastest. With its header a whole MiB would be allocated as
# 1.25. A value's last piece is shorter, even if that makes it empty.
PIECE_BYTES = MIB - 64
_DRAFT_SECONDS = 900
# There was room when the work was accepted, and asking again costs more than a small write.
_BYTES_BEFORE_ROOM_CHECK = MIB // 16
_BYTES_BETWEEN_ROOM_CHECKS = 16 * MIB


class Draft:
    """A bundle being written. As a context manager, it is discarded if the block fails."""

    def __init__(self, store: Store, draft_id: str) -> None:
        self.key = keys.draft(draft_id)
        self.pieces = 0
        self._store = store
        # The last pieces are left for the transaction that makes the bundle, which saves a write.
        self.unsent: dict[Any, memoryview] = {}
        self.unsent_bytes = 0
        self._room_checked_for: float = _BYTES_BEFORE_ROOM_CHECK

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            self.discard()

    def put_piece(self, name: str, index: int, piece: memoryview) -> None:
        self.unsent[f"{name}/{index}"] = piece
        self.unsent_bytes += len(piece)
        self.pieces += 1
        if self.unsent_bytes >= PIECE_BYTES:
            self._flush()

    def put(self, name: str, value: memoryview) -> None:
        for index, start in enumerate(range(0, len(value) + 1, PIECE_BYTES)):
            self.put_piece(name, index, value[start : start + PIECE_BYTES])

    def put_array(self, name: str, array: pa.Array) -> None:
        batch = pa.record_batch([array], names=["values"])
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batch.schema) as writer:
            writer.write_batch(batch)
        self.put(name, memoryview(sink.getvalue()))

    def require_room(self) -> None:
        """For the unsent pieces. The less room is left, the sooner Redis is asked again."""
        if self.unsent_bytes >= self._room_checked_for:
            left = require_room(self._store, self.unsent_bytes)
            self._room_checked_for = min(_BYTES_BETWEEN_ROOM_CHECKS, left / 8)

    def _flush(self) -> None:
        self.require_room()
        with self._store.redis.pipeline() as pipeline:
            pipeline.hset(self.key, mapping=self.unsent)
            pipeline.expire(self.key, _DRAFT_SECONDS)
            pipeline.execute()
        self._room_checked_for -= self.unsent_bytes
        self.unsent, self.unsent_bytes = {}, 0

    def discard(self) -> None:
        if self._store.redis.unlink(self.key):
            note_deletion(self._store.redis)


class Bundle:
    """A record's bundle, which never changes."""

    def __init__(self, store: Store, record_id: str, name: str) -> None:
        self.key = keys.bundle(record_id, name)
        self._store = store

    def pieces(self, names: Sequence[str], index: int) -> list[bytes]:
        pieces = self._store.redis.hmget(self.key, [f"{name}/{index}" for name in names])
        if None in pieces:
            raise NotFoundError("The data was deleted, or expired, while it was being read.")
        return cast(list[bytes], pieces)

    def get(self, *names: str) -> list[bytes | bytearray]:
        """Whole values. Small ones take one round trip together."""
        return [self._whole(*each) for each in zip(names, self.pieces(names, 0), strict=True)]

    def _whole(self, name: str, piece: bytes) -> bytes | bytearray:
        if len(piece) < PIECE_BYTES:
            return piece
        # Joining the pieces at the end would hold the value twice.
        value = bytearray(piece)
        while len(piece) == PIECE_BYTES:
            [piece] = self.pieces([name], len(value) // PIECE_BYTES)
            value += piece
        return value

    def get_arrays(self, *names: str) -> list[pa.Array]:
        return [pa.ipc.open_stream(value).read_next_batch()[0] for value in self.get(*names)]

    def open(self, name: str, size: int) -> BinaryIO:
        """A value as a file that holds only one piece in memory."""
        return io.BufferedReader(_ValueFile(self, name, size))


class _ValueFile(io.RawIOBase):
    def __init__(self, bundle: Bundle, name: str, size: int) -> None:
        self._bundle, self._name, self._size = bundle, name, size
        self._position = 0
        self._held_index, self._held = -1, memoryview(b"")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("cannot seek to before the start")
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._position >= self._size:
            return 0
        index, start = divmod(self._position, PIECE_BYTES)
        if index != self._held_index:
            [piece] = self._bundle.pieces([self._name], index)
            self._held_index, self._held = index, memoryview(piece)
        target = memoryview(buffer)
        part = self._held[start : start + len(target)]
        target[: len(part)] = part
        self._position += len(part)
        return len(part)

    def readall(self) -> bytes:
        # The inherited one reads 8 KiB at a time.
        return b"".join(iter(lambda: self.read(PIECE_BYTES), b""))
