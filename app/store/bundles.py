"""Bulk data. A bundle is one Redis hash of named values, so it appears and goes as a whole.

It is written as a draft, which expires by itself, and renamed when its record takes it over.
"""

import io
import time
from collections.abc import Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any, BinaryIO, Self, cast

import pyarrow as pa

from app.settings import MIB
from app.store import Store, keys
from app.store.capacity import require_room
from app.store.erasure import note_deletion
from basketry.cancellation import stop_if_abandoned
from basketry.errors import NotFoundError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# Redis takes values near this size fastest. With its header a whole MiB would be allocated as
# 1.25. A value's last piece is shorter, even if that makes it empty.
PIECE_BYTES = MIB - 64
_PIECES_AT_ONCE = 4
_SMALL_BYTES = MIB // 16
_DRAFT_SECONDS = 900
_MOST_SECONDS_UNSENT = 60
_LZ4 = pa.Codec("lz4_raw")
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_LEAST_BYTES_COMPRESSED = MIB // 4
_SAMPLE_BYTES = MIB // 32
_BYTES_BETWEEN_ROOM_CHECKS = 16 * MIB

# The API's event loop waits for these. The store's own threads could all be waiting for Redis.
_compressors = ThreadPoolExecutor(2)


def _is_worth_compressing(data: memoryview) -> bool:
    """Sending and syncing a megabyte takes about as long as compressing two."""
    if len(data) < _LEAST_BYTES_COMPRESSED:
        return False
    return len(_LZ4.compress(data[len(data) // 2 :][:_SAMPLE_BYTES])) < _SAMPLE_BYTES // 2


def _shorter(piece: memoryview) -> memoryview:
    return min(piece, memoryview(_LZ4.compress(piece, asbytes=True)), key=len)


class Draft:
    """A bundle being written. As a context manager, it is discarded if the block fails.

    Pieces go to Redis in the background, while the writer makes the next ones. The writer of an
    upload, which may not block, calls `wait` itself whenever the draft `is_behind`.
    """

    def __init__(self, store: Store, draft_id: str, *, is_upload: bool = False) -> None:
        self.key = keys.draft(draft_id)
        self.pieces = 0
        # The last pieces are left for the transaction that makes the bundle, which saves a write.
        self.unsent: dict[Any, Any] = {}
        self.unsent_bytes = 0
        self._store, self._is_upload = store, is_upload
        self._sending: Future[None] | None = None
        self._compressing: Future[memoryview] | None = None
        # Each write puts the expiry off.
        self._send_by = time.monotonic() + _MOST_SECONDS_UNSENT
        # There was room when work was accepted, and asking again costs more than a small write.
        self._room_checked_for: float = PIECE_BYTES

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        if failure:
            self.discard()

    def put_piece(self, name: str, index: int, piece: memoryview) -> None:
        # redis-py sends a view without copying it, but with system calls of its own.
        self.unsent[f"{name}/{index}"] = piece if len(piece) > _SMALL_BYTES else bytes(piece)
        self.unsent_bytes += len(piece)
        self.pieces += 1
        if self.is_behind and not self._is_upload:
            self.wait()
        is_due = self.unsent_bytes >= PIECE_BYTES or time.monotonic() > self._send_by
        if is_due and (not self._sending or self._sending.done()):
            self.wait()
            self._send_by = time.monotonic() + _MOST_SECONDS_UNSENT
            self._sending = self._store.threads.submit(self._send, self.unsent, self.unsent_bytes)
            self.unsent, self.unsent_bytes = {}, 0

    def put_file_piece(self, name: str, index: int, piece: memoryview) -> None:
        """For `Bundle.open`, which knows a compressed piece by its being too short.

        Each piece but the last is compressed on another thread, while the next one arrives.
        """
        if compressing := self._compressing:
            self._compressing = None
            self.put_piece(name, index - 1, compressing.result())
        if not _is_worth_compressing(piece):
            self.put_piece(name, index, piece)
        elif len(piece) < PIECE_BYTES:
            self.put_piece(name, index, _shorter(piece))
        else:
            self._compressing = _compressors.submit(_shorter, piece)

    @property
    def is_behind(self) -> bool:
        return self.unsent_bytes >= _PIECES_AT_ONCE * PIECE_BYTES

    def put(self, name: str, value: memoryview) -> None:
        for index, start in enumerate(range(0, len(value) + 1, PIECE_BYTES)):
            self.put_piece(name, index, value[start : start + PIECE_BYTES])

    def put_array(self, name: str, array: pa.Array) -> None:
        batch = pa.record_batch([array], names=["values"])
        sink = pa.BufferOutputStream()
        values = memoryview(array.buffers()[-1] or b"")
        options = _COMPRESSED if _is_worth_compressing(values) else None
        with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
            writer.write_batch(batch)
        self.put(name, memoryview(sink.getvalue()))

    def wait(self) -> None:
        """Until all but the `unsent` pieces are in Redis. Raises whatever kept them out."""
        if self._sending:
            self._sending.result()

    def finish(self) -> None:
        self.wait()
        self._require_room(self.unsent_bytes)

    def as_bundle(self) -> "Bundle":
        """All that has been put, for work that reads it back and then discards it."""
        self.wait()
        if self.unsent:
            self._send(self.unsent, self.unsent_bytes)
        return Bundle(self._store, self.key)

    def _require_room(self, size: int) -> None:
        """The less room is left, the sooner Redis is asked again."""
        if size >= self._room_checked_for:
            left = require_room(self._store, size, is_accepted=not self._is_upload)
            self._room_checked_for = size + min(_BYTES_BETWEEN_ROOM_CHECKS, left / 8)
        self._room_checked_for -= size

    def _send(self, pieces: dict[Any, Any], size: int) -> None:
        self._require_room(size)
        with self._store.redis.pipeline() as pipeline:
            pipeline.hset(self.key, mapping=pieces)
            pipeline.expire(self.key, _DRAFT_SECONDS)
            pipeline.execute()

    def discard(self) -> None:
        if self._sending:
            wait([self._sending])
        if self._store.redis.unlink(self.key):
            note_deletion(self._store.redis)


class Bundle:
    """Values that no longer change."""

    def __init__(self, store: Store, key: str) -> None:
        self._store, self.key = store, key

    @classmethod
    def of(cls, store: Store, record_id: str, name: str) -> Self:
        return cls(store, keys.bundle(record_id, name))

    def pieces(self, names: Sequence[str], index: int) -> list[bytes]:
        stop_if_abandoned()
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
        """A value as a file that holds a few pieces, and fetches the next while one is read."""
        return io.BufferedReader(_ValueFile(self, name, size, self._store.threads))


class _ValueFile(io.RawIOBase):
    def __init__(self, bundle: Bundle, name: str, size: int, threads: Executor) -> None:
        self._bundle, self._name, self._size, self._threads = bundle, name, size, threads
        self._position = 0
        self._held_index, self._held = -1, memoryview(b"")
        self._fetching: dict[int, Future[memoryview]] = {}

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
            self._held_index, self._held = index, self._piece(index)
        target = memoryview(buffer)
        part = self._held[start : start + len(target)]
        target[: len(part)] = part
        self._position += len(part)
        return len(part)

    def _piece(self, index: int) -> memoryview:
        before, last = self._fetching, min(index + _PIECES_AT_ONCE, self._size // PIECE_BYTES)
        # Its own first, or that would wait in Redis behind the later ones.
        piece = before[index].result() if index in before else self._fetch(index)
        self._fetching = {
            later: before.get(later) or self._threads.submit(self._fetch, later)
            for later in range(index + 1, last + 1)
        }
        return piece

    def _fetch(self, index: int) -> memoryview:
        [piece] = self._bundle.pieces([self._name], index)
        size = min(PIECE_BYTES, self._size - index * PIECE_BYTES)
        return memoryview(
            piece if len(piece) == size else _LZ4.decompress(piece, size, asbytes=True)
        )

    def readall(self) -> bytes:
        # The inherited one reads 8 KiB at a time.
        return b"".join(iter(lambda: self.read(PIECE_BYTES), b""))
