"""Suggestions for a name that is not known: "Did you mean …?"."""

from collections.abc import Iterable, Sequence
from itertools import islice

from rapidfuzz import fuzz, process

# These bound the work, however many names there are and however long.
_MOST_SEARCHED = 200_000
_MOST_SHORTLISTED = 500
_COMPARED_CHARACTERS = 64

# Similarities are out of 100.
_LEAST_SIMILARITY = 60
_LEAST_PARTIAL_SIMILARITY = 80
# Anything shorter is a part of too many names.
_SHORTEST_PART = 3

_MOST_LISTED = 30
_LISTED_CHARACTERS = 60


def nearest(wanted: str, known: Iterable[str], most: int = 1) -> list[str]:
    """The known names that are most like the wanted one, best first. There may be none.

    Names with a similar spelling are preferred. Failing those, a part of a name may match.
    """
    names, key = list(islice(known, _MOST_SEARCHED)), _comparable(wanted)
    shortlist = process.extract(
        key, names, scorer=fuzz.ratio, processor=_comparable, limit=_MOST_SHORTLISTED
    )
    matches = [name for name, similarity, _ in shortlist if similarity >= _LEAST_SIMILARITY]
    if not matches:
        matches = [name for name, _, _ in shortlist if _matches_in_part(key, _comparable(name))]
    return list(dict.fromkeys(matches))[:most]


def did_you_mean(names: Sequence[str]) -> str:
    """A sentence to append, with its leading space. Without names, it is empty."""
    return f" Did you mean {quote_names(names)}?" if names else ""


def quote_names(names: Sequence[str]) -> str:
    """Names for a message. Long names and long lists are cut short."""
    quoted = ", ".join(repr(name[:_LISTED_CHARACTERS]) for name in names[:_MOST_LISTED])
    return f"{quoted}, …" if len(names) > _MOST_LISTED else quoted


def _comparable(name: str) -> str:
    return name[:_COMPARED_CHARACTERS].casefold()


def _matches_in_part(one: str, other: str) -> bool:
    if min(len(one), len(other)) < _SHORTEST_PART:
        return False
    return fuzz.partial_ratio(one, other) >= _LEAST_PARTIAL_SIMILARITY
