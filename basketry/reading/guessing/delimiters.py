"""Telling, from some lines, what parts their cells."""

import re
from collections import Counter
from collections.abc import Sequence

from basketry.data.read_options import MARK_NAMES
from basketry.reading.context import AmbiguousOptionsError
from basketry.reading.guessing.separators import INTEGERS, MARKS, recombine, unusual_separator

QUOTED_CELL = '""'
_PADDED_MARK = re.compile(r"\t?([,;|])\t?")


def _find_mark(lines: Sequence[str]) -> str | None:
    """The mark that comes equally often in most lines, or else the one that most lines have."""
    lines = [_PADDED_MARK.sub(r"\1", line) if "\t" in line else line for line in lines]
    counts = {mark: [line.count(mark) for line in lines] for mark in MARKS}
    cover = {mark: len(lines) - counts[mark].count(0) for mark in MARKS}
    marks = [mark for mark in MARKS if cover[mark]]
    if len(marks) <= 1:
        return marks[0] if marks else None
    regular = {mark: max(Counter(filter(None, counts[mark])).values()) for mark in marks}
    if 5 * max(regular.values()) >= 4 * len(lines):
        return max(marks, key=regular.__getitem__)
    widest = max(marks, key=cover.__getitem__)
    for mark in marks[: marks.index(widest)]:
        if 2 * cover[mark] > cover[widest]:
            return mark
        if 5 * cover[mark] > cover[widest]:
            doubt = f"Cells may be parted by {MARK_NAMES[widest]}s or by {MARK_NAMES[mark]}s"
            raise AmbiguousOptionsError(
                doubt, [{"delimiter": MARK_NAMES[way]} for way in (widest, mark)]
            )
    return widest


def find_delimiter(lines: Sequence[str]) -> str | None:
    """What parts the cells of lines: a mark, spaces or nothing. Quoted cells come emptied."""
    numeric = [line.strip() for line in lines if INTEGERS.fullmatch(line)]
    if 2 * len(numeric) >= len(lines) and any(re.search("[0-9] +[0-9]", line) for line in numeric):
        return " "
    if mark := _find_mark(lines):
        return mark
    sign, separator = unusual_separator(lines, " ")
    if sign == "tight":
        return None
    rows = [line.split() for line in lines]
    # A writer that quotes whole lines has one column, in which spaces part nothing.
    if {len(words) for words in rows if QUOTED_CELL in words} == {1}:
        return None
    if all(len(words) <= 1 for words in rows):
        return None
    example = max(lines, key=lambda line: len(line.split())).strip()
    ways = [{"delimiter": "space"}, {"delimiter": "comma"}]
    if sign:
        doubt = f"The items in {example[:80]!r} may be parted by {separator!r}, or by spaces"
        raise AmbiguousOptionsError(
            doubt, [{"delimiter": "comma", "list_separator": separator}, *ways]
        )
    is_code = re.compile(r'""|.|.*[0-9].*').fullmatch
    if all(is_code(word) for words in rows for word in words) or recombine(rows):
        return " "
    # Only titles have spaces.
    if all(len(words) <= 1 for words in rows[3:]) and len(rows) > 20:
        return None
    raise AmbiguousOptionsError(
        f"A line such as {example[:80]!r} may be several items or one", ways
    )
