"""Rows as text, copied together from pieces.

A piece is copied in whole blocks, and the next one overwrites what was copied too much. Most pieces
fit in one block, so there is no loop whose changing length would be mispredicted.
"""

import numpy as np

from app.kernels.jit import Bytes, Int32s, Int64s, Words, inlined, kernel
from app.kernels.sets import Sets
from app.kernels.unaligned import BLOCK_BYTES, copy_block

_BLOCK = np.uint64(BLOCK_BYTES)
_ONE = np.uint64(1)

# The columns of a step, which spells one part of a row.
KIND, FIRST_PIECE, SOURCE, TRIM, PAIRED = range(5)
# A step copies its first piece; or the one after it that `picks[source]` gives; or one for each
# code of the left or the right set. Then it takes back `trim` bytes, such as a last separator.
# Where the pieces of `paired` codes are followed by one for each pair, codes are taken two at once.
FIXED, PICKED, LEFT, RIGHT = range(4)


@kernel
def spell(
    steps: Int64s,
    pieces: Bytes,
    starts: Words,
    picks: Int32s,
    left: Sets,
    right: Sets,
    first: int,
    text: Bytes,
) -> tuple[int, int]:
    """Writes as many whole rows as fit, from `first` on. Returns the next row and the text's size.

    Piece `i` is `pieces[starts[i]:starts[i + 1]]`, and a block of padding follows the last.
    `picks` has a column for each row.
    """
    at = np.uint64(0)
    for row in range(np.uint64(first), np.uint64(picks.shape[1])):
        row_start = at
        for step in steps:
            piece, step_start = np.uint64(step[FIRST_PIECE]), at
            if step[KIND] >= LEFT:
                codes, offsets = left if step[KIND] == LEFT else right
                place, stop = np.uint64(offsets[row]), np.uint64(offsets[row + _ONE])
                paired = np.uint64(step[PAIRED])
                while paired and place + _ONE < stop:
                    pair = (np.uint64(codes[place]) + _ONE) * paired + np.uint64(
                        codes[place + _ONE]
                    )
                    at, place = _copy(pieces, starts, piece + pair, text, at), place + _ONE + _ONE
                while place < stop:
                    at = _copy(pieces, starts, piece + np.uint64(codes[place]), text, at)
                    place += _ONE
            else:
                if step[KIND] == PICKED:
                    piece += np.uint64(picks[np.uint64(step[SOURCE]), row])
                at = _copy(pieces, starts, piece, text, at)
            if at > np.uint64(len(text)) - _BLOCK:
                return int(np.int64(row)), int(np.int64(row_start))
            if at > step_start:
                at -= np.uint64(step[TRIM])
    return picks.shape[1], int(np.int64(at))


@inlined
def _copy(pieces: Bytes, starts: Words, piece: np.uint64, text: Bytes, at: np.uint64) -> np.uint64:
    """Returns where the piece ends. One that does not fit is not copied."""
    start = starts[piece]
    end: np.uint64 = at + (starts[piece + _ONE] - start)
    if end <= np.uint64(len(text)) - _BLOCK:
        copy_block(pieces, start, text, at)
        while at + _BLOCK < end:
            at, start = at + _BLOCK, start + _BLOCK
            copy_block(pieces, start, text, at)
    return end
