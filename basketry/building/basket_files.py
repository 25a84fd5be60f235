"""Adding a file of plain baskets to earlier ones.

Any text can be read as baskets, so only its items show which delimiter it has, which rows are
baskets, and whether it holds baskets at all.
"""

import string
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, offsets_of
from basketry.data.lines import Lines
from basketry.data.names import fold_names
from basketry.data.read_options import ReadOptions
from basketry.errors import (
    AmbiguousFileError,
    BasketryError,
    MismatchedFilesError,
    UnreadableFileError,
)
from basketry.reading.files import Source
from basketry.reading.guessing.separators import MARKS
from basketry.suggestions import quote_names

# Below this many, new items may be all that a small file happens to hold.
_MANY_NEW_ITEMS = 10
# New items are to be expected where more than this share of the lines hold an item seen only once.
_MOST_SINGLETON_SHARE = 0.1
_ORDINARY_WORDS = 2


def read_like_earlier_baskets(
    read: Callable[[ReadOptions], Source], options: ReadOptions, earlier: Lines, delimiter: str
) -> Source:
    """Reads with the delimiter that gives the earlier items; if in doubt, with `delimiter`.

    A short file may seem to have a delimiter that is part of a name: `oat milk`, `salt, fine`.
    """
    try:
        guessed = read(options)
    except AmbiguousFileError:
        candidates = []
    else:
        guessed_delimiter = (
            guessed.profile.read_as.list_separator or guessed.profile.read_as.delimiter
        )
        if guessed.profile.format != "text" or guessed_delimiter is None:
            return guessed
        if guessed_delimiter == " " != delimiter:
            return _words_or_names(guessed, _read_with_delimiter(delimiter, read, options), earlier)
        if _is_split_correctly(guessed.lines, earlier, guessed_delimiter):
            return guessed
        candidates = [guessed]
    candidates.append(_read_with_delimiter(delimiter, read, options))
    for mark in MARKS.replace(delimiter, ""):
        with suppress(BasketryError):
            candidates.append(_read_with_delimiter(mark, read, options))
    return max(candidates, key=lambda each: _known_share(each.lines, earlier))


def _words_or_names(words: Source, names: Source, earlier: Lines) -> Source:
    """A name's words are often items too, so spaces separate items only if all lines agree."""
    lines_of_words = np.count_nonzero(~_are_known(names.lines, earlier))
    return words if lines_of_words > 1 and _known_share(words.lines, earlier) == 1 else names


def _is_split_correctly(lines: Lines, earlier: Lines, delimiter: str) -> bool:
    """No new item holds a delimiter, or is a piece of a name, as `salt` is of `salt, fine`."""
    new_names = lines.names.filter(~_are_known(lines, earlier))
    pieces = pc.split_pattern(earlier.names, delimiter).flatten()
    are_pieces = pc.is_in(fold_names(new_names), fold_names(pieces))
    return not pc.or_(are_pieces, pc.match_substring_regex(new_names, f"[{MARKS}]")).true_count


def _read_with_delimiter(
    delimiter: str, read: Callable[[ReadOptions], Source], options: ReadOptions
) -> Source:
    options = options.model_copy(update={"delimiter": delimiter})
    try:
        # Where each row is one cell, this keeps that cell from being taken for a list.
        return read(options.model_copy(update={"list_separator": "\n"}))
    except UnreadableFileError:
        return read(options)


def without_title_or_footer(
    literal: Source, read: Callable[[ReadOptions], Source], options: ReadOptions, earlier: Lines
) -> Source:
    """`literal` takes every row for a basket, as the earlier files had no header.

    Rows at either end are left out if they hold no earlier item, and the file read by itself takes
    them for a title, header or footer.
    """
    lines = literal.lines
    known_so_far = offsets_of(_are_known(lines, earlier).take(lines.items))
    has_known_item = np.diff(known_so_far[lines.offsets]) > 0
    if not has_known_item.any() or (has_known_item[0] and has_known_item[-1]):
        return literal
    found = {"layout": "auto", "header": None, "delimiter": literal.profile.read_as.delimiter}
    try:
        alone = read(options.model_copy(update=found))
    except BasketryError:
        return literal
    is_kept = np.isin(lines.row_numbers, alone.lines.row_numbers)
    has_same_baskets = (
        alone.profile.read_as.layout == "baskets"
        and alone.lines.columns.keys() == lines.columns.keys()
        and np.array_equal(np.diff(alone.lines.offsets), np.diff(lines.offsets)[is_kept])
    )
    return alone if has_same_baskets and not has_known_item[~is_kept].any() else literal


def require_familiar_items(sources: Sequence[Source]) -> None:
    """Refuses a table of invoice lines, or an error message, that was read as baskets."""
    filled = [source for source in sources if len(source.lines.names)]
    for source in filled[1:]:
        _require_familiar(source.lines, source.name, filled[0].lines)


def _require_familiar(lines: Lines, name: str, earlier: Lines) -> None:
    known_share = _known_share(lines, earlier)
    new_names = lines.names.filter(~_are_known(lines, earlier))
    singleton_share = np.count_nonzero(earlier.item_counts == 1) / max(1, earlier.item_counts.sum())
    is_mostly_new = known_share < 1 / 2 and len(new_names) >= _MANY_NEW_ITEMS
    if (is_mostly_new and singleton_share <= _MOST_SINGLETON_SHARE) or (
        known_share == 0 and _look_different(new_names, earlier.names)
    ):
        raise MismatchedFilesError(
            f"{name} does not seem to hold baskets like the earlier ones: {1 - known_share:.0%} of "
            f"its cells would be new items, such as {quote_names(new_names[:3].to_pylist())}. "
            "Check the file and its delimiter. If those are items, send layout=baskets."
        ).with_way_out({"layout": "baskets"})


def _are_known(lines: Lines, earlier: Lines) -> Flags:
    return np.asarray(pc.is_in(fold_names(lines.names), fold_names(earlier.names)))


def _known_share(lines: Lines, earlier: Lines) -> float:
    counts = lines.item_counts
    return float(counts[_are_known(lines, earlier)].sum() / max(1, counts.sum()))


def _look_different(names: pa.Array, earlier: pa.Array) -> bool:
    """Whether the names have more words than any earlier one, or punctuation that none has."""
    if _most_words(names) > max(_ORDINARY_WORDS, _most_words(earlier)):
        return True
    return any(
        pc.match_substring(names, mark).true_count
        and not pc.match_substring(earlier, mark).true_count
        for mark in string.punctuation
    )


def _most_words(names: pa.Array) -> int:
    return 1 + int(pc.max(pc.count_substring(names, " ")).as_py() or 0)
