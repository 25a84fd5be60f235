"""Telling, from some lines, what parts their cells; and from some cells, what parts their lists."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from app.domain.reading import DELIMITER_NAMES
from workers.reading.context import Reading, UndecidedError
from workers.reading.table import ELEMENT_MARK, Table

# From the strongest: brackets or a format's own lists; pieces that mix freely; a separator with no
# space after it; any other separator; spaces.
ListSign = Literal["marked", "mixed", "tight", "rare", "spaced", ""]

# In order of how seldom each is met inside a name.
_MARKS = "\t;|,"
QUOTED_CELL = '""'
INTEGERS = re.compile(r"[0-9 \t\n]+")
BRACKETED = re.compile(r"(?:frozenset\(|set\(|array\(|c)?[\[{(](.*?)[\]})]?[\]})]", re.DOTALL)
_LIST_MARK = re.compile(r"[][(){}\s;|,]")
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
            doubt = f"Cells may be parted by {_NAMES[widest]}s or by {_NAMES[mark]}s"
            raise UndecidedError(doubt, [{"delimiter": _NAMES[way]} for way in (widest, mark)])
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
    doubt = f"A line such as {example[:80]!r} may be several items or one"
    raise UndecidedError(doubt, [{"delimiter": "space"}, {"delimiter": "comma"}])


def list_syntax(texts: Sequence[str]) -> tuple[ListSign, dict[str, Any]]:
    """The strongest sign that cells hold lists, and the options that would split them."""
    if any(text[0] == ELEMENT_MARK for text in texts):
        return "marked" if set(texts) != {ELEMENT_MARK} else "", {}
    if not _LIST_MARK.search("".join(texts)):
        return "", {"list_separator": ",", "list_brackets": False}
    is_bracketed = _are_bracketed(texts)
    inner = [
        found[1] if is_bracketed and (found := BRACKETED.fullmatch(text)) else text
        for text in texts
    ]
    separator = _list_separator(inner)
    syntax = {"list_separator": separator or ",", "list_brackets": is_bracketed}
    if is_bracketed or not separator:
        return "marked" if is_bracketed else "", syntax
    joined = [text for text in texts if separator in text]
    if separator == " " and not all(map(INTEGERS.fullmatch, texts)):
        return "spaced", syntax
    if 8 * len(joined) < len(texts):
        return "rare", syntax
    # The parts of "cap, red" recur too, but each in its own place.
    lists = [list(map(str.strip, text.split(separator))) for text in texts]
    places = Counter(piece for _, piece in {pair for row in lists for pair in enumerate(row)})
    if recombine(lists) and 5 * sum(count > 1 for count in places.values()) >= len(places):
        return "mixed", syntax
    return "tight" if 2 * sum(f"{separator} " in text for text in joined) < len(
        joined
    ) else "rare", syntax


def row_syntax(table: Table, reading: Reading) -> dict[str, Any]:
    """Where every row is one cell, that cell may hold a list, or a whole line of text."""
    sent, sample = reading.options, table.sample()
    if reading.format not in ("text", "excel") or sent.items_column or sent.columns:
        return {}
    if sample.widths.max() > 1 or table.width() > 1:
        return {}
    texts = [text for row in sample.rows() for text in row.values()]
    sign, syntax = list_syntax(texts)
    if sent.list_separator or sign in ("marked", "mixed", "tight"):
        return syntax
    # In text, spaces were judged with the delimiter.
    if sign == "rare" or (sign == "spaced" and reading.format == "excel"):
        example = next(text for text in texts if syntax["list_separator"] in text)
        ways = [{"list_separator": syntax["list_separator"]}, {"columns": ["1"]}]
        raise UndecidedError(f"A cell such as {example[:80]!r} may be a list, or one item", ways)
    return {}


def _are_bracketed(texts: Sequence[str]) -> bool:
    """Whether they are lists in brackets. The first may be a header, and R leaves one item bare."""
    judged = texts[1:] or texts
    bare = [text for text in judged if not BRACKETED.fullmatch(text)]
    return 0 < len(judged) >= 2 * len(bare) and 4 * sum("," in text for text in bare) <= len(bare)


def _list_separator(lists: Sequence[str]) -> str | None:
    bare = [_QUOTED.sub("0", text) if "'" in text or '"' in text else text or "0" for text in lists]
    are_integers = all(map(INTEGERS.fullmatch, bare))
    # NumPy wraps long arrays over lines, which is only more space.
    cover = {
        mark: sum(mark in text for text in bare) for mark in "\n" * (not are_integers) + _MARKS
    }
    if widest := max(cover.values()):
        return next(mark for mark, count in cover.items() if 3 * count > widest)
    if 4 * sum(" + " in text for text in bare) > len(bare):
        return "+"
    words = [text.split() for text in bare]
    are_items = are_integers or recombine(words)
    return " " if are_items and any(len(pieces) > 1 for pieces in words) else None
