"""Tells, from some lines, what separates their cells."""

import re
from collections import Counter
from collections.abc import Sequence

from basketry.data.read_options import MARK_NAMES
from basketry.reading.context import AmbiguousOptionsError
from basketry.reading.guessing.sample import MANY_ROWS, most
from basketry.reading.guessing.separators import (
    INTEGERS,
    MARKS,
    ListSign,
    long_separator,
    pieces_recombine,
    unusual_separator,
)

QUOTED_CELL = '""'
_MARK_BESIDE_TABS = re.compile(r"\t?([,;|])\t?")
_TWO_NUMBERS = re.compile("[0-9] +[0-9]")
# A word that is no part of a longer name: quoted, one letter, or with a digit.
_WHOLE_ITEM = re.compile(r'""|.|.*[0-9].*')
# In a table, this share of the lines have equally many delimiters.
_MIN_SHARE_REGULAR = 0.8
# A mark that names seldom have, in this share as many lines as the commonest, is used or offered.
_SHARE_TO_USE = 0.5
_SHARE_TO_ASK = 0.2
_MAX_TITLE_LINES = 3


def find_delimiter(lines: Sequence[str]) -> str | None:
    """What separates the cells of lines: a mark, spaces or nothing. Quoted cells come emptied."""
    numeric = [line.strip() for line in lines if INTEGERS.fullmatch(line)]
    if 2 * len(numeric) >= len(lines) and any(map(_TWO_NUMBERS.search, numeric)):
        return " "
    mark = _find_mark(lines)
    if separator := _find_long_delimiter(lines, mark):
        return separator
    return mark or _find_spaces(lines)


def _find_mark(lines: Sequence[str]) -> str | None:
    """The mark that comes equally often in most lines, or else the one that most lines have."""
    lines = [_MARK_BESIDE_TABS.sub(r"\1", line) if "\t" in line else line for line in lines]
    counts = {mark: [line.count(mark) for line in lines if mark in line] for mark in MARKS}
    marks = [mark for mark in MARKS if counts[mark]]
    if len(marks) <= 1:
        return marks[0] if marks else None
    regular_lines = {mark: max(Counter(counts[mark]).values()) for mark in marks}
    if max(regular_lines.values()) >= _MIN_SHARE_REGULAR * len(lines):
        return max(marks, key=regular_lines.__getitem__)
    commonest = max(marks, key=lambda mark: len(counts[mark]))
    for mark in marks[: marks.index(commonest)]:
        share = len(counts[mark]) / len(counts[commonest])
        if share > _SHARE_TO_USE:
            return mark
        if share > _SHARE_TO_ASK:
            names = MARK_NAMES[commonest], MARK_NAMES[mark]
            doubt = f"Cells may be parted by {names[0]}s or by {names[1]}s"
            raise AmbiguousOptionsError(doubt, [{"delimiter": name} for name in names])
    return commonest


def _find_long_delimiter(lines: Sequence[str], mark: str | None) -> str | None:
    """A delimiter such as `::`, if it is in more lines than the `mark`. Names can hold such signs
    too, so it is used unasked only if its pieces are clearly items."""
    separator = long_separator(lines)
    if separator is None:
        return None
    split_lines = [line for line in lines if separator in line]
    marked_lines = [line for line in lines if mark and mark in line.replace(separator, "")]
    if len(split_lines) <= len(marked_lines):
        return None
    sign, unusual = unusual_separator(lines, ",")
    if sign is ListSign.TIGHT and unusual == separator:
        return separator
    # In `rye - bread`, the sign is as likely part of a name, unless the lines show a list.
    is_table = " " not in separator and most(separator in line for line in lines)
    if is_table or (sign is not ListSign.NONE and unusual == separator):
        ways = [{"delimiter": separator}, {"delimiter": MARK_NAMES[mark or ","]}]
        doubt = f"The cells in {split_lines[0][:80]!r} may be parted by {separator!r}"
        raise AmbiguousOptionsError(doubt, ways)
    return None


def _find_spaces(lines: Sequence[str]) -> str | None:
    """With no mark, spaces may separate items, or stand inside names."""
    sign, separator = unusual_separator(lines, " ")
    rows = [line.split() for line in lines]
    # A writer that quotes whole lines has one column, in which spaces separate nothing.
    quotes_whole_lines = {len(words) for words in rows if QUOTED_CELL in words} == {1}
    if sign is ListSign.TIGHT or quotes_whole_lines or all(len(words) <= 1 for words in rows):
        return None
    example = max(lines, key=lambda line: len(line.split())).strip()[:80]
    ways = [{"delimiter": "space"}, {"delimiter": "comma"}]
    if sign is not ListSign.NONE:
        doubt = f"The items in {example!r} may be parted by {separator!r}, or by spaces"
        as_lists = {"delimiter": "comma", "list_separator": separator}
        raise AmbiguousOptionsError(doubt, [as_lists, *ways])
    are_whole_items = all(_WHOLE_ITEM.fullmatch(word) for words in rows for word in words)
    if are_whole_items or pieces_recombine(rows):
        return " "
    only_titles_have_spaces = all(len(words) <= 1 for words in rows[_MAX_TITLE_LINES:])
    if only_titles_have_spaces and len(rows) > MANY_ROWS:
        return None
    raise AmbiguousOptionsError(f"A line such as {example!r} may be several items or one", ways)
