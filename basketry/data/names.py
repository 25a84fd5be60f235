"""Items' names: which spellings are one name, their order, and finding one that is asked for."""

from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from basketry.arrays import Bytes, Int32s, Int64s

_INVISIBLE = r"[\p{Cf}\x00-\x08\x0e-\x1f\x7f\x{34f}\x{fe00}-\x{fe0f}]"
# Unicode's compatible form would make 10² equal to 102.
_SUPERSCRIPT_OR_SUBSCRIPT = r"([²³¹\x{2070}-\x{209f}])"
_SPACE, _TILDE = b" ~"
_NAMES_PER_STEP = 256


def _normalize(texts: pa.Array) -> pa.Array:
    """The texts in one Unicode form, with single plain spaces and no invisible characters."""
    characters = _bytes_of(texts)
    is_plain = not len(characters) or _SPACE <= characters.min() <= characters.max() <= _TILDE
    if not is_plain:
        texts = pc.replace_substring_regex(texts, _INVISIBLE, "")
        texts = pc.replace_substring_regex(texts, _SUPERSCRIPT_OR_SUBSCRIPT, r"^\1")
        texts = pc.utf8_normalize(texts, "NFKC")
    is_space = characters == _SPACE
    if not is_plain or (is_space[1:] & is_space[:-1]).any():
        texts = pc.replace_substring_regex(texts, r"[\s\v\x{85}\p{Z}]+", " ")
    return pc.ascii_trim(texts, " ")


def fold_case(texts: pa.Array) -> pa.Array:
    """The normalised texts in lower case, whether or not they are codes."""
    return _lower_case(_normalize(texts))


def fold_names(names: pa.Array) -> pa.Array:
    """Two names are one if these are equal. Case counts only in a code: a word with a digit."""
    names = _normalize(names)
    lower = _lower_case(names)
    if lower.equals(names):
        return names
    return pc.if_else(pc.match_substring_regex(names, "^[^ 0-9]*[0-9][^ ]*$"), names, lower)


def _lower_case(texts: pa.Array) -> pa.Array:
    if _bytes_of(texts).max(initial=0) <= _TILDE:
        return pc.ascii_lower(texts)
    # These two letters have no capital of their own.
    return pc.replace_substring(
        pc.replace_substring(pc.utf8_lower(texts), "ß", "ss"), "ς", "\u03c3"
    )


def _bytes_of(texts: pa.Array) -> Bytes:
    _, offsets, data = texts.buffers()
    if not len(texts) or data is None:
        return np.empty(0, np.uint8)
    width = np.int64 if texts.type == pa.large_string() else np.int32
    ends = np.frombuffer(offsets, width, texts.offset + len(texts) + 1)
    return np.frombuffer(data, np.uint8)[ends[texts.offset] : ends[-1]]


class MergedSpellings(NamedTuple):
    """Spelling `i` is the item `codes[i]`, shown as `names[codes[i]]`.

    `variants` are the positions of the spellings that are shown as another.
    """

    names: pa.LargeStringArray
    codes: Int32s
    variants: Int64s


def merge_spellings(
    spellings: pa.LargeStringArray, counts: NDArray[np.integer[Any]], *, exact: bool
) -> MergedSpellings:
    """Distinct spellings as items, in a data set's order. Each shows its commonest spelling.

    Of equally common ones, the shortest is shown, as it has the fewest stray characters.
    """
    shown = groups = all_positions = np.arange(len(spellings))
    are_integers = _are_integers(spellings)
    if not exact and not are_integers and not (keys := fold_names(spellings)).equals(spellings):
        groups = pc.dictionary_encode(keys).indices.to_numpy()
        if groups[-1] + 1 < len(groups):
            shown = _commonest(groups, counts, np.asarray(pc.binary_length(spellings)))
    names = spellings if shown is all_positions else spellings.take(shown)
    order = _order(names, are_integers or _are_integers(names))
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return MergedSpellings(
        names.take(order), ranks[groups], np.flatnonzero(shown[groups] != all_positions)
    )


def _commonest(
    groups: NDArray[np.integer[Any]], counts: NDArray[np.integer[Any]], lengths: Int64s
) -> Int64s:
    """Of each group, the commonest member; then the shortest; then the first."""
    chosen = np.empty(groups.max() + 1, np.int64)
    chosen[groups] = np.arange(len(groups))
    candidates = np.flatnonzero(np.bincount(groups)[groups] > 1)
    candidates = candidates[
        np.lexsort((lengths[candidates], -counts[candidates].astype(np.int64), groups[candidates]))
    ]
    winners = candidates[np.diff(groups[candidates], prepend=-1) > 0]
    chosen[groups[winners]] = winners
    return chosen


def name_order(names: pa.Array) -> Int64s:
    """The positions of the names in a data set's order: by value where all are integers."""
    return _order(names, _are_integers(names))


def _are_integers(names: pa.Array) -> bool:
    if not pc.ascii_is_decimal(names).false_count:
        return True
    unsigned = pc.ascii_ltrim(names, "-")
    return not (pc.ascii_is_decimal(unsigned).false_count or pc.starts_with(names, "--").true_count)


def _order(names: pa.Array, are_integers: bool) -> Int64s:
    if not are_integers:
        return np.asarray(pc.sort_indices(names)).view(np.int64)
    values = np.asarray(names.cast(pa.float64()))
    order = np.argsort(values)
    if (values[order[1:]] > values[order[:-1]]).all():
        return order
    # 7 and 007 tie, as do integers too long for a float.
    keys = pa.table({"value": values, "name": names})
    order = pc.sort_indices(keys, [("value", "ascending"), ("name", "ascending")])
    return np.asarray(order).view(np.int64)


class NameIndex:
    """Finds names among a data set's. Its tables are built on first use, so keep it to reuse."""

    def __init__(self, names: pa.Array, *, exact: bool) -> None:
        self._names, self._exact = names, exact

    def find(self, requested: Sequence[str]) -> list[int]:
        """Each name's position, or -1: as written, or else folded unless the data set is exact."""
        positions = [self._by_spelling.get(name, -1) for name in requested]
        missing = [at for at, position in enumerate(positions) if position < 0]
        if missing and not self._exact:
            texts = as_text_array([requested[at] for at in missing])
            for at, key in zip(missing, fold_names(texts).to_pylist(), strict=True):
                positions[at] = self._by_key.get(key, -1)
        return positions

    @cached_property
    def _by_spelling(self) -> dict[str, int]:
        return _positions(self._names)

    @cached_property
    def _by_key(self) -> dict[str, int]:
        keys = fold_names(self._names)
        return self._by_spelling if keys.equals(self._names) else _positions(keys)


def _positions(texts: pa.Array) -> dict[str, int]:
    positions: dict[str, int] = {}
    # One call for them all would hold the GIL, and stall the API's other requests.
    for start in range(0, len(texts), _NAMES_PER_STEP):
        step = texts.slice(start, _NAMES_PER_STEP).to_numpy(zero_copy_only=False)
        positions.update(zip(step, count(start)))
    return positions


def as_text_array(texts: Sequence[str]) -> pa.Array:
    # JSON can carry half of a surrogate pair, which Arrow refuses.
    return pa.array([text.encode(errors="replace") for text in texts], pa.large_string())
