"""Rows as text, copied together from pieces.

A piece is copied in whole blocks, and the next one overwrites what was copied too much. Most pieces
fit in one block, so there is no loop whose changing length would be mispredicted.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from basketry.arrays import Bytes, Words
from basketry.kernels.compiling import inlined, kernel
from basketry.kernels.intrinsics.scalars import unlikely
from basketry.kernels.intrinsics.unaligned import BLOCK_BYTES, copy_block

_BLOCK = np.uint64(BLOCK_BYTES)
_ONE = np.uint64(1)

# The columns of a step, which spells one part of a row.
KIND, FIRST_PIECE, SOURCE, TRIM, MASK_BYTES = range(5)
# A step copies its first piece; or the one after it that `picks[source]` gives; or one of 256 for
# each byte of that mask; or one for each of the codes that start there. Then it takes back `trim`
# bytes, such as a last separator.
FIXED, PICKED, MASKED, LISTED = range(4)


@kernel
def write_rows(
    steps: Words,
    pieces: Bytes,
    starts: Words,
    picks: Words,
    codes: NDArray[Any],
    first: int,
    text: Bytes,
) -> tuple[int, int]:
    """Writes as many whole rows as fit, from `first` on. Returns the next row and the text's size.

    Piece `i` is `pieces[starts[i]:starts[i + 1]]`, and a block of padding follows the last.
    `picks` has a column for each row, and one more for where the last row's codes end.
    """
    at, rows = np.uint64(0), picks.shape[1] - 1
    for row in range(np.uint64(first), np.uint64(rows)):
        row_start = at
        for step in steps:
            piece, pick, step_start = step[FIRST_PIECE], picks[step[SOURCE], row], at
            if step[KIND] <= PICKED:
                at = _copy(pieces, starts, piece + pick * step[KIND], text, at)
            elif step[KIND] == MASKED:
                for _ in range(step[MASK_BYTES]):
                    at = _copy(pieces, starts, piece + (pick & np.uint64(255)), text, at)
                    piece, pick = piece + np.uint64(256), pick >> np.uint64(8)
            else:
                for place in range(pick, picks[step[SOURCE], row + _ONE]):
                    at = _copy(pieces, starts, piece + np.uint64(codes[place]), text, at)
            if unlikely(at > np.uint64(len(text)) - _BLOCK):
                return int(np.int64(row)), int(np.int64(row_start))
            if at > step_start:
                at -= step[TRIM]
    return rows, int(np.int64(at))


@inlined
def _copy(pieces: Bytes, starts: Words, piece: np.uint64, text: Bytes, at: np.uint64) -> np.uint64:
    """Returns where the piece ends. One that does not fit is not copied."""
    start, last_block = starts[piece], np.uint64(len(text)) - _BLOCK
    size: np.uint64 = starts[piece + _ONE] - start
    if not unlikely(size > _BLOCK or at > last_block):
        copy_block(pieces, start, text, at)
    elif at + size <= last_block:
        for done in range(np.uint64(0), size, _BLOCK):
            copy_block(pieces, start + np.uint64(done), text, at + np.uint64(done))
    return at + size
