"""Tells, from some cells, whether they hold lists, and what separates their items."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from basketry.reading.context import AmbiguousOptionsError, Reading
from basketry.reading.guessing.cell_types import common_type
from basketry.reading.guessing.proposal import Options
from basketry.reading.tables.table import ELEMENT_MARK, Table

_Lists = Sequence[Sequence[str]]

# In order of how seldom each is met inside a name.
MARKS = "\t;|,"
# These are mostly parts of names, so they separate items only where the pieces show it.
_UNUSUAL_MARKS = "/\\&+>~^*#:-_"
INTEGERS = re.compile(r"[0-9 \t\n]+")
BRACKETED = re.compile(r"(?:frozenset\(|set\(|array\(|c)?[\[{(](.*?)[\]})]?[\]})]", re.DOTALL)
_ANY_LIST_SIGN = re.compile(rf"[][(){{}}\s{re.escape(MARKS + _UNUSUAL_MARKS)}]")
_QUOTED = re.compile(r"""(?<![^,;|\s])(?:"[^"]*"|'[^']*')(?![^,;|\s])""")
_IN_BRACKETS = re.compile(r"[\[({][^][(){}]*[\])}]")
_CLOSES_FIRST = re.compile(r"[^][(){}]*[\])}]")
_COMMA_IN_NUMBER = re.compile(r"(?<=\d),(?=\d)")
# A few signs in a row, such as `::` or `~|~`, or a sign between spaces.
_LONG_SEPARATOR = re.compile(r"(?<= )[-/\\&+>~^*#:](?= )|[-/\\&+<=>~^*#:|@!$%]{2,5}")

# A separator in a smaller share of the cells is likelier part of a few names.
_MIN_SHARE_WITH_SEPARATOR = 1 / 8
_MIN_SHARE_WITH_PLUS = 1 / 4
# A mark that names seldom have beats a commoner one, if it is in this share as many cells.
_MIN_SHARE_OF_COMMONEST = 1 / 3
# The shares of pieces that must be in different lists, and at different places in them.
_MIN_SHARE_RECOMBINED = 0.4
_MIN_SHARE_MOVING = 0.2
# An unusual mark is believed from this many lists on, if they are this share of the cells.
_MIN_LISTS = 5
_MIN_SHARE_OF_LISTS = 1 / 3
_MIN_ENDS_MET_ELSEWHERE = 0.5


class ListSign(Enum):
    """The evidence that cells hold lists, from the strongest."""

    # Brackets, or a format's own lists.
    MARKED = auto()
    # The pieces turn up in any company and order.
    MIXED = auto()
    # No space follows the separator, as one would in a name.
    TIGHT = auto()
    # A mark such as `/`, which names have too.
    UNUSUAL_MARK = auto()
    # Any other separator.
    WEAK = auto()
    SPACES = auto()
    NONE = auto()


class _Merit(NamedTuple):
    """How well a separator cuts. Cutting through names, as `_` does in `item_3 item_7`, leaves
    pieces that only ever start or end a list."""

    # Of a list's first and last piece, how many are also met elsewhere, on average.
    ends_met_elsewhere: float
    # Negative, so that fewer pieces win a tie.
    minus_pieces: int


def list_syntax(texts: Sequence[str], *, is_expected: bool = True) -> tuple[ListSign, Options]:
    """The strongest sign that cells hold lists, and the options that would split them.

    Unusual marks count only where lists are expected, since ids such as `2-14` have them too.
    """
    if any(text[0] == ELEMENT_MARK for text in texts):
        return ListSign.NONE if set(texts) == {ELEMENT_MARK} else ListSign.MARKED, {}
    if not _ANY_LIST_SIGN.search("".join(texts)):
        return ListSign.NONE, _syntax(",")
    if _are_bracketed(texts):
        contents = [bracket_contents(text) for text in texts]
        inner = [
            text if found is None else found for text, found in zip(texts, contents, strict=True)
        ]
        return ListSign.MARKED, _syntax(_usual_separator(inner) or ",", in_brackets=True)
    # The comma in `Desk (oak, 120 cm)` separates no items.
    outer = [_IN_BRACKETS.sub(lambda match: re.sub(r"[\s,;|]", "", match[0]), t) for t in texts]
    separator = _usual_separator(outer)
    sign = _usual_sign(separator, outer) if separator else ListSign.NONE
    separator = separator or ","
    if is_expected and (sign not in (ListSign.MIXED, ListSign.TIGHT) or separator == "|"):
        unusual_sign, unusual = unusual_separator(texts, separator)
        if unusual_sign is not ListSign.NONE and (sign is not ListSign.MIXED or "|" in unusual):
            return unusual_sign, _syntax(unusual)
    return sign, _syntax(separator)


def single_column_options(table: Table, reading: Reading) -> Options:
    """Where every row is one cell, that cell may hold a list, or a whole line of text."""
    sent, sample = reading.options, table.sample()
    if reading.format not in ("text", "excel") or sent.items_column or sent.columns:
        return {}
    if sample.by_rows().widths.max() > 1 or table.width() > 1:
        return {}
    texts = [text for row in sample.rows() for text in row.values()]
    sign, syntax = list_syntax(texts)
    if sent.list_separator or sign in (ListSign.MARKED, ListSign.MIXED, ListSign.TIGHT):
        return syntax
    # In text, spaces were judged with the delimiter.
    if sign is ListSign.NONE or (sign is ListSign.SPACES and reading.format == "text"):
        return {}
    separator = syntax["list_separator"]
    example = next(text for text in texts if separator in text)
    raise AmbiguousOptionsError(
        f"A cell such as {example[:80]!r} may be a list, or one item",
        [{"list_separator": separator}, {"columns": ["1"]}],
    )


def _syntax(separator: str, *, in_brackets: bool = False) -> Options:
    return {"list_separator": separator, "list_brackets": in_brackets}


def bracket_contents(text: str) -> str | None:
    """What one pair of brackets around the whole text holds. `[A1] Desk (oak)` has two pairs."""
    match = BRACKETED.fullmatch(text)
    if not match or _CLOSES_FIRST.match(_QUOTED.sub("", match[1])):
        return None
    return match[1]


def _are_bracketed(texts: Sequence[str]) -> bool:
    """The first text may be a header, and R writes a list of one item without brackets."""
    judged = texts[1:] or texts
    bare = [text for text in judged if bracket_contents(text) is None]
    bare_lists = [text for text in bare if "," in text]
    return bool(judged) and 2 * len(bare) <= len(judged) and 4 * len(bare_lists) <= len(bare)


def _usual_separator(texts: Sequence[str]) -> str | None:
    """One of the `MARKS`, a line break, a plus or a space."""
    # What is quoted is one item, whatever it holds.
    texts = [_QUOTED.sub("0", text) or "0" for text in texts]
    are_integers = all(map(INTEGERS.fullmatch, texts))
    # NumPy wraps long arrays over lines, which is only more space.
    marks = MARKS if are_integers else "\n" + MARKS
    cells_with = {mark: sum(mark in text for text in texts) for mark in marks}
    if commonest := max(cells_with.values()):
        mark = next(m for m in marks if cells_with[m] > _MIN_SHARE_OF_COMMONEST * commonest)
        return ", " if mark == "," and _have_decimal_commas(texts) else mark
    if sum(" + " in text for text in texts) > _MIN_SHARE_WITH_PLUS * len(texts):
        return "+"
    words = [text.split() for text in texts]
    has_spaces = any(len(pieces) > 1 for pieces in words)
    return " " if has_spaces and (are_integers or pieces_recombine(words)) else None


def _have_decimal_commas(texts: Sequence[str]) -> bool:
    """As in `Milk 1,5%, Bread`: a space follows every comma but those inside numbers."""
    whole = "\n".join(texts)
    in_numbers, spaced = len(_COMMA_IN_NUMBER.findall(whole)), whole.count(", ")
    has_words = any(map(str.isalpha, whole))
    return has_words and min(in_numbers, spaced) > 0 and in_numbers + spaced == whole.count(",")


def _usual_sign(separator: str, texts: Sequence[str]) -> ListSign:
    lists = [text for text in texts if separator in text]
    if separator == " " and not all(map(INTEGERS.fullmatch, texts)):
        return ListSign.SPACES
    if len(lists) < _MIN_SHARE_WITH_SEPARATOR * len(texts):
        return ListSign.WEAK
    if _mix_freely(_split(texts, separator)):
        return ListSign.MIXED
    spaced = [text for text in lists if f"{separator[0]} " in text]
    return ListSign.TIGHT if 2 * len(spaced) < len(lists) else ListSign.WEAK


def _split(texts: Iterable[str], separator: str) -> list[list[str]]:
    return [list(filter(None, map(str.strip, text.split(separator)))) for text in texts]


def pieces_recombine(lists: Iterable[Iterable[str]]) -> bool:
    """Whether the pieces turn up in differing company, as items do and words of names do not."""
    distinct_lists = {tuple(pieces) for pieces in lists}
    counts = Counter(chain.from_iterable(distinct_lists)).values()
    return sum(count for count in counts if count > 1) >= _MIN_SHARE_RECOMBINED * sum(counts)


def _mix_freely(lists: _Lists) -> bool:
    """The parts of "cap, red" recombine too, but each keeps its place."""
    placed_pieces = {placed for pieces in lists for placed in enumerate(pieces)}
    places = Counter(piece for _, piece in placed_pieces)
    moving = [piece for piece, count in places.items() if count > 1]
    return pieces_recombine(lists) and len(moving) >= _MIN_SHARE_MOVING * len(places)


def long_separator(texts: Sequence[str]) -> str | None:
    """The commonest run of several signs, such as `::` or ` - `, if enough texts have it."""
    whole = "\n".join(texts)
    for run, count in Counter(_LONG_SEPARATOR.findall(whole)).most_common(1):
        # `||` is a blank between two pipes, and `://` is part of an address.
        if count < _MIN_SHARE_WITH_SEPARATOR * len(texts) or not run.strip("|") or run == "://":
            return None
        if len(run) > 1:
            return str(run)
        # The spaces matter only if names have the sign too.
        return f" {run} " if whole.count(run) > count else None
    return None


def unusual_separator(texts: Sequence[str], usual: str) -> tuple[ListSign, str]:
    """A separator such as `/` or `::` that cuts the texts better than the `usual` one, if any."""
    whole, enough = "".join(texts), _MIN_SHARE_WITH_SEPARATOR * len(texts)
    marks = [mark for mark in _UNUSUAL_MARKS if whole.count(mark) >= enough]
    if run := long_separator(texts):
        marks = [run, *(mark for mark in marks if mark not in run)]
    # A mark between two of the usual separator would be an item of its own.
    is_an_item = any(f"{usual}{mark.strip()}{usual}" in whole for mark in marks)
    best, best_merit = (ListSign.NONE, usual), _Merit(-1, 0)
    is_part_of_run = run is not None and usual in run
    if marks and usual in whole and not is_part_of_run and not is_an_item:
        best_merit = _merit(_split(texts, usual))
    for mark in marks:
        lists = _split(texts, mark)
        merit = _merit(lists)
        if merit > best_merit and (sign := _unusual_sign(texts, lists)) is not ListSign.NONE:
            best, best_merit = (sign, mark), merit
    return best


def _merit(lists: _Lists) -> _Merit:
    several = [pieces for pieces in lists if len(pieces) > 1]
    alone = {pieces[0] for pieces in lists if len(pieces) == 1}
    not_first = alone.union(*(pieces[1:] for pieces in several))
    not_last = alone.union(*(pieces[:-1] for pieces in several))
    ends_met = [pieces[0] in not_first for pieces in several]
    ends_met += [pieces[-1] in not_last for pieces in several]
    return _Merit(ends_met.count(True) / max(1, len(several)), -len(not_first | not_last))


def _unusual_sign(texts: Sequence[str], lists: _Lists) -> ListSign:
    """To be used, the pieces must mix freely. To be asked about, most cells must have several,
    or some pieces must also stand alone."""
    several = [pieces for pieces in lists if len(pieces) > 1]
    pieces = set(chain.from_iterable(several))
    # Half of an arrow is no separator, and nor is the mark in dates.
    is_half_a_mark = any(piece[-1] in _UNUSUAL_MARKS for piece in pieces)
    if not several or is_half_a_mark or common_type(texts) in ("date", "time"):
        return ListSign.NONE
    some_stand_alone = not pieces.isdisjoint(texts)
    # A mark that follows one word only, as in `item_3`, is part of the names.
    has_one_prefix = len(several) > 1 and len({each[0] for each in several}) == 1
    if has_one_prefix and not some_stand_alone:
        return ListSign.NONE
    are_many = len(several) >= _MIN_LISTS and len(several) > _MIN_SHARE_OF_LISTS * len(lists)
    if are_many and _mix_freely(several):
        cuts_well = _merit(lists).ends_met_elsewhere > _MIN_ENDS_MET_ELSEWHERE
        return ListSign.TIGHT if cuts_well else ListSign.UNUSUAL_MARK
    are_most = 2 * len(several) >= len(lists) and len(set(map(len, lists))) > 1
    return ListSign.UNUSUAL_MARK if are_most or some_stand_alone else ListSign.NONE
