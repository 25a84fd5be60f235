"""Pages of a view.

A cursor holds the rank of the last row sent, so the server keeps nothing between pages, and a
late page costs no more than the first.
"""

import base64
import hashlib
import struct
from bisect import bisect_right
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import orjson

from basketry.arrays import Floats, Int64s
from basketry.errors import InvalidCursorError, InvalidParameterError
from basketry.results.columns import SIDES
from basketry.results.exports.lines import json_array
from basketry.results.page_size import rows_that_fit
from basketry.results.parameters import Paging, RulePaging
from basketry.results.rule_ids import RuleHasher, format_ids
from basketry.results.sorting import ranks_after
from basketry.results.view import View

_DIGEST_BYTES = 8
_COUNTS = struct.Struct("<II")


class PageRows(NamedTuple):
    rows: Int64s
    """Row numbers in the table. A row with a weight is there several times."""
    total: int
    next_cursor: str | None


class _Position(NamedTuple):
    total: int
    last: Floats
    """The rank of the last row sent."""
    copies_left: int
    """How many more times that row is to be listed, if it has a weight."""


def find_page(view: View, limit: int, cursor: str | None = None) -> PageRows:
    position = _decode_cursor(view, cursor) if cursor else None
    # One row more than is asked for tells whether there is a next page.
    ranks, total = _next_ranks(view, limit + 1, position)
    copies = view.weights(ranks[-1])
    if position and position.copies_left:
        ranks = np.column_stack([position.last, ranks])
        copies = np.insert(copies, 0, position.copies_left)
    stops, listed = np.cumsum(copies), int(copies.sum())
    chosen = stops.searchsorted(np.arange(min(limit, listed)), "right")
    next_cursor = None
    if listed > limit:
        last = chosen[-1]
        copies_left = int(stops[last]) - limit
        next_cursor = _encode_cursor(view, _Position(total, ranks[:, last], copies_left))
    return PageRows(ranks[-1, chosen].astype(np.int64), total, next_cursor)


def _next_ranks(view: View, count: int, position: _Position | None) -> tuple[Floats, int]:
    """The ranks of up to `count` rows after the position, and the view's total."""
    total, last = (position.total, position.last) if position else (None, None)
    if not view.is_filtered:
        weights = view.table.weights
        total = view.chunk_starts[-1] if weights is None else int(weights.sum())
    first_chunk = 0
    if last is not None and not view.is_sorted:
        first_chunk = bisect_right(view.chunk_starts, last[-1]) - 1

    best = np.empty((view.rank_size, 0))
    counted = 0
    for chunk in view.chunks[first_chunk:]:
        ranks = view.ranks(chunk)
        counted += ranks.shape[1] if view.table.weights is None else view.weights(ranks[-1]).sum()
        if last is not None:
            ranks = ranks.compress(ranks_after(ranks, last), axis=1)
        if best.shape[1] == count:
            ranks = ranks.compress(~ranks_after(ranks, best[:, -1]), axis=1)
        best = _smallest_ranks(np.hstack([best, ranks]), count)
        if best.shape[1] == count and total is not None and not view.is_sorted:
            break
    return best, int(counted) if total is None else total


def sample(view: View, limit: int) -> PageRows:
    """Rows spread evenly over the default order, and then put in the view's."""
    kept = np.concatenate([np.empty(0, np.int32), *map(view.kept_rows, view.chunks)])
    weights = None if view.table.weights is None else view.weights(kept)
    total = len(kept) if weights is None else int(weights.sum())
    size = min(limit, total)
    places = np.arange(size) * total // max(size, 1)
    if weights is not None:
        places = np.cumsum(weights).searchsorted(places, "right")
    return PageRows(view.sort_rows(kept[places].astype(np.int64)), total, None)


def read_page(view: View, paging: Paging) -> tuple[PageRows, bytes]:
    """A page and its rows as JSON. It has fewer rows than the limit if they are too large."""
    if paging.sample and paging.cursor:
        raise InvalidParameterError("A sample has no further pages. Leave out cursor or sample.")
    find = (
        partial(sample, view) if paging.sample else partial(find_page, view, cursor=paging.cursor)
    )
    limit = paging.limit
    while len((page := find(limit)).rows):
        # A large row with a large weight is copied only as often as it fits.
        is_new = np.diff(page.rows, prepend=-1) != 0
        batch, copies = view.fetch(page.rows[is_new], view.columns.stored), np.cumsum(is_new) - 1
        limit = rows_that_fit(view.shown_columns.row_bytes(batch)[copies])
        if limit == len(copies):
            return page, json_array(view, batch if is_new.all() else batch.take(copies))
    return page, b"[]"


def page_json(view: View, paging: Paging, members: Mapping[str, Any] | None = None) -> bytes:
    """A whole page, with any further `members`."""
    page, rows = read_page(view, paging)
    rest = {"total": page.total, "next_cursor": page.next_cursor, **(members or {})}
    if isinstance(paging, RulePaging) and paging.show_ids:
        rest["ids"] = _rule_ids(view, page.rows)
    return b'{"results":%b,%b' % (rows, orjson.dumps(rest)[1:])


def _rule_ids(view: View, rows: Int64s) -> list[str]:
    if not len(rows):
        return []
    return format_ids(RuleHasher(view.table.names)(view.fetch(rows, SIDES)))


def _smallest_ranks(ranks: Floats, count: int) -> Floats:
    if ranks.shape[1] > count:
        ranks = ranks.compress(ranks[0] <= np.partition(ranks[0], count)[count], axis=1)
    return ranks[:, np.lexsort(ranks[::-1])[:count]]


def _encode_cursor(view: View, position: _Position) -> str:
    total, last, copies_left = position
    content = _COUNTS.pack(total, copies_left) + last.astype("<f8").tobytes()
    return base64.urlsafe_b64encode(_digest(view, content) + content).decode().rstrip("=")


def _decode_cursor(view: View, cursor: str) -> _Position:
    try:
        raw = base64.urlsafe_b64decode(cursor + "==")
    except ValueError:
        raw = b""
    digest, content = raw[:_DIGEST_BYTES], raw[_DIGEST_BYTES:]
    if digest == _digest(view, content) and len(content) == _COUNTS.size + 8 * view.rank_size:
        total, copies_left = _COUNTS.unpack_from(content)
        last = np.frombuffer(content, "<f8", offset=_COUNTS.size)
        if 0 <= last[-1] < view.chunk_starts[-1]:
            return _Position(total, last, copies_left)
    raise InvalidCursorError(
        "The cursor does not come from this result with these filters and this sort. Send "
        "next_cursor unchanged, with the parameters of the page before, or start without one."
    )


def _digest(view: View, position: bytes) -> bytes:
    content = view.signature.encode() + position
    return hashlib.blake2b(content, digest_size=_DIGEST_BYTES).digest()
