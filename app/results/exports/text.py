"""Rows as text, without a Python object per row.

Each distinct value is written once, as a piece. The text of a batch is then one gather from the
table of pieces, which Arrow does without holding the GIL.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.results.columns import Numbers, flatten

Texts: TypeAlias = pa.LargeStringArray

_TEXT = pa.large_string()
_FIXED = np.zeros(1, np.int32)  # The picks of text that is the same in every row.
# A table of all pairs of labels pays once a batch has this many codes for each.
_CODES_PER_PAIR = 16
_SHORTEST_RUN = 16


class Cells(NamedTuple):
    """A column of text: row `i` reads `pieces[picks[i]]`."""

    pieces: Texts
    picks: Numbers


class NumberStyle(NamedTuple):
    infinite: str
    undefined: str
    before: str = ""
    """Written before each finite number, as `after` is after it."""
    after: str = ""


class SetStyle:
    """Writes a set as its items' labels with a separator between them."""

    def __init__(self, labels: Texts, separator: str) -> None:
        self.label_bytes = pc.binary_length(labels).to_numpy()
        self._pieces = wrap("", labels, separator)
        self._separator_bytes = len(separator.encode())

    def cells(self, sets: pa.ListArray) -> Cells:
        codes, offsets = flatten(sets)
        by_pairs = len(self._pieces) ** 2 * _CODES_PER_PAIR <= len(codes)
        text, set_starts = (self._spell_by_pairs if by_pairs else self._spell)(codes, offsets)
        # Cut the same text anew: into each set, and the separator that trails it.
        cuts = np.empty(2 * len(sets) + 1, np.int64)
        cuts[::2] = set_starts
        np.subtract(cuts[2::2], self._separator_bytes, out=cuts[1::2])
        pieces = Texts.from_buffers(2 * len(sets), pa.py_buffer(cuts), text)
        return Cells(pieces, np.arange(0, len(pieces), 2, dtype=np.int32))

    def _spell(self, codes: Numbers, places: Numbers) -> tuple[pa.Buffer, Numbers]:
        """The codes' text end to end, and where in it the codes at these places start."""
        return _gathered(self._pieces, codes, places)

    def _spell_by_pairs(self, codes: Numbers, places: Numbers) -> tuple[pa.Buffer, Numbers]:
        """The same in half the steps, for few enough labels."""
        pairs = codes[::2].astype(np.int32) * len(self._pieces)
        pairs[: len(codes) // 2] += codes[1::2]
        text, starts = _gathered(self._pair_pieces, pairs, places >> 1)
        first_bytes = self.label_bytes.take(codes.take(places - 1)) + self._separator_bytes
        return text, starts + (places & 1) * first_bytes

    @cached_property
    def _pair_pieces(self) -> Texts:
        first, second = np.divmod(np.arange(len(self._pieces) ** 2), len(self._pieces))
        return _concatenate(self._pieces.take(first), self._pieces.take(second))


def _gathered(pieces: Texts, picks: Numbers, places: Numbers) -> tuple[pa.Buffer, Numbers]:
    _, starts, text = pc.take(pieces, picks, boundscheck=False).buffers()
    return text, np.frombuffer(starts, np.int64).take(places)


def number_cells(values: Numbers, style: NumberStyle) -> Cells:
    """Writes the shortest digits that read back as the same number."""
    encoded, picks = _distinct(values)
    distinct, pieces = encoded.to_numpy(), encoded.cast(_TEXT)
    if values.dtype.kind == "f":
        # Without its `.0`, a column of whole measures would be read back as integers.
        whole = (distinct == np.trunc(distinct)) & (np.abs(distinct) < 1e10)
        if whole.any():
            pieces = pc.replace_with_mask(pieces, whole, wrap("", pieces.filter(whole), ".0"))
    pieces = wrap(style.before, pieces, style.after)
    for is_special, word in ((np.isinf, style.infinite), (np.isnan, style.undefined)):
        if (special := is_special(distinct)).any():
            pieces = pc.if_else(special, _scalar(word), pieces)
    return Cells(pieces, picks)


def _distinct(values: Numbers) -> tuple[pa.Array, Numbers]:
    """The distinct values, and which of them each is."""
    # In the default order equal counts are neighbours, and finding runs is quicker than hashing.
    changes = values[1:] != values[:-1]
    if _SHORTEST_RUN * np.count_nonzero(changes) < len(values):
        starts = np.flatnonzero(np.append(True, changes))
        picks = np.repeat(
            np.arange(len(starts), dtype=np.int32), np.diff(starts, append=len(values))
        )
        return pa.array(values[starts]), picks
    encoded = pa.array(values).dictionary_encode()
    return encoded.dictionary, encoded.indices.to_numpy()


def join_rows(parts: Sequence[str | Cells]) -> memoryview:
    """For each row in turn, all its parts: its cells, and the fixed text between them."""
    rows = next(len(part.picks) for part in parts if isinstance(part, Cells))
    columns: list[Cells] = []
    for part in parts:
        cells = part if isinstance(part, Cells) else Cells(pa.array([part], _TEXT), _FIXED)
        if columns and (merged := _merge(columns[-1], cells, most_pieces=rows // 16)):
            columns[-1] = merged
        else:
            columns.append(cells)

    picks = np.empty((rows, len(columns)), np.int32)
    first_piece = 0
    for position, column in enumerate(columns):
        np.add(column.picks, first_piece, out=picks[:, position])
        first_piece += len(column.pieces)
    pieces = pa.concat_arrays([column.pieces for column in columns])
    return utf8(pc.take(pieces, picks.ravel(), boundscheck=False))


def _merge(left: Cells, right: Cells, most_pieces: int) -> Cells | None:
    """Two columns as one, where that is cheaper than gathering both: as for count and support."""
    if max(len(left.pieces), len(right.pieces)) > most_pieces:
        return None
    if left.picks is _FIXED:
        return Cells(_concatenate(left.pieces[0], right.pieces), right.picks)
    if right.picks is _FIXED:
        return Cells(_concatenate(left.pieces, right.pieces[0]), left.picks)
    if len(left.pieces) == len(right.pieces) and np.array_equal(left.picks, right.picks):
        return Cells(_concatenate(left.pieces, right.pieces), left.picks)
    return None


def escape(names: Texts, replacements: Mapping[str, str]) -> Texts:
    """Make each replacement in turn."""
    everything = bytes(utf8(names))
    for old, new in replacements.items():
        if old.encode() in everything:
            names = pc.replace_substring(names, old, new)
    return names


def wrap(before: str, texts: Texts, after: str) -> Texts:
    if not (before or after):
        return texts
    return _concatenate(_scalar(before), texts, _scalar(after))


def numerals(numbers: Numbers) -> Texts:
    return pa.array(numbers).cast(_TEXT)


def utf8(texts: Texts) -> memoryview:
    """The texts end to end."""
    if not len(texts):
        return memoryview(b"")
    _, starts, data = texts.buffers()
    offsets = np.frombuffer(starts, np.int64)[texts.offset :]
    return memoryview(data).cast("B")[offsets[0] : offsets[len(texts)]]


def _concatenate(*texts: Texts | pa.Scalar) -> Texts:
    return pc.binary_join_element_wise(*texts, _scalar(""))


def _scalar(text: str) -> pa.Scalar:
    return pa.scalar(text, _TEXT)
