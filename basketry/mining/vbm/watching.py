"""Tests of closure on long vectors, which need no counts.

One row that lacks a witness shows that it does not cover a set, and the same row mostly serves for
the next sets too. So each item *watches* a word of such rows, as a SAT solver watches a literal.
"""

import numpy as np

from basketry.kernels.compiling import inlined, not_inlined
from basketry.mining.vbm.vectors import Vector, read_word, row_span
from basketry.mining.vbm.workspace import Frame, Workspace


@inlined
def _watched_rows(space: Workspace, vector: Vector, item: np.uint64) -> np.uint64:
    """Those of a vector's rows that the item watches."""
    watch = space.watches[item]
    return read_word(space.arena, vector, watch.word, vector.flag) & np.uint64(watch.rows)


@inlined
def _watch_another_word(space: Workspace, vector: Vector, item: np.uint64) -> bool:
    """False if the item is in all of the vector's rows."""
    # In the projection's own class, a member's index is its item.
    arena, whole, watch = space.arena, space.members[item], space.watches[item]
    start, stop = row_span(arena, vector)
    if whole.flag:
        start, stop = max(start, whole.rem), min(stop, whole.end)
    # The last rows hold the commonest items, so they stay in the most supersets.
    for word in range(stop - 1, start - 1, -1):
        lacking = read_word(arena, whole, word, 1 - whole.flag)
        if lacking & read_word(arena, vector, word, vector.flag):
            watch.word, watch.rows = word, int(np.int64(lacking))
            return True
    return False


@not_inlined
def last_watched_cover(space: Workspace, index: int, stop: int) -> int:
    """The last index below `stop` whose item is in all the rows of the member at `index`."""
    member = space.members[index]
    for at in range(stop - 1, index, -1):
        item = np.uint64(space.members[np.uint64(at)].item)
        if not (_watched_rows(space, member, item) or _watch_another_word(space, member, item)):
            return at
    return index


@not_inlined
def select_possible_covers(space: Workspace, parent: Frame, index: int, frame: Frame) -> int:
    """Append to `sources` the witnesses that could cover a set below. Returns the new top.

    A row that holds a set and its whole class is in every set below, so a cover must be in it.
    """
    members, top = space.members, frame.stop
    for at in range(np.uint64(index + 1), np.uint64(parent.witness_stop)):
        item = np.uint64(members[at].item)
        rows = _watched_rows(space, members[np.uint64(index)], item)
        for member in range(np.uint64(frame.first), np.uint64(frame.stop)):
            rows &= _watched_rows(space, members[np.uint32(space.sources[member])], item)
        space.sources[np.uint64(top)] = at
        top += not rows
    return top
