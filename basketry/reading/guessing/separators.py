"""Telling, from some cells, whether they hold lists, and what parts their items."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, Literal

from basketry.reading.context import AmbiguousOptionsError, Reading
from basketry.reading.guessing.cell_types import kind_of_most
from basketry.reading.tables.table import ELEMENT_MARK, Table

# From the strongest: brackets or a format's own lists; pieces that mix freely; a separator with no
# space after it; a mark that names have too; any other separator; spaces.
ListSign = Literal["marked", "mixed", "tight", "unusual", "rare", "spaced", ""]
Syntax = dict[str, Any]
_Lists = Sequence[Sequence[str]]

# In order of how seldom each is met inside a name.
MARKS = "\t;|,"
# These are mostly parts of names, so they part lists only where the pieces show it.
_UNUSUAL_MARKS = "/\\&+>~^*#:-_"
INTEGERS = re.compile(r"[0-9 \t\n]+")
BRACKETED = re.compile(r"(?:frozenset\(|set\(|array\(|c)?[\[{(](.*?)[\]})]?[\]})]", re.DOTALL)
_LIST_MARK = re.compile(rf"[][(){{}}\s{re.escape(MARKS + _UNUSUAL_MARKS)}]")
_QUOTED = re.compile(r"""(?<![^,;|\s])(?:"[^"]*"|'[^']*')(?![^,;|\s])""")


def list_syntax(texts: Sequence[str], *, is_expected: bool = True) -> tuple[ListSign, Syntax]:
    """The strongest sign that cells hold lists, and the options that would split them.

    Unusual marks count only where lists are expected, since ids such as `2-14` have them too.
    """
    if any(text[0] == ELEMENT_MARK for text in texts):
        return "marked" if set(texts) != {ELEMENT_MARK} else "", {}
    if not _LIST_MARK.search("".join(texts)):
        return "", {"list_separator": ",", "list_brackets": False}
    is_bracketed = _are_bracketed(texts)
    inner = [
        match[1] if is_bracketed and (match := BRACKETED.fullmatch(text)) else text
        for text in texts
    ]
    separator = _list_separator(inner)
    syntax = {"list_separator": separator or ",", "list_brackets": is_bracketed}
    if is_bracketed:
        return "marked", syntax
    sign = _sign_of(separator, texts) if separator else ""
    if is_expected and sign not in ("mixed", "tight"):
        other_sign, syntax["list_separator"] = unusual_separator(texts, separator or ",")
        sign = other_sign or sign
    return sign, syntax


def _sign_of(separator: str, texts: Sequence[str]) -> ListSign:
    joined = [text for text in texts if separator in text]
    if separator == " " and not all(map(INTEGERS.fullmatch, texts)):
        return "spaced"
    if 8 * len(joined) < len(texts):
        return "rare"
    if _mix_freely(_split(texts, separator)):
        return "mixed"
    return "tight" if 2 * sum(f"{separator} " in text for text in joined) < len(joined) else "rare"


def row_syntax(table: Table, reading: Reading) -> Syntax:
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
    if sign in ("unusual", "rare") or (sign == "spaced" and reading.format == "excel"):
        example = next(text for text in texts if syntax["list_separator"] in text)
        ways = [{"list_separator": syntax["list_separator"]}, {"columns": ["1"]}]
        raise AmbiguousOptionsError(
            f"A cell such as {example[:80]!r} may be a list, or one item", ways
        )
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
    cover = {mark: sum(mark in text for text in bare) for mark in "\n" * (not are_integers) + MARKS}
    if widest := max(cover.values()):
        return next(mark for mark, count in cover.items() if 3 * count > widest)
    if 4 * sum(" + " in text for text in bare) > len(bare):
        return "+"
    words = [text.split() for text in bare]
    are_items = are_integers or recombine(words)
    return " " if are_items and any(len(pieces) > 1 for pieces in words) else None


def recombine(lists: Iterable[Iterable[str]]) -> bool:
    """Whether the pieces turn up in differing company, as items do and words of names do not."""
    distinct = {tuple(filter(None, map(str.strip, pieces))) for pieces in lists}
    counts = Counter(piece for pieces in distinct for piece in pieces).values()
    return 5 * sum(count for count in counts if count > 1) >= 2 * sum(counts)


def _split(texts: Iterable[str], separator: str) -> list[list[str]]:
    return [list(filter(None, map(str.strip, text.split(separator)))) for text in texts]


def _mix_freely(lists: _Lists) -> bool:
    """The parts of "cap, red" recur too, but each in its own place."""
    places = Counter(piece for _, piece in {pair for row in lists for pair in enumerate(row)})
    return recombine(lists) and 5 * sum(count > 1 for count in places.values()) >= len(places)


def unusual_separator(texts: Sequence[str], rival: str) -> tuple[ListSign, str]:
    """A mark such as `/` that parts the texts better than the `rival` separator does, if any."""
    whole = "".join(texts)
    best: tuple[ListSign, str] = "", rival
    marks = [mark for mark in _UNUSUAL_MARKS if 8 * whole.count(mark) >= len(texts)]
    # A mark between spaces would be a word of its own.
    is_rival = rival in whole and not any(f"{rival}{mark}{rival}" in whole for mark in marks)
    highest = _merit(_split(texts, rival)) if marks and is_rival else (-1.0, 0)
    for mark in marks:
        lists = _split(texts, mark)
        if (merit := _merit(lists)) > highest and (sign := _unusual_sign(texts, lists)):
            highest, best = merit, (sign, mark)
    return best


def _merit(lists: _Lists) -> tuple[float, int]:
    """How many lists start and end with a piece that is also met elsewhere; then, few pieces.

    Cutting through names, as in `item_3 item_7`, leaves pieces that only ever start or end a list.
    """
    joined = [pieces for pieces in lists if len(pieces) > 1]
    alone = [pieces[0] for pieces in lists if len(pieces) == 1]
    later = set(chain(alone, *(pieces[1:] for pieces in joined)))
    earlier = set(chain(alone, *(pieces[:-1] for pieces in joined)))
    met = sum((pieces[0] in later) + (pieces[-1] in earlier) for pieces in joined)
    return met / max(1, len(joined)), -len(later | earlier)


def _unusual_sign(texts: Sequence[str], lists: _Lists) -> ListSign:
    """The pieces must mix freely. Less is enough to ask: most cells have pieces, or some pieces
    also stand alone."""
    joined = [pieces for pieces in lists if len(pieces) > 1]
    pieces = set(chain(*joined))
    # Half of an arrow is no separator, and nor is the mark in dates.
    is_cut = any(piece[-1] in _UNUSUAL_MARKS for piece in pieces)
    # A mark that follows one word only, as in `item_3`, is a part of names.
    is_prefix = len({row[0] for row in joined}) < 2 <= len(joined) and pieces.isdisjoint(texts)
    if not joined or is_cut or is_prefix or kind_of_most(texts) in ("date", "time"):
        return ""
    if len(joined) > 4 and 3 * len(joined) > len(lists) and _mix_freely(joined):
        return "tight" if _merit(lists)[0] > 0.5 else "unusual"
    is_common = 2 * len(joined) >= len(lists) and len(set(map(len, lists))) > 1
    return "unusual" if is_common or not pieces.isdisjoint(texts) else ""
