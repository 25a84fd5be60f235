"""Bulk data. A bundle is one Redis hash of named values, so it is added and removed atomically.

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
from app.store.capacity import Share, require_room
from app.store.erasure import note_deletion
from basketry.cancellation import stop_if_abandoned
from basketry.errors import NotFoundError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# Values are cut into pieces of this size, which Redis handles fastest. A full MiB plus its header
# would be allocated as 1.25 MiB. The last piece is always shorter, so it may be empty.
PIECE_BYTES = MIB - 64
_PIECES_AT_ONCE = 4
_SMALL_BYTES = MIB // 16
_DRAFT_SECONDS = 900
_MAX_SECONDS_UNSENT = 60
_LZ4 = pa.Codec("lz4_raw")
_COMPRESSED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_TIGHTLY_COMPRESSED = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
_MIN_BYTES_TO_COMPRESS = MIB // 4
_SAMPLE_BYTES = MIB // 32
_BYTES_BETWEEN_ROOM_CHECKS = 16 * MIB

# The API's event loop waits for these, so they are apart from the threads that can block on Redis.
_compressors = ThreadPoolExecutor(2)


def _is_worth_compressing(data: memoryview) -> bool:
    """Sending and syncing a megabyte takes about as long as compressing two."""
    if len(data) < _MIN_BYTES_TO_COMPRESS:
        return False
    return len(_LZ4.compress(data[len(data) // 2 :][:_SAMPLE_BYTES])) < _SAMPLE_BYTES // 2


def _compress_if_smaller(piece: memoryview) -> memoryview:
    return min(piece, memoryview(_LZ4.compress(piece, asbytes=True)), key=len)


class Draft:
    """A bundle being written. As a context manager, it is discarded if the block fails.

    Pieces go to Redis in the background, while the writer makes the next ones. The writer of an
    upload, which may not block, calls `wait` itself whenever the draft `is_behind`.
    """

    def __init__(self, store: Store, draft_id: str, *, is_upload: bool = False) -> None:
        self.key = keys.draft(draft_id)
        self.pieces = self.size = 0
        # Its writer's share of the storage, if that is to be checked.
        self.share: Share | None = None
        # The last pieces are left for the transaction that makes the bundle, which saves a write.
        self.unsent: dict[Any, Any] = {}
        self.unsent_bytes = 0
        self._store, self._is_upload = store, is_upload
        self._sending: Future[None] | None = None
        self._compressing: Future[memoryview] | None = None
        # A slow writer must still send in time, since each write renews the draft's expiry.
        self._send_deadline = time.monotonic() + _MAX_SECONDS_UNSENT
        # Free space was checked when the work was accepted, so a small draft needs no check.
        self._bytes_until_room_check: float = PIECE_BYTES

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
        self.size += len(piece)
        if self.is_behind and not self._is_upload:
            self.wait()
        is_due = self.unsent_bytes >= PIECE_BYTES or time.monotonic() > self._send_deadline
        if is_due and (not self._sending or self._sending.done()):
            self.wait()
            self._send_deadline = time.monotonic() + _MAX_SECONDS_UNSENT
            self._sending = self._store.threads.submit(self._send, self.unsent, self.unsent_bytes)
            self.unsent, self.unsent_bytes = {}, 0

    def put_file_piece(self, name: str, index: int, piece: memoryview) -> None:
        """Adds a piece of a file. `Bundle.open` recognises a compressed piece by its length.

        Each piece but the last is compressed on another thread, while the next one arrives.
        """
        if compressing := self._compressing:
            self._compressing = None
            self.put_piece(name, index - 1, compressing.result())
        if not _is_worth_compressing(piece):
            self.put_piece(name, index, piece)
        elif len(piece) < PIECE_BYTES:
            self.put_piece(name, index, _compress_if_smaller(piece))
        else:
            self._compressing = _compressors.submit(_compress_if_smaller, piece)

    @property
    def is_behind(self) -> bool:
        return self.unsent_bytes >= _PIECES_AT_ONCE * PIECE_BYTES

    def put(self, name: str, value: memoryview) -> None:
        for index, start in enumerate(range(0, len(value) + 1, PIECE_BYTES)):
            self.put_piece(name, index, value[start : start + PIECE_BYTES])

    def put_array(self, name: str, array: pa.Array, *, tightly: bool = False) -> int:
        """Returns its size as stored. `tightly` spends more time to make that less."""
        batch = pa.record_batch([array], names=["values"])
        sink = pa.BufferOutputStream()
        options = _TIGHTLY_COMPRESSED if tightly else None
        if not tightly and _is_worth_compressing(memoryview(array.buffers()[-1] or b"")):
            options = _COMPRESSED
        with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
            writer.write_batch(batch)
        value = memoryview(sink.getvalue())
        self.put(name, value)
        return len(value)

    def wait(self) -> None:
        """Waits for the background write to finish, and raises its error if it failed."""
        if self._sending:
            self._sending.result()

    def finish(self) -> None:
        self.wait()
        self._require_room(self.unsent_bytes)

    def _require_room(self, size: int) -> None:
        """Checks the free space now and then: more often as it runs out."""
        if size >= self._bytes_until_room_check:
            left = require_room(self._store, size, self.share, is_accepted=not self._is_upload)
            self._bytes_until_room_check = size + min(_BYTES_BETWEEN_ROOM_CHECKS, left / 8)
        self._bytes_until_room_check -= size
        if self.share:
            self.share = self.share._replace(draft_bytes=self.share.draft_bytes + size)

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


def require_pieces(pieces: list[bytes | None]) -> list[bytes]:
    if None in pieces:
        raise NotFoundError("The data was deleted, or expired, while it was being read.")
    return cast(list[bytes], pieces)


def parse_array(value: bytes | bytearray) -> pa.Array:
    return pa.ipc.open_stream(value).read_next_batch()[0]


class Bundle:
    """Reads a finished bundle."""

    def __init__(self, store: Store, key: str) -> None:
        self._store, self.key = store, key

    @classmethod
    def of(cls, store: Store, record_id: str, name: str) -> Self:
        return cls(store, keys.bundle(record_id, name))

    def pieces(self, names: Sequence[str], index: int) -> list[bytes]:
        stop_if_abandoned()
        return require_pieces(self._fetch_pieces(names, index))

    def _fetch_pieces(self, names: Sequence[str], index: int) -> list[bytes | None]:
        fields = [f"{name}/{index}" for name in names]
        return cast(list[bytes | None], self._store.redis.hmget(self.key, fields))

    def get(self, *names: str) -> list[bytes | bytearray]:
        """Whole values. Small ones take one round trip together."""
        first_pieces = zip(names, self.pieces(names, 0), strict=True)
        return [self._read_value(name, piece) for name, piece in first_pieces]

    def get_optional(self, *names: str) -> list[bytes | bytearray | None]:
        """Like `get`, with None for a value that the bundle lacks."""
        first_pieces = zip(names, self._fetch_pieces(names, 0), strict=True)
        return [piece and self._read_value(name, piece) for name, piece in first_pieces]

    def _read_value(self, name: str, piece: bytes) -> bytes | bytearray:
        if len(piece) < PIECE_BYTES:
            return piece
        # Joining the pieces at the end would hold the value twice.
        value = bytearray(piece)
        while len(piece) == PIECE_BYTES:
            [piece] = self.pieces([name], len(value) // PIECE_BYTES)
            value += piece
        return value

    def get_arrays(self, *names: str) -> list[pa.Array]:
        return [parse_array(value) for value in self.get(*names)]

    def open(self, name: str, size: int) -> BinaryIO:
        """A value as a file that holds a few pieces, and fetches the next while one is read."""
        return io.BufferedReader(_ValueFile(self, name, size, self._store.threads))


class _ValueFile(io.RawIOBase):
    def __init__(self, bundle: Bundle, name: str, size: int, threads: Executor) -> None:
        self._bundle, self._name, self._size, self._threads = bundle, name, size, threads
        self._position = 0
        self._current_index, self._current_piece = -1, memoryview(b"")
        self._fetching: dict[int, Future[memoryview]] = {}

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        position = origins[whence] + offset
        if position < 0:
            raise OSError("cannot seek to before the start")
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        if self._position >= self._size:
            return 0
        index, start = divmod(self._position, PIECE_BYTES)
        if index != self._current_index:
            self._current_index, self._current_piece = index, self._piece(index)
        target = memoryview(buffer)
        part = self._current_piece[start : start + len(target)]
        target[: len(part)] = part
        self._position += len(part)
        return len(part)

    def _piece(self, index: int) -> memoryview:
        pending, last = self._fetching, min(index + _PIECES_AT_ONCE, self._size // PIECE_BYTES)
        # Fetch this piece before prefetching, or it would queue in Redis behind the later ones.
        piece = pending[index].result() if index in pending else self._fetch(index)
        self._fetching = {
            later: pending.get(later) or self._threads.submit(self._fetch, later)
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
