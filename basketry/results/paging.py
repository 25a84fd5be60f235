"""Pages of a view.

A cursor holds the rank of the last row sent, so the server keeps nothing between pages, and a
late page costs no more than the first.
"""

import base64
import hashlib
from bisect import bisect_right
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int64s
from basketry.errors import InvalidCursorError
from basketry.kernels.sets import sum_item_weights
from basketry.results.exports.lines import json_array
from basketry.results.page_size import rows_that_fit, text_bytes
from basketry.results.parameters import Paging
from basketry.results.sorting import ranks_after
from basketry.results.view import View

_DIGEST_BYTES = 8


class PageRows(NamedTuple):
    rows: Int64s
    """Row numbers in the table."""
    total: int
    next_cursor: str | None


def find_page(view: View, limit: int, cursor: str | None = None) -> PageRows:
    total, last = _decode_cursor(view, cursor) if cursor else (None, None)
    if not view.is_filtered:
        total = view.chunk_starts[-1]
    first_chunk = 0
    if last is not None and not view.is_sorted:
        first_chunk = bisect_right(view.chunk_starts, max(last[-1], 0)) - 1

    # One row more than is asked for tells whether there is a next page.
    best = np.empty((view.rank_size, 0))
    counted = 0
    for chunk in view.chunks[first_chunk:]:
        ranks = view.ranks(chunk)
        counted += ranks.shape[1]
        if last is not None:
            ranks = ranks.compress(ranks_after(ranks, last), axis=1)
        if best.shape[1] > limit:
            ranks = ranks.compress(~ranks_after(ranks, best[:, -1]), axis=1)
        best = _smallest_ranks(np.hstack([best, ranks]), limit + 1)
        if best.shape[1] > limit and total is not None and not view.is_sorted:
            break

    total = counted if total is None else total
    next_cursor = _encode_cursor(view, total, best[:, limit - 1]) if best.shape[1] > limit else None
    return PageRows(best[-1, :limit].astype(np.int64), total, next_cursor)


def sample(view: View, limit: int) -> PageRows:
    """Rows spread evenly over the default order, and then put in the view's."""
    kept = np.concatenate([np.empty(0, np.int32), *map(view.kept_rows, view.chunks)])
    size = min(limit, len(kept))
    rows = kept[np.arange(size) * len(kept) // max(size, 1)].astype(np.int64)
    return PageRows(view.sort_rows(rows), len(kept), None)


def read_page(view: View, paging: Paging) -> tuple[PageRows, bytes]:
    """A page and its rows as JSON. It has fewer rows than the limit if they are too large."""
    find = (
        partial(sample, view) if paging.sample else partial(find_page, view, cursor=paging.cursor)
    )
    limit = paging.limit
    while len((page := find(limit)).rows):
        batch = view.fetch(page.rows, view.columns.stored)
        limit = rows_that_fit(_row_bytes(view, batch))
        if limit == len(batch):
            return page, json_array(view, batch)
    return page, b"[]"


def _row_bytes(view: View, batch: pa.RecordBatch) -> Int64s:
    """The bytes of each row's names, labels and segment."""
    table = view.table
    item_bytes = text_bytes(table.names)
    if table.labels is not None:
        item_bytes += text_bytes(table.labels)
    sizes: Int64s = sum_item_weights([batch[name] for name in view.columns.sets], item_bytes)
    if "segment" in view.columns.stored:
        sizes += text_bytes(pa.array(table.segments, pa.large_string()))[
            batch["segment"].to_numpy()
        ]
    return sizes


def _smallest_ranks(ranks: Floats, count: int) -> Floats:
    if ranks.shape[1] > count:
        ranks = ranks.compress(ranks[0] <= np.partition(ranks[0], count)[count], axis=1)
    return ranks[:, np.lexsort(ranks[::-1])[:count]]


def _encode_cursor(view: View, total: int, last: Floats) -> str:
    position = total.to_bytes(4) + last.astype("<f8").tobytes()
    return base64.urlsafe_b64encode(_digest(view, position) + position).decode().rstrip("=")


def _decode_cursor(view: View, cursor: str) -> tuple[int, Floats]:
    try:
        raw = base64.urlsafe_b64decode(cursor + "==")
    except ValueError:
        raw = b""
    digest, position = raw[:_DIGEST_BYTES], raw[_DIGEST_BYTES:]
    if digest != _digest(view, position) or len(position) != 4 + 8 * view.rank_size:
        raise InvalidCursorError(
            "The cursor does not come from this result with these filters and this sort. Send "
            "next_cursor unchanged, with the parameters of the page before, or start without one."
        )
    return int.from_bytes(position[:4]), np.frombuffer(position, "<f8", offset=4)


def _digest(view: View, position: bytes) -> bytes:
    content = view.signature.encode() + position
    return hashlib.blake2b(content, digest_size=_DIGEST_BYTES).digest()
