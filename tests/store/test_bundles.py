from concurrent.futures import ThreadPoolExecutor
from random import Random
from threading import Event

import numpy as np
import pyarrow as pa
import pytest

from app.records import Dataset
from app.store import keys
from app.store.bundles import PIECE_BYTES, Bundle, Draft
from app.store.transaction import atomic
from basketry.data.read_options import ReadOptions

_RECORD = Dataset(owner="", files=[], options=ReadOptions())


def published(store, draft):
    draft.finish()
    atomic(lambda tx: tx.attach(_RECORD.model_copy(deep=True), "name", draft))(store)
    return Bundle.of(store, _RECORD.id, "name")


def stored_bytes(store):
    return sum(map(len, store.redis.hvals(keys.bundle(_RECORD.id, "name"))))


@pytest.mark.parametrize("tail", [0, 5, PIECE_BYTES // 2])
def test_a_file_reads_back_from_anywhere_whichever_pieces_are_compressed(store, tail):
    dice = Random(tail)
    pieces = [dice.randbytes(PIECE_BYTES), *[b"tea\n" * (PIECE_BYTES // 4)] * 2] * 4 + [bytes(tail)]
    draft, content = Draft(store, "draft"), b"".join(pieces)
    for index, piece in enumerate(pieces):
        draft.put_file_piece("file", index, memoryview(piece))
    with published(store, draft).open("file", len(content)) as file:
        assert file.read() == content
        for start in (dice.randrange(len(content)) for _ in range(10)):
            file.seek(start)
            assert file.read(2 * PIECE_BYTES) == content[start : start + 2 * PIECE_BYTES]
    assert stored_bytes(store) < len(content) // 2


def test_taking_an_upload_does_not_wait_for_threads_that_wait_for_redis(store):
    store.threads, answered = ThreadPoolExecutor(1), Event()
    waiting = store.threads.submit(answered.wait, 10)
    draft = Draft(store, "draft", is_upload=True)
    for index in range(3):
        draft.put_file_piece("file", index, memoryview(bytes(PIECE_BYTES)))
    answered.set()
    assert waiting.result()


def test_arrays_read_back_whether_compressed_or_not(store):
    arrays = {
        "regular": pa.array(np.arange(10**6) % 7),
        "random": pa.array(np.random.default_rng(1).random(300_000)),
        "text": pa.array(["tea"] * 200_000, pa.large_string()),
        "empty": pa.array([], pa.int8()),
    }
    draft = Draft(store, "draft")
    for name, array in arrays.items():
        draft.put_array(name, array)
    assert published(store, draft).get_arrays(*arrays) == list(arrays.values())
    assert stored_bytes(store) < arrays["regular"].nbytes // 2
