"""Telling, from some lines, what parts their cells."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from app.domain.errors import AmbiguousFileError
from app.domain.reading import DELIMITER_NAMES

# In order of how seldom each is met inside a name.
_MARKS = "\t;|,"
QUOTED_CELL = '""'
INTEGERS = re.compile(r"[0-9 \t\n]+")
BRACKETED = re.compile(r"(?:frozenset\(|set\(|array\(|c)?[\[{(](.*?)[\]})]?[\]})]", re.DOTALL)
_PADDED_MARK = re.compile(r"\t?([,;|])\t?")
_QUOTED = re.compile(r"""(?<![^,;|\s])(?:"[^"]*"|'[^']*')(?![^,;|\s])""")
_NAMES = {character: name for name, character in DELIMITER_NAMES.items()}


def recombine(lists: Iterable[Iterable[str]]) -> bool:
    """Whether the pieces turn up in differing company, as items do and words of names do not."""
    distinct = {tuple(filter(None, map(str.strip, pieces))) for pieces in lists}
    counts = Counter(piece for pieces in distinct for piece in pieces).values()
    return 5 * sum(count for count in counts if count > 1) >= 2 * sum(counts)


def _find_mark(lines: Sequence[str]) -> str | None:
    """The mark that comes equally often in most lines, or else the one that most lines have."""
    lines = [_PADDED_MARK.sub(r"\1", line) if "\t" in line else line for line in lines]
    counts = {mark: [line.count(mark) for line in lines] for mark in _MARKS}
    cover = {mark: len(lines) - counts[mark].count(0) for mark in _MARKS}
    marks = [mark for mark in _MARKS if cover[mark]]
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
            raise _undecided(
                f"Cells may be parted by {_NAMES[widest]}s or by {_NAMES[mark]}s", widest, mark
            )
    return widest


def find_delimiter(lines: Sequence[str]) -> str | None:
    """What parts the cells of lines: a mark, spaces or nothing. Quoted cells come emptied."""
    numeric = [line.strip() for line in lines if INTEGERS.fullmatch(line)]
    if 2 * len(numeric) >= len(lines) and any(re.search("[0-9] +[0-9]", line) for line in numeric):
        return " "
    if mark := _find_mark(lines):
        return mark
    rows = [line.split() for line in lines]
    # A writer that quotes whole lines has one column, in which spaces part nothing.
    if {len(words) for words in rows if QUOTED_CELL in words} == {1}:
        return None
    if all(len(words) <= 1 for words in rows):
        return None
    is_code = re.compile(r'""|.|.*[0-9].*').fullmatch
    if all(is_code(word) for words in rows for word in words) or recombine(rows):
        return " "
    # Only titles have spaces.
    if all(len(words) <= 1 for words in rows[3:]) and len(rows) > 20:
        return None
    example = max(lines, key=lambda line: len(line.split())).strip()
    raise _undecided(f"A line such as {example[:80]!r} may be several items or one", " ", ",")


def are_bracketed(texts: Sequence[str]) -> bool:
    """Whether nearly all are lists in brackets. The first may be their header."""
    judged = texts[1:] or texts
    return 4 * sum(bool(BRACKETED.fullmatch(text)) for text in judged) >= 3 * len(judged) > 0


def list_delimiter(lists: Sequence[str]) -> str | None:
    """What parts the items of lists that are each in one cell."""
    bare = [_QUOTED.sub("0", text) for text in lists]
    # NumPy wraps long arrays over lines, which is only more space.
    marks = _MARKS if all(map(INTEGERS.fullmatch, bare)) else "\n" + _MARKS
    cover = {mark: sum(mark in text for text in bare) for mark in marks}
    if widest := max(cover.values()):
        return next(mark for mark, count in cover.items() if 3 * count > widest)
    words = [text.split() for text in bare]
    are_items = all(map(INTEGERS.fullmatch, bare)) or recombine(words)
    return " " if are_items and any(len(pieces) > 1 for pieces in words) else None


def _undecided(doubt: str, *delimiters: str) -> AmbiguousFileError:
    first, second = (_NAMES[delimiter] for delimiter in delimiters)
    return AmbiguousFileError(
        f"{doubt}. Send delimiter={first} for the first reading, or delimiter={second} for the "
        "second.",
        choices=[{"delimiter": first}, {"delimiter": second}],
    )
